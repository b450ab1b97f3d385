"""The docked viewers: those that the patch keeps, and one that follows the user's clicks."""

import textwrap

from msgspec.structs import replace
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QMainWindow

from ...runtime.patch import Port, View
from ...runtime.plan import Plan
from ..document import Document
from ..model.preview import Snapshot
from ..playhead import Playhead
from .view_dock import ViewDock

_SIDE_BY_SIDE = 3
_MOST = 24


def _why_empty(plan: Plan, port: Port, snapshot: Snapshot) -> str:
    node = plan.output(port).node
    if node not in plan.steps:
        return "This node cannot run yet: see the marked nodes."
    feeding = plan.upstream([node])
    # The first failure along the wires is the cause of the later ones.
    if failed := next((name for name in plan.steps if name in feeding and name in snapshot.errors), None):
        why = [f"Nothing flows here, because '{failed}' failed:", snapshot.errors[failed].partition("\n")[0]]
    elif snapshot.unfinished:
        return "Computing…"
    elif not plan.is_live:
        why = ["Nothing flows here on this take."]
    elif snapshot.blocks:
        why = ["Frames are arriving. Waiting for this node's first result…"]
    else:
        why = ["Waiting for frames. The monitor shows what arrives."]
    return "\n\n".join(textwrap.shorten(part, 240, placeholder="…") for part in [*why, *snapshot.notes[-2:]])


class Views(QObject):
    """Keeps a dock for each of the patch's views."""

    changed = Signal()
    """Other ports are needed."""
    export_wanted = Signal(object, object)
    message = Signal(str)

    def __init__(self, window: QMainWindow, document: Document, playhead: Playhead) -> None:
        super().__init__(window)
        self._window, self._document, self._playhead = window, document, playhead
        self.kept: list[ViewDock] = []
        self.probe = self._dock("probe", pinnable=True)
        self.probe.viewer_chosen.connect(lambda viewer: self.look_at(self.probe.port, viewer))
        self.probe.pin_wanted.connect(self._pin)
        self.probe.close_wanted.connect(lambda: self.look_at(None))
        self.probe.hide()
        self.probed: View | None = None

    @property
    def docks(self) -> list[ViewDock]:
        return [*self.kept, self.probe] if self.probed else self.kept

    def follow_document(self) -> None:
        plan, views = self._document.plan, self._document.patch.views[:_MOST]
        while len(self.kept) > len(views):
            dock = self.kept.pop()
            self._window.removeDockWidget(dock)
            dock.setObjectName("")
            dock.deleteLater()
        while len(self.kept) < len(views):
            dock, place = self._dock(f"view {len(self.kept)}"), len(self.kept)
            dock.viewer_chosen.connect(lambda viewer, place=place: self._change(place, viewer))
            dock.close_wanted.connect(lambda place=place: self._change(place, None))
            self._place(dock)
            self.kept.append(dock)
        for dock, view in zip(self.kept, views, strict=True):
            dock.aim(plan, view)
        if self.probed and plan.port_type(self.probe.port, "output"):
            self.probe.aim(plan, self.probed)
        elif self.probed:
            self.look_at(None)

    def look_at(self, port: Port | None, viewer: str = "") -> None:
        """Show a port in the dock that follows clicks, or close that dock."""
        if port and not self.probed:
            self._place(self.probe)
        self.probed = View(str(port), viewer) if port else None
        if self.probed:
            self.probe.aim(self._document.plan, self.probed)
            self.probe.raise_()
        else:
            self._window.removeDockWidget(self.probe)
        self.changed.emit()

    def show_snapshot(self, snapshot: Snapshot) -> None:
        for dock in self.docks:
            dock.show_blocks(snapshot.blocks, _why_empty(self._document.plan, dock.port, snapshot))

    def say(self, text: str) -> None:
        """Show this in place of results that are out of date."""
        for dock in self.docks:
            if dock.viewer:
                dock.say(text)

    def _dock(self, name: str, pinnable: bool = False) -> ViewDock:
        dock = ViewDock(self._playhead, name, pinnable)
        dock.setParent(self._window)
        dock.message.connect(self.message)
        dock.export_wanted.connect(lambda path: self.export_wanted.emit(dock.port, path))
        return dock

    def _place(self, dock: ViewDock) -> None:
        row = [other for other in self.kept if not other.isFloating()]
        self._window.addDockWidget(Qt.DockWidgetArea.TopDockWidgetArea, dock)
        if len(row) >= _SIDE_BY_SIDE:
            self._window.tabifyDockWidget(row[-1], dock)
        dock.show()
        if not row:
            self._window.resizeDocks([dock], [int(0.48 * self._window.height())], Qt.Orientation.Vertical)

    def _pin(self) -> None:
        patch, view = self._document.patch, View(str(self.probe.port), self.probe.viewer_name)
        self.look_at(None)
        self._document.apply(replace(patch, views=(*patch.views, view)), "Keep view")
        self.kept[-1].raise_()

    def _change(self, place: int, viewer: str | None) -> None:
        patch = self._document.patch
        new = () if viewer is None else (View(patch.views[place].port, viewer),)
        views = (*patch.views[:place], *new, *patch.views[place + 1 :])
        self._document.apply(replace(patch, views=views), "Change view" if new else "Close view")
