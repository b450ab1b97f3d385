"""The Labels panel: mark a stretch, and click the joint or bone that leads it."""

from collections.abc import Callable, Iterable
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QCheckBox, QFileDialog, QGridLayout, QInputDialog, QListWidget, QPushButton, QWidget

from ...nodes.evidence.labels import Label, in_order
from ...nodes.evidence.labels_elan import WhichTierError
from ...nodes.evidence.labels_file import elan_zero, is_from_elan, labels_path, read_labels
from ...nodes.ports import Motion
from ...runtime.blocks import Block
from ...runtime.errors import KinepatchError
from ..model.labels import LabelSheet, NeedsPlaceError
from ..playhead import Playhead
from ..widgets import ask_save_path, label, made
from .labels_views import BodyPicker, LabelStrip

_HOW = "Drag over the strip, or press I and O, to mark a stretch."
_NO_FOCUS = Qt.FocusPolicy.NoFocus


class LabelsPanel(QWidget):
    saved = Signal()

    def __init__(self, playhead: Playhead) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._playhead, self.sheet = playhead, LabelSheet(None)
        self._sheets: dict[object, LabelSheet] = {}
        self._motion: Motion | None = None
        self._in: float | None = None
        self.current: Label | None = None
        """The selected label, or a marked stretch that has no joints yet."""
        self.body, self.strip = BodyPicker(playhead), LabelStrip(playhead)
        self.rows = made(QListWidget(), focusPolicy=_NO_FOCUS, maximumWidth=320, minimumHeight=40)
        self.notice = made(label(wrap=True), maximumWidth=320)
        self.blind = made(QCheckBox("Hide the patch's views"), checked=True, focusPolicy=_NO_FOCUS)
        self.blind.setToolTip("Seeing the computed origin would bias your labels.")
        self.buttons: dict[str, QPushButton] = {}
        self._keys: list[tuple[QKeySequence, QPushButton]] = []
        key, grid = QKeySequence.StandardKey, QGridLayout(self)
        actions: dict[str, tuple[Callable[[], None], list[QKeySequence]]] = {
            "In": (self._mark_in, [QKeySequence("I")]),
            "Out": (self._mark_out, [QKeySequence("O")]),
            "Delete": (self._delete, [QKeySequence("Del"), QKeySequence("Backspace")]),
            "Undo": (lambda: self._edit(self.sheet.undo), QKeySequence.keyBindings(key.Undo)),
            "Redo": (lambda: self._edit(self.sheet.redo), QKeySequence.keyBindings(key.Redo)),
            "Import…": (self._import, []),
        }
        for place, (title, (act, keys)) in enumerate(actions.items()):
            button = self.buttons[title] = made(QPushButton(title), focusPolicy=_NO_FOCUS)
            button.setToolTip(keys[0].toString(QKeySequence.SequenceFormat.NativeText) if keys else "From ELAN or CSV")
            button.clicked.connect(act)
            self._keys += [(each, button) for each in keys]
            grid.addWidget(button, 2 + place // 3, 1 + place % 3)
        grid.setContentsMargins(0, 0, 6, 0)
        grid.addWidget(self.body, 0, 0, 5, 1)
        for row, widget in ((0, self.notice), (1, self.rows), (4, self.blind)):
            grid.addWidget(widget, row, 1, 1, 3)
        grid.addWidget(self.strip, 5, 0, 1, 4)
        grid.setColumnStretch(0, 1)
        grid.setRowStretch(1, 1)
        self.body.picked.connect(self._pick)
        self.strip.chosen.connect(self._choose)
        self.strip.retimed.connect(self._put)
        self.rows.clicked.connect(lambda index: self._go_to(self.sheet.labels[index.row()]))
        self._choose(None)

    def show_take(self, motion: Block | None) -> None:
        if motion is self._motion or not isinstance(motion, Motion | None):
            return
        self._motion, before = motion, self.sheet
        if motion is None:
            self.sheet, self.body.view, self.strip.block = LabelSheet(None), None, None
        else:
            header, path = motion.header, labels_path(motion.header)
            if (path, header.layout) not in self._sheets:
                self._sheets[path, header.layout] = LabelSheet(path if header.recording.path else None, header.layout)
            self.sheet = self._sheets[path, header.layout]
            self.body.show_block(motion, {})
            self.strip.show_block(motion, {})
        if self.sheet.reload() or self.sheet is not before:
            self._in = None
            self._choose(None)

    def _choose(self, current: Label | None, text: str = "") -> None:
        sheet, self.current = self.sheet, current
        self.strip.labels, self.strip.current, self.body.lit = sheet.labels, current, current.joints if current else ()
        self.strip.redraw()
        self.body.update()
        self.rows.clear()
        self.rows.addItems([f"{each.start:.2f} – {each.end:.2f} s   {each.name}" for each in sheet.labels])
        self.rows.setCurrentRow(sheet.labels.index(current) if current in sheet.labels else -1)
        for title, possible in {"Delete": current, "Undo": sheet.past, "Redo": sheet.future}.items():
            self.buttons[title].setEnabled(bool(possible))
        self.setEnabled(self._motion is not None)
        if self._motion is None:
            text = "There is no recording to label."
        elif current and not text:
            text = (
                "Click another joint or bone to change it." if current.joints else "Click the joint or bone that leads."
            )
        self.notice.setText(text or sheet.problem or _HOW)

    def _go_to(self, chosen: Label) -> None:
        self._playhead.seek(chosen.start)
        self._choose(chosen)

    def _mark_in(self) -> None:
        self._in = round(self._playhead.time, 3)
        self._choose(None, f"In at {self._in:.2f} s. Press O where the stretch ends.")

    def _mark_out(self) -> None:
        now = round(self._playhead.time, 3)
        if self._in is None or self._in == now:
            self._choose(self.current, "Press I where the stretch starts, and O where it ends.")
        else:
            self._playhead.set_playing(False)
            self._choose(Label(min(self._in, now), max(self._in, now), ()))

    def _pick(self, joints: tuple[str, ...]) -> None:
        if self.current:
            self._put(self.current, self.current._replace(joints=joints))
        else:
            self._choose(None, f"First mark a stretch. {_HOW}")

    def _put(self, old: Label, new: Label) -> None:
        self._change([new, *(each for each in self.sheet.labels if each != old)], new)

    def _delete(self) -> None:
        if self.current in self.sheet.labels:
            self._change(each for each in self.sheet.labels if each != self.current)
        else:
            self._choose(None)

    def _change(self, labels: Iterable[Label], current: Label | None = None, remark: str = "") -> None:
        wanted = list(labels)

        def save() -> None:
            try:
                self.sheet.change(wanted)
            except NeedsPlaceError as error:
                assert self._motion
                proposal = Path.home() / labels_path(self._motion.header).name
                if not (place := ask_save_path(self, f"{error} Where do the labels go?", proposal, "Labels")):
                    raise KinepatchError("the labels need a file.") from None
                self.sheet.change(in_order({*wanted, *LabelSheet(place, self.sheet.layout).labels}), place)

        self._edit(save, current, remark)

    def _edit(self, act: Callable[[], None], current: Label | None = None, remark: str = "") -> None:
        try:
            act()
        except KinepatchError as error:
            kept = self.current and (not self.current.joints or self.current in self.sheet.labels)
            self._choose(self.current if kept else None, f"Not saved: {error}")
            return
        self._in = None
        self._choose(current, f"Saved in {self.sheet.path.name if self.sheet.path else ''}. {remark or _HOW}")
        self.saved.emit()

    def _import(self) -> None:
        kinds = "ELAN's tab-delimited text, or labels (*.txt *.tsv *.csv)"
        near = self.sheet.path.parent if self.sheet.path else Path.home()
        if chosen := QFileDialog.getOpenFileName(self, "Import labels", str(near), kinds)[0]:
            self.import_file(Path(chosen))

    def import_file(self, path: Path, tier: str = "") -> None:
        """Add a file's labels to those that are there."""
        assert self._motion
        zero = elan_zero(self._motion.header)
        try:
            found = read_labels(path, self.sheet.layout, zero, tier)
            timing = f" ELAN's time 0 is taken as {zero:g} s in this take." if is_from_elan(path) else ""
            self._change({*self.sheet.labels, *found}, None, f"Labels imported: {len(found)}.{timing}")
        except WhichTierError as error:
            tier, agreed = QInputDialog.getItem(self, "Import labels", "Which tier?", error.tiers, editable=False)
            if agreed:
                self.import_file(path, tier)
        except KinepatchError as error:
            self._choose(self.current, f"Not imported: {error}")

    def event(self, event: QEvent) -> bool:
        # While the panel has the keyboard, Undo is that of the labels and not of the patch.
        if isinstance(event, QKeyEvent) and event.type() != QEvent.Type.KeyRelease:
            pressed = QKeySequence(event.keyCombination())
            if button := next((button for keys, button in self._keys if keys == pressed), None):
                if event.type() == QEvent.Type.KeyPress:
                    button.click()
                event.accept()
                return True
        return super().event(event)
