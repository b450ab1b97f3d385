"""Checking a patch, and settling what is to run."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, NamedTuple

from .declare import NodeType, PortType
from .errors import KinepatchError, suggestion
from .node import Node
from .patch import Patch, PatchNode, Port, Wire, find_patch, load_patch
from .registry import load_nodes, loaded_files, node_type
from .subpatches import Problem, unfold


@dataclass
class Step:
    """One node of a patch, with its parameters checked and its inputs traced to the outputs that feed them."""

    type_name: str
    type: NodeType
    parameters: dict[str, Any]
    feeds: dict[str, Port] = field(default_factory=dict)

    def make(self) -> Node:
        return self.type.make(**self.parameters)


class Span(NamedTuple):
    """The seconds of input that a node's result depends on, before and after its own time."""

    pre_roll: float
    delay: float


class Plan:
    """A checked patch. `steps` holds the nodes that can run, in dependency order, and `problems` explains the rest.

    `settings` maps `node.param` to a value that replaces the patch's own.
    """

    def __init__(self, patch: Patch, file: Path | None = None, settings: Mapping[str, Any] | None = None) -> None:
        self.patch, self.file, self.settings = patch, file, dict(settings or {})
        self.name = file.stem if file else "patch"
        self._flat = unfold(patch, file.parent if file else Path())
        self.files = [*([file] if file else []), *self._flat.files]
        self.problems = list(self._flat.problems)
        self._aliases = dict(self._flat.outlets)
        self._types: dict[str, NodeType] = {}
        changes = self._settings_by_node()
        placed = {name: self._place(name, *where, changes.get(name, {})) for name, where in self._flat.nodes.items()}
        self._placed = {name: step for name, step in placed.items() if step}
        self._wired: set[Port] = set()
        for wire in self._flat.wires:
            self._connect(wire)
        self.steps: dict[str, Step] = {}
        self._live: set[str] = set()
        order = self._order()
        faulty = {problem.node for problem in self.problems}
        for name in order:
            if name not in faulty:
                self._admit(name)

    @classmethod
    def open(cls, patch: str | Path, settings: Mapping[str, Any] | None = None) -> "Plan":
        """The plan of a patch file or a shipped patch. Any problem is an error."""
        file = find_patch(str(patch))
        try:
            return cls(load_patch(file), file, settings).require_sound()
        except KinepatchError as error:
            raise error if str(error).startswith(str(file)) else KinepatchError(f"{patch}: {error}") from None

    def __reduce__(self) -> tuple[Any, ...]:
        # Another process has another working folder, and has not loaded the user's own nodes.
        given = {
            key: self.steps[node].parameters.get(name)
            for key in self.settings
            for node, name in [Port.parse(key)]
            if node in self.steps
        }
        paths = {key: str(value.absolute()) for key, value in given.items() if isinstance(value, Path)}
        return _rebuilt, (
            self.patch,
            (self.file or Path("patch")).absolute(),
            self.settings | paths,
            tuple(loaded_files),
        )

    def require_sound(self) -> "Plan":
        if len(self.problems) == 1:
            raise KinepatchError(str(self.problems[0]))
        if self.problems:
            raise KinepatchError("\n  ".join([f"{len(self.problems)} problems:", *map(str, self.problems)]))
        return self

    @property
    def sources(self) -> list[str]:
        """The source nodes, in the patch's order. The first is the one that inputs are given to."""
        found = [name for name in self._placed if name in self.steps and self.steps[name].type.is_source]
        return sorted(found, key=lambda name: not self.steps[name].type.outputs)

    @property
    def is_live(self) -> bool:
        return any(self.steps[name].type.is_live for name in self.sources)

    def output(self, port: Port) -> Port:
        """The output that really carries a port's data, behind any subpatch or bypassed node."""
        while port in self._aliases:
            port = self._aliases[port]
        return port

    def port_type(self, port: Port, side: str) -> PortType | None:
        """The type of an "input" or an "output", also of a subpatch or of a node that cannot run."""
        inner = self._flat.inlets.get(port, [port]) if side == "input" else [self._flat.outlets.get(port, port)]
        kind = self._types.get(inner[0].node) if inner else None
        ports = () if kind is None else kind.inputs if side == "input" else kind.outputs
        return next((found for found in ports if found.name == inner[0].name), None)

    def downstream(self, names: Iterable[str]) -> set[str]:
        """These nodes, and all that depend on them."""
        found = set(names)
        for name, step in self.steps.items():
            if any(feed.node in found for feed in step.feeds.values()):
                found.add(name)
        return found

    def upstream(self, names: Iterable[str]) -> set[str]:
        """These nodes, and all that they depend on."""
        found = set(names)
        for name in reversed(self.steps):
            if name in found:
                found.update(feed.node for feed in self.steps[name].feeds.values())
        return found

    def after_data_set(self) -> set[str]:
        """The nodes that wait for every recording."""
        return self.downstream(name for name, step in self.steps.items() if step.type.needs("data set"))

    def spans(self, rate: float) -> dict[str, Span]:
        """Each node's pre-roll and delay for a source at this rate. Both are infinite behind a whole-data node."""
        spans: dict[str, Span] = {}
        for name, step in self.steps.items():
            before = [spans[feed.node] for feed in step.feeds.values()] or [Span(0, 0)]
            whole = step.type.needs("recording") or step.type.needs("data set")
            back, ahead = (float("inf"),) * 2 if whole else step.make().reach(rate)
            spans[name] = Span(
                max(s.pre_roll for s in before) + back / rate, max(s.delay for s in before) + ahead / rate
            )
        return spans

    def _complain(self, node: str, message: str) -> None:
        self.problems.append(Problem(node, message))

    def _settings_by_node(self) -> dict[str, dict[str, Any]]:
        changes: dict[str, dict[str, Any]] = {}
        for text, value in self.settings.items():
            name, parameter = Port.parse(text)
            if name not in self._flat.nodes:
                self._complain("", f"'{text}' cannot be set: there is no node '{name}'.{self._near_node(name)}")
            changes.setdefault(name, {})[parameter] = value
        return changes

    def _near_node(self, name: str) -> str:
        return suggestion(name, self._flat.nodes)

    def _place(self, name: str, entry: PatchNode, folder: Path, changes: dict[str, Any]) -> Step | None:
        try:
            kind = self._types[name] = node_type(entry.type)
        except KinepatchError as error:
            self._complain(name, str(error))
            return None
        values = {key: parameter.default for key, parameter in kind.parameters.items()}
        for key, value in (entry.params | changes).items():
            try:
                if key not in kind.parameters:
                    raise KinepatchError(f"it has no parameter '{key}'.{suggestion(key, kind.parameters)}")
                values[key] = kind.parameters[key].checked(value, Path() if key in changes else folder)
            except KinepatchError as error:
                self._complain(name, str(error))
        return Step(entry.type, kind, values)

    def _connect(self, wire: Wire) -> None:
        source, target = wire.source, wire.target
        if target in self._wired:
            self._complain(target.node, f"its input '{target.name}' has more than one wire.")
            return
        self._wired.add(target)
        given, wanted = self._wire_end(wire, source, "output"), self._wire_end(wire, target, "input")
        if given and wanted and not wanted.accepts(given):
            self._complain(target.node, mismatch(source, given, target, wanted))
        elif wanted:
            self._placed[target.node].feeds[target.name] = source

    def _wire_end(self, wire: Wire, port: Port, side: str) -> PortType | None:
        found = self.port_type(port, side)
        if port.node not in self._flat.nodes:
            blamed = wire.target.node if wire.target.node in self._flat.nodes else ""
            self._complain(blamed, f"the wire '{wire}' names no node '{port.node}'.{self._near_node(port.node)}")
        elif not found and port.node in self._types:
            kind = self._types[port.node]
            near = suggestion(port.name, [p.name for p in (kind.inputs if side == "input" else kind.outputs)])
            self._complain(wire.target.node, f"in the wire '{wire}', '{port.node}' has no {side} '{port.name}'.{near}")
        return found

    def _order(self) -> list[str]:
        needs = {name: [feed.node for feed in step.feeds.values()] for name, step in self._placed.items()}
        while True:
            try:
                return [name for name in TopologicalSorter(needs).static_order() if name in needs]
            except CycleError as error:
                cycle = error.args[1]
                self._complain(cycle[0], f"the wires form a cycle: {' -> '.join(cycle)}.")
                needs = {name: feeds for name, feeds in needs.items() if name not in cycle}

    def _admit(self, name: str) -> None:
        """Add a node to the steps, unless it lacks an input or what feeds it cannot run."""
        step = self._placed[name]
        step.feeds = {key: self.output(feed) for key, feed in step.feeds.items()}
        if self._flat.nodes[name][0].bypass:
            self._bypass(name, step)
            return
        missing = [port for port in step.type.inputs if not port.optional and port.name not in step.feeds]
        for port in missing:
            self._complain(name, f"its input '{port.name}' needs a wire that carries {port.kind.__name__}.")
        if missing or any(feed.node not in self.steps for feed in step.feeds.values()):
            return
        if step.type.is_live or any(feed.node in self._live for feed in step.feeds.values()):
            self._live.add(name)
            if whole := next((port for port in step.type.inputs if port.need in ("recording", "data set")), None):
                self._complain(name, f"it needs a whole {whole.need}, which a live source never completes.")
                return
        self.steps[name] = step

    def _bypass(self, name: str, step: Step) -> None:
        for output in step.type.outputs:
            fitting = (
                f for f in step.feeds.values() if (given := self.port_type(f, "output")) and output.accepts(given)
            )
            if feed := next(fitting, None):
                self._aliases[Port(name, output.name)] = feed
            elif any(
                w.source == (name, output.name) and not self._is_bypassed(w.target.node) for w in self._flat.wires
            ):
                self._complain(
                    name, f"it is bypassed, but has no input that carries {output.kind.__name__} to pass on."
                )

    def _is_bypassed(self, name: str) -> bool:
        return name in self._flat.nodes and self._flat.nodes[name][0].bypass


def _rebuilt(patch: Patch, file: Path, settings: dict[str, Any], node_files: tuple[Path, ...]) -> Plan:
    for node_file in node_files:
        load_nodes(node_file)
    return Plan(patch, file, settings).require_sound()


def mismatch(source: Port, given: PortType, target: Port, wanted: PortType) -> str:
    """Why a wire of the wrong type is refused."""
    return f"'{target}' takes {wanted.kind.__name__}, but '{source}' gives {given.kind.__name__}."
