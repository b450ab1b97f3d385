"""A synthetic dancer whose origins of movement are known: a phrase, a single swing, and a still body.

All give body20 positions (frames, 20, 3) in metres. `puppet` explains the axes and the angles.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from .puppet import FORWARD, INDEX, children, minimum_jerk, on_floor, pose, shift_weight, with_noise
from .skeleton import JOINTS, SIDES

Angles = tuple[float, float, float]
"""Forward, outward and around, in degrees."""


class Pivot(NamedTuple):
    """The joint that leads the phrase between two times, in seconds."""

    joint: str
    start: float
    end: float


class _Gesture(NamedTuple):
    """One joint travels to new angles, and holds them until a later gesture moves it."""

    joint: str
    seconds: float
    to: Angles
    arc: Angles = (0, 0, 0)
    """How far the path bows from the direct one, half way along."""
    carries: tuple[tuple[str, Angles], ...] = ()
    """Other joints that go along with it, and where they end."""
    lean: float | None = None
    """Where the weight goes meanwhile: degrees towards the left foot."""


_ZERO: Angles = (0, 0, 0)
_ARM: Angles = (4, 11, 0)
_ELBOW: Angles = (16, -5, 0)
_WRIST: Angles = (6, -8, 0)
_STANCE = {
    f"{side}_{joint}": angles
    for joint, angles in (("shoulder", _ARM), ("elbow", _ELBOW), ("wrist", _WRIST))
    for side in SIDES
}

# The arms open, the left leg unfolds under them, the arms answer, the right leg unfolds, and all closes again.
# The weight shifts during the arms' gestures: a moving pelvis would blur the pivot of a leg.
_SCORE = (
    _Gesture("right_shoulder", 1.4, (15, 105, 0), (45, -10, 0), (("spine", (0, -5, -8)),), lean=-2),
    _Gesture("right_elbow", 1.0, (10, 75, 0), (35, 0, 0)),
    _Gesture("right_wrist", 0.75, (0, 55, 0), (55, -35, 0)),
    _Gesture("left_shoulder", 1.3, (8, 78, 0), (45, 0, 0), (("spine", (0, -9, 4)),), lean=-6),
    _Gesture("shoulder_center", 0.8, (-6, -24, 0), (-30, 0, 0)),
    _Gesture("left_hip", 1.2, (72, 0, 50), (0, 0, -15), (("left_knee", (-55, 0, 0)),)),
    _Gesture("left_knee", 0.9, (-4, 0, 0), (0, -8, 0)),
    _Gesture("left_ankle", 0.7, (-48, 0, 0), (30, 0, 35)),
    _Gesture("left_hip", 1.3, _ZERO, (5, 0, 40), (("left_knee", _ZERO), ("left_ankle", _ZERO))),
    _Gesture("left_elbow", 1.0, (15, 70, 0), (40, 0, 0), lean=-2),
    _Gesture("left_wrist", 0.75, (0, 55, 0), (-55, -35, 0)),
    _Gesture(
        "right_shoulder", 1.4, (5, 50, 0), (45, -15, 0), (("right_wrist", (0, 15, 0)), ("spine", (0, 6, -5))), lean=6
    ),
    _Gesture("right_elbow", 0.9, (20, 15, 0), (30, 0, 0)),
    _Gesture("right_hip", 1.2, (62, 0, 70), (0, 0, -20), (("right_knee", (-50, 0, 0)),)),
    _Gesture("right_knee", 0.9, (-4, 0, 0), (0, -8, 0)),
    _Gesture("right_ankle", 0.7, (-48, 0, 0), (30, 0, 35)),
    _Gesture("right_hip", 1.2, _ZERO, (12, 0, -20), (("right_knee", _ZERO), ("right_ankle", _ZERO))),
    _Gesture("left_elbow", 0.8, _ELBOW, (25, 0, 0), (("left_wrist", _WRIST),)),
    _Gesture("shoulder_center", 0.8, _ZERO, (-38, 10, 0)),
    _Gesture("left_shoulder", 1.2, _ARM, (25, 0, 0), (("spine", _ZERO),), lean=0),
    _Gesture("right_shoulder", 1.1, _ARM, (35, 0, 0), (("right_elbow", _ELBOW), ("right_wrist", _WRIST))),
)

_REST = 0.7
_OVERLAP = 0.06  # a gesture begins as the last one dies away
_TRAIL_SECONDS, _TRAIL_SHARE = 0.08, 0.4
_BREATHS, _SWAYS = 5, 3  # whole numbers in a phrase, so that it loops
_BREATH_DEGREES, _SWAY_DEGREES = 0.3, 0.1  # any more, and they drown a wrist or an ankle

# A swing's middle and reach in degrees: where the joint can go, with the foot above the floor.
_SWINGS = {
    "hip": (25, 25),
    "knee": (-60, 25),
    "ankle": (25, 25),
    "elbow": (25, 25),
    "spine": (-5, 15),
    "hip_center": (10, 10),
}

PIVOTS = tuple(
    Pivot(gesture.joint, round(start, 6), round(start + gesture.seconds - _OVERLAP, 6))
    for gesture, start in zip(_SCORE, accumulate((g.seconds - _OVERLAP for g in _SCORE), initial=_REST), strict=False)
)
SECONDS = float(np.ceil(PIVOTS[-1].end + _OVERLAP + _TRAIL_SECONDS))
"""The phrase's length: whole seconds, so that it loops at any whole rate."""


