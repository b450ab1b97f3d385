"""Granger graphs on a circle, on the body and as a matrix, and the stretches of movement that they come from."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

from PySide6.QtCore import QEvent, QPointF
from PySide6.QtGui import QMouseEvent, QPainter, QResizeEvent

from ...nodes.learning.ports import Clips, FeatureSeries, GrangerGraphs, Samples
from ...nodes.views.graph_view import MOST_ARROWS, MOST_BODY_ARROWS, PALE_BONE, Circle, arrow_count, body_web
from ...nodes.views.picture import Picture
from ...nodes.views.sample_view import SampleView, fullest_motion, motion_ports
from ...runtime.blocks import Block
from ...runtime.patch import Port
from ...runtime.plan import Plan
from ..playhead import Playhead
from .body_painting import paint_body
from .choice import TOP, Choice
from .drawing import TEXT_SIZE, set_text_size
from .layered import LayeredViewer
from .picture_painting import paint_picture
from .skeleton import SkeletonViewer


class _SampleViewer(LayeredViewer):
    """The stretch at the playhead. Their mean is shown on request, and where the playhead is in none."""

    def __init__(self, playhead: Playhead) -> None:
        super().__init__(playhead)
        self.samples: SampleView | None = None
        self._drawn: int | None = None
        self.choice = Choice(self, ["At the playhead", "Mean"])
        self.choice.currentIndexChanged.connect(self.redraw)

    def show_block(self, block: Block, companions: Mapping[str, Block]) -> None:
        assert isinstance(block, Samples)
        self.samples = SampleView(block)
        self.redraw()

    @property
    def row(self) -> int | None:
        return self.samples.row_at(self.playhead.time) if self.samples and not self.choice.currentIndex() else None

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.choice.place()


class _PictureViewer(_SampleViewer):
    """Its picture is drawn again only when the playhead reaches another stretch."""

    def picture(self, samples: SampleView, width: int, height: int) -> tuple[str, Picture]:
        """What to add to the heading, and what to draw below it."""
        raise NotImplementedError

    def follow_playhead(self) -> None:
        if self.row != self._drawn:
            self.redraw()

    def draw_still(self, painter: QPainter) -> None:
        if self.samples:
            self._drawn = self.row
            remark, picture = self.picture(self.samples, self.width(), self.height() - TOP)
            self.choice.write_beside(painter, self.samples.heading(self._drawn, remark))
            paint_picture(painter, picture, TOP)

    def draw_moving(self, painter: QPainter) -> None:
        self.follow_playhead()  # the playhead may have moved on while this was hidden


class CircleViewer(_PictureViewer):
    """Point at a joint to see its arrows alone."""

    title = "Circle"
    suits: ClassVar = {GrangerGraphs: 30}

    def __init__(self, playhead: Playhead) -> None:
        super().__init__(playhead)
        self.circle: Circle | None = None
        self._pointed = ""
        self.setMouseTracking(True)

    def picture(self, samples: SampleView, width: int, height: int) -> tuple[str, Picture]:
        names, strength = samples.block.names, samples.at(self.row)
        self.circle = Circle(names, width, height)
        joint = names.index(self._pointed) if self._pointed in names else -1
        remark = arrow_count(strength, MOST_ARROWS) if joint < 0 else f"to and from {self._pointed}"
        return remark, self.circle.picture(strength, joint)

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


class GraphMatrixViewer(_PictureViewer):
    title = "Matrix"
    suits: ClassVar = {GrangerGraphs: 20}

    def picture(self, samples: SampleView, width: int, height: int) -> tuple[str, Picture]:
        return "", samples.matrix(self.row).picture(width, height)

    def describe(self, point: QPointF) -> str:
        size = self.width(), self.height() - TOP
        return self.samples.matrix(self.row).describe(point.x(), point.y() - TOP, *size) if self.samples else ""


class StretchViewer(_PictureViewer):
    title = "Curves"
    suits: ClassVar = {Clips: 30, FeatureSeries: 30}

    def picture(self, samples: SampleView, width: int, height: int) -> tuple[str, Picture]:
        return samples.curves(self.row, width, height)


class BodyArrowsViewer(_SampleViewer, SkeletonViewer):
    """The skeleton viewer, with arrows. Point at a joint to see its arrows alone."""

    title = "Skeleton"
    suits: ClassVar = {GrangerGraphs: 25}

    @classmethod
    def companions(cls, plan: Plan, port: Port) -> dict[str, Port]:
        return motion_ports(plan, port)

    def show_block(self, block: Block, companions: Mapping[str, Block]) -> None:
        super().show_block(block, companions)
        SkeletonViewer.show_block(self, fullest_motion(block.names, companions) or block, {})

    def draw_moving(self, painter: QPainter) -> None:
        frame = self.frame()
        if not self.samples or not frame or not frame.strokes:
            super().draw_moving(painter)
            return
        names, row, pointed = self.samples.block.names, self.row, self._pointed_at(frame)
        joint = names.index(frame.names[pointed]) if pointed >= 0 and frame.names[pointed] in names else -1
        paint_body(painter, replace(frame, colours=[PALE_BONE] * len(frame.names), trails={}), pointed)
        web, strength = body_web(names, frame.names, frame.points, 0.8 * frame.thickness), self.samples.at(row)
        paint_picture(painter, Picture(*frame.size, [*web.discs(), *web.arrows(strength, MOST_BODY_ARROWS, joint)]))
        remark = arrow_count(strength, MOST_BODY_ARROWS) if joint < 0 else f"to and from {names[joint]}"
        set_text_size(painter, TEXT_SIZE)
        self.choice.write_beside(painter, self.samples.heading(row, remark))
