"""Changing the frame rate."""

import math
from typing import Annotated, Any

import numpy as np

from ...runtime.blocks import Header
from ...runtime.declare import Purpose, node
from ...runtime.engine.windows import SAME_STORED_TIME, History, LookAhead, Reach, Window
from ...runtime.node import Node
from ...runtime.parameters import Param
from ..ports import Plain, like
from .low_pass import convolved

_PAUSE = 10.0
"""A pause of more seconds gets no frames at all."""
_PERIODS = 16
_CUTOFF = 0.4
"""The anti-aliasing filter's length and cut-off, at the new rate. It passes up to 0.3 and stops from 0.5."""


def on_grid(values: np.ndarray, times: np.ndarray, rate: float, max_gap: float) -> tuple[np.ndarray, np.ndarray]:
    """The multiples of 1 / `rate` after the first time and up to the last, and the values at them."""
    ticks, steps = np.floor((times + SAME_STORED_TIME) * rate), np.diff(times)
    counts = np.diff(ticks).astype(np.int64)
    counts = np.where(steps > _PAUSE, ticks[1:] / rate >= times[1:] - SAME_STORED_TIME, counts)
    left = np.repeat(np.arange(len(counts)), counts)
    grid = (ticks[left + 1] - (np.cumsum(counts)[left] - 1 - np.arange(len(left)))) / rate
    share = np.where(steps[left] > max_gap, np.nan, (grid - times[left]) / steps[left])
    between = values[left] + share.reshape(-1, *[1] * (values.ndim - 1)) * (values[left + 1] - values[left])
    exact = grid >= times[left + 1] - SAME_STORED_TIME
    between[exact] = values[left[exact] + 1]
    return grid, between


@node("Change frame rate", Purpose.CLEAN, "fps hertz downsample upsample sampling slow motion")
class Resample(Node):
    """Give a movement or a signal a steady rate, also where its times were uneven.

    New frames lie on a straight line between the old ones, and are missing within a gap. When the rate is lowered,
    movement that is too fast for it is smoothed away first.
    """

    rate: Annotated[float | None, Param("Frames a second.", "Hz", 1, 1000, empty="the recording's")] = None
    max_gap: Annotated[float, Param("The longest step in time that is interpolated over.", "s", 0, 10)] = 0.1
    look_ahead: LookAhead = None

    remembers = ("_history", "_last")

    def _stages(self, rate: float) -> tuple[float, int, Reach]:
        """The new rate, how many times finer the filter's grid is, and the filter's reach on it."""
        new = self.rate or rate
        factor = max(1, math.ceil(rate / new - 0.01))
        if factor > 1 and factor > rate / new + 0.01:
            factor *= 4  # Between the old frames, a coarse grid would itself alias.
        return new, factor, Reach.of_window(_PERIODS / new, self.look_ahead, new * factor) if factor > 1 else Reach()

    def reach(self, rate: float) -> Reach:
        new, factor, reach = self._stages(rate)
        return Reach(*(math.ceil(frames * rate / (new * factor)) + 1 for frames in reach))

    def output_rate(self, rate: float) -> float:
        return self.rate or rate

    def start(self, header: Header) -> None:
        new, self._factor, self._reach = self._stages(header.rate)
        self._header, self._fine = header._replace(rate=new), header._replace(rate=new * self._factor)
        self._longest = max(self.max_gap, 1.5 / header.rate) + SAME_STORED_TIME
        taps = sum(self._reach) + 1
        weights = np.sinc(2 * _CUTOFF / self._factor * (np.arange(taps) - taps // 2)) * np.hamming(taps)
        self._weights = weights / weights.sum()
        self._history: History[Any] = History(self._reach)
        self._last: Any = None

    def process(self, values: Plain) -> Plain | None:
        before = self._last or values.blank(values.times[:1] - 2 * _PAUSE)
        joined = values.join([before, values])
        joined.times = np.maximum.accumulate(joined.times)
        self._last = joined[-1:]
        fine = like(values, self._fine, *on_grid(joined.values, joined.times, self._fine.rate, self._longest))
        return fine if self._factor == 1 else self._thinned(self._history.push(fine) if fine else None)

    def flush(self) -> Any:
        return self._thinned(self._history.flush())

    def _thinned(self, window: Window[Plain] | None) -> Plain | None:
        if window is None:
            return None
        rows = window.start + np.flatnonzero(np.rint(window.times * self._fine.rate) % self._factor == 0)
        smooth = convolved(window.block, rows, self._weights, self._reach.back)
        return like(window.block, self._header, window.block.times[rows], smooth)
