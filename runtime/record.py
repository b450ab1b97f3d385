"""The record that is written beside results: what made them, and from what."""

import hashlib
import json
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import msgspec

from .blocks import Recording
from .plan import Plan
from .results import Results


def fingerprints(files: Sequence[Path]) -> dict[Path, str]:
    """The SHA-256 of each file."""
    found = {}
    for path in files:
        with path.open("rb") as file:
            found[path] = hashlib.file_digest(file, "sha256").hexdigest()
    return found


def write_record(results: Results, plan: Plan, recordings: Sequence[Recording], hashes: dict[Path, str]) -> None:
    """Add the record to these results. It is named after the first: `solo.origin.record.json`."""
    if not results.paths:
        return
    names = sorted(path.relative_to(results.folder) for path in results.paths)
    record = {
        "version": version("kinepatch"),
        "patch_name": plan.name,
        "patch": msgspec.to_builtins(plan.patch, enc_hook=str),
        "parameters": {name: step.parameters for name, step in plan.steps.items()},
        "recordings": [
            {
                "name": recording.name,
                "files": [{"path": path.as_posix(), "sha256": hashes[path]} for path in recording.files],
                **recording.facts,
                "notes": recording.notes,
            }
            for recording in recordings
        ],
        "results": [name.name for name in names],
    }
    file = results.create_named(str(names[0].with_suffix(".record.json")))
    file.write(json.dumps(record, indent=2, ensure_ascii=False, default=str).encode(errors="backslashreplace") + b"\n")
