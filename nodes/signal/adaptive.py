"""Speeds that allow for the tracker's noise, which is measured from the stream itself."""

import math

import numpy as np

from ..kernels.compiled import kernel, kernel_input

_CAMERA_RATE = 30.0
"""Samples closer than this allows are not taken as independent: a camera's frames are often repeated or blended."""
_NOISE_SECONDS = 1.5
_FEWEST_SAMPLES = 6
_SHORTEST = 0.1
_TOLERATED = 0.01
"""The noise in m/s, on each axis of a typical joint, that the window is lengthened to reach."""
_RESTING = 0.01
"""A speed in m/s that is only breath and sway, even where a tracker can see it."""
_TRUSTED = 0.002
"""Metres of noise up to which a joint is never taken as guessed."""
_DEVIATION_PER_LENGTH = (math.gamma(1.5) / math.gamma(1.75)) ** 2 / math.sqrt(2 * 20)
"""A third difference has 20 times the variance. The rest is from the mean root of a normal vector's length."""


def _stride(rate: float) -> int:
    return max(1, math.ceil(rate / _CAMERA_RATE - 0.25))


def adaptive_reach(rate: float, longest: float) -> int:
    """How many earlier rows `adaptive_speed` needs."""
    return max(round(longest * rate), round(_NOISE_SECONDS * rate), (_FEWEST_SAMPLES + 2) * _stride(rate))


def adaptive_speed(
    positions: np.ndarray, times: np.ndarray, rate: float, start: int, stop: int, longest: float, doubt: float
) -> np.ndarray:
    """Trailing speeds (frames, joints) of rows `start` to `stop`, less what noise explains.

    A joint's noise comes from its third differences, in which smooth movement all but cancels. Its velocity is the
    slope of a line through a window that is as short as the noise allows, up to `longest` seconds. All joints share
    that window, so that none lags another. A speed within `doubt` standard errors of rest is 0.
    """
    speeds = np.empty((stop - start, positions.shape[1]))
    sizes = _stride(rate), adaptive_reach(rate, 0), max(2, round(longest * rate))
    _speeds(kernel_input(positions), kernel_input(times), float(rate), start, *sizes, float(doubt), speeds)
    return speeds


@kernel(inline="always")
def _measure_noise(positions: np.ndarray, row: int, stride: int, back: int, noise: np.ndarray) -> None:
    for joint in range(len(noise)):
        total, count = 0.0, 0
        for at in range(row, max(0, row - back) + 3 * stride - 1, -stride):
            square = 0.0
            for axis in range(3):
                outer = positions[at, joint, axis] - positions[at - 3 * stride, joint, axis]
                inner = positions[at - stride, joint, axis] - positions[at - 2 * stride, joint, axis]
                square += (outer - 3 * inner) ** 2
            if square == square:
                # Roots of lengths, so that a few misplaced frames count for little.
                total, count = total + math.sqrt(math.sqrt(square)), count + 1
        # An estimate from few samples may be too low by chance.
        noise[joint] = _DEVIATION_PER_LENGTH * total**2 / (count * (count - 2)) if count >= _FEWEST_SAMPLES else np.nan


@kernel(inline="always")
def _allowance(noise: float, typical: float) -> float:
    """The noise to allow for in a joint, given that of the typical one."""
    if noise <= _TRUSTED:
        return min(noise, typical)  # The little that it has beyond the others is a trace of its movement.
    # A joint that is much noisier than the rest is being guessed, and such errors last too long to average out.
    return noise * max(1.0, noise / max(typical, _TRUSTED))


@kernel()
def _speeds(
    positions: np.ndarray,
    times: np.ndarray,
    rate: float,
    start: int,
    stride: int,
    noise_back: int,
    most_back: int,
    doubt: float,
    speeds: np.ndarray,
) -> None:
    noise = np.empty(positions.shape[1])
    for row in range(start, start + len(speeds)):
        _measure_noise(positions, row, stride, noise_back, noise)
        typical = 0.0
        for deviation in noise:
            typical += deviation / len(noise) if deviation == deviation else 0.0
        seconds = max(_SHORTEST, (12 * stride / rate * (typical / _TOLERATED) ** 2) ** (1 / 3))
        back = min(most_back, max(2, round(seconds * rate)))
        for joint in range(len(noise)):
            count = sum_t = sum_tt = x = y = z = tx = ty = tz = 0.0
            for other in range(max(0, row - back), row + 1):
                t = times[other] - times[row]
                dx = positions[other, joint, 0] - positions[row, joint, 0]
                dy = positions[other, joint, 1] - positions[row, joint, 1]
                dz = positions[other, joint, 2] - positions[row, joint, 2]
                if not math.isnan(dx + dy + dz) and -t * rate <= 2 * back:
                    count, sum_t, sum_tt = count + 1, sum_t + t, sum_tt + t * t
                    x, y, z, tx, ty, tz = x + dx, y + dy, z + dz, tx + t * dx, ty + t * dy, tz + t * dz
            middle = sum_t / count
            spread = sum_tt - middle * sum_t
            square = ((tx - middle * x) ** 2 + (ty - middle * y) ** 2 + (tz - middle * z) ** 2) / spread**2
            excess = square - _RESTING**2 - (doubt * _allowance(noise[joint], typical)) ** 2 * stride / spread
            known = count >= 2 and excess == excess
            speeds[row - start, joint] = math.sqrt(max(0.0, excess)) if known else np.nan
