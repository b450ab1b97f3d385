"""Chosen joints' values or positions over time."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QResizeEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QMenu, QToolButton, QWidgetAction

from ...nodes.origin.ports import Origins
from ...nodes.ports import JointValues, Motion
from ...nodes.views import scene
from ...nodes.views.series import Curves, first_choice, quantity, ticks, value_range
from ...runtime.blocks import Block
from .. import theme
from ..playhead import Playhead
from .drawing import CENTRE, LEFT, LINE_HEIGHT, RIGHT, is_vector, text_width, with_unit, write
from .time_plot import FOOT, MARGIN, TOP, TimePlot

_AXIS_ROOM, _SWATCH, _MORE_ROOM, _LEGEND_LINES = 50, 16, 60, 2


class CurvesViewer(TimePlot[JointValues | Motion]):
    title = "Curves"
    suits: ClassVar = {Origins: 15, JointValues: 30, Motion: 20}

    def __init__(self, playhead: Playhead) -> None:
        super().__init__(playhead)
        self._wanted: list[str] | None = None
        self.chosen: list[str] = []
        self.joint_list = QListWidget()
        self.joint_list.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.joint_list.itemClicked.connect(self._toggle)
        self.joint_button = QToolButton(self)
        self.joint_button.setText("Joints ▾")
        self.joint_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.joint_button.setFixedHeight(TOP - 2)
        self.joint_button.adjustSize()
        menu = QMenu(self.joint_button)
        menu.addAction("All", lambda: self.choose(self.block.names if self.block else ()))
        menu.addAction("None", lambda: self.choose(()))
        menu.addSeparator()
        holder = QWidgetAction(menu)
        holder.setDefaultWidget(self.joint_list)
        menu.addAction(holder)
        menu.aboutToShow.connect(self._list_joints)
        self.joint_button.setMenu(menu)

    def show_block(self, block: Block, companions: Mapping[str, Block]) -> None:
        super().show_block(block, companions)
        self._apply_choice()

    def choose(self, names: Iterable[str]) -> None:
        """Show these joints, also of later data that has any of them."""
        self._wanted = list(names)
        self._apply_choice()

    def _apply_choice(self) -> None:
        if self.block:
            kept = [name for name in self._wanted or () if name in self.block.names]
            self.chosen = kept if kept or self._wanted == [] else first_choice(self.block)
            self._curves = Curves(self.block, [self.block.names.index(name) for name in self.chosen])
            self.redraw()

    def _list_joints(self) -> None:
        self.joint_list.clear()
        if self.block:
            for joint in scene.display_order(self.block.header.layout):
                item = QListWidgetItem(self.block.names[joint], self.joint_list)
                item.setFlags(Qt.ItemFlag.ItemIsEnabled)  # a click anywhere in the row toggles it
                self._tick(item)

    def _tick(self, item: QListWidgetItem) -> None:
        item.setCheckState(Qt.CheckState.Checked if item.text() in self.chosen else Qt.CheckState.Unchecked)

    def _toggle(self, item: QListWidgetItem) -> None:
        others = [name for name in self.chosen if name != item.text()]
        self.choose(others if item.text() in self.chosen else [*others, item.text()])
        self._tick(item)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.joint_button.move(self.width() - self.joint_button.width() - MARGIN, 1)

    def lay_out(self, painter: QPainter, block: JointValues | Motion) -> QRectF:
        room = self.width() - _AXIS_ROOM - 2 * MARGIN
        self._legend: list[QRectF] = []
        x, line = 0.0, 0
        for label in self._curves.labels:
            width = min(_SWATCH + text_width(painter, label), room / 2)
            if x + width > room - _MORE_ROOM * (line == _LEGEND_LINES - 1):
                if line == _LEGEND_LINES - 1:
                    break
                x, line = 0.0, line + 1
            self._legend.append(QRectF(_AXIS_ROOM + x, TOP - 3 + line * LINE_HEIGHT, width, LINE_HEIGHT))
            x += width + 8
        top = TOP + (line + 1) * LINE_HEIGHT + 2
        return QRectF(_AXIS_ROOM, top, room, self.height() - top - FOOT)

    def draw_data(self, painter: QPainter, block: JointValues | Motion, columns: int) -> None:
        area, period = self.area, self.period
        heading = with_unit(quantity(block), block.header.unit)
        write(painter, QRectF(area.left(), 2, area.width() - 60, LINE_HEIGHT), heading, LEFT, theme.FAINT)
        if not self.chosen:
            write(painter, area, "Choose joints to plot", CENTRE, theme.FAINT)
            return
        self._draw_legend(painter)
        times, values = self._curves.points(period, int(area.width()))
        low, high = value_range(values)
        scale = area.height() / (high - low)
        for value, text in ticks(low, high, area.height() / 30):
            y = area.bottom() - (value - low) * scale
            write(painter, QRectF(0, y - 8, area.left() - 5, 16), text, RIGHT, theme.FAINT)
            painter.setPen(QColor(theme.CANVAS))
            painter.drawLine(QLineF(area.left(), y, area.right(), y))
        x = area.left() + (times.clip(*period) - period.start) * area.width() / period.length
        painter.save()
        painter.setClipRect(area)
        for colour, y in zip(self._curves.colours, (area.bottom() - (values - low) * scale).T, strict=True):
            _draw_curve(painter, x, y, colour, thin=len(self._curves.colours) > 8 or period.length > columns)
        painter.restore()

    def _draw_legend(self, painter: QPainter) -> None:
        for box, label, colour in zip(self._legend, self._curves.labels, self._curves.colours, strict=False):
            painter.fillRect(QRectF(box.left(), box.center().y() - 1, _SWATCH - 4, 3), QColor(colour))
            write(painter, box.adjusted(_SWATCH, 0, 0, 0), label)
        if more := len(self._curves.labels) - len(self._legend):
            box = QRectF(self.area.right() - _MORE_ROOM, self.area.top() - LINE_HEIGHT - 5, _MORE_ROOM, LINE_HEIGHT)
            write(painter, box, f"+{more} more", RIGHT, theme.FAINT)


def _draw_curve(painter: QPainter, x: np.ndarray, y: np.ndarray, colour: str, thin: bool) -> None:
    """A curve in pixels, with gaps where it is NaN. Qt draws a line one device pixel wide many times faster."""
    import pyqtgraph as pg

    known = np.isfinite(y)
    if not known.any():
        return
    pen = pg.mkPen(colour, width=1 if thin else 1.4, cosmetic=thin)
    curve = pg.PlotCurveItem(x, y, pen=pen, connect="finite", antialias=True)
    curve.setSegmentedLineMode("off" if thin or is_vector(painter) else "on")
    curve.paint(painter, None, None)
    beside = np.pad(known, 1)
    for lone in np.flatnonzero(known & ~beside[:-2] & ~beside[2:]):
        painter.fillRect(QRectF(x[lone] - 1, y[lone] - 1.5, 3, 3), QColor(colour))
