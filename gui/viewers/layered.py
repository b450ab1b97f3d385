"""A viewer that draws what stands still once, and only the rest when the playhead moves."""

from PySide6.QtCore import QEvent, QPointF, QSize, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QToolTip

from .. import theme
from ..playhead import Playhead
from ..widgets import tip
from .base import Viewer
from .drawing import painting


class LayeredViewer(Viewer):
    """All work is done on painting, so a viewer that is hidden costs nothing."""

    def __init__(self, playhead: Playhead) -> None:
        super().__init__(playhead)
        self._still = QPixmap()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(200, 130)

    def draw_still(self, painter: QPainter) -> None:
        """Paint what does not depend on the playhead."""

    def draw_moving(self, painter: QPainter) -> None:
        """Paint what does."""

    def describe(self, point: QPointF) -> str:
        """What lies under the pointer, in plain text."""
        return ""

    def redraw(self) -> None:
        """Have the still layer drawn again."""
        self._still = QPixmap()
        self.update()

    def draw(self, painter: QPainter) -> None:
        painter.fillRect(self.rect(), QColor(theme.PAPER))
        self.draw_still(painter)
        self.draw_moving(painter)

    def sizeHint(self) -> QSize:
        return QSize(420, 300)

    def paintEvent(self, event: QPaintEvent) -> None:
        ratio = self.devicePixelRatioF()
        if self._still.size() != self.size() * ratio:
            still = QPixmap(self.size() * ratio)
            still.setDevicePixelRatio(ratio)
            still.fill(QColor(theme.PAPER))
            with painting(still) as painter:
                self.draw_still(painter)
            self._still = still
        with painting(self) as painter:
            painter.drawPixmap(0, 0, self._still)
            self.draw_moving(painter)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            QToolTip.showText(event.globalPos(), tip(self.describe(QPointF(event.pos()))), self)
            return True
        return super().event(event)
