"""What a wire carries: blocks of timed items, with the names, unit and recording that they belong to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np


@dataclass(frozen=True)
class Layout:
    """Named channels (markers, joints, features), and the links between them as (parent, child) indices."""

    names: tuple[str, ...]
    links: tuple[tuple[int, int], ...] = ()
    kind: str = ""
    groups: tuple[tuple[str, tuple[int, ...]], ...] = ()
    """Named groups of channels, where the source has worked out what they are."""

    @cached_property
    def link_array(self) -> np.ndarray:
        """The links as an array (links, 2)."""
        return np.array(self.links, dtype=np.int64).reshape(-1, 2)

    @cached_property
    def depths(self) -> np.ndarray:
        """How many links each channel is from its root."""
        depths = np.zeros(len(self.names), np.int64)
        for _ in self.names:
            depths[self.link_array[:, 1]] = depths[self.link_array[:, 0]] + 1
        return depths

    @cached_property
    def outward(self) -> np.ndarray:
        """The channels' indices, those nearest to a root first."""
        return self.depths.argsort(kind="stable")

    def subset(self, kept: Sequence[int]) -> "Layout":
        """These channels, with the links among them."""
        if list(kept) == list(range(len(self.names))):
            return self
        places = {channel: place for place, channel in enumerate(kept)}
        links = tuple((places[a], places[b]) for a, b in self.links if a in places and b in places)
        groups = tuple(
            (name, tuple(map(places.__getitem__, of))) for name, of in self.groups if places.keys() >= set(of)
        )
        return Layout(tuple(self.names[channel] for channel in kept), links, self.kind if groups else "", groups)


@dataclass(frozen=True)
class Settled:
    """Something that had to be decided in order to read a recording, such as its rate, and on what basis."""

    value: str
    """In words, such as `30 Hz`."""
    basis: Literal["declared", "inferred", "unsure", "default"]
    """Stated by the file or the user, found from clear evidence, found from weak evidence, or a mere default."""
    warning: str = ""
    """For the last two: a sentence that says what was taken, and how to set it."""


@dataclass
class Recording:
    """One take. Its source fills in what it learns on opening it."""

    name: str
    """Unique within a run. Result files start with it, and a slash in it makes a folder."""
    path: Path | None = None
    label: str = ""
    shared: bool = False
    """Its blocks accompany those of every other recording: a second source, or a result over a data set."""
    frames: int | None = None
    """Expected length, for progress only."""
    files: list[Path] = field(default_factory=list)
    """Every file that is read for it."""
    facts: dict[str, Any] = field(default_factory=dict)
    """What was found or assumed (format, rate, unit), for the run's record."""
    notes: list[str] = field(default_factory=list)
    """What the user should know, for the run's summary."""
    search_notes: list[str] = field(default_factory=list)
    """On the first recording of a search: what was passed over."""
    settled: dict[str, Settled] = field(default_factory=dict)
    """Its rate, unit, up axis and the like, by name."""

    @property
    def guesses(self) -> list[str]:
        """A warning for each thing that is unsure or a mere default."""
        return [each.warning for each in self.settled.values() if each.basis in ("unsure", "default")]

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


class Header(NamedTuple):
    """What stays the same from block to block."""

    recording: Recording
    layout: Layout
    rate: float
    """Items a second, nominally."""
    unit: str = ""
    performer: str = ""


@dataclass(slots=True, eq=False)
class Block:
    """One or more items. A subclass is a port type.

    Every field of a subclass that is an `np.ndarray` has a row for each item. Any other field is a constant.
    A block may go to several nodes, so none may change it.
    """

    header: Header
    times: np.ndarray

    def __len__(self) -> int:
        return len(self.times)

    @property
    def names(self) -> tuple[str, ...]:
        return self.header.layout.names

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        return type(self)(*[getattr(self, n)[rows] if timed else getattr(self, n) for n, timed in parts(type(self))])

    def arrays(self) -> dict[str, np.ndarray]:
        """The fields that have a row for each item, by name."""
        return {name: getattr(self, name) for name, timed in parts(type(self)) if timed}

    def with_arrays(self, arrays: dict[str, np.ndarray]) -> Self:
        """The same kind of block, with these arrays in place of its own."""
        members: list[Any] = [arrays[name] if name in arrays else getattr(self, name) for name, _ in parts(type(self))]
        return type(self)(*members)

    def blank(self, times: np.ndarray) -> Self:
        """Missing items at these times: NaN for numbers, and −1 for indices."""
        empty = {
            name: np.full((len(times), *array.shape[1:]), _MISSING.get(array.dtype.kind, 0), array.dtype)
            for name, array in self.arrays().items()
        }
        return self.with_arrays(empty | {"times": times})

    @classmethod
    def join(cls, blocks: Sequence[Self]) -> Self:
        """Consecutive blocks of one stream as a single block."""
        if len(blocks) == 1:
            return blocks[0]
        first = blocks[0]
        return first.with_arrays({name: np.concatenate([getattr(b, name) for b in blocks]) for name in first.arrays()})


_MISSING = {"f": np.nan, "i": -1, "U": "", "O": None}


def _parts(kind: Any) -> tuple[tuple[str, bool], ...]:
    return tuple((part.name, part.type is np.ndarray or str(part.type).endswith("ndarray")) for part in fields(kind))


parts: Callable[[Any], tuple[tuple[str, bool], ...]] = cache(_parts)
"""Each field of a block type: its name, and whether it has a row for each item."""
