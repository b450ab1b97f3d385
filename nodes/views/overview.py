"""A take's origins boiled down to a fixed size: their course, the heat map, and a few key poses."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...runtime.blocks import Layout
from .bins import Bins, run_starts
from .course import Course, other_ends
from .scene import SURE

BINS = 1024
"""The most columns that a take is cut into. Neighbours merge in pairs when the take outgrows them."""
KEY_POSES = 6
_BINS_A_GROUP = 32
_CHUNK = 2048
_LONE_FRAME = 0.01
"""Seconds for which a take of one frame is shown."""


class KeyPose(NamedTuple):
    """The strongest moment of a stretch that has one origin."""

    time: float
    joint: int
    """The origin, or −1 in a take that has none."""
    positions: np.ndarray
    bone_end: int
    """The other end of the leading bone, or −1."""
    certainty: float
    """The stretch's mean."""


@dataclass(frozen=True)
class Summary(Course):
    """What a view of a whole take shows. Its bins are single frames if the take is short."""

    heat: np.ndarray
    """(bins, joints): the mean value, or NaN where a bin has none."""
    key_poses: tuple[KeyPose, ...]
    """In time order."""

    def even_heat(self, columns: int) -> np.ndarray:
        """The heat map (columns, joints) at equal steps of time, to paint as an image."""
        if not len(self.heat):
            return np.full((columns, self.heat.shape[1]), np.nan)
        middles = np.linspace(self.edges[0], self.edges[-1], 2 * columns + 1)[1::2]
        return self.heat[np.searchsorted(self.edges[1:-1], middles, side="right")]


class _Frames(NamedTuple):
    times: np.ndarray
    origin: np.ndarray
    values: np.ndarray
    positions: np.ndarray
    bone_ends: np.ndarray
    certainty: np.ndarray


class Overview:
    """Gathers a take block by block, in memory that does not grow with its length."""

    def __init__(self, layout: Layout, unit: str) -> None:
        self.layout = layout
        self.unit = unit
        joints = len(layout.names)
        self._totals = _Totals(joints)
        # Frames are summed in chunks of one size: the result is then the same for any blocks, and one frame is cheap.
        self._chunk = _Frames(
            np.empty(_CHUNK),
            np.empty(_CHUNK, dtype=np.int64),
            np.empty((_CHUNK, joints)),
            np.empty((_CHUNK, joints, 3)),
            np.empty(_CHUNK, dtype=np.int64),
            np.empty(_CHUNK),
        )
        self._waiting = 0

    def add(
        self,
        times: np.ndarray,
        origin: np.ndarray,
        values: np.ndarray,
        positions: np.ndarray,
        bone: np.ndarray | int = -1,
        certainty: np.ndarray | float = 1.0,
    ) -> None:
        """Take the next frames: values (T, joints), positions (T, joints, 3), and the rest (T,) as in `Origins`."""
        ends = other_ends(self.layout, origin, np.broadcast_to(bone, len(times)))
        arrays = times, origin, values, positions, ends, np.where(origin < 0, 0, certainty)
        done = 0
        while done < len(times):
            count = min(len(times) - done, _CHUNK - self._waiting)
            for store, array in zip(self._chunk, arrays, strict=True):
                store[self._waiting : self._waiting + count] = array[done : done + count]
            done += count
            self._waiting += count
            if self._waiting == _CHUNK:
                self._totals.add(self._chunk)
                self._waiting = 0

    def summary(self) -> Summary:
        """The take so far. More frames may follow."""
        totals = deepcopy(self._totals)
        if self._waiting:
            totals.add(_Frames(*(store[: self._waiting] for store in self._chunk)))
        return totals.summary()


class _Segment(NamedTuple):
    """A stretch with one origin, and its best frame."""

    weight: float
    """The origin's values summed, so that both length and strength count."""
    merit: float
    frame: int
    pose: KeyPose
    length: int

    def continued(self, rest: "_Segment") -> "_Segment":
        best, length = rest if rest.merit > self.merit else self, self.length + rest.length
        certainty = (self.pose.certainty * self.length + rest.pose.certainty * rest.length) / length
        pose = best.pose._replace(certainty=certainty)
        return best._replace(weight=self.weight + rest.weight, pose=pose, length=length)


