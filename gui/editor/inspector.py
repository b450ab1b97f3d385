"""The inspector: the selected node's help and parameters, made from its declaration."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QLabel, QScrollArea, QSizePolicy, QToolButton, QWidget

from ...runtime import edits
from ...runtime.blocks import Block
from ...runtime.errors import KinepatchError
from ...runtime.parameters import Param, Parameter
from ...runtime.patch import SUBPATCH, PatchNode, Port
from ...runtime.reference import default_text, examples
from ...runtime.wording import capitalised
from ..document import Change, Document, with_values
from ..model.promotion import demote, holder, promote, promoted_as
from ..model.scenes import add_control, controls_of, remove_control
from ..model.sources import source_types, with_source
from ..widgets import Part, button, column, label, made, replace_page, reporting, row, tip
from .fields import Field, NamesField, field_for
from .levelling import Levelling

_HINT = """Select a node to see its settings.

Click a port or a wire to see what flows there.

Double-click the canvas to add a node."""
_NOTHING_PROMOTED = "To have a setting here, open the subpatch, select a node, and click 'show outside' beside it."
_LINKED_FILE = Parameter("path", Path, True, None, Param("Saving a change within it reaches every patch that uses it."))
_STRAY = Param("The subpatch no longer has this setting. Reset it.")


def _text(text: str, role: str = "") -> QLabel:
    """However long its words are, it never widens the inspector."""
    widget = label(text, role, wrap=True)
    widget.setMinimumWidth(1)
    return widget


class Inspector(QScrollArea):
    """Edits go straight to the document."""

    remedy_wanted = Signal(str)
    """The user pressed the button that was offered for this node."""
    entry_wanted = Signal(str)
    example_wanted = Signal(str)
    """For this type of node."""
    control_made = Signal()
    message = Signal(str)

    def __init__(self, document: Document) -> None:
        super().__init__()
        made(self, widgetResizable=True, horizontalScrollBarPolicy=Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(240)
        self._document, self._name = document, ""
        self._errors: Mapping[str, str] = {}
        self._remedies: Mapping[str, str] = {}
        self._glimpses: Mapping[Port, Sequence[Block]] = {}
        self._built: object = None
        self.fields: dict[tuple[str, str], Field] = {}
        self.promoters: dict[str, QToolButton] = {}
        self.controllers: dict[str, QToolButton] = {}
        self._resets: dict[str, QToolButton] = {}
        self._groups: dict[str, QWidget] = {}
        document.changed.connect(self._refresh)
        self._refresh()

    def inspect(self, name: str) -> None:
        """Show the node with this flat id."""
        self._name = name
        self._refresh()

    def show_errors(self, errors: Mapping[str, str], remedies: Mapping[str, str]) -> None:
        """Failures by node, and for some nodes the title of a button that helps, or corrects what they do."""
        self._errors, self._remedies = errors, remedies
        self._refresh()

    def take_glimpses(self, glimpses: Mapping[Port, Sequence[Block]]) -> None:
        """What the outputs carry, for the fields that offer names and for levelling the room."""
        self._glimpses = glimpses

    def _names_reaching(self, parameter: Port) -> tuple[str, ...]:
        """The channels at the first input of the node that has this parameter."""
        plan = self._document.plan
        steps = filter(None, (plan.steps.get(port.node) for port in plan.behind(parameter)))
        blocks = next((self._glimpses.get(feed) for step in steps for feed in step.feeds.values()), None)
        return blocks[0].names if blocks else ()

    def _parameters(self, entry: PatchNode | None) -> dict[str, Parameter]:
        found = self._document.plan.parameters(self._name) if entry else {}
        if not entry or entry.type != SUBPATCH:
            return found
        known = ["path", *found] if self._document.plan.inner(self._name) else entry.params
        strays = {key: Parameter(key, str, True, None, _STRAY) for key in entry.params if key not in known}
        return found | strays | ({} if entry.patch else {"path": _LINKED_FILE})

    def _is_own(self, node: str) -> bool:
        return f"{node}/".startswith(f"{self._name}/") and bool(self._name)

    def _refresh(self) -> None:
        plan, name = self._document.plan, self._name
        entry = plan.entry(name)
        parameters, inner = self._parameters(entry), plan.inner(name if entry else "")
        shape = entry and (name, entry.type), parameters, inner and (inner.patch.title, inner.patch.about)
        if shape != self._built:
            self._built = shape
            self._build(entry, parameters)
        places = {key: holder(plan, Port(name, key)) for key in parameters}
        stored = {key: own.params if (own := plan.entry(at.node)) else {} for key, at in places.items()}
        values = {key: _shown(parameters[key], stored[key].get(at.name, edits.DEFAULT)) for key, at in places.items()}
        for key, parameter in parameters.items():
            self.fields[name, key].show_value(values[key])
            if isinstance(field := self.fields[name, key], NamesField):
                field.names = self._names_reaching(Port(name, key))
            self._groups[key].setVisible(parameter.matters(values))
            self._resets[key].setVisible(places[key].name in stored[key] and parameter is not _LINKED_FILE)
            self.promoters[key].setChecked(bool(promoted_as(plan, Port(name, key))))
            self.controllers[key].setChecked(bool(controls_of(plan.patch, self._target(key))))
            self.controllers[key].setVisible(plan.is_live and key in plan.parameters(name))
        troubles = *plan.problems, *self._errors.items()
        own_troubles = [text for node, text, *_ in troubles if entry and self._is_own(node)]
        self._say("\n\n".join(map(capitalised, own_troubles)))
        self._remedied = max(filter(self._is_own, self._remedies), key=self._errors.__contains__, default="")
        self.remedy.setText(self._remedies.get(self._remedied, ""))
        self.remedy.setVisible(bool(self._remedied))

    def _say(self, trouble: str) -> None:
        self.error.setText(trouble)
        self.error.setVisible(bool(trouble))

    def _build(self, entry: PatchNode | None, parameters: Mapping[str, Parameter]) -> None:
        self.fields, self.promoters, self.controllers, self._resets, self._groups = {}, {}, {}, {}, {}
        self.error = _text("", "error")
        self.error.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.remedy = button("", lambda: self.remedy_wanted.emit(self._remedied))
        parts: list[Part] = [_text(self._document.patch.about, "heading"), _text(_HINT, "faint")]
        if entry:
            parts = [column(*self._heading(entry), gap=3), self.remedy, *map(self._group, parameters.values())]
            parts += self._help(entry)
        page = QWidget()
        column(self.error, *parts, None, on=page, gap=8)
        self.remedy.setParent(page)
        replace_page(self, page)

    def _heading(self, entry: PatchNode) -> Iterator[Part]:
        name, kind, inner = self._name, edits.known_type(entry.type), self._document.plan.inner(self._name)
        title, summary = (
            (kind.title, kind.summary) if kind else (inner.patch.title, inner.patch.about) if inner else ("", "")
        )
        yield _text(title or name.rpartition("/")[2], "heading")
        yield _text(name if entry.type == name else f"{name} ({entry.type})", "faint")
        yield from [_text(summary.replace("`", ""))] * bool(summary)
        if inner:
            self.enter = button("Open the subpatch", partial(self.entry_wanted.emit, name))
            yield self.enter
        if entry.type == "room":
            self.levelling = Levelling(self._document, name, lambda: self._glimpses)
            yield self.levelling
        if kind and kind.is_source and kind.outputs and "/" not in name:
            self.source_type = made(QComboBox(), toolTip="Swap this source for another kind")
            for each in source_types():
                self.source_type.addItem(found.title if (found := edits.known_type(each)) else each, each)
            self.source_type.setCurrentIndex(self.source_type.findData(entry.type))
            self.source_type.activated.connect(self._swap)
            yield self.source_type

    def _help(self, entry: PatchNode) -> Iterator[Part]:
        kind, inner = edits.known_type(entry.type), self._document.plan.inner(self._name)
        if inner and not inner.patch.promoted:
            yield _text(_NOTHING_PROMOTED, "faint")
        for paragraph in kind.doc.split("\n\n")[1:] if kind else ():
            yield _text(" ".join(paragraph.replace("`", "").split()), "faint")
        if entry.type in examples():
            self.example = button("Open an example", partial(self.example_wanted.emit, entry.type))
            yield self.example

    def _group(self, parameter: Parameter) -> QWidget:
        key = parameter.name
        field = self.fields[self._name, key] = field_for(parameter)
        field.setToolTip(tip(f"{parameter.accepts.capitalize()}. The default is {default_text(parameter)}."))
        field.edited.connect(partial(self._set, key))
        field.refused.connect(partial(self._refuse, parameter))
        reset = self._resets[key] = made(QToolButton(), text="reset", toolTip="Back to the default", maximumHeight=20)
        reset.clicked.connect(lambda: self._set(key, edits.DEFAULT))
        promoter = self.promoters[key] = made(QToolButton(), text="show outside", checkable=True, maximumHeight=20)
        promoter.setToolTip("Have this setting on the subpatch's own node too")
        promoter.clicked.connect(lambda: self._promote(key, promoter.isChecked()))
        controller = self.controllers[key] = made(QToolButton(), text="control", checkable=True, maximumHeight=20)
        controller.setToolTip("Have this setting in the Show panel and in scenes, and let OSC turn it")
        controller.clicked.connect(lambda: self._toggle_control(key))
        caption = made(label(key.replace("_", " "), "heading"), minimumHeight=20)
        caption.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        group = self._groups[key] = QWidget()
        top = row(caption, reset, promoter, controller, grow=caption, gap=0)
        column(top, field, _text(parameter.about.help, "faint"), on=group, gap=3, margin=0)
        promoter.setVisible("/" in self._name and parameter is not _LINKED_FILE)
        return group

    def _refuse(self, parameter: Parameter, text: str) -> None:
        self._say(why := f"'{parameter.name}' must be {parameter.accepts}, not {text}.")
        self.message.emit(why)

    def _swap(self) -> None:
        with reporting(self.message.emit):
            kind = self.source_type.currentData()
            self._document.apply(with_source(self._document.patch, self._name, kind), f"Use {kind}")

    def _set(self, key: str, value: Any) -> None:
        at = holder(self._document.plan, Port(self._name, key))
        with reporting(self.message.emit):
            self._document.set_parameters({str(at): value}, f"Set {at}", "" if value is edits.DEFAULT else str(at))

    def _target(self, key: str) -> str:
        return str(Port(self._name, key))

    def _toggle_control(self, key: str) -> None:
        plan, target = self._document.plan, self._target(key)
        with reporting(self.message.emit):
            if names := controls_of(plan.patch, target):
                self._document.apply(remove_control(names[0], plan), f"Remove the control {names[0]}")
            else:
                self._document.apply(add_control(target, plan), f"Make {target} a control")
                self.control_made.emit()

    def _promote(self, key: str, promoted: bool) -> None:
        plan, (inside, _, node) = self._document.plan, self._name.rpartition("/")
        own, outer, name = Port(node, key), plan.entry(inside), promoted_as(plan, Port(self._name, key))
        changes: dict[str, Change] = {inside: lambda patch: promote(patch, own) if promoted else demote(patch, own)}
        inner = plan.inner(inside)
        if outer and inner and name in outer.params:  # The value from outside moves in, unless others share the file.
            value, (around, _, holding) = outer.params[name], inside.rpartition("/")
            if not inner.file:
                changes[inside] = lambda patch: demote(with_values({own: value}, patch), own)
            if len(inner.patch.promoted[name]) == 1:
                changes[around] = partial(with_values, {Port(holding, name): edits.DEFAULT})
        with reporting(self.message.emit):
            self._document.change(changes, f"{'Show' if promoted else 'Hide'} {own} outside")


def _shown(parameter: Parameter, value: Any) -> Any:
    """The value for a field. One that the field cannot hold shows as the default, under the error that explains it."""
    if isinstance(value, str) and parameter.kind in (str, Path):
        return value
    try:
        return parameter.default if value is edits.DEFAULT else parameter.checked(value, Path())
    except KinepatchError:
        return parameter.default
