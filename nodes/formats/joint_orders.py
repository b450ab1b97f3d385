"""Naming points that come without names: the known orders of joints, and which of them the data bear out."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..body.skeleton import JOINTS

_SAMPLE_FRAMES = 100
# Pairs among the six limb joints of the left and then the right, with an adult's length in metres.
_LIMB_BONES = [(0, 1, 0.28), (1, 2, 0.25), (3, 4, 0.42), (4, 5, 0.40), (0, 3, 0.50)]
_BONES = np.array([*_LIMB_BONES, *((a + 6, b + 6, m) for a, b, m in _LIMB_BONES), (0, 6, 0.34), (3, 9, 0.18)])
_ENDS, _LOG_LENGTHS = _BONES[:, :2].T.astype(int), np.log(_BONES[:, 2:])
_WORST_MISFIT = 0.4
_CLEAR_LEAD = 1.25


@dataclass(frozen=True)
class Order:
    title: str
    names: tuple[str, ...]
    links: tuple[tuple[int, int], ...]
    limbs: tuple[int, ...]
    """Shoulder, elbow, wrist, hip, knee and ankle: left, then right."""


def _order(title: str, names: str, arm: str, leg: str, more: str = "", sides: str = "left right") -> Order:
    """`*` stands for each side in turn. Chains run outwards; `>` marks a limb's first joint, and commas part `more`."""

    def sided(text: str) -> list[str]:
        return [text.replace("*", side) for side in sides.split()] if "*" in text else [text]

    points = tuple(name for run in names.split(",") for text in sided(run) for name in text.split())
    chains = [text.replace(">", "").split() for chain in (arm, leg, *more.split(",")) for text in sided(chain)]
    links = dict.fromkeys((points.index(a), points.index(b)) for chain in chains for a, b in pairwise(chain))
    limbs = " ".join(joint for chain in (arm, leg) for joint in chain.partition(">")[2].split()[:3])
    return Order(title, points, tuple(links), tuple(points.index(n) for text in sided(limbs) for n in text.split()))


