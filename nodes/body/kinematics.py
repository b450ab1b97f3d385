"""Forward kinematics, for BVH, ASF/AMC and the synthetic performers."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

DEGREE = np.pi / 180


@dataclass
class Joint:
    """Moves by `offset` in its parent's frame, turns by `rest` and then by `turns`, and reports the point at `tip`."""

    name: str
    parent: int
    """An earlier joint's index, or -1."""
    offset: np.ndarray = field(default_factory=lambda: np.zeros(3))
    rest: np.ndarray = field(default_factory=lambda: np.eye(3))
    tip: np.ndarray = field(default_factory=lambda: np.zeros(3))
    shifts: list[tuple[int, int]] = field(default_factory=list)
    """(axis, column) of each channel that replaces a coordinate of the offset."""
    turns: list[tuple[int, int]] = field(default_factory=list)
    """(axis, column) of up to three rotation channels, the outermost first."""


def names_and_links(joints: Sequence[Joint]) -> tuple[tuple[str, ...], tuple[tuple[int, int], ...]]:
    links = tuple((joint.parent, child) for child, joint in enumerate(joints) if joint.parent >= 0)
    return tuple(joint.name for joint in joints), links


def turn(axes: np.ndarray, axis: int, radians: np.ndarray | float) -> None:
    """Turn a frame's x, y and z axes about one of them, in place. That mixes only the other two."""
    u, v, cosine, sine = (axis + 1) % 3, (axis + 2) % 3, np.cos(radians), np.sin(radians)
    gained = sine * axes[v]
    axes[v] *= cosine
    axes[v] -= sine * axes[u]
    axes[u] *= cosine
    axes[u] += gained


def place_joints(joints: Sequence[Joint], channels: np.ndarray, radians_per_unit: float = DEGREE) -> np.ndarray:
    """World positions (frames, joints, 3) from channel values (frames, columns)."""
    positions = np.empty((len(joints), 3, len(channels)))
    # Each joint's origin (3, frames) and its own x, y and z axes (3, 3, frames), after the world's.
    placed = {-1: (np.zeros((3, 1)), np.eye(3)[:, :, None].repeat(len(channels), axis=2))}
    last_child = {joint.parent: index for index, joint in enumerate(joints)}
    for index, joint in enumerate(joints):
        # What no further joint needs is let go, so that the work stays in the processor's cache.
        origin, above = placed.pop(joint.parent) if last_child[joint.parent] == index else placed[joint.parent]
        origin = origin + _along(joint.offset, above)
        for axis, column in dict(joint.shifts).items():
            origin += above[axis] * (channels[:, column] - joint.offset[axis])
        axes = _along(joint.rest.T, above)
        for axis, column in joint.turns:
            turn(axes, axis, radians_per_unit * channels[:, column])
        placed[index], positions[index] = (origin, axes), origin + _along(joint.tip, axes)
    return np.ascontiguousarray(positions.transpose(2, 0, 1))


def _along(vectors: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """Vectors that are given in these axes, in the world's."""
    return np.reshape(vectors @ axes.reshape(3, -1), (*vectors.shape, axes.shape[2]))
