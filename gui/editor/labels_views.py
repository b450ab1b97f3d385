"""The two drawings of the Labels panel: a body to click, and a strip of time to mark."""

from collections.abc import Iterator

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen

from ...nodes.evidence.labels import Label
from ...nodes.ports import Motion
from ...nodes.views import scene
from ...nodes.views.body_view import BodyFrame
from .. import theme
from ..model.labels import dragged
from ..playhead import Playhead
from ..viewers.drawing import LEFT, LINE_HEIGHT, TEXT_SIZE, elided, font, write
from ..viewers.plot import MARGIN
from ..viewers.skeleton import SkeletonViewer
from ..viewers.time_plot import TimePlot

_REACH = 5
"""How many pixels a pointer may miss a bone or a label's edge by."""
_LEAST_NAME_ROOM = 36
_WASH = "5a"
"""The opacity of a label's colour, in hexadecimal."""


class BodyPicker(SkeletonViewer):
    """A plain body, with no computed origin. A click picks a joint or a bone."""

    picked = Signal(object)

    def __init__(self, playhead: Playhead) -> None:
        super().__init__(playhead)
        self.lit: tuple[str, ...] = ()

    def _under_pointer(self, frame: BodyFrame) -> tuple[str, ...]:
        if self._pointer is None or self._dragging:
            return ()
        pointer, bones = np.array([self._pointer.x(), self._pointer.y()]), [s for s in frame.strokes if s[0] != s[1]]
        joint = frame.joint_at(*pointer)
        if bones:
            starts, ends = frame.points[np.transpose(bones)]
            runs = ends - starts
            along = (((pointer - starts) * runs).sum(axis=1) / np.maximum((runs**2).sum(axis=1), 1e-9)).clip(0, 1)
            misses = np.hypot(*(starts + along[:, None] * runs - pointer).T)
            bone = int(misses.argmin())
            # The middle of a short bone lies within its joints' reach, and must still be the bone.
            if misses[bone] <= _REACH + frame.thickness / 2 and (joint < 0 or 0.35 < along[bone] < 0.65):
                on_joint = joint >= 0 and np.hypot(*(frame.points[joint] - pointer)) <= frame.thickness
                if not on_joint:
                    return tuple(frame.names[end] for end in bones[bone])
        return (frame.names[joint],) if joint >= 0 else ()

    def _pointed_at(self, frame: BodyFrame) -> int:
        return -1

    def draw(self, painter: QPainter) -> None:
        super().draw(painter)
        if not (frame := self.frame()):
            return
        pointed = self._under_pointer(frame)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for names, alpha in ((self.lit, 130), (pointed, 70)):
            ends = frame.points[[frame.names.index(name) for name in names if name in frame.names]]
            if len(ends) and np.isfinite(ends).all():
                colour = QColor(theme.ACCENT)
                colour.setAlpha(alpha)
                painter.setPen(QPen(colour, 4 * frame.thickness, c=Qt.PenCapStyle.RoundCap))
                painter.drawLine(QPointF(*ends[0]), QPointF(*ends[-1]) + QPointF(0.1, 0))
        write(painter, QRectF(MARGIN, 4, self.width() - 2 * MARGIN, LINE_HEIGHT), "+".join(pointed or self.lit), LEFT)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        frame = self.frame()
        if event.button() == Qt.MouseButton.LeftButton and frame and (names := self._under_pointer(frame)):
            self.picked.emit(names)
        super().mouseReleaseEvent(event)


class LabelStrip(TimePlot[Motion]):
    """Drag over free time to mark it, and drag a label or its edge to retime it. The axis below seeks."""

    chosen = Signal(object)
    """A label was clicked, a stretch without joints was marked, or None."""
    retimed = Signal(object, object)

    def __init__(self, playhead: Playhead) -> None:
        super().__init__(playhead)
        self.labels: tuple[Label, ...] = ()
        self.current: Label | None = None
        self._held: tuple[Label, str, float] | None = None
        self._dragged: Label | None = None
        self.setFixedHeight(76)
        self.setMouseTracking(True)
        self.plot.hideAxis("left")
        self.plot.layout.setContentsMargins(MARGIN, MARGIN, MARGIN, 0)
        self.box.setYRange(0, 1, padding=0)

    def plot_data(self) -> None:
        self.show_items(())  # There may be no take any more.
        super().plot_data()

    def items(self, block: Motion, columns: int) -> Iterator[pg.GraphicsObject]:
        colours = dict(zip(block.names, scene.joint_colours(block.header.layout), strict=True))
        labels, period, style = self.labels, self.period, font(TEXT_SIZE)
        if labels:
            washes = [colours.get(label.joints[-1], theme.FAINT) + _WASH for label in labels]
            starts, ends = [label.start for label in labels], [label.end for label in labels]
            yield pg.BarGraphItem(x0=starts, x1=ends, height=1, brushes=washes, pen=pg.mkPen(None))
        for label in labels:
            start, end = max(label.start, period.start), min(label.end, period.end)
            if (room := self.x_of(end) - self.x_of(start)) > _LEAST_NAME_ROOM:
                name = pg.TextItem(elided(label.name, style, room - _REACH), theme.INK, anchor=(0.5, 0.5))
                name.setFont(style)
                name.setPos((start + end) / 2, 0.5)
                yield name
        if marked := self._dragged or self.current:
            pen = pg.mkPen(
                theme.ACCENT, width=2, style=Qt.PenStyle.SolidLine if marked.joints else Qt.PenStyle.DashLine
            )
            yield pg.BarGraphItem(x0=[marked.start], x1=[marked.end], y0=0.02, y1=0.98, pen=pen, brush=(0, 0, 0, 0))

    def _frame_time(self, x: float) -> float:
        start, rate = self.playhead.start, self.playhead.rate
        return round(start + round((self.time_at(x) - start) * rate) / rate, 6)

    def _grip(self, x: float) -> tuple[Label, str]:
        """The label at a pixel and the part of it, or a new stretch from there."""
        time = self._frame_time(x)
        for label in sorted(self.labels, key=lambda label: not label.start <= time < label.end):
            left, right = self.x_of(label.start), self.x_of(label.end)
            if left <= x <= right or (label == self.current and left - _REACH <= x <= right + _REACH):
                edge = min(_REACH, (right - left) / 3)
                return label, "start" if x <= left + edge else "end" if x >= right - edge else "whole"
        return Label(time, time, ()), "new"

    def describe(self, point: QPointF) -> str:
        label = self._grip(point.x())[0]
        return str(label) if label.joints else ""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        x, self._held = event.position().x(), None
        if self.block and event.button() == Qt.MouseButton.LeftButton and event.position().y() <= self.area.bottom():
            self._held = *self._grip(x), x
            self.playhead.set_playing(False)
            self.playhead.seek(self._frame_time(x))
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x = event.position().x()
        if not self._held:
            on_edge = self._grip(x)[1] in ("start", "end")
            self.setCursor(Qt.CursorShape.SizeHorCursor if on_edge else Qt.CursorShape.ArrowCursor)
            super().mouseMoveEvent(event)
        elif self._dragged or abs(x - self._held[2]) > 2:
            label, part, pressed = self._held
            self._dragged = dragged(label, part, self._frame_time(pressed), self._frame_time(x), self.labels)
            self.playhead.seek(self._frame_time(x))
            self.redraw()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        held, moved, self._held, self._dragged = self._held, self._dragged, None, None
        if held and moved and moved.joints:
            self.retimed.emit(held[0], moved)
        elif held:
            label = moved or held[0]
            self.chosen.emit(label if label.end > label.start else None)
        self.redraw()
