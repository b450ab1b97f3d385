"""The plain motion table: `time`, then `<point>_x,<point>_y,<point>_z`."""

import re
from itertools import chain

import numpy as np

from ...runtime.errors import KinepatchError
from .limits import CUT_HEADER, NOMINAL_RATE, check_points, snap_rate
from .raw import RawTake
from .table import Layout, point_columns, read_points
from .text import Text, split, trimmed

PROBE_ROWS = 1000

_TIME = re.compile(r"(?:# *)?time(?:_s| *\(s\)| *\[s\])?", re.IGNORECASE)
_AXIS = re.compile(r"(.+)_([xyz])", re.IGNORECASE)
_SEPARATOR = re.compile(r'_[xyz]"? *([,;\t|])', re.IGNORECASE)


def read(text: Text) -> RawTake:
    for line in text.header():
        separator = match[1] if (match := _SEPARATOR.search(line.text)) else ","
        titles = trimmed(split(line.text, separator))
        time = [column for column, title in enumerate(titles) if _TIME.fullmatch(title)]
        if time and any(map(_AXIS.fullmatch, titles)):
            break
    else:
        raise KinepatchError("it has no header of the form time,<point>_x,<point>_y,<point>_z.")
    if not line.whole:
        raise KinepatchError(CUT_HEADER)
    if len(time) > 1:
        raise KinepatchError("its header has more than one time column.")
    names, columns = point_columns(titles, _AXIS)
    check_points(len(names))
    notes: list[str] = []
    chunks = read_points(text, Layout(line.end, separator, len(titles), time + columns, timed=True), notes, zeros=False)
    first = next(chunks)
    times = first[0]
    if len(times) == 1:
        notes.append(f"One row gives no frame rate, so {NOMINAL_RATE:g} Hz is assumed.")
    rate = rate_of(times[:PROBE_ROWS]) if len(times) > 1 else NOMINAL_RATE
    sample = text.head[line.end :]
    frames = round(sample.count(b"\n") * (text.size - line.end) / len(sample)) if sample else 0
    chunks = chain([first], chunks)
    return RawTake(
        "motion-table", tuple(names), rate, chunks, frames or None, notes=notes, rate_assumed=len(times) == 1
    )


def rate_of(times: np.ndarray) -> float:
    """The rate of the steady clock that fits times which may be rounded, jitter or skip frames."""
    times = times - times[0]
    step, error = _fit(np.arange(len(times)), times)
    if error > 0.42 * step:  # more than rounding explains: a skipped frame puts some time half a step off
        gaps = np.diff(times)
        usual = gaps[gaps < 1.6 * np.median(gaps)].mean()
        step, error = _fit(np.cumsum([0, *np.round(gaps / max(usual, 1e-9)).clip(1)]), times)
    return snap_rate(1 / max(step, 1e-300), error / float(times[-1]))


def _fit(frames: np.ndarray, times: np.ndarray) -> tuple[float, float]:
    """The least-squares time step, and how far the worst time lies from that line."""
    frames, times = frames - frames.mean(), times - times.mean()
    step = frames @ times / (frames @ frames)
    return float(step), float(np.abs(times - step * frames).max())
