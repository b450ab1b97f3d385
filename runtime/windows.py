"""Looking back and ahead in a stream, whatever the size of its blocks."""

from dataclasses import dataclass
from typing import Annotated, Generic, NamedTuple, TypeVar

import numpy as np

from .blocks import Block
from .parameters import Param

B = TypeVar("B", bound=Block)

LookAhead = Annotated[
    float | None,
    Param("How much of the window lies in the future. 0 looks back only, for live use.", "s", 0, 60, empty="centred"),
]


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


@dataclass(slots=True)
class Window(Generic[B]):
    """Rows `start` to `stop` of `block` are to be described, and the rest is their context.

    The context covers the node's reach, except at the two ends of a recording.
    """

    block: B
    start: int
    stop: int

    @property
    def times(self) -> np.ndarray:
        return self.block.times[self.start : self.stop]

    @property
    def now(self) -> B:
        """The rows to describe, without their context."""
        return self.block[self.start : self.stop]


class History(Generic[B]):
    """Turns one stream's blocks into windows. Every item is described once, as soon as its future has come."""

    def __init__(self, reach: Reach) -> None:
        self._reach = reach
        self._store: B | None = None
        self._arrays: dict[str, np.ndarray] = {}
        self._room = 0
        self._filled = 0
        self._described = 0

    def push(self, block: B) -> Window[B] | None:
        count = len(block.times)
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
        return Window(self._store[first : self._filled], start - first, stop - first)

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
