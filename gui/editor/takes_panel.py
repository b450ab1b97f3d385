"""The takes of a folder as a table: click one to open it, and type its condition beside it."""

import re
from collections.abc import Iterable
from functools import partial
from itertools import product
from math import isnan
from pathlib import Path
from typing import Any, cast

from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QObject, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QFont, QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QFileDialog,
    QInputDialog,
    QStyledItemDelegate,
    QTableView,
    QToolButton,
    QWidget,
)

from ...runtime.sheets import Cells, with_cells
from ...runtime.spreadsheets import printable
from .. import theme
from ..document import Document
from ..model.preview import Snapshot, TakeRow
from ..model.take_table import TAKE, cell, findings, name_parts, own_titles, save_sheet, ways_to_group
from ..widgets import ask_save_path, column, folder_of, label, made, menu_text, reporting, row, tip, with_menu
from .takes_dialog import SHEETS

_Index = QModelIndex | QPersistentModelIndex
_ROOT, _ROLE = QModelIndex(), Qt.ItemDataRole
_ENTER = Qt.Key.Key_Return, Qt.Key.Key_Enter
_HELP = "Click a take to open it. To fill many cells, select them and type."


def _order(value: float | str) -> tuple[int, Any]:
    """Numbers, then texts with take2 before take10, then what is empty."""
    if value == "" or (isinstance(value, float) and isnan(value)):
        return 2, 0
    try:
        return 0, float(value)
    except ValueError:
        return 1, re.sub(r"\d+", lambda digits: digits[0].zfill(12), str(value).casefold())