def dance(rate: float = 100.0, *, noise: float = 0.0003, seed: int = 0) -> np.ndarray:
    """A looping phrase of `SECONDS`, led by the joints in `PIVOTS`, with sensor noise in metres."""
    times = frame_times(rate, SECONDS)
    angles = stance(len(times))
    cycle = 2 * np.pi * times / SECONDS
    lean = _SWAY_DEGREES * np.sin(_SWAYS * cycle)
    held, held_lean = dict.fromkeys(JOINTS, _ZERO) | _STANCE, 0.0
    for gesture, pivot in zip(_SCORE, PIVOTS, strict=True):
        progress = minimum_jerk((times - pivot.start) / gesture.seconds)
        late = minimum_jerk((times - pivot.start - _TRAIL_SECONDS) / gesture.seconds)
        travel = np.subtract(gesture.to, held[gesture.joint])
        angles[INDEX[gesture.joint]] += np.outer(travel, progress) + np.outer(gesture.arc, _bow(progress))
        if gesture.joint.endswith(("_shoulder", "_elbow")):
            # Follow-through: the next segment of an arm trails, then catches up.
            angles[children(INDEX[gesture.joint])[0]] += np.outer(_TRAIL_SHARE * travel, late - progress)
        for joint, to in gesture.carries:
            angles[INDEX[joint]] += np.outer(np.subtract(to, held[joint]), progress)
        held |= {gesture.joint: gesture.to, **dict(gesture.carries)}
        if gesture.lean is not None:
            lean += (gesture.lean - held_lean) * progress
            held_lean = gesture.lean
    angles[INDEX["spine"], FORWARD] += _BREATH_DEGREES * np.sin(_BREATHS * cycle)
    return with_noise(shift_weight(angles, lean), noise, seed)


def swing(joint: str, rate: float = 100.0, seconds: float = 4.0, *, noise: float = 0.0, seed: int = 0) -> np.ndarray:
    """The part of the body beyond a joint swings about it once a second, and the rest is still."""
    if joint not in INDEX or not children(INDEX[joint]):
        pivots = ", ".join(name for name in JOINTS if children(INDEX[name]))
        raise ValueError(f"nothing swings about {joint!r}: choose from {pivots}")
    times = frame_times(rate, seconds)
    angles = stance(len(times))
    middle, reach = _SWINGS.get(joint.removeprefix("left_").removeprefix("right_"), (0, 25))
    angles[INDEX[joint], FORWARD] += middle + reach * np.sin(2 * np.pi * times)
    standing = pose(stance(1))
    return with_noise(pose(angles) + (on_floor(standing) - standing), noise, seed)


def still(rate: float = 100.0, seconds: float = 4.0, *, noise: float = 0.0, seed: int = 0) -> np.ndarray:
    """A body that stands and does not move."""
    return with_noise(on_floor(pose(stance(1))).repeat(len(frame_times(rate, seconds)), axis=0), noise, seed)


def frame_times(rate: float, seconds: float) -> np.ndarray:
    if not (0 < rate < np.inf and 0 <= seconds < np.inf):
        raise ValueError(f"cannot make {seconds:g} s of movement at {rate:g} frames a second")
    return np.arange(round(rate * seconds)) / rate


def stance(frames: int) -> np.ndarray:
    """The angles (20, 3, frames) of standing at ease."""
    return np.array([_STANCE.get(name, _ZERO) for name in JOINTS], dtype=float)[:, :, None].repeat(frames, axis=2)


def _bow(progress: np.ndarray) -> np.ndarray:
    return 4 * progress * (1 - progress)
