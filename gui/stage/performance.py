"""A patch running on a worker thread, beside the window that shows it."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from math import inf
from pathlib import Path

import numpy as np
from PySide6.QtGui import QScreen

from ...nodes.live.stage import Stage, look_of, shown_ports
from ...runtime.blocks import Block
from ...runtime.commands import on_interrupt
from ...runtime.engine.live import LiveRun
from ...runtime.errors import KinepatchError
from ...runtime.runs.batch import Batch
from ...runtime.runs.outcome import Outcome
from ..application import application
from .light import LightFilm
from .show import Show
from .window import StageWindow


class Performance:
    """Ends with its window or its source, on a signal, or `seconds` after the patch is ready."""

    def __init__(self, batch: Batch, seconds: float | None = None) -> None:
        self._batch, self._seconds = batch, seconds or inf
        self._ports = shown_ports(batch.plan)
        self._show = Show()
        self._live: LiveRun | None = None
        self._ends = inf

    def give(self, inputs: Sequence[Path], display: int, full: bool) -> Outcome:
        app = application()
        screen = _chosen(app.screens(), display)
        on_interrupt(self._stop)
        LightFilm(1, 1).expose(np.ones((1, 8)))  # The kernels are loaded before the first frame.
        window = StageWindow(self._show, self._look)
        with ThreadPoolExecutor(1, "patch") as worker:
            running = worker.submit(self._batch.run_live, inputs, self._started)

            def end_when_due() -> None:
                self._count_down()
                if running.done() or time.perf_counter() >= self._ends:
                    app.exit()

            try:
                window.timer.timeout.connect(end_when_due)
                window.open_on(screen, full)
                app.exec()
            finally:
                window.timer.stop()
                window.close()
                self._stop()
            return running.result()

    def _started(self, live: LiveRun) -> None:
        live.watch(dict.fromkeys(self._ports, self._receive))
        self._live = live
        if self._ends == -inf:
            live.stop()

    def _receive(self, block: Block) -> None:
        self._show.receive(block, time.perf_counter())

    def _count_down(self) -> None:
        # A run has no timings until its kernels are warm, which is slow the first time.
        if self._ends == inf and self._live and self._live.seconds():
            self._ends = min(self._ends, time.perf_counter() + self._seconds)

    def _look(self) -> Stage:
        return look_of((self._live or self._batch).plan)

    def _stop(self) -> None:
        self._ends = -inf
        if self._live:
            self._live.stop()


def _chosen(screens: list[QScreen], number: int) -> QScreen:
    if number > len(screens):
        known = (f"{n} ({each.size().width()}x{each.size().height()})" for n, each in enumerate(screens, 1))
        raise KinepatchError(f"there is no display {number}. This computer has: {', '.join(known)}.")
    return screens[number - 1]
