"""Leaps of a whole body from one pose to another, as out of a rest pose."""

import numpy as np

from .missing import gaps_allowed, quantile

LEAP = 0.03
"""Metres that a body's points move in a frame, on average, when it leaps from one pose to another."""
ABRUPT = 4
"""How many times larger a leap is than the steps around it."""
_EASING = 0.05
"""The smallest step of a blend, as a share of its largest."""


def mean_steps(points: np.ndarray, lag: int = 1) -> np.ndarray:
    with gaps_allowed():
        return np.nanmean(np.linalg.norm(points[lag:] - points[:-lag], axis=2), axis=1)


def rest_frames(points: np.ndarray, blend: int = 1) -> int:
    """How many frames at the start, in metres, hold a pose that the body leaps out of, in at most `blend` steps."""
    steps = mean_steps(points)
    held = int(np.argmax(steps != 0)) if len(steps) else 0
    for end in range(min(held + blend, len(steps) - 1), held, -1):
        leap, following = steps[held:end], steps[end : end + 5]
        if leap.sum() > LEAP and leap.min() > max(ABRUPT * quantile(following), _EASING * leap.max()):
            return end
    return 0
