"""Speeds that allow for the tracker's noise."""

import math

import numpy as np

from ...runtime.engine.windows import Reach
from ..kernels.compiled import in_parallel, kernel, kernel_input
from .noise import JUMPED, LOST, STATUS, VARIANCE, independent_stride

LONGEST = 2.0
"""How many times its shortest length the window may become."""
_TOLERATED = 0.01
"""The noise in m/s, on each axis of a typical joint, that the window is lengthened to reach."""
_EVIDENCE = 5.5
"""Standard errors by which some joint must move."""
_RESTING = 0.01
"""A speed in m/s that is only breath and sway, even where a tracker can see it."""
_TRUSTED = 0.002**2
"""A joint whose noise has a smaller variance is never taken as guessed."""
_LEAST_SPREAD = 0.04
"""The share of a whole window's information that a speed needs."""
_LEAST_FRAMES = 1.5
"""On each side of a window's middle."""


def adaptive_speed(
    track: np.ndarray, times: np.ndarray, rate: float, start: int, stop: int, shortest: float, reach: Reach
) -> np.ndarray:
    """The speeds (frames, joints) of rows `start` to `stop` of a `NoiseGauge`'s track, less what noise explains.

    A velocity is the slope of a line through a tapered window, which passes over glitches and starts anew at a jump.
    The window is as short as the typical joint's noise allows. All joints share it, so that none lags another. It is
    centred as far as the reach allows. Unless some joint clearly moves, all speeds are 0.
    """
    speeds = np.empty((stop - start, track.shape[1]))
    settings = float(rate), independent_stride(rate), float(shortest), *reach
    in_parallel(_speeds, len(speeds), kernel_input(track), kernel_input(times), start, *settings, speeds, least=1024)
    return speeds


@kernel(inline="always")
def _typical(track: np.ndarray, row: int, ranked: np.ndarray) -> float:
    """The median variance of the joints that are seen."""
    count = 0
    for joint in range(track.shape[1]):
        variance, place = track[row, joint, VARIANCE], count
        if math.isnan(variance) or track[row, joint, STATUS] == LOST:
            continue
        while place and ranked[place - 1] > variance:
            ranked[place], place = ranked[place - 1], place - 1
        ranked[place], count = variance, count + 1
    return (ranked[(count - 1) // 2] + ranked[count // 2]) / 2 if count else 0.0


@kernel(inline="always")
def _slope(track: np.ndarray, joint: int, first: int, offsets: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """The squared slope that the joint's paths in a window have in common, and the spread of their times."""
    spread = along_x = along_y = along_z = 0.0
    count = sum_t = sum_tt = x = y = z = tx = ty = tz = 0.0
    for place in range(len(weights) + 1):
        status = track[first + place, joint, STATUS] if place < len(weights) else JUMPED
        if status == JUMPED and count:
            middle = sum_t / count
            spread += sum_tt - middle * sum_t
            along_x, along_y, along_z = along_x + tx - middle * x, along_y + ty - middle * y, along_z + tz - middle * z
            count = sum_t = sum_tt = x = y = z = tx = ty = tz = 0.0
        if status >= JUMPED and place < len(weights):
            weight, moment = weights[place], weights[place] * offsets[place]
            px, py, pz = track[first + place, joint, 0], track[first + place, joint, 1], track[first + place, joint, 2]
            count, sum_t, sum_tt = count + weight, sum_t + moment, sum_tt + moment * offsets[place]
            x, y, z = x + weight * px, y + weight * py, z + weight * pz
            tx, ty, tz = tx + moment * px, ty + moment * py, tz + moment * pz
    return (along_x**2 + along_y**2 + along_z**2) / spread**2, spread


@kernel()
def _speeds(
    begin: int,
    end: int,
    track: np.ndarray,
    times: np.ndarray,
    start: int,
    rate: float,
    stride: int,
    shortest: float,
    back: int,
    ahead: int,
    speeds: np.ndarray,
) -> None:
    ranked, offsets, weights = np.empty(track.shape[1]), np.empty(back + ahead + 1), np.empty(back + ahead + 1)
    for row in range(start + begin, start + end):
        newest, out = min(len(times) - 1, row + ahead), speeds[row - start]
        typical = _typical(track, newest, ranked)
        needed = (12 * stride / rate * typical / _TOLERATED**2) ** (1 / 3)
        half = max(_LEAST_FRAMES / rate, min(max(shortest, needed), LONGEST * shortest) / 2)
        middle = times[row] + min(0.0, (ahead + 0.5) / rate - half)
        first = last = row
        while first > max(0, row - back) and times[first - 1] > middle - half:
            first -= 1
        while last < newest and times[last + 1] < middle + half:
            last += 1
        count = last + 1 - first
        for place in range(count):
            offsets[place] = times[first + place] - middle
            weights[place] = max(0.0, 1 - (offsets[place] / half) ** 2)
        whole_spread, moving = 4 / 15 * half**3 * rate, False
        for joint in range(len(out)):
            square, spread = _slope(track, joint, first, offsets, weights[:count])
            variance = track[newest, joint, VARIANCE]
            if track[row, joint, STATUS] == LOST or spread < _LEAST_SPREAD * whole_spread or math.isnan(variance):
                out[joint] = np.nan
                continue
            # A joint that is much noisier than the rest is being guessed, and such errors last too long to average out.
            variance *= max(1.0, variance / max(typical, _TRUSTED))
            moving |= square > _EVIDENCE**2 * max(variance, typical) * stride / spread + _RESTING**2
            out[joint] = math.sqrt(max(0.0, square - variance * stride / spread))
        for joint in range(0 if moving else len(out)):
            out[joint] *= 0.0
