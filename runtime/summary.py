"""What a run tells its user at the end."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from .outcome import Outcome

_LISTED_RECORDINGS = 12
_LISTED_OF_A_KIND = 4
_KIND = 12
"""Notes that start with the same so many letters are of one kind."""


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def details(outcomes: Sequence[Outcome]) -> Iterator[str]:
    """Each recording's notes and files. Of many recordings, only the first notes of each kind."""
    many, kinds, unlisted = len(outcomes) > _LISTED_RECORDINGS, Counter[str](), 0
    for outcome in (outcome for outcome in outcomes if not outcome.error):
        recording = outcome.recording
        lines = [*recording.notes, *(f"wrote {path}" for path in outcome.written)]
        if many and not recording.shared:
            kinds.update(note[:_KIND] for note in recording.notes)
            lines = [note for note in recording.notes if kinds[note[:_KIND]] <= _LISTED_OF_A_KIND]
            unlisted += len(recording.notes) - len(lines)
        if lines:
            yield (recording.name if len(outcomes) > 2 or not recording.shared else "the run") + (
                f": {counted(outcome.frames, 'frame')}" if outcome.frames else ""
            )
            yield from (f"  {line}" for line in lines)
    if unlisted:
        yield f"{unlisted} more notes like these are in the .record.json files."


def conclusion(name: str, outcomes: Sequence[Outcome], folder: Path, seconds: float) -> str:
    """The last line, or nothing where the errors say it all."""
    takes = [outcome for outcome in outcomes if not outcome.recording.shared]
    done, files = sum(not outcome.error for outcome in takes), sum(len(outcome.written) for outcome in outcomes)
    if not files and any(outcome.error for outcome in outcomes):
        return ""
    count = f"{done} of {len(takes)} recordings" if len(takes) > 1 else "1 recording"
    where = f"{counted(files, 'file')} in {folder}" if files else "No file was written"
    reused = sum(outcome.reused for outcome in takes)
    count += f" ({reused} were up to date)" if reused else ""
    return f"Ran {name} on {count} in {seconds:.1f} s. {where}."
