"""A picture of a cloud of markers with a skeleton over it, which can be turned and clicked."""

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QWidget

from ...nodes.body.skeleton import BODY20, JOINTS
from ...nodes.views.scene import depth, joint_colours, project
from ...runtime.blocks import Layout
from .. import theme

_REACH = 12
"""Pixels within which a marker is hit."""
_COLOURS = joint_colours(BODY20)


class CloudView(QWidget):
    clicked = Signal(int)
    """A marker's index."""

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.azimuth, self.elevation, self._zoom = 0.0, 8.0, 1.0
        self._names = layout.names
        self._points = np.full((len(layout.names), 3), np.nan)
        self._joints = np.full((len(JOINTS), 3), np.nan)
        self._members: dict[str, list[int]] = {}
        self._joint, self._centre, self.radius = JOINTS[0], np.zeros(3), 1.0
        self._pan, self._last = np.zeros(2), QPointF()
        self._dragged = False
        self._hovered: int | None = None
        self.setMouseTracking(True)
        self.setMinimumSize(360, 360)

    def show_pose(self, points: np.ndarray, joints: np.ndarray, members: dict[str, list[int]], joint: str) -> None:
        self._points, self._joints, self._members, self._joint = points, joints, members, joint
        if len(seen := points[np.isfinite(points).all(axis=1)]):
            self._centre = np.quantile(seen, [0.03, 0.97], axis=0).mean(axis=0)
        self.update()

    def places(self, points: np.ndarray) -> np.ndarray:
        """Where points (n, 3) are drawn, in pixels."""
        scale = self._zoom * 0.44 * min(self.width(), self.height()) / self.radius
        flat = project(points - self._centre, self.azimuth, self.elevation)
        return flat * [scale, -scale] + [self.width() / 2, self.height() / 2] + self._pan

    def _marker_at(self, place: QPointF) -> int | None:
        distances = np.nan_to_num(np.hypot(*(self.places(self._points) - [place.x(), place.y()]).T), nan=np.inf)
        return int(distances.argmin()) if distances.min(initial=np.inf) <= _REACH else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last, self._dragged = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        step = event.position() - self._last
        if not event.buttons():
            self._hovered = self._marker_at(event.position())
        elif self._dragged or step.manhattanLength() > 4:
            self._last, self._dragged = event.position(), True
            if event.buttons() & Qt.MouseButton.LeftButton:
                self.azimuth -= 0.5 * step.x()
                self.elevation = min(max(self.elevation + 0.5 * step.y(), -89.0), 89.0)
            else:
                self._pan += [step.x(), step.y()]
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        marker = self._marker_at(event.position())
        if event.button() == Qt.MouseButton.LeftButton and not self._dragged and marker is not None:
            self.clicked.emit(marker)

    def wheelEvent(self, event: QWheelEvent) -> None:
        zoom = min(max(self._zoom * 1.0015 ** event.angleDelta().y(), 0.3), 12.0)
        cursor = np.array([event.position().x() - self.width() / 2, event.position().y() - self.height() / 2])
        self._pan = cursor + (self._pan - cursor) * zoom / self._zoom
        self._zoom = zoom
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.rect(), QColor(theme.PAPER))
            self._paint_skeleton(painter)
            self._paint_markers(painter)
            for row, side in enumerate(("left", "right"), 1):
                painter.setPen(QColor(_COLOURS[JOINTS.index(f"{side}_wrist")]))
                painter.drawText(10, 4 + row * painter.fontMetrics().height(), f"● The performer's {side}")

    def _paint_skeleton(self, painter: QPainter) -> None:
        places = self.places(self._joints)
        painter.setOpacity(0.55)
        for parent, child in BODY20.links:
            if np.isfinite(places[[parent, child]]).all():
                painter.setPen(QPen(QColor(_COLOURS[child]), 4, c=Qt.PenCapStyle.RoundCap))
                painter.drawLine(QPointF(*places[parent]), QPointF(*places[child]))
        painter.setOpacity(1)

    def _paint_markers(self, painter: QPainter) -> None:
        places = self.places(self._points)
        colours = {point: _COLOURS[JOINTS.index(joint)] for joint, points in self._members.items() for point in points}
        picked = self._members.get(self._joint, [])
        seen = np.isfinite(places).all(axis=1)
        for point in np.argsort(depth(self._points, self.azimuth, self.elevation)).tolist():
            if seen[point]:
                painter.setPen(QPen(QColor(theme.PAPER if point in colours else theme.FAINT), 1.2))
                painter.setBrush(QColor(colours.get(point, theme.PAPER)))
                painter.drawEllipse(QPointF(*places[point]), *[5.0 if point in colours else 3.5] * 2)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for point in {*picked, self._hovered}:
            if point is not None and seen[point]:
                painter.setPen(QPen(QColor(theme.ACCENT if point in picked else theme.FAINT), 2))
                painter.drawEllipse(QPointF(*places[point]), 8.5, 8.5)
        if self._hovered is not None and seen[self._hovered]:
            painter.setPen(QColor(theme.INK))
            painter.drawText(QPointF(*places[self._hovered] + [13, -8]), self._names[self._hovered])
