"""Granger graphs on a circle and on the body, and the stretches of movement that they come from."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

from PySide6.QtCore import QEvent, QRectF
from PySide6.QtGui import QMouseEvent, QPainter

from ...nodes.learning.ports import Clips, FeatureSeries, GrangerGraphs, Samples
from ...nodes.views.graph_view import MOST_ARROWS, MOST_BODY_ARROWS, PALE_BONE, Circle, arrow_count, body_web
from ...nodes.views.picture import Picture
from ...nodes.views.sample_view import SampleView, fullest_motion, motion_ports
from ...runtime.blocks import Block
from ...runtime.patch import Port
from ...runtime.plan import Plan
from .. import theme
from ..playhead import Playhead
from .base import PaintedViewer, Viewer
from .body_painting import paint_body
from .choice import Choice
from .drawing import LEFT, TOP, write
from .picture_painting import paint_picture
from .skeleton import SkeletonViewer


class SampleViewer(Viewer):
    """The stretch at the playhead. Their mean is shown on request, and where the playhead is in none."""

    def __init__(self, playhead: Playhead) -> None:
        super().__init__(playhead)
        self.samples: SampleView | None = None
        self._drawn: int | None = None
        self.choice = Choice(self, ["At the playhead", "Mean"])

    def show_block(self, block: Block, related: Mapping[str, Block]) -> None:
        assert isinstance(block, Samples)
        self.samples = SampleView(block)
        self.redraw()

    @property
    def row(self) -> int | None:
        return self.samples.row_at(self.playhead.time) if self.samples and not self.choice.currentIndex() else None

    def follow_playhead(self) -> None:
        if self.row != self._drawn:
            self._drawn = self.row
            self.redraw()

    def write_heading(self, painter: QPainter, samples: SampleView, remark: str) -> None:
        self._drawn = self.row
        write(painter, QRectF(6, 0, self.heading_room - 10, TOP), samples.heading(self.row, remark), LEFT, theme.FAINT)


class CircleViewer(SampleViewer, PaintedViewer):
    """Point at a joint to see its arrows alone."""

    title = "Circle"
    suits: ClassVar = {GrangerGraphs: 30}

    def __init__(self, playhead: Playhead) -> None:
        super().__init__(playhead)
        self.circle: Circle | None = None
        self._pointed = ""
        self.setMouseTracking(True)

    def draw(self, painter: QPainter) -> None:
        if not self.samples:
            return
        names, strength = self.samples.block.names, self.samples.at(self.row)
        self.circle = Circle(names, self.width(), self.height() - TOP)
        joint = names.index(self._pointed) if self._pointed in names else -1
        remark = arrow_count(strength, MOST_ARROWS) if joint < 0 else f"to and from {self._pointed}"
        self.write_heading(painter, self.samples, remark)
        paint_picture(painter, self.circle.picture(strength, joint), TOP)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.circle:
            joint = self.circle.joint_at(event.position().x(), event.position().y() - TOP)
            self._point_at(self.circle.web.names[joint] if joint >= 0 else "")

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at("")

    def _point_at(self, name: str) -> None:
        if name != self._pointed:
            self._pointed = name
            self.redraw()


class StretchViewer(SampleViewer, PaintedViewer):
    title = "Curves"
    suits: ClassVar = {Clips: 30, FeatureSeries: 30}

    def draw(self, painter: QPainter) -> None:
        if self.samples:
            key, picture = self.samples.curves(self.row, self.width(), self.height() - TOP)
            self.write_heading(painter, self.samples, key)
            paint_picture(painter, picture, TOP)


class BodyArrowsViewer(SampleViewer, SkeletonViewer):
    """The skeleton viewer, with arrows. Point at a joint to see its arrows alone."""

    title = "Skeleton"
    suits: ClassVar = {GrangerGraphs: 25}

    @classmethod
    def related_ports(cls, plan: Plan, port: Port) -> dict[str, Port]:
        return motion_ports(plan, port)

    def show_block(self, block: Block, related: Mapping[str, Block]) -> None:
        super().show_block(block, related)
        SkeletonViewer.show_block(self, fullest_motion(block.names, related) or block, {})

    def follow_playhead(self) -> None:
        self.update()

    def draw(self, painter: QPainter) -> None:
        frame = self.frame()
        if not self.samples or not frame or not frame.strokes:
            super().draw(painter)
            return
        names, row, pointed = self.samples.block.names, self.row, self._pointed_at(frame)
        joint = names.index(frame.names[pointed]) if pointed >= 0 and frame.names[pointed] in names else -1
        paint_body(painter, replace(frame, colours=[PALE_BONE] * len(frame.names), trails={}), pointed)
        web, strength = body_web(names, frame.names, frame.points, 0.8 * frame.thickness), self.samples.at(row)
        paint_picture(painter, Picture(*frame.size, [*web.discs(), *web.arrows(strength, MOST_BODY_ARROWS, joint)]))
        remark = arrow_count(strength, MOST_BODY_ARROWS) if joint < 0 else f"to and from {names[joint]}"
        self.write_heading(painter, self.samples, remark)
