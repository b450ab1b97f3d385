"""Results over a data set, as grids of colours."""

from collections.abc import Mapping
from typing import ClassVar

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QResizeEvent

from ...nodes.learning.score_ports import Ablation, Distances, Predictions, Scores
from ...nodes.views.charts import Heatmap
from ...nodes.views.score_view import heatmaps
from ...runtime.blocks import Block
from .. import theme
from ..playhead import Playhead
from .choice import TOP, Choice
from .drawing import CENTRE, write
from .layered import LayeredViewer
from .picture_painting import paint_picture


class ResultMatrixViewer(LayeredViewer):
    """Distances, confusions or ablation maps. It takes no notice of the playhead."""

    title = "Matrix"
    suits: ClassVar = {Distances: 30, Predictions: 30, Ablation: 30, Scores: 0}

    def __init__(self, playhead: Playhead) -> None:
        super().__init__(playhead)
        self._heatmaps: dict[str, Heatmap] = {}
        self.choice = Choice(self)
        self.choice.currentIndexChanged.connect(self.redraw)

    def show_block(self, block: Block, companions: Mapping[str, Block]) -> None:
        self._heatmaps = heatmaps(block)
        self.choice.offer(self._heatmaps)
        self.redraw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.choice.place()

    def draw_still(self, painter: QPainter) -> None:
        if heatmap := self._heatmaps.get(self.choice.currentText()):
            self.choice.write_beside(painter, self.choice.currentText())
            paint_picture(painter, heatmap.picture(self.width(), self.height() - TOP), TOP)
        else:
            write(painter, QRectF(self.rect()), "No score could be measured", CENTRE, theme.FAINT)

    def describe(self, point: QPointF) -> str:
        heatmap = self._heatmaps.get(self.choice.currentText())
        return heatmap.describe(point.x(), point.y() - TOP, self.width(), self.height() - TOP) if heatmap else ""
