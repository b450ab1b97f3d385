"""The five geometric methods that the Granger paper compares itself with. docs/gait-comparisons.md has the choices."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Annotated, Any, Literal

from ...runtime.declare import node
from ...runtime.parameters import Param
from ..body.geometry import body_height, bone_angles, join_features, joint_angles, joint_distances
from ..learning.ports import Clips, FeatureSeries

Method = Literal["Ahmed", "Jiang", "Krzeszowski", "Kwolek", "Sedmidubsky"]


def _both_sides(*groups: str) -> tuple[str, ...]:
    """Each group twice, with * for one side and ~ for the other."""
    sides = (("left", "right"), ("right", "left"))
    return tuple(group.replace("*", side).replace("~", other) for group in groups for side, other in sides)


_ACROSS = tuple(f"left_{joint}-right_{joint}" for joint in ("elbow", "hand", "knee", "ankle"))
_RELATIVE_DISTANCES = _ACROSS + _both_sides(
    *("head-*_hand", "head-*_ankle", "hip_center-*_hand", "hip_center-*_ankle"),
    *("*_hand-*_ankle", "*_hand-~_ankle", "*_elbow-*_knee", "*_elbow-~_knee"),
)
_RELATIVE_ANGLES = tuple(pair.replace("-", "-spine-") for pair in _ACROSS) + _both_sides(
    *("head-spine-*_hand", "head-spine-*_ankle", "*_hand-spine-*_ankle"),
    *("*_hand-spine-~_ankle", "*_elbow-spine-*_knee", "*_elbow-spine-~_knee"),
)
_LIMB_BONES = _both_sides("*_shoulder-*_elbow", "*_elbow-*_wrist", "*_hip-*_knee", "*_knee-*_ankle")
_STEP = partial(joint_distances, pairs=("left_ankle-right_ankle",))

METHODS: dict[str, tuple[Callable[[Clips], Any], ...]] = {
    "Ahmed": (partial(joint_distances, pairs=_RELATIVE_DISTANCES), partial(joint_angles, corners=_RELATIVE_ANGLES)),
    "Jiang": (partial(joint_distances, pairs=_ACROSS),),
    "Krzeszowski": (partial(bone_angles, bones=_LIMB_BONES, against="parent"), _STEP, body_height),
    "Kwolek": (partial(bone_angles, bones=_LIMB_BONES, against="axes"), _STEP, body_height),
    "Sedmidubsky": (partial(joint_angles, corners=_both_sides("*_shoulder-*_elbow-*_wrist")),),
}


@node
def gait_features(
    clips: Clips, *, method: Annotated[Method, Param("Whose features, by the first author's name.")] = "Kwolek"
) -> FeatureSeries:
    """Describe each gait cycle by the distances and angles of a published method, for comparing by time warping.

    `Ahmed` has 20 distances and 16 angles, and `Jiang` 4 distances. `Krzeszowski` and `Kwolek` each have 24 bone
    angles, the step length and the height. `Sedmidubsky` has an angle for each arm. The clips must have all 20 joints.
    """
    return reduce(join_features, (signals(clips) for signals in METHODS[method]))
