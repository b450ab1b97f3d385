"""Running a plan over recordings: each on its own, then the nodes that need them all."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from .blocks import Block, Recording
from .corpus import corpus_rows, match_sheet
from .errors import KinepatchError, explain
from .executor import Executor
from .files import remove_leftovers
from .live import LiveRun
from .methods import methods_text
from .outcome import Outcome
from .patch import Port
from .plan import Plan
from .playback import Progress, companions, list_recordings, play
from .record import EarlierResults, fingerprints, signature, without_results, write_record
from .results import Identity, Results, file_identity
from .spreading import on_cluster, on_cores
from .spreadsheets import table_bytes

Task = tuple[Recording, list[Path]]
"""A recording, and the records that may show its results to be up to date."""


@dataclass
class Batch:
    """A plan, and how it is to be run."""

    plan: Plan
    folder: Path
    frames: int | None = None
    realtime: bool = False
    jobs: int = 1
    """Processes. 0 means one for each core, if there is enough to do."""
    scheduler: str = ""
    sheet: Path | None = None
    force: bool = False
    """Whether to redo a corpus's results that are up to date."""
    top: Path | None = None
    """The results folder of the sweep that this run is a part of."""
    rows: list[dict[str, Any]] = field(default_factory=list)
    """The corpus table of the last run."""

    def run(self, inputs: Sequence[Path] = (), progress: Progress = lambda _: None) -> list[Outcome]:
        """Run every recording. One that fails has an error and no results, and the others go on."""
        plan = self.plan
        if self.folder.is_file():
            raise KinepatchError(f"{self.folder} is a file, so it cannot be the results folder.")
        recordings = without_results(list_recordings(plan, inputs), inputs, self.top or self.folder, plan.name)
        own_columns, notes = match_sheet(self.sheet, recordings) if self.sheet else ({}, [])
        work = self._work([each.path for each in recordings if each.path])
        sends = self.realtime or any(step.type.is_sender for step in plan.steps.values())
        resumes = len(recordings) > 1 and all(each.path for each in recordings) and not (self.force or sends)
        earlier, whole = EarlierResults(self.folder, work.digest), Outcome(Recording("all recordings", shared=True))
        if resumes and plan.after_data_set() and (found := earlier.reuse(whole, recordings, earlier.candidates(""))):
            outcomes, whole = [Outcome(each, reused=True) for each in recordings], found
        else:
            alone = resumes and not plan.after_data_set()
            outcomes = self._spread(
                work, [(each, earlier.candidates(each.name) if alone else []) for each in recordings], progress
            )
            _refuse_clashes(outcomes)
            sound = [outcome for outcome in outcomes if not outcome.error]
            if not sound:
                return outcomes
            if plan.after_data_set():
                work.over_data_set(sound, whole, {o.recording.name: o.error for o in outcomes if o.error})
        self.rows = corpus_rows([*outcomes, whole], own_columns)
        whole.recording.notes += notes
        if not whole.error and any(outcome.written for outcome in (*outcomes, whole)):
            self._write_overview(work, outcomes, whole)
        return [*outcomes, whole]

    def run_live(self, inputs: Sequence[Path], started: Callable[[LiveRun], object]) -> Outcome:
        """Run a live plan until it is stopped, through the `LiveRun` that `started` is given."""
        with Results(self.folder, self._work(inputs).protected) as results:
            live = LiveRun(self.plan, inputs, results)
            started(live)
            live.run()
            outcome = Outcome(next(iter(live.recordings), Recording("live")), frames=live.frames)
            outcome.hashes = fingerprints(path for recording in live.recordings for path in recording.files)
            write_record(results, live.plan, signature(live.plan), live.recordings, outcome)
            outcome.written = results.commit()
            return outcome

    def _work(self, inputs: Sequence[Path]) -> "_Work":
        named = (v for step in self.plan.steps.values() for v in step.parameters.values() if isinstance(v, Path))
        protected = {file_identity(path) for path in (*self.plan.files, *named, *inputs, *filter(None, [self.sheet]))}
        folder = self.folder.absolute() if self.scheduler else self.folder
        return _Work(self.plan, signature(self.plan), folder, self.frames, self.realtime, protected)

    def _spread(self, work: "_Work", tasks: list[Task], progress: Progress) -> list[Outcome]:
        def lost(task: Task) -> Outcome:
            return Outcome(task[0], error=f"{task[0].path or task[0].name}: the process that was working on it died.")

        if not self.scheduler:
            return on_cores(work.on_recording, tasks, self.jobs, progress, lost)
        for recording, records in tasks:  # The workers have other working folders.
            recording.path, records[:] = recording.path and recording.path.absolute(), map(Path.absolute, records)
        return on_cluster(work.on_recording, tasks, self.scheduler, progress, lost)

    def _write_overview(self, work: "_Work", outcomes: list[Outcome], whole: Outcome) -> None:
        """The methods paragraph and, for a corpus, its table."""
        name = self.plan.name
        with Results(self.folder, work.protected) as results:
            text = methods_text(self.plan, sum(not outcome.error for outcome in outcomes))
            results.create_named(f"{name}.methods.txt").write(text.encode(errors="replace"))
            if (len(outcomes) > 1 or self.sheet) and any(outcome.written for outcome in outcomes):
                results.create_named(f"{name}.corpus.csv").write(table_bytes(self.rows))
            whole.written += results.commit()
        remove_leftovers(path for outcome in (*outcomes, whole) for path in outcome.written)


