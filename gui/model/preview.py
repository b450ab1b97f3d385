"""Computing what the editor shows. Outputs are kept, so that an edit reruns only what lies downstream of it."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

from ...nodes.comparison.summaries import Summaries
from ...nodes.music.timing import Timing, video_timing
from ...nodes.ports import Series
from ...runtime.blocks import Block, Recording
from ...runtime.engine.executor import Executor
from ...runtime.engine.playback import Progress, find_takes, note_video_offset
from ...runtime.errors import KinepatchError
from ...runtime.patch import Port
from ...runtime.plan import Plan
from ...runtime.results import Results
from ...runtime.sheets import patch_columns, typed_cells
from ...runtime.wording import named
from . import kept
from .take import Take

EXCERPT_SECONDS = 10.0
INTERIM_SECONDS, _INTERIM_SHARE = 0.4, 0.05
"""Results so far are shown this often, or after this share of the time spent: more results take longer to show."""
OTHER_TAKES_BYTES = 400_000_000


@dataclass
class TakeRow:
    """What is known of a take, for the table of them all."""

    cells: dict[str, str]
    error: str = ""
    summaries: Summaries | None = None


@dataclass
class Snapshot:
    """The state of a patch on one take, for the window to show."""

    takes: dict[str, TakeRow] = field(default_factory=dict)
    recording: Recording | None = None
    performers: list[str] = field(default_factory=list)
    performer: str = ""
    span: tuple[float, float, float] = (0.0, 0.0, 100.0)
    micros_per_frame: dict[str, float] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    causes: dict[str, BaseException | None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """What the nodes that ran last had to say about the take."""
    blocks: dict[Port, Block] = field(default_factory=dict)
    glimpses: dict[Port, list[Block]] = field(default_factory=dict)
    """For the nodes' small pictures: the consecutive blocks of every ordinary node's output, where they are at hand."""
    files: dict[str, bytes] = field(default_factory=dict)
    """What the writer that was asked for would write."""
    video: Timing | None = None
    """Set if the take was read from a video."""
    by_performer: dict[str, dict[Port, Block]] = field(default_factory=dict)
    """For a video, whose picture shows them all: each performer's blocks."""
    unfinished: bool = False
    """Whether the work goes on, so that the blocks cover only the take's start, or the playhead's surroundings."""
    partial: list[Port] = field(default_factory=list)
    """The ports whose block covers only the times of `excerpt`."""
    excerpt: tuple[float, float] = (-inf, inf)
    computed: set[str] = field(default_factory=set)
    """The nodes that had to run."""


