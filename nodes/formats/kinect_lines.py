"""Kinect text: a line of `Joint;x;y;z` for each joint, frame after frame, with no header and no times."""

import re
from collections.abc import Iterator
from itertools import chain, cycle, islice, pairwise
from pathlib import Path

from ...runtime.errors import KinepatchError
from ..body.rigs import plain
from .limits import MAX_POINTS, NOMINAL_RATE, check_points, frame_count_notes, quoted
from .raw import Chunk, RawTake
from .registry import Reader
from .table import TextTable, counted_frames
from .text import TextFile, lines_of, split

_NUMBER = re.compile(r'([;,\t|]) *"?[-+−]?[\d.,]{1,30}(?:e[-+]?\d+)?"? *(?:\1|$)', re.IGNORECASE)
"""A cell with a number. One is enough, so that a damaged first line is not taken for a title."""
_LIMBS = (("shouldercenter", "shoulder", "elbow", "wrist", "hand"), ("hipcenter", "hip", "knee", "ankle", "foot"))
_CHAINS = [
    ("hipcenter", "spine", "shouldercenter", "head"),
    *((root, *(joint + side for joint in limb)) for root, *limb in _LIMBS for side in ("left", "right")),
]


@Reader(
    "Kinect text",
    (".csv", ".txt"),
    line=r'"?(?:head|hip[-_ ]?cent(?:er|ro))"? *(?:[;,\t|] *"?(?:[-+−.,\de]{1,30}|nan)"? *){3}[;,\t| ]*[\r\n]',
)
def read(path: Path) -> RawTake:
    text = TextFile(path)
    lines = text.header()
    for first in lines:
        separator = next((mark for mark in ";\t|," if first.text.count(mark) >= 3), None)
        if separator and _NUMBER.search(first.text):
            break
    else:
        raise KinepatchError("it has no lines of the form Joint;x;y;z.")
    names: dict[str, str] = {}
    for line in islice(chain([first], lines), MAX_POINTS + 1):
        name = split(line.text, separator)[0]
        if plain(name) in names or (not line.whole and next(iter(names), "").startswith(plain(name))):
            break
        names[plain(name)] = name
    check_points(len(names))
    places = {name.replace("centro", "center"): place for place, name in enumerate(names)}
    bones = [bone for joints in _CHAINS for bone in pairwise(joints)]
    links = tuple((places[parent], places[child]) for parent, child in bones if places.keys() >= {parent, child})
    notes: list[str] = []
    joints = tuple(names.values())
    frames = round((text.size - first.start) / max(1, line.start - first.start))
    table = TextTable(text, first.start, separator, 4, (1, 2, 3))

    def chunks() -> Iterator[Chunk]:
        _check_order(text, first.start, separator, joints)
        yield from counted_frames(table.rows(), len(joints), NOMINAL_RATE)
        whole, spare = divmod(table.count, len(joints))
        notes.extend(frame_count_notes(whole, None, cut=bool(table.notes or spare)))

    frame = rb"(?<=[\r\n])" + re.escape((joints[0] + separator).encode())
    skim = counted_frames(table.skim(frame), len(joints), NOMINAL_RATE)
    return RawTake("kinect-text", joints, NOMINAL_RATE, chunks(), frames, 1.0, "y", links, [], notes, True, skim=skim)


def _check_order(text: TextFile, start: int, separator: str, names: tuple[str, ...]) -> None:
    """Only its place gives a line its frame, so one missing line would shift every joint after it."""
    count = 0
    for offset, block in text.blocks(start):
        due = names[count % len(names) :] + names[: count % len(names)]
        # A pattern passes over the whole frames at speed, and leaves only the rest to go through line by line.
        frame = "".join(rf"{re.escape(name + separator)}[^\n]*+\n" for name in due)
        sound = re.match(f"(?:{frame})*+".encode(), block)
        for line, name in zip(lines_of(block.rstrip(b"\0"), sound.end() if sound else 0), cycle(due), strict=False):
            found = split(line.text, separator)[0]
            if plain(found) != plain(name) and (line.whole or not plain(name).startswith(plain(found))):
                fault = f"has {quoted(found)} where {quoted(name)} is due. Every frame must list the same joints"
                raise text.error(offset + line.start, fault)
            count += 1
