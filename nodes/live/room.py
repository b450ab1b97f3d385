"""The room: a level floor, true metres, and the zone in which people count."""

from functools import lru_cache
from itertools import chain, count
from math import dist, inf
from time import monotonic
from typing import Annotated
from weakref import WeakSet, WeakValueDictionary

import numpy as np

from ...runtime.blocks import Header
from ...runtime.declare import Purpose, node
from ...runtime.errors import KinepatchError
from ...runtime.node import Node
from ...runtime.parameters import Param
from ..body.human import ADULT_STATURE
from ..body.rigs import recognise
from ..body.skeleton import JOINTS, SIDES
from ..ports import Motion
from ..signal.missing import quantile
from .clock import SILENCE
from .dancers import ALONE, performer_name

_MARGIN, _SAME_PLACE = 0.25, 0.15
"""Metres: beyond the zone's edge at which someone stops counting, and closer than two people's middles come."""
_STANDING = 2.0
"""Seconds for which a person stands to level the room."""

_SIDES = [[JOINTS.index(f"{side}_{joint}") for joint in ("ankle", "knee", "hip", "shoulder")] for side in SIDES]
_SHOULDER_HEIGHT, _ANKLE_HEIGHT = 0.818, 0.039
"""As shares of stature (Drillis and Contini, 1966)."""
_STILL, _STRAIGHT, _EVEN = 0.04, 0.1, 0.04
"""How far a standing body may sway, bend, and be higher on one side, as shares of its length up to the shoulders."""
_BUILDS = 1.35
"""The factor by which a person may be taller or shorter than the usual adult."""

_IN_VIEW: "WeakValueDictionary[int, WeakSet[Room]]" = WeakValueDictionary()
"""By a recording's identity, the instances that serve its performers. They hand out names among themselves."""


@lru_cache(8)
def _turning(pitch: float, roll: float) -> np.ndarray:
    """Turns row vectors about X, and then about Z."""
    (cos_x, cos_z), (sin_x, sin_z) = np.cos(np.radians([pitch, roll])), np.sin(np.radians([pitch, roll]))
    about_x = np.array([[1, 0, 0], [0, cos_x, sin_x], [0, -sin_x, cos_x]])
    return about_x @ np.array([[cos_z, sin_z, 0], [-sin_z, cos_z, 0], [0, 0, 1]])


@node("The room", Purpose.LIVE, "level floor tilt calibrate kinect unit millimetres zone area onlooker audience")
class Room(Node):
    """Level the floor, fix the unit, and let only those count who are in a zone.

    Have one person stand upright and still in the middle of the room, and press "Level the room" in the editor. The
    floor under them becomes 0, 0, 0, and the zone lies round that spot. Anyone outside the zone is lost to the nodes
    that follow. Live, the first or only dancer inside has no name, and further ones are 2, 3 and so on.
    """

    remembers = "_inside", "_place", "_named", "_counted", "_seen", "_ends", "_shift"

    stature: Annotated[
        float | None, Param("How tall the person is who stands for levelling.", "m", 0.5, 2.5, empty="an adult")
    ] = None
    width: Annotated[float | None, Param("The zone's width, along X.", "m", 0.1, 100, empty="no limit")] = None
    depth: Annotated[float | None, Param("The zone's depth, along Z.", "m", 0.1, 100, empty="no limit")] = None
    scale: Annotated[float, Param("The length of the tracker's unit.", "m", 1e-6, 1000)] = 1.0
    pitch: Annotated[float, Param("Turns the room about X.", "degrees", -180, 180)] = 0.0
    roll: Annotated[float, Param("Then turns it about Z.", "degrees", -180, 180)] = 0.0
    floor: Annotated[float, Param("The floor's Y, once scaled and turned.", "m")] = 0.0
    middle_x: Annotated[float, Param("The X of the room's middle, once scaled and turned.", "m")] = 0.0
    middle_z: Annotated[float, Param("The Z of the room's middle, once scaled and turned.", "m")] = 0.0

    def memory(self) -> str:
        return "at the zone's edge, someone counts if they came from inside" if self.width or self.depth else ""

    def start(self, header: Header) -> None:
        self._header, self._inside, self._place = header, False, np.zeros(2)
        self._named: Header | None = None
        self._counted = self._seen = -inf
        self._ends: dict[str, tuple[float, float]] = {}
        """For each name that it has had, the time of the last frame, and when that was sent."""
        self._shift = 0.0
        self._in_view = _IN_VIEW.setdefault(id(header.recording), WeakSet())
        self._in_view.add(self)

    def process(self, motion: Motion) -> Motion | None:
        positions, recording = motion.positions, motion.header.recording
        if self.scale != 1 or self.pitch or self.roll or self.floor or self.middle_x or self.middle_z:
            middle = self.middle_x, self.floor, self.middle_z
            positions = positions @ (self.scale * _turning(self.pitch, self.roll)) - middle
        if not (self.width or self.depth):
            return Motion(motion.header, motion.times, positions)
        counts = self._counts(positions)
        placed = Motion(motion.header, motion.times, np.where(counts[:, None, None], positions, np.nan))
        is_cast_of_a_file = recording.facts.performers and not recording.traffic.rate
        return placed if is_cast_of_a_file else self._renamed(placed, bool(counts.any()))

    def _counts(self, positions: np.ndarray) -> np.ndarray:
        """For each frame, whether the body's median point has entered the zone and not left its margin since."""
        places = quantile(positions[..., ::2].swapaxes(0, 1))
        beyond = (abs(places) - ((self.width or inf) / 2, (self.depth or inf) / 2)).max(axis=1)
        counts = np.zeros(len(beyond), bool)
        for frame in np.flatnonzero(np.isfinite(beyond)):
            counts[frame] = self._inside = beyond[frame] <= _MARGIN * self._inside
            self._place = places[frame]
        return counts

    def _renamed(self, motion: Motion, counts: bool) -> Motion | None:
        """Names are given as a tracker's are. An onlooker keeps an empty room's time going, as a lost dancer."""
        # Each performer's frames have a clock of their own, so those cannot say who was here when.
        now, others, first = monotonic(), self._others(), motion.times[0]
        if counts:
            if self._named is None or now - self._counted > SILENCE:
                inside = {name: other for name, other in others if now - other._counted <= SILENCE}
                self._take(self._entering(now, inside), first)
            elif self._named.performer and all(now - other._counted > ALONE for _, other in others):
                self._take("", first)
            self._counted = now
        elif self._named is None and all(now - other._seen > SILENCE for _, other in others):
            self._take("", first)
        if self._named is None:
            return None
        times = motion.times + self._shift
        self._ends[self._named.performer], self._seen = (times[-1], now), now
        return Motion(self._named, times, motion.positions)

    def _entering(self, now: float, inside: dict[str, "Room"]) -> str:
        """The first free name. Someone new in the very place of another is that dancer, whom the tracker renamed."""
        same = (name for name, other in inside.items() if dist(self._place, other._place) < _SAME_PLACE)
        free = (name for name in map(performer_name, count()) if name not in inside)
        return next(chain(same if now - self._counted > SILENCE else (), free))

    def _others(self) -> list[tuple[str, "Room"]]:
        """The other people in this same zone who have a name."""
        return [
            (other._named.performer, other)
            for other in self._in_view
            if other._named and other._header.performer != self._header.performer and other._zone == self._zone
        ]

    @property
    def _zone(self) -> tuple[float | None, ...]:
        return self.width, self.depth, self.middle_x, self.middle_z

    def _take(self, name: str, time: float) -> None:
        """Go on with this name's stream, as long after its last frame as that really was."""
        for held, other in self._others():
            if held == name:
                other._named = None
        if ends := [room._ends[name] for room in self._in_view if name in room._ends and room._zone == self._zone]:
            sent, when = max(ends)
            self._shift = sent + max(monotonic() - when, 1 / self._header.rate) - time
        self._named = self._header._replace(performer=name)


