"""A patch as one ryvencore flow, which the plan traces and the canvas draws. No other module imports ryvencore.

Its own executors, save format and clipboard are not used: the executors fire with stale inputs and swallow exceptions,
and the formats hold pickles.
"""

from collections.abc import Collection, Iterable
from graphlib import CycleError, TopologicalSorter
from typing import Any

import ryvencore

from .patch import Port, Wire

INLETS, OUTLETS = "/(in)", "/(out)"
"""Inside the subpatch `outer`, the nodes `outer/(in)` and `outer/(out)` stand for its own ports."""


class _Node(ryvencore.Node):  # type: ignore[misc]
    name: str

    def input_named(self, name: str) -> Any:
        """A port is made by the first wire that names it."""
        self.create_input(name)
        self.flow.add_node_input(self, self.inputs[-1])
        return self.inputs[-1]

    def output_named(self, name: str) -> Any:
        if all(port.label_str != name for port in self.outputs):
            self.create_output(name)
            self.flow.add_node_output(self, self.outputs[-1])
        return next(port for port in self.outputs if port.label_str == name)


class Graph:
    """Every node of a patch and of its subpatches, wired as they are drawn. `Plan` does the checking."""

    def __init__(self, names: Iterable[str]) -> None:
        self._flow = ryvencore.Session().create_flow("patch")
        self._nodes = {name: _Node((self._flow, self._flow.session)) for name in names}
        for name, node in self._nodes.items():
            node.name = name
            self._flow.add_node(node)

    def __contains__(self, name: str) -> bool:
        return name in self._nodes

    def connect(self, wire: Wire) -> None:
        source, target = wire.source, wire.target
        ends = self._nodes[source.node].output_named(source.name), self._nodes[target.node].input_named(target.name)
        self._flow.add_connection(ends)

    def sources(self, name: str) -> dict[str, Port]:
        """The output that is wired to each input of a node."""
        feeding = self._flow.graph_adj_rev
        wired = ((port, feeding[port]) for port in self._nodes[name].inputs)
        return {port.label_str: Port(output.node.name, output.label_str) for port, output in wired}

    def wired_outputs(self, name: str) -> list[str]:
        return [port.label_str for port in self._nodes[name].outputs]

    def wires_into(self, names: Iterable[str]) -> list[Wire]:
        return [Wire.between(output, Port(name, key)) for name in names for key, output in self.sources(name).items()]

    def behind(self, output: Port) -> Port | None:
        """The output of an ordinary node that this one passes on, through the edges of any subpatches."""
        if output.node + OUTLETS in self:
            wired = self.sources(output.node + OUTLETS).get(output.name)
        elif output.node.endswith(INLETS):
            wired = self.sources(output.node.removesuffix(INLETS)).get(output.name)
        else:
            return output
        return wired and self.behind(wired)

    def feeds(self, name: str) -> dict[str, Port]:
        """What really feeds each input of a node."""
        return {key: feed for key, output in self.sources(name).items() if (feed := self.behind(output))}

    def order(self, names: Iterable[str]) -> tuple[list[str], list[list[str]]]:
        """These nodes, each after those that feed it, and the cycles that had to be left out."""
        needs, cycles = {name: [feed.node for feed in self.feeds(name).values()] for name in names}, list[list[str]]()
        while True:
            try:
                return [name for name in TopologicalSorter(needs).static_order() if name in needs], cycles
            except CycleError as error:
                cycles.append(error.args[1])
                needs = {name: feeds for name, feeds in needs.items() if name not in cycles[-1]}

    def reached(self, names: Iterable[str], backwards: bool = False) -> set[str]:
        """These nodes, and all that the drawn wires lead to from them. A subpatch counts as one node."""
        found, waiting = set[str](), list(names)
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                waiting += self.neighbours(name, backwards)
        return found

    def neighbours(self, name: str, backwards: bool = False) -> list[str]:
        """The node at the far end of each wire out of a node, or into it."""
        if backwards:
            return [output.node for output in self.sources(name).values()]
        return [node.name for node in self._flow.node_successors[self._nodes[name]]]

    def depths(self, names: Collection[str]) -> dict[str, int]:
        """The longest path of drawn wires to each of these nodes, among them. A cycle is cut at one wire."""
        needs = {name: [feed for feed in self.neighbours(name, backwards=True) if feed in names] for name in names}
        while True:
            try:
                depths: dict[str, int] = {}
                for name in TopologicalSorter(needs).static_order():
                    depths[name] = max((depths[feed] + 1 for feed in needs[name]), default=0)
                return depths
            except CycleError as error:
                needs[error.args[1][0]].remove(error.args[1][-2])
