"""Seeing a body from its own point of view, so that where it stands and faces no longer matters."""

from typing import Annotated

import numpy as np

from ...runtime.blocks import Header, Layout
from ...runtime.declare import node
from ...runtime.engine.windows import LookAhead, Reach, Window
from ...runtime.errors import KinepatchError
from ...runtime.node import Node
from ...runtime.parameters import Param
from ..ports import Motion
from ..signal.moving import moving_mean
from .rigs import recognise
from .skeleton import JOINTS

_STATIC = ("hip_center", "left_hip", "right_hip")


def leftward(joints: np.ndarray) -> np.ndarray:
    """From body20 poses (frames, 20, 3), the X and Z of a vector that points to the body's left."""
    pairs = [(JOINTS.index(f"left_{joint}"), JOINTS.index(f"right_{joint}")) for joint in ("hip", "shoulder")]
    return np.sum([joints[:, left, ::2] - joints[:, right, ::2] for left, right in pairs], axis=0)


def in_own_axes(positions: np.ndarray, centre: np.ndarray, left: np.ndarray) -> np.ndarray:
    """Positions (frames, points, 3) about a centre (frames, 3), turned about Y until `left` (frames, 2) is +X."""
    angle = np.arctan2(left[:, 1], left[:, 0])[:, None]
    cosine, sine = np.cos(angle), np.sin(angle)
    x, y, z = np.moveaxis(positions - centre[:, None], 2, 0)
    return np.stack([cosine * x + sine * z, y, cosine * z - sine * x], axis=2)


@node
class BodyAxes(Node):
    """Put the pelvis at the origin, with X to the body's left, Y up and Z ahead.

    The heading comes from the hips and shoulders. It works on body20, and on any recognised rig with all its joints.
    """

    drop_static: Annotated[bool, Param("Leave out the pelvis and both hips, which then hardly move.")] = True
    window: Annotated[
        float, Param("The heading is averaged over this time, which keeps the trunk's own twist.", "s", 0, 10)
    ] = 0.0
    look_ahead: LookAhead = None

    def reach(self, rate: float) -> Reach:
        return Reach.of_window(self.window, self.look_ahead, rate)

    def start(self, header: Header) -> None:
        layout, self._body = header.layout, recognise(header.layout)
        static = {point for joint in _STATIC if self.drop_static for point in self._body.members.get(joint, ())}
        self._kept = [point for point in range(len(layout.names)) if point not in static]
        self._header = header._replace(layout=layout.subset(self._kept))
        self._reach = self.reach(header.rate)

    def process(self, motion: Window[Motion]) -> Motion:
        joints, rows = self._body.joints(motion.block.positions), slice(motion.start, motion.stop)
        left = moving_mean(leftward(joints), motion.start, motion.stop, *self._reach)
        centre = joints[rows, JOINTS.index("hip_center")]
        return Motion(self._header, motion.times, in_own_axes(motion.block.positions[rows, self._kept], centre, left))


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


@node
def common_skeleton(takes: list[Motion]) -> list[Motion]:
    """Give every performer the mean bone lengths of all recordings, so that build no longer tells them apart."""
    first = takes[0].header
    for take in takes:
        if take.header.layout != first.layout:
            raise KinepatchError(
                f"'{take.header.recording.name}' has another skeleton than '{first.recording.name}'. "
                "Put a joint_reducer after the source, or use the patch 'gait', which has one."
            )
    if not first.layout.links:
        raise KinepatchError("these points have no bones. Put a joint_reducer after the source.")
    lengths = (np.linalg.norm(_bones(take.positions, first.layout), axis=2) for take in takes)
    typical = [np.median(whole, axis=0) for each in lengths if len(whole := each[np.isfinite(each).all(axis=1)])]
    if not typical:
        raise KinepatchError("no frame of any recording shows the whole body.")
    mean = np.mean(typical, axis=0)
    return [Motion(take.header, take.times, with_lengths(take.positions, first.layout, mean)) for take in takes]
