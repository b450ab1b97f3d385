"""Which wires may be drawn, and which nodes can be added."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from ... import patches
from ...runtime import edits
from ...runtime.declare import NodeType, PortType
from ...runtime.errors import KinepatchError
from ...runtime.patch import FORMAT_VERSION, SUBPATCH, Patch, PatchNode, Port, Wire
from ...runtime.plan import Plan, mismatch
from ...runtime.reference import by_purpose
from ..model.folding import contents, saved_subpatches
from .faces import INPUT, OUTPUT, Socket

READY_MADE = "Ready-made"
SAVED = "My subpatches"
_BLOCKS = ("origin", "granger", "qualities")


def types_fit(one: Socket, other: Socket) -> bool:
    """A port of unknown type takes any wire, so that placeholders can be wired again."""
    source, target = (one, other) if one.side == OUTPUT else (other, one)
    return one.side != other.side and (not source.type or not target.type or target.type.accepts(source.type))


def wire_between(one: Socket, other: Socket) -> Wire:
    return Wire.between(one.port, other.port) if one.side == OUTPUT else Wire.between(other.port, one.port)


def refusal(plan: Plan, one: Socket, other: Socket) -> str:
    """Why these two ports cannot be wired, or "" if they can."""
    if one.side == other.side:
        return f"Both are {one.side}s. A wire runs from an output, on the right of a node, to an input, on the left."
    source, target = (one, other) if one.side == OUTPUT else (other, one)
    if source.type and target.type and not types_fit(source, target):
        between = sorted(
            (offer.title for offer in offers() if offer.common and _bridges(offer, source, target)), key=len
        )
        advice = next((f"Put a node such as “{title}” between them. " for title in between), "")
        return advice + mismatch(source.port, source.type, target.port, target.type)
    if source.port.node in plan.graph.reached([target.port.node]):
        return f"That would make a cycle: '{target.port.node}' would depend on its own result."
    wired = plan.edited(edits.connect(plan.patch, wire_between(source, target)))
    new = (problem for problem in wired.problems if problem not in plan.problems and problem.kind == "live")
    return next((f"'{problem.node}'{problem.message.removeprefix('it')}" for problem in new), "")


class Offer(NamedTuple):
    """A node that the palette and the search can add."""

    name: str
    """The id that it wishes for."""
    title: str
    purpose: str
    summary: str
    entry: Callable[[Path | None], PatchNode]
    """Makes the node, for a patch in this folder."""
    inputs: tuple[PortType, ...] = ()
    outputs: tuple[PortType, ...] = ()
    words: str = ""
    common: bool = False

    @property
    def key(self) -> bytes:
        """What stands for it in a drag."""
        return ascii((self.purpose, self.name, self.title)).encode()

    def socket_for(self, other: Socket, node: str) -> Socket | None:
        """The port that suits a wire from `other` best, if any fits."""
        side, ports = (INPUT, self.inputs) if other.side == OUTPUT else (OUTPUT, self.outputs)
        fitting = [s for port in ports if types_fit(other, s := Socket(Port(node, port.name), side, port))]
        exact = (s for s in fitting if s.type and other.type and s.type.kind is other.type.kind)
        return next(exact, fitting[0] if fitting else None)


def offers() -> list[Offer]:
    """The blocks, every node type that loads, and each saved subpatch as a copy and as a link."""
    found = [_block(name) for name in _BLOCKS]
    found += [_plain(name, kind) for kinds in by_purpose().values() for name, kind in kinds.items()]
    for file in saved_subpatches():
        copy = _copy(file)
        summary = f"{copy.summary} It follows later changes to {file.name}."
        found += [copy, copy._replace(title=f"{copy.title} (linked)", summary=summary, entry=partial(_link, file))]
    return found


def _bridges(offer: Offer, source: Socket, target: Socket) -> bool:
    gives = offer.socket_for(target, "")
    return bool(
        offer.purpose != READY_MADE and offer.socket_for(source, "") and gives and gives.type and not gives.type.follows
    )


def _plain(name: str, kind: NodeType) -> Offer:
    ports = kind.inputs_with(()), kind.outputs
    return Offer(
        name, kind.title, kind.purpose, kind.summary, lambda _: PatchNode(name), *ports, kind.words, kind.common
    )


@cache
def _block(name: str) -> Offer:
    return _copy(Path(patches.__file__).parent / "blocks" / f"{name}.json")._replace(purpose=READY_MADE, common=True)


def _link(file: Path, folder: Path | None) -> PatchNode:
    beside = Patch(FORMAT_VERSION, nodes={"it": PatchNode(SUBPATCH, {"path": f"./{file.name}"})})
    return edits.rebase(beside, file.parent, folder).nodes["it"]


def _copy(file: Path) -> Offer:
    """A copy also works on a computer that lacks the file."""
    linked = _link(file, None)

    def entry(folder: Path | None) -> PatchNode:
        return PatchNode(SUBPATCH, patch=contents(linked, file.parent, folder))

    try:
        inner = contents(linked, file.parent, file.parent)
        plan = Plan(Patch(FORMAT_VERSION, nodes={"it": linked}))
    except KinepatchError as error:
        return Offer(file.stem, file.stem, SAVED, str(error), entry)
    inputs, outputs = (
        tuple(replace(port, name=name) for name, port in (plan.ports("it", side) or {}).items() if port)
        for side in (INPUT, OUTPUT)
    )
    about = inner.about or f"A subpatch of {', '.join(inner.nodes)}."
    words = str(inner.editor.get("words", ""))
    return Offer(file.stem, inner.title or file.stem, SAVED, about, entry, inputs, outputs, words)
