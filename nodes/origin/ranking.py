"""Choosing the origin, the runner-up and the leading bone from a value for each joint."""

import math
from collections.abc import Callable

import numpy as np

from ...runtime.blocks import Header
from ...runtime.errors import KinepatchError
from ..kernels.compiled import kernel, kernel_input
from .ports import Origins

_FREE = np.empty(0, np.int64)


def ranked(
    header: Header,
    times: np.ndarray,
    values: np.ndarray,
    least: float = 0.0,
    inward: bool = False,
    choose: Callable[[np.ndarray], np.ndarray] | None = None,
) -> Origins:
    """The origins of values (frames, joints). A frame has none if a value is missing, or none exceeds `least`.

    A tie goes to the earlier joint or, with `inward`, to the one nearer the skeleton's root. `choose`, if given,
    names each frame's origin instead.
    """
    if values.ndim != 2:
        raise KinepatchError("it needs one number for each joint, not a vector.")
    layout = header.layout
    order = layout.outward if inward else np.arange(values.shape[1])
    chosen, strength = np.empty((3, len(values)), np.int64), np.empty(len(values))
    given = choose(values) if choose else _FREE
    _rank(kernel_input(values), order, layout.link_array, float(least), given, chosen, strength)
    return Origins(header, times, values, chosen[0], chosen[1], chosen[2], strength)


@kernel()
def _rank(
    values: np.ndarray,
    order: np.ndarray,
    bones: np.ndarray,
    least: float,
    given: np.ndarray,
    chosen: np.ndarray,
    strength: np.ndarray,
) -> None:
    for frame in range(len(values)):
        first = second = bone = -1
        best = next_best = total = 0.0
        for joint in order:
            value = values[frame, joint]
            total += value
            if value > best:
                second, next_best = first, best
                first, best = joint, value
            elif value > next_best:
                second, next_best = joint, value
        if math.isnan(total) or best <= least:
            first = second = -1
        if len(given) and given[frame] != first:
            first, second = given[frame], first if given[frame] >= 0 else -1
            best = values[frame, first]
        for candidate in range(len(bones) if second >= 0 else 0):
            a, b = bones[candidate, 0], bones[candidate, 1]
            if (a == first and b == second) or (a == second and b == first):
                bone = candidate
        chosen[0, frame], chosen[1, frame], chosen[2, frame] = first, second, bone
        # Each bone counts at both its ends, so a joint holds at most half of the total.
        strength[frame] = min(1.0, 2 * best / max(total, best)) if first >= 0 and best > 0 else 0.0


def run_lengths(labels: np.ndarray, back: int, ahead: int) -> np.ndarray:
    """For each row, how many rows in a row have its label, counted at most `back` before it and `ahead` after."""
    rows = np.arange(len(labels))
    edges = np.concatenate([[0], np.flatnonzero(np.diff(labels)) + 1, [len(labels)]])
    run = np.searchsorted(edges, rows, "right")
    return np.minimum(rows - edges[run - 1], back) + 1 + np.minimum(edges[run] - 1 - rows, ahead)
