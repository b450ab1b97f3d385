"""Working out the body20 joints of a rig that is in no table, from its hierarchy, bone lengths and side names."""

import re
from itertools import pairwise

import numpy as np

from ...runtime.blocks import Layout
from ..signal.missing import gaps_allowed
from .rigs import Body
from .skeleton import LIMBS, SIDES
from .words import side_and_words

_HELPERS = re.compile(r"twist|roll|pole|_ik\b|\bik_", re.IGNORECASE)
_ARM_WORDS = re.compile(r"arm|hand|elbow|wrist|shoulder|shldr|clav|collar|humerus", re.IGNORECASE)
_LIMB_JOINTS = LIMBS["leg"], LIMBS["arm"]
_ALIKE = 0.75, 1.33
"""The least and greatest ratio of a left bone to the right one."""
_NO_LENGTH, _LONG = 1e-3, 0.7
"""Shares of a limb's longest bone, and of its longest two in a row."""


class _JointTree:
    def __init__(self, layout: Layout, positions: np.ndarray) -> None:
        self.names, self._positions = layout.names, positions
        self.parent = {child: parent for parent, child in layout.links}
        self.sides = [side_and_words(name)[0] for name in layout.names]

    def lineage(self, joint: int) -> list[int]:
        """From the root down to this joint."""
        line = [joint]
        while line[-1] in self.parent and len(line) <= len(self.names):
            line.append(self.parent[line[-1]])
        return line[::-1]

    def distance(self, joint: int, *others: int) -> float:
        """From a joint to the middle of some others, typically."""
        apart = self._positions[:, joint] - self._positions[:, others].mean(axis=1)
        with gaps_allowed():
            return float(np.nan_to_num(np.nanmedian(np.linalg.norm(apart, axis=1))))


def body_from_hierarchy(layout: Layout, positions: np.ndarray) -> Body | None:
    """The body in a rig, given some frames (frames, points, 3) in any unit. None unless it has four clear limbs."""
    tree, members = _JointTree(layout, positions[:: max(1, len(positions) // 20)]), dict[str, int]()
    for side in SIDES:
        limbs = _limbs(tree, side)
        if len(limbs) < 2:
            return None
        for joints, chain in zip(_LIMB_JOINTS, limbs, strict=True):
            members |= {f"{side}_{joint}": point for joint, point in zip(joints, chain, strict=False)}
    for ends in (ends for joints in _LIMB_JOINTS for ends in pairwise(joints[:3])):
        left, right = (tree.distance(*(members[f"{side}_{end}"] for end in ends)) for side in SIDES)
        if not _ALIKE[0] * right < left < _ALIKE[1] * right:
            return None
    members |= _trunk(tree, members)
    return Body("worked out from its hierarchy", "", {joint: (point,) for joint, point in members.items()})


def _limbs(tree: _JointTree, side: str) -> list[list[int]]:
    """A side's leg and arm, each from its hip or shoulder outwards."""
    best: dict[int, tuple[float, list[int]]] = {}
    for tip in set(tree.parent) - set(tree.parent.values()):
        line = tree.lineage(tip)
        top = next((joint for joint in line if tree.sides[joint]), None)
        if top is None or tree.sides[top] != side:
            continue
        chain = [joint for joint in line[line.index(top) :] if not _HELPERS.search(tree.names[joint])]
        bones = [tree.distance(*pair) for pair in pairwise(chain)]
        chain = chain[:1] + [
            joint for joint, length in zip(chain[1:], bones, strict=True) if length > _NO_LENGTH * max(bones)
        ]
        bones = [length for length in bones if length > _NO_LENGTH * max(bones)]
        pairs = [min(pair) for pair in pairwise(bones)]
        if not pairs:
            continue
        # The upper and lower limb are the outermost two long bones in a row: a collarbone may be as long as a forearm.
        place = max(place for place, shorter in enumerate(pairs) if shorter > _LONG * max(pairs))
        merit = pairs[place] + 1e-3 * sum(bones[place + 2 : place + 3])  # Of several fingers, the longest.
        if merit > best.get(top, (0.0,))[0]:
            best[top] = merit, chain[place : place + 4]
    largest = sorted(best, key=lambda top: -best[top][0])[:2]

    def armlike(top: int) -> tuple[bool, int]:
        names = (tree.names[joint].rpartition(":")[2] for joint in best[top][1])
        return any(map(_ARM_WORDS.search, names)), len(tree.lineage(top))

    return [best[top][1] for top in sorted(largest, key=armlike)]


def _trunk(tree: _JointTree, limbs: dict[str, int]) -> dict[str, int]:
    hips, shoulders = ([limbs[f"{side}_{joint}"] for side in SIDES] for joint in ("hip", "shoulder"))
    central = [joint for joint in range(len(tree.names)) if not any(tree.sides[above] for above in tree.lineage(joint))]
    back = [joint for joint in central if joint in tree.lineage(shoulders[0])]
    if not back:
        return {}
    above = [joint for joint in central if back[-1] in tree.lineage(joint)[:-1]]
    found = {
        "hip_center": min(central, key=lambda joint: tree.distance(joint, *hips)),
        "spine": min(back, key=lambda joint: tree.distance(joint, *hips, *shoulders)),
        "shoulder_center": min(back + above, key=lambda joint: tree.distance(joint, *shoulders)),
    }
    named = (joint for joint in above if "head" in tree.names[joint].lower())
    if above:
        found["head"] = next(named, max(above, key=lambda joint: tree.distance(joint, *shoulders)))
    # A point that would stand for two joints is left to be derived.
    return {joint: point for joint, point in found.items() if list(found.values()).count(point) == 1}
