"""The items that mirror a document. An edit touches only the items that it changes."""

from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeVar

from PySide6.QtCore import QLineF, QObject, QPointF, QRectF, Qt
from PySide6.QtGui import QPainterPathStroker
from PySide6.QtWidgets import QGraphicsItem, QGraphicsScene

from ...runtime import edits
from ...runtime.patch import Note, Patch, Port, Wire
from ...runtime.plan import Plan
from ..model.arrange import shown_places
from ..widgets import tip
from .faces import INPUT, OUTPUT, Face, Socket, faces, problems, sentence
from .items import Card, NodeItem, NoteItem, node_height
from .wires import WireItem, curve, return_path
from .wiring import types_fit

Key = TypeVar("Key")


class Scene(QGraphicsScene):
    def __init__(self, parent: QObject) -> None:
        super().__init__(-1e7, -1e7, 2e7, 2e7, parent)
        self.setItemIndexMethod(self.ItemIndexMethod.NoIndex)
        self.nodes: dict[str, NodeItem] = {}
        self.wires: dict[Wire, WireItem] = {}
        self.notes: list[NoteItem] = []
        self.loose_wires: list[Wire] = []
        """Those that name a node which the patch lacks, or an input that is taken, and so cannot be drawn."""
        self.chosen_wire: Wire | None = None
        self.watched: Port | None = None
        self._faces: dict[str, Face] = {}
        self._problems: list[tuple[str, str]] = []
        self._micros: dict[str, float] = {}
        self._errors: dict[str, str] = {}

    def mirror(self, plan: Plan) -> None:
        patch, drawn = plan.patch, dict.fromkeys(plan.graph.wires_into(plan.patch.nodes))
        before, self._faces, self._problems = self._faces, faces(plan), problems(plan)
        self.loose_wires = [wire for wire in patch.wires if wire not in drawn]
        self._keep_items(self.nodes, self._faces, lambda name: NodeItem(name, self._faces[name]))
        stale = {wire.target.node for wire in drawn if wire not in self.wires}
        stale |= {name for name, face in self._faces.items() if face != before.get(name)}
        self._keep_items(self.wires, drawn, lambda _: WireItem())
        for name, at in shown_places(plan, self.heights()).items():
            item = self.nodes[name]
            item.display(face=self._faces[name])
            if item.pos() != QPointF(*at):
                item.setPos(*at)
                stale.add(name)
        self._mirror_notes(patch.notes)
        if stale:
            self.route({*self.wires_of(stale), *self.returning_wires()})
        self.mark(self.watched, self.chosen_wire if self.chosen_wire in self.wires else None)
        self.show_status(self._micros, self._errors)

    def _keep_items(self, items: dict[Key, Any], wanted: Collection[Key], make: Callable[[Key], QGraphicsItem]) -> None:
        for key in [key for key in items if key not in wanted]:
            self.removeItem(items.pop(key))
        for key in [key for key in wanted if key not in items]:
            items[key] = make(key)
            self.addItem(items[key])

    def _mirror_notes(self, notes: tuple[Note, ...]) -> None:
        if [item.text for item in self.notes] != [note.text for note in notes]:
            for item in self.notes:
                self.removeItem(item)
            self.notes = [NoteItem(note.text) for note in notes]
            for item in self.notes:
                self.addItem(item)
        for item, note in zip(self.notes, notes, strict=True):
            item.setPos(*note.at)

    def wires_of(self, nodes: Collection[str]) -> list[Wire]:
        return [wire for wire in self.wires if wire.source.node in nodes or wire.target.node in nodes]

    def returning_wires(self) -> list[Wire]:
        """Those that run to the left. They go round other nodes, so any move may change them."""
        return [wire for wire, item in self.wires.items() if item.runs_back]

    def route(self, wires: Iterable[Wire]) -> None:
        obstacles: list[QRectF] = []
        for wire in wires:
            item, source, target = self.wires[wire], wire.source, wire.target
            start = self.nodes[source.node].anchor(OUTPUT, source.name)
            end = self.nodes[target.node].anchor(INPUT, target.name)
            item.setPos(0, 0)
            item.runs_back = end.x() < start.x() - 30
            if item.runs_back:
                obstacles = obstacles or [node.frame for node in self.nodes.values()]
                row = [socket.port for socket in self._faces[target.node].inputs].index(target)
                item.setPath(return_path(start, end, obstacles, 3 - 6 * (row % 3)))
            else:
                item.setPath(curve(start, end))

    def mark(self, watched: Port | None, chosen: Wire | None) -> None:
        """Show which port is in the viewer, and which wire is selected."""
        self.watched, self.chosen_wire = watched, chosen
        for name, node in self.nodes.items():
            node.display(watched=watched if watched and watched.node == name else None)
        for wire, item in self.wires.items():
            source, target = self.socket(wire.source, OUTPUT), self.socket(wire.target, INPUT)
            item.dress(source.type, not types_fit(source, target), source.port == watched, wire == chosen)

    def show_status(self, micros: dict[str, float], errors: dict[str, str]) -> None:
        self._micros, self._errors = micros, errors
        totals: dict[str, float] = {}
        for flat_id, spent in micros.items():
            name = flat_id.partition("/")[0]
            totals[name] = totals.get(name, 0) + spent
        messages: dict[str, dict[str, None]] = {}
        for flat_id, message in [*self._problems, *errors.items()]:
            messages.setdefault(flat_id.partition("/")[0], {})[sentence(flat_id, message)] = None
        frames = [item.frame for item in self.nodes.values()] if messages else []
        for name, item in self.nodes.items():
            said = list(messages.get(name, ()))
            unfinished = bool(said) and all("needs a wire" in message for message in said)
            item.display(time=_duration(totals.get(name)), error="\n".join(said), unfinished=unfinished)
            item.display(crowded=bool(said) and any(map(item.callout.intersects, frames)))
            item.setToolTip(tip("\n\n".join([item.face.help, *said])))

    def heights(self) -> dict[str, float]:
        return {name: node_height(face) for name, face in self._faces.items()}

    def pinned(self, patch: Patch) -> Patch:
        """The patch with everything where it is drawn, so that an edit makes no unplaced node jump."""
        nodes = {name: (item.x(), item.y()) for name, item in self.nodes.items()}
        return edits.move(patch, nodes, {index: (item.x(), item.y()) for index, item in enumerate(self.notes)})

    def cards(self) -> list[Card]:
        return [*self.nodes.values(), *self.notes]

    def selected_nodes(self) -> list[str]:
        return [name for name, item in self.nodes.items() if item.isSelected()]

    def selected_notes(self) -> list[int]:
        return [index for index, item in enumerate(self.notes) if item.isSelected()]

    def socket(self, port: Port, side: str) -> Socket:
        return next(s for s in self.nodes[port.node].sockets if s.port == port and s.side == side)

    def anchor(self, socket: Socket) -> QPointF:
        return self.nodes[socket.port.node].anchor(socket.side, socket.port.name)

    def wire_into(self, port: Port) -> Wire | None:
        return next((wire for wire in self.wires if wire.target == port), None)

    def _near(self, point: QPointF, reach: float) -> list[object]:
        return [*self.items(_around(point, reach), Qt.ItemSelectionMode.IntersectsItemBoundingRect)]

    def card_at(self, point: QPointF) -> Card | None:
        return next((i for i in self._near(point, 1) if isinstance(i, Card) and i.frame.contains(point)), None)

    def socket_at(self, point: QPointF, reach: float) -> Socket | None:
        near = [socket for item in self._near(point, reach) if isinstance(item, NodeItem) for socket in item.sockets]
        distances = {socket: QLineF(point, self.anchor(socket)).length() for socket in near}
        return min((s for s in near if distances[s] <= reach), key=distances.__getitem__, default=None)

    def wire_at(self, point: QPointF, reach: float) -> Wire | None:
        stroker, near = QPainterPathStroker(), set(self._near(point, reach))
        stroker.setWidth(2 * reach)
        hits = (
            w for w, item in self.wires.items() if item in near and stroker.createStroke(item.path()).contains(point)
        )
        return next(hits, None)


def bounds(boxes: Iterable[QRectF]) -> QRectF:
    whole = QRectF()
    for box in boxes:
        whole = whole.united(box)
    return whole


def _around(point: QPointF, reach: float) -> QRectF:
    return QRectF(point.x() - reach, point.y() - reach, 2 * reach, 2 * reach)


def _duration(micros: float | None) -> str:
    """The time for each frame."""
    if micros is None:
        return ""
    value, unit = (micros, "µs") if micros < 1000 else (micros / 1000, "ms")
    return f"{value:.{1 if value < 10 else 0}f} {unit}"
