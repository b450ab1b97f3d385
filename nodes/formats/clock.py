"""A table's column of times or frame numbers: which it is, its unit, and the rate that it shows."""

import re
from typing import NamedTuple

import numpy as np

from .limits import NOMINAL_RATE, snap_rate

PROBE_ROWS = 1000
_TICKS = {"s|secs?|seconds?": 1.0, "ms|msecs?|millis(?:econds?)?": 1e3, "[uµ]s|micros(?:econds?)?": 1e6, "ns": 1e9}
_UNITS = "|".join(_TICKS)
_TIME_WORDS = r"(?:elapsed[_ ]?)?time(?:[_ ]?stamps?|s\b)?|elapsed|ts\b|t"
TIME_TITLES = rf"(?:# *)?(?:(?:{_TIME_WORDS})(?:[_ (\[/]*(?:in[_ ])?(?:{_UNITS})[)\]]?)?|(?!s\b)(?:{_UNITS}))"
TIME = re.compile(TIME_TITLES, re.IGNORECASE)
FRAME = re.compile(r"frame(?:[_ ]?(?:number|num|no|index|idx|id))?", re.IGNORECASE)
_READING = re.compile(r"-?(?=.?\d)\d{0,15}([.,]\d*)?([eE][-+]?\d+)?")
_USUAL_RATES = (5, 400)
_ROUNDING, _ONE_STEP = 0.42, 1.6
"""In steps: how far rounding may move a time (a skipped frame moves some by half), and the longest single step."""


class Clock(NamedTuple):
    ticks: float
    """How many of its units make a second."""
    rate: float
    assumed: bool = False
    uncertainty: str = ""


def clock_column(titles: list[str], *first_rows: list[str]) -> int | None:
    """The column of times, else of frame numbers. FreeMoCap may leave its times empty."""
    cells = (pair for row in first_rows for pair in enumerate(row[: len(titles)]))
    numeric = sorted({column for column, cell in cells if _READING.fullmatch(cell)})
    return next((column for kind in (TIME, FRAME) for column in numeric if kind.fullmatch(titles[column])), None)


def clock_of(title: str, values: np.ndarray) -> Clock:
    values = values[:PROBE_ROWS]
    step = float(np.median(np.diff(values))) if len(values) > 1 else 0.0
    if not TIME.fullmatch(title):
        return Clock(NOMINAL_RATE, max(1.0, NOMINAL_RATE / max(step, 1)), assumed=True)
    unit = re.sub(rf"^[# ]*(?:{_TIME_WORDS}|)|in[_ ]|[\W_]", "", title.lower())
    stated = next((ticks for names, ticks in _TICKS.items() if re.fullmatch(names, unit)), None)
    # No camera takes over a second for a frame, so a larger step is in milliseconds, or finer.
    ticks = stated or next((ticks for ticks in _TICKS.values() if step <= ticks), 1e9)
    if not step:
        return Clock(ticks, NOMINAL_RATE, assumed=True)
    rate = rate_of(values / ticks)
    plausible = stated or _USUAL_RATES[0] <= rate <= _USUAL_RATES[1] or (ticks == 1 and rate > _USUAL_RATES[1])
    return Clock(ticks, rate, uncertainty="" if plausible else "its times name no unit, and may be frame numbers")


def rate_of(times: np.ndarray) -> float:
    """The rate of the steady clock that fits times which may be rounded, jitter or skip frames."""
    times = times - times[0]
    step, error = _fit(np.arange(len(times)), times)
    if error > _ROUNDING * step:
        gaps = np.diff(times)
        usual = gaps[gaps < _ONE_STEP * np.median(gaps)].mean()
        step, error = _fit(np.cumsum([0, *np.round(gaps / max(usual, 1e-9)).clip(1)]), times)
    return snap_rate(1 / max(step, 1e-300), error / float(times[-1]))


def _fit(frames: np.ndarray, times: np.ndarray) -> tuple[float, float]:
    """The least-squares time step, and how far the worst time lies from that line."""
    frames, times = frames - frames.mean(), times - times.mean()
    step = frames @ times / (frames @ frames)
    return float(step), float(np.abs(times - step * frames).max())
