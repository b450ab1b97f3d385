"""The origin over time as plain boxes, which the editor's timeline and the figure both paint."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...runtime.blocks import Layout
from . import scene

BAR, HOLLOW, BONE_LINE = 0.84, 0.56, 0.14
"""Thicknesses, as shares of a row."""
BONE_GREY, _UNSEEN = "#a3a3a3", "#efefef"
_STRIP_SHARE, _FEWEST_STRIP_ROWS = 0.15, 3
_FULL_STRIP = 0.87
"""The share of the strip that a certainty of 1 fills."""


@dataclass(frozen=True)
class Course:
    """The origins of a stretch of time, in bins of frames."""

    edges: np.ndarray
    """(bins + 1,): when each bin starts, and when the last one ends."""
    shares: np.ndarray
    """(bins, joints): the share of a bin's frames in which each joint is the origin."""
    unsure: np.ndarray
    """(bins, joints): the same, for the stretches whose mean certainty is under `scene.SURE`."""
    bone_ends: np.ndarray
    """(bins, joints): the share in which each joint is the other end of the leading bone."""
    certainty: np.ndarray
    """(bins,): the mean, in which a frame without an origin counts as 0."""
    seen: np.ndarray
    """(joints,): whether each has a value anywhere in the take."""

    def spans(self, share: np.ndarray) -> np.ndarray:
        """(spans, 3): the start, end and value of each stretch in which a share (bins,) stays at one value above 0."""
        share = share.copy()
        # A bin that holds the end of a solid stretch goes to its majority, or every bar would end in a stub.
        ends = 1 + np.flatnonzero(np.abs(share[2:] - share[:-2]) == 1)
        share[ends] = share[ends] >= 0.5
        cuts = np.flatnonzero(np.diff(share, prepend=-1.0, append=-1.0))
        spans = np.column_stack([self.edges[cuts[:-1]], self.edges[cuts[1:]], share[cuts[:-1]]])
        return spans[spans[:, 2] > 0]

    def boxes(self, layout: Layout) -> list[tuple[str, np.ndarray]]:
        """Colours and their boxes (boxes, 4), in the order of painting: start, end, top and bottom.

        Heights are in rows from the top, with the joints in display order. A bar is as thick as its joint's share of
        the frames. An unsure one is hollow, which shows at any width and without colour.
        """
        layers: dict[tuple[int, str], list[np.ndarray]] = {}
        for layer, colour, boxes in self._parts(layout):
            if len(boxes):
                layers.setdefault((layer, colour), []).append(boxes)
        return [(colour, np.concatenate(parts)) for (_, colour), parts in sorted(layers.items())]

    def _parts(self, layout: Layout) -> Iterator[tuple[int, str, np.ndarray]]:
        colours = np.array(scene.joint_colours(layout))
        for row, joint in enumerate(scene.display_order(layout)):
            colour = str(colours[joint])
            if not self.seen[joint]:
                yield 0, _UNSEEN, np.array([[self.edges[0], self.edges[-1], row, row + 1]])
                continue
            yield 0, BONE_GREY, self._bars(self.bone_ends[:, joint], row, BONE_LINE)
            yield 1, colour, self._bars(self.shares[:, joint], row, BAR)
            yield 2, scene.paled(colour), self._bars(self.unsure[:, joint], row, HOLLOW)
        leading = colours[self.shares.argmax(axis=1)]
        for colour in np.unique(leading).tolist():
            start, end, certainty = self.spans(np.where(leading == colour, self.certainty, 0)).T
            heights = strip_height(certainty, layout), strip_height(0 * certainty, layout)
            yield 1, colour, np.column_stack([start, end, *heights])

    def _bars(self, share: np.ndarray, row: int, thickness: float) -> np.ndarray:
        start, end, shares = self.spans(share).T
        half = thickness * shares / 2
        return np.column_stack([start, end, row + 0.5 - half, row + 0.5 + half])


def strip_rows(layout: Layout) -> int:
    """The rows under the joints' that show the certainty."""
    return max(_FEWEST_STRIP_ROWS, round(_STRIP_SHARE * len(layout.names)))


def strip_height(certainty: np.ndarray | float, layout: Layout) -> np.ndarray | float:
    """Where a certainty is drawn, in rows from the top."""
    return len(layout.names) + strip_rows(layout) * (1 - _FULL_STRIP * certainty)


def other_ends(layout: Layout, origin: np.ndarray, bone: np.ndarray) -> np.ndarray:
    """For each frame, the end of the leading bone that is not the origin, or −1."""
    parent, child = np.vstack([layout.link_array, (-1, -1)])[bone].T
    return np.where(origin < 0, -1, np.where(parent == origin, child, parent))
