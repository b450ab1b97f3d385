"""Wide tables of tracked landmarks, as FreeMoCap and scripts round MediaPipe write them: a frame a row."""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from ...runtime.errors import KinepatchError
from .joint_orders import named
from .limits import CUT_HEADER, NOMINAL_RATE, check_points, mark_lost
from .motion_table import PROBE_ROWS, rate_of
from .raw import Chunk, RawTake
from .table import Layout, point_columns, read_rows
from .text import Text, split, trimmed

FEWEST_FLAT_POINTS = 8

_AXIS_LAST = re.compile(r"(.+)[_. ]([xyz])", re.IGNORECASE)
_AXIS_FIRST = re.compile(r"([xyz])(?:[_. ]|(?=\d+$))(.+)", re.IGNORECASE)
_TIME = re.compile(r"time(?:[_ ]?stamp)?(?:[_ (\[]+(s|sec|seconds|ms)[)\]]?)?", re.IGNORECASE)
_FRAME = re.compile(r"frame(?:[_ ]?(?:number|num|no|index|idx|id))?", re.IGNORECASE)
_NUMBERED = re.compile(r"(?:landmark|lm|point|joint|kp|keypoint)?[_ ]?\d+", re.IGNORECASE)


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
    clock = clock_column(titles, split(next((r.text for r in text.header() if r.start >= line.end), ""), separator))
    lead = int(clock is not None)
    by_frame = clock is None or bool(_FRAME.fullmatch(titles[clock]))
    wanted = columns if clock is None else [clock, *columns]
    notes: list[str] = []
    layout = Layout(line.end, separator, len(titles), wanted, bool(lead), clock="frame" if by_frame else "time")
    blocks = read_rows(text, layout, notes)
    top = next(blocks)
    ticks, rate = clock_of(titles[clock], top[1][:, 0]) if clock is not None else (NOMINAL_RATE, NOMINAL_RATE)

    def play() -> Iterator[Chunk]:
        for first, rows in chain([top], blocks):
            points = rows[:, lead:].reshape(len(rows), len(names), -1)
            times = rows[:, 0] if lead else np.arange(first, first + len(rows))
            yield times / ticks, mark_lost(flattened(points) if flat else points, zeros=True)

    chunks = play()
    first = next(chunks)
    frames = len(first[0]) * (text.size - line.end) // max(1, min(text.size - line.end, 4 << 20))
    take = RawTake("landmark-table", tuple(names), rate, chain([first], chunks), frames, notes=notes)
    take.rate_assumed, take.flat = by_frame, flat
    return with_landmarks_named(take, first[1])


def clock_column(titles: list[str], first_row: list[str]) -> int | None:
    """The column of times, else of frame numbers. FreeMoCap may leave its times empty."""
    filled = [column for column, cell in enumerate(first_row[: len(titles)]) if re.search(r"\d", cell)]
    timed = [c for c in filled if _TIME.fullmatch(titles[c]) and re.fullmatch(r"-?\d{0,15}([.,]\d*)?", first_row[c])]
    return next(chain(timed, (column for column in filled if _FRAME.fullmatch(titles[column]))), None)


def clock_of(title: str, values: np.ndarray) -> tuple[float, float]:
    """How many of a clock column's units make a second, and the frame rate."""
    step = float(np.median(np.diff(values[:PROBE_ROWS]))) if len(values) > 1 else 0.0
    if not (match := _TIME.fullmatch(title)):
        return NOMINAL_RATE, max(1.0, NOMINAL_RATE / max(step, 1))
    # No camera takes over a second for a frame, so a larger step is in milliseconds, or finer.
    unit = (match[1] or "").lower()
    ticks = 1e3 if unit == "ms" else 1.0 if unit else next((t for t in (1.0, 1e3, 1e6) if step <= t), 1e9)
    return ticks, rate_of(values[:PROBE_ROWS] / ticks) if step else NOMINAL_RATE


def flattened(image_points: np.ndarray) -> np.ndarray:
    """Image coordinates, whose Y runs down, as points with Y up and Z at 0."""
    points = np.zeros((*image_points.shape[:2], 3))
    points[..., 0] = image_points[..., 0]
    np.subtract(0, image_points[..., 1], out=points[..., 1])
    return points


def with_landmarks_named(take: RawTake, sample: np.ndarray) -> RawTake:
    """Give numbered landmarks their names, and warn of coordinates that are fractions of an image."""
    if all(map(_NUMBERED.fullmatch, take.names)):
        names, take.links = named(sample, take.notes)
        take.names = names if take.links else take.names
    if take.flat:
        take.up = "y"
    seen = np.abs(sample[:100, :, :2]) if take.flat else sample[:100, :, :2]
    seen = seen[~np.isnan(seen)]
    if seen.size and ((seen > 0) & (seen < 1)).mean() > 0.85:
        take.notes.append("X and Y seem to be fractions of an image. Unless it was square, the body is distorted.")
    return take
