"""Computing results, in whichever process: one recording's, or those over a data set. The files are only staged."""

import json
import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from ..blocks import Block, Facts, Recording
from ..engine.executor import Executor
from ..engine.playback import Progress, companions, play
from ..engine.threads import pool
from ..errors import KinepatchError, explain
from ..files import Identity
from ..patch import Port
from ..plan import Plan
from ..results import Results
from ..wording import counted
from .handed_on import HandedOn
from .outcome import Outcome
from .record import SUFFIX, Record, about_plan, fingerprints, record_bytes, record_name

Task = tuple[Recording, dict[Path, Record]]
"""A recording, and the records that may show its results to be up to date."""


@dataclass
class Work:
    """All that a process needs to run recordings."""

    plan: Plan
    digest: str
    folder: Path
    staging: Path
    protected: Collection[Identity | None]
    frames: int | None = None
    realtime: bool = False
    early_digest: str = ""
    """Of the steps on each recording, if others wait for the whole data set."""

    def __post_init__(self) -> None:
        self._about = about_plan(self.plan, self.digest)

    def on_recording(self, task: Task, progress: Progress = lambda _: None) -> Outcome:
        recording, earlier = task
        try:
            recordings = [recording, *companions(self.plan)]
            for path, record in earlier.items():
                if not self.early_digest:
                    if record.signature == self.digest and record.is_current(path, recordings):
                        return record.outcome(path)
                elif outcome := self._resumed(path, record, recordings):
                    return outcome
            return self._compute(recordings, progress)
        except (KinepatchError, OSError) as error:
            return Outcome(recording, error=explain(error))

    def _resumed(self, path: Path, record: Record, recordings: list[Recording]) -> Outcome | None:
        """A take's earlier results, staged again as a part of the new data set."""
        kept, recording = record.handed_on, recordings[0]
        if not (kept and kept.signature == self.early_digest and record.is_current(path, recordings)):
            return None
        outcome = Outcome(recording, frames=record.frames, reused=True)
        try:
            outcome.handed_on = kept.restored(self.plan, recording)
            facts = [msgspec.convert(each, Facts) for each in json.loads(path.read_bytes())["recordings"]]
        except (KeyError, ValueError):  # The record is damaged.
            return None
        for each, was, found in zip(recordings, record.recordings, facts, strict=True):
            each.facts, each.notes, each.settled = found, was.notes, was.settled
            each.files = [Path(file.path) for file in was.files]
            outcome.hashes |= {Path(file.path): file.sha256 for file in was.files}
        with Results(self.folder, self.protected, self.staging) as results:
            results.tallies = record.summary
            for name in record.results:
                with (record.root(path) / name).open("rb") as file:
                    shutil.copyfileobj(file, results.create_named(name))
            self.stage(results, recordings, outcome, handed_on=msgspec.to_builtins(kept))
        return outcome

    def _compute(self, recordings: list[Recording], progress: Progress) -> Outcome:
        plan, late, outcome = self.plan, self.plan.after_data_set(), Outcome(recordings[0])
        known = [each.path for each in recordings if each.path and each.path.is_file()]
        stamps = {path: _stamp(path) for path in known}

        def stamping(share: float) -> None:
            """A source or a node names the further files that it reads once it has opened them."""
            stamps.update({path: _stamp(path) for each in recordings for path in each.files if path not in stamps})
            progress(share)

        with Results(self.folder, self.protected, self.staging) as results:
            results.inputs, hashing = recordings, pool().submit(fingerprints, known)
            executor = Executor(plan, plan.steps.keys() - late, results)
            for port in {feed for name in late for feed in plan.steps[name].feeds.values() if feed.node not in late}:
                executor.watch(port, partial(_hand_on, outcome, port))
            outcome.frames = play(plan, executor, recordings, self.frames, self.realtime, stamping)
            outcome.hashes = hashing.result()
            is_small = outcome.handed_on and all(block.is_small for _, block in outcome.handed_on)
            kept = {"handed_on": HandedOn.of(self.early_digest, outcome.handed_on)} if is_small else {}
            self.stage(results, recordings, outcome, **msgspec.to_builtins(kept))
        if changed := next((path for path, stamp in stamps.items() if _stamp(path) != stamp), None):
            raise KinepatchError(f"{changed} changed while it was being read. Run again once it is complete.")
        return outcome

    def over_data_set(self, outcomes: Sequence[Outcome], whole: Outcome) -> None:
        plan, late, made = self.plan, self.plan.after_data_set(), dict[int, Recording]()
        sound = [outcome for outcome in outcomes if not outcome.error]
        with Results(self.folder, self.protected, self.staging) as results:
            results.inputs = [outcome.recording for outcome in sound]
            results.failures = {outcome.recording.name: outcome.error for outcome in outcomes if outcome.error}
            executor = Executor(plan, late, results)
            for port in (Port(name, output.name) for name in late for output in plan.steps[name].type.outputs):
                executor.watch(port, lambda block: made.update({id(block.header.recording): block.header.recording}))
            for outcome in sound:
                executor.feed(outcome.handed_on)
                outcome.handed_on.clear()
                whole.hashes |= outcome.hashes
            executor.finish()
            for text in (text for recording in made.values() if recording.shared for text in recording.notes):
                whole.recording.note(text)
            parts = [name for outcome in sound for name in outcome.staged if name.endswith(SUFFIX)]
            self.stage(results, results.inputs, whole, parts=parts, failures=results.failures)

    def stage(self, results: Results, recordings: Sequence[Recording], outcome: Outcome, **more: Any) -> None:
        """Give the outcome its files and, last of them, their record."""
        outcome.hashes |= fingerprints({path for each in recordings for path in each.files} - outcome.hashes.keys())
        outcome.tallies, outcome.staged = results.tallies, results.staged()
        outcome.error = " ".join(f"{counted(n, 'frame')} went unrecorded: {why}" for why, n in results.lost.items())
        if results.lasting:
            more["lasting"] = list(results.lasting)
        if outcome.staged:
            record = record_bytes(self._about, recordings, outcome, **more)
            results.create_named(record_name(outcome.staged)).write(record)
            outcome.staged = results.staged()


def _stamp(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _hand_on(outcome: Outcome, port: Port, block: Block) -> None:
    outcome.handed_on.append((port, block))
