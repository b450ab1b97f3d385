"""A viewer's top line: a heading, and a choice of what to show."""

from collections.abc import Iterable

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QComboBox, QWidget

from .. import theme
from .drawing import LEFT, write

TOP = 24
"""The room above a picture, for its heading and its choice."""


class Choice(QComboBox):
    """A list in a viewer's top right corner. It is hidden while there is nothing to choose."""

    def __init__(self, viewer: QWidget, options: Iterable[str] = ()) -> None:
        super().__init__(viewer)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._viewer = viewer
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.offer(options)

    def offer(self, options: Iterable[str]) -> None:
        """List these, keeping the choice if it is among them."""
        chosen = self.currentText()
        self.clear()
        self.addItems(list(options))
        self.setCurrentIndex(max(0, self.findText(chosen)))
        self.setVisible(self.count() > 1)
        self.place()

    def place(self) -> None:
        width = min(self.sizeHint().width(), self._viewer.width() // 2)
        self.setGeometry(self._viewer.width() - width - 4, 1, width, TOP - 2)

    def write_beside(self, painter: QPainter, heading: str) -> None:
        room = self._viewer.width() if self.isHidden() else self.x()
        write(painter, QRectF(6, 0, room - 10, TOP), heading, LEFT, theme.FAINT)
