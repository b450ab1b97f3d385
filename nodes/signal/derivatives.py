"""Rates of change of any series: velocity, acceleration and jerk."""

import math
from typing import Annotated, ClassVar, TypeVar

import numpy as np

from ...runtime.blocks import Header
from ...runtime.declare import Purpose, node
from ...runtime.engine.windows import LookAhead, Reach, Window
from ...runtime.node import Node
from ...runtime.parameters import Param
from ..kernels.compiled import kernel, kernel_input
from ..kernels.lanes import LANES, load_at, spread, store_at
from ..ports import JointValues, Series
from . import units

AnySeries = TypeVar("AnySeries", bound=Series)


def derivative(
    values: np.ndarray,
    times: np.ndarray,
    rate: float,
    start: int,
    stop: int,
    back: int,
    ahead: int,
    order: int,
    ends: float = 1.0,
) -> np.ndarray:
    """The Savitzky–Golay derivative of an order, from a least-squares polynomial of that same degree.

    Rows and windows are as in `signal.moving`. It is missing where less than half of the window is there.
    Beside a gap a higher order needs more, two thirds for the second and three quarters for the third: a fit's noise
    grows as its length to the power −(order + ½), and so none gets noisier than a velocity from half a window.
    The first and last frame of a window have the weight `ends`, so that its length need not be whole frames.
    """
    flat = kernel_input(values).reshape(len(values), -1)
    out = np.empty((stop - start, flat.shape[1]))
    _derivative(flat, kernel_input(times), 1.5 * max(back, ahead) / rate, start, back, ahead, order, ends, out)
    return out.reshape(-1, *values.shape[1:])


@kernel(fastmath={"reassoc"})
def _weights(offsets: np.ndarray, there: np.ndarray, order: int, fewest: int, out: np.ndarray) -> None:
    """Fill `out[0]` with each sample's weight: the orthogonal polynomial of this degree, by Stieltjes' recurrence."""
    count, squares = 0, 0.0
    for k in range(len(offsets)):
        out[0, k], out[1, k] = 1.0, 0.0
        count += there[k] > 0
        squares += there[k]
    earlier, factorial = 1.0, 1.0
    for degree in range(1, order + 1):
        centre = total = 0.0
        for k in range(len(offsets)):
            centre += there[k] * offsets[k] * out[0, k] ** 2
        centre, ratio = centre / squares, squares / earlier
        for k in range(len(offsets)):
            out[0, k], out[1, k] = (offsets[k] - centre) * out[0, k] - ratio * out[1, k], out[0, k]
            total += there[k] * out[0, k] ** 2
        squares, earlier, factorial = total, squares, factorial * degree
    for k in range(len(offsets)):
        out[0, k] *= there[k] * factorial / squares if count >= fewest else np.nan


