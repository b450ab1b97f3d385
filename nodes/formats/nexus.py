"""Vicon Nexus's CSV export. Of its sections (devices, model outputs, ...) only Trajectories holds markers."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ...runtime.errors import KinepatchError
from .limits import CUT_HEADER, check_points, metres_in, quoted, snap_rate
from .raw import RawTake
from .registry import Reader
from .table import TextTable, timed_frames
from .text import TextFile, setting, split, trimmed

_SECTIONS = "trajectories|model outputs|devices|joints|segments|events|analog|force plates|gait cycle parameters"
_TITLE = rb'(?:\xef\xbb\xbf)?[ "]*+(%b)[ \t",;|]*+(?=[\r\n]|\Z)' % _SECTIONS.encode()
_MODEL_OUTPUT = re.compile(r".*(?:Angles?|Force|Moment|Power|GRF)|(?:.*:)?CentreOfMass(?:Floor)?", re.IGNORECASE)


@Reader(
    "Nexus CSV",
    (".csv", ".txt"),
    line=rf'"?(?:{_SECTIONS})[ \t",;|]*+[\r\n][\s",;|]*+\d[\d.]*+[ \t",;|]*+(?:Hz|[\r\n])',
)
def read(path: Path) -> RawTake:
    text = TextFile(path)
    sections = list(islice(_sections(text), 100))
    titles = [title for title, _ in sections]
    if "trajectories" not in titles:
        held = " and ".join(dict.fromkeys(titles)) or "a header"
        raise KinepatchError(f"it holds only {held}, not markers. In Nexus, export it with Trajectories, or as C3D.")
    place = titles.index("trajectories")
    notes = ["Only the first of its Trajectories sections is read."] if titles.count("trajectories") > 1 else []
    starts = [*(start for _, start in sections), text.size]
    text = TextFile(text.path, starts[place], starts[place + 1])
    lines = list(islice(text.header(), 5))
    if len(lines) < 5:
        raise KinepatchError(CUT_HEADER)
    if not (match := re.match(r'\s*"?(?:Frame|Field ?#)"? *([\t;,|])', lines[3].text, re.IGNORECASE)):
        raise text.error(lines[3].start, "should start with Frame or Field #, below the rate and the marker names")
    stated, labels, axes, units = (split(line.text, match[1]) for line in lines[1:])
    rate = snap_rate(setting(stated[0], "its rate"))
    has_units = not units[0]
    axes = [axis.upper() for axis in trimmed(axes)]
    names, columns, unit, skipped = [], [0], "", 0
    for column, label in enumerate(labels):
        if not label or not column or re.fullmatch(r"[XYZ]'+|COUNT", "".join(axes[column : column + 1])):
            continue
        own_unit = "".join(units[column : column + 1]) if has_units else "mm"
        if axes[column : column + 3] != ["X", "Y", "Z"]:
            raise KinepatchError(f"its header has no X, Y and Z columns under {quoted(label)}.")
        if _MODEL_OUTPUT.fullmatch(label) or own_unit.lower() != (unit := unit or own_unit).lower():
            skipped += 1
        else:
            names.append(label)
            columns += range(column, column + 3)
    if skipped:
        notes.append(f"{skipped} model outputs, such as angles and forces, were left out.")
    check_points(len(names))
    start = lines[4].end if has_units else lines[4].start
    table = TextTable(text, start, match[1], len(axes), columns, "frame", notes=notes)
    chunks, skim = timed_frames(table.rows(), rate, first=1), timed_frames(table.skim(), rate)
    frames = text.lines_from(start)
    return RawTake("nexus-csv", tuple(names), rate, chunks, frames, metres_in(unit), "z", notes=notes, skim=skim)


def _sections(text: TextFile) -> Iterator[tuple[str, int]]:
    """Each section's title and offset."""
    at_start, below = re.compile(_TITLE, re.IGNORECASE), re.compile(text.newline + _TITLE, re.IGNORECASE)
    for offset, block in text.blocks(0):
        if match := at_start.match(block):
            yield match[1].decode().lower(), offset
        for match in below.finditer(block):
            yield match[1].decode().lower(), offset + match.start() + 1
