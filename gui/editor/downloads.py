"""Fetching what a patch lacks, such as the pose model, once the user has agreed."""

from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from ...runtime.engine.playback import Progress
from ...runtime.errors import MissingDownloadError
from ...runtime.wording import capitalised
from ..widgets import ask
from .worker import Worker


class Downloads(QObject):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window, self.worker = window, Worker(self)
        self.worker.finished.connect(lambda then: then())
        self.worker.failed.connect(lambda text: ask(window, capitalised(text), "OK"))

    def offer(self, missing: MissingDownloadError, then: Callable[[], object]) -> None:
        """Ask, download, and go on with `then`."""

        def work(progress: Progress) -> Callable[[], object]:
            missing.download(progress)
            return then

        if not self.worker.busy and ask(self._window, missing.question, "Download", "Not now") == "Download":
            self.worker.submit(work)
