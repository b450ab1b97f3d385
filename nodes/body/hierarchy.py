"""Working out the body20 joints of a rig that is in no table, from its hierarchy, bone lengths and side names."""

import re
import warnings
from itertools import pairwise

import numpy as np

from ...runtime.blocks import Layout
from .guess import side_and_words
from .rigs import Body

_HELPERS = re.compile(r"twist|roll|pole|_ik\b|\bik_", re.IGNORECASE)
_ARM_WORDS = re.compile(r"arm|hand|elbow|wrist|shoulder|shldr|clav|collar|humerus", re.IGNORECASE)
_LIMB_JOINTS = (("hip", "knee", "ankle", "foot"), ("shoulder", "elbow", "wrist", "hand"))


class _Tree:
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
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            return float(np.nan_to_num(np.nanmedian(np.linalg.norm(apart, axis=1))))


def body_from_hierarchy(layout: Layout, positions: np.ndarray) -> Body | None:
    """The body in a rig, given some frames (frames, points, 3) in any unit. None unless it has four clear limbs."""
    tree, members = _Tree(layout, positions[:: max(1, len(positions) // 20)]), dict[str, int]()
    for side in ("left", "right"):
        limbs = _limbs(tree, side)
        if len(limbs) < 2:
            return None
        for joints, chain in zip(_LIMB_JOINTS, limbs, strict=True):
            members |= {f"{side}_{joint}": point for joint, point in zip(joints, chain, strict=False)}
    for joint in ("hip", "knee", "shoulder", "elbow"):
        left, right = (
            tree.distance(members[f"{s}_{joint}"], members[f"{s}_{_below(joint)}"]) for s in ("left", "right")
        )
        if not 0.75 * right < left < 1.33 * right:
            return None
    members |= _trunk(tree, members)
    return Body("worked out from its hierarchy", "", {joint: (point,) for joint, point in members.items()})


def _below(joint: str) -> str:
    return next(chain[chain.index(joint) + 1] for chain in _LIMB_JOINTS if joint in chain)


def _limbs(tree: _Tree, side: str) -> list[list[int]]:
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
            joint for joint, length in zip(chain[1:], bones, strict=True) if length > 1e-3 * max(bones)
        ]
        bones = [length for length in bones if length > 1e-3 * max(bones)]
        pairs = [min(pair) for pair in pairwise(bones)]
        if not pairs:
            continue
        # The upper and lower limb are the outermost two long bones in a row: a collarbone may be as long as a forearm.
        place = max(place for place, shorter in enumerate(pairs) if shorter > 0.7 * max(pairs))
        merit = pairs[place] + 1e-3 * sum(bones[place + 2 : place + 3])  # Of several fingers, the longest.
        if merit > best.get(top, (0.0,))[0]:
            best[top] = merit, chain[place : place + 4]
    largest = sorted(best, key=lambda top: -best[top][0])[:2]

    def armlike(top: int) -> tuple[bool, int]:
        return any(_ARM_WORDS.search(tree.names[joint].rpartition(":")[2]) for joint in best[top][1]), len(
            tree.lineage(top)
        )

    return [best[top][1] for top in sorted(largest, key=armlike)]


def _trunk(tree: _Tree, limbs: dict[str, int]) -> dict[str, int]:
    hips, shoulders = ([limbs[f"{side}_{joint}"] for side in ("left", "right")] for joint in ("hip", "shoulder"))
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
