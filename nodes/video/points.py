"""The 33 points that the pose model finds, in MediaPipe's order."""

from itertools import pairwise

import numpy as np

from ..body.skeleton import SIDES

_FACE = [f"{side}_eye{part}" for side in SIDES for part in ("_inner", "", "_outer")]
_PAIRS = "*_ear mouth_* *_shoulder *_elbow *_wrist *_pinky *_index *_thumb *_hip *_knee *_ankle *_heel *_foot_index"
_CHAINS = (
    "*_shoulder *_elbow *_wrist *_index",
    "*_shoulder *_hip *_knee *_ankle *_heel *_foot_index",
    "left_shoulder right_shoulder",
    "nose *_eye *_ear",
    "*_wrist *_pinky",
    "*_wrist *_thumb",
)

POINT_NAMES = ("nose", *_FACE, *(name.replace("*", side) for name in _PAIRS.split() for side in SIDES))
POINT_LINKS = tuple(
    dict.fromkeys(
        (POINT_NAMES.index(parent), POINT_NAMES.index(child))
        for chain in _CHAINS
        for side in SIDES
        for parent, child in pairwise(chain.replace("*", side).split())
    )
)


def both(*parts: str) -> np.ndarray:
    """The places of the left and the right point of each part."""
    return np.array([POINT_NAMES.index(f"{side}_{part}") for part in parts for side in SIDES])


OPPOSITE = np.array(
    [POINT_NAMES.index(n.replace("left", "right") if "left" in n else n.replace("right", "left")) for n in POINT_NAMES]
)
"""Each point's twin on the other side."""
EARS = both("ear")
MAIN_JOINTS = both("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
