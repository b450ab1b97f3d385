"""How a body's mass is shared among the joints of body20."""

from functools import lru_cache

import numpy as np

from ...runtime.blocks import Header
from ...runtime.errors import KinepatchError
from ..body.skeleton import JOINTS, SIDES
from ..kernels.compiled import kernel_input
from ..ports import Motion

# Dempster's segments, from Winter, Biomechanics and Motor Control of Human Movement, table 4.1: the two ends, the share
# of the body's mass, and how far the centre of mass lies from the first end. The trunk is halved at the spine joint.
_SEGMENTS = [
    ("shoulder_center", "head", 0.081, 1.0),
    ("hip_center", "spine", 0.497 / 2, 0.5),
    ("spine", "shoulder_center", 0.497 / 2, 0.5),
    *(
        (f"{side}_{near}", f"{side}_{far}", share, centre)
        for side in SIDES
        for near, far, share, centre in (
            ("shoulder", "elbow", 0.028, 0.436),
            ("elbow", "wrist", 0.016, 0.430),
            ("wrist", "hand", 0.006, 0.506),
            ("hip", "knee", 0.100, 0.433),
            ("knee", "ankle", 0.0465, 0.433),
            ("ankle", "foot", 0.0145, 0.5),
        )
    ),
]


@lru_cache(64)
def mass_shares(names: tuple[str, ...]) -> np.ndarray:
    """Each joint's share of the mass. A segment is split between its ends so that its centre of mass stays."""
    shares = dict.fromkeys(JOINTS, 0.0)
    for near, far, share, centre in _SEGMENTS:
        shares[near] += share * (1 - centre)
        shares[far] += share * centre
    if unknown := [name for name in names if name not in shares]:
        raise KinepatchError(f"the mass of '{unknown[0]}' is not known. Put a joint_reducer after the source.")
    return kernel_input([shares[name] for name in names])


def without_depth(header: Header, measures: str) -> bool:
    """Whether the points lie in a picture. A note then says that these measures are left empty."""
    if header.recording.facts.flat:
        header.recording.note(f"Left empty, as a flat picture has no depth: {measures}.")
    return header.recording.facts.flat


def body20_poses(motion: Motion) -> np.ndarray:
    """The poses (frames, 20, 3) of a motion that has to be body20, as a kernel's input."""
    if motion.names != JOINTS:
        raise KinepatchError("it needs the joints of body20. Wire it to a joint_reducer.")
    return kernel_input(motion.positions)
