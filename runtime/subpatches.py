"""Listing the nodes and wires of a patch and of all its subpatches. An inner node's id becomes `outer/inner`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from .errors import KinepatchError
from .flow import INLETS, OUTLETS
from .patch import SUBPATCH, Patch, PatchNode, Wire, load_patch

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
    """The parts of a patch at every depth."""

    nodes: dict[str, tuple[PatchNode, Path]] = field(default_factory=dict)
    """Each ordinary node, with the folder that its paths are relative to."""
    subpatches: dict[str, Patch | None] = field(default_factory=dict)
    """What each subpatch holds, if that can be read."""
    wires: list[Wire] = field(default_factory=list)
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
        raise KinepatchError(f"subpatches are nested more than {MAX_DEPTH} deep. Does one contain itself?")
    flat.wires += [Wire(f"{prefix}{wire.source} -> {prefix}{wire.target}") for wire in patch.wires]
    for name, entry in patch.nodes.items():
        if len(flat.nodes) + len(flat.subpatches) >= MAX_NODES:
            raise KinepatchError(f"the patch has more than {MAX_NODES} nodes.")
        if entry.type == SUBPATCH:
            _add_subpatch(flat, entry, folder, prefix + name, bypass or entry.bypass)
        else:
            flat.nodes[prefix + name] = PatchNode(entry.type, entry.params, bypass=bypass or entry.bypass), folder


def _add_subpatch(flat: Unfolded, entry: PatchNode, folder: Path, name: str, bypass: bool) -> None:
    flat.subpatches[name] = None
    try:
        inner, file = inner_patch(entry, folder)
    except KinepatchError as error:
        flat.problems.append(Problem(name, str(error)))
        return
    flat.subpatches[name] = inner
    flat.files += [file] if file else []
    # An inlet that has no wire outside leaves the inputs behind it to whatever else is wired to them.
    used = [port for port in inner.inputs if any(wire.endswith(f" -> {name}.{port}") for wire in flat.wires)]
    flat.wires += [Wire(f"{name}{INLETS}.{port} -> {name}/{text}") for port in used for text in inner.inputs[port]]
    flat.wires += [Wire(f"{name}/{text} -> {name}{OUTLETS}.{port}") for port, text in inner.outputs.items()]
    _add(flat, inner, file.parent if file else folder, name + "/", bypass)
