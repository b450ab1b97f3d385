"""Every joint's value over time, as colours."""

from collections.abc import Mapping
from typing import ClassVar

from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter

from ...nodes.origin.ports import Origins
from ...nodes.ports import JointValues
from ...nodes.views.series import Heat, magnitudes, quantity, row_at
from ...runtime.blocks import Block
from .drawing import BAR_ROOM, draw_cells, draw_colour_bar, with_unit
from .time_plot import JointRows


class HeatMapViewer(JointRows[JointValues]):
    title = "Heat map"
    suits: ClassVar = {Origins: 25, JointValues: 20}
    right_room = BAR_ROOM

    def show_block(self, block: Block, companions: Mapping[str, Block]) -> None:
        assert isinstance(block, JointValues)
        self._heat = Heat(block)
        super().show_block(block, companions)

    def draw_data(self, painter: QPainter, block: JointValues, columns: int) -> None:
        draw_cells(painter, self.area, self._heat.means(self.period, columns), self._heat.range)
        what = "Length" if block.values.ndim > 2 else quantity(block)
        self.draw_rows(painter, block, with_unit(what, block.header.unit))
        draw_colour_bar(painter, self.area, self._heat.range)

    def describe(self, point: QPointF) -> str:
        if not self.block or (joint := self.joint_at(point)) < 0:
            return ""
        row = row_at(self.block, self.time_at(point.x()))
        value = magnitudes(self.block.values[row : row + 1])[0, joint]
        return f"{self.block.names[joint]} at {self.block.times[row]:.2f} s: {value:.3g} {self.block.header.unit}"
