"""What the qualities over a window share: cutting the windows, the hop, and the whole-body signal."""

from typing import Annotated, ClassVar, NamedTuple

import numpy as np

from ...runtime.blocks import Header, Layout
from ...runtime.node import Node
from ...runtime.parameters import Param
from ...runtime.windows import LookAhead, Reach
from ..compiled import kernel, kernel_input
from ..ports import JointValues, Signals

Span = Annotated[float, Param("The window's length.", "s", 0.1, 30)]
Hop = Annotated[float, Param("The time between evaluations, over which a value is held. 0 is every frame.", "s", 0, 10)]

_SAMPLES_AT_ONCE = 100_000


class Quality(NamedTuple):
    values: JointValues
    body: Signals


class Stretches(NamedTuple):
    """`samples` is (windows, length), or (windows, 3, length) for paths. Zeros follow each one's first `counts`."""

    samples: np.ndarray
    counts: np.ndarray


def stretches(values: np.ndarray, rows: np.ndarray, reach: Reach, bridge: bool = True) -> Stretches:
    """The window round each row, for each joint of `values` (frames, joints) or (frames, joints, 3).

    A gap is bridged by a straight line, or else left out. A window with less than half of its frames is empty.
    """
    flat = kernel_input(values).reshape(len(values), -1)
    length = reach.back + reach.ahead + 1
    samples, counts = np.empty((len(rows) * flat.shape[1], length)), np.empty(len(rows) * flat.shape[1], np.int64)
    _cut(flat, kernel_input(rows, np.int64), reach.back, reach.ahead, bridge, samples, counts)
    if values.ndim == 2:
        return Stretches(samples, counts)
    return Stretches(samples.reshape(-1, 3, length), np.minimum(np.minimum(counts[::3], counts[1::3]), counts[2::3]))


@kernel()
def _cut(
    values: np.ndarray, rows: np.ndarray, back: int, ahead: int, bridge: bool, samples: np.ndarray, counts: np.ndarray
) -> None:
    columns = values.shape[1]
    for window in range(len(counts)):
        row, out = rows[window // columns], samples[window]
        series = values[max(0, row - back) : max(0, row + ahead + 1), window % columns]
        lost = 0
        for place in range(len(series)):
            out[place] = series[place]
            lost += not np.isfinite(series[place])
        count = len(series)
        if lost:
            count = gap = 0
            for value in series:
                if not np.isfinite(value):
                    gap += 1
                    continue
                for left in range(gap if bridge and count else 0, 0, -1):
                    out[count] = out[count - 1] + (value - out[count - 1]) / (left + 1)
                    count += 1
                out[count], gap = value, 0
                count += 1
        counts[window] = count if count >= 3 and 2 * (len(series) - lost) > back + ahead else 0
        for place in range(counts[window], len(out)):
            out[place] = 0.0


def weighted_mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The mean of each row's known values. Where none has weight, all count alike."""
    known = np.isfinite(values)
    weights = np.where(known, weights, 0.0)
    weights = np.where(weights.any(axis=1, keepdims=True), weights, known)
    with np.errstate(invalid="ignore"):
        return (np.where(known, values, 0.0) * weights).sum(axis=1) / weights.sum(axis=1)


class SlidingQuality(Node):
    """A quality of each joint over a window, evaluated every `hop`, with its weighted mean over the body."""

    signal: ClassVar[str]
    window: Span = 1.0
    look_ahead: LookAhead = None
    hop: Hop = 0.05

    def unit(self, given: str) -> str:
        return ""

    def measure(self, series: np.ndarray, times: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The quality, and its weight in the body's, for each row and joint (flat)."""
        raise NotImplementedError

    def reach(self, rate: float) -> Reach:
        return Reach.of_window(self.window, self.look_ahead, rate, least=7)

    def start(self, header: Header) -> None:
        self._rate, self._reach = header.rate, self.reach(header.rate)
        self._header = header._replace(unit=self.unit(header.unit))
        self._body_header = self._header._replace(layout=Layout((self.signal,)))
        self._stride, self._described = max(1, round(self.hop * header.rate)), 0
        self._held = np.full((1, len(header.layout.names) + 1), np.nan)

    def describe(self, series: np.ndarray, times: np.ndarray, start: int, stop: int) -> Quality:
        wait = -self._described % self._stride
        self._described += stop - start
        due, found = np.arange(start + wait, stop, self._stride), [self._held]
        at_once = max(4, _SAMPLES_AT_ONCE // (series[0].size * (sum(self._reach) + 1)))
        for first in range(0, len(due), at_once):
            rows = due[first : first + at_once]
            context = slice(max(0, rows[0] - self._reach.back), rows[-1] + self._reach.ahead + 1)
            measured = self.measure(series[context], times[context], rows - context.start)
            values, weights = (part.reshape(len(rows), -1) for part in measured)
            found.append(np.column_stack([values, weighted_mean(values, weights)]))
        table = np.concatenate(found)
        self._held = table[-1:]
        table = table[np.arange(self._stride - wait, self._stride - wait + stop - start) // self._stride]
        now = times[start:stop]
        return Quality(JointValues(self._header, now, table[:, :-1]), Signals(self._body_header, now, table[:, -1:]))
