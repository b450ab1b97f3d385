"""A take's origins boiled down to a fixed size: their course, the heat map, and a few key poses."""

from copy import deepcopy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...runtime.blocks import Layout
from . import scene

BINS = 1024
"""The most columns that a take is cut into. Neighbours merge in pairs when the take outgrows them."""
KEY_POSES = 6
_BINS_A_GROUP = 32
_CHUNK = 2048


class KeyPose(NamedTuple):
    """The strongest moment of a stretch that has one origin."""

    time: float
    joint: int
    """The origin, or −1 in a take that has none."""
    positions: np.ndarray


@dataclass(frozen=True)
class Summary:
    """What a view of a whole take shows. Its bins are single frames if the take is short."""

    edges: np.ndarray
    """(bins + 1,): when each bin starts, and when the last one ends."""
    shares: np.ndarray
    """(bins, joints): the share of a bin's frames in which each joint is the origin."""
    heat: np.ndarray
    """(bins, joints): the mean value, or NaN where a bin has none."""
    key_poses: tuple[KeyPose, ...]
    """In time order."""

    def spans(self, joint: int) -> np.ndarray:
        """(spans, 3): the start, end and share of each stretch in which a joint has one share above zero."""
        share = self.shares[:, joint].copy()
        # A bin that holds the end of a solid stretch goes to its majority, or every bar would end in a stub.
        ends = 1 + np.flatnonzero(np.abs(share[2:] - share[:-2]) == 1)
        share[ends] = share[ends] >= 0.5
        cuts = np.flatnonzero(np.diff(share, prepend=-1.0, append=-1.0))
        spans = np.column_stack([self.edges[cuts[:-1]], self.edges[cuts[1:]], share[cuts[:-1]]])
        return spans[spans[:, 2] > 0]

    def even_heat(self, columns: int) -> np.ndarray:
        """The heat map (columns, joints) at equal steps of time, to paint as an image."""
        if not len(self.heat):
            return np.full((columns, self.heat.shape[1]), np.nan)
        middles = np.linspace(self.edges[0], self.edges[-1], 2 * columns + 1)[1::2]
        return self.heat[np.searchsorted(self.edges[1:-1], middles, side="right")]

    def heat_limit(self) -> float:
        """The top of the colour scale."""
        return scene.heat_limit(self.heat)


class Overview:
    """Gathers a take block by block, in memory that does not grow with its length."""

    def __init__(self, layout: Layout, unit: str) -> None:
        self.layout = layout
        self.unit = unit
        joints = len(layout.names)
        self._tally = _Tally(joints)
        # Frames are tallied in chunks of one size: the result is then the same for any blocks, and one frame is cheap.
        self._chunk = (
            np.empty(_CHUNK),
            np.empty(_CHUNK, dtype=np.int64),
            np.empty((_CHUNK, joints)),
            np.empty((_CHUNK, joints, 3)),
        )
        self._waiting = 0

    def add(self, times: np.ndarray, origin: np.ndarray, values: np.ndarray, positions: np.ndarray) -> None:
        """Take the next frames: times (T,), origin (T,) or −1, values (T, joints), positions (T, joints, 3)."""
        done = 0
        while done < len(times):
            count = min(len(times) - done, _CHUNK - self._waiting)
            for store, array in zip(self._chunk, (times, origin, values, positions), strict=True):
                store[self._waiting : self._waiting + count] = array[done : done + count]
            done += count
            self._waiting += count
            if self._waiting == _CHUNK:
                self._tally.add(*self._chunk)
                self._waiting = 0

    def summary(self) -> Summary:
        """The take so far. More frames may follow."""
        tally = deepcopy(self._tally)
        if self._waiting:
            tally.add(*(store[: self._waiting] for store in self._chunk))
        return tally.summary()


class _Segment(NamedTuple):
    """A stretch with one origin, and its best frame."""

    weight: float
    """The origin's values summed, so that both length and strength count."""
    merit: float
    frame: int
    pose: KeyPose

    def continued(self, rest: "_Segment") -> "_Segment":
        return (rest if rest.merit > self.merit else self)._replace(weight=self.weight + rest.weight)


