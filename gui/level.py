"""The level of a document that the canvas shows: the patch itself, or a subpatch that was entered."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from ..runtime import edits
from ..runtime.errors import KinepatchError
from ..runtime.patch import Patch, Port
from ..runtime.plan import Plan
from .document import Change, Document
from .model import edges

Value = TypeVar("Value")


class Level(QObject):
    """It is edited as a document is. Its `plan` names nodes as they are drawn, and `outer` gives their flat ids."""

    changed = Signal()
    following = Signal(object)
    """An edit is about to move nodes. The function gives a flat id's new one, or None."""
    moved = Signal()
    """Another level is shown. It comes after `changed`."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.document, self.inside, self.plan = document, "", document.plan
        document.changed.connect(lambda: self.enter(self.inside))
        document.revisited.connect(lambda inside: self.enter(inside) if inside != self.inside else None)

    def enter(self, inside: str) -> None:
        """Show the subpatch with this flat id or, if it is gone, the nearest one around it."""
        plan, before = self.document.plan, self.inside
        while not plan.inner(inside):
            inside = inside.rpartition("/")[0]
        self.inside, self.plan = inside, edges.opened(plan, inside) if inside else plan
        self.changed.emit()
        if inside != before:
            self.moved.emit()

    @property
    def patch(self) -> Patch:
        return self.plan.patch

    @property
    def folder(self) -> Path:
        return self.plan.folder

    @property
    def home(self) -> Path | None:
        return self.document.home(self.inside)

    @property
    def edges(self) -> set[str]:
        """The nodes that stand for the subpatch's own ports. They can be moved and wired, and nothing else."""
        return set(edges.edge_names(self.patch).values()) if self.inside else set()

    def apply(self, patch: Patch, title: str) -> None:
        changes: dict[str, Change] = {self.inside: partial(edges.closed, patch) if self.inside else lambda _: patch}
        follow, around = _whereabouts(self.plan, patch), self.inside
        while around and self.patch.nodes.keys() - patch.nodes.keys():
            around = around.rpartition("/")[0]
            prefix = self.inside.removeprefix(around).lstrip("/") + "/"
            changes[around] = partial(edits.follow_nodes, follow=partial(_within, prefix, follow))
        self.following.emit(partial(_within, self.outer(""), follow))
        self.document.change(changes, title)

    def outer(self, name: str) -> str:
        return f"{self.inside}/{name}" if self.inside else name

    def drawn(self, flat_id: str) -> str:
        """A flat id as it is called on this level, or "" if it lies elsewhere."""
        return flat_id.removeprefix(self.outer("")) if flat_id.startswith(self.outer("")) else ""

    def of_drawn(self, by_flat_id: Mapping[str, Value]) -> dict[str, Value]:
        return {name: value for flat_id, value in by_flat_id.items() if (name := self.drawn(flat_id))}

    def outer_port(self, port: Port) -> Port:
        """The output of the whole patch that carries what this one does."""
        if port.node not in self.edges:
            return Port(self.outer(port.node), port.name)
        if feed := self.document.plan.graph.feeds(self.inside).get(port.name):
            return feed
        raise KinepatchError("Nothing is wired to this input from outside.")


def _whereabouts(before: Plan, after: Patch) -> Callable[[str], str | None]:
    """Where an edit has put each node: it may have been renamed, folded, unfolded or deleted."""
    new = {name: entry for name, entry in after.nodes.items() if name not in before.patch.nodes}

    def follow(flat_id: str) -> str | None:
        name, slash, rest = flat_id.partition("/")
        if name in after.nodes or name not in before.patch.nodes:
            return flat_id
        for other, entry in new.items():
            if len(new) == 1 and (entry.type, entry.patch) == ((old := before.patch.nodes[name]).type, old.patch):
                return other + slash + rest
            if entry.patch and name in entry.patch.nodes:
                return f"{other}/{flat_id}"
        return rest if rest.partition("/")[0] in new else None

    return follow


def _within(prefix: str, follow: Callable[[str], str | None], flat_id: str) -> str | None:
    if not flat_id.startswith(prefix):
        return flat_id
    return (moved := follow(flat_id.removeprefix(prefix))) and prefix + moved
