"""What the canvas shows of each node."""

import os
from pathlib import Path
from typing import NamedTuple

from ...runtime.declare import PortType
from ...runtime.edits import known_type
from ...runtime.errors import KinepatchError
from ...runtime.flow import Shape
from ...runtime.patch import SUBPATCH, Port
from ...runtime.plan import Plan
from ..model.folding import port_names

INPUT, OUTPUT = "input", "output"


class Socket(NamedTuple):
    """A port on one side of a node. Its type is None where only a wire says that it exists."""

    port: Port
    side: str
    type: PortType | None


class Face(NamedTuple):
    """A node as it is drawn, apart from its place and its state."""

    caption: str
    help: str
    inputs: tuple[Socket, ...]
    outputs: tuple[Socket, ...]
    bypass: bool
    placeholder: bool
    folded: bool

    @property
    def shape(self) -> Shape:
        return Shape("", tuple(s.port.name for s in self.inputs), tuple(s.port.name for s in self.outputs))


def faces(plan: Plan) -> dict[str, Face]:
    patch, folder = plan.patch, plan.file.parent if plan.file else Path()
    wired: dict[tuple[str, str], list[str]] = {}
    for wire in patch.wires:
        for port, side in ((wire.source, OUTPUT), (wire.target, INPUT)):
            wired.setdefault((port.node, side), []).append(port.name)

    def sockets(node: str, side: str, declared: list[str]) -> tuple[Socket, ...]:
        ports = [Port(node, name) for name in dict.fromkeys(declared + wired.get((node, side), []))]
        return tuple(Socket(port, side, plan.port_type(port, side)) for port in ports)

    found = {}
    for name, entry in patch.nodes.items():
        kind, folded, placeholder = known_type(entry.type), entry.type == SUBPATCH, False
        caption, summary = entry.type, kind.summary if kind else ""
        if folded and entry.patch:
            caption, summary = f"subpatch of {len(entry.patch.nodes)}", ", ".join(entry.patch.nodes)
        elif folded:
            caption = Path(summary := str(entry.params.get("path", SUBPATCH))).name
        try:
            inputs, outputs = port_names(entry, folder)
        except KinepatchError:
            inputs, outputs, placeholder = [], [], True
        ends = sockets(name, INPUT, inputs), sockets(name, OUTPUT, outputs)
        found[name] = Face(
            caption, f"{name} ({entry.type})\n{summary}".strip(), *ends, entry.bypass, placeholder, folded
        )
    return found


def problems(plan: Plan) -> list[tuple[str, str]]:
    """What is wrong before anything runs, as pairs of a flat node id and a message."""
    found = [(problem.node, problem.message) for problem in plan.problems]
    for name, step in plan.steps.items():
        for value in () if step.type.is_writer else step.parameters.values():
            if isinstance(value, Path) and not os.path.exists(value):  # noqa: PTH110 (Path.exists can raise)
                found.append((name, f"the file '{value.name}' is missing.\nLooked in {value.absolute().parent}"))
    return found


def sentence(flat_id: str, message: str) -> str:
    """A message for the top-level node, naming the inner node if it comes from one."""
    inner = flat_id.partition("/")[2]
    return f"{inner}: {message}" if inner else message[:1].upper() + message[1:]
