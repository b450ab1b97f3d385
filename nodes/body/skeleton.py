"""The 20-joint skeleton that marker sets and rigs are reduced to."""

from collections.abc import Collection

import numpy as np

from ...runtime.blocks import Layout
from ...runtime.errors import KinepatchError

SIDES = ("left", "right")
_LIMB_PARENTS = {
    "shoulder": "shoulder_center",
    "elbow": "{side}_shoulder",
    "wrist": "{side}_elbow",
    "hand": "{side}_wrist",
    "hip": "hip_center",
    "knee": "{side}_hip",
    "ankle": "{side}_knee",
    "foot": "{side}_ankle",
}

# The order is the method's own: it also breaks ties.
_PARENTS = {"head": "shoulder_center", "shoulder_center": "spine", "spine": "hip_center", "hip_center": ""} | {
    f"{side}_{joint}": parent.format(side=side) for joint, parent in _LIMB_PARENTS.items() for side in SIDES
}

JOINTS = tuple(_PARENTS)
BODY20 = Layout(
    JOINTS,
    tuple((JOINTS.index(parent), JOINTS.index(joint)) for joint, parent in _PARENTS.items() if parent),
    "body20",
)

LIMBS = {"arm": ("shoulder", "elbow", "wrist", "hand"), "leg": ("hip", "knee", "ankle", "foot")}
REGION_OF = dict.fromkeys(("head", "shoulder_center", "spine", "hip_center"), "trunk") | {
    f"{side}_{joint}": f"{side}_{limb}" for limb, chain in LIMBS.items() for side in SIDES for joint in chain
}
"""Each joint's region, in the order in which views list them."""

# How a joint without points is placed, as weights on its neighbours. The first rule that can be met is used.
_DERIVED: list[tuple[str, dict[str, float]]] = [
    ("shoulder_center", {"left_shoulder": 0.5, "right_shoulder": 0.5}),
    ("hip_center", {"left_hip": 0.5, "right_hip": 0.5}),
    ("spine", {"shoulder_center": 0.5, "hip_center": 0.5}),
    ("head", {"shoulder_center": 1.7, "spine": -0.7}),
    *(
        (f"{side}_{joint}", {f"{side}_{neighbour}": weight for neighbour, weight in weights.items()})
        for side in SIDES
        for joint, weights in (
            ("wrist", {"hand": 0.75, "elbow": 0.25}),
            ("hand", {"wrist": 1.3, "elbow": -0.3}),
            ("ankle", {"foot": 0.85, "knee": 0.15}),
            ("foot", {"ankle": 1.15, "knee": -0.15}),
        )
    ),
]


def require_bones(layout: Layout) -> None:
    if not layout.links:
        raise KinepatchError("these points have no bones. Put a joint_reducer after the source.")


def derivation(measured: Collection[str]) -> tuple[np.ndarray, list[str]]:
    """Weights (20, 20) that give every joint from the measured ones, and the joints that they cannot give."""
    rows = {joint: row for joint, row in zip(JOINTS, np.eye(len(JOINTS)), strict=True) if joint in measured}
    for joint, weights in _DERIVED:
        if joint not in rows and rows.keys() >= weights.keys():
            rows[joint] = np.sum([weight * rows[neighbour] for neighbour, weight in weights.items()], axis=0)
    nothing = np.zeros(len(JOINTS))
    return np.array([rows.get(joint, nothing) for joint in JOINTS]), [joint for joint in JOINTS if joint not in rows]


_FEWEST_JOINTS = 6
"""One limb on its own is too little to tell a body by."""


def needed(absent: Collection[str]) -> list[str]:
    """Those of the absent joints that a body cannot do without.

    It must be in one piece, and have a whole arm or leg and some trunk. So an upper or a lower body will do.
    """
    placed = [joint for joint in JOINTS if joint not in absent]
    limbs = ([f"{side}_{joint}" for joint in chain[:3]] for chain in LIMBS.values() for side in SIDES)
    lines = [_line_from_pelvis(joint) for joint in placed]
    shared = set(JOINTS).intersection(*lines)
    top = max(shared, key=lambda joint: len(_line_from_pelvis(joint)))
    between = {top}.union(*(line - shared for line in lines))
    if placed and (holes := [joint for joint in absent if joint in between]):
        return holes
    enough = len(placed) >= _FEWEST_JOINTS and any(set(limb) <= set(placed) for limb in limbs)
    return [] if enough else list(absent)


def _line_from_pelvis(joint: str) -> set[str]:
    return {joint} | _line_from_pelvis(_PARENTS[joint]) if joint else set()
