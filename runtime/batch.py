"""Running a plan over recordings: each on its own, then the nodes that need them all."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from .blocks import Block, Recording
from .errors import KinepatchError, explain
from .executor import Executor
from .live import LiveRun
from .patch import Port
from .plan import Plan
from .playback import Progress, companions, list_recordings, play
from .record import fingerprints, write_record
from .results import Results, file_identity


@dataclass
class Outcome:
    """What became of one recording, or of the step over all of them."""

    recording: Recording
    written: list[Path] = field(default_factory=list)
    error: str = ""
    frames: int = 0
    hashes: dict[Path, str] = field(default_factory=dict)
    handed_on: list[tuple[Port, Block]] = field(default_factory=list)
    """The blocks that the nodes over the whole data set are waiting for."""


@dataclass
class Batch:
    """A plan, and how it is to be run."""

    plan: Plan
    folder: Path
    frames: int | None = None
    realtime: bool = False
    jobs: int = 1
    _protected: set[tuple[int, int] | None] = field(default_factory=set)

    def run(self, inputs: Sequence[Path] = (), progress: Progress = lambda _: None) -> list[Outcome]:
        """Run every recording. One that fails has an error and no results, and the others go on."""
        recordings = list_recordings(self.plan, inputs)
        read = [*self.plan.files, *self._parameter_files(), *(each.path for each in recordings if each.path)]
        self._protected = {file_identity(path) for path in read}
        if self.jobs > 1 and len(recordings) > 1:
            outcomes = list(self._in_processes(recordings, progress))
        else:
            outcomes = [
                self._run_one(recording, lambda share, done=done: progress((done + share) / len(recordings)))  # type: ignore[misc]
                for done, recording in enumerate(recordings)
            ]
        sound = [outcome for outcome in outcomes if not outcome.error]
        if sound and self.plan.after_data_set():
            outcomes.append(self._run_data_set(sound))
        return outcomes

    def run_live(self, inputs: Sequence[Path], started: Callable[[LiveRun], object]) -> Outcome:
        """Run a live plan until it is stopped, through the `LiveRun` that `started` is given."""
        with Results(self.folder, map(file_identity, [*self.plan.files, *self._parameter_files(), *inputs])) as results:
            live = LiveRun(self.plan, inputs, results)
            started(live)
            live.run()
            hashes = fingerprints([path for recording in live.recordings for path in recording.files])
            write_record(results, live.plan, live.recordings, hashes)
            return Outcome(next(iter(live.recordings), Recording("live")), results.commit(), frames=live.frames)

    def _parameter_files(self) -> list[Path]:
        return [
            value for step in self.plan.steps.values() for value in step.parameters.values() if isinstance(value, Path)
        ]

    def _in_processes(self, recordings: list[Recording], progress: Progress) -> Iterator[Outcome]:
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        pool = ProcessPoolExecutor(min(self.jobs, len(recordings)), get_context("spawn"), _use_one_thread)
        try:
            for done, outcome in enumerate(pool.map(self._run_one, recordings), 1):
                progress(done / len(recordings))
                yield outcome
        finally:
            pool.shutdown(cancel_futures=True)

    def _run_one(self, recording: Recording, progress: Progress = lambda _: None) -> Outcome:
        plan, outcome = self.plan, Outcome(recording)
        late = plan.after_data_set()
        try:
            with Results(self.folder, self._protected) as results, ThreadPoolExecutor(1) as hasher:
                recordings = [recording, *companions(plan)]
                known = [each.path for each in recordings if each.path and each.path.is_file()]
                hashing = hasher.submit(fingerprints, known)
                executor = Executor(plan, plan.steps.keys() - late, results)
                for port in {
                    feed for name in late for feed in plan.steps[name].feeds.values() if feed.node not in late
                }:
                    executor.watch(port, lambda block, port=port: outcome.handed_on.append((port, block)))  # type: ignore[misc]
                outcome.frames = play(plan, executor, recordings, self.frames, self.realtime, progress)
                others = [path for each in recordings for path in each.files if path not in known]
                outcome.hashes = hashing.result() | fingerprints(others)
                write_record(results, plan, recordings, outcome.hashes)
                outcome.written = results.commit()
        except (KinepatchError, OSError) as error:
            return Outcome(recording, error=explain(error))
        return outcome

    def _run_data_set(self, outcomes: list[Outcome]) -> Outcome:
        whole = Outcome(Recording("all recordings", shared=True))
        try:
            with Results(self.folder, self._protected) as results:
                late = self.plan.after_data_set()
                executor, made = Executor(self.plan, late, results), {}
                for port in (Port(name, output.name) for name in late for output in self.plan.steps[name].type.outputs):
                    executor.watch(port, lambda b: made.update({id(b.header.recording): b.header.recording}))
                for outcome in outcomes:
                    for port, block in outcome.handed_on:
                        executor.push(port, block)
                    outcome.handed_on.clear()
                    whole.hashes |= outcome.hashes
                executor.finish()
                for text in (text for recording in made.values() if recording.shared for text in recording.notes):
                    whole.recording.note(text)
                later = {path for outcome in outcomes for path in outcome.recording.files} - whole.hashes.keys()
                whole.hashes |= fingerprints(sorted(later))
                write_record(results, self.plan, [outcome.recording for outcome in outcomes], whole.hashes)
                whole.written = results.commit()
        except (KinepatchError, OSError) as error:
            whole.error = explain(error)
        return whole


def _use_one_thread() -> None:
    """The processes already fill the cores."""
    for library in ("NUMBA_NUM_THREADS", "POLARS_MAX_THREADS"):
        os.environ[library] = "1"
