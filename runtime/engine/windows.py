"""Looking back and ahead in a stream, whatever the size of its blocks."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from math import inf
from typing import Annotated, Generic, NamedTuple, TypeVar

import numpy as np

from ..blocks import Block
from ..parameters import Param

B = TypeVar("B", bound=Block)
R = TypeVar("R", bound=Block)

LookAhead = Annotated[
    float | None,
    Param("How much of the window lies in the future. 0 looks back only, for live use.", "s", 0, 60, empty="centred"),
]

SAME_TIME = 1e-9
"""Seconds by which computed times may differ and still be the same."""
SAME_STORED_TIME = 2e-6
"""The same for times that a file has rounded to microseconds."""
_PAUSE_SECONDS, _PAUSE_FRAMES = 0.25, 2.5


def longest_step(rate: float) -> float:
    """A longer step in time is a pause, of which nothing is known. A shorter one is only a few dropped frames."""
    return max(_PAUSE_SECONDS, _PAUSE_FRAMES / rate)


def after_pauses(times: np.ndarray, rate: float) -> np.ndarray:
    """The rows that follow a pause."""
    return (times[1:] - times[:-1] > longest_step(rate)).nonzero()[0] + 1


def unbroken(times: np.ndarray, rate: float, start: int, stop: int) -> list[tuple[slice, int, int]]:
    """The stretches between pauses that hold any of the rows `start` to `stop`, and where in each those lie."""
    return [
        (slice(first, last), max(start, first) - first, min(stop, last) - first)
        for first, last in pairwise([0, *after_pauses(times, rate).tolist(), len(times)])
        if first < stop and start < last
    ]


@dataclass(slots=True)
class Pauses:
    """A stream's latest time, and when it last resumed after a pause."""

    latest: float = inf
    resumed: float = -inf

    def follow(self, block: Block) -> np.ndarray | float:
        """For each item, when the stream had last resumed."""
        times, rate, before = block.times, block.header.rate, self.resumed
        latest, self.latest = self.latest, float(times[-1])
        if self.latest - latest <= longest_step(rate) and len(times) == 1:  # As for most live frames.
            return before
        pauses = times[after_pauses(np.append(latest, times), rate) - 1]
        if not len(pauses):
            return before
        self.resumed = pauses[-1]
        return np.append(before, pauses)[pauses.searchsorted(times, "right")]


class Reach(NamedTuple):
    """How many items a node needs before and after the one that it describes."""

    back: int = 0
    ahead: int = 0

    @classmethod
    def of_window(cls, seconds: float, look_ahead: float | None, rate: float, least: int = 1) -> "Reach":
        """The reach of a window of an odd number of items, centred unless `look_ahead` says otherwise."""
        half = max(least // 2, int(seconds * rate / 2 + 1e-6))
        ahead = half if look_ahead is None else min(2 * half, round(look_ahead * rate))
        return cls(2 * half - ahead, ahead)

    def end_weight(self, seconds: float, rate: float) -> float:
        """How much the window's first and last item must each count, for it to be just this long at any rate."""
        inner = self.back + self.ahead - 1
        return max(0.5, (seconds * rate - inner) / 2)


@dataclass(slots=True)
class Window(Generic[B]):
    """Rows `start` to `stop` of `block` are to be described, and the rest is their context.

    The context covers the node's reach, except at the two ends of a recording.
    """

    block: B
    start: int
    stop: int
    may_pause: bool = True

    @property
    def times(self) -> np.ndarray:
        return self.block.times[self.start : self.stop]

    @property
    def now(self) -> B:
        """The rows to describe, without their context."""
        return self.block[self.start : self.stop]

    def between_pauses(self, describe: Callable[["Window[B]"], R]) -> R:
        """Describe these rows in windows that end at each pause, as they do at the ends of a recording."""
        if not self.may_pause:
            return describe(self)
        pieces = unbroken(self.block.times, self.block.header.rate, self.start, self.stop)
        described = [describe(Window(self.block[rows], start, stop)) for rows, start, stop in pieces]
        return described[0].join(described)


class History(Generic[B]):
    """Turns one stream's blocks into windows. Every item is described once, as soon as its future has come."""

    def __init__(self, reach: Reach) -> None:
        self._reach = reach
        self._store: B | None = None
        self._arrays: dict[str, np.ndarray] = {}
        self._room = 0
        self._filled = 0
        self._described = 0
        self._pauses = Pauses()

    def inherit(self, earlier: "History[B]") -> None:
        """Go on where another left off, with this one's reach."""
        self.__dict__ |= earlier.__dict__ | {"_reach": self._reach}

    def push(self, block: B) -> Window[B] | None:
        count = len(block.times)
        self._pauses.follow(block)
        if self._filled + count > self._room:
            self._make_room(block)
        rows = slice(self._filled, self._filled + count)
        for name, array in self._arrays.items():
            array[rows] = getattr(block, name)
        self._filled += count
        return self._window(self._filled - self._reach.ahead)

    def flush(self) -> Window[B] | None:
        """The last items, whose future never comes."""
        return self._window(self._filled)

    def _window(self, stop: int) -> Window[B] | None:
        start = self._described
        if self._store is None or stop <= start:
            return None
        self._described = stop
        first = max(0, start - self._reach.back)
        block = self._store[first : self._filled]
        return Window(block, start - first, stop - first, self._pauses.resumed > block.times[0])

    def _make_room(self, block: B) -> None:
        # Always new arrays: results downstream may still be views of the old ones.
        first = max(0, self._described - self._reach.back)
        kept = self._filled - first
        self._room = max(kept + len(block), 4 * kept, 64)
        arrays = {name: np.empty((self._room, *a.shape[1:]), a.dtype) for name, a in block.arrays().items()}
        for name, old in self._arrays.items():
            arrays[name][:kept] = old[first : self._filled]
        self._arrays, self._store = arrays, block.with_arrays(arrays)
        self._filled, self._described = kept, self._described - first
