"""A synthetic dancer whose one arm improvises while the other echoes it. Half-way through, they swap."""

from typing import NamedTuple

import numpy as np

from .puppet import FORWARD, INDEX, minimum_jerk, shift_weight, with_noise
from .skeleton import SIDES
from .synthetic import frame_times, stance

SECONDS = 24.0


class Leadership(NamedTuple):
    """Which joints lead and which follow between two times, in seconds."""

    leaders: tuple[str, ...]
    followers: tuple[str, ...]
    start: float
    end: float


_LEFT, _RIGHT = (tuple(f"{side}_{joint}" for joint in ("elbow", "wrist", "hand")) for side in SIDES)
LEADS = (Leadership(_LEFT, _RIGHT, 0.0, SECONDS / 2), Leadership(_RIGHT, _LEFT, SECONDS / 2, SECONDS))

# The least and the most that a gesture adds to each angle (forward, outward, around), in degrees.
_RANGES = {
    "shoulder": ((-15, 0, 0), (95, 35, 20)),
    "elbow": ((0, 0, 0), (70, 0, 0)),
    "wrist": ((-25, -10, 0), (25, 10, 0)),
}
_BEATS = 0.35, 0.8  # The shortest and the longest wait for the next gesture. A steady beat would make either arm lead.
_OVERLAP = 1.3  # A gesture lasts this many of its beats, so that the arm flows on.
_PAUSE = 0.6  # Both arms hang for a moment before the swap and before the end, so that the dance loops.
_SLIP = 0.15  # How far an echo strays from its model, as a share of the range.


def echo_dance(rate: float = 100.0, *, delay: float = 0.2, noise: float = 0.0003, seed: int = 0) -> np.ndarray:
    """Body20 positions (frames, 20, 3), led as `LEADS` says. The echo comes `delay` seconds late, and is not exact."""
    times, random = frame_times(rate, SECONDS), np.random.default_rng(seed)
    angles = stance(len(times))
    for lead in LEADS:
        beats = random.uniform(*_BEATS, round((lead.end - lead.start - _PAUSE) / np.mean(_BEATS)))
        beats *= (lead.end - lead.start - _PAUSE) / beats.sum()
        starts = lead.start + beats.cumsum() - beats
        for joint, (least, most) in _RANGES.items():
            shares = random.random((len(beats) - 1, 3))
            echoes = np.clip(shares + random.uniform(-_SLIP, _SLIP, shares.shape), 0, 1)
            for arm, goals, late in ((lead.leaders, shares, 0.0), (lead.followers, echoes, delay)):
                travels = np.diff(least + goals * np.subtract(most, least), axis=0, prepend=0, append=0)
                progress = minimum_jerk((times - late - starts[:, None]) / (_OVERLAP * beats[:, None]))
                angles[INDEX[arm[0].replace("elbow", joint)]] += travels.T @ progress
    cycle = 2 * np.pi * times / SECONDS
    angles[INDEX["spine"], FORWARD] += 0.5 * np.sin(6 * cycle)  # Breathing, and below a slight sway.
    return with_noise(shift_weight(angles, 0.4 * np.sin(4 * cycle)), noise, seed)
