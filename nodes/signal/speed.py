"""How fast each joint moves."""

from typing import Annotated, Literal

import numpy as np

from ...runtime.blocks import Header
from ...runtime.declare import node
from ...runtime.engine.windows import LookAhead, Reach, Window
from ...runtime.node import Node
from ...runtime.parameters import Param
from ..ports import JointValues, Motion
from .adaptive import adaptive_reach, adaptive_speed
from .derivatives import derivative
from .moving import lengths, moving_mean, moving_median


def difference_speed(
    positions: np.ndarray, times: np.ndarray, rate: float, start: int, stop: int, median: Reach, mean: Reach
) -> np.ndarray:
    """The origin paper's speed: the length of the backward difference, then a moving median, then a moving mean."""
    raw = np.full(positions.shape[:2], np.nan)
    # Whole frame periods, because the times in a file are rounded.
    periods = np.maximum(1, np.round(np.diff(times) * rate))
    raw[1:] = lengths(np.diff(positions, axis=0)) * (rate / periods)[:, None]
    first, last = max(0, start - mean.back), min(len(raw), stop + mean.ahead)
    return moving_mean(moving_median(raw, first, last, *median), start - first, stop - first, *mean)


@node
class Speed(Node):
    """Give each joint's speed, in metres a second.

    `savgol` takes the length of the Savitzky–Golay derivative, so that sensor noise cancels. `difference` is the
    origin paper's recipe: the distance from the previous frame, then a median, then a mean. `adaptive` is for the
    stage, and only looks back: it measures the tracker's noise, smooths no longer than that needs (`window` at most),
    and gives 0 for a speed that noise explains.
    """

    method: Annotated[Literal["savgol", "difference", "adaptive"], Param("How the speed is estimated.")] = "savgol"
    window: Annotated[float, Param("The time that is smoothed over.", "s", 0, 10)] = 0.25
    median: Annotated[float, Param("The median's window.", "s", 0, 1, when="method=difference")] = 0.05
    doubt: Annotated[float, Param("How many times its noise a speed must be.", "×", 0, 20, when="method=adaptive")] = (
        4.5
    )
    look_ahead: LookAhead = None

    def reach(self, rate: float) -> Reach:
        if self.method == "adaptive":
            return Reach(adaptive_reach(rate, self.window))
        if self.method == "savgol":
            return Reach.of_window(self.window, self.look_ahead, rate, least=3)
        median, mean = self._stages(rate)
        return Reach(1 + median.back + mean.back, median.ahead + mean.ahead)

    def _stages(self, rate: float) -> tuple[Reach, Reach]:
        mean = Reach.of_window(self.window, None, rate)
        median = Reach.of_window(self.median, None, rate)
        if self.look_ahead is None:
            return median, mean
        mean = Reach.of_window(self.window, min(self.look_ahead, mean.ahead / rate), rate)
        return Reach.of_window(self.median, self.look_ahead - mean.ahead / rate, rate), mean

    def start(self, header: Header) -> None:
        self._header, self._reach = header._replace(unit="m/s"), self.reach(header.rate)
        self._ends = self._reach.end_weight(self.window, header.rate)

    def process(self, motion: Window[Motion]) -> JointValues:
        rate = self._header.rate
        rows = motion.block.positions, motion.block.times, rate, motion.start, motion.stop
        if self.method == "adaptive":
            return JointValues(self._header, motion.times, adaptive_speed(*rows, self.window, self.doubt))
        if self.method == "savgol":
            return JointValues(self._header, motion.times, lengths(derivative(*rows, *self._reach, 1, self._ends)))
        return motion.between_pauses(self._differences)

    def _differences(self, motion: Window[Motion]) -> JointValues:
        block, rate = motion.block, self._header.rate
        speeds = difference_speed(block.positions, block.times, rate, motion.start, motion.stop, *self._stages(rate))
        return JointValues(self._header, motion.times, speeds)
