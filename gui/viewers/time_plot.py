"""What the plots over time share: the axis, the playhead's line, seeking and zooming."""

from collections.abc import Mapping
from typing import Generic, TypeVar, cast

from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QWheelEvent

from ...nodes.views import scene
from ...nodes.views.series import Period, ticks
from ...runtime.blocks import Block
from .. import theme
from ..playhead import Playhead
from .drawing import CENTRE, LEFT, LINE_HEIGHT, draw_frame, draw_names, is_vector, names_room, notches, write
from .layered import LayeredViewer

B = TypeVar("B", bound=Block)

TOP, FOOT, MARGIN = 24, 24, 8


class TimePlot(LayeredViewer, Generic[B]):
    """Drag to seek and turn the wheel to zoom. A right drag or a sideways scroll pans, and a double click shows all."""

    def __init__(self, playhead: Playhead) -> None:
        super().__init__(playhead)
        self.block: B | None = None
        self.area = QRectF(0, 0, 1, 1)
        """Where the data was last drawn."""
        self._zoom: Period | None = None
        self._followed = playhead.time
        self._line = QRect()
        self._held_at = 0.0

    def lay_out(self, painter: QPainter, block: B) -> QRectF:
        """The box for the data."""
        raise NotImplementedError

    def draw_data(self, painter: QPainter, block: B, columns: int) -> None:
        """Paint all but the time axis, with the data boiled down to so many columns."""
        raise NotImplementedError

    def show_block(self, block: Block, companions: Mapping[str, Block]) -> None:
        self.block = cast(B, block)
        self.redraw()

    @property
    def period(self) -> Period:
        """The time in view."""
        whole = Period.of(self.block) if self.block else Period(0, 1)
        return self._zoom.within(whole) if self._zoom else whole

    def show_period(self, period: Period | None) -> None:
        before = self.period
        self._zoom = period if period and self.block and period.length < Period.of(self.block).length else None
        if self.period != before:
            self.redraw()

    def x_of(self, time: float) -> float:
        period = self.period
        return self.area.left() + self.area.width() * (time - period.start) / period.length

    def time_at(self, x: float) -> float:
        period = self.period
        return period.start + period.length * min(max((x - self.area.left()) / self.area.width(), 0), 1)

    def draw_still(self, painter: QPainter) -> None:
        if not self.block or not self.block.names:
            return
        self.area = area = self.lay_out(painter, self.block)
        self.draw_data(painter, self.block, int(area.width() * (2 if is_vector(painter) else self.devicePixelRatioF())))
        draw_frame(painter, area)
        write(painter, QRectF(MARGIN, area.bottom() + 5, 60, LINE_HEIGHT), "Time (s)", LEFT, theme.FAINT)
        marks = list(ticks(*self.period, area.width() / 56))
        if len(marks) < 3 and all(len(text) <= 2 for _, text in marks):  # Too few to read a time from.
            marks = list(ticks(*self.period, area.width() / 32))
        for time, text in marks:
            x = self.x_of(time)
            painter.drawLine(QLineF(x, area.bottom() + 1, x, area.bottom() + 3))
            if x - 3 * len(text) > 60 and x + 3.5 * len(text) < self.width():
                write(painter, QRectF(x - 50, area.bottom() + 5, 100, LINE_HEIGHT), text, CENTRE, theme.FAINT)

    def draw_moving(self, painter: QPainter) -> None:
        self._line = self._strip()
        if not self._line.isEmpty():
            x, top, height = self._line.left() + 4, self.area.top(), self.area.height()
            painter.fillRect(QRectF(x - 1, top, 3, height), QColor(255, 255, 255, 170))
            painter.fillRect(QRectF(x, top, 1, height), QColor(theme.INK))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.INK))
            painter.drawPolygon([QPointF(x - 3.5, top - 5), QPointF(x + 4.5, top - 5), QPointF(x + 0.5, top + 1)])

    def _strip(self) -> QRect:
        """What the playhead's line covers."""
        period = self.period
        if not self.block or not period.start <= self.playhead.time <= period.end:
            return QRect()
        return QRect(round(self.x_of(self.playhead.time)) - 4, 0, 9, self.height())

    def follow_playhead(self) -> None:
        self._turn_page()
        if (strip := self._strip()) != self._line:
            self.update(self._line)
            self.update(strip)

    def _turn_page(self) -> None:
        time, period = self.playhead.time, self.period
        if time != self._followed and not period.start <= time <= period.end:
            self.show_period(period.starting(time - period.length * (0.05 if time > period.end else 0.5)))
        self._followed = time

    def paintEvent(self, event: QPaintEvent) -> None:
        self._turn_page()  # the playhead may have moved on while this was hidden
        super().paintEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held_at = event.position().x()
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x = event.position().x()
        if self.block and event.buttons() & Qt.MouseButton.LeftButton:
            self.playhead.seek(self.time_at(x))
        elif event.buttons():
            self._pan(self._held_at - x)
        self._held_at = x

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.show_period(None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if abs(event.angleDelta().x()) > abs(event.angleDelta().y()):
            self._pan(-event.angleDelta().x() / 2)
        elif self.block:
            about = self.time_at(event.position().x())
            self.show_period(self.period.zoomed(1.4 ** notches(event), about, self.block.header.rate))

    def _pan(self, pixels: float) -> None:
        period = self.period
        self.show_period(period.starting(period.start + period.length * pixels / self.area.width()))


class JointRows(TimePlot[B]):
    """A plot with a row for each joint."""

    right_room = 2 * MARGIN

    def lay_out(self, painter: QPainter, block: B) -> QRectF:
        height = self.height() - TOP - FOOT
        left = MARGIN + 5 + names_room(painter, block.names, height, 0.27 * self.width())
        return QRectF(left, TOP, self.width() - left - self.right_room, height)

    def draw_rows(self, painter: QPainter, block: B, heading: str) -> None:
        """The heading, the joints' names, and a rule between limbs."""
        area, layout = self.area, block.header.layout
        order, regions = scene.display_order(layout), scene.regions(layout)
        write(painter, QRectF(area.left(), 2, area.width(), LINE_HEIGHT), heading, LEFT, theme.FAINT)
        names = [layout.names[joint] for joint in order]
        draw_names(painter, QRectF(MARGIN, area.top(), area.left() - MARGIN - 5, area.height()), names)
        painter.setPen(QColor(theme.LINE))
        for row in range(1, len(order)):
            if regions[order[row]] != regions[order[row - 1]]:
                y = area.top() + area.height() * row / len(order)
                painter.drawLine(QLineF(area.left(), y, area.right(), y))

    def joint_at(self, point: QPointF) -> int:
        if not self.block or not self.area.top() <= point.y() < self.area.bottom():
            return -1
        order = scene.display_order(self.block.header.layout)
        return order[int(len(order) * (point.y() - self.area.top()) / self.area.height())]
