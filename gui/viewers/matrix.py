"""A square matrix at the playhead."""

from collections.abc import Mapping
from typing import ClassVar

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from ...nodes.origin.ports import BodyGraph
from ...nodes.views.matrix_view import Matrices, graph_matrices
from ...nodes.views.series import covers, row_at
from ...runtime.blocks import Block
from .. import theme
from ..playhead import Playhead
from .drawing import BAR_ROOM, LEFT, LINE_HEIGHT, draw_cells, draw_colour_bar, draw_frame, draw_names, names_room, write
from .layered import LayeredViewer

_TOP, _MARGIN = 20, 4


class MatrixViewer(LayeredViewer):
    """For another port type, subclass it with its own `suits` and `matrices`."""

    title = "Matrix"
    suits: ClassVar[Mapping[type[Block], int]] = {BodyGraph: 30}

    def __init__(self, playhead: Playhead) -> None:
        super().__init__(playhead)
        self.block: Block | None = None
        self.area = QRectF()
        self._row: int | None = None

    def matrices(self, block: Block) -> Matrices:
        assert isinstance(block, BodyGraph)
        return graph_matrices(block)

    def show_block(self, block: Block, companions: Mapping[str, Block]) -> None:
        self.block, self._matrices = block, self.matrices(block)
        self.redraw()

    def follow_playhead(self) -> None:
        if self._playhead_row() != self._row:
            self.update(self.area.toAlignedRect())

    def _playhead_row(self) -> int | None:
        """A lone matrix holds for any time. Of several, none stands in for a time that they do not reach."""
        time = self.playhead.time
        return row_at(self.block, time) if self.block and (len(self.block) == 1 or covers(self.block, time)) else None

    def draw_still(self, painter: QPainter) -> None:
        if not self.block:
            return
        labels, width, height = self._matrices.labels, self.width() - BAR_ROOM, self.height() - _TOP
        room = names_room(painter, labels, 0.7 * min(width, height), 0.3 * min(width, height))
        foot = min(room, 0.25 * height)
        side = int(min(width - room, height - foot) - 3 * _MARGIN)
        self.area = area = QRectF((width + room + _MARGIN - side) // 2, _TOP, side, side)
        write(painter, QRectF(area.left(), 2, side + BAR_ROOM, LINE_HEIGHT), self._matrices.heading, LEFT, theme.FAINT)
        draw_names(painter, QRectF(area.left() - room - _MARGIN, _TOP, room, side), labels)
        painter.save()
        painter.translate(area.bottomLeft())
        painter.rotate(-90)
        draw_names(painter, QRectF(-foot - _MARGIN - 4, 0, foot + 4, side), labels)
        painter.restore()
        draw_frame(painter, area)
        draw_colour_bar(painter, area, self._matrices.scale)

    def draw_moving(self, painter: QPainter) -> None:
        if self.block:
            self._row = self._playhead_row()
            draw_cells(painter, self.area, self._matrices.at(self._row), self._matrices.scale)

    def describe(self, point: QPointF) -> str:
        if not self.block or not self.area.contains(point):
            return ""
        labels, offset = self._matrices.labels, (point - self.area.topLeft()) / (self.area.width() + 1e-6)
        row, column = int(offset.y() * len(labels)), int(offset.x() * len(labels))
        value = self._matrices.at(self._playhead_row())[row, column]
        return f"{labels[row]}, {labels[column]}: {value:.3g}"
