"""The time of a figure or a video, in which a pause is blank and a long one is cut short."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from ...runtime.blocks import Block
from ...runtime.engine.windows import after_pauses, longest_step
from .series import ticks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Cuts = Sequence[tuple[float, float]]

_LONGEST_SHOWN = 2.0
"""Seconds of a pause."""
_MOST_TICKS = 7
_CLOSEST_TICKS = 0.8
"""As a share of their usual distance."""


class Abridger:
    """Moves one stream's blocks to the times at which they are shown, and fills each pause with missing items."""

    def __init__(self) -> None:
        self.cuts: list[tuple[float, float]] = []
        """For each pause that was cut short: the shown time of its middle, and the seconds left out up to then."""
        self._left_out, self._latest = 0.0, np.inf

    def abridged(self, *blocks: Block) -> list[Any]:
        """Blocks that share their times, as they are shown."""
        times, rate = np.append(self._latest, blocks[0].times), blocks[0].header.rate
        self._latest = times[-1]
        shown_times, blanks = times[1:] - self._left_out, [np.empty(0)]
        for row in after_pauses(times, rate) - 1:
            start, length = times[row] - self._left_out, times[row + 1] - times[row]
            shown = min(length, max(_LONGEST_SHOWN, longest_step(rate)))
            blanks.append(start + np.arange(1, round(shown * rate)) / rate)
            if shown < length:
                self._left_out += length - shown
                self.cuts.append((start + shown / 2, self._left_out))
                shown_times[row:] = times[row + 1 :] - self._left_out
        moved, missing = [block.with_arrays({"times": shown_times}) for block in blocks], np.concatenate(blanks)
        if not len(missing):
            return moved
        order = np.append(shown_times, missing).argsort(kind="stable")
        return [block.join([block, block.blank(missing)])[order] for block in moved]


def true_time(shown: float, cuts: Cuts) -> float:
    return shown + max((left_out for at, left_out in cuts if at < shown), default=0.0)


def time_title(cuts: Cuts) -> str:
    return "Time (s), with pauses cut short" if cuts else "Time (s)"


def mark_cuts(axes: "Axes", cuts: Cuts) -> None:
    """Draw a line at each cut, and label the axis with true times."""
    if not cuts:
        return
    axes.vlines([at for at, _ in cuts], 0, 1, "#4d4d4d", "--", linewidths=0.6, transform=axes.get_xaxis_transform())
    start, end = axes.get_xlim()
    (first, _), (second, _), *_ = ticks(start, end, _MOST_TICKS)
    step, places, labels = second - first, [-np.inf], []
    for (low, left_out), (high, _) in pairwise([(start, 0.0), *cuts, (end, 0.0)]):
        for time in step * np.arange(np.ceil((low + left_out) / step), np.floor((high + left_out) / step) + 1):
            if time - left_out - places[-1] > _CLOSEST_TICKS * step:
                places.append(time - left_out)
                labels.append(f"{time + 0.0:.10g}")
    axes.set_xticks(places[1:], labels)