class _Totals:
    """Sums for each bin, and each joint's weightiest segment in each group of bins."""

    def __init__(self, joints: int) -> None:
        self.last_time = 0.0
        self.starts = Bins(BINS, (), np.fmin, np.nan)
        self.sums = Bins(BINS, (4, joints), np.add, 0.0)
        self.certainty = Bins(BINS, (), np.add, 0.0)
        self.unsure = Bins(BINS, (joints,), np.add, 0.0)
        """It lags behind the others, as only a segment's end tells whether it was sure."""
        self.joints = np.arange(joints)
        self.candidates: dict[tuple[int, int], _Segment] = {}
        self.unfinished: _Segment | None = None

    def add(self, frames: _Frames) -> None:
        first_frame, known = self.sums.rows, np.isfinite(frames.values)
        values = np.where(known, frames.values, 0.0)
        won = frames.origin[:, None] == self.joints
        self.starts.add(frames.times)
        self.sums.add(np.stack([won, frames.bone_ends[:, None] == self.joints, values, known], axis=1))
        self.certainty.add(frames.certainty)
        self.last_time = float(frames.times[-1])
        earlier, self.candidates = self.candidates, {}
        for segment in earlier.values():  # Their groups may have merged.
            self._offer(segment)
        for segment in _segments(first_frame, frames, np.abs(values * won).sum(axis=1)):
            if self.unfinished and self.unfinished.pose.joint == segment.pose.joint:
                segment = self.unfinished.continued(segment)
            elif self.unfinished:
                self._close(self.unfinished)
            self.unfinished = segment

    def _close(self, segment: _Segment) -> None:
        unsure = (self.joints == segment.pose.joint) * float(segment.pose.certainty < SURE)
        self.unsure.add(np.broadcast_to(unsure, (segment.length, len(unsure))))
        self._offer(segment)

    def _offer(self, segment: _Segment) -> None:
        contest = segment.frame // (self.sums.width * _BINS_A_GROUP), segment.pose.joint
        rival = self.candidates.get(contest)
        if segment.merit > -np.inf and (rival is None or segment.weight > rival.weight):
            self.candidates[contest] = segment

    def summary(self) -> Summary:
        """Close the last segment, and work out the means."""
        if self.unfinished:
            self._close(self.unfinished)
        frames, width, starts = self.sums.rows, self.sums.width, self.starts.used
        step = (self.last_time - starts[0]) / (frames - 1) if frames > 1 else 0
        edges = np.append(starts, self.last_time + (step if step > 0 else _LONE_FRAME))
        sizes = np.minimum(width, frames - width * np.arange(len(starts)))
        wins, ends, totals, counts = self.sums.used.swapaxes(0, 1)
        heat = totals / np.where(counts > 0, counts, np.nan)
        shares, unsure, bone_ends = np.array([wins, self.unsure.used, ends]) / sizes[:, None]
        poses = _choose(list(self.candidates.values()), frames)
        return Summary(edges, shares, unsure, bone_ends, self.certainty.used / sizes, counts.any(axis=0), heat, poses)


def _segments(first_frame: int, frames: _Frames, lead: np.ndarray) -> Iterator[_Segment]:
    times, origin, _, positions, bone_ends, certainty = frames
    firsts = run_starts(origin)
    seen = np.isfinite(positions).all(axis=2)
    drawable = np.where(origin < 0, seen.any(axis=1), seen[np.arange(len(origin)), origin])
    # The most complete pose comes first, and strength, kept under 1, decides between those.
    merit = np.where(drawable, seen.sum(axis=1) + lead / (1 + lead), -np.inf)
    run = np.searchsorted(firsts, np.arange(len(origin)), side="right")
    peaks = np.lexsort((-merit, run))[firsts]
    # The small constant puts any origin above none, even one whose values are missing.
    weights = np.add.reduceat(lead + 1e-9 * (origin >= 0), firsts)
    lengths = np.diff(firsts, append=len(origin))
    means = np.add.reduceat(certainty, firsts) / lengths
    for row, weight, length, mean in zip(*(each.tolist() for each in (peaks, weights, lengths, means)), strict=True):
        pose = KeyPose(float(times[row]), int(origin[row]), positions[row].copy(), int(bone_ends[row]), mean)
        yield _Segment(weight, float(merit[row]), first_frame + row, pose, length)


def _choose(candidates: list[_Segment], frames: int) -> tuple[KeyPose, ...]:
    """The weightiest segments, marked down for being near one already chosen or for repeating its joint."""
    left = [segment for segment in candidates if segment.pose.joint >= 0] or candidates
    chosen: list[_Segment] = []

    def appeal(segment: _Segment) -> tuple[float, float]:
        room = min((abs(segment.frame - other.frame) for other in chosen), default=frames) * KEY_POSES / frames
        repeats = sum(segment.pose.joint == other.pose.joint for other in chosen)
        return segment.weight**0.5 * min(room, 1.0) ** 2 / (1 + repeats), room

    while left and len(chosen) < KEY_POSES:
        chosen.append(max(left, key=appeal))
        left = [segment for segment in left if segment is not chosen[-1]]
    return tuple(segment.pose for segment in sorted(chosen, key=lambda segment: segment.frame))
