"""Forward kinematics, shared by BVH and ASF/AMC."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..kernels.compiled import kernel
from .limits import mark_lost
from .raw import Chunk

CHUNK_POINTS = 1 << 18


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


class Rig:
    """Joints packed into arrays for the kernel."""

    def __init__(self, joints: Sequence[Joint], radians_per_unit: float = math.pi / 180) -> None:
        self.names = tuple(joint.name for joint in joints)
        self.links = tuple((joint.parent, child) for child, joint in enumerate(joints) if joint.parent >= 0)
        shifts = np.full((len(joints), 3), -1, np.int64)
        turns = np.full((len(joints), 3, 2), -1, np.int64)
        for index, joint in enumerate(joints):
            for axis, column in joint.shifts:
                shifts[index, axis] = column
            for place, turn in enumerate(joint.turns):
                turns[index, place] = turn
        parents = np.array([joint.parent for joint in joints], np.int64)
        shape = [np.array([getattr(joint, part) for joint in joints], float) for part in ("offset", "rest", "tip")]
        self._arguments: tuple = (parents, *shape, shifts, turns, radians_per_unit)

    def play(self, times: np.ndarray, channels: np.ndarray) -> Iterator[Chunk]:
        """World positions from channel values (frames, columns)."""
        # The extra frame, which parent -1 selects, is the world's.
        frames = np.tile(np.eye(3, 4), (len(self.names) + 1, 1, 1))
        step = CHUNK_POINTS // len(self.names)
        for start in range(0, len(times), step):
            part = np.ascontiguousarray(channels[start : start + step])
            positions = np.empty((len(part), len(self.names), 3))
            _pose(part, positions, frames, *self._arguments)
            yield times[start : start + step], mark_lost(positions, zeros=False) if np.isnan(part).any() else positions


@kernel()
def _pose(
    channels: np.ndarray,
    positions: np.ndarray,
    frames: np.ndarray,
    parents: np.ndarray,
    offsets: np.ndarray,
    rests: np.ndarray,
    tips: np.ndarray,
    shifts: np.ndarray,
    turns: np.ndarray,
    radians_per_unit: float,
) -> None:
    for t in range(channels.shape[0]):
        for j in range(parents.shape[0]):
            p = parents[j]
            x = offsets[j, 0] if shifts[j, 0] < 0 else channels[t, shifts[j, 0]]
            y = offsets[j, 1] if shifts[j, 1] < 0 else channels[t, shifts[j, 1]]
            z = offsets[j, 2] if shifts[j, 2] < 0 else channels[t, shifts[j, 2]]
            for row in range(3):
                a, b, c = frames[p, row, 0], frames[p, row, 1], frames[p, row, 2]
                frames[j, row, 3] = frames[p, row, 3] + a * x + b * y + c * z
                for k in range(3):
                    frames[j, row, k] = a * rests[j, 0, k] + b * rests[j, 1, k] + c * rests[j, 2, k]
            for k in range(3):
                axis = turns[j, k, 0]
                if axis >= 0:
                    # A turn about one axis mixes only the other two columns.
                    angle = channels[t, turns[j, k, 1]] * radians_per_unit
                    cos, sin = math.cos(angle), math.sin(angle)
                    u, v = (axis + 1) % 3, (axis + 2) % 3
                    for row in range(3):
                        a, b = frames[j, row, u], frames[j, row, v]
                        frames[j, row, u] = a * cos + b * sin
                        frames[j, row, v] = b * cos - a * sin
            for row in range(3):
                a, b, c = frames[j, row, 0], frames[j, row, 1], frames[j, row, 2]
                positions[t, j, row] = frames[j, row, 3] + a * tips[j, 0] + b * tips[j, 1] + c * tips[j, 2]
