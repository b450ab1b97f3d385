"""Where the centre of mass is over the feet."""

import math
from typing import Annotated

import numpy as np

from ...runtime.blocks import Header, Layout
from ...runtime.declare import Purpose, node
from ...runtime.parameters import Param
from ..body.skeleton import JOINTS
from ..kernels.compiled import kernel, kernel_input
from ..ports import Motion, Signals
from ..signal.roster import OfSeenJoints, mean_of_known
from .masses import body20_poses, mass_shares, without_depth

_LAYOUT = Layout(("equilibrium",))
_LEAST_MASS = 0.85
"""The share of the body's mass that tells where its centre is: an arm and the head may be missing, but no more."""


def _side(side: str, *joints: str) -> np.ndarray:
    """Weights that give the mean of these joints."""
    return np.isin(JOINTS, [f"{side}_{joint}" for joint in joints]) / len(joints)


_LEFT, _RIGHT = _side("left", "ankle", "foot"), _side("right", "ankle", "foot")
_SHARES, _FEET = mass_shares(JOINTS), np.flatnonzero(_LEFT + _RIGHT)
# From the middle of the feet to the centre of mass, from foot to foot, and from hip to hip.
_VECTORS = kernel_input([_SHARES - (_LEFT + _RIGHT) / 2, _LEFT - _RIGHT, _side("left", "hip") - _side("right", "hip")])


@kernel()
def _on_floor(poses: np.ndarray, frame: int, vectors: np.ndarray, vector: int) -> tuple[float, float]:
    x = z = 0.0
    for joint in range(poses.shape[1]):
        x += vectors[vector, joint] * poses[frame, joint, 0]
        z += vectors[vector, joint] * poses[frame, joint, 2]
    return x, z


@kernel()
def _equilibrium(poses: np.ndarray, vectors: np.ndarray, margin: float, depth: float, out: np.ndarray) -> None:
    for frame in range(len(poses)):
        x, z = _on_floor(poses, frame, vectors, 0)
        dx, dz = _on_floor(poses, frame, vectors, 1)
        stance = math.sqrt(dx * dx + dz * dz)
        if stance < 1e-6:  # One foot is right above the other, so they give no direction.
            dx, dz = _on_floor(poses, frame, vectors, 2)
        length = math.sqrt(dx * dx + dz * dz)
        dx, dz = (1.0, 0.0) if length == 0 else (dx / length, dz / length)
        reach = math.sqrt(((x * dx + z * dz) / (stance / 2 + margin)) ** 2 + ((z * dx - x * dz) / depth) ** 2)
        out[frame, 0] = 0.0 if reach > 1 else 1 - reach


@node(
    "Balance",
    Purpose.QUALITIES,
    "stability fall support centre mass gravity weight shift sway wobble steady off tilt poise topple",
)
class Equilibrium(OfSeenJoints):
    """Give how well the weight is centred over the feet.

    It is 1 midway between them, and 0 at the edge of their support.

    The support is an ellipse on the floor round both feet, as in PyEyesWeb, whose own depth is 0.05 m. The centre of
    mass has the masses of kinetic_energy. A lifted foot still counts, so a pose on one leg is low even when it is held.
    Y must be truly up: a tilted camera makes the body lean. It is missing without both feet and 85% of the mass,
    and in a flat picture.
    """

    margin: Annotated[float, Param("How far the ellipse reaches past each foot.", "m", 0.001, 1)] = 0.1
    depth: Annotated[
        float, Param("How far it reaches ahead of and behind the line between the feet: half a foot.", "m", 0.001, 1)
    ] = 0.125

    def start(self, header: Header) -> None:
        super().start(header)
        self._flat = without_depth(header, "equilibrium")

    def process(self, motion: Motion) -> Signals:
        poses, out = self._roster.steadied(body20_poses(motion), motion.times), np.empty((len(motion), 1))
        if (absent := np.isnan(poses[..., 0])).any():
            # At the centre of the rest, a joint does not move it.
            poses = np.where(absent[..., None], mean_of_known(poses, _SHARES)[:, None], poses)
            poses[absent[:, _FEET].any(axis=1) | (~absent @ _SHARES < _LEAST_MASS)] = np.nan
        _equilibrium(kernel_input(poses), _VECTORS, float(self.margin), float(self.depth), out)
        if self._flat:
            out[:] = np.nan
        return Signals(motion.header._replace(layout=_LAYOUT, unit=""), motion.times, out)
