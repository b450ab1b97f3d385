"""Unfolding subpatches, so that the executor sees one flat graph. An inner node's id becomes `outer/inner`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from .errors import KinepatchError, suggestion
from .patch import SUBPATCH, Patch, PatchNode, Port, Wire, load_patch

MAX_DEPTH = 16
MAX_NODES = 5000


class Problem(NamedTuple):
    """Why a node cannot run."""

    node: str
    message: str

    def __str__(self) -> str:
        return f"node '{self.node}': {self.message}" if self.node else self.message


@dataclass
class Unfolded:
    """A patch without subpatches."""

    nodes: dict[str, tuple[PatchNode, Path]] = field(default_factory=dict)
    """Each node, with the folder that its paths are relative to."""
    wires: list[Wire] = field(default_factory=list)
    inlets: dict[Port, list[Port]] = field(default_factory=dict)
    """The inner inputs that each input of a subpatch feeds."""
    outlets: dict[Port, Port] = field(default_factory=dict)
    """The inner output behind each output of a subpatch."""
    subpatches: set[str] = field(default_factory=set)
    files: list[Path] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def unfold(patch: Patch, folder: Path) -> Unfolded:
    flat = Unfolded()
    _add(flat, patch, folder, "")
    return flat


def inner_patch(entry: PatchNode, folder: Path) -> tuple[Patch, Path | None]:
    """The patch that a subpatch node holds or names, and its file if it has one."""
    if entry.patch is not None:
        return entry.patch, None
    if not isinstance(path := entry.params.get("path"), str):
        raise KinepatchError("a subpatch needs a 'patch' of its own, or the parameter 'path'.")
    file = folder / path.replace("\\", "/")
    if not file.is_file():
        raise KinepatchError(f"the subpatch file {file} is missing.")
    return load_patch(file), file


def _add(flat: Unfolded, patch: Patch, folder: Path, prefix: str, bypass: bool = False) -> None:
    if prefix.count("/") > MAX_DEPTH:
        raise _LimitError(f"subpatches are nested more than {MAX_DEPTH} deep. Does one contain itself?")
    for name, entry in patch.nodes.items():
        if len(flat.nodes) + len(flat.subpatches) >= MAX_NODES:
            raise _LimitError(f"the patch has more than {MAX_NODES} nodes.")
        if entry.type == SUBPATCH:
            _add_subpatch(flat, entry, folder, prefix + name, bypass or entry.bypass)
        else:
            flat.nodes[prefix + name] = PatchNode(entry.type, entry.params, bypass=bypass or entry.bypass), folder
    for wire in patch.wires:
        source = _inner_output(flat, prefix, wire.source)
        for target in _inner_inputs(flat, prefix, wire.target) if source else ():
            flat.wires.append(Wire.between(source, target))  # type: ignore[arg-type]


class _LimitError(KinepatchError):
    """Ends the unfolding altogether."""


def _add_subpatch(flat: Unfolded, entry: PatchNode, folder: Path, name: str, bypass: bool) -> None:
    flat.subpatches.add(name)
    try:
        inner, file = inner_patch(entry, folder)
    except KinepatchError as error:
        flat.problems.append(Problem(name, str(error)))
        return
    if file:
        flat.files.append(file)
    prefix = name + "/"
    _add(flat, inner, file.parent if file else folder, prefix, bypass)
    for port, targets in inner.inputs.items():
        flat.inlets[Port(name, port)] = [p for text in targets for p in _inner_inputs(flat, prefix, Port.parse(text))]
    for port, text in inner.outputs.items():
        if source := _inner_output(flat, prefix, Port.parse(text)):
            flat.outlets[Port(name, port)] = source


def _inner_output(flat: Unfolded, prefix: str, port: Port) -> Port | None:
    port = Port(prefix + port.node, port.name)
    if port.node in flat.subpatches and port not in flat.outlets:
        _no_such_port(flat, port, "output", list(flat.outlets))
        return None
    return flat.outlets.get(port, port)


def _inner_inputs(flat: Unfolded, prefix: str, port: Port) -> list[Port]:
    port = Port(prefix + port.node, port.name)
    if port.node in flat.subpatches and port not in flat.inlets:
        _no_such_port(flat, port, "input", list(flat.inlets))
        return []
    return flat.inlets.get(port, [port])


def _no_such_port(flat: Unfolded, port: Port, side: str, known: list[Port]) -> None:
    if all(problem.node != port.node for problem in flat.problems):
        near = suggestion(port.name, [other.name for other in known if other.node == port.node])
        flat.problems.append(Problem(port.node, f"it has no {side} '{port.name}'.{near}"))
