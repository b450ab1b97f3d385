"""Opening a recording: its performers are found, and its unit, up axis and rate are settled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from ...runtime.blocks import Header, Layout, Recording
from ..body.hierarchy import body_from_hierarchy
from ..body.rigs import Body, find_bodies, plain
from ..body.skeleton import BODY20
from ..ports import Motion
from . import probe
from .raw import Chunk, RawTake

PROBE_FRAMES = 300
"""So many frames with data are looked at."""
_LONGEST_WAIT = 36_000
"""Frames without any data that are passed over in search of them."""
_SMALLEST_BODY = 10


@dataclass
class Choices:
    """What the user has stated, in place of what would be found."""

    unit: str = "auto"
    up: str = "auto"
    rate: float | None = None
    keep_rest_pose: bool = False
    mirror: str = "auto"


@dataclass
class OpenTake:
    """A recording that is ready to play, in metres with Y up."""

    recording: Recording
    raw: RawTake
    choices: Choices = field(default_factory=Choices)

    def __post_init__(self) -> None:
        raw, recording = self.raw, self.recording
        self._chunks, sample, leading = _probed(raw.chunks)
        bodies = [body for body in find_bodies(raw.names) if not body.lacking]
        layout = BODY20 if raw.names == BODY20.names else Layout(raw.names, raw.links)
        if not bodies and (body := body_from_hierarchy(layout, sample)):
            bodies, layout = [body], Layout(raw.names, raw.links, body.rig, tuple(body.members.items()))
        self._facts: dict[str, Any] = {"assumed": ["rate"] if raw.rate_assumed and not self.choices.rate else []}
        self._metres = self._settle_unit(sample, bodies)
        up = self._settle_up(sample * self._metres, bodies)
        self._order, self._signs = probe.to_y_up(up)
        mirror = self._settle_mirror(sample, bodies)
        self._signs[0] *= -1 if mirror else 1
        self._rest = 0 if self.choices.keep_rest_pose or leading else probe.rest_frames(sample * self._metres)
        if self._rest:
            recording.note("It starts with a rest pose, which is not counted as movement.")
        self.rate = self.choices.rate or raw.rate
        self._streams = [
            (Header(recording, layout if points is None else layout.subset(points), self.rate, "m", performer), points)
            for performer, points in _performers(raw.names, bodies).items()
        ]
        recording.frames = raw.frames
        recording.files = [*([recording.path] if recording.path and recording.path.is_file() else []), *raw.companions]
        recording.facts |= {
            "format": raw.format,
            "rate": self.rate,
            "metres_per_unit": self._metres,
            "up": up,
            "mirror": "yes" if mirror else "no",
            "skeleton": bodies[0].rig if bodies else None,
            "performers": [header.performer for header, _ in self._streams if header.performer],
            **self._facts,
        }

    def _settle_unit(self, sample: np.ndarray, bodies: list[Body]) -> float:
        if self.choices.unit != "auto":
            return probe.UNITS[self.choices.unit]
        size = probe.body_size(bodies[0].joints(sample)) if bodies else np.nan
        stated = self.raw.metres_per_unit
        if stated and not (size * stated < 0.25 or size * stated > 4):
            return stated
        self._facts["assumed"].append("unit")
        if self.raw.flat and size > 0:
            self.recording.note("It is a flat picture: depth is unknown, and lengths are scaled to an adult's size.")
            return 1 / size
        metres = probe.likeliest_unit(size, True) if size > 0 else probe.likeliest_unit(probe.cloud_size(sample), False)
        if stated:
            self.recording.note(f"The unit that it states cannot be right for a body, so {metres:g} m a unit is used.")
        return metres

    def _settle_up(self, sample: np.ndarray, bodies: list[Body]) -> str:
        if self.choices.up != "auto":
            return self.choices.up
        self._facts["assumed"].append("up")
        if self.raw.flat:
            return self.raw.up or "y"
        return probe.body_up(bodies[0].joints(sample), self.raw.up) if bodies else probe.cloud_up(sample, self.raw.up)

    def _settle_mirror(self, sample: np.ndarray, bodies: list[Body]) -> bool:
        if self.choices.mirror != "auto":
            return self.choices.mirror == "yes"
        if not bodies or self.raw.flat or not probe.is_mirrored(bodies[0].joints(sample)):
            return False
        self._facts["assumed"].append("mirror")
        self.recording.note("Its axes are left-handed, so X is mirrored. Left and right are as the file names them.")
        return True

    def blocks(self, frames: int) -> Iterator[Motion]:
        """Each performer's movement, in blocks of at most so many frames."""
        done = 0
        for times, stored in self._chunks:
            positions = np.empty(stored.shape)
            for axis, (old, sign) in enumerate(zip(self._order, self._signs, strict=True)):
                np.multiply(stored[..., old], sign * self._metres, out=positions[..., axis])
            positions[: max(0, self._rest - done)] = np.nan
            done += len(times)
            if self.rate != self.raw.rate:
                times = times * (self.raw.rate / self.rate)
            for start in range(0, len(times), frames):
                rows = slice(start, start + frames)
                for header, points in self._streams:
                    yield Motion(header, times[rows], positions[rows] if points is None else positions[rows, points])
        self.recording.frames = done
        for text in self.raw.notes:
            self.recording.note(text)


def _probed(chunks: Iterator[Chunk]) -> tuple[Iterator[Chunk], np.ndarray, bool]:
    """The same chunks, the first frames that hold data, and whether empty frames came before those."""
    held: list[Chunk] = []
    samples: list[np.ndarray] = []
    for chunk in chunks:
        held.append(chunk)
        filled = np.flatnonzero(~np.isnan(chunk[1][..., 0]).all(axis=1))
        samples.append(chunk[1][filled[:PROBE_FRAMES]])
        if sum(map(len, samples)) >= PROBE_FRAMES or sum(len(times) for times, _ in held) > _LONGEST_WAIT:
            break
    sample, first = np.concatenate(samples)[:PROBE_FRAMES], held[0][1][:1]
    return chain(_drained(held), chunks), sample if len(sample) else first, bool(np.isnan(first).all())


def _drained(held: list[Chunk]) -> Iterator[Chunk]:
    while held:
        yield held.pop(0)


def _performers(names: Sequence[str], bodies: list[Body]) -> dict[str, list[int] | None]:
    """Each performer's points, told apart by the prefix of their names. A lone performer has no name and all points."""
    groups: dict[str, list[int] | None] = {}
    if len(bodies) > 1:
        prefixes = sorted((body.prefix for body in bodies), key=len, reverse=True)
        owners = [next((p for p in prefixes if plain(name).startswith(p)), None) for name in names]
        for prefix in dict.fromkeys(owner for owner in owners if owner is not None):
            points = [point for point, owner in enumerate(owners) if owner == prefix]
            name = names[points[0]]
            written = next(name[:cut] for cut in range(len(name) + 1) if plain(name[:cut]) == prefix)
            groups[written or "unnamed"] = points
    elif not bodies:
        subjects = [name.rpartition(":")[0] for name in names]
        for subject in dict.fromkeys(subjects):
            if subject and subjects.count(subject) >= _SMALLEST_BODY:
                groups[subject] = [point for point, other in enumerate(subjects) if other == subject]
    return groups if len(groups) > 1 else {"": None}
