"""Computing away from the GUI thread."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from PySide6.QtCore import QObject, Signal

from ...runtime.engine.playback import Progress
from ...runtime.errors import explain
from ...runtime.notices import listening

Job = Callable[[Progress], Any]

_REPORT_EVERY = 0.1


class _Cancelled(BaseException):
    """Not an Exception, so that nothing takes it for a node's failure."""


class Worker(QObject):
    """Does one job at a time on its own thread. A newer job cancels the one under way."""

    finished = Signal(object)
    failed = Signal(str)
    progressed = Signal(float)
    announced = Signal(str)
    busy_changed = Signal(bool)
    interim = Signal(object)
    """A result so far of the job under way."""
    _ended = Signal(object, object, str)
    _handed = Signal(object, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._wanted: Job | None = None
        self._working: Job | None = None
        # One lasting thread, as the memory that a job frees is reused only by the thread that took it.
        self._thread = ThreadPoolExecutor(1, "worker")
        self._ended.connect(self._on_end)
        self._handed.connect(self._on_interim)

    @property
    def busy(self) -> bool:
        return self._wanted is not None

    def submit(self, job: Job) -> None:
        self._wanted = job
        self.busy_changed.emit(True)
        self._thread.submit(self._work, job)

    def cancel(self) -> None:
        self._wanted = None
        self.busy_changed.emit(False)

    def hand_over(self, result: object) -> None:
        """For a job to call, with its result so far."""
        self._handed.emit(self._working, result)

    def tidy(self, action: Callable[[], None]) -> None:
        """Do this on the worker's thread, after the job under way. Nothing cancels it."""
        self._thread.submit(action)

    def close(self) -> None:
        """Cancel, and wait until the job has cleaned up."""
        self._wanted = None
        self._thread.submit(lambda: None).result()

    def _work(self, job: Job) -> None:
        if self._wanted is not job:
            return
        self._working, reported = job, time.perf_counter()

        def progress(share: float) -> None:
            nonlocal reported
            if self._wanted is not job:
                raise _Cancelled
            if time.perf_counter() - reported > _REPORT_EVERY:
                reported = time.perf_counter()
                self.progressed.emit(share)

        result, failure = None, ""
        try:
            with suppress(_Cancelled), listening(self.announced.emit):
                result = job(progress)
        except Exception as error:
            failure = explain(error)
        self._ended.emit(job, result, failure)

    def _on_interim(self, job: Job, result: Any) -> None:
        if self._wanted is job:
            self.interim.emit(result)

    def _on_end(self, job: Job, result: Any, failure: str) -> None:
        if self._wanted is job:
            self.cancel()
            self.failed.emit(failure) if failure else self.finished.emit(result)
