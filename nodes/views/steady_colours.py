"""Colours for clusters that stay with their joints, although the clusters are numbered afresh in each frame."""

import numpy as np

_CHUNK = 2048


class SteadyColours:
    """Each cluster inherits the colour of the one that it overlaps most in the last frame that had clusters.

    Colours are worked out from the first frame on and as far as needed, so the order of asking does not matter.
    """

    def __init__(self, labels: np.ndarray) -> None:
        self._labels = labels
        self._count = max(1, int(labels.max(initial=0)) + 1)
        self._chunks: list[np.ndarray] = []
        self._last: np.ndarray | None = None
        self._last_colours = np.arange(self._count)

    def at(self, row: int) -> np.ndarray:
        """A colour's number for each joint, or −1 for one that is in no cluster."""
        while len(self._chunks) <= row // _CHUNK:
            start = len(self._chunks) * _CHUNK
            self._chunks.append(self._coloured(self._labels[start : start + _CHUNK]))
        return self._chunks[row // _CHUNK][row % _CHUNK]

    def _coloured(self, labels: np.ndarray) -> np.ndarray:
        colours = np.full(labels.shape, -1, np.int8)
        clustered = (labels >= 0).any(axis=1)
        if not clustered.any():
            return colours
        known = labels[clustered]
        before = np.vstack([known[0] if self._last is None else self._last, known[:-1]])
        changed = (known != before).any(axis=1)
        tables = np.vstack([self._last_colours, _parents(known[changed], before[changed], self._count)])
        # Each row maps to the row above it. Doubling the reach composes them all in a few steps.
        reach = 1
        while reach < len(tables):
            tables[reach:] = np.take_along_axis(tables[:-reach], tables[reach:], axis=1)
            reach *= 2
        colours[clustered] = np.where(known < 0, -1, tables[changed.cumsum()[:, None], known])
        self._last, self._last_colours = known[-1], tables[-1]
        return colours


def _parents(after: np.ndarray, before: np.ndarray, count: int) -> np.ndarray:
    """(frames, count): a different earlier cluster for each cluster, with the largest overlaps paired first."""
    frames = np.arange(len(after))
    cells = (frames[:, None] * count + after) * count + before
    overlap = np.bincount(cells[(after >= 0) & (before >= 0)], minlength=len(after) * count**2).reshape(
        -1, count, count
    )
    parents = np.empty((len(after), count), np.intp)
    for _ in range(count):
        child, parent = np.divmod(overlap.reshape(-1, count**2).argmax(axis=1), count)
        parents[frames, child] = parent
        overlap[frames, child, :] = overlap[frames, :, parent] = -1
    return parents
