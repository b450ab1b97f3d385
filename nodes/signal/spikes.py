"""Removing spikes, swapped markers and a leading rest pose."""

from typing import Annotated

import numpy as np

from ...runtime.blocks import Header
from ...runtime.declare import Purpose, node
from ...runtime.engine.windows import Reach, Window
from ...runtime.node import Node
from ...runtime.parameters import Param
from ...runtime.wording import named
from ..ports import Motion
from .jumps import LEAST_JUMP, LONGEST_SPIKE, LONGEST_SWAP, JumpFinder
from .leaps import rest_frames


@node("Remove spikes", Purpose.CLEAN, "glitch outlier swap error repair clean artefact artifact mistake")
class RemoveSpikes(Node):
    """Mark short spikes as missing, and put back two markers that have exchanged places.

    A point that jumps and stays is left as it is. With look-ahead, a rest pose before the movement is marked missing
    too. The run's summary says what was changed. Follow this node with `fill_gaps`.
    """

    jump: Annotated[float, Param("How far off its path a point must leap, at least.", "m", 0.001, 10)] = LEAST_JUMP
    max_spike: Annotated[float, Param("The longest spike that is removed.", "s", 0, 2)] = LONGEST_SPIKE
    max_swap: Annotated[float, Param("For how long a swap is undone. 0 undoes none.", "s", 0, 600)] = LONGEST_SWAP
    look_ahead: Annotated[
        float | None,
        Param(
            "How long to wait for a point's return. At 0 every jump is a spike.", "s", 0, 2, empty="the longest spike"
        ),
    ] = None

    remembers = ("_finder", "_resting")

    def reach(self, rate: float) -> Reach:
        ahead = self.max_spike if self.look_ahead is None else self.look_ahead
        return Reach(round((self.max_swap + self.max_spike) * rate) + 2, round(ahead * rate))

    def memory(self) -> str:
        return "which of two places a point is trusted at depends on its whole path"

    def start(self, header: Header) -> None:
        self._header, self._ahead = header, self.reach(header.rate).ahead
        limits = self.jump, self.max_spike, self.max_swap
        self._finder = JumpFinder(len(header.layout.names), header.rate, *limits, self._ahead)
        self._resting: int | None = None

    def process(self, motion: Window[Motion]) -> Motion:
        positions = motion.block.positions
        if self._resting is None:
            self._resting = rest_frames(positions[: self._ahead + 1])
            if self._resting:
                self._header.note("The rest pose at its start was removed.")
        resting = min(self._resting, motion.stop - motion.start)
        self._resting -= resting
        cleaned = self._finder.clean(positions, motion.block.times, motion.start + resting, motion.stop)
        if resting:
            cleaned = np.concatenate([np.full((resting, *cleaned.shape[1:]), np.nan), cleaned])
        return Motion(self._header, motion.times, cleaned)

    def flush(self) -> None:
        names = self._header.layout.names
        for field, change in (("removed", "Spikes removed"), ("unswapped", "Swapped markers put back")):
            counts = self._finder.points[field]
            changed = [f"{names[i]} {counts[i]:,}" for i in np.argsort(-counts, kind="stable") if counts[i]]
            if changed:
                self._header.note(f"{change}, in frames: {named(changed)}.")
