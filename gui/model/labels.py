"""One take's labels while they are edited. Every change is saved before it counts."""

from collections.abc import Iterable, Sequence
from math import inf
from pathlib import Path

from ...nodes.body.skeleton import BODY20
from ...nodes.evidence.labels import Label, in_order
from ...nodes.evidence.labels_file import labels_bytes, read_labels
from ...nodes.ports import Motion
from ...runtime.blocks import Layout
from ...runtime.errors import KinepatchError, explain
from ...runtime.files import write_whole
from ...runtime.patch import Port
from ...runtime.plan import Plan

_READER = "read_labels"


def reads_labels(plan: Plan) -> bool:
    return bool(plan.of_type(_READER))


def plain_motions(plan: Plan) -> list[Port]:
    """The motions to label, best first: the one that the patch reads labels for, its joints, and its source's."""
    ports = [
        *(step.feeds.get("motion") for step in plan.of_type(_READER).values()),
        *(Port(name, "motion") for name in plan.of_type("joint_reducer")),
        *(Port(name, out.name) for name in plan.sources for out in plan.steps[name].outputs if out.kind is Motion),
    ]
    return [] if plan.is_live else list(filter(None, ports))


def dragged(label: Label, part: str, pressed: float, now: float, labels: Sequence[Label]) -> Label:
    """A label whose "start", "end" or "whole" is dragged between two times, or a "new" one, up to its neighbours."""
    others = [other for other in labels if other != label]
    low = max((other.end for other in others if other.start < label.start), default=-inf)
    high = min((other.start for other in others if other.start >= label.start), default=inf)
    if part == "whole":
        shift = min(max(now - pressed, low - label.start), high - label.end)
        start, end = label.start + shift, label.end + shift
    else:
        start, end = (min(max(t, low), high) for t in sorted((now, label.end if part == "start" else label.start)))
    return label._replace(start=round(start, 6), end=round(end, 6))


def _with_body(layout: Layout) -> Layout:
    """The usual joints beside these: a take whose body this patch does not know may have been labelled in another."""
    names = tuple(dict.fromkeys(BODY20.names + layout.names))
    links = tuple((names.index(layout.names[a]), names.index(layout.names[b])) for a, b in layout.links)
    return Layout(names, links + BODY20.links)


class NeedsPlaceError(KinepatchError):
    """The labels have no file yet, or it cannot be written."""


class LabelSheet:
    """Labels with their file and their history. A file that cannot be read is left alone, and `problem` says why."""

    def __init__(self, path: Path | None, layout: Layout = BODY20) -> None:
        self.path, self.problem = path, ""
        self.layout = _with_body(layout)
        self.labels: tuple[Label, ...] = ()
        self.past: list[tuple[Label, ...]] = []
        self.future: list[tuple[Label, ...]] = []
        self.reload()

    def reload(self) -> bool:
        """Read the file again. Returns whether it held something else, which ends the history."""
        before = self.labels, self.problem
        try:
            exists = self.path is not None and self.path.exists()
            self.labels, self.problem = read_labels(self.path, self.layout) if self.path and exists else (), ""
        except (KinepatchError, OSError) as error:
            self.labels, self.problem = (), explain(error)
        changed = labels_bytes(before[0]) != labels_bytes(self.labels) or before[1] != self.problem
        if changed:
            self.past, self.future = [], []
        return changed

    def change(self, labels: Iterable[Label], place: Path | None = None) -> None:
        """Make these the labels. With `place`, they are kept there from now on."""
        before = self._save(in_order(labels, self.layout), place)
        self.past, self.future = [*self.past, before], []

    def undo(self) -> None:
        if self.past:
            self.future.append(self._save(self.past[-1]))
            self.past.pop()

    def redo(self) -> None:
        if self.future:
            self.past.append(self._save(self.future[-1]))
            self.future.pop()

    def _save(self, labels: tuple[Label, ...], place: Path | None = None) -> tuple[Label, ...]:
        """Returns the labels that these replace."""
        changed = self.reload()
        if self.problem:
            raise KinepatchError(f"{self.problem} The file is left as it is.")
        if changed:
            raise KinepatchError("another program has changed the labels, so they were read again. Repeat your edit.")
        if place and (problem := LabelSheet(place, self.layout).problem):
            raise KinepatchError(f"{problem} The file is left as it is.")
        if not (path := place or self.path):
            raise NeedsPlaceError("This take has no folder.")
        try:
            write_whole(path, labels_bytes(labels))
        except (KinepatchError, OSError) as error:
            raise NeedsPlaceError(explain(error)) from error
        before, self.path, self.labels = self.labels, path, labels
        return before
