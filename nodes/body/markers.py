"""Dressing a synthetic performer in markers, named as in the Qualisys sports set."""

import numpy as np

from .puppet import with_noise
from .skeleton import JOINTS

# Each marker's joint, and its place from there: centimetres outwards, up and ahead, for the left side or the centre.
_PLACES = {
    "HeadFront": ("head", (0, 0, 9)),
    "Head*": ("head", (8, 0, -4.5)),
    "Chest": ("shoulder_center", (0, -2, 8)),
    "SpineThoracic2": ("shoulder_center", (0, 2, -8)),
    "SpineThoracic12": ("spine", (0, 0, -6)),
    "WaistBack": ("hip_center", (0, 4, -8)),
    "Waist*Front": ("*_hip", (0, 2, 7)),
    "Waist*": ("*_hip", (6, 2, -3)),
    "*ShoulderTop": ("*_shoulder", (0, 4, 0)),
    "*ElbowOut": ("*_elbow", (4, 0, 0)),
    "*ElbowIn": ("*_elbow", (-4, 0, 0)),
    "*WristOut": ("*_wrist", (0, 0, -3)),
    "*WristIn": ("*_wrist", (0, 0, 3)),
    "*Hand2": ("*_hand", (1, 0, 0)),
    "*KneeOut": ("*_knee", (5, 0, 0)),
    "*KneeIn": ("*_knee", (-5, 0, 0)),
    "*AnkleOut": ("*_ankle", (4, 1, 1)),
    "*HeelBack": ("*_ankle", (0, -2, -5)),
    "*Forefoot2": ("*_foot", (-2, 1, 1)),
    "*Forefoot5": ("*_foot", (3, 1, -1)),
}
_SIDED = {
    name.replace("*", side[0].upper()): (JOINTS.index(joint.replace("*", side)), (sign * x, y, z))
    for name, (joint, (x, y, z)) in _PLACES.items()
    for side, sign in (("left", 1), ("right", -1))
}
MARKERS = tuple(_SIDED)


def with_markers(joints: np.ndarray, noise: float = 0.0003) -> np.ndarray:
    """Markers (frames, markers, 3) that ride on body20 joints at fixed offsets, with a camera's noise."""
    owners, offsets = zip(*_SIDED.values(), strict=True)
    return with_noise(joints[:, owners] + np.array(offsets) / 100, noise, 0)
