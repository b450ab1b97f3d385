"""What a run tells its user at the end."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..wording import MOST_NAMED, counted
from .outcome import Outcome

_LISTED_OF_A_KIND = 4
_KIND = 24
"""Notes that start with the same so many letters are of one kind."""


def details(outcomes: Sequence[Outcome]) -> Iterator[str]:
    """Each recording's notes and files. What holds for all stands once, and of many only the first of each kind."""
    many, kinds, unlisted = len(outcomes) > MOST_NAMED, Counter[str](), 0
    done = [outcome for outcome in outcomes if not outcome.error]
    takes = [_notes(outcome) for outcome in done if not outcome.recording.shared]
    if common := [note for first in takes[:1] for note in first if takes[1:] and all(note in own for own in takes)]:
        yield f"each of {counted(len(takes), 'recording')}"
        yield from (f"  {note}" for note in common)
    for outcome in done:
        recording, notes = outcome.recording, [note for note in _notes(outcome) if note not in common]
        lines = [*notes, *(f"wrote {path}" for path in outcome.written)]
        if many and not recording.shared:
            kinds.update(note[:_KIND] for note in notes)
            lines = [note for note in notes if kinds[note[:_KIND]] <= _LISTED_OF_A_KIND]
            unlisted += len(notes) - len(lines)
        if lines:
            yield (recording.name if len(outcomes) > 2 or not recording.shared else "the run") + (
                f": {counted(outcome.frames, 'frame')}" if outcome.frames else ""
            )
            yield from (f"  {line}" for line in lines)
    if unlisted:
        yield f"{unlisted} more notes like these are in the .record.json files."


def _notes(outcome: Outcome) -> list[str]:
    return [*(f"Guessed: {guess}" for guess in outcome.recording.guesses), *outcome.recording.notes]


def conclusion(name: str, outcomes: Sequence[Outcome], folder: Path, seconds: float) -> str:
    """The last line, or nothing where the errors say it all."""
    takes = [outcome for outcome in outcomes if not outcome.recording.shared]
    done, files = sum(not outcome.error for outcome in takes), sum(len(outcome.written) for outcome in outcomes)
    if not files and any(outcome.error for outcome in outcomes):
        return ""
    count = f"{done} of {counted(len(takes), 'recording')}" if (done, len(takes)) != (1, 1) else "1 recording"
    where = f"{counted(files, 'file')} in {folder}" if files else "No file was written"
    reused = sum(outcome.reused for outcome in takes)
    count += f" ({reused} were up to date)" if reused else ""
    return " ".join([f"Ran {name} on {count} in {seconds:.1f} s. {where}.", *cautions(outcomes)])


def cautions(outcomes: Sequence[Outcome]) -> Iterator[str]:
    """What must not get lost among the details."""
    if guessed := [outcome for outcome in outcomes if outcome.recording.guesses and not outcome.error]:
        yield f"The results of {counted(len(guessed), 'recording')} rest on a guess."
    if displaced := [path for outcome in outcomes for path in outcome.displaced]:
        place = os.path.commonpath([path.parent for path in displaced])
        yield f"The files that were replaced are kept in {place}."
