"""Pose an adult body20 figure from joint angles, for the synthetic performers.

The figure faces +Z with its left at +X, and stands on the floor at y = 0. Each joint has three angles, in degrees:

- forward: swings a hanging limb to the front (and so tips the trunk or the head back);
- outward: swings a hanging limb away from the midline (and tips the trunk or the head to the right);
- around: turns it about the vertical, from the front outwards (the trunk or the head to the left).

The right side's angles are mirrored, so the same numbers make the same shape on either side.
"""

import numpy as np

from .skeleton import BODY20, JOINTS

FORWARD, OUTWARD, AROUND = range(3)
INDEX = {name: index for index, name in enumerate(JOINTS)}
_ROOT, _NECK, _HEAD = INDEX["hip_center"], INDEX["shoulder_center"], INDEX["head"]

# From each joint's parent to the joint when all angles are zero, in metres, for the centre and the left side.
_BONES = {
    "hip_center": (0.0, 0.0, 0.0),
    "spine": (0.0, 0.22, -0.015),
    "shoulder_center": (0.0, 0.27, 0.015),
    "head": (0.0, 0.2, 0.02),
    "shoulder": (0.18, -0.035, 0.0),
    "elbow": (0.0, -0.29, 0.0),
    "wrist": (0.0, -0.25, 0.0),
    "hand": (0.0, -0.11, 0.0),
    "hip": (0.095, -0.05, 0.0),
    "knee": (0.0, -0.42, 0.0),
    "ankle": (0.0, -0.41, 0.0),
    "foot": (0.04, -0.07, 0.14),
}
_MIRROR = np.array([-1.0 if name.startswith("right_") else 1.0 for name in JOINTS])
_OFFSETS = np.array([_BONES[name.removeprefix("left_").removeprefix("right_")] for name in JOINTS])
_OFFSETS[:, 0] *= _MIRROR


def children(joint: int) -> list[int]:
    """The joints one bone further from the pelvis."""
    return [child for parent, child in BODY20.links if parent == joint]


def minimum_jerk(progress: np.ndarray) -> np.ndarray:
    """The share of a reach that is covered at each share of its time: 0 before it, and 1 after."""
    share = np.clip(progress, 0.0, 1.0)
    return share * share * share * (10 + share * (6 * share - 15))


def pose(angles: np.ndarray) -> np.ndarray:
    """Positions (frames, 20, 3) about a pelvis at 0, 0, 0, from angles (20, 3, frames) in degrees."""
    positions = np.zeros(angles.shape)
    pending = [(_ROOT, np.eye(3)[:, :, None].repeat(angles.shape[2], axis=2))]
    while pending:
        joint, axes = pending.pop()
        if not (ends := children(joint)):
            continue
        turned = _turn(axes, np.radians(angles[joint]), _MIRROR[joint])
        for end in ends:
            # The neck turns the head alone: the shoulders belong to the chest.
            end_axes = axes if joint == _NECK and end != _HEAD else turned
            positions[end] = positions[joint] + np.einsum("a,acf->cf", _OFFSETS[end], end_axes)
            pending.append((end, end_axes))
    return np.ascontiguousarray(positions.transpose(2, 0, 1))


def _turn(axes: np.ndarray, radians: np.ndarray, mirror: float) -> np.ndarray:
    """A segment's own x, y and z axes (3, 3, frames), from those of its parent."""
    x, y, z = axes
    z, x = _rotate(z, x, mirror * radians[AROUND])
    y, z = _rotate(y, z, -radians[FORWARD])
    x, y = _rotate(x, y, mirror * radians[OUTWARD])
    return np.stack([x, y, z])


def _rotate(first: np.ndarray, second: np.ndarray, angle: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if not angle.any():
        return first, second
    cosine, sine = np.cos(angle), np.sin(angle)
    return cosine * first + sine * second, cosine * second - sine * first


def on_floor(positions: np.ndarray) -> np.ndarray:
    """The same poses, each raised or lowered until its lowest joint touches the floor."""
    placed = positions.copy()
    placed[..., 1] -= positions[..., 1].min(axis=1, keepdims=True)
    return placed


def shift_weight(angles: np.ndarray, lean: np.ndarray) -> np.ndarray:
    """Positions with the pelvis carried to the left over planted feet, by legs that lean this many degrees."""
    angles = angles.copy()
    for side, sign in (("left", 1), ("right", -1)):
        angles[INDEX[f"{side}_hip"], OUTWARD] -= sign * lean
        angles[INDEX[f"{side}_ankle"], OUTWARD] += sign * lean
    positions = pose(angles)
    leg = -_BONES["knee"][1] - _BONES["ankle"][1]
    positions[..., 0] += leg * np.sin(np.radians(lean))[:, None]
    return on_floor(positions)


def with_noise(positions: np.ndarray, noise: float, seed: int) -> np.ndarray:
    """What a sensor would report, with this standard deviation in metres on each coordinate."""
    return positions + np.random.default_rng(seed).normal(0.0, noise, positions.shape) if noise else positions
