"""The graph of nodes and wires, held by ryvencore. No other module imports it.

ryvencore's own executors, save format and clipboard are not used: the executors fire with stale inputs and swallow
exceptions, and the formats hold pickles.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

import ryvencore
from ryvencore.FlowExecutor import FlowExecutor

from .patch import Port, Wire


class Shape(NamedTuple):
    """What the graph knows of a node."""

    type: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]


@cache
def _node_class(shape: Shape) -> type:
    members = {
        "identifier": repr(shape),  # Left out, it would be inherited.
        "init_inputs": [ryvencore.NodeInputType(name) for name in shape.inputs],
        "init_outputs": [ryvencore.NodeOutputType(name) for name in shape.outputs],
    }
    return type("Node", (ryvencore.Node,), members)


class Graph:
    """Nodes by id, and wires between their named ports. It takes what it is given: `Plan` does the checking."""

    def __init__(self) -> None:
        self.flow = ryvencore.Session().create_flow("patch")
        self.shapes: dict[str, Shape] = {}
        self._nodes: dict[str, Any] = {}
        self._ids: dict[Any, str] = {}
        self._wires: set[Wire] = set()

    def listen(
        self,
        node_added: Callable[[str], None],
        node_removed: Callable[[str], None],
        wire_added: Callable[[Wire], None],
        wire_removed: Callable[[Wire], None],
    ) -> None:
        """Have these called on each edit."""
        self.flow.node_added.sub(lambda node: node_added(self._ids[node]))
        self.flow.node_removed.sub(lambda node: node_removed(self._ids[node]))
        self.flow.connection_added.sub(lambda ends: wire_added(Wire.between(*map(self._port, ends))))
        self.flow.connection_removed.sub(lambda ends: wire_removed(Wire.between(*map(self._port, ends))))

    def become(self, shapes: Mapping[str, Shape], wires: Iterable[Wire]) -> None:
        """Make the fewest edits that leave these nodes and wires."""
        wanted = dict.fromkeys(wires)
        gone = {name for name, shape in self.shapes.items() if shapes.get(name) != shape}
        # Wires go first, as ryvencore leaves a removed node connected.
        for wire in [w for w in self._wires if w not in wanted or w.source.node in gone or w.target.node in gone]:
            self._wires.remove(wire)
            self.flow.remove_connection(self._ends(wire))
        for name in gone:
            node = self._nodes.pop(name)
            self.flow.remove_node(node)
            del self._ids[node], self.shapes[name]
        for name, shape in shapes.items():
            if name not in self.shapes:
                node = self._nodes[name] = _node_class(shape)((self.flow, self.flow.session))
                self._ids[node], self.shapes[name] = name, shape
                node.initialize()
                self.flow.add_node(node)
        for wire in wanted:
            if wire not in self._wires:
                self._wires.add(wire)
                self.flow.add_connection(self._ends(wire))

    def order(self) -> list[str]:
        """The nodes, each after those that feed it."""
        feeding = self.flow.graph_adj_rev
        needs = {node: [feeding[port].node for port in node.inputs if feeding[port]] for node in self.flow.nodes}
        return [self._ids[node] for node in TopologicalSorter(needs).static_order()]

    def targets(self, output: Port) -> list[Port]:
        """The inputs that an output is wired to."""
        port = self._nodes[output.node].outputs[self.shapes[output.node].outputs.index(output.name)]
        return [self._port(target) for target in self.flow.connected_inputs(port)]

    def _port(self, port: Any) -> Port:
        return Port(self._ids[port.node], port.label_str)

    def _ends(self, wire: Wire) -> tuple[Any, Any]:
        source, target = wire.source, wire.target
        return (
            self._nodes[source.node].outputs[self.shapes[source.node].outputs.index(source.name)],
            self._nodes[target.node].inputs[self.shapes[target.node].inputs.index(target.name)],
        )


class GraphExecutor(FlowExecutor):  # type: ignore[misc]
    """The base of our executor. It takes the place of the flow's own."""

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph.flow)
        graph.flow.executor = self
