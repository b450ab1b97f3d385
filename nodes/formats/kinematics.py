"""Forward kinematics, shared by BVH and ASF/AMC."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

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


class Linkage:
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
        from .kinematics_kernel import place_joints

        # The extra frame, which parent -1 selects, is the world's.
        frames = np.tile(np.eye(3, 4), (len(self.names) + 1, 1, 1))
        step = CHUNK_POINTS // len(self.names)
        for start in range(0, len(times), step):
            part = np.ascontiguousarray(channels[start : start + step])
            positions = np.empty((len(part), len(self.names), 3))
            place_joints(part, positions, frames, *self._arguments)
            yield times[start : start + step], mark_lost(positions, zeros=False) if np.isnan(part).any() else positions
