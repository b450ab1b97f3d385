"""What a run tells its user at the end."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from .batch import Outcome

_LISTED_RECORDINGS = 12


def details(outcomes: Sequence[Outcome]) -> Iterator[str]:
    """Each recording's notes and, unless there are many recordings, its files."""
    for outcome in outcomes:
        recording = outcome.recording
        written = outcome.written if recording.shared or len(outcomes) <= _LISTED_RECORDINGS else []
        if not outcome.error and (written or recording.notes):
            yield recording.name + (f": {outcome.frames:,} frames" if outcome.frames else "")
            yield from (f"  {line}" for line in (*recording.notes, *(f"wrote {path}" for path in written)))


def conclusion(name: str, outcomes: Sequence[Outcome], folder: Path, seconds: float) -> str:
    takes = [outcome for outcome in outcomes if not outcome.recording.shared]
    done, files = sum(not outcome.error for outcome in takes), sum(len(outcome.written) for outcome in outcomes)
    count = f"{done} of {len(takes)} recordings" if len(takes) > 1 else "1 recording"
    where = f"{files} files in {folder}" if files else "No file was written"
    return f"Ran {name} on {count} in {seconds:.1f} s. {where}."
