"""The joint reducer: from any known marker set or rig to body20."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np

from ...runtime.blocks import Block, Header
from ...runtime.declare import Purpose, node
from ...runtime.engine.windows import History, Reach, Window
from ...runtime.node import Node
from ...runtime.parameters import Param
from ...runtime.wording import named
from ..kernels.compiled import kernel_input
from ..ports import Motion
from ..signal.tracking import TRACK_WIDTH, bridge, follow, new_memory
from .partial import accepted_body
from .skeleton import BODY20, JOINTS, derivation

_GLIDE = 0.05
"""Metres a second at which a joint returns to its markers' mean, when it cannot do so ahead of time."""
_SHORTEST_BLEND = 0.25
_WORTH_A_NOTE = 0.05
"""The share of frames from which a joint's absence is reported."""


@dataclass(slots=True, eq=False)
class _Track(Block):
    rows: np.ndarray


@node("Body of 20 joints", Purpose.CLEAN, "skeleton markers rig stick figure simplify anatomy bones", common=True)
class JointReducer(Node):
    """Reduce markers, or a rig's joints, to a standard body of 20 joints.

    That body is called body20.

    The marker set is recognised by its names. A joint is the mean of its markers. While one of them is lost the joint
    moves with the others, so it does not jump. A joint with no marker at all is bridged over a short gap, and is
    missing in a long one. An upper or a lower body alone is enough: the other joints are then missing throughout.
    """

    mapping: Annotated[
        Path | None, Param("A file that assigns points to joints, for a marker set of your own.", empty="recognise")
    ] = None
    max_gap: Annotated[float, Param("The longest gap that is bridged.", "s", 0, 10)] = 0.2
    look_ahead: Annotated[
        float, Param("How early a joint prepares for a lost marker's return. 0 looks back only.", "s", 0, 10)
    ] = 2.0

    remembers = ("_memory", "_history")

    def reach(self, rate: float) -> Reach:
        ahead = round(self.look_ahead * rate)
        return Reach(ahead + round(self.max_gap * rate) + 2, ahead)

    def memory(self) -> str:
        return "a joint keeps its offset from its markers for as long as one of them is lost"

    def start(self, header: Header) -> None:
        body = accepted_body(header, self.mapping)
        measured = [joint for joint in JOINTS if joint in body.members]
        derived = [joint for joint in JOINTS if joint not in body.members and joint not in body.absent]
        self._members = np.concatenate([body.members[joint] for joint in measured]).astype(np.int64)
        self._bounds = np.cumsum([0, *(len(body.members[joint]) for joint in measured)], dtype=np.int64)
        weights = derivation(measured)[0][:, [JOINTS.index(joint) for joint in measured]]
        weights[~weights.any(axis=1)] = np.nan
        self._weights = weights if len(measured) < len(JOINTS) else None
        self._memory = new_memory(len(measured), len(self._members))
        self._header = header._replace(layout=BODY20)
        self._reach = self.reach(header.rate)
        self._longest = round(self.max_gap * header.rate)
        self._glide = np.inf if self.look_ahead >= _SHORTEST_BLEND else _GLIDE
        self._history: History[_Track] = History(self._reach)
        self._measured, self._frames, self._missing = measured, 0, np.zeros(len(measured), np.int64)
        header.recording.facts.skeleton = body.rig
        header.recording.depend_on(self.mapping)
        if derived:
            header.recording.note(f"Placed by their neighbours, for lack of points: {', '.join(derived)}.")

    def process(self, motion: Motion) -> Motion | None:
        track = np.empty((len(motion.times), len(self._bounds) - 1, TRACK_WIDTH))
        positions, rate = kernel_input(motion.positions), float(motion.header.rate)
        follow(positions, self._members, self._bounds, *self._memory, rate, self._glide, track)
        return self._bridged(self._history.push(_Track(self._header, motion.times, track)))

    def flush(self) -> Motion | None:
        last = self._bridged(self._history.flush())
        self._note_gaps()
        return last

    def _note_gaps(self) -> None:
        shares = dict(zip(self._measured, self._missing / max(1, self._frames), strict=True))
        if never := [joint for joint, share in shares.items() if share == 1]:
            self._header.note(f"Joints that are never seen: {', '.join(never)}.")
        if worst := sorted((joint for joint in shares if _WORTH_A_NOTE <= shares[joint] < 1), key=lambda j: -shares[j]):
            lost = named([f"{joint} {shares[joint]:.0%}" for joint in worst], 3)
            self._header.note(f"Joints lost in gaps too long to bridge: {lost}.")

    def _bridged(self, window: Window[_Track] | None) -> Motion | None:
        return window.between_pauses(self._unbroken) if window else None

    def _unbroken(self, window: Window[_Track]) -> Motion:
        joints = np.empty((window.stop - window.start, len(self._bounds) - 1, 3))
        bridge(window.block.rows, window.start, window.stop, *self._reach, self._longest, joints)
        self._frames += len(joints)
        self._missing += np.isnan(joints[..., 0]).sum(axis=0)
        if self._weights is not None:
            lost = (self._weights != 0) @ np.isnan(joints)
            joints = np.where(lost, np.nan, self._weights @ np.nan_to_num(joints))
        return Motion(self._header, window.times, joints)