def levelled(motion: Motion, stature: float | None = None) -> dict[str, float]:
    """The room's parameters, from a person who stands upright and still for the last two seconds of this motion.

    Up is from the ankles to the shoulders. Without a stature the unit is the power of ten that makes the person an
    adult or, if none does, whatever makes them 1.75 m tall.
    """
    motion = motion[motion.times >= motion.times[-1] - _STANDING]
    sides = recognise(motion.header.layout).joints(motion.positions)[:, _SIDES]
    sides = sides[np.isfinite(sides).all(axis=(1, 2, 3))]
    if len(sides) < max(2, 0.75 * _STANDING * motion.header.rate):
        raise KinepatchError("The tracker must see the person from shoulders to ankles for two seconds.")
    left, right = usual = np.median(sides, axis=0)
    ankles, *_, shoulders = middles = usual.mean(axis=0)
    length = np.linalg.norm(shoulders - ankles)
    sway = np.linalg.norm(sides.mean(axis=1) - middles, axis=2)[:, [0, -1]].max(axis=1)
    if not np.quantile(sway, 0.9) < _STILL * length:
        raise KinepatchError("The person is moving. They must stand still for two seconds.")
    x, y, z = up = (shoulders - ankles) / length
    bent, lopsided = np.linalg.norm(np.cross(middles - ankles, up), axis=1), abs((left - right) @ up)
    if bent.max() > _STRAIGHT * length or lopsided.max() > _EVEN * length:
        raise KinepatchError("The person is not upright. They must stand tall on both feet, with their arms down.")
    tall = length / (_SHOULDER_HEIGHT - _ANKLE_HEIGHT)
    scale = (stature or ADULT_STATURE) / tall
    if not stature and 1 / _BUILDS < (decimal := 10.0 ** np.round(np.log10(scale))) / scale < _BUILDS:
        scale = decimal
    pitch, roll = np.round(np.degrees([-np.arctan2(z, y), np.arcsin(x)]), 2)
    middle_x, floor, middle_z = np.round(scale * (ankles @ _turning(pitch, roll) - (0, _ANKLE_HEIGHT * tall, 0)), 3)
    found = {"pitch": pitch, "roll": roll, "floor": floor, "middle_x": middle_x, "middle_z": middle_z}
    return {"scale": float(f"{scale:.4g}")} | {name: float(value) for name, value in found.items()}
