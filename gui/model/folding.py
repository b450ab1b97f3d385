"""Folding nodes into a subpatch, unfolding one, and keeping one in a file."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ...runtime import edits
from ...runtime.errors import KinepatchError
from ...runtime.files import user_folder
from ...runtime.patch import SUBPATCH, Patch, PatchNode, Port, Wire, save_patch
from ...runtime.plan import Plan
from ...runtime.subpatches import Drafts, inner_patch
from .arrange import COLUMN, shown_places


def library_folder() -> Path:
    """Where the subpatches that the palette offers are kept."""
    return user_folder() / "subpatches"


def saved_subpatches() -> list[Path]:
    return sorted(library_folder().glob("*.json"))


def fold(plan: Plan, nodes: Collection[str]) -> tuple[Patch, str]:
    """The patch with these nodes in one subpatch, and its name.

    Its ports are those that the rest of the patch uses, and those that have no wire yet.
    """
    patch, graph, inner = plan.patch, plan.graph, edits.excerpt(plan.patch, nodes)
    if not inner.nodes:
        raise KinepatchError("Select the nodes to fold first.")
    if between := (graph.reached(nodes) & graph.reached(nodes, backwards=True)) - set(nodes):
        raise KinepatchError(f"'{min(between)}' lies between the selected nodes. Select it too.")
    rest = replace(patch, wires=tuple(wire for wire in patch.wires if wire not in inner.wires))
    group = edits.free_name("group", patch.nodes)
    feeds = {wire.target: wire.source for wire in rest.wires}
    inlets: dict[Port, str] = {}
    outlets: dict[Port, str] = {}

    def outlet(port: Port) -> Port:
        if port.node not in nodes:
            return port
        return Port(group, outlets.setdefault(port, edits.free_name(port.name, outlets.values())))

    def inlet(port: Port) -> list[Port]:
        if port.node not in nodes:
            return [port]
        shared = [name for other, name in inlets.items() if port in feeds and feeds.get(other) == feeds[port]]
        name = shared[0] if shared else edits.free_name(port.name, inlets.values())
        return [Port(group, inlets.setdefault(port, name))]

    rest = edits.follow_nodes(rest, lambda flat: f"{group}/{flat}" if flat.partition("/")[0] in nodes else flat)
    rest = edits.reroute(rest, outlet, inlet)
    wired_inputs, wired_outputs = {wire.target for wire in inner.wires}, {wire.source for wire in inner.wires}
    for side, wired, expose in (("input", wired_inputs, inlet), ("output", wired_outputs, outlet)):
        # A placeholder has only the ports that its wires name.
        for port in (Port(name, key) for name in inner.nodes for key in plan.ports(name, side) or ()):
            if port not in wired:
                expose(port)
    inner = replace(
        inner,
        inputs={name: tuple(str(port) for port in inlets if inlets[port] == name) for name in inlets.values()},
        outputs={name: str(port) for port, name in outlets.items()},
    )
    # The first source takes a run's inputs, so the subpatch stands where its first source stood.
    sources = (name for name, entry in inner.nodes.items() if (k := edits.known_type(entry.type)) and k.is_source)
    first = next(sources, next(iter(inner.nodes)))
    folded = PatchNode(SUBPATCH, at=min((e.at for e in inner.nodes.values() if e.at), default=None), patch=inner)
    entries = {
        group if name == first else name: folded if name == first else entry
        for name, entry in patch.nodes.items()
        if name == first or name not in nodes
    }
    return replace(rest, nodes=entries), group


def unfold(plan: Plan, node: str) -> tuple[Patch, list[str]]:
    """The patch with a subpatch's nodes in its place, and their names. Nodes to the right make room."""
    patch, folder = plan.patch, plan.folder
    entry = patch.nodes[node]
    inner = contents(entry, folder, folder, plan.drafts)
    for key, texts in inner.promoted.items():
        for text in texts if key in entry.params else ():
            inner = edits.set_parameter(inner, *Port.parse(text), entry.params[key])
    inner = edits.move(inner, places := shown_places(plan.edited(inner), {}))
    if entry.bypass:
        inner = edits.set_bypass(inner, inner.nodes, True)
    left, top = min(places.values(), default=(0, 0))
    x, y = entry.at or (left, top)
    right = x + max((at[0] - left for at in places.values()), default=0)
    low, high = (y - top + pick((at[1] for at in places.values()), default=0) for pick in (min, max))
    others = {name: other for name, other in patch.nodes.items() if name != node}
    beyond = {
        name: other.at
        for name, other in others.items()
        if other.at and other.at[0] > x and low - COLUMN / 3 < other.at[1] < high + COLUMN / 3
    }
    push = max([0, *(right + COLUMN - at[0] for at in beyond.values())])
    joined, names = edits.paste(Patch(patch.kinepatch, nodes=others), inner, (x - left, y - top))

    def inside(text: str | None) -> list[Port]:
        port = Port.parse(text or "")
        return [Port(names[port.node], port.name)] if port.node in names else []

    def follow(flat_id: str) -> str | None:
        head, _, within = flat_id.partition("/")
        name, slash, rest = within.partition("/")
        return flat_id if head != node else names[name] + slash + rest if name in names else None

    outer = edits.reroute(
        edits.follow_nodes(_naming_within(patch, node, inner), follow),
        lambda port: port if port.node != node else next(iter(inside(inner.outputs.get(port.name))), None),
        lambda port: [port] if port.node != node else [p for t in inner.inputs.get(port.name, ()) for p in inside(t)],
    )
    added = [names[name] for name in inner.nodes]
    order = [each for name in patch.nodes for each in (added if name == node else [name])]
    wires: tuple[Wire, ...] = outer.wires + joined.wires
    whole = replace(outer, nodes={n: joined.nodes[n] for n in order}, wires=wires, notes=patch.notes + joined.notes)
    return edits.move(whole, {name: (at[0] + push, at[1]) for name, at in beyond.items()}), added


def _naming_within(patch: Patch, node: str, inner: Patch) -> Patch:
    """With each mention of a subpatch's promoted parameters replaced by those that they set."""

    def behind(text: str) -> list[str]:
        port = Port.parse(text)
        return [f"{node}/{each}" for each in inner.promoted.get(port.name, ())] if port.node == node else [text]

    def keys(groups: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        return {name: {new: v for text, v in own.items() for new in behind(text)} for name, own in groups.items()}

    promoted = {name: tuple(new for text in texts for new in behind(text)) for name, texts in patch.promoted.items()}
    return replace(patch, promoted=promoted, controls=keys(patch.controls), presets=keys(patch.presets))


def save_subpatch(entry: PatchNode, folder: Path, file: Path, drafts: Drafts | None = None) -> None:
    """Write a subpatch node's contents as a patch file, which other patches can use as a node."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        save_patch(contents(entry, folder, file.parent, drafts), file)
    except OSError as error:
        raise KinepatchError(f"{file} cannot be written: {error.strerror}.") from error


def contents(entry: PatchNode, folder: Path, new_folder: Path | None, drafts: Drafts | None = None) -> Patch:
    """The patch in a subpatch node, with its paths as seen from another folder."""
    inner, old_folder, _ = inner_patch(entry, folder, drafts)
    return inner if old_folder == new_folder else edits.rebase(inner, old_folder, new_folder)
