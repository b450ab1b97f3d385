"""The origin over time."""

from collections.abc import Mapping
from typing import ClassVar

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from ...nodes.origin.ports import Origins
from ...nodes.views import scene
from ...nodes.views.series import Leads
from ...runtime.blocks import Block
from .. import theme
from .drawing import CENTRE, write
from .time_plot import JointRows


class TimelineViewer(JointRows[Origins]):
    """A bar where a joint leads. Where a column holds many frames, it is as thick as the joint's share of them."""

    title = "Timeline"
    suits: ClassVar = {Origins: 30}

    def show_block(self, block: Block, companions: Mapping[str, Block]) -> None:
        assert isinstance(block, Origins)
        self._leads = Leads(block)
        super().show_block(block, companions)

    def draw_data(self, painter: QPainter, block: Origins, columns: int) -> None:
        self.draw_rows(painter, block, "Origin of movement")
        area, period, colours = self.area, self.period, scene.joint_colours(block.header.layout)
        bars, pitch = self._leads.bars(period, columns), area.height() / len(colours)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        for row, (joint, spans) in enumerate(zip(self._leads.order, bars, strict=True)):
            left, right = (area.left() + (spans[:, :2].clip(*period) - period.start) * area.width() / period.length).T
            thick, middle = 0.8 * pitch * spans[:, 2], area.top() + (row + 0.5) * pitch
            boxes = left, middle - thick / 2, right - left, thick
            painter.setBrush(QColor(colours[joint]))
            painter.drawRects(list(map(QRectF, *(side.tolist() for side in boxes))))
        painter.restore()
        if not any(map(len, bars)):
            write(painter, area, "No origin in this stretch", CENTRE, theme.FAINT)

    def describe(self, point: QPointF) -> str:
        joint = self.joint_at(point)
        return self.block.names[joint] if self.block and joint >= 0 else ""