@dataclass
class _Work:
    """All that a process needs to run recordings."""

    plan: Plan
    digest: str
    folder: Path
    frames: int | None
    realtime: bool
    protected: set[Identity | None]

    def on_recording(self, task: Task, progress: Progress = lambda _: None) -> Outcome:
        (recording, records), plan = task, self.plan
        outcome, late = Outcome(recording), plan.after_data_set()
        try:
            recordings = [recording, *companions(plan)]
            if reused := EarlierResults(self.folder, self.digest).reuse(outcome, recordings, records):
                return reused
            with Results(self.folder, self.protected) as results, ThreadPoolExecutor(1) as hasher:
                results.inputs = recordings
                known = [each.path for each in recordings if each.path and each.path.is_file()]
                hashing = hasher.submit(fingerprints, known)
                executor = Executor(plan, plan.steps.keys() - late, results)
                for port in {
                    feed for name in late for feed in plan.steps[name].feeds.values() if feed.node not in late
                }:
                    executor.watch(port, partial(_hand_on, outcome, port))
                outcome.frames = play(plan, executor, recordings, self.frames, self.realtime, progress)
                outcome.hashes = hashing.result()
                self._commit(results, recordings, outcome)
        except (KinepatchError, OSError) as error:
            return Outcome(recording, error=explain(error))
        return outcome

    def over_data_set(self, outcomes: list[Outcome], whole: Outcome, failures: dict[str, str]) -> None:
        plan, late, made = self.plan, self.plan.after_data_set(), dict[int, Recording]()
        try:
            with Results(self.folder, self.protected) as results:
                results.inputs, results.failures = [outcome.recording for outcome in outcomes], failures
                executor = Executor(plan, late, results)
                for port in (Port(name, output.name) for name in late for output in plan.steps[name].type.outputs):
                    executor.watch(
                        port, lambda block: made.update({id(block.header.recording): block.header.recording})
                    )
                for outcome in outcomes:
                    for port, block in outcome.handed_on:
                        executor.push(port, block)
                    outcome.handed_on.clear()
                    whole.hashes |= outcome.hashes
                executor.finish()
                for text in (text for recording in made.values() if recording.shared for text in recording.notes):
                    whole.recording.note(text)
                self._commit(results, [outcome.recording for outcome in outcomes], whole)
        except (KinepatchError, OSError) as error:
            whole.error = explain(error)

    def _commit(self, results: Results, recordings: list[Recording], outcome: Outcome) -> None:
        outcome.hashes |= fingerprints({path for each in recordings for path in each.files} - outcome.hashes.keys())
        outcome.tallies = results.tallies
        write_record(results, self.plan, self.digest, recordings, outcome)
        outcome.written = results.commit()


def _refuse_clashes(outcomes: list[Outcome]) -> None:
    """Fail recordings whose results got one name, such as `duet.A` and performer A of `duet`, and remove those."""
    writers: dict[Path, list[Outcome]] = {}
    for outcome in outcomes:
        for path in outcome.written:
            writers.setdefault(path, []).append(outcome)
    for path, rivals in writers.items():
        if len(rivals) > 1:
            names = " and ".join(str(each.recording.path or each.recording.name) for each in rivals)
            for outcome in rivals:
                for written in outcome.written:
                    written.unlink(missing_ok=True)
                outcome.error = outcome.error or f"{names} both give {path}. Rename one of them."
                outcome.written, outcome.tallies, outcome.reused = [], {}, False


def _hand_on(outcome: Outcome, port: Port, block: Block) -> None:
    outcome.handed_on.append((port, block))
