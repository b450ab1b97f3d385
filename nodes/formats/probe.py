"""What the first frames of a recording say about its unit, its up axis and a leading rest pose."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ..body.skeleton import JOINTS

UNITS = {"m": 1.0, "dm": 0.1, "cm": 0.01, "mm": 0.001, "inch": 0.0254, "cmu": 0.0254 / 0.45}
"""Metres in each unit. The last is that of the CMU skeletons."""

# From the neck to the ankle, along the bones. It hardly changes with the pose.
_CHAINS = [
    [JOINTS.index(joint) for joint in ("shoulder_center", "hip_center", f"{side}_hip", f"{side}_knee", f"{side}_ankle")]
    for side in ("left", "right")
]
_ADULT_CHAIN = 1.45
_ADULT_EXTENT = 1.5


@contextmanager
def _gaps_allowed() -> Iterator[None]:
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        yield


def body_size(joints: np.ndarray) -> float:
    """How large a body20 body (frames, 20, 3) is in its own unit, if an adult in metres is 1. NaN if never seen."""
    with _gaps_allowed():
        bones = np.nanmedian(np.linalg.norm(np.diff(joints[:, _CHAINS], axis=2), axis=3), axis=0)
        return float(np.nanmean(bones.sum(axis=1)) / _ADULT_CHAIN)


def cloud_size(points: np.ndarray) -> float:
    """As `body_size`, but only a rough guess, from the extent of unnamed points."""
    return float(_extents(points).max() / _ADULT_EXTENT)


def _extents(points: np.ndarray) -> np.ndarray:
    with _gaps_allowed():
        return np.nanmedian(np.nanmax(points, axis=1) - np.nanmin(points, axis=1), axis=0)


def likeliest_unit(size: float, is_body: bool) -> float:
    """The metres per unit that make something of this size human."""
    if not size > 0:
        return 1.0
    # The usual units come first, with room for a child or a giant: a small child in cm is an adult in inches.
    for unit, least in (("m", 0.5), ("cm", 0.5), ("mm", 0.5), ("cmu", 0.6), ("inch", 0.75), ("dm", 0.75)):
        if least <= size * UNITS[unit] <= 1.33 and (is_body or unit.endswith("m")):
            return UNITS[unit]
    if is_body:
        return 1 / size
    return min((UNITS[unit] for unit in ("m", "cm", "mm")), key=lambda metres: abs(np.log(2 * size * metres)))


def body_up(joints: np.ndarray, usual: str | None, otherwise: str = "y") -> str:
    """The up axis of a body20 body in metres, such as "y" or "-z". `otherwise` is for one with no neck or ankle."""
    with _gaps_allowed():
        ankles = np.nanmean(joints[:, [chain[-1] for chain in _CHAINS]], axis=1)
        upright = np.nanmedian(joints[:, JOINTS.index("shoulder_center")] - ankles, axis=0)
        lowest = np.nanmedian(np.nanmin(joints, axis=1), axis=0)
    if np.isnan(upright).any():
        return otherwise
    axis = int(np.argmax(np.abs(upright)))
    found = ("-" if upright[axis] < 0 else "") + "xyz"[axis]
    floors = [name for name in ("y", "z") if -0.03 <= lowest["xyz".index(name)] <= 0.15]
    if found == usual or found in floors or not floors:
        return found
    # The body does not stand on a floor at zero, yet rests on one: it is lying down, or upside down.
    return usual if usual in floors else floors[0]


def cloud_up(points: np.ndarray, usual: str | None) -> str:
    """The up axis of unnamed points: the usual one, unless they are clearly taller along the other of Y and Z."""
    _, y, z = _extents(points)
    return "z" if z > 1.5 * y else "y" if y > 1.5 * z else usual or ("z" if z > y else "y")


def is_mirrored(joints: np.ndarray) -> bool:
    """Whether a body20 body's knees and feet clearly point to its back, as they do in left-handed axes."""

    def at(joint: str) -> np.ndarray:
        return joints[:, [JOINTS.index(f"{side}_{joint}") for side in ("left", "right")]]

    with _gaps_allowed():
        left = (at("hip")[:, 0] - at("hip")[:, 1])[:, None]
        thigh, shin, foot = at("knee") - at("hip"), at("ankle") - at("knee"), at("foot") - at("ankle")
        # Seen from the left, a knee bends one way and an ankle the other, whatever the posture.
        knees, ankles = (np.nanmean(_sine(a, b, left)) for a, b in ((thigh, shin), (foot, shin)))
    return bool(knees + ankles < -0.3 and max(knees, ankles) < 0.02)


def _sine(first: np.ndarray, second: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """Of the angle from one vector to another, about an axis."""
    size = np.linalg.norm(first, axis=-1) * np.linalg.norm(second, axis=-1) * np.linalg.norm(axis, axis=-1)
    return np.sum(np.cross(first, second) * axis, axis=-1) / size


def to_y_up(up: str) -> tuple[list[int], np.ndarray]:
    """The rotation that makes this axis Y: which old axis each new one is, and its sign."""
    axis, sign = "xyz".index(up[-1]), -1.0 if up.startswith("-") else 1.0
    order, signs = {
        0: ([1, 0, 2], [-sign, sign, 1]),
        1: ([0, 1, 2], [1, sign, sign]),
        2: ([0, 2, 1], [1, sign, -sign]),
    }[axis]
    return order, np.array(signs, np.float64)


def rest_frames(points: np.ndarray) -> int:
    """How many frames at the start, in metres, hold a pose that the body then leaps out of."""
    with _gaps_allowed():
        steps = np.nanmean(np.linalg.norm(np.diff(points, axis=0), axis=2), axis=1)
        held = int(np.argmax(steps != 0)) if len(steps) else 0
        following = steps[held + 1 : held + 6]
        return held + 1 if len(following) and steps[held] > max(0.03, 4 * np.nanmedian(following)) else 0
