"""Computing what the editor shows. Outputs are kept, so that an edit reruns only what lies downstream of it."""

import hashlib
import heapq
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from math import inf
from pathlib import Path
from time import perf_counter

from ...nodes.ports import Series
from ...runtime.blocks import Block, Recording
from ...runtime.engine.align import Key, stream_key
from ...runtime.engine.clocks import Arrival, read_ahead
from ...runtime.engine.executor import Executor
from ...runtime.engine.playback import BLOCK_FRAMES, Progress, arrivals, capture, companions, list_recordings
from ...runtime.engine.station import NodeError
from ...runtime.errors import KinepatchError
from ...runtime.patch import Port
from ...runtime.plan import Plan
from .reading import Reading
from .timing import Timing, video_timing

PORT_BYTES = 200_000_000
"""A larger output is not kept, but computed again around the playhead when it is looked at."""
SOURCE_BYTES = 300_000_000
TOTAL_BYTES = 800_000_000
EXCERPT_SECONDS = 10.0
INTERIM_SECONDS, _INTERIM_SHARE = 0.4, 0.05
"""Results so far are shown this often, or after this share of the time spent: more results take longer to show."""


@dataclass
class _Output:
    """What one output has carried. `streams` is None once that is too much to keep."""

    limit: int
    streams: dict[Key, list[Block]] | None = field(default_factory=dict)
    size: int = 0
    spans: dict[Key, tuple[float, float, float]] = field(default_factory=dict)
    """Each stream's first time, last time and rate."""

    def whole(self, take: str, performer: str) -> Block | None:
        """A performer's stream as one block, or else a stream that serves all performers."""
        streams = self.streams or {}
        general = (blocks for key, blocks in streams.items() if blocks[0].header.recording.shared or key == (take, ""))
        if not (blocks := streams.get((take, performer)) or next(general, None)):
            return None
        blocks[:] = [blocks[0].join(blocks)]
        return blocks[0]


@dataclass
class _Computed:
    outputs: dict[str, _Output]
    micros_per_frame: float = 0.0
    error: str = ""
    cause: BaseException | None = None


