"""Wide tables of tracked landmarks, as FreeMoCap and scripts round MediaPipe write them: a frame a row."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from ...runtime.errors import KinepatchError
from .clock import FRAME, clock_column, clock_of
from .limits import CUT_HEADER, check_points, flattened, mark_lost
from .raw import Chunk, RawTake
from .table import Layout, point_columns, read_rows, skim_rows
from .text import Text, lines_of, split, trimmed

FEWEST_FLAT_POINTS = 8

_AXIS_LAST = re.compile(r"(.+)[_. ]([xyz])", re.IGNORECASE)
_AXIS_FIRST = re.compile(r"([xyz])(?:[_. ]|(?=\d+$))(.+)", re.IGNORECASE)


def read(text: Text) -> RawTake:
    for line in text.header():
        separator = max(",;\t|", key=line.text.count)
        titles = trimmed(split(line.text, separator))
        if sum(bool(_AXIS_FIRST.fullmatch(t)) for t in titles) > sum(bool(_AXIS_LAST.fullmatch(t)) for t in titles):
            titles = [f"{match[2]}_{match[1]}" if (match := _AXIS_FIRST.fullmatch(t)) else t for t in titles]
        axes = [match[2].lower() for title in titles if (match := _AXIS_LAST.fullmatch(title))]
        if len(axes) > 1:
            break
    else:
        whole = text.head.endswith((b"\n", b"\r"))
        raise KinepatchError("it has no header of the form <point>_x,<point>_y,<point>_z." if whole else CUT_HEADER)
    if not line.whole:
        raise KinepatchError(CUT_HEADER)
    flat = "z" not in axes and axes.count("x") >= FEWEST_FLAT_POINTS
    names, columns = point_columns(titles, _AXIS_LAST, "xy" if flat else "xyz")
    check_points(len(names))
    column = clock_column(titles, *(split(row.text, separator) for row in islice(lines_of(text.head, line.end), 3)))
    lead, title = (0, "frame") if column is None else (1, titles[column])
    wanted = columns if column is None else [column, *columns]
    notes: list[str] = []
    word = "frame" if FRAME.fullmatch(title) else "time"
    layout = Layout(line.end, separator, len(titles), wanted, bool(lead), clock=word)
    blocks = read_rows(text, layout, notes)
    top = next(blocks)
    clock = clock_of(title, top[1][:, 0] if lead else np.arange(2.0))

    def play(blocks: Iterable[tuple[int, np.ndarray]]) -> Iterator[Chunk]:
        for first, rows in blocks:
            points = rows[:, lead:].reshape(len(rows), len(names), -1)
            times = rows[:, 0] if lead else np.arange(first, first + len(rows))
            yield times / clock.ticks, mark_lost(flattened(points) if flat else points, zeros=True)

    chunks = play(chain([top], blocks))
    first = next(chunks)
    frames = len(first[0]) * (text.size - line.end) // max(1, min(text.size - line.end, 4 << 20))
    take = RawTake("landmark-table", tuple(names), clock.rate, chain([first], chunks), frames, notes=notes, flat=flat)
    take.rate_assumed, take.rate_doubt, take.skim = clock.assumed, clock.doubt, play(enumerate(skim_rows(text, layout)))
    return with_fractions_noted(take, first[1])


def with_fractions_noted(take: RawTake, sample: np.ndarray) -> RawTake:
    seen = np.abs(sample[:100, :, :2]) if take.flat else sample[:100, :, :2]
    seen = seen[~np.isnan(seen)]
    if seen.size and ((seen > 0) & (seen < 1)).mean() > 0.85:
        take.notes.append("X and Y seem to be fractions of an image. Unless it was square, the body is distorted.")
    return take
