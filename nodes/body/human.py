"""What a human body looks like: its proportions, the way its legs bend, and how it rests on a floor.

Each function takes body20 joints (frames, 20, 3) in any unit and axes, and judges those that are not NaN.
"""

from typing import NamedTuple

import numpy as np

from ..signal.missing import gaps_allowed, quantile
from .skeleton import JOINTS, SIDES

ADULT_STATURE, ADULT_EXTENT = 1.75, 1.5
"""Metres from sole to crown, and from the lowest joint to the highest."""

# The least, usual and greatest distance of two joints in an adult, in metres. The range covers where marker sets,
# rigs and trackers put a joint. The first four run from neck to ankle and tell a body's size; the arms stand in.
_SPANS = {
    ("shoulder_center", "hip_center"): (0.33, 0.50, 0.72),
    ("hip_center", "*_hip"): (0.0, 0.12, 0.24),
    ("*_hip", "*_knee"): (0.30, 0.43, 0.60),
    ("*_knee", "*_ankle"): (0.29, 0.40, 0.56),
    ("*_shoulder", "*_elbow"): (0.19, 0.29, 0.40),
    ("*_elbow", "*_wrist"): (0.14, 0.25, 0.34),
    ("*_shoulder", "*_hip"): (0.33, np.nan, 0.68),
    ("*_wrist", "*_hand"): (0.0, np.nan, 0.22),
    ("*_elbow", "*_hand"): (0.19, np.nan, 0.50),
    ("*_ankle", "*_foot"): (0.0, np.nan, 0.25),
    ("*_knee", "*_foot"): (0.33, np.nan, 0.65),
    ("shoulder_center", "*_shoulder"): (0.0, np.nan, 0.28),
    ("head", "shoulder_center"): (0.0, np.nan, 0.38),
    ("head", "hip_center"): (0.45, np.nan, 0.95),
    ("spine", "hip_center"): (0.0, np.nan, 0.42),
    ("spine", "shoulder_center"): (0.0, np.nan, 0.50),
}
_ENDS = np.array([[JOINTS.index(joint.replace("*", side)) for joint in ends] for ends in _SPANS for side in SIDES])
_LEAST, _USUAL, _GREATEST = np.repeat(list(_SPANS.values()), len(SIDES), axis=0).T
_NECK_TO_ANKLE = np.arange(len(_ENDS)) < 4 * len(SIDES)
_SHORTEST_VIEW = 0.6
"""The share of its length that a bone shows in a picture, for some of a take."""
_STANDING_HEIGHTS = {"head": 1.6, "shoulder": 1.4, "hip": 0.9, "knee": 0.5, "ankle": 0.1}
_GIVE = 0.05
"""Metres by which the lowest joint rises and falls on a level floor."""
_SPREAD = 2.5
"""Shoulder widths between the wrists of an A-pose, at least."""
_STRAIGHT = np.cos(np.radians(8))


def _pair(joints: np.ndarray, joint: str) -> np.ndarray:
    """The left and the right one: (frames, 2, 3)."""
    return joints[:, [JOINTS.index(f"{side}_{joint}") for side in SIDES]]


def _direction(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _leftward(joints: np.ndarray, joint: str) -> np.ndarray:
    return _direction(-np.diff(_pair(joints, joint), axis=1))


def _lengths(joints: np.ndarray, share: float = 0.5) -> np.ndarray:
    return quantile(np.linalg.norm(joints[:, _ENDS[:, 0]] - joints[:, _ENDS[:, 1]], axis=2), share)


def _size_of(lengths: np.ndarray) -> float:
    known = np.isfinite(lengths * _USUAL) & (lengths > 0)
    if known[_NECK_TO_ANKLE].all():
        known &= _NECK_TO_ANKLE
    return float(lengths[known].sum() / _USUAL[known].sum()) if known.any() else np.nan


def size(joints: np.ndarray) -> float:
    """How large the body is in its own unit, if an adult in metres is 1. NaN if no bone is seen."""
    return _size_of(_lengths(joints))


def misfit(joints: np.ndarray, flat: bool = False) -> float:
    """By what share its worst part is outside a human's range. Limbs that are never uncrossed count too."""
    with gaps_allowed():
        lengths = _lengths(joints, 0.8 if flat else 0.5)
        lengths = lengths / _size_of(lengths)
        if np.isnan(lengths).all():
            return np.inf
        outside = np.fmax(lengths / _GREATEST - 1, 1 - lengths / (_LEAST * (_SHORTEST_VIEW if flat else 1)))
        pairs = [_leftward(joints, joint) for joint in ("shoulder", "elbow", "wrist", "knee", "ankle")]
        uncrossed = quantile(np.sum(np.concatenate(pairs, axis=1) * _leftward(joints, "hip"), axis=2), 0.9)
        return float(np.nanmax([0, *outside, *(-uncrossed / 4)]))


def handedness(joints: np.ndarray) -> float:
    """Above 0 if knees and feet point ahead, and below if they point back, as they do in left-handed axes."""
    with gaps_allowed():
        hip, knee, ankle, foot = (_pair(joints, joint) for joint in ("hip", "knee", "ankle", "foot"))
        shin, left = _direction(ankle - knee), _leftward(joints, "hip")
        # Seen from the left, a knee bends one way and an ankle the other, whatever the posture.
        knees, ankles = (
            np.nan_to_num(np.nanmean(np.sum(np.cross(_direction(bone), shin) * left, axis=2)))
            for bone in (knee - hip, foot - ankle)
        )
    return float(knees + ankles)


def headward(joints: np.ndarray) -> np.ndarray:
    """The mean direction from feet to head. It is shorter than 1 for a body that tilts this way and that."""
    heights = np.array([_STANDING_HEIGHTS.get(joint.rpartition("_")[2], np.nan) for joint in JOINTS])
    with gaps_allowed():
        heights = np.where(np.isnan(joints[..., 0]), np.nan, heights)
        above = heights - np.nanmean(heights, axis=1, keepdims=True)
        above[np.abs(above) < 1e-9] = 0
        return np.nan_to_num(np.nanmean(_direction(np.nansum(above[..., None] * joints, axis=1)), axis=0))


class Support(NamedTuple):
    floor: float
    borne: float
    """The share of the take in which the lowest joint is on that floor."""
    pelvis: tuple[float, float]
    """Its least and greatest height above the floor."""


def support(joints: np.ndarray, axis: int, sign: float) -> Support:
    """How the body rests if this axis is up."""
    heights = sign * joints[..., axis]
    lowest, pelvis = np.fmin.reduce(heights, axis=1), heights[:, JOINTS.index("hip_center")]
    floor = float(quantile(lowest))
    borne = float(np.nanmean(1 / (1 + ((lowest - floor) / (_GIVE * size(joints))) ** 2)))
    return Support(floor, borne, (float(quantile(pelvis, 0.05)) - floor, float(quantile(pelvis, 0.95)) - floor))


def is_rest_pose(joints: np.ndarray) -> bool:
    """Whether the first frame is a rig's T or A: straight arms, held alike and away from the body."""
    with gaps_allowed():
        shoulder, elbow, wrist = (_pair(joints[:1], joint) for joint in ("shoulder", "elbow", "wrist"))
        straight = np.sum(_direction(elbow - shoulder) * _direction(wrist - elbow), axis=2) > _STRAIGHT
        alike = np.sum(_leftward(joints[:1], "wrist") * _leftward(joints[:1], "shoulder")) > _STRAIGHT
        spread, width = (np.linalg.norm(np.diff(pair, axis=1)) for pair in (wrist, shoulder))
        return bool(straight.all() and alike and spread > _SPREAD * width)
