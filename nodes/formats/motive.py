"""OptiTrack Motive's CSV export: markers, the bones of skeletons, and rigid bodies."""

import re
from itertools import pairwise, zip_longest
from pathlib import Path
from typing import NamedTuple

from ...runtime.errors import KinepatchError
from .limits import CUT_HEADER, check_points, metres_in, quoted, snap_rate
from .raw import RawTake
from .registry import Reader
from .table import TextTable, timed_frames
from .text import TextFile, declared_count, setting, split, trimmed

_FIRST = re.compile(r'\s*"?Format Version"? *([\t;,|])', re.IGNORECASE)


class _Point(NamedTuple):
    kind: str
    name: str
    parent: str
    columns: tuple[int, ...]


@Reader("Motive CSV", (".csv", ".txt"), line=_FIRST.pattern)
def read(path: Path) -> RawTake:
    text = TextFile(path)
    lines = text.header()
    first = next(filter(None, (_FIRST.match(line.text) for line in lines)), None)
    if first is None:
        raise KinepatchError(CUT_HEADER)
    fields = dict(pairwise(split(first.string.lower(), first[1])))
    rows: list[list[str]] = []
    for line in lines:
        rows.append(trimmed(split(line.text, first[1])) or [""])
        if rows[-1][0].lower() == "frame" and line.whole:
            break
    else:
        raise KinepatchError(CUT_HEADER if len(rows) < 8 else "its header has no row that starts with Frame.")
    if len(rows) < 4:
        raise KinepatchError("its header lacks the rows that give each column's type and name.")
    rate = snap_rate(setting(fields.get("export frame rate", ""), "its Export Frame Rate"))
    notes: list[str] = []
    points = _chosen(_points(rows), fields.get("coordinate space") == "local", notes)
    check_points(len(points))
    bones = {point.name: index for index, point in enumerate(points) if point.kind == "bone"}
    links = tuple(
        (bones[point.parent], index)
        for index, point in enumerate(points)
        if point.kind == "bone" and point.parent in bones and point.parent != point.name
    )
    names = tuple(_name(point, bones) for point in points)
    declared = declared_count(fields.get("total exported frames", ""))
    columns = [0, *(column for point in points for column in point.columns)]
    table = TextTable(text, line.end, first[1], max(map(len, rows)), columns, "frame", declared, notes=notes)
    chunks, skim = timed_frames(table.rows(), rate), timed_frames(table.skim(), rate)
    unit = metres_in(fields.get("length units", ""))
    return RawTake("motive-csv", names, rate, chunks, declared, unit, "y", links, notes=notes, skim=skim)


def _points(rows: list[list[str]]) -> list[_Point]:
    """The rows are: type, name, ID, parent (in newer files), quantity, axis."""
    parents = next((row for row in rows if row[1:2] and row[1].lower() == "parent"), [])
    found: dict[tuple[str, str, str, str], dict[str, int]] = {}
    cells = zip_longest(rows[0], rows[1], rows[2], parents, rows[-2], rows[-1], fillvalue="")
    for column, (kind, name, identity, parent, quantity, axis) in enumerate(cells):
        if quantity.lower() == "position":
            axes = found.setdefault((kind.lower(), name, identity if len(rows) > 4 else "", parent), {})
            if axes.setdefault(axis.lower(), column) != column:
                raise KinepatchError(f"its header has two {axis} columns for {quoted(name)}.")
    for (_, name, _, _), axes in found.items():
        if lacking := [axis for axis in "xyz" if axis not in axes]:
            raise KinepatchError(f"its header has no {lacking[0]} column for {quoted(name)}.")
    return [
        _Point(kind, name, parent, tuple(axes[a] for a in "xyz")) for (kind, name, _, parent), axes in found.items()
    ]


def _chosen(points: list[_Point], local: bool, notes: list[str]) -> list[_Point]:
    # A "Bone Marker" or "Rigid Body Marker" is where the model expects a marker, so the measured one comes first.
    measured = {point.name for point in points if point.kind == "marker"}
    points = [point for point in points if not (point.kind.endswith(" marker") and point.name in measured)]
    labelled = [point for point in points if not point.name.lower().startswith("unlabeled")]
    if 0 < len(labelled) < len(points):
        notes.append(f"{len(points) - len(labelled)} unlabelled markers were left out.")
        points = labelled
    if local and any(point.kind == "bone" for point in points):
        points = [point for point in points if point.kind in ("marker", "rigid body")]
        if not points:
            raise KinepatchError("its bones are in local coordinates. Export it with global (world) coordinates.")
        notes.append("Its bones are in local coordinates, so they were left out.")
    return points


def _name(point: _Point, bones: dict[str, int]) -> str:
    subject, _, own = point.name.rpartition(":")
    if point.kind == "bone":
        return f"{subject}:Hip" if subject == own else point.name
    return f"{point.name}_marker" if point.name in bones else point.name
