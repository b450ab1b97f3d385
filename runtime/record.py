"""The record beside results: what made them and from what, and so whether they are still up to date."""

import hashlib
import json
import os
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from .blocks import Recording
from .outcome import Outcome
from .plan import Plan
from .results import Results

SUFFIX = ".record.json"


def fingerprint(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprints(files: Iterable[Path]) -> dict[Path, str]:
    """The SHA-256 of each file."""
    return {path: fingerprint(path) for path in files}


@cache
def own_version() -> str:
    return version("kinepatch")


def note_search(recording: Recording, folder: Path, suffix: str) -> None:
    """Record that a result depends on which files with this suffix a folder has, so that a new one outdates it."""
    search = {"folder": _place(folder), "suffix": suffix.lower()}
    recording.facts.setdefault("searched", []).append(search | {"sha256": _listing(**search)})


def _listing(folder: str, suffix: str) -> str:
    names = sorted(path.name for path in Path(folder).glob("*") if path.suffix.lower() == suffix)
    return hashlib.sha256(json.dumps(names).encode()).hexdigest()


def _finds_the_same(recorded: dict[str, Any]) -> bool:
    """Whether nothing that was looked for on behalf of a recording has appeared since."""
    return not any(map(os.path.exists, recorded.get("absent", ()))) and all(
        _listing(search["folder"], search["suffix"]) == search["sha256"] for search in recorded.get("searched", ())
    )


def signature(plan: Plan) -> str:
    """A digest of everything but the inputs that the results depend on, with the nodes' code and named files."""
    steps = {name: [step.type_name, _parameters(plan, name), step.feeds] for name, step in plan.steps.items()}
    code = sorted(fingerprints({step.type.file for step in plan.steps.values() if step.type.file}).values())
    named = [
        fingerprint(value)
        for step in plan.steps.values()
        for value in step.parameters.values()
        if isinstance(value, Path) and not step.type.is_source and value.is_file()
    ]
    return hashlib.sha256(json.dumps([own_version(), steps, code, named], sort_keys=True).encode()).hexdigest()


def _place(path: Path) -> str:
    return Path(os.path.normpath(path.absolute())).as_posix()


def _parameters(plan: Plan, name: str) -> dict[str, Any]:
    return {
        key: _place(value) if isinstance(value, Path) else value for key, value in plan.steps[name].parameters.items()
    }


def write_record(results: Results, plan: Plan, digest: str, recordings: Sequence[Recording], outcome: Outcome) -> None:
    """Add the record to these results. It is named after the first, as `solo.origin.record.json`, and appears last."""
    if not results.paths:
        return
    names = sorted(path.relative_to(results.folder) for path in results.paths)
    record = {
        "version": own_version(),
        "patch_name": plan.name,
        "patch": msgspec.to_builtins(plan.patch, enc_hook=str),
        "parameters": {name: _parameters(plan, name) for name in plan.steps},
        "signature": digest,
        "recordings": [
            {
                "name": recording.name,
                "label": recording.label,
                "path": recording.path and _place(recording.path),
                "files": [{"path": _place(path), "sha256": outcome.hashes[path]} for path in recording.files],
                **recording.facts,
                "notes": recording.notes,
            }
            for recording in recordings
        ],
        "frames": outcome.frames,
        "notes": outcome.recording.notes,
        "summary": outcome.tallies,
        "results": {name.as_posix(): fingerprint(results.settled(results.folder / name)) for name in names},
    }
    name = names[0].with_suffix(SUFFIX)
    if not outcome.recording.shared:
        _note_replacement(results.folder / name, outcome.recording)
    file = results.create_named(str(name))
    file.write(json.dumps(record, indent=2, ensure_ascii=False, default=str).encode(errors="backslashreplace") + b"\n")


def _note_replacement(path: Path, recording: Recording) -> None:
    """Tell the user if results of another file with the same name are being replaced."""
    for _, record in _readable([path]):
        with suppress(KeyError, IndexError, TypeError):
            if (earlier := record["recordings"][0]["path"]) and recording.path and earlier != _place(recording.path):
                # A new list, as the record holds the old one and must not depend on what was there before.
                recording.notes = [
                    *recording.notes,
                    f"Its results replace those of {earlier}, which has the same name.",
                ]


class EarlierResults:
    """The records in a results folder, from which a rerun learns what it need not do again."""

    def __init__(self, folder: Path, digest: str) -> None:
        self._folder, self._digest = folder, digest
        self._listings: dict[Path, list[str]] = {}

    def candidates(self, name: str) -> list[Path]:
        """The records that may be those of the recording of this name or, for no name, of a data set."""
        start = self._folder / f"{name}." if name else self._folder / "*"
        if start.parent not in self._listings:
            self._listings[start.parent] = sorted(path.name for path in start.parent.glob(f"*{SUFFIX}"))
        names = self._listings[start.parent]
        if name:
            names = names[bisect_left(names, start.name) : bisect_left(names, start.name[:-1] + "/")]
        return [start.parent / each for each in names]

    def reuse(self, outcome: Outcome, recordings: Sequence[Recording], candidates: Iterable[Path]) -> Outcome | None:
        """The outcome of an earlier run on these recordings, if its settings, inputs and results are all unchanged."""
        wanted = [[each.name, each.label, each.path and _place(each.path)] for each in recordings]
        for path, record in _readable(candidates):
            try:
                listed = [[each["name"], each["label"], each["path"]] for each in record["recordings"]]
                if (
                    record["signature"] != self._digest
                    or listed != wanted
                    or not all(map(_finds_the_same, record["recordings"]))
                ):
                    continue
                results = {self._folder / name: digest for name, digest in record["results"].items()}
                inputs = {Path(file["path"]): file["sha256"] for each in record["recordings"] for file in each["files"]}
                if all(file.is_file() and fingerprint(file) == digest for file, digest in (results | inputs).items()):
                    outcome.recording.notes = list(map(str, record["notes"]))
                    return Outcome(
                        outcome.recording, [*results, path], "", int(record["frames"]), True, record["summary"]
                    )
            except (KeyError, TypeError, ValueError, AttributeError, OSError):
                continue  # Not a sound record, so the work is done again.
        return None


def without_results(recordings: list[Recording], inputs: Sequence[Path], folder: Path, patch: str) -> list[Recording]:
    """Leave out movement that earlier runs wrote into a results folder, which the search of the inputs came across.

    An input that is itself in the results folder keeps what other patches wrote.
    """
    top, given = Path(_place(folder)), {Path(_place(path)) for path in inputs}
    places = [each.path and Path(_place(each.path)) for each in recordings]
    inside = {place.parent for place in places if place and place.is_relative_to(top)}
    chained = not given or any(path.is_relative_to(top) for path in given)
    written = set[Path]()
    for path, record in _readable(path for parent in inside for path in parent.glob(f"*{SUFFIX}")):
        with suppress(KeyError, TypeError):
            if record["patch_name"] == patch or not chained:
                written.update(path.parent / Path(name).name for name in record["results"])
    written -= given
    return [each for each, place in zip(recordings, places, strict=True) if place not in written] or recordings


def _readable(paths: Iterable[Path]) -> Iterator[tuple[Path, Any]]:
    for path in paths:
        try:
            yield path, json.loads(path.read_bytes())
        except (OSError, ValueError, RecursionError):
            continue