@kernel()
def _derivative(  # noqa: PLR0912 (a kernel, whose loops over axes count as branches)
    values: np.ndarray,
    times: np.ndarray,
    furthest: float,
    start: int,
    back: int,
    ahead: int,
    order: int,
    ends: float,
    out: np.ndarray,
) -> None:
    size, needed = back + ahead + 1, 0.5 ** (1.5 / (order + 0.5))
    offsets, there, weights = np.empty(size), np.empty(size), np.empty((2, size))
    shares, width = np.ones(size), values.shape[1]
    shares[0] = shares[-1] = ends
    for row in range(start, start + len(out)):
        first, last = max(0, row - back), min(len(values), row + ahead + 1)
        while times[row] - times[first] > furthest:  # Rows were left out in between.
            first += 1
        while times[last - 1] - times[row] > furthest:
            last -= 1
        count, totals = last - first, out[row - start]
        fewest = max(order + 1, (size + 1) // 2, math.ceil(needed * count))
        for k in range(count):
            offsets[k], there[k] = times[first + k] - times[row], shares[first + k - row + back]
        _weights(offsets[:count], there, order, fewest, weights)
        for begin in range(0, width if width >= LANES else 0, LANES):
            column = min(begin, width - LANES)
            own, total = load_at(values, row * width + column), spread(0.0)
            for k in range(count):
                total += weights[0, k] * (load_at(values, (first + k) * width + column) - own)
            store_at(totals, column, total)
        for column in range(width):
            # A gap needs weights of its own. Too few columns to fill the lanes go that way too.
            if np.isnan(values[row, column]):
                totals[column] = np.nan
            elif width < LANES or np.isnan(totals[column]):
                differs = False  # A point's coordinates share their gaps.
                for k in range(count):
                    share = 0.0 if np.isnan(values[first + k, column]) else shares[first + k - row + back]
                    there[k], differs = share, differs | (share != there[k])
                if differs:
                    _weights(offsets[:count], there, order, fewest, weights)
                totals[column] = 0.0
                for k in range(count):
                    if there[k]:
                        totals[column] += weights[0, k] * (values[first + k, column] - values[row, column])


class Differentiating(Node):
    """A node that takes derivatives of the movement."""

    unit: ClassVar[str]
    window: Annotated[float, Param("The time that is smoothed over.", "s", 0, 10)] = 0.25
    look_ahead: LookAhead = None

    def reach(self, rate: float) -> Reach:
        return Reach.of_window(self.window, self.look_ahead, rate, least=5)

    def start(self, header: Header) -> None:
        self._header, self._reach = header._replace(unit=self.unit), self.reach(header.rate)
        self._ends = self._reach.end_weight(self.window, header.rate)

    def _derivative(self, motion: Window[AnySeries], order: int) -> np.ndarray:
        block, rate = motion.block, self._header.rate
        return derivative(block.values, block.times, rate, motion.start, motion.stop, *self._reach, order, self._ends)

    def _middle(self, motion: Window[AnySeries]) -> np.ndarray:
        """The poses in the middle of each window, which is the moment that its derivatives describe."""
        back, ahead = self._reach
        rows = np.arange(motion.start, motion.stop) + (ahead - back) // 2
        return motion.block.values.take(rows, axis=0, mode="clip")

    def _values(self, motion: Window[AnySeries], values: np.ndarray) -> JointValues:
        return JointValues(self._header, motion.times, values)


class _Derivative(Differentiating):
    unit, order = "", 0

    def start(self, header: Header) -> None:
        super().start(header)
        self._header = header._replace(unit=units.product(header.unit, "s", -self.order))

    def process(self, values: Window[Series]) -> JointValues:
        return self._values(values, self._derivative(values, self.order))


@node("Velocity", Purpose.QUALITIES, "direction derivative")
class Velocity(_Derivative):
    """Give each joint's velocity, or the rate of change of any other input.

    A velocity is a vector in m/s, whose length is the speed.

    It is the Savitzky–Golay derivative, and describes the middle of the window.
    """

    order = 1


@node(
    "Acceleration",
    Purpose.QUALITIES,
    "force accent attack braking dynamics speeding slowing deceleration impact landing",
)
class Acceleration(_Derivative):
    """Give each joint's acceleration: a vector in m/s², of length 0 at rest and at a steady velocity.

    It is the second Savitzky–Golay derivative of any input, and describes the middle of the window. Like jerk, it is
    missing right beside a long gap.
    """

    order = 2


@node("Jerk", Purpose.QUALITIES, "abrupt staccato sharp jolt choppy twitch shake vibratory popping")
class Jerk(_Derivative):
    """Give each joint's jerk, the change of its acceleration, in m/s³.

    It is a vector, long where movement is abrupt.

    It is the third Savitzky–Golay derivative of any input. A noisy tracker needs a longer window. Right beside a long
    gap it is missing, as too little of the window is there to smooth the noise. At a take's ends and at a pause it
    has a value, but a noisier one.
    """

    order = 3
