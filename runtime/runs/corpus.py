"""The table of a whole corpus: a row for each take, with the user's own columns from a sheet."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from ..blocks import Recording
from ..errors import KinepatchError
from ..spreadsheets import read_rows
from .outcome import Outcome

_KEYS = ("recording", "file", "take", "filename", "name")


def match_sheet(
    sheet: Path, recordings: Sequence[Recording], earlier: Sequence[Recording] = ()
) -> tuple[dict[str, dict[str, str]], list[str]]:
    """The sheet's columns for each recording's name, and notes on what did not match.

    A row names its take by the end of its path, with or without the suffix, and must not fit two takes. One that fits
    none of the `recordings` may be about an `earlier` one.
    """
    key, rows = read_rows(sheet, "sheet", _KEYS)
    spellings = _spellings(earlier) | _spellings(recordings)
    matched: dict[str, dict[str, str]] = {}
    unused = []
    for row in rows:
        given = row.pop(key)
        wanted = str(PurePosixPath(given.replace("\\", "/"))).casefold()
        names = sorted(spellings.get(wanted, ()))
        if len(names) > 1:
            raise KinepatchError(f"{sheet}: '{given}' could be {names[0]} or {names[1]}. Add its folder or its suffix.")
        if names and names[0] in matched:
            raise KinepatchError(f"{sheet}: two rows are about {names[0]}.")
        matched |= dict.fromkeys(names, row)
        unused += [] if names else [given]
    absent = [recording.name for recording in recordings if recording.name not in matched]
    lists = {"Rows of the sheet that fit no recording": unused, "Recordings that are not in the sheet": absent}
    return matched, [f"{what} ({len(names)}): {', '.join(names[:5])}." for what, names in lists.items() if names]


def _spellings(recordings: Sequence[Recording]) -> dict[str, set[str]]:
    """The names of the recordings that each end of a path fits. A recording's own name fits it alone."""
    known: dict[str, set[str]] = {}
    for recording in recordings:
        path = PurePosixPath(recording.path.absolute().as_posix() if recording.path else recording.name)
        for parts in (path.parts, (*path.parent.parts, path.stem), PurePosixPath(recording.name).parts):
            for start in range(len(parts)):
                known.setdefault(str(PurePosixPath(*parts[start:])).casefold(), set()).add(recording.name)
    return known | {recording.name.casefold(): {recording.name} for recording in recordings}


def corpus_rows(
    outcomes: Sequence[Outcome], own_columns: dict[str, dict[str, str]], settings: Sequence[int | None] = ()
) -> list[dict[str, Any]]:
    """A row for each recording and performer, and one for a result over them all. A failed one has its error.

    `settings` numbers each outcome's paragraph in the methods text, if there are several.
    """
    blank = dict.fromkeys(title for columns in own_columns.values() for title in columns)
    rows = []
    for place, outcome in enumerate(outcomes):
        recording = outcome.recording
        if recording.shared and not outcome.tallies:
            continue
        remarks = {"guesses": " ".join(recording.guesses)} | ({"settings": settings[place]} if settings else {})
        for performer, figures in (outcome.tallies or {"": {}}).items():
            row = {"recording": recording.name, "performer": performer, "folder": recording.label}
            ours = {"error": outcome.error, "frames": outcome.frames or None} | figures | remarks
            own = blank | own_columns.get(recording.name, {})
            rows.append(row | {f"sheet_{t}" if t in row or t in ours else t: cell for t, cell in own.items()} | ours)
    # The remarks go last, so that the columns before them keep their places.
    titles = sorted(dict.fromkeys(title for row in rows for title in row), key=("guesses", "settings").__contains__)
    return [{title: row.get(title) for title in titles} for row in rows]
