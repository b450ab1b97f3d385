"""Checking a patch, and settling what is to run."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

from .blocks import Block
from .declare import NodeType, PortType
from .errors import KinepatchError, suggestion
from .flow import INLETS, OUTLETS, Graph
from .node import Node
from .parameters import Parameter
from .patch import Patch, PatchNode, Port, Wire, find_patch, load_patch
from .registry import load_nodes, loaded_files, node_type
from .subpatches import Drafts, Inner, Problem, ProblemKind, unfold


@dataclass
class Step:
    """One node of a patch, with its parameters checked and its inputs traced to the outputs that feed them."""

    type_name: str
    type: NodeType
    parameters: dict[str, Any]
    feeds: dict[str, Port] = field(default_factory=dict)
    inputs: tuple[PortType, ...] = ()
    outputs: tuple[PortType, ...] = ()
    """Its ports, as its wires have settled them."""

    def make(self) -> Node:
        return self.type.make(**self.parameters)


class Span(NamedTuple):
    """The seconds of input that a node's result depends on, before and after its own time, and its rate."""

    pre_roll: float
    delay: float
    rate: float


class Plan:
    """A checked patch. `steps` holds the nodes that can run, in dependency order, and `problems` explains the rest.

    `settings` maps `node.param` to a value that replaces the patch's own. `types` adds to the installed node types.
    """

    def __init__(
        self,
        patch: Patch,
        file: Path | None = None,
        settings: Mapping[str, Any] | None = None,
        drafts: Drafts | None = None,
        types: Mapping[str, NodeType] | None = None,
    ) -> None:
        self.patch, self.file, self.settings = patch, file, dict(settings or {})
        self.drafts, self.types = drafts or {}, types or {}
        self.name, self.folder = (file.stem, file.parent) if file else ("patch", Path())
        self._flat = unfold(patch, self.folder, drafts, file)
        self.linked_files, self.given, self.behind = self._flat.files, self._flat.given, self._flat.behind
        self.files = [*([file] if file else []), *self.linked_files]
        self.problems = list(self._flat.problems)
        edges = (name + edge for name in self._flat.subpatches for edge in ("", INLETS, OUTLETS))
        self.graph = Graph([*self._flat.nodes, *edges])
        changes = self._settings_by_node()
        placed = {name: self._place(name, *where, changes.get(name, {})) for name, where in self._flat.nodes.items()}
        self._placed = {name: step for name, step in placed.items() if step}
        for wire in self._flat.wires:
            self._connect(wire)
        order, cycles = self.graph.order(self._placed)
        for cycle in cycles:
            self._complain(cycle[0], f"the wires form a cycle: {' -> '.join(cycle)}.")
        self.steps: dict[str, Step] = {}
        self._bypassed: dict[Port, Port] = {}
        self._live: set[str] = set()
        self._faulty = {problem.node for problem in self.problems}
        for name in order:
            self._trace(name)
            if name not in self._faulty:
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
            for node, name in self._flat.behind(Port.parse(key))
            if node in self.steps
        }
        paths = {key: str(value.absolute()) for key, value in given.items() if isinstance(value, Path)}
        return _rebuilt, (
            self.patch,
            (self.file or Path("patch")).absolute(),
            self.settings | paths,
            tuple(loaded_files),
            self.drafts,
        )

    def edited(self, patch: Patch, settings: Mapping[str, Any] | None = None) -> "Plan":
        """The plan of another patch in this one's place, with any further settings."""
        return Plan(patch, self.file, self.settings | dict(settings or {}), self.drafts, self.types)

    def inner(self, name: str) -> Inner | None:
        """What a subpatch holds, if that can be read. The empty name stands for the patch itself."""
        return self._flat.subpatches.get(name) if name else Inner(self.patch, self.folder, None)

    @property
    def inners(self) -> list[Inner]:
        return list(filter(None, self._flat.subpatches.values()))

    def entry(self, name: str) -> PatchNode | None:
        """A node or subpatch at any depth, as its patch has it."""
        outer, _, own = name.rpartition("/")
        return inner.patch.nodes.get(own) if (inner := self.inner(outer)) else None

    def parameters(self, name: str) -> dict[str, Parameter]:
        """A node's parameters. A subpatch's are the promoted ones, whose defaults are the values within."""
        if not (inner := self._flat.subpatches.get(name)):
            return self._placed[name].type.parameters if name in self._placed else {}
        found = {}
        for key, texts in inner.patch.promoted.items():
            for node, own in (Port.parse(f"{name}/{text}") for text in texts[:1]):
                if (parameter := self.parameters(node).get(own)) and (entry := self.entry(node)):
                    with suppress(KinepatchError, KeyError):
                        parameter = replace(parameter, default=parameter.checked(entry.params[own], inner.folder))
                    found[key] = replace(parameter, name=key, about=replace(parameter.about, when=""))
        return found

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

    def of_type(self, type_name: str) -> dict[str, Step]:
        return {name: step for name, step in self.steps.items() if step.type_name == type_name}

    def outputs_of(self, kind: type[Block]) -> list[Port]:
        """The outputs that carry a type, in the order in which they run."""
        outputs = ((name, output) for name, step in self.steps.items() for output in step.outputs)
        return [Port(name, output.name) for name, output in outputs if issubclass(output.kind, kind)]

    def output(self, port: Port) -> Port:
        """The output that really carries a port's data, behind any subpatch or bypassed node."""
        real = (port.node in self.graph and self.graph.behind(port)) or port
        return self._bypassed.get(real, real)

    def ports(self, name: str, side: str) -> dict[str, PortType | None] | None:
        """A node's or subpatch's "input" or "output" ports, with a spare one where an input repeats.

        There is no answer for an unknown type or a missing subpatch.
        """
        if held := self._flat.subpatches.get(name):
            inner = held.patch
            behind = {key: texts[:1] for key, texts in inner.inputs.items()}
            behind = behind if side == "input" else {key: (text,) for key, text in inner.outputs.items()}
            return {
                key: self.port_type(Port.parse(f"{name}/{texts[0]}"), side) if texts else None
                for key, texts in behind.items()
            }
        if step := self._placed.get(name):
            ports = step.type.inputs_with(self.graph.sources(name), spare=True) if side == "input" else step.outputs
            return {port.name: port for port in ports}
        return None

    def port_type(self, port: Port, side: str) -> PortType | None:
        """The type of an "input" or an "output", also of a subpatch or of a node that cannot run."""
        if side == "input" and (step := self._placed.get(port.node)):
            return next((found for found in step.type.inputs_with([port.name]) if found.name == port.name), None)
        return (self.ports(port.node, side) or {}).get(port.name)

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

    def spans(self, rate: float, only: Collection[str] | None = None) -> dict[str, Span]:
        """Each node's span for a source at this rate. With `only`, the other nodes' outputs are taken as known.

        A whole-data node makes both times infinite, and a node with a long memory the pre-roll.
        """
        spans: dict[str, Span] = {}
        for name, step in self.steps.items():
            feeds = [spans[step.feeds[port.name].node] for port in step.inputs if port.name in step.feeds]
            first, *others = feeds or [Span(0, 0, rate)]
            # An item is paired with the latest of a slower input, and waits for the next one to be sure of that.
            waits = [(other, 1 / other.rate if other.rate != first.rate else 0) for other in others]
            node, whole = step.make(), step.type.needs("recording") or step.type.needs("data set")
            back, ahead = (inf, inf) if whole else node.reach(first.rate)
            if only is not None and name not in only:
                spans[name] = Span(0, 0, node.output_rate(first.rate))
                continue
            back = inf if node.memory() else back
            spans[name] = Span(
                max([first.pre_roll, *(other.pre_roll + wait for other, wait in waits)]) + back / first.rate,
                max([first.delay, *(other.delay + wait for other, wait in waits)]) + ahead / first.rate,
                node.output_rate(first.rate),
            )
        return spans

    def _complain(self, node: str, message: str, kind: ProblemKind = "") -> None:
        self.problems.append(Problem(node.removesuffix(OUTLETS), message, kind))

    def _settings_by_node(self) -> dict[str, dict[str, tuple[Any, Path]]]:
        """The values that come from outside a node, each with the folder that a path is relative to."""
        changes: dict[str, dict[str, tuple[Any, Path]]] = {}
        for (name, key), given in self.given.items():
            changes.setdefault(name, {})[key] = given.value, given.folder
        for text, value in self.settings.items():
            wanted = Port.parse(text)
            if not (targets := self._flat.behind(wanted)):
                near = suggestion(wanted.name, inner.patch.promoted if (inner := self.inner(wanted.node)) else ())
                self._complain("", f"'{text}' cannot be set: that subpatch has no parameter '{wanted.name}'.{near}")
            for name, key in targets:
                if name not in self._flat.nodes:
                    self._complain("", f"'{text}' cannot be set: there is no node '{name}'.{self._near_node(name)}")
                changes.setdefault(name, {})[key] = value, Path()
        return changes

    def _near_node(self, name: str) -> str:
        return suggestion(name, self._flat.nodes)

    def _place(self, name: str, entry: PatchNode, folder: Path, changes: dict[str, tuple[Any, Path]]) -> Step | None:
        try:
            kind = self.types.get(entry.type) or node_type(entry.type)
        except KinepatchError as error:
            self._complain(name, str(error))
            return None
        values = {key: parameter.default for key, parameter in kind.parameters.items()}
        for key, (value, home) in ({key: (value, folder) for key, value in entry.params.items()} | changes).items():
            try:
                if key not in kind.parameters:
                    raise KinepatchError(f"it has no parameter '{key}'.{suggestion(key, kind.parameters)}")
                values[key] = kind.parameters[key].checked(value, home)
            except KinepatchError as error:
                self._complain(name, str(error))
        return Step(entry.type, kind, values, outputs=kind.outputs)

    def _connect(self, wire: Wire) -> None:
        source, target = wire.source, wire.target
        blamed = target.node if target.node in self.graph else ""
        if absent := next((port.node for port in (source, target) if port.node not in self.graph), None):
            self._complain(blamed, f"the wire '{wire}' names no node '{absent}'.{self._near_node(absent)}")
            return
        if target.name in self.graph.sources(target.node):
            self._complain(blamed, f"its input '{target.name}' has more than one wire.")
            return
        self.graph.connect(wire)
        for port, side in ((source, "output"), (target, "input")):
            if (known := self.ports(port.node, side)) is not None and port.name not in known:
                near = suggestion(port.name, known)
                self._complain(blamed, f"in the wire '{wire}', '{port.node}' has no {side} '{port.name}'.{near}")

    def _trace(self, name: str) -> None:
        """Settle a node's ports and feeds, now that those of the nodes before it are known."""
        step, wired = self._placed[name], self.graph.feeds(name)
        step.inputs = step.type.inputs_with(wired)
        step.feeds = {port.name: self.output(wired[port.name]) for port in step.inputs if port.name in wired}
        given = {key: self.port_type(feed, "output") for key, feed in step.feeds.items()}
        for port in step.inputs:
            if (output := given.get(port.name)) and not port.accepts(output):
                self._complain(name, mismatch(wired[port.name], output, Port(name, port.name), port))
                self._faulty.add(name)
        step.outputs = step.type.outputs_with(given.get(step.inputs[0].name) if step.inputs else None)

    def _admit(self, name: str) -> None:
        """Add a node to the steps, unless it lacks an input or what feeds it cannot run."""
        step = self._placed[name]
        if self._flat.nodes[name][0].bypass:
            self._bypass(name, step)
            return
        missing = [port for port in step.inputs if not port.optional and port.name not in step.feeds]
        for port in missing:
            self._complain(name, f"its input '{port.name}' needs a wire that carries {port.title}.", "unwired")
        if missing or any(
            feed.node not in self.steps or not self.port_type(feed, "output") for feed in step.feeds.values()
        ):
            return
        if step.type.is_live or any(feed.node in self._live for feed in step.feeds.values()):
            self._live.add(name)
            if whole := next((port for port in step.inputs if port.need in ("recording", "data set")), None):
                self._complain(name, f"it needs a whole {whole.need}, which a live source never completes.", "live")
                return
        self.steps[name] = step

    def _bypass(self, name: str, step: Step) -> None:
        given = {feed: kind for feed in step.feeds.values() if (kind := self.port_type(feed, "output"))}
        for output in step.outputs:
            port = Port(name, output.name)
            if feed := next((feed for feed, kind in given.items() if output.accepts(kind)), None):
                self._bypassed[port] = feed
            elif any(
                port in self.graph.feeds(other).values() and not self._is_bypassed(other) for other in self._placed
            ):
                self._complain(name, f"it is bypassed, but has no input that carries {output.title} to pass on.")

    def _is_bypassed(self, name: str) -> bool:
        return self._flat.nodes[name][0].bypass


def _rebuilt(patch: Patch, file: Path, settings: dict[str, Any], node_files: tuple[Path, ...], drafts: Drafts) -> Plan:
    for node_file in node_files:
        load_nodes(node_file)
    return Plan(patch, file, settings, drafts).require_sound()


def mismatch(source: Port, given: PortType, target: Port, wanted: PortType) -> str:
    """Why a wire of the wrong type is refused."""
    return f"'{target}' takes {wanted.title}, but '{source}' gives {given.title}."