_V1_CHAINS = (
    "shoulder_center >shoulder_* elbow_* wrist_* hand_*",
    "hip_center >hip_* knee_* ankle_* foot_*",
    "hip_center spine shoulder_center head",
)
KINECT_V1 = _order(
    "Kinect v1",
    "hip_center spine shoulder_center head, shoulder_* elbow_* wrist_* hand_*, hip_* knee_* ankle_* foot_*",
    *_V1_CHAINS,
)
MSR_ACTION = _order(
    "MSR Action3D",
    "shoulder_*, shoulder_center spine, hip_*, hip_center, elbow_*, wrist_*, hand_*, knee_*, ankle_*, foot_*, head",
    *_V1_CHAINS,
)
KINECT_V2 = _order(
    "Kinect v2",
    "spine_base spine_mid neck head, shoulder_* elbow_* wrist_* hand_*, hip_* knee_* ankle_* foot_*,"
    "spine_shoulder, hand_tip_* thumb_*",
    "spine_shoulder >shoulder_* elbow_* wrist_* hand_* hand_tip_*",
    "spine_base >hip_* knee_* ankle_* foot_*",
    "spine_base spine_mid spine_shoulder neck head, wrist_* thumb_*",
)
_ARM, _LEG = ">*_shoulder *_elbow *_wrist", ">*_hip *_knee *_ankle"
MEDIAPIPE = _order(
    "MediaPipe",
    "nose, *_eye_inner *_eye *_eye_outer, *_ear, mouth_*, *_shoulder, *_elbow, *_wrist, *_pinky, *_index, *_thumb,"
    "*_hip, *_knee, *_ankle, *_heel, *_foot_index",
    f"{_ARM} *_index",
    f"*_shoulder {_LEG} *_heel *_foot_index",
    "left_shoulder right_shoulder, nose *_eye *_ear, *_wrist *_pinky, *_wrist *_thumb",
)
_SMPL_NAMES = "pelvis, *_hip, spine1, *_knee, spine2, *_ankle, spine3, *_foot, neck, *_collar, head,"
_SMPL_NAMES += "*_shoulder, *_elbow, *_wrist"
_SMPL_CHAINS = (f"pelvis {_LEG} *_foot", "pelvis spine1 spine2 spine3 neck head")
_OPENPOSE_ARM, _OPENPOSE_HEAD = "Neck >*Shoulder *Elbow *Wrist", "Neck Nose *Eye *Ear"
BODY_25 = _order(
    "OpenPose BODY_25",
    "Nose Neck RShoulder RElbow RWrist LShoulder LElbow LWrist MidHip RHip RKnee RAnkle LHip LKnee LAnkle "
    "REye LEye REar LEar, *BigToe *SmallToe *Heel",
    _OPENPOSE_ARM,
    "MidHip >*Hip *Knee *Ankle *BigToe *SmallToe",
    f"MidHip Neck, {_OPENPOSE_HEAD}, *Ankle *Heel",
    "L R",
)
OPENPOSE_COCO = _order(
    "OpenPose COCO",
    " ".join(name for name in BODY_25.names[:19] if name != "MidHip"),
    _OPENPOSE_ARM,
    "Neck >*Hip *Knee *Ankle",
    _OPENPOSE_HEAD,
    "L R",
)
COCO = _order(
    "COCO",
    "nose, *_eye, *_ear, *_shoulder, *_elbow, *_wrist, *_hip, *_knee, *_ankle",
    _ARM,
    f"*_shoulder {_LEG}",
    "left_shoulder right_shoulder, nose *_eye *_ear",
)
KINECT_ORDERS = (KINECT_V1, MSR_ACTION, KINECT_V2)
ORDERS = (
    *KINECT_ORDERS,
    MEDIAPIPE,
    BODY_25,
    OPENPOSE_COCO,
    COCO,
    _order(
        "body20",
        " ".join(JOINTS),
        f"shoulder_center {_ARM} *_hand",
        f"hip_center {_LEG} *_foot",
        "hip_center spine shoulder_center head",
    ),
    _order("SMPL", _SMPL_NAMES, f"spine3 *_collar {_ARM}", *_SMPL_CHAINS),
    _order("SMPL", f"{_SMPL_NAMES}, *_hand", f"spine3 *_collar {_ARM} *_hand", *_SMPL_CHAINS),
    _order(
        "MoCap Toolbox joints",
        "root, *hip *knee *ankle *toe, midtorso neck head, *shoulder *elbow *wrist *finger",
        "neck >*shoulder *elbow *wrist *finger",
        "root >*hip *knee *ankle *toe",
        "root midtorso neck head",
        "l r",
    ),
    _order(
        "MoCap Toolbox markers",
        "Head_F*, Head_B*, Shoulder_*, Spine Sternum, Hip_F*, Hip_B*, Elbow_*, Radius_* Ulna_*, Finger_*, Knee_*,"
        "Ankle_*, Pinkie_* BigToe_*",
        ">Shoulder_* Elbow_* Radius_* Finger_*",
        "Shoulder_* >Hip_F* Knee_* Ankle_* BigToe_*",
        sides="L R",
    ),
)


def best_order(positions: np.ndarray, orders: Sequence[Order] = ORDERS) -> Order | None:
    """The one order under which these frames show steady limbs of human proportions, if there is one."""
    sample = positions[:: max(1, len(positions) // _SAMPLE_FRAMES)]
    fitting = [order for order in orders if len(order.names) == positions.shape[1]]
    misfits = [_misfit(sample, order) for order in fitting]
    best, second = sorted([*misfits, np.inf, np.inf])[:2]
    return fitting[misfits.index(best)] if best < _WORST_MISFIT and second > _CLEAR_LEAD * best else None


def named(positions: np.ndarray, notes: list[str]) -> tuple[tuple[str, ...], tuple[tuple[int, int], ...]]:
    """Names and links for bare points. The names are blank where no known order fits."""
    if order := best_order(positions):
        notes.append(
            f"The points have no names. Their number and bone lengths fit {order.title}, whose names they get."
        )
        return order.names, order.links
    notes.append("The points have no names and fit no known skeleton, so they are numbered.")
    return ("",) * positions.shape[1], ()


def _misfit(sample: np.ndarray, order: Order) -> float:
    """How far bones are from human proportions, plus how much they vary, both as logarithms."""
    ends = np.array(order.limbs)[_ENDS]
    bones = sample[:, ends[0]] - sample[:, ends[1]]
    squares = np.einsum("fbx,fbx->bf", bones, bones)
    seen = squares > 0
    counts = seen.sum(axis=1)
    if not counts.all():
        return np.inf
    ratios = np.log(np.where(seen, squares, np.nan)) / 2 - _LOG_LENGTHS
    usual = np.sort(ratios)[np.arange(len(_BONES)), counts // 2]
    off, varying = usual - usual.sum() / len(usual), np.abs(ratios - usual[:, None])[seen]
    return float(np.abs(off).sum() / len(off) + 0.5 * (off @ off / len(off)) ** 0.5 + varying.sum() / len(varying))
