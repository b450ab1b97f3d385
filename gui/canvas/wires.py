"""Wires as they are drawn."""

from collections.abc import Iterable

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsPathItem

from ...runtime.declare import PortType
from .. import theme
from .colours import port_colour


class WireItem(QGraphicsPathItem):
    """It overrides nothing, so Qt paints it without calling Python."""

    def __init__(self) -> None:
        super().__init__()
        self.runs_back = False

    def dress(
        self, carried: PortType | None, broken: bool = False, watched: bool = False, chosen: bool = False
    ) -> None:
        colour = QColor(theme.INK) if chosen else QColor(theme.ERROR) if broken else port_colour(carried)
        style = Qt.PenStyle.DashLine if broken or not carried else Qt.PenStyle.SolidLine
        self.setPen(QPen(colour, 3.2 if watched or chosen else 1.8, style, Qt.PenCapStyle.RoundCap))


def curve(start: QPointF, end: QPointF) -> QPainterPath:
    pull = QPointF(max(abs(end.x() - start.x()) / 2, min(50, abs(end.y() - start.y()) / 3)), 0)
    path = QPainterPath(start)
    path.cubicTo(start + pull, end - pull, end)
    return path


def return_path(start: QPointF, end: QPointF, obstacles: Iterable[QRectF], shift: float) -> QPainterPath:
    """A wire to the left, as from the end of one row to the start of the next. It runs in a gap between nodes."""
    spans = sorted((box.top(), box.bottom()) for box in obstacles if box.right() >= end.x() and box.left() <= start.x())
    middle = (start.y() + end.y()) / 2
    lanes, bottom = [], spans[0][1] if spans else middle
    for top, below in spans:
        if top - bottom > 20:
            lanes.append(min(max(middle, bottom + min(18, (top - bottom) / 2)), top - min(18, (top - bottom) / 2)))
        bottom = max(bottom, below)
    lane = min([*lanes, bottom + 18], key=lambda y: abs(y - middle)) + shift
    right, left = start.x() + 20 + shift, end.x() - 20 + shift
    corners = [QPointF(right, start.y()), QPointF(right, lane), QPointF(left, lane), QPointF(left, end.y())]
    points, path = [start, *corners, end], QPainterPath(start)
    for before, corner, after in zip(points, corners, points[2:], strict=False):
        path.lineTo(_towards(corner, before))
        path.quadTo(corner, _towards(corner, after))
    path.lineTo(end)
    return path


def _towards(corner: QPointF, other: QPointF) -> QPointF:
    line = QLineF(corner, other)
    return line.pointAt(min(0.5, 12 / max(line.length(), 1)))
