"""The 20-joint skeleton that marker sets and rigs are reduced to."""

from ...runtime.blocks import Layout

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
    f"{side}_{joint}": parent.format(side=side) for joint, parent in _LIMB_PARENTS.items() for side in ("left", "right")
}

JOINTS = tuple(_PARENTS)
BODY20 = Layout(
    JOINTS,
    tuple((JOINTS.index(parent), JOINTS.index(joint)) for joint, parent in _PARENTS.items() if parent),
    "body20",
)
