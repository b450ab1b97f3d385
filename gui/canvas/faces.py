"""What the canvas shows of each node."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ...runtime.declare import PortType
from ...runtime.edits import known_type
from ...runtime.patch import FORMAT_VERSION, SUBPATCH, Patch, PatchNode, Port
from ...runtime.plan import Plan
from ...runtime.subpatches import Problem
from ...runtime.wording import capitalised

INPUT, OUTPUT = "input", "output"


class Socket(NamedTuple):
    """A port on one side of a node. Its type is None where only a wire says that it exists."""

    port: Port
    side: str
    type: PortType | None


class Face(NamedTuple):
    """A node as it is drawn, apart from its place and its state."""

    title: str
    caption: str
    """Its id or, if that is the title already, its type."""
    help: str
    inputs: tuple[Socket, ...]
    outputs: tuple[Socket, ...]
    bypass: bool
    placeholder: bool
    folded: bool
    linked: bool
    pictured: bool


def faces(plan: Plan, pictures: bool) -> dict[str, Face]:
    return {name: _face(plan, name, entry, pictures) for name, entry in plan.patch.nodes.items()}


def _face(plan: Plan, name: str, entry: PatchNode, pictures: bool) -> Face:
    kind, folded = plan.types.get(entry.type) or known_type(entry.type), entry.type == SUBPATCH
    title, caption, summary = kind.title if kind else entry.type, name, kind.summary if kind else ""
    if folded:
        inner = held.patch if (held := plan.inner(name)) else Patch(FORMAT_VERSION)
        title = inner.title or name.replace("_", " ")
        caption = SUBPATCH if title == name else name
        link = "" if entry.patch else f"Linked to {entry.params.get('path', 'no file')}.\n"
        summary = f"{inner.about or ', '.join(inner.nodes)}\n{link}Double-click to look inside."

    def sockets(side: str, wired: Iterable[str]) -> tuple[Socket, ...]:
        declared = plan.ports(name, side) or {}
        return tuple(Socket(Port(name, key), side, declared.get(key)) for key in dict.fromkeys([*declared, *wired]))

    ends = sockets(INPUT, plan.graph.sources(name)), sockets(OUTPUT, plan.graph.wired_outputs(name))
    placeholder = plan.ports(name, OUTPUT) is None
    pictured = pictures and bool(ends[1]) and not placeholder and entry.type not in plan.types
    about = f"{title}: {name} ({entry.type})\n{summary}".strip()
    return Face(title, caption, about, *ends, entry.bypass, placeholder, folded, folded and not entry.patch, pictured)


def problems(plan: Plan) -> list[Problem]:
    """What is wrong before anything runs."""
    found = list(plan.problems)
    for name, step in plan.steps.items():
        for value in () if step.type.is_writer else step.parameters.values():
            if isinstance(value, Path) and not os.path.exists(value):  # noqa: PTH110 (Path.exists can raise)
                found.append(Problem(name, f"the file '{value.name}' is missing.\nLooked in {value.absolute().parent}"))
    return found


def sentence(flat_id: str, message: str) -> str:
    """A message for the top-level node, naming the inner node if it comes from one."""
    inner = flat_id.partition("/")[2]
    return f"{inner}: {message}" if inner else capitalised(message)
