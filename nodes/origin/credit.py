"""Crediting each bone's difference to the joint at which the movement along it begins."""

from functools import lru_cache

import numpy as np

from ...runtime.blocks import Layout
from ..kernels.compiled import kernel, kernel_input

_UNCUT = 0.5
"""What a bone within a cluster counts for. With none, a cut that slips by one joint would move the origin."""
_SLOWING = 0.5
"""What a bone counts for whose outer end moves less than its inner end, as over a planted foot."""
_CARRIED_POWER, _CARRIED_BY_A_LIMB = 0.3, 3
"""A bone counts for a little more the more joints it carries. An upper arm or a thigh counts for 1."""
_STEEPNESS = 3
"""The power of the share that is passed on: half of it once the bone before has four fifths of the difference."""


@lru_cache(64)
def is_tree(layout: Layout) -> bool:
    return layout.kind != "markers" and len({child for _, child in layout.links}) == len(layout.links)


@lru_cache(64)
def _tree(layout: Layout) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The bones from the outermost inward, the bone that leads to each joint, and each bone's weight."""
    bones, leading_to = layout.link_array, np.full(len(layout.names), -1)
    inward, carried = np.argsort(-layout.depths[bones[:, 1]], kind="stable"), np.ones(len(layout.names))
    leading_to[bones[:, 1]] = np.arange(len(bones))
    for parent, child in bones[inward]:
        carried[parent] += carried[child]
    return inward, leading_to, (carried[bones[:, 1]] / _CARRIED_BY_A_LIMB) ** _CARRIED_POWER


def inward_values(
    layout: Layout, differences: np.ndarray, gains: np.ndarray, labels: np.ndarray, seen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each joint's value (frames, joints), and the bone through which most of it came.

    A bone's worth goes to its inner end, as in a weighted Shapley value. As far as the bone before it shows the same
    gain, the two turn as one, and that share is passed further in. A joint that is not seen passes all of it on.
    """
    values, through = np.empty(labels.shape), np.empty(labels.shape, np.int64)
    arrays = kernel_input(differences), kernel_input(gains), kernel_input(labels, np.int8), kernel_input(seen, bool)
    _credit(*arrays, layout.link_array, *_tree(layout), values, through)
    return values, through


@kernel()
def _credit(
    differences: np.ndarray,
    gains: np.ndarray,
    labels: np.ndarray,
    seen: np.ndarray,
    bones: np.ndarray,
    inward: np.ndarray,
    leading_to: np.ndarray,
    weights: np.ndarray,
    values: np.ndarray,
    through: np.ndarray,
) -> None:
    passed, largest = np.empty(labels.shape[1]), np.empty(labels.shape[1])
    for frame in range(len(labels)):
        for joint in range(len(passed)):
            passed[joint], largest[joint], through[frame, joint] = 0.0, 0.0, -1
            values[frame, joint] = 0.0 if seen[frame, joint] and labels[frame, joint] >= 0 else np.nan
        for bone in inward:
            inner, outer, gain = bones[bone, 0], bones[bone, 1], gains[frame, bone]
            # Twice its difference, as the paper's game counts it at both ends.
            worth = 2 * differences[frame, bone] * weights[bone] * (1.0 if gain > 0 else _SLOWING)
            worth = worth * (1.0 if labels[frame, inner] != labels[frame, outer] else _UNCUT) + passed[outer]
            share = 0.0 if seen[frame, inner] else 1.0
            if gain and leading_to[inner] >= 0 and seen[frame, inner]:
                share = min(1.0, max(0.0, gains[frame, leading_to[inner]] / gain)) ** _STEEPNESS
            passed[inner] += share * worth
            values[frame, inner] += (1 - share) * worth
            if (1 - share) * worth > largest[inner]:
                largest[inner], through[frame, inner] = (1 - share) * worth, bone