class Preview:
    """Runs plans without their writers, as `kinepatch run` does: each take alone, and then what waits for them all."""

    def __init__(self) -> None:
        self._takes: dict[str, Take] = {}
        self._over_all = kept.Kept()
        self._found: list[Recording] = []
        self._listed: list[Recording] = []
        """The same, with their columns."""
        self._notes: list[str] = []
        self._made_from: dict[str, object] = {}
        """What the list of takes, their columns and the results over all of them were last made from."""

    def close(self) -> None:
        """Stop reading."""
        for take in self._takes.values():
            take.close()

    def look(
        self,
        plan: Plan,
        ports: Collection[Port] = (),
        take: str = "",
        performer: str = "",
        time: float = 0.0,
        progress: Progress = lambda _: None,
        interim: Callable[[Snapshot], None] = lambda _: None,
        writer: str = "",
    ) -> Snapshot:
        """Bring every node up to date, and fetch what these outputs carry.

        While a take is slow to be read or computed, or others are still to come, `interim` is given the results so far.
        """
        if not plan.sources or plan.is_live:
            return Snapshot()
        started = perf_counter()
        due = started + INTERIM_SECONDS

        def report(share: float) -> None:
            nonlocal due
            progress(share)
            if (shown.reading or len(self._takes) > 1) and perf_counter() >= due:
                interim(_so_far(self._described(plan, ports, shown, performer)))
                due = perf_counter() + max(INTERIM_SECONDS, _INTERIM_SHARE * (perf_counter() - started))

        try:
            signatures = kept.signatures(plan)
            shown = self._choose(plan, take, [signatures[name] for name in plan.sources])
            if not plan.after_data_set() and (near := shown.first_look(plan, signatures, ports, time)):
                early = replace(self._described(plan, ports, shown, performer), unfinished=True)
                early.blocks |= {port: _spanning(block, early) for port, block in _own(near, early.performer)}
                interim(early)
            computed = self._update(plan, signatures, shown, report)
            snapshot = replace(self._described(plan, ports, shown, performer), computed=computed)
        except (KinepatchError, OSError) as error:
            return Snapshot(errors={plan.sources[0]: str(error)})
        if writer in plan.steps:
            self._write(plan, writer, shown, snapshot, progress)
        if snapshot.partial:
            time = min(max(time, snapshot.span[0]), snapshot.span[1])
            snapshot.excerpt = time - EXCERPT_SECONDS, time + EXCERPT_SECONDS
            excerpts = shown.excerpts(plan, snapshot.partial, snapshot.excerpt, progress)
            snapshot.blocks.update(_own(excerpts, snapshot.performer))
        return snapshot

    def _write(self, plan: Plan, writer: str, shown: Take, snapshot: Snapshot, progress: Progress) -> None:
        """Run one writer on what is kept, into a folder that is gone afterwards."""
        waiting, feeds = plan.after_data_set(), set(plan.steps[writer].feeds.values())
        takes = [self._takes[each.name] for each in self._listed] if writer in waiting else [shown]
        failures = {take.recording.name: error for take in takes if (error := take.error(plan.upstream([writer])))}
        with TemporaryDirectory() as folder, Results(Path(folder)) as results:
            results.inputs = [take.recording for take in takes if take.recording.name not in failures]
            results.failures, notes = failures, [(each, list(each.notes)) for each in results.inputs]
            executor = Executor(plan, [writer], results, lambda error: snapshot.errors.update({writer: error.reason}))
            for take in (take for take in takes if take.recording.name not in failures):
                executor.feed(take.handing_on(plan, [feed for feed in feeds if feed.node not in waiting], progress))
            executor.feed(self._over_all.arrivals(feeds))
            executor.finish()
            if writer not in snapshot.errors:
                snapshot.files = {name: file.read_bytes() for name, file in results.staged().items()}
        for recording, before in notes:  # Or the next page would quote this one's.
            recording.notes[:] = before

    def _has_changed(self, what: str, made_from: object) -> bool:
        return self._made_from.get(what) != made_from

    def _list(self, plan: Plan) -> None:
        """Search for takes and read their sheet, if there may be anything new."""
        source = {key: kept.stamp(value) for key, value in plan.steps[plan.sources[0]].parameters.items()}
        columns = source.pop("sheet", None), typed_cells(plan.patch), source
        if self._has_changed("takes", source):
            self._found, self._made_from["takes"] = find_takes(plan), source
        if self._has_changed("columns", columns):
            cells, self._notes = patch_columns(plan, self._found)
            self._listed = [replace(each, columns=each.columns | cells.get(each.name, {})) for each in self._found]
            self._made_from["columns"] = columns

    def _choose(self, plan: Plan, name: str, sources: list[str]) -> Take:
        """Keep the takes that are needed and up to date, with the one to show first."""
        self._list(plan)
        shown = next((each for each in self._listed if each.name == name), self._listed[0])
        earlier, self._takes = self._takes, {}
        for listed in [shown, *self._listed] if plan.after_data_set() else [shown]:
            if listed.name not in self._takes:
                note_video_offset(plan, listed)
                is_current = listed.name in earlier and earlier[listed.name].is_current(listed, sources)
                take = self._takes[listed.name] = earlier.pop(listed.name) if is_current else Take(listed, sources)
                take.recording.columns, take.recording.facts.video_offset = listed.columns, listed.facts.video_offset
        for take in earlier.values():
            take.close()
        return self._takes[shown.name]

    def _update(self, plan: Plan, signatures: dict[str, str], shown: Take, progress: Progress) -> set[str]:
        waiting = plan.after_data_set()
        early = {name: key for name, key in signatures.items() if name not in waiting}
        late = {name: key for name, key in signatures.items() if name in waiting}
        handed_on = {feed for name in late for feed in plan.steps[name].feeds.values() if feed.node in early}
        takes = [self._takes[each.name] for each in self._listed if each.name in self._takes]
        made_from = [(take, take.recording.columns, take.recording.facts.video_offset) for take in takes]
        if self._has_changed("all", made_from):
            self._over_all, self._made_from["all"] = kept.Kept(), made_from
        self._over_all.follow(late)
        computed, needed = set[str](), {port.node for port in handed_on}
        for place, take in enumerate(self._takes.values()):
            wanted = early.keys() if take is shown else needed
            ran = take.update(plan, early, wanted, lambda share, place=place: progress((place + share) / len(takes)))  # type: ignore[misc]
            if ran and take is not shown:
                self._make_room(shown, needed)
            computed |= ran
        if stale := late.keys() - self._over_all.nodes.keys():
            feeding = plan.upstream(needed)
            sound = [take for take in takes if not take.error(feeding)]
            computed |= self._over_data_set(plan, stale, handed_on, sound, progress)
        return computed

    def _over_data_set(
        self, plan: Plan, running: set[str], handed_on: set[Port], takes: list[Take], progress: Progress
    ) -> set[str]:
        feeds: set[Port] = set()
        for name in filter(running.__contains__, reversed(plan.steps)):
            for feed in plan.steps[name].feeds.values():
                feeds.add(feed) if feed in handed_on or self._over_all.has(feed) else running.add(feed.node)
        executor = self._over_all.executor(plan, running)
        for take in takes:
            executor.feed(take.handing_on(plan, feeds & handed_on, progress))
        executor.feed(self._over_all.arrivals(feed for feed in feeds if feed.node not in running))
        self._over_all.finish(executor, sum(take.frames for take in takes))
        return running

    def _make_room(self, shown: Take, needed: Collection[str]) -> None:
        """Of the takes that are not shown, drop the largest results that can be done without."""
        spare = [
            (computed.size, name, take)
            for take in self._takes.values()
            for name, computed in take.kept.nodes.items()
            if take is not shown and name not in needed and not computed.error
        ]
        if (total := sum(size for size, _, _ in spare)) > OTHER_TAKES_BYTES:
            for size, name, take in sorted(spare, key=lambda each: -each[0]):
                if total > OTHER_TAKES_BYTES / 2 and name in take.kept.nodes:
                    take.kept.drop(name)
                    total -= size

    def _rows(self) -> Iterator[tuple[str, TakeRow]]:
        for listed in self._listed:
            take = self._takes.get(listed.name)
            outputs = (output for each in take.kept.nodes.values() for output in each.outputs.values()) if take else ()
            firsts = (blocks[0] for output in outputs for blocks in (output.streams or {}).values())
            summaries = next((block for block in firsts if isinstance(block, Summaries)), None)
            yield listed.name, TakeRow(listed.columns, take.error(take.kept.nodes) if take else "", summaries)

    def _described(self, plan: Plan, ports: Collection[Port], take: Take, performer: str) -> Snapshot:
        """A new snapshot of a take, from what is kept."""
        recording, nodes = take.recording, take.kept.nodes | self._over_all.nodes
        snapshot = Snapshot(dict(self._rows()), recording, notes=[*recording.notes, *self._notes])
        if self._over_all.nodes and (failed := [name for name, row in snapshot.takes.items() if row.error]):
            snapshot.notes.append(f"Left out, as they failed: {named(failed)}.")
        for name in filter(nodes.__contains__, plan.steps):  # A cause comes before the failures that follow.
            computed = nodes[name]
            if computed.micros_per_frame:
                snapshot.micros_per_frame[name] = computed.micros_per_frame
            if computed.error:
                snapshot.errors[name], snapshot.causes[name] = computed.error, computed.cause
        played = next(iter(nodes[plan.sources[0]].outputs.values())).spans
        spans = {key[1]: span for key, span in played.items() if key[0] == recording.name}
        snapshot.performers = list(spans)
        snapshot.performer = performer if performer in spans else next(iter(spans), "")
        snapshot.span = spans.get(snapshot.performer, snapshot.span)
        reals = {port: plan.output(port) for port in ports}
        outputs = {port: each for port, real in reals.items() if (each := take.kept.output(real))}
        snapshot.partial = [port for port, output in outputs.items() if output.is_large]
        outputs |= {port: each for port, real in reals.items() if (each := self._over_all.output(real))}
        whole = {port: output for port, output in outputs.items() if port not in snapshot.partial}

        def blocks(name: str) -> dict[Port, Block]:
            return {port: block for port, output in whole.items() if (block := output.whole(recording.name, name))}

        snapshot.blocks = blocks(snapshot.performer)
        for name, computed in nodes.items():
            for key, output in computed.outputs.items():
                if found := output.blocks(recording.name, snapshot.performer):
                    snapshot.glimpses[Port(name, key)] = list(found)
        if recording.facts.format == "video" and spans:
            snapshot.video = video_timing(recording)
            snapshot.by_performer = {name: blocks(name) for name in spans}
        return snapshot


def _own(excerpts: dict[Port, dict[str, Block]], performer: str) -> Iterator[tuple[Port, Block]]:
    return ((port, block) for port, streams in excerpts.items() if (block := streams.get(performer) or streams.get("")))


def _spanning(block: Block, snapshot: Snapshot) -> Block:
    """With a missing item at each end of the take, so that a plot keeps its axis and its zoom."""
    ends = np.array(snapshot.span[:2])
    parts = [block.blank(ends[ends < block.times[0]]), block, block.blank(ends[ends > block.times[-1]])]
    return Block.join(parts) if isinstance(block, Series) else block


def _so_far(snapshot: Snapshot) -> Snapshot:
    """It spans what can be shown. Nodes that look ahead lag behind the source."""
    start, _, rate = snapshot.span
    ends = [float(block.times[-1]) for block in snapshot.blocks.values() if isinstance(block, Series)]
    return replace(snapshot, span=(start, min(ends, default=start), rate), unfinished=True)
