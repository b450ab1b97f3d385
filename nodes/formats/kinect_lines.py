"""Kinect text: a line of `Joint;x;y;z` for each joint, frame after frame, with no header and no times."""

import re
from collections.abc import Iterator
from itertools import chain, cycle, islice, pairwise

import numpy as np

from ...runtime.errors import KinepatchError
from ..body.rigs import plain
from .limits import MAX_POINTS, NOMINAL_RATE, check_points, frame_count_notes, mark_lost, quoted
from .raw import Chunk, RawTake
from .table import Layout, read_rows, skim_points
from .text import Line, Text, lines_of, split

_NUMBER = re.compile(r'([;,\t|]) *"?[-+−]?[\d.,]{1,30}(?:e[-+]?\d+)?"? *(?:\1|$)', re.IGNORECASE)
"""A cell with a number. One is enough, so that a damaged first line is not taken for a title."""
_LIMBS = (("shouldercenter", "shoulder", "elbow", "wrist", "hand"), ("hipcenter", "hip", "knee", "ankle", "foot"))
_CHAINS = [
    ("hipcenter", "spine", "shouldercenter", "head"),
    *((root, *(joint + side for joint in limb)) for root, *limb in _LIMBS for side in ("left", "right")),
]


def read(text: Text) -> RawTake:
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
    chunks = _frames(text, first, separator, joints, notes)
    frame = rb"(?<=[\r\n])" + re.escape((joints[0] + separator).encode())
    skim = skim_points(text, Layout(first.start, separator, 4, (1, 2, 3)), 0, len(joints), frame)
    return RawTake("kinect-text", joints, NOMINAL_RATE, chunks, frames, 1.0, "y", links, [], notes, True, skim=skim)


def _frames(text: Text, first: Line, separator: str, names: tuple[str, ...], notes: list[str]) -> Iterator[Chunk]:
    start = first.start or len(text.head) - len(text.head.removeprefix(b"\xef\xbb\xbf"))
    _check_order(text, start, separator, names)
    count, held = 0, np.empty((0, 3))
    cut_line: list[str] = []
    for _, rows in read_rows(text, Layout(start, separator, 4, (1, 2, 3)), cut_line):
        rows = np.concatenate([held, rows])
        whole = len(rows) // len(names)
        held = rows[whole * len(names) :]
        if whole:
            positions = np.ascontiguousarray(rows[: whole * len(names)]).reshape(whole, -1, 3)
            yield np.arange(count, count + whole) / NOMINAL_RATE, mark_lost(positions, zeros=True)
            count += whole
    notes += frame_count_notes(count, None, cut=bool(cut_line or len(held)))


def _check_order(text: Text, start: int, separator: str, names: tuple[str, ...]) -> None:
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
