"""Qualisys Track Manager's TSV export of 3D markers."""

import re
from itertools import islice
from pathlib import Path

from ...runtime.errors import KinepatchError
from .cells import MISSING
from .limits import CUT_HEADER, check_points, quoted, snap_rate
from .raw import RawTake
from .registry import Reader
from .table import TextTable, counted_frames, point_columns, timed_frames
from .text import TextFile, TextLine, declared_count, lines_of, setting, split, trimmed

_KEY = re.compile(r'\s*"?(?:NO_OF_\w+|FREQUENCY|MARKER_NAMES)"? *([\t;,|])', re.IGNORECASE)
_AXIS = re.compile(r"(?:(.*)[ _])?([xyz])", re.IGNORECASE)


@Reader(
    "Qualisys TSV",
    own_suffixes=(".tsv",),
    line=r'"?(?:NO_OF_FRAMES|NO_OF_MARKERS|MARKER_NAMES|FILE_VERSION)"? *[\t;,|]',
)
def read(path: Path) -> RawTake:
    text = TextFile(path)
    separator = next((match[1] for line in text.header() if (match := _KEY.match(line.text))), "\t")
    fields, titles, start = _header(text, separator)
    if "FREQUENCY" not in fields:
        raise KinepatchError("its header has no FREQUENCY line.")
    rate = snap_rate(setting(",".join(fields["FREQUENCY"]), "FREQUENCY"))
    names = fields["MARKER_NAMES"]
    check_points(len(names))
    titled, columns = point_columns(titles, _AXIS)
    if titled:
        # The column titles win where columns were moved or deleted; otherwise they only repeat the names.
        if len(titled) != len(names) or {name.lower() for name in titled} == {name.lower() for name in names}:
            names = titled
        width = len(titles)
        time = [column for column, title in enumerate(titles) if title.lower() == "time"][:1]
    else:
        lead = _leading_columns(text, start, separator)
        width = lead + 3 * len(names)
        columns = list(range(lead, width))
        time = [1] if lead >= 2 else []
    declared = declared_count("".join(fields.get("NO_OF_FRAMES", [])))
    table = TextTable(text, start, separator, width, time + columns, "time" if time else "", declared)
    chunks, skim = (
        timed_frames(rows, 1) if time else counted_frames(rows, len(names), rate)
        for rows in (table.rows(), table.skim())
    )
    return RawTake("qualisys-tsv", tuple(names), rate, chunks, declared, 0.001, "z", notes=table.notes, skim=skim)


def _header(text: TextFile, separator: str) -> tuple[dict[str, list[str]], list[str], int]:
    """The header's fields, the column titles if there are any, and the offset of the first row."""
    fields: dict[str, list[str]] = {}
    titles: list[str] = []
    line: TextLine | None = None
    for line in text.header():
        cells = trimmed(split(line.text, separator)) or [""]
        key = cells[0].upper()
        if "MARKER_NAMES" in fields:
            if titles or key.lower() in MISSING or (re.match(r"[-+−.,]*\d", key) and not _AXIS.fullmatch(key)):
                return fields, titles, line.start
            if key in ("FRAME", "TIME") or any(map(_AXIS.fullmatch, cells)):
                titles = cells
        if key == "DATA_INCLUDED" and line.whole and cells[1:] and "3D" not in cells[1].upper():
            raise KinepatchError(f"it holds {quoted(cells[1])} data, not markers. Export 3D data from QTM.")
        fields[key] = cells[1:]
    if line is not None and line.whole and "MARKER_NAMES" in fields:
        raise KinepatchError("the file has no frames: it ends with its header.")
    if line is not None and re.match(r"-?\d", line.text):
        raise KinepatchError("its header has no MARKER_NAMES line.")
    raise KinepatchError(CUT_HEADER)


def _leading_columns(text: TextFile, start: int, separator: str) -> int:
    """How many untitled columns (frame, time, time code) come before the markers, which come in threes."""
    lines = list(islice(lines_of(text.head, start), 9))
    rows = [trimmed(split(line.text, separator)) for line in lines[:-1] or lines]
    lead = max((column for column, cell in enumerate(rows[0][:6], 1) if ":" in cell), default=0)
    spare = sorted((len(row) - lead) % 3 for row in rows)[len(rows) // 2]
    numbered = all(re.fullmatch(r"-?\d+|.*:.*", cell) for row in rows for cell in row[:1])
    return lead + spare if numbered else 0
