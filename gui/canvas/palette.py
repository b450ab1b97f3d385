"""The list of nodes that can be added, by subject."""

from collections.abc import Sequence

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtGui import QColor, QShowEvent
from PySide6.QtWidgets import QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from ...runtime.reference import port_text
from .. import theme
from ..widgets import column, tip
from .colours import dot
from .view import OFFER_MIME, Canvas
from .wiring import Offer, offers


class _Row(QTreeWidgetItem):
    def __init__(self, group: QTreeWidgetItem, offer: Offer) -> None:
        super().__init__(group, [offer.name])
        self.offer = offer
        sides = (("Takes", offer.inputs), ("Gives", offer.outputs))
        lines = [f"{verb} {', '.join(map(port_text, ports))}." for verb, ports in sides if ports]
        self.setToolTip(0, tip("\n".join([offer.summary, *lines])))
        self.setIcon(0, dot(next(iter(offer.outputs), None)))


class _OfferTree(QTreeWidget):
    def mimeTypes(self) -> list[str]:
        return [OFFER_MIME]

    def mimeData(self, items: Sequence[QTreeWidgetItem]) -> QMimeData:
        data = QMimeData()
        if items and isinstance(items[0], _Row):
            data.setData(OFFER_MIME, items[0].offer.key)
        return data


class Palette(QWidget):
    """Drag a node to the canvas, or double-click it."""

    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas = canvas
        self.rows: list[_Row] = []
        self.filter, self.tree = QLineEdit(placeholderText="Filter nodes", clearButtonEnabled=True), _OfferTree()
        self.tree.setHeaderHidden(True)
        self.tree.setIndentation(10)
        self.tree.setDragDropMode(QTreeWidget.DragDropMode.DragOnly)
        self.tree.setStyleSheet(f"QTreeView {{ background: {theme.PANEL}; }} QTreeView::item {{ padding: 2px 0; }}")
        colours = self.tree.palette()
        colours.setColor(colours.ColorRole.Highlight, QColor(theme.ACCENT_WASH))
        colours.setColor(colours.ColorRole.HighlightedText, QColor(theme.INK))
        self.tree.setPalette(colours)
        column(self.filter, self.tree, on=self, margin=6)
        self.filter.textChanged.connect(self._narrow)
        self.filter.returnPressed.connect(self._add_best)
        self.tree.itemDoubleClicked.connect(self._add)
        canvas.commands.library_changed.connect(self.reload)

    def showEvent(self, event: QShowEvent) -> None:
        if not self.rows:  # Listing imports every node, which the first screen need not wait for.
            self.reload()

    def reload(self) -> None:
        self.rows = []
        self.tree.clear()
        groups: dict[str, QTreeWidgetItem] = {}
        bold = self.font()
        bold.setBold(True)
        for offer in offers():
            if offer.subject not in groups:
                group = groups[offer.subject] = QTreeWidgetItem(self.tree, [offer.subject.capitalize()])
                group.setFlags(Qt.ItemFlag.ItemIsEnabled)
                group.setFont(0, bold)
                group.setForeground(0, QColor(theme.FAINT))
            self.rows.append(_Row(groups[offer.subject], offer))
        self._narrow(self.filter.text())

    def _narrow(self, query: str) -> None:
        for row in self.rows:
            row.setHidden(row.offer.rank(query) is None)
        subjects = {row.offer.subject for row in self.rows if not row.isHidden()}
        for row in self.rows:
            if group := row.parent():
                group.setHidden(row.offer.subject not in subjects)
        self.tree.expandAll()

    def _add_best(self) -> None:
        if self.filter.text() and (shown := [row for row in self.rows if not row.isHidden()]):
            self._add(min(shown, key=lambda row: row.offer.rank(self.filter.text()) or 0))

    def _add(self, row: QTreeWidgetItem) -> None:
        if isinstance(row, _Row):
            self._canvas.commands.add_offer(row.offer)
            self._canvas.setFocus()
