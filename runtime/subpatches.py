"""Listing the nodes and wires of a patch and of all its subpatches. An inner node's id becomes `outer/inner`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from .errors import KinepatchError, suggestion
from .flow import INLETS, OUTLETS
from .patch import SUBPATCH, Patch, PatchNode, Port, Wire, load_patch

MAX_DEPTH = 16
MAX_NODES = 5000

Drafts = Mapping[Path, Patch]
"""What linked files will hold once they are saved, by their resolved paths."""


ProblemKind = Literal["", "unwired", "live"]


class Problem(NamedTuple):
    """Why a node cannot run."""

    node: str
    message: str
    kind: ProblemKind = ""
    """The two that the canvas treats apart: an input without a wire, and a node that cannot follow a live source."""

    def __str__(self) -> str:
        return f"node '{self.node}': {self.message}" if self.node else self.message


class Inner(NamedTuple):
    """What a subpatch node holds."""

    patch: Patch
    folder: Path
    """What its paths are relative to."""
    file: Path | None
    """Resolved, if it is linked."""


class Given(NamedTuple):
    """A value that a subpatch's promoted parameter gives to one within."""

    value: Any
    folder: Path
    by: Port


@dataclass
class Unfolded:
    """The parts of a patch at every depth."""

    drafts: Drafts
    nodes: dict[str, tuple[PatchNode, Path]] = field(default_factory=dict)
    """Each ordinary node, with the folder that its paths are relative to."""
    subpatches: dict[str, Inner | None] = field(default_factory=dict)
    """None for one that cannot be read."""
    given: dict[Port, Given] = field(default_factory=dict)
    """By node and parameter."""
    wires: list[Wire] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    """The linked ones, whether or not they can be read."""
    problems: list[Problem] = field(default_factory=list)

    def behind(self, parameter: Port) -> list[Port]:
        """The ordinary nodes' parameters that this one sets."""
        if not (inner := self.subpatches.get(parameter.node)):
            return [parameter]
        texts = inner.patch.promoted.get(parameter.name, ())
        return [port for text in texts for port in self.behind(Port.parse(f"{parameter.node}/{text}"))]


def unfold(patch: Patch, folder: Path, drafts: Drafts | None = None, file: Path | None = None) -> Unfolded:
    flat = Unfolded(drafts or {})
    _add(flat, Inner(patch, folder, None), "", False, [file.resolve()] if file else [])
    return flat


def linked_file(entry: PatchNode, folder: Path) -> Path | None:
    path = entry.params.get("path") if entry.type == SUBPATCH and entry.patch is None else None
    return folder / path.replace("\\", "/") if isinstance(path, str) and "\0" not in path else None


def inner_patch(entry: PatchNode, folder: Path, drafts: Drafts | None = None) -> Inner:
    if entry.patch is not None:
        return Inner(entry.patch, folder, None)
    if not (file := linked_file(entry, folder)):
        raise KinepatchError("a subpatch needs a 'patch' of its own, or the parameter 'path'.")
    if not (draft := (drafts or {}).get(file.resolve())) and not file.is_file():
        raise KinepatchError(f"the subpatch file {file} is missing.")
    return Inner(draft or load_patch(file), file.parent, file.resolve())


def _add(flat: Unfolded, inner: Inner, prefix: str, bypass: bool, within: list[Path]) -> None:
    if prefix.count("/") > MAX_DEPTH:
        raise KinepatchError(f"subpatches are nested more than {MAX_DEPTH} deep.")
    flat.wires += [Wire(f"{prefix}{wire.source} -> {prefix}{wire.target}") for wire in inner.patch.wires]
    for name, entry in inner.patch.nodes.items():
        if len(flat.nodes) + len(flat.subpatches) >= MAX_NODES:
            raise KinepatchError(f"the patch has more than {MAX_NODES} nodes.")
        if entry.type == SUBPATCH:
            _add_subpatch(flat, entry, inner.folder, prefix + name, bypass or entry.bypass, within)
        else:
            flat.nodes[prefix + name] = PatchNode(entry.type, entry.params, bypass=bypass or entry.bypass), inner.folder


def _add_subpatch(flat: Unfolded, entry: PatchNode, folder: Path, name: str, bypass: bool, within: list[Path]) -> None:
    flat.subpatches[name] = None
    flat.files += filter(None, [linked_file(entry, folder)])
    try:
        inner = inner_patch(entry, folder, flat.drafts)
        if inner.file in within:
            raise KinepatchError(f"the subpatch file {inner.file} includes itself.")
    except KinepatchError as error:
        flat.problems.append(Problem(name, str(error)))
        return
    flat.subpatches[name], patch = inner, inner.patch
    # An inlet that has no wire outside leaves the inputs behind it to whatever else is wired to them.
    used = [port for port in patch.inputs if any(wire.endswith(f" -> {name}.{port}") for wire in flat.wires)]
    flat.wires += [Wire(f"{name}{INLETS}.{port} -> {name}/{text}") for port in used for text in patch.inputs[port]]
    flat.wires += [Wire(f"{name}/{text} -> {name}{OUTLETS}.{port}") for port, text in patch.outputs.items()]
    _add(flat, inner, name + "/", bypass, [*within, *filter(None, [inner.file])])
    for key, value in entry.params.items():  # After those within, as the outermost value holds.
        if key != "path" and key not in patch.promoted:
            flat.problems.append(Problem(name, f"it has no parameter '{key}'.{suggestion(key, patch.promoted)}"))
        flat.given |= dict.fromkeys(flat.behind(Port(name, key)), Given(value, folder, Port(name, key)))
