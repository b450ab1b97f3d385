"""Reading a window in equal steps of time, so that what is found in it does not depend on the camera's rate."""

import math
from dataclasses import replace
from typing import Annotated, TypeVar

import numpy as np

from ...runtime.blocks import Layout
from ...runtime.engine.windows import SAME_STORED_TIME, LookAhead, Reach, longest_step, unbroken
from ...runtime.node import Node
from ...runtime.parameters import Param
from ..kernels.compiled import kernel, kernel_input

STEP_RATE = 100.0
"""Steps a second. Step k is at the time k / STEP_RATE."""

Span = Annotated[float, Param("The window's length.", "s", 0.1, 30)]
Hop = Annotated[float, Param("The time between evaluations, over which a value is held. 0 is every frame.", "s", 0, 10)]

Time = TypeVar("Time", float, np.ndarray)

_FEWEST_STEPS = 7
_CUBIC_FRAMES = 3
_EVEN = 0.6
"""The least ratio of earlier intervals to the present one. Below it, a cubic would magnify noise."""
_SPARE = 1.25
"""More past frames are asked for than a window holds, as they may have come faster than the nominal rate."""
_SAMPLES_AT_ONCE = 400_000


def at_steps(values: np.ndarray, times: np.ndarray, first: int, last: int) -> np.ndarray:
    """The values at these steps, from the cubic through the next frame and the three before it.

    It needs no later frame, so it adds no delay. After a gap or a much shorter interval, a straight line is taken.
    """
    flat = kernel_input(values).reshape(len(values), -1)
    out = np.empty((last - first + 1, flat.shape[1]))
    _interpolate(flat, kernel_input(times), first, out)
    return out.reshape(-1, *values.shape[1:])


@kernel()
def _interpolate(values: np.ndarray, times: np.ndarray, first: int, out: np.ndarray) -> None:
    row, weights = 0, np.empty(4)
    for step in range(len(out)):
        time, found = (first + step) / STEP_RATE, out[step]
        while row < len(times) - 1 and times[row] < time - SAME_STORED_TIME:
            row += 1
        if row == 0 or times[row] <= time + SAME_STORED_TIME:
            for column in range(len(found)):
                found[column] = values[row, column]
            continue
        interval, oldest = times[row] - times[row - 1], max(0, row - 3)
        even = row >= 3 and min(times[row - 1] - times[row - 2], times[row - 2] - times[oldest]) > _EVEN * interval
        weights[:] = 1.0 if even else np.nan
        for k in range(4 if even else 0):
            for other in range(4):
                if other != k:
                    weights[k] *= (time - times[oldest + other]) / (times[oldest + k] - times[oldest + other])
        a, b, c, d = values[oldest], values[max(0, row - 2)], values[row - 1], values[row]
        share = (time - times[row - 1]) / interval
        for column in range(len(found)):
            base = c[column]  # Differences from it keep a steady value exact.
            cubic = weights[0] * (a[column] - base) + weights[1] * (b[column] - base) + weights[3] * (d[column] - base)
            found[column] = base + (share * (d[column] - base) if math.isnan(cubic) else cubic)


def _step_from(time: float) -> int:
    return math.ceil((time - SAME_STORED_TIME) * STEP_RATE)


def _step_until(time: Time) -> Time:
    return (time + SAME_STORED_TIME) * STEP_RATE // 1


class Stepped(Node):
    """Evaluates a window of steps at each multiple of `hop`, and holds the result in between.

    A subclass calls `begin` when it starts. No window reaches across a pause.
    """

    window: Span = 1.0
    look_ahead: LookAhead = None
    hop: Hop = 0.05

    remembers = ("_held",)

    def evaluate(self, series: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """A row of results for the window round each of these rows of `series`, which has a row for each step."""
        raise NotImplementedError

    def reach(self, rate: float) -> Reach:
        steps = Reach.of_window(self.window, self.look_ahead, STEP_RATE, _FEWEST_STEPS)
        back = math.ceil(_SPARE * ((steps.back / STEP_RATE + self.hop) * rate + 2)) + _CUBIC_FRAMES
        ahead = math.ceil((steps.ahead + 1) / STEP_RATE * rate)
        return Reach(back, ahead if self.look_ahead is None else min(ahead, round(self.look_ahead * rate)))

    def begin(self, rate: float, results: int) -> None:
        self._rate, self._frames = rate, self.reach(rate)
        self._steps = Reach.of_window(self.window, self.look_ahead, STEP_RATE, _FEWEST_STEPS)
        self._hop = max(1, round(self.hop * STEP_RATE))
        self._held = np.full((1, results), np.nan)

    def windowed(self, layout: Layout) -> Layout:
        """These channels, marked with the window that they describe."""
        window = self._steps.back / STEP_RATE + self.hop, self._steps.ahead / STEP_RATE
        return replace(layout, windows=(window,) * len(layout.names))

    def whole_windows(self, series: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The windows (channels, rows, steps) round these rows, and whether each is whole. The others are all 0."""
        back, ahead = self._steps
        padded = np.full((series[0].size, back + len(series) + ahead), np.nan)  # Missing beyond the take's ends.
        padded[:, back : back + len(series)] = series.reshape(len(series), -1).T
        windows = padded.take(rows[:, None] + np.arange(back + ahead + 1), axis=1, mode="clip")
        whole = ~np.isnan(windows).any(axis=2)
        windows[~whole] = 0
        return windows, whole

    def evaluated(self, series: np.ndarray, times: np.ndarray, start: int, stop: int) -> np.ndarray:
        """A row of results for each of the frames `start` to `stop`."""
        before, latest = float(times[start - 1]), float(times[stop - 1])
        same_hop = _step_until(before) // self._hop == _step_until(latest) // self._hop
        if start and same_hop and latest - before <= longest_step(self._rate):  # As for most live frames.
            return self._held.repeat(stop - start, axis=0)
        pieces = unbroken(times, self._rate, start, stop)
        return np.concatenate([self._unbroken(series[rows], times[rows], *own) for rows, *own in pieces])

    def _unbroken(self, series: np.ndarray, times: np.ndarray, start: int, stop: int) -> np.ndarray:
        hops = _step_until(times[max(0, start - 1) : stop]) // self._hop
        due = hops[1:] != hops[:-1] if start else np.append(True, hops[1:] != hops[:-1])
        found = [self._held]
        if due.any():
            steps = np.maximum(hops[-len(due) :][due] * self._hop, _step_from(times[0]))
            # A window ends no later than the last frame that was waited for, even where times are uneven.
            awaited = start + np.flatnonzero(due) + self._frames.ahead
            latest = _step_until(times.take(awaited, mode="clip")) - self._steps.ahead
            steps = np.where(awaited < len(times), np.minimum(steps, latest), steps).astype(np.int64)
            at_once = max(4, _SAMPLES_AT_ONCE // (series[0].size * (sum(self._steps) + self._hop)))
            found += [self._at(series, times, steps[i : i + at_once]) for i in range(0, len(steps), at_once)]
        table = np.concatenate(found)[due.cumsum()]
        self._held = table[-1:]
        return table

    def _at(self, series: np.ndarray, times: np.ndarray, steps: np.ndarray) -> np.ndarray:
        first = max(_step_from(times[0]), int(steps.min()) - self._steps.back)
        last = min(int(_step_until(times[-1])), int(steps.max()) + self._steps.ahead)
        if last < first:
            return np.full((len(steps), self._held.shape[1]), np.nan)
        return self.evaluate(at_steps(series, times, first, last), steps - first)
