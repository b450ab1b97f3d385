"""The items that mirror a document. An edit touches only the items that it changes."""

from collections.abc import Callable, Collection, Iterable
from functools import reduce
from typing import Any, TypeVar

from PySide6.QtCore import QLineF, QObject, QPointF, QRectF, Qt
from PySide6.QtGui import QPainterPathStroker
from PySide6.QtWidgets import QGraphicsItem, QGraphicsScene

from ...runtime import edits
from ...runtime.patch import Note, Patch, Port, Wire
from ...runtime.plan import Plan
from ...runtime.subpatches import Problem
from ..model.arrange import shown_places, spread
from ..model.routing import STUB, Box, Route, passing, routed
from ..widgets import tip
from .faces import INPUT, OUTPUT, Socket, faces, problems, sentence
from .items import Card, NodeItem, NoteItem
from .wires import WireItem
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
        self.shows_pictures = True
        self._offered: Wire | None = None
        self._routes: dict[Wire, Route] = {}
        self._boxes: set[Box] = set()
        """Where the nodes were when all routes were last right."""
        self._problems: list[Problem] = []

    def mirror(self, plan: Plan) -> None:
        patch, drawn = plan.patch, dict.fromkeys(plan.graph.wires_into(plan.patch.nodes))
        looks, self._problems = faces(plan, self.shows_pictures), problems(plan)
        self.loose_wires = [wire for wire in patch.wires if wire not in drawn]
        self._keep_items(self.nodes, looks, lambda name: NodeItem(name, looks[name]))
        self._keep_items(self.wires, drawn, lambda _: WireItem())
        for name, item in self.nodes.items():
            item.display(face=looks[name])
        self._mirror_notes(patch.notes)
        places: dict[Card, edits.Point] = {item: note.at for item, note in zip(self.notes, patch.notes, strict=True)}
        places |= {self.nodes[name]: at for name, at in shown_places(plan, self.heights()).items()}
        for card, at in spread({card: _box(card.body.translated(*at)) for card, at in places.items()}).items():
            card.setPos(*at)
        self._update_routes()
        if self.chosen_wire not in self.wires:
            self.chosen_wire = None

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

    def wires_of(self, nodes: Collection[str]) -> list[Wire]:
        return [wire for wire in self.wires if wire.source.node in nodes or wire.target.node in nodes]

    def _update_routes(self) -> None:
        """Lay anew the wires near any node or end of a wire that has come, gone or moved."""
        boxes, ends = set(self.obstacles()), {wire: self._ends(wire) for wire in self.wires}
        before = {wire: (route[0], route[-1]) for wire, route in self._routes.items()}
        changed = [*(boxes ^ self._boxes), *(end * 2 for _, pair in ends.items() ^ before.items() for end in pair)]
        self._boxes, self._routes = boxes, {w: route for w, route in self._routes.items() if before[w] == ends.get(w)}
        disturbed = set(passing(self._routes, changed, 3 * STUB))
        self.route([w for w, item in self.wires.items() if w in disturbed or w not in self._routes or item.pos()])

    def _ends(self, wire: Wire) -> tuple[edits.Point, edits.Point]:
        source, target = wire.source, wire.target
        start, end = (
            self.nodes[source.node].anchor(OUTPUT, source.name),
            self.nodes[target.node].anchor(INPUT, target.name),
        )
        return (start.x(), start.y()), (end.x(), end.y())

    def obstacles(self) -> list[Box]:
        return [_box(node.frame) for node in self.nodes.values()]

    def route(self, wires: Iterable[Wire]) -> None:
        if ends := {wire: self._ends(wire) for wire in wires}:
            laid = [route for wire, route in self._routes.items() if wire not in ends]
            for wire, route in routed(ends, self.obstacles(), laid).items():
                self._routes[wire] = route
                self.wires[wire].lay(route)

    def wires_under(self, box: QRectF) -> list[Wire]:
        """Those that run through a box, the nearest to its middle first."""
        cores = (_box(_around(box.center(), reach).intersected(box)) for reach in (8, 24, box.height() + box.width()))
        return list(dict.fromkeys(wire for core in cores for wire in passing(self._routes, [core])))

    def offer(self, wire: Wire | None) -> None:
        """Light up the wire that a dragged node would go into."""
        if wire != self._offered:
            self._offered = wire
            self.mark(self.watched, self.chosen_wire)

    def mark(self, watched: Port | None, chosen: Wire | None) -> None:
        """Show which port is in the viewer, and which wire is selected."""
        self.watched, self.chosen_wire = watched, chosen
        for name, node in self.nodes.items():
            node.display(watched=watched if watched and watched.node == name else None)
        for wire, item in self.wires.items():
            source, target = self.socket(wire.source, OUTPUT), self.socket(wire.target, INPUT)
            lit = wire in (chosen, self._offered)
            item.set_look(source.type, not types_fit(source, target), source.port == watched, lit)

    def show_status(self, micros: dict[str, float], errors: dict[str, str]) -> None:
        totals: dict[str, float] = {}
        for flat_id, spent in micros.items():
            name = flat_id.partition("/")[0]
            totals[name] = totals.get(name, 0) + spent
        messages: dict[str, dict[str, str]] = {}
        for flat_id, message, kind in [*self._problems, *(Problem(*error) for error in errors.items())]:
            messages.setdefault(flat_id.partition("/")[0], {})[sentence(flat_id, message)] = kind
        frames = [item.frame for item in self.nodes.values()] if messages else []
        for name, item in self.nodes.items():
            said = messages.get(name, {})
            unfinished = set(said.values()) == {"unwired"}
            item.display(time=_duration(totals.get(name)), error="\n".join(said), unfinished=unfinished)
            item.display(crowded=bool(said) and any(map(item.callout.intersects, frames)))
            item.setToolTip(tip("\n\n".join([item.face.help, *said])))

    def heights(self) -> dict[str, float]:
        return {name: item.body.height() for name, item in self.nodes.items()}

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
        """The nearest port within reach. On a node, only its own ports count."""
        items = [card] if isinstance(card := self.card_at(point), NodeItem) else self._near(point, reach)
        near = [socket for item in items if isinstance(item, NodeItem) for socket in item.sockets]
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
    return reduce(QRectF.united, boxes, QRectF())


def _box(rect: QRectF) -> Box:
    return rect.left(), rect.top(), rect.right(), rect.bottom()


def _around(point: QPointF, reach: float) -> QRectF:
    return QRectF(point.x() - reach, point.y() - reach, 2 * reach, 2 * reach)


def _duration(micros: float | None) -> str:
    """The time for each frame."""
    if micros is None:
        return ""
    value, unit = (micros, "µs") if micros < 1000 else (micros / 1000, "ms")
    return f"{value:.{1 if value < 10 else 0}f} {unit}"
