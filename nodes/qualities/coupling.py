"""How two limbs, or two dancers, move in time with each other."""

from typing import Annotated

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...runtime.blocks import Header, Layout
from ...runtime.declare import node
from ...runtime.node import Node
from ...runtime.parameters import Param
from ...runtime.windows import LookAhead, Reach, Window
from ..compiled import kernel, kernel_input
from ..ports import JointValues, Signals
from ..signal.arithmetic import numbers

_NUMBERS_AT_ONCE = 200_000


def phase_locking_values(first: np.ndarray, second: np.ndarray, length: int) -> np.ndarray:
    """The phase locking value of every stretch of this length in two signals. NaN where one is missing or constant."""
    windows = sliding_window_view(np.stack([first, second]), length, axis=1)
    locking, step = np.empty(windows.shape[1]), max(1, _NUMBERS_AT_ONCE // length)
    for start in range(0, len(locking), step):
        part = windows[:, start : start + step]
        centred = part - part[..., :1]  # First exactly, so that a constant leaves no rounding noise to have a phase.
        centred -= centred.mean(axis=2, keepdims=True)
        _lock(centred, np.fft.irfft(-1j * np.fft.rfft(centred), length), locking[start : start + step])
    return locking


@kernel()
def _lock(real: np.ndarray, imaginary: np.ndarray, locking: np.ndarray) -> None:
    for window in range(len(locking)):
        cosines = sines = 0.0
        for t in range(real.shape[2]):
            a, b, c, d = real[0, window, t], imaginary[0, window, t], real[1, window, t], imaginary[1, window, t]
            size = np.sqrt((a * a + b * b) * (c * c + d * d))
            cosines += (a * c + b * d) / size
            sines += (b * c - a * d) / size
        locking[window] = np.sqrt(cosines * cosines + sines * sines) / real.shape[2]


@kernel(fastmath={"reassoc"})
def _best_lags(first: np.ndarray, second: np.ndarray, length: int, most: int, found: np.ndarray) -> None:
    """For each stretch of this length: the highest correlation, and the frames by which the second then trails."""
    for start in range(len(found)):
        best, best_lag = -np.inf, np.nan
        for lag in range(-most, most + 1):
            count = length - abs(lag)
            xs, ys = first[start + max(0, -lag) :], second[start + max(0, lag) :]
            x = y = xx = yy = xy = 0.0
            for t in range(count):
                a, b = xs[t] - xs[0], ys[t] - ys[0]
                x, y, xx, yy, xy = x + a, y + b, xx + a * a, yy + b * b, xy + a * b
            correlation = (count * xy - x * y) / np.sqrt((count * xx - x * x) * (count * yy - y * y))
            if correlation > best:
                best, best_lag = correlation, float(lag)
        found[start, 0], found[start, 1] = best if best > -np.inf else np.nan, best_lag


class _Pair(Node):
    """Compares the mean of one input's channels with that of the other's, over whole windows."""

    window: Annotated[float, Param("The window's length. It should hold a few movements.", "s", 0.2, 30)] = 4.0
    look_ahead: LookAhead = None

    def reach(self, rate: float) -> Reach:
        return Reach.of_window(self.window, self.look_ahead, rate, least=5)

    def _signals(self, *windows: Window[JointValues]) -> tuple[np.ndarray, np.ndarray, int]:
        """Both signals from the first window's start to the last one's end, missing beyond the take, and its length."""
        first, (back, ahead) = windows[0], self.reach(windows[0].block.header.rate)
        padded = np.full((2, first.stop - first.start + back + ahead), np.nan)
        offset = back - first.start
        for row, window in zip(padded, windows, strict=True):
            row[offset : offset + len(window.block)] = np.ascontiguousarray(numbers(window.block)).mean(axis=1)
        return padded[0], padded[1], back + ahead + 1


@node
class PhaseLocking(_Pair):
    """Say how steadily two movements keep in step, from 0 (not at all) to 1 (a fixed phase between them).

    Wire the speeds of two limbs or two dancers. This is the phase locking value of Lachaux et al. (1999), with each
    phase from the Hilbert transform of the window less its mean. It is missing until the window is full.
    """

    name: Annotated[str, Param("The signal's name.")] = "synchronisation"

    def start(self, header: Header) -> None:
        self._header = header._replace(layout=Layout((self.name,)), unit="")

    def process(self, first: Window[JointValues], second: Window[JointValues]) -> Signals:
        return Signals(self._header, first.times, phase_locking_values(*self._signals(first, second))[:, None])


@node
class LaggedCorrelation(_Pair):
    """Find the delay at which two movements are most alike.

    `correlation` is Pearson's at that delay, from −1 to 1. `lag` is the delay in seconds, positive where the first
    input leads. Both are missing until the window is full.
    """

    longest: Annotated[float, Param("The longest delay that is tried, up to half the window.", "s", 0, 10)] = 0.6

    def start(self, header: Header) -> None:
        self._header = header._replace(layout=Layout(("correlation", "lag")), unit="")

    def process(self, first: Window[JointValues], second: Window[JointValues]) -> Signals:
        a, b, length = self._signals(first, second)
        found, rate = np.empty((first.stop - first.start, 2)), self._header.rate
        _best_lags(kernel_input(a), kernel_input(b), length, min(round(self.longest * rate), length // 2), found)
        found[np.isnan(sliding_window_view(a + b, length)).any(axis=1)] = np.nan
        return Signals(self._header, first.times, found / [1, rate])


@node
def dominance(complexity: JointValues) -> JointValues:
    """Say who dominates, from 0 to 1: one minus each one's complexity over the highest.

    Wire it to multiscale_entropy of several dancers' or limbs' speeds. It rests on the finding that a leader moves
    more regularly than those who follow, and is the dominance score of PyEyesWeb.
    """
    values = numbers(complexity)
    highest = values.max(axis=1, keepdims=True)
    scores = np.where(highest == 0, 0.0, 1 - values / np.where(highest == 0, 1, highest))
    return JointValues(complexity.header._replace(unit=""), complexity.times, scores)
