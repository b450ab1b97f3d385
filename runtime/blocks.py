"""What a wire carries: blocks of timed items, with the names, unit and recording that they belong to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeVar

import numpy as np


@dataclass(frozen=True)
class Layout:
    """Named channels (markers, joints, features), and the links between them as (parent, child) indices."""

    names: tuple[str, ...]
    links: tuple[tuple[int, int], ...] = ()
    kind: str = ""
    groups: tuple[tuple[str, tuple[int, ...]], ...] = ()
    """Named groups of channels, where the source has worked out what they are."""
    windows: tuple[tuple[float, float], ...] = field(default=(), compare=False)
    """For channels that describe a window: the seconds before and after its own time that each value covers."""
    rests: tuple[float, ...] = field(default=(), compare=False)
    """What each channel is to a receiver when the dancer is gone: by default 0, and NaN if it stays as it was."""

    @property
    def each_rest(self) -> tuple[float, ...]:
        return self.rests or (0.0,) * len(self.names)

    @property
    def each_window(self) -> tuple[tuple[float, float], ...]:
        return self.windows or ((0.0, 0.0),) * len(self.names)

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
        names = tuple(self.names[channel] for channel in kept)
        windows = self.windows and tuple(self.windows[channel] for channel in kept)
        rests = self.rests and tuple(self.rests[channel] for channel in kept)
        return Layout(names, links, self.kind if groups else "", groups, windows, rests)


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
class FolderListing:
    """Which files with a suffix a folder had, so that a new one outdates a result."""

    folder: str
    suffix: str
    sha256: str


@dataclass
class Facts:
    """What was found about a recording, and what else its results depend on. It goes into their record."""

    take: str = ""
    """Which of its file's several takes it is."""
    outer_folder: str = ""
    """A folder further out that may name the person as well as its own does."""
    format: str = ""
    rate: float | None = None
    metres_per_unit: float | None = None
    up: str = ""
    mirror: str = ""
    flat: bool = False
    """Whether its points lie in a picture, with no depth."""
    skeleton: str | None = None
    performers: list[str] = field(default_factory=list)
    """Their names, if there are several."""
    assumed: list[str] = field(default_factory=list)
    first_time: float = 0.0
    """Where its times start, which a node behind a trim cannot see."""
    video_offset: float | None = None
    """Its video's time at its own time 0, as saved by the editor."""
    searched: list[FolderListing] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    """Files that were looked for in vain."""
    columns: dict[str, str] = field(default_factory=dict)
    """The user's own columns that some node has read."""


@dataclass
class Traffic:
    """How a live source is doing."""

    rate: float = 0.0
    dropped: int = 0
    malformed: int = 0
    arriving: list[tuple[str, int, float]] | None = None
    """Each OSC address that comes in, with its number of values and its rate."""
    proposal: dict[str, Any] = field(default_factory=dict)
    """Settings that would fit what comes in."""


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
    facts: Facts = field(default_factory=Facts)
    traffic: Traffic = field(default_factory=Traffic)
    columns: dict[str, str] = field(default_factory=dict)
    """Its row in the user's sheet. Nodes read it through `column`."""
    notes: list[str] = field(default_factory=list)
    """What the user should know, for the run's summary."""
    search_notes: list[str] = field(default_factory=list)
    """On the first recording of a search: what was passed over."""
    settled: dict[str, Settled] = field(default_factory=dict)
    """Its rate, unit, up axis and the like, by name."""
    views: dict[str, list[tuple[float, ...]]] = field(default_factory=dict)
    """Of a video, for each performer: a time, and how positions map onto the picture from then on."""
    renamed: dict[str, str] = field(default_factory=dict)
    """For each of the file's performers, its name in the stream, if the source gives others."""

    @property
    def guesses(self) -> list[str]:
        """A warning for each thing that is unsure or a mere default."""
        return [each.warning for each in self.settled.values() if each.basis in ("unsure", "default")]

    def cell(self, title: str) -> str:
        """What its row has under this title, in any letter case."""
        return next((cell for own, cell in self.columns.items() if own.casefold() == title.casefold()), "")

    def column(self, title: str) -> str:
        """One of the user's own columns, such as "dancer", or "". A change to it then outdates the results."""
        self.facts.columns[title] = self.cell(title)
        return self.facts.columns[title]

    def depend_on(self, file: Path | None) -> None:
        """Have a change to this file outdate the results."""
        if file and file not in self.files:
            self.files.append(file)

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

    def about(self, text: str) -> str:
        """A remark under the performer's name, if there is one."""
        return f"{self.performer}: {text}" if self.performer else text

    def note(self, text: str) -> None:
        self.recording.note(self.about(text))


@dataclass(slots=True, eq=False)
class Block:
    """One or more items. A subclass is a port type.

    Every field of a subclass that holds an array has a row for each item. Any other field is a constant.
    A block may go to several nodes, so none may change it.
    """

    is_small: ClassVar[bool] = False
    """Whether a take's record keeps it, so that a changed step over the data set need not play the take again."""
    is_event: ClassVar[bool] = False
    """Whether a sender gets it at once, through `cue`. Lined up on another input, it might be missed or repeated."""

    header: Header
    times: np.ndarray

    def __len__(self) -> int:
        return len(self.times)

    @property
    def names(self) -> tuple[str, ...]:
        return self.header.layout.names

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        members = _getter(self.__match_args__)(self)
        sliced: list[Any] = [member[rows] if isinstance(member, np.ndarray) else member for member in members]
        return type(self)(*sliced)

    def arrays(self) -> dict[str, np.ndarray]:
        """The fields that have a row for each item, by name."""
        members = zip(self.__match_args__, _getter(self.__match_args__)(self), strict=True)
        return {name: member for name, member in members if isinstance(member, np.ndarray)}

    def with_arrays(self, arrays: dict[str, np.ndarray]) -> Self:
        """The same kind of block, with these arrays in place of its own."""
        members: list[Any] = [arrays[name] if name in arrays else getattr(self, name) for name in self.__match_args__]
        return type(self)(*members)

    def blanked(self, missing: np.ndarray, times: np.ndarray) -> Self:
        """The same items at other times. Those marked `missing` become NaN or, for indices, −1."""
        arrays = {name: array.copy() for name, array in self.arrays().items()} if missing.any() else {}
        for array in arrays.values():
            array[missing] = _MISSING.get(array.dtype.kind, 0)
        return self.with_arrays(arrays | {"times": times})

    def blank(self, times: np.ndarray) -> Self:
        """Missing items at these times."""
        return self[np.zeros(len(times), int)].blanked(np.ones(len(times), bool), times)

    @classmethod
    def join(cls, blocks: Sequence[Self]) -> Self:
        """Consecutive blocks of one stream as a single block."""
        if len(blocks) == 1:
            return blocks[0]
        first = blocks[0]
        return first.with_arrays({name: np.concatenate([getattr(b, name) for b in blocks]) for name in first.arrays()})


AnyBlock = TypeVar("AnyBlock", bound=Block)
"""For a node whose output is of just its input's type."""

_MISSING = {"f": np.nan, "i": -1, "U": "", "O": None}


@cache
def _getter(names: tuple[str, ...]) -> Callable[[Block], tuple[Any, ...]]:
    return attrgetter(*names)