class _Tally:
    """Sums for each bin, and each joint's weightiest segment in each group of bins."""

    def __init__(self, joints: int) -> None:
        self.frames = 0
        self.width = 1
        self.last_time = 0.0
        self.starts = np.zeros(BINS)
        self.wins, self.totals, self.counts = np.zeros((3, BINS, joints))
        self.candidates: dict[tuple[int, int], _Segment] = {}
        self.unfinished: _Segment | None = None

    def add(self, times: np.ndarray, origin: np.ndarray, values: np.ndarray, positions: np.ndarray) -> None:
        while self.frames + len(times) > BINS * self.width:
            self._halve()
        frames = self.frames + np.arange(len(times))
        bins = frames // self.width
        opens = frames % self.width == 0
        self.starts[bins[opens]] = times[opens]
        known = np.isfinite(values)
        values = np.where(known, values, 0.0)
        won = origin[:, None] == np.arange(values.shape[1])
        firsts = _run_starts(bins)
        for sums, terms in ((self.wins, won), (self.totals, values), (self.counts, known)):
            sums[bins[firsts]] += np.add.reduceat(terms, firsts, dtype=float)
        self._add_segments(times, origin, np.abs(values * won).sum(axis=1), positions)
        self.frames += len(times)
        self.last_time = float(times[-1])

    def _halve(self) -> None:
        self.width *= 2
        self.starts[: BINS // 2] = self.starts[::2].copy()
        for sums in (self.wins, self.totals, self.counts):
            sums[: BINS // 2] = sums[::2] + sums[1::2]
            sums[BINS // 2 :] = 0
        earlier, self.candidates = self.candidates, {}
        for segment in earlier.values():
            self._offer(segment)

    def _add_segments(self, times: np.ndarray, origin: np.ndarray, lead: np.ndarray, positions: np.ndarray) -> None:
        firsts = _run_starts(origin)
        seen = np.isfinite(positions).all(axis=2)
        drawable = np.where(origin < 0, seen.any(axis=1), seen[np.arange(len(origin)), origin])
        # The most complete pose comes first, and strength, kept under 1, decides between those.
        merit = np.where(drawable, seen.sum(axis=1) + lead / (1 + lead), -np.inf)
        run = np.searchsorted(firsts, np.arange(len(origin)), side="right")
        peaks = np.lexsort((-merit, run))[firsts]
        # The small constant puts any origin above none, even one whose values are missing.
        weights = np.add.reduceat(lead + 1e-9 * (origin >= 0), firsts)

        def segment(number: int) -> _Segment:
            row = peaks[number]
            pose = KeyPose(float(times[row]), int(origin[row]), positions[row].copy())
            return _Segment(float(weights[number]), float(merit[row]), self.frames + int(row), pose)

        first = segment(0)
        if self.unfinished and self.unfinished.pose.joint == first.pose.joint:
            first = self.unfinished.continued(first)
        elif self.unfinished:
            self._offer(self.unfinished)
        if len(firsts) == 1:
            self.unfinished = first
            return
        self._offer(first)
        inner = 1 + np.flatnonzero(drawable[peaks[1:-1]])
        groups = (self.frames + peaks[inner]) // (self.width * _BINS_A_GROUP)
        contests = groups * (positions.shape[1] + 1) + origin[peaks[inner]]
        ranked = np.lexsort((-weights[inner], contests))
        for number in inner[ranked[_run_starts(contests[ranked])]]:
            self._offer(segment(number))
        self.unfinished = segment(-1)

    def _offer(self, segment: _Segment) -> None:
        contest = segment.frame // (self.width * _BINS_A_GROUP), segment.pose.joint
        rival = self.candidates.get(contest)
        if segment.merit > -np.inf and (rival is None or segment.weight > rival.weight):
            self.candidates[contest] = segment

    def summary(self) -> Summary:
        """Close the last segment, and work out the means."""
        if self.unfinished:
            self._offer(self.unfinished)
        used = -(-self.frames // self.width)
        step = (self.last_time - self.starts[0]) / max(self.frames - 1, 1)
        edges = np.append(self.starts[:used], self.last_time + (step if step > 0 else 0.01))
        sizes = np.minimum(self.width, self.frames - self.width * np.arange(used))
        counts = self.counts[:used]
        heat = self.totals[:used] / np.where(counts > 0, counts, np.nan)
        poses = _choose(list(self.candidates.values()), self.frames)
        return Summary(edges, self.wins[:used] / sizes[:, None], heat, poses)


def _run_starts(labels: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(labels, prepend=labels[:1] - 1))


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
