"""Seeing a body from its own point of view, so that where it stands and faces no longer matters."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ...runtime.blocks import Block, Header, Layout
from ...runtime.declare import Purpose, node
from ...runtime.engine.windows import History, LookAhead, Reach, Window
from ...runtime.errors import KinepatchError
from ...runtime.node import Node
from ...runtime.parameters import Param
from ..ports import Motion
from ..signal.moving import moving_mean
from ..signal.roster import MEMORY, Roster
from .rigs import recognise
from .skeleton import BODY20, JOINTS, SIDES, require_bones

_STATIC = ("hip_center", "left_hip", "right_hip")
_GIRDLES = np.array([[JOINTS.index(f"{side}_{joint}") for side in SIDES] for joint in ("hip", "shoulder")])
_PELVIS, _NECK = JOINTS.index("hip_center"), JOINTS.index("shoulder_center")


def leftward(joints: np.ndarray) -> np.ndarray:
    """From body20 poses (frames, 20, 3), the X and Z of a vector to the body's left. Hips or shoulders are enough."""
    hips, shoulders = (joints[:, left, ::2] - joints[:, right, ::2] for left, right in _GIRDLES)
    return np.where(np.isnan(hips), shoulders, np.where(np.isnan(shoulders), hips, hips + shoulders))


def trunk_centre(joints: np.ndarray) -> np.ndarray:
    """The pelvis (frames, 3) of body20 poses or, where there is none, the base of the neck."""
    return np.where(np.isnan(joints[:, _PELVIS]), joints[:, _NECK], joints[:, _PELVIS])


def in_own_axes(positions: np.ndarray, centre: np.ndarray, left: np.ndarray) -> np.ndarray:
    """Positions (frames, points, 3) about a centre (frames, 3), turned about Y until `left` (frames, 2) is +X."""
    angle = np.arctan2(left[:, 1], left[:, 0])[:, None]
    cosine, sine = np.cos(angle), np.sin(angle)
    x, y, z = np.moveaxis(positions - centre[:, None], 2, 0)
    return np.stack([cosine * x + sine * z, y, cosine * z - sine * x], axis=2)


@dataclass(slots=True, eq=False)
class _Placed(Block):
    positions: np.ndarray
    centre: np.ndarray
    left: np.ndarray


@node("Face the front", Purpose.CLEAN, "align centre heading orientation facing normalise")
class BodyAxes(Node):
    """Put the pelvis at the origin, with X to the body's left, Y up and Z ahead.

    The heading comes from the hips and shoulders. It works on body20, and on any recognised rig. A body without a
    pelvis is centred on the base of its neck.
    """

    drop_static: Annotated[bool, Param("Leave out the pelvis and both hips, which then hardly move.")] = True
    window: Annotated[
        float, Param("The heading is averaged over this time, which keeps the trunk's own twist.", "s", 0, 10)
    ] = 0.0
    look_ahead: LookAhead = None

    remembers = ("_roster", "_had_pelvis", "_history")

    def reach(self, rate: float) -> Reach:
        return Reach.of_window(self.window, self.look_ahead, rate)

    def memory(self) -> str:
        return MEMORY

    def start(self, header: Header) -> None:
        layout, self._body = header.layout, recognise(header.layout)
        static = {point for joint in _STATIC if self.drop_static for point in self._body.members.get(joint, ())}
        self._kept = [point for point in range(len(layout.names)) if point not in static]
        self._header = header._replace(layout=layout.subset(self._kept))
        self._reach = self.reach(header.rate)
        self._roster, self._had_pelvis = Roster(header._replace(layout=BODY20)), np.zeros(0, bool)
        self._history: History[_Placed] = History(self._reach)

    def inherit(self, earlier: "BodyAxes") -> None:
        if self._kept == earlier._kept:
            super().inherit(earlier)

    def process(self, motion: Motion) -> Motion | None:
        joints = self._roster.steadied(self._body.joints(motion.positions), motion.times)
        centre = trunk_centre(joints)
        # Another centre would pass for a leap of every joint, so a gap parts the two.
        seen = np.flatnonzero(np.isfinite(centre[:, 0]))
        has_pelvis = np.append(self._had_pelvis, np.isfinite(joints[seen, _PELVIS, 0]))
        centre[seen[np.flatnonzero(np.diff(has_pelvis)) + 1 - len(self._had_pelvis)]] = np.nan
        self._had_pelvis = has_pelvis[-1:]
        placed = _Placed(self._header, motion.times, motion.positions[:, self._kept], centre, leftward(joints))
        return self._turned(self._history.push(placed))

    def flush(self) -> Motion | None:
        return self._turned(self._history.flush())

    def _turned(self, window: Window[_Placed] | None) -> Motion | None:
        if window is None:
            return None
        block, rows = window.block, slice(window.start, window.stop)
        left = moving_mean(block.left, window.start, window.stop, *self._reach)
        return Motion(self._header, window.times, in_own_axes(block.positions[rows], block.centre[rows], left))


def with_lengths(positions: np.ndarray, layout: Layout, lengths: np.ndarray) -> np.ndarray:
    """The same poses with these bone lengths. Every bone keeps its direction."""
    bones = _bones(positions, layout)
    present = np.linalg.norm(bones, axis=2, keepdims=True)
    bones *= lengths[:, None] / np.where(present > 0, present, 1)
    resized = positions.copy()
    for bone in np.argsort(layout.depths[layout.link_array[:, 1]], kind="stable"):
        parent, child = layout.links[bone]
        resized[:, child] = resized[:, parent] + bones[:, bone]
    return resized


def _bones(positions: np.ndarray, layout: Layout) -> np.ndarray:
    return positions[:, layout.link_array[:, 1]] - positions[:, layout.link_array[:, 0]]


@node("Same body size", Purpose.CLEAN, "normalise scale proportions retarget")
def common_skeleton(takes: list[Motion]) -> list[Motion]:
    """Give every performer the mean bone lengths of all recordings.

    Build then no longer tells them apart.
    """
    first = takes[0].header
    for take in takes:
        if take.header.layout != first.layout:
            raise KinepatchError(
                f"'{take.header.recording.name}' has another skeleton than '{first.recording.name}'. "
                "Put a joint_reducer after the source, or use the patch 'gait', which has one."
            )
    require_bones(first.layout)
    lengths = (np.linalg.norm(_bones(take.positions, first.layout), axis=2) for take in takes)
    typical = [np.median(whole, axis=0) for each in lengths if len(whole := each[np.isfinite(each).all(axis=1)])]
    if not typical:
        raise KinepatchError("no frame of any recording shows the whole body.")
    mean = np.mean(typical, axis=0)
    return [Motion(take.header, take.times, with_lengths(take.positions, first.layout, mean)) for take in takes]
