"""The origin over time."""

from collections.abc import Iterator, Mapping
from typing import ClassVar

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF

from ...nodes.origin.ports import Origins
from ...nodes.views import scene
from ...nodes.views.series import Leads
from ...runtime.blocks import Block
from .time_plot import JointRows

_NO_PEN = pg.mkPen(None)
_THICKEST = 0.8
"""As a share of a row."""


class TimelineViewer(JointRows[Origins]):
    """A bar where a joint leads. Where a column holds many frames, it is as thick as the joint's share of them."""

    title = "Timeline"
    suits: ClassVar = {Origins: 30}

    def show_block(self, block: Block, related: Mapping[str, Block]) -> None:
        assert isinstance(block, Origins)
        self._leads = Leads(block)
        super().show_block(block, related)

    def items(self, block: Origins, columns: int) -> Iterator[pg.GraphicsObject]:
        yield self.rows(block)
        period, bars = self.period, self._leads.bars(self.period, columns)
        rows = np.repeat(np.arange(len(bars)), list(map(len, bars)))
        spans, colours = np.concatenate(bars), np.array(scene.joint_colours(block.header.layout))[self._leads.order]
        self.show_heading("Origin of movement" if len(spans) else "No origin in this stretch")
        for colour in np.unique(colours[rows]).tolist():
            own = colours[rows] == colour
            starts, ends = (spans[own, :2].clip(*period) - period.start).T  # An SVG has too few digits for late times.
            heights = _THICKEST * spans[own, 2]
            item = pg.BarGraphItem(x0=starts, x1=ends, y=rows[own] + 0.5, height=heights, brush=colour, pen=_NO_PEN)
            item.setX(period.start)
            yield item

    def describe(self, point: QPointF) -> str:
        joint = self.joint_at(point)
        return self.block.names[joint] if self.block and joint >= 0 else ""
