"""Filling short gaps."""

from typing import Annotated

import numpy as np

from ...runtime.blocks import Header
from ...runtime.declare import Purpose, node
from ...runtime.engine.windows import Reach, Window
from ...runtime.node import Node
from ...runtime.parameters import Param
from ..ports import Plain, like
from .tracking import bridge, track_of


@node("Fill gaps", Purpose.CLEAN, "missing hole occlusion dropout interpolate repair clean lost hidden blank")
class FillGaps(Node):
    """Bridge each short gap in a marker, a joint or a signal.

    Longer gaps, and those at either end, stay missing.

    Without enough look-ahead to see a gap's end, the point goes on at its last velocity.
    """

    max_gap: Annotated[float, Param("The longest gap that is filled.", "s", 0, 10)] = 0.2
    curved: Annotated[bool, Param("Follow the movement's curve. Turn off for a jittery tracker.")] = True
    look_ahead: Annotated[
        float | None, Param("How long to wait for a gap's end. 0 is for live use.", "s", 0, 10, empty="the longest gap")
    ] = None

    def reach(self, rate: float) -> Reach:
        longest = round(self.max_gap * rate)
        ahead = longest + 1 if self.look_ahead is None else min(longest + 1, round(self.look_ahead * rate))
        return Reach(longest + 2, ahead)

    def start(self, header: Header) -> None:
        self._header, self._reach = header, self.reach(header.rate)
        self._longest = round(self.max_gap * header.rate)
        self._filled = self._left = 0

    def process(self, values: Window[Plain]) -> Plain:
        return values.between_pauses(self._bridged)

    def _bridged(self, window: Window[Plain]) -> Plain:
        now, values = window.now, window.block.values
        are_points = values.shape[2:] == (3,)
        lost = int(np.isnan(now.values[..., 0] if are_points else now.values).sum())
        if not lost:
            return like(now, now.header, now.times, now.values)
        # Any other number is bridged as a point with three equal coordinates.
        track = track_of(values if are_points else values.reshape(len(values), -1, 1).repeat(3, axis=2))
        filled = np.empty((len(now), track.shape[1], 3))
        bridge(track, window.start, window.stop, *self._reach, self._longest, filled, self.curved)
        left = int(np.isnan(filled[..., 0]).sum())
        self._filled, self._left = self._filled + lost - left, self._left + left
        return like(now, self._header, now.times, filled if are_points else filled[..., 0].reshape(now.values.shape))

    def flush(self) -> None:
        if self._filled or self._left:
            self._header.note(f"Missing values filled: {self._filled:,}. Still missing: {self._left:,}.")