@dataclass
class Snapshot:
    """The state of a patch on one take, for the window to show."""

    takes: list[str] = field(default_factory=list)
    recording: Recording | None = None
    performers: list[str] = field(default_factory=list)
    performer: str = ""
    span: tuple[float, float, float] = (0.0, 0.0, 100.0)
    micros_per_frame: dict[str, float] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    causes: dict[str, BaseException | None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """What the nodes that ran last had to say about the take."""
    guesses: list[str] = field(default_factory=list)
    """What was unsure, or a mere default, in reading the take."""
    blocks: dict[Port, Block] = field(default_factory=dict)
    video: Timing | None = None
    """Set if the take was read from a video."""
    by_performer: dict[str, dict[Port, Block]] = field(default_factory=dict)
    """For a video, whose picture shows them all: each performer's blocks."""
    unfinished: bool = False
    """Whether the take is still being read, so that the blocks and the span cover only its start."""
    partial: list[Port] = field(default_factory=list)
    """The ports whose block covers only the times of `excerpt`."""
    excerpt: tuple[float, float] = (-inf, inf)
    computed: set[str] = field(default_factory=set)
    """The nodes that had to run."""


class Preview:
    """Runs plans without their writers, on the same executor as `kinepatch run`."""

    def __init__(self) -> None:
        self._kept: dict[str, _Computed] = {}
        self._recordings: dict[str, list[Recording]] = {}
        self._nodes: dict[str, _Computed] = {}
        self._readings: dict[str, Reading] = {}
        """By take: those that a cancelled job left unfinished."""
        self._sources: list[str] = []
        """The signatures of the sources that they come from."""

    def close(self) -> None:
        """Stop reading."""
        while self._readings:
            self._readings.popitem()[1].close()

    def look(
        self,
        plan: Plan,
        ports: Collection[Port] = (),
        take: str = "",
        performer: str = "",
        time: float = 0.0,
        progress: Progress = lambda _: None,
        interim: Callable[[Snapshot], None] = lambda _: None,
    ) -> Snapshot:
        """Bring every node up to date, and fetch what these outputs carry.

        While a take is slow to be read, `interim` is given the results so far, now and then.
        """
        snapshot = Snapshot()
        if not plan.sources or plan.is_live:
            return snapshot
        started = perf_counter()
        due = started + INTERIM_SECONDS

        def report(share: float) -> None:
            nonlocal due
            progress(share)
            if self._readings and perf_counter() >= due:
                interim(_so_far(self._described(plan, ports, snapshot, performer)))
                due = perf_counter() + max(INTERIM_SECONDS, _INTERIM_SHARE * (perf_counter() - started))

        try:
            found = self._listed(plan)
            snapshot.takes = [recording.name for recording in found]
            snapshot.recording = next((each for each in found if each.name == take), found[0])
            recordings = found if plan.after_data_set() else [snapshot.recording]
            snapshot.computed = self._update(plan, recordings, report)
            snapshot = self._described(plan, ports, snapshot, performer)
        except (KinepatchError, OSError) as error:
            snapshot.errors[plan.sources[0]] = str(error)
            return snapshot
        self._fetch_large(plan, snapshot, min(max(time, snapshot.span[0]), snapshot.span[1]), progress)
        return snapshot

    def _described(self, plan: Plan, ports: Collection[Port], chosen: Snapshot, performer: str) -> Snapshot:
        """A new snapshot of the chosen take, from what is kept."""
        recording = chosen.recording
        assert recording
        snapshot = Snapshot(chosen.takes, recording, computed=chosen.computed)
        snapshot.notes, snapshot.guesses = list(recording.notes), recording.guesses
        for name in filter(self._nodes.__contains__, plan.steps):  # A cause comes before the failures that follow.
            computed = self._nodes[name]
            if computed.micros_per_frame:
                snapshot.micros_per_frame[name] = computed.micros_per_frame
            if computed.error:
                snapshot.errors[name], snapshot.causes[name] = computed.error, computed.cause
        played = next(iter(self._nodes[plan.sources[0]].outputs.values())).spans
        spans = {key[1]: span for key, span in played.items() if key[0] == recording.name}
        snapshot.performers = list(spans)
        snapshot.performer = performer if performer in spans else next(iter(spans), "")
        snapshot.span = spans.get(snapshot.performer, snapshot.span)
        outputs = {port: output for port in ports if (output := self._output(plan.output(port)))}
        snapshot.partial = [port for port, each in outputs.items() if each.streams is None or each.size > PORT_BYTES]
        kept = {port: output for port, output in outputs.items() if port not in snapshot.partial}

        def blocks(name: str) -> dict[Port, Block]:
            return {port: block for port, output in kept.items() if (block := output.whole(recording.name, name))}

        snapshot.blocks = blocks(snapshot.performer)
        if recording.facts.format == "video" and spans:
            snapshot.video = video_timing(recording)
            snapshot.by_performer = {name: blocks(name) for name in spans}
        return snapshot

    def _output(self, port: Port) -> _Output | None:
        return self._nodes[port.node].outputs.get(port.name) if port.node in self._nodes else None

    def _listed(self, plan: Plan) -> list[Recording]:
        """The first source's recordings. They are kept, as they hold what was learnt on reading them."""
        signature = _signatures(plan, "")[plan.sources[0]]
        self._recordings = {signature: self._recordings.get(signature) or list_recordings(plan)}
        return self._recordings[signature]

    def _update(self, plan: Plan, recordings: list[Recording], progress: Progress) -> set[str]:
        signatures = _signatures(plan, repr([(each.name, _stamp(each.path)) for each in recordings]))
        self._kept = {key: self._kept[key] for key in signatures.values() if key in self._kept}
        self._nodes = {name: self._kept[key] for name, key in signatures.items() if key in self._kept}
        if (sources := [signatures[name] for name in plan.sources]) != self._sources:
            self._sources = sources
            self.close()
        stale = signatures.keys() - self._nodes.keys()
        if not stale:
            return set()
        running = self._with_unkept_feeds(plan, stale)
        for recording in recordings:
            if recording.name not in self._readings:
                recording.notes.clear()  # They may be about settings that have changed since.
        fresh = {name: _blank(plan, name) for name in stale}
        self._nodes |= fresh

        def fail(error: NodeError) -> None:
            if error.node in fresh:
                fresh[error.node].error, fresh[error.node].cause = error.reason, error.__cause__

        executor = Executor(plan, running, on_error=fail)
        outputs = [output for computed in self._nodes.values() for output in computed.outputs.values()]
        for name, computed in fresh.items():
            for key, output in computed.outputs.items():
                executor.watch(Port(name, key), partial(_keep, output, outputs))
        frames = self._play(plan, executor, running, recordings, progress, fresh)
        executor.finish()
        for name, seconds in executor.seconds().items():
            if name in fresh:
                fresh[name].micros_per_frame = 1e6 * seconds / max(1, frames)
        self._kept |= {signatures[name]: computed for name, computed in fresh.items()}
        return running

    def _play(
        self,
        plan: Plan,
        executor: Executor,
        running: set[str],
        recordings: list[Recording],
        progress: Progress,
        fresh: dict[str, _Computed],
    ) -> int:
        """Send in what feeds the running nodes. Returns the number of frames."""
        sent: dict[Port, int] = {}
        failures: list[KinepatchError] = []
        done = 0.0

        def counted(inflow: Iterator[Arrival], number: int, recording: Recording) -> Iterator[Arrival]:
            nonlocal done
            streams: dict[tuple[Port, str], int] = {}
            for port, block in inflow:
                yield port, block
                sent[port] = sent.get(port, 0) + len(block or ())
                stream = port, block.header.performer if block else ""
                streams[stream] = streams.get(stream, 0) + len(block or ())
                share = max(streams.values()) / (recording.frames or inf)
                progress(done := (number + min(1.0, share)) / len(recordings))

        for number, recording in enumerate(recordings):
            reading = self._reading(plan, recording) if plan.sources[0] in fresh else None
            played = reading.arrivals(lambda: progress(done)) if reading else None
            try:
                with closing(self._inflow(plan, running, recording, number == 0, played=played)) as inflow:
                    executor.feed(counted(inflow, number, recording))
            except KinepatchError as error:
                failures.append(error)
            finally:
                if reading and not reading.can_resume:
                    self._readings.pop(recording.name).close()
        if failures and plan.sources[0] in fresh:
            fresh[plan.sources[0]].error = "\n".join(map(str, failures[:5]))
            fresh[plan.sources[0]].cause = failures[0]
        return max(sent.values(), default=0)

    def _reading(self, plan: Plan, recording: Recording) -> Reading:
        if recording.name not in self._readings:
            self._readings[recording.name] = Reading(_read(plan, recording), SOURCE_BYTES)
        return self._readings[recording.name]

    def _with_unkept_feeds(self, plan: Plan, names: Collection[str]) -> set[str]:
        """These nodes, and those upstream whose output has to be computed again for them."""
        running = set(names)
        for name in reversed(plan.steps):
            if name in running:
                feeds = plan.steps[name].feeds.values()
                running.update(feed.node for feed in feeds if feed.node not in self._nodes or not self._is_kept(feed))
        return running | set(plan.sources) if running & set(plan.sources) else running

    def _is_kept(self, port: Port) -> bool:
        return self._nodes[port.node].outputs[port.name].streams is not None

    def _inflow(
        self,
        plan: Plan,
        running: set[str],
        recording: Recording,
        with_shared: bool,
        also: Collection[Port] = (),
        played: Iterable[Arrival] | None = None,
    ) -> Generator[Arrival, None, None]:
        """One recording's kept outputs that feed the running nodes, in order of time, and then its sources' blocks."""
        feeds = {feed for name in running for feed in plan.steps[name].feeds.values()} | set(also)
        kept = [
            _pieces(port, blocks)
            for port in sorted(feeds)
            if port.node not in running
            for key, blocks in (self._nodes[port.node].outputs[port.name].streams or {}).items()
            if key[0] == recording.name or (with_shared and blocks[0].header.recording.shared)
        ]
        yield from heapq.merge(*kept, key=lambda arrival: arrival[1].times[0])
        if plan.sources[0] in running:
            yield from played or read_ahead(_read(plan, recording))

    def _fetch_large(self, plan: Plan, snapshot: Snapshot, time: float, progress: Progress) -> None:
        assert snapshot.recording
        if not (large := snapshot.partial):
            return
        reals = [plan.output(port) for port in large]
        running = self._with_unkept_feeds(plan, [real.node for real in reals if not self._is_kept(real)])
        snapshot.excerpt = time - EXCERPT_SECONDS, time + EXCERPT_SECONDS
        with closing(self._inflow(plan, running, snapshot.recording, True, reals)) as inflow:
            watched = (progress(0.0) or arrival for arrival in inflow)  # type: ignore[func-returns-value]
            for port, streams in capture(plan, large, watched, *snapshot.excerpt, running).items():
                if block := streams.get(snapshot.performer) or streams.get(""):
                    snapshot.blocks[port] = block


def _read(plan: Plan, recording: Recording) -> Generator[Arrival, None, None]:
    yield from arrivals(plan, [recording, *companions(plan)], BLOCK_FRAMES)


def _so_far(snapshot: Snapshot) -> Snapshot:
    """It spans what can be shown. Nodes that look ahead lag behind the source."""
    start, _, rate = snapshot.span
    ends = [float(block.times[-1]) for block in snapshot.blocks.values() if isinstance(block, Series)]
    return replace(snapshot, span=(start, min(ends, default=start), rate), unfinished=True)


def _stamp(value: object) -> object:
    """A parameter, or for a file also what changes when it is rewritten."""
    if isinstance(value, Path) and value.exists():
        return value, value.stat().st_mtime_ns, value.stat().st_size
    return value


def _signatures(plan: Plan, played: str) -> dict[str, str]:
    """For each node that is not a writer, a digest of everything that its output depends on."""
    signatures: dict[str, str] = {}
    for name, step in plan.steps.items():
        if not (step.type.is_writer or step.type.is_sender):
            feeds = [(key, signatures.get(feed.node), feed.name) for key, feed in sorted(step.feeds.items())]
            facts = step.type_name, [_stamp(value) for value in step.parameters.values()], feeds or played
            signatures[name] = hashlib.sha256(ascii(facts).encode()).hexdigest()
    return signatures


def _blank(plan: Plan, name: str) -> _Computed:
    kind = plan.steps[name].type
    return _Computed({port.name: _Output(SOURCE_BYTES if kind.is_source else PORT_BYTES) for port in kind.outputs})


def _keep(output: _Output, everything: list[_Output], block: Block) -> None:
    key = stream_key(block)
    start = output.spans[key][0] if key in output.spans else float(block.times[0])
    output.spans[key] = start, float(block.times[-1]), block.header.rate
    if output.streams is None:
        return
    output.streams.setdefault(key, []).append(block)
    output.size += sum(array.nbytes for array in block.arrays().values())
    if output.size > output.limit or sum(other.size for other in everything) > TOTAL_BYTES:
        output.streams, output.size = None, 0


def _pieces(port: Port, blocks: list[Block]) -> Iterator[tuple[Port, Block]]:
    for block in tuple(blocks):
        for start in range(0, len(block), BLOCK_FRAMES):
            yield port, block[start : start + BLOCK_FRAMES]
