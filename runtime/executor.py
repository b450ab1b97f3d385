"""The executor: one pass over the nodes, in dependency order, for each block."""

from collections.abc import Callable, Collection
from time import perf_counter

from .blocks import Block
from .flow import Graph, GraphExecutor, Shape
from .patch import Port, Wire
from .plan import Plan
from .results import Results
from .station import NodeError, Receiver, Station

_PATIENCE = 0.25
"""Seconds past its declared delay after which a silent input no longer holds up a node's other inputs."""


class Executor(GraphExecutor):
    """Runs a plan's nodes on the blocks that are pushed in.

    Parameters
    ----------
    only
        The nodes to run, by default all. Whatever else feeds them has to be pushed.
    results
        Where writers put their files. Without it they do not run.
    on_error
        Told of a node's failure, after which the other branches go on. Without it, the failure is raised.
    restart
        Whether a node that failed starts afresh, and does not stop its branch.
    sending
        Whether senders run. They do in any case with `results`.
    earlier
        An executor to take over from. Nodes that have not changed keep their memory, and the others are closed.
    """

    def __init__(
        self,
        plan: Plan,
        only: Collection[str] | None = None,
        results: Results | None = None,
        on_error: Callable[[NodeError], None] | None = None,
        restart: bool = False,
        sending: bool = False,
        earlier: "Executor | None" = None,
    ) -> None:
        graph = _graph_of(plan)
        super().__init__(graph)
        self._plan, self._on_error, self._restart = plan, on_error, restart
        self._rate: float | None = None
        self._delays: dict[str, float] = {}
        self._stations = {
            name: Station(name, step, results)
            for name in graph.order()
            if not (step := plan.steps[name]).type.is_source
            and (only is None or name in only)
            and (results or not step.type.is_writer)
            and (results or sending or not step.type.is_sender)
        }
        if earlier:
            self._take_over(earlier)
        self._stopped: set[str] = set()
        self._receivers: dict[Port, list[Receiver]] = {}
        for name, shape in graph.shapes.items():
            for index, output in enumerate(shape.outputs):
                receivers = self._stations[name].receivers[index] if name in self._stations else []
                self._receivers[Port(name, output)] = receivers
                for target in graph.targets(Port(name, output)):
                    if station := self._stations.get(target.node):
                        receivers.append(station.inboxes[graph.shapes[target.node].inputs.index(target.name)].append)
        if earlier:
            # Its graph is a cycle, which would keep the old nodes' histories until the next full collection.
            earlier._stations, earlier._receivers = {}, {}

    def _take_over(self, earlier: "Executor") -> None:
        for name, station in earlier._stations.items():
            if name in self._stations and station.step == self._stations[name].step:
                self._stations[name] = station
                station.receivers = [[] for _ in station.receivers]
            else:
                earlier._attempt(station, station.close)

    def open(self, strict: bool = True) -> None:
        """Let the senders take their sockets now. With `strict`, a failure is raised even if others are not."""
        for station in self._stations.values():
            self._attempt(station, station.open, strict=strict)

    def close(self) -> None:
        for station in self._stations.values():
            station.close()

    def forget(self) -> None:
        """Have every node start afresh."""
        for station in self._stations.values():
            station.forget()

    def watch(self, port: Port, receive: Receiver) -> None:
        """Have `receive` called with every block that leaves this output."""
        self._receivers[self._plan.output(port)].append(receive)

    def push(self, port: Port, block: Block) -> None:
        """Send a block out of this output, and through everything downstream."""
        self._rate = self._rate or block.header.rate
        for receive in self._receivers[port]:
            receive(block)
        for station in self._stations.values():
            if any(station.inboxes):
                self._attempt(station, station.advance)

    def tick(self, now: float) -> None:
        """Tell the nodes that the stream's time is `now`, and that nothing has come."""
        if self._rate and not self._delays:
            self._delays = {name: span.delay for name, span in self._plan.spans(self._rate).items()}
        for station in self._stations.values():
            self._attempt(station, station.tick, now, now - self._delays.get(station.name, 0) - _PATIENCE)

    def finish(self) -> None:
        """End the streams: nodes that look ahead flush, and nodes that need whole data run."""
        for station in self._stations.values():
            self._attempt(station, station.finish)

    def seconds(self) -> dict[str, float]:
        """The time spent in each node so far."""
        return {name: station.seconds for name, station in self._stations.items()}

    def _attempt(self, station: Station, action: Callable[..., None], *arguments: float, strict: bool = False) -> None:
        if station.name in self._stopped:
            for inbox in station.inboxes:
                inbox.clear()
            return
        start = perf_counter()
        try:
            action(*arguments)
        except Exception as cause:
            failure = station.failure(cause)
            if self._on_error is None or strict:
                raise failure from cause
            if self._restart:
                station.forget()
            else:
                self._stopped |= self._plan.downstream([station.name])
            self._on_error(failure)
        station.seconds += perf_counter() - start


def _graph_of(plan: Plan) -> Graph:
    shapes = {
        name: Shape(step.type_name, tuple(p.name for p in step.type.inputs), tuple(p.name for p in step.type.outputs))
        for name, step in plan.steps.items()
    }
    wires = [
        Wire.between(feed, Port(name, key)) for name, step in plan.steps.items() for key, feed in step.feeds.items()
    ]
    graph = Graph()
    graph.become(shapes, wires)
    return graph
