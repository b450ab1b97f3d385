"""Painting a picture from `nodes/views/picture.py`."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from ...nodes.views.picture import Arrow, Disc, Line, Picture, Shape, Text
from .drawing import CENTRE, LEFT, RIGHT, font, write

_ANCHORS = {"start": (0.0, LEFT), "middle": (0.5, CENTRE), "end": (1.0, RIGHT)}
_AMPLE = 4000
"""Wider than any text: a picture has shortened its own."""


def paint_picture(painter: QPainter, picture: Picture, top: float = 0) -> None:
    for shape in picture.shapes:
        painter.save()
        painter.translate(0, top)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        _paint(painter, shape)
        painter.restore()


def _points(points: Sequence[Sequence[float]]) -> list[QPointF]:
    return [QPointF(x, y) for x, y in points]


def _paint(painter: QPainter, shape: Shape) -> None:
    match shape:
        case Arrow(curve, head, colour, width, opacity):
            start, control, end = _points(curve)
            path = QPainterPath(start)
            path.quadTo(control, end)
            painter.setOpacity(opacity)
            painter.strokePath(path, QPen(QColor(colour), width, c=Qt.PenCapStyle.FlatCap))
            painter.setBrush(QColor(colour))
            painter.drawPolygon(_points(head))
        case Disc(x, y, radius, colour):
            painter.setBrush(QColor(colour))
            painter.drawEllipse(QPointF(x, y), radius, radius)
        case Line(points, colour, width):
            painter.setPen(QPen(QColor(colour), width, c=Qt.PenCapStyle.FlatCap, j=Qt.PenJoinStyle.RoundJoin))
            painter.drawPolyline(_points(points))
        case Text(x, y, text, size, colour, anchor, angle):
            share, align = _ANCHORS[anchor]
            painter.translate(x, y)
            painter.rotate(angle)
            painter.setFont(font(size))
            write(painter, QRectF(-share * _AMPLE, -size, _AMPLE, 2 * size), text, align, colour)
