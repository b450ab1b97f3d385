"""Opening a recording: its performers are found, and its unit, up axis and rate are settled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from ...runtime.blocks import Header, Layout, Recording
from ...runtime.record import note_search
from ..body.hierarchy import body_from_hierarchy
from ..body.rigs import Body, find_bodies, plain, user_rig_files, user_rig_folder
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
        self._chunks, sample, leading = _probed(map(self._without_blanks, raw.chunks))
        found = find_bodies(raw.names)
        bodies = [body for body in found if not body.lacking]
        for partial in found:
            if bodies and partial.lacking and len(partial.members) >= _SMALLEST_BODY:
                name, lacking = _written_prefix(raw.names, partial), ", ".join(partial.lacking)
                recording.note(f"The performer '{name}' is left out, for lack of points for {lacking}.")
        layout = BODY20 if raw.names == BODY20.names else Layout(raw.names, raw.links)
        if not bodies and (body := body_from_hierarchy(layout, sample)):
            bodies, layout = [body], Layout(raw.names, raw.links, body.rig, tuple(body.members.items()))
        self._facts: dict[str, Any] = {"assumed": ["rate"] if raw.rate_assumed and not self.choices.rate else []}
        seen = (body.seen_in(sample).joints(sample) for body in bodies)
        joints = max(seen, key=lambda each: np.isfinite(each).sum(), default=None)
        self._metres = self._settle_unit(sample, joints)
        up = self._settle_up(sample, joints)
        self._order, self._signs = probe.to_y_up(up)
        mirror = self._settle_mirror(joints)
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
        self._list_files()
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

    def _list_files(self) -> None:
        recording, companions = self.recording, self.raw.companions
        recording.files = [*([recording.path] if recording.path and recording.path.is_file() else []), *companions]
        if recording.path:
            recording.files += user_rig_files()
            recording.facts.pop("searched", None)
            for folder, suffix in [(user_rig_folder(), ".json"), *((p.parent, p.suffix) for p in companions[:1])]:
                note_search(recording, folder, suffix)

    def _without_blanks(self, chunk: Chunk) -> Chunk:
        """A frame with a whole body's points at 0,0,0 is how many programs write that they saw nobody."""
        times, positions = chunk
        if positions.shape[1] < _SMALLEST_BODY or positions[:, -1, 0].all():
            return chunk
        blank = np.count_nonzero(positions, axis=(1, 2)) == 0
        if not blank.any():
            return chunk
        self.recording.note("Frames with every point at 0,0,0 are counted as missing.")
        return times, np.where(blank[:, None, None], np.nan, positions)

    def _settle_unit(self, sample: np.ndarray, joints: np.ndarray | None) -> float:
        if self.choices.unit != "auto":
            return probe.UNITS[self.choices.unit]
        size = np.nan if joints is None else probe.body_size(joints)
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
        elif metres not in (probe.UNITS[unit] for unit in ("m", "cm", "mm", "cmu")):
            self.recording.note(
                f"It states no unit, and {metres:.3g} m a unit makes it an adult. For a small child, set the unit."
            )
        return metres

    def _settle_up(self, sample: np.ndarray, joints: np.ndarray | None) -> str:
        if self.choices.up != "auto":
            return self.choices.up
        self._facts["assumed"].append("up")
        if self.raw.flat:
            return self.raw.up or "y"
        found = "" if joints is None else probe.body_up(joints * self._metres, self.raw.up, otherwise="")
        return found or probe.cloud_up(sample, self.raw.up)

    def _settle_mirror(self, joints: np.ndarray | None) -> bool:
        if self.choices.mirror != "auto":
            return self.choices.mirror == "yes"
        if joints is None or self.raw.flat or not probe.is_mirrored(joints):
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


def _written_prefix(names: Sequence[str], body: Body) -> str:
    name = names[min(map(min, body.members.values()))]
    return next(name[:cut] for cut in range(len(name) + 1) if plain(name[:cut]) == body.prefix) or "unnamed"


def _performers(names: Sequence[str], bodies: list[Body]) -> dict[str, list[int] | None]:
    """Each performer's points, told apart by the prefix of their names. A lone performer has no name and all points."""
    groups: dict[str, list[int] | None] = {}
    if len(bodies) > 1:
        by_prefix = {body.prefix: body for body in sorted(bodies, key=lambda body: -len(body.prefix))}
        # A body's own points come first: `Michel:LeftHip` also starts with the letters of `Michelle`.
        own = {point: body.prefix for body in bodies for points in body.members.values() for point in points}
        owners = [
            own.get(point, next((prefix for prefix in by_prefix if plain(name).startswith(prefix)), None))
            for point, name in enumerate(names)
        ]
        for prefix in dict.fromkeys(owner for owner in owners if owner is not None):
            groups[_written_prefix(names, by_prefix[prefix])] = [p for p, owner in enumerate(owners) if owner == prefix]
    elif not bodies:
        subjects = [name.rpartition(":")[0] for name in names]
        for subject in dict.fromkeys(subjects):
            if subject and subjects.count(subject) >= _SMALLEST_BODY:
                groups[subject] = [point for point, other in enumerate(subjects) if other == subject]
    return groups if len(groups) > 1 else {"": None}