class _Takes(QAbstractTableModel):
    """Rows keep their places until a title is clicked, so that none moves away from under the typing."""

    typed = Signal(QModelIndex, str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.names: list[str] = []
        self.titles: list[str] = []
        self.editable, self.shown = 0, ""
        self.cells: dict[str, list[float | str]] = {}
        self.failed: dict[str, str] = {}

    def fill(self, rows: dict[str, TakeRow], added: Iterable[str], shown: str) -> bool:
        """Returns whether it had to start anew. Results only add columns, so that they close no cell being typed in."""
        own, found = own_titles(rows, added), {name: findings(each) for name, each in rows.items()}
        same_takes = rows.keys() == set(self.names)
        known = self.titles[self.editable + 1 :] if same_takes else []
        measures = list(dict.fromkeys([*known, *(title for each in found.values() for title in each)]))
        titles = [TAKE, *own, *measures]
        self.editable, self.shown, self.failed = len(own), shown, {name: each.error for name, each in rows.items()}
        self.cells = {
            name: [name, *(cell(each, title) for title in own), *(found[name].get(title, "") for title in measures)]
            for name, each in rows.items()
        }
        if is_new := not same_takes or titles[: len(own) + 1] != self.titles[: len(own) + 1]:
            self.beginResetModel()
            self.names, self.titles = self.names if same_takes else list(rows), titles
            self.endResetModel()
        elif len(titles) > len(self.titles):
            self.beginInsertColumns(_ROOT, len(self.titles), len(titles) - 1)
            self.titles = titles
            self.endInsertColumns()
        return is_new

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return len(self.names)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(self.titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _ROLE.DisplayRole) -> Any:
        shown = role == _ROLE.DisplayRole and orientation == Qt.Orientation.Horizontal
        return printable(self.titles[section]) if shown else None

    def flags(self, index: _Index) -> Qt.ItemFlag:
        editable = Qt.ItemFlag.ItemIsEditable if 0 < index.column() <= self.editable else Qt.ItemFlag.NoItemFlags
        return super().flags(index) | editable

    def data(self, index: _Index, role: int = _ROLE.DisplayRole) -> Any:
        name = self.names[index.row()]
        if role in (_ROLE.DisplayRole, _ROLE.EditRole):
            value = self.cells[name][index.column()]
            return printable(value) if isinstance(value, str) else "" if isnan(value) else f"{value:.3g}"
        if role == _ROLE.FontRole and name == self.shown and not index.column():
            (bold := QFont()).setBold(True)
            return bold
        if role == _ROLE.ForegroundRole and (self.failed[name] or index.column() > self.editable):
            return QColor(theme.ERROR if self.failed[name] else theme.FAINT)
        return tip(self.failed[name] or name) if role == _ROLE.ToolTipRole else None

    def setData(self, index: _Index, value: Any, role: int = _ROLE.EditRole) -> bool:
        self.typed.emit(index, value)
        return True

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        if 0 <= column < len(self.titles):
            self.beginResetModel()
            self.names.sort(
                key=lambda name: _order(self.cells[name][column]), reverse=order != Qt.SortOrder.AscendingOrder
            )
            self.endResetModel()


class _Typing(QStyledItemDelegate):
    """Enter goes on to the cell below. Qt would put that off, and keys typed meanwhile would land in the old cell."""

    def eventFilter(self, editor: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() in _ENTER):
            return super().eventFilter(editor, event)
        self.commitData.emit(editor)
        self.closeEditor.emit(editor, QStyledItemDelegate.EndEditHint.NoHint)
        table = cast(QTableView, self.parent())
        table.setCurrentIndex(table.moveCursor(QTableView.CursorAction.MoveDown, Qt.KeyboardModifier.NoModifier))
        return True


class TakesPanel(QWidget):
    """What is typed is kept in the patch, so it can be undone, and no sheet of the user's is ever rewritten."""

    opened = Signal(str)
    message = Signal(str)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._snapshot, self._added = document, Snapshot(), list[str]()
        self.model = _Takes(self)
        self.table = table = made(QTableView(), wordWrap=False, alternatingRowColors=True)
        table.setModel(self.model)
        table.setItemDelegate(_Typing(table))
        table.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        table.setTextElideMode(Qt.TextElideMode.ElideLeft)
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        table.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        table.setSortingEnabled(True)
        table.clicked.connect(self._open)
        table.activated.connect(self._open)
        self.model.typed.connect(self._fill)
        for key, act in ((QKeySequence.StandardKey.Delete, self._clear), (QKeySequence.StandardKey.Paste, self._paste)):
            QShortcut(key, table, act, context=Qt.ShortcutContext.WidgetShortcut)
        self.by, self._by_title = made(QComboBox(), accessibleName="Compare by"), label("Compare by")
        self.by.activated.connect(self._group)
        self.more = made(QToolButton(), text="Sheet…")
        menu = with_menu(self.more)
        self.from_names = menu.addMenu("Fill from the takes' names")
        self.from_names.aboutToShow.connect(self._offer_parts)
        menu.addAction("Add a column…", self._add_column)
        menu.addAction("Read columns from a sheet…", self._choose_sheet)
        menu.addAction("Save the columns as a sheet…", self._save_sheet)
        bar = row(self._by_title, self.by, None, self.more)
        column(bar, table, label(_HELP, "faint", wrap=True), on=self, grow=table, margin=4, gap=4)

    def show_takes(self, snapshot: Snapshot) -> None:
        self._snapshot, node = snapshot, self._comparing()
        if self.model.fill(snapshot.takes, self._added, snapshot.recording.name if snapshot.recording else ""):
            for place in range(self.model.editable + 1):
                self.table.resizeColumnToContents(place)
                self.table.setColumnWidth(place, min(max(self.table.columnWidth(place), 50), 200))
        self.table.viewport().update()
        chosen = (self._document.plan.steps[node].parameters["by"] if node else "") or ""
        ways = dict.fromkeys(["", *ways_to_group(snapshot.takes), chosen])
        if list(ways) != [self.by.itemData(place) for place in range(self.by.count())]:
            self.by.clear()
            for way in ways:
                self.by.addItem(printable(way) or "(automatic)", way)
        self.by.setCurrentIndex(self.by.findData(chosen))
        for part in (self.by, self._by_title):
            part.setVisible(bool(node))

    def _comparing(self) -> str:
        return next(iter(self._document.plan.of_type("compare")), "")

    def _open(self, index: QModelIndex) -> None:
        if not index.flags() & Qt.ItemFlag.ItemIsEditable:
            self.opened.emit(self.model.names[index.row()])

    def _type(self, texts: dict[QModelIndex, str]) -> None:
        cells: Cells = {}
        for index, text in texts.items():
            if index.flags() & Qt.ItemFlag.ItemIsEditable:
                name = self.model.names[index.row()]
                cells.setdefault(name, {})[self.model.titles[index.column()]] = text.strip()
                self.model.cells[name][index.column()] = text.strip()
        self._document.apply(with_cells(self._document.patch, cells), "Type in the table of takes")

    def _fill(self, index: QModelIndex, text: str) -> None:
        selected = self.table.selectedIndexes()
        self._type(dict.fromkeys(selected if index in selected else [index], text))

    def _clear(self) -> None:
        self._type(dict.fromkeys(self.table.selectedIndexes(), ""))

    def _paste(self) -> None:
        """Cells from a spreadsheet, from the current one on."""
        at, lines = self.table.currentIndex(), QApplication.clipboard().text().splitlines()
        pasted = ((down, *item) for down, line in enumerate(lines) for item in enumerate(line.split("\t")))
        self._type({at.sibling(at.row() + down, at.column() + across): text for down, across, text in pasted})

    def _group(self) -> None:
        by = self.by.currentData() or None
        self._document.set_node_parameters(self._comparing(), {"by": by}, "Change the grouping")

    def _offer_parts(self) -> None:
        self.from_names.clear()
        parts = name_parts(self.model.names)
        for title, cells in product(self.model.titles[1:3], parts):
            examples = ", ".join(list(dict.fromkeys(cells.values()))[:3])
            self.from_names.addAction(menu_text(f"{title}: {examples}, …"), partial(self._fill_column, title, cells))
        if not parts:
            self.from_names.addAction("No part of the names is shared by some takes").setEnabled(False)

    def _fill_column(self, title: str, cells: dict[str, str]) -> None:
        typed = {name: {title: cell} for name, cell in cells.items()}
        self._document.apply(with_cells(self._document.patch, typed), f"Fill in {title}")

    def _add_column(self) -> None:
        if title := QInputDialog.getText(self, "Add a column", "Its title:")[0].strip():
            self._added.append(title)
            self.show_takes(self._snapshot)

    def _choose_sheet(self) -> None:
        near, sources = folder_of(self._snapshot.recording), self._document.plan.sources
        if sources and (chosen := QFileDialog.getOpenFileName(self, "Choose a sheet", str(near), SHEETS)[0]):
            self._document.set_node_parameters(sources[0], {"sheet": Path(chosen)}, "Choose a sheet")

    def _save_sheet(self) -> None:
        if path := ask_save_path(self, "Save the sheet", folder_of(self._snapshot.recording) / "sheet.csv", "CSV"):
            with reporting(self.message.emit):
                save_sheet(self._snapshot.takes, path)
                self.message.emit(f"Wrote {path}")
