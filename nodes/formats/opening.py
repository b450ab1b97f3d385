"""Opening a recording: its performers are found, and what its file leaves open is settled, each with its basis."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Final

import numpy as np

from ...runtime.blocks import Header, Layout, Recording, Settled
from ...runtime.errors import KinepatchError
from ...runtime.runs.record import note_search
from ..body import human
from ..body.hierarchy import body_from_hierarchy
from ..body.rigs import Body, find_bodies, plain, user_rig_files, user_rig_folder
from ..body.skeleton import BODY20
from ..ports import Motion
from ..signal.leaps import rest_frames
from . import probe
from .joint_orders import CLOSE_FIT, ORDERS, are_unnamed, fitting_orders
from .limits import flattened, mark_lost
from .probe import Found
from .raw import RawTake
from .sampling import survey

_SMALLEST_BODY, _HALF_BODY = 10, 6
_UNIT_SLACK = 4
"""A stated unit is believed unless it makes the body so many times too large or too small."""
_BLEND_SECONDS, _BLEND_FRAMES = 0.15, 5
"""The longest blend out of a rest pose, whichever is longer."""
_PACE_ROWS, _PACE_SLACK, _OFF_PACE_SHARE = 20, 0.2, 0.25
"""A rate is unsure if that share of the stretches of so many rows is faster or slower by more than the slack."""


@dataclass
class Choices:
    """What the user has stated, in place of what would be found."""

    unit: str = "auto"
    up: str = "auto"
    rate: float | None = None
    keep_rest_pose: bool = False
    mirror: str = "auto"
    joint_order: str = "auto"
    depth: str = "auto"
    people: int | None = None
    height: float | None = None


def unit_name(metres: float) -> str:
    return next((name for name, size in probe.UNITS.items() if np.isclose(size, metres)), f"{metres:.4g} m")


@dataclass
class OpenTake:
    """A recording that is ready to play, in metres with Y up."""

    recording: Recording
    raw: RawTake
    choices: Choices = field(default_factory=Choices)

    def __post_init__(self) -> None:
        raw, recording = self.raw, self.recording
        recording.settled.clear()
        self._chunks, start, sample = survey(raw)
        self._twins = _twins(raw.names, sample)
        self._scored = self._settle_depth(sample)
        start, sample = self._tidied(start), self._tidied(sample)
        # A table whose points all lie in one plane is a picture too.
        axes = [name for name, values in zip("xyz", sample.T, strict=True) if np.fmax.reduce(np.abs(values), None)]
        self._flat = raw.flat or self._scored or len(axes) == 2
        layout, bodies = self._find_bodies(self._settle_order(sample), sample)
        joints = self._best_seen(bodies, sample)
        self._metres = self._settle_unit(sample, joints)
        up = self._settle_up(sample, joints, axes if len(axes) == 2 else "xyz")
        self._order, self._signs = probe.to_y_up(up)
        mirror = self._settle_mirror(joints)
        self._signs[0] *= -1 if mirror else 1
        self._people = self._settle_people(start)
        self._settle_rate()
        self._rest = self._settle_rest_pose(start[:: self._people], bodies) * self._people
        whole = [body for body in bodies if not body.lacking]
        self._streams = [
            (Header(recording, layout if points is None else layout.subset(points), self.rate, "m", name), points, turn)
            for performer, points in _performers(layout.names, whole).items()
            for turn in range(self._people)
            for name in [f"person{turn + 1}{performer}" if self._people > 1 else performer]
        ]
        recording.frames = raw.frames
        self._list_files()
        facts = recording.facts
        facts.format, facts.rate, facts.metres_per_unit = raw.format, self.rate, self._metres
        facts.up, facts.mirror, facts.skeleton = up, "yes" if mirror else "no", whole[0].rig if whole else None
        facts.performers = [header.performer for header, _, _ in self._streams if header.performer]
        facts.assumed = [key for key in ("rate", "unit", "up") if recording.settled[key].basis != "declared"]
        facts.assumed += ["mirror"] if mirror and self.choices.mirror == "auto" else []

    def _list_files(self) -> None:
        recording, companions = self.recording, self.raw.companions
        recording.files = [*([recording.path] if recording.path and recording.path.is_file() else []), *companions]
        if recording.path:
            recording.files += user_rig_files()
            recording.facts.searched.clear()
            for folder, suffix in [(user_rig_folder(), ".json"), *((p.parent, p.suffix) for p in companions[:1])]:
                note_search(recording, folder, suffix)

    def _declare(self, key: str, value: str) -> None:
        self.recording.settled[key] = Settled(value, "declared")

    def _infer(self, key: str, value: str, taken: str, doubt: str = "", setting: str = "") -> None:
        """`taken` is a clause that says what was decided, and `setting` an example of how to state it."""
        self.recording.settled[key] = Settled(value, "inferred")
        if doubt:
            setting = setting or f"{key}={value}"
            advice = f"Set the source's {setting.partition('=')[0]} in the editor, or as in --set source.{setting}."
            basis: Final = "default" if key == "rate" and self.raw.rate_assumed else "unsure"
            self.recording.settled[key] = Settled(value, basis, f"{taken}, but {doubt}. {advice}")

    def _settle_depth(self, sample: np.ndarray) -> bool:
        if self.raw.flat or self.choices.depth == "yes":
            return False
        if self.choices.depth == "no":
            self._declare("depth", "no")
            return True
        scored, doubt = Found(False) if self.raw.metres_per_unit else probe.holds_scores(sample)
        if scored:
            self._infer("depth", "no", "Each point's third value is taken as a score, not a depth", doubt)
        return scored

    def _tidied(self, positions: np.ndarray) -> np.ndarray:
        if self._scored:
            positions = mark_lost(flattened(positions), zeros=True)
        for point, twin in self._twins:
            if (gaps := np.isnan(positions[:, point, 0]) & np.isfinite(positions[:, twin, 0])).any():
                positions[gaps, point] = positions[gaps, twin]
                self.recording.note(f"The gaps of '{self.raw.names[point]}' are filled from its second column.")
        # A whole body's points at 0,0,0 is how many programs write that they saw nobody.
        if positions.shape[1] < _SMALLEST_BODY or positions[:, -1, 0].all():
            return positions
        if (blank := np.count_nonzero(positions, axis=(1, 2)) == 0).any():
            self.recording.note("Frames with every point at 0,0,0 are counted as missing.")
            return np.where(blank[:, None, None], np.nan, positions)
        return positions

    def _settle_order(self, sample: np.ndarray) -> Layout:
        raw, wanted = self.raw, self.choices.joint_order
        if not are_unnamed(raw.names) or wanted == "none":
            return Layout(raw.names, raw.links)
        orders = {order.key: order for order in ORDERS if len(order.names) == len(raw.names)}
        if wanted != "auto":
            if wanted not in orders:
                raise self._refusal(f"its {len(raw.names)} points cannot be in the joint_order {wanted}.")
            self._declare("joint_order", orders[wanted].title)
            return Layout(orders[wanted].names, orders[wanted].links)
        fits = fitting_orders(sample, flat=self._flat)
        close = [order for order, misfit in fits.items() if misfit < CLOSE_FIT]
        if len(close) > 1:
            settings = " or ".join(f"--set source.joint_order={order.key}" for order in close)
            raise self._refusal(f"its points have no names, and fit more than one skeleton. Choose with {settings}.")
        order = close[0] if close else orders.get(raw.usual_order) or next(iter(fits), None)
        if order is None:
            self.recording.note("The points have no names and fit no known skeleton, so they are numbered.")
            return Layout(raw.names, raw.links)
        taken = f"The points have no names and are taken in the order of {order.title}"
        doubt = "" if close else "that gives the body an odd build"
        self._infer("joint_order", order.title, taken, doubt, f"joint_order={order.key}")
        return Layout(order.names, order.links)

    def _refusal(self, reason: str) -> KinepatchError:
        return KinepatchError(f"{self.recording.path or self.recording.name}: {reason}")

    def _find_bodies(self, layout: Layout, sample: np.ndarray) -> tuple[Layout, list[Body]]:
        """The whole bodies or, for want of any, the halves."""
        found = find_bodies(layout.names)
        whole = [body for body in found if not body.lacking]
        for partial in found:
            if whole and partial.lacking and len(partial.members) >= _SMALLEST_BODY:
                name, lacking = _written_prefix(layout.names, partial), ", ".join(partial.lacking)
                self.recording.note(f"The performer '{name}' is left out, for lack of points for {lacking}.")
        if not whole and (body := body_from_hierarchy(layout, sample)):
            return Layout(layout.names, layout.links, body.rig, tuple(body.members.items())), [body]
        bodies = whole or [body for body in found if len(body.members) >= _HALF_BODY]
        return BODY20 if layout.names == BODY20.names else layout, bodies

    @staticmethod
    def _best_seen(bodies: list[Body], sample: np.ndarray) -> np.ndarray | None:
        seen = (joints for body in bodies if human.size(joints := body.seen_in(sample).joints(sample)) > 0)
        return max(seen, key=lambda joints: np.isfinite(joints).sum(), default=None)

    def _settle_unit(self, sample: np.ndarray, joints: np.ndarray | None) -> float:
        size = np.nan if joints is None else human.size(joints)
        stated = self.raw.metres_per_unit
        if stated and (size * stated < 1 / _UNIT_SLACK or size * stated > _UNIT_SLACK):
            stated = None
        if height := self.choices.height:
            if joints is None:
                raise self._refusal("its points make no known body, so it cannot be scaled to a height. Set the unit.")
            stated = height / human.ADULT_STATURE / size
        if declared := probe.UNITS.get(self.choices.unit, stated):
            self._declare("unit", unit_name(declared))
            return declared
        metres, doubt = probe.cloud_unit(sample) if joints is None else probe.unit_of(size, self.raw.format == "bvh")
        if self._flat and joints is not None:
            metres, doubt = 1 / size, "it is a flat picture, which shows no depth and no true lengths"
        elif self.raw.metres_per_unit:
            doubt = f"it states {unit_name(self.raw.metres_per_unit)}, which cannot be right for a body"
        name = unit_name(metres)
        if name in probe.UNITS:
            self._infer("unit", name, f"Its unit of length is taken as {name}", doubt)
        else:
            self._infer("unit", name, "Its performer is taken to be an adult", doubt, f"height={human.ADULT_STATURE}")
        return metres

    def _settle_up(self, sample: np.ndarray, joints: np.ndarray | None, axes: Sequence[str]) -> str:
        if self.choices.up != "auto":
            self._declare("up", self.choices.up)
            return self.choices.up
        if self.raw.flat or self._scored:
            inverted = joints is not None and human.headward(joints)[1] < 0
            up, doubt = "y", "the body is then upside down, and stands with -y up" if inverted else ""
        elif joints is None:
            up, doubt = probe.cloud_up(sample * self._metres, self.raw.up)
        else:
            upward = [axis for axis in axes if axis != "x"][:1] if self._flat else axes
            up, doubt = probe.up_of(joints * self._metres, self.raw.up, upward)
        self._infer("up", up, f"Its up axis is taken as {up}", doubt)
        return up

    def _settle_mirror(self, joints: np.ndarray | None) -> bool:
        if self.choices.mirror != "auto":
            self._declare("mirror", self.choices.mirror)
            return self.choices.mirror == "yes"
        if joints is None or self._flat:
            return False
        order = self.recording.settled.get("joint_order")
        mirror, doubt = probe.mirror_of(joints, not order or order.basis == "declared", self.raw.up is not None)
        taken = (
            "Its axes are taken as left-handed, so X is mirrored" if mirror else "Its axes are taken as right-handed"
        )
        self._infer("mirror", "yes" if mirror else "no", taken, doubt)
        if mirror and not doubt:
            self.recording.note(
                "Its axes are left-handed, so X is mirrored. Left and right are as the file names them."
            )
        return mirror

    def _settle_people(self, start: np.ndarray) -> int:
        if self.choices.people:
            self._declare("performers", f"{self.choices.people} in turns")
            return self.choices.people
        people, doubt = probe.people_in_turns(start * self._metres)
        taken = f"Its rows are taken as those of {people} people in turns"
        if doubt:
            reason = f"its rows seem to be those of {people} people in turns, but {doubt}. Save each person apart,"
            raise self._refusal(f"{reason} or choose with --set source.people={people} or --set source.people=1.")
        if people > 1:
            self._infer("performers", f"{people} in turns", taken)
            self.recording.note(f"{taken}.")
        return people

    def _settle_rate(self) -> None:
        raw = self.raw
        # Where people take turns, a clock counts rows, but a nominal rate counts each person's frames.
        self.rate = self.choices.rate or (raw.rate if raw.rate_assumed else raw.rate / self._people)
        self._stretch = raw.rate / self._people / self.rate
        if self.choices.rate or not (raw.rate_assumed or raw.rate_doubt):
            self._declare("rate", f"{self.rate:g} Hz")
        else:
            self._doubt_rate(raw.rate_doubt or "none was found in the file, and every speed and energy depends on it")

    def _doubt_rate(self, doubt: str) -> None:
        rate = f"{self.rate:g}"
        self._infer("rate", f"{rate} Hz", f"Its frame rate is taken as {rate} Hz", doubt, f"rate={rate}")

    def _settle_rest_pose(self, start: np.ndarray, bodies: list[Body]) -> int:
        if self.choices.keep_rest_pose:
            return 0
        posed = any(human.is_rest_pose(body.joints(start[:1])) for body in bodies)
        blend = max(_BLEND_FRAMES, round(_BLEND_SECONDS * self.rate)) if posed else 1
        if frames := rest_frames(start * self._metres, blend):
            self.recording.settled["rest_pose"] = Settled(f"until frame {frames + 1}", "inferred")
            self.recording.note("It starts with a rest pose, which is not counted as movement.")
        return frames

    def blocks(self, frames: int) -> Iterator[Motion]:
        """Each performer's movement, in blocks of at most so many frames."""
        done, people, stretches, off_pace = 0, self._people, 0, 0
        for times, stored in self._chunks:
            stored, positions = self._tidied(stored), np.empty(stored.shape)
            for axis, (old, sign) in enumerate(zip(self._order, self._signs, strict=True)):
                np.multiply(stored[..., old], sign * self._metres, out=positions[..., axis])
            positions[: max(0, self._rest - done)] = np.nan
            paces = np.diff(times[::_PACE_ROWS]) * self.raw.rate / _PACE_ROWS
            stretches += len(paces)
            off_pace += int(np.sum(np.abs(paces - 1) > _PACE_SLACK))
            for start in range(0, len(times), frames * people):
                for header, points, turn in self._streams:
                    rows = slice(start + (turn - done) % people, start + frames * people, people)
                    if len(own := (times[rows] - turn / self.raw.rate) * self._stretch):
                        yield Motion(header, own, positions[rows] if points is None else positions[rows, points])
            done += len(times)
        if off_pace > max(1, _OFF_PACE_SHARE * stretches) and not (self.raw.rate_assumed or self.choices.rate):
            self._doubt_rate(f"{off_pace / stretches:.0%} of the take keeps another pace, and should be resampled")
        self.recording.frames = done // people
        for text in self.raw.notes:
            self.recording.note(text)


def _twins(names: Sequence[str], sample: np.ndarray) -> list[tuple[int, int]]:
    """Each point and a later one of the same name that is never seen with it: one marker in two columns."""
    seen = np.isfinite(sample[..., 0])
    stems = {place: match[1] for place, name in enumerate(names) if (match := re.fullmatch(r"(.+)_\d+", name))}
    pairs = [(names.index(stem), place) for place, stem in stems.items() if stem in names]
    return [(point, twin) for point, twin in pairs if not (seen[:, point] & seen[:, twin]).any()]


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
