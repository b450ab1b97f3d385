"""The shape of a pose: how contracted it is, and how symmetric."""

import math
from functools import lru_cache
from typing import Annotated

import numpy as np

from ...runtime.blocks import Header, Layout
from ...runtime.declare import Purpose, node
from ...runtime.parameters import Param
from ..body.axes import leftward, trunk_centre
from ..body.skeleton import JOINTS, SIDES
from ..kernels.compiled import kernel, kernel_input
from ..ports import Motion, Signals
from ..signal import units
from ..signal.channels import matching
from ..signal.roster import OfSeenJoints
from .masses import body20_poses, without_depth

_UNITS = units.shared({"bounding_volume": "m³", "sphericity": "", "point_density": "m"})
_CONTRACTION = Layout(("bounding_volume", "sphericity", "point_density"))
_SYMMETRY = Layout(("symmetry",))
_PAIRED = tuple(joint.removeprefix("left_") for joint in JOINTS if joint.startswith("left_"))
_FEWEST_JOINTS = 4
"""Fewer points have no volume."""


@kernel()
def _unit(x: float, z: float) -> tuple[float, float]:
    length = math.sqrt(x * x + z * z)
    return (1.0, 0.0) if length == 0 else (x / length, z / length)


@kernel()
def _axis_ratio(xx: float, yy: float, zz: float, xy: float, xz: float, yz: float) -> float:
    """The root of a covariance's least eigenvalue over its greatest, by the trigonometric solution of the cubic."""
    mean = (xx + yy + zz) / 3
    xx, yy, zz = xx - mean, yy - mean, zz - mean
    spread = math.sqrt((xx * xx + yy * yy + zz * zz + 2 * (xy * xy + xz * xz + yz * yz)) / 6)
    if mean < 1e-12:
        return 0.0
    if spread == 0:
        return 1.0
    determinant = xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz)
    angle = math.acos(min(1.0, max(-1.0, determinant / (2 * spread**3)))) / 3
    least = mean + 2 * spread * math.cos(angle + 2 * math.pi / 3)
    return math.sqrt(max(0.0, least) / (mean + 2 * spread * math.cos(angle)))


@kernel()
def _contraction(poses: np.ndarray, left: np.ndarray, out: np.ndarray) -> None:
    for frame in range(len(poses)):
        cx = cy = cz = count = 0.0
        for joint in range(poses.shape[1]):
            if not math.isnan(poses[frame, joint, 0]):
                cx, cy, cz = cx + poses[frame, joint, 0], cy + poses[frame, joint, 1], cz + poses[frame, joint, 2]
                count += 1
        if count < _FEWEST_JOINTS or math.isnan(left[frame, 0]):
            out[frame] = np.nan
            continue
        cx, cy, cz = cx / count, cy / count, cz / count
        cosine, sine = _unit(left[frame, 0], left[frame, 1])
        xx = yy = zz = xy = xz = yz = distances = low_x = low_y = low_z = high_x = high_y = high_z = 0.0
        for joint in range(poses.shape[1]):
            if math.isnan(poses[frame, joint, 0]):
                continue
            x, y, z = poses[frame, joint, 0] - cx, poses[frame, joint, 1] - cy, poses[frame, joint, 2] - cz
            x, z = cosine * x + sine * z, cosine * z - sine * x
            xx, yy, zz, xy, xz, yz = xx + x * x, yy + y * y, zz + z * z, xy + x * y, xz + x * z, yz + y * z
            low_x, low_y, low_z = min(low_x, x), min(low_y, y), min(low_z, z)
            high_x, high_y, high_z = max(high_x, x), max(high_y, y), max(high_z, z)
            distances += math.sqrt(x * x + y * y + z * z)
        out[frame, 0] = (high_x - low_x) * (high_y - low_y) * (high_z - low_z)
        out[frame, 1], out[frame, 2] = _axis_ratio(xx, yy, zz, xy, xz, yz), distances / count


@node(
    "Contraction",
    Purpose.QUALITIES,
    "expansion open closed kinesphere reach shape volume size posture extend gather scatter spread curl grow shrink "
    "wide narrow big small personal space",
)
class Contraction(OfSeenJoints):
    """Give three measures of how closed or open the pose is.

    Joints that are not seen are left out.

    `bounding_volume` (m³, from 0 up) is the upright box round the joints, which turns with the body. `sphericity` is
    the shortest axis of their ellipsoid over its longest: 0 is flat or thin, and 1 is a ball. `point_density` (m, from
    0 up) is their mean distance from their centre, so it grows as the body opens. The last two are as in PyEyesWeb.
    The first two are missing in a flat picture.
    """

    def start(self, header: Header) -> None:
        super().start(header)
        self._flat = without_depth(header, "bounding_volume, sphericity")

    def process(self, motion: Motion) -> Signals:
        poses, out = self._roster.steadied(body20_poses(motion), motion.times), np.empty((len(motion), 3))
        _contraction(kernel_input(poses), kernel_input(leftward(poses)), out)
        if self._flat:
            out[:, :2] = np.nan
        return Signals(motion.header._replace(layout=_CONTRACTION, unit=_UNITS), motion.times, out)


@lru_cache(64)
def _pairs(patterns: tuple[str, ...]) -> np.ndarray:
    chosen = [_PAIRED[place] for place in matching(_PAIRED, patterns)]
    return kernel_input([[JOINTS.index(f"{side}_{joint}") for side in SIDES] for joint in chosen], np.int64)


@kernel()
def _symmetry(poses: np.ndarray, left: np.ndarray, centre: np.ndarray, pairs: np.ndarray, out: np.ndarray) -> None:
    for frame in range(len(poses)):
        cosine, sine = _unit(left[frame, 0], left[frame, 1])
        cx, cy, cz = centre[frame, 0], centre[frame, 1], centre[frame, 2]
        errors = count = 0.0
        for pair in range(len(pairs)):
            a, b = pairs[pair, 0], pairs[pair, 1]
            ax, ay, az = poses[frame, a, 0] - cx, poses[frame, a, 1] - cy, poses[frame, a, 2] - cz
            bx, by, bz = poses[frame, b, 0] - cx, poses[frame, b, 1] - cy, poses[frame, b, 2] - cz
            across = 2 * (cosine * bx + sine * bz)
            miss = math.sqrt((ax - bx + across * cosine) ** 2 + (ay - by) ** 2 + (az - bz + across * sine) ** 2)
            most = math.sqrt(ax * ax + ay * ay + az * az) + math.sqrt(bx * bx + by * by + bz * bz)
            if not math.isnan(miss):
                errors, count = errors + (0.0 if most == 0 else miss / most), count + 1
        out[frame, 0] = 1 - errors / count if count else np.nan


@node("Symmetry", Purpose.QUALITIES, "mirror asymmetry left right lateral shape side even lopsided")
class Symmetry(OfSeenJoints):
    """Give how well the left side mirrors the right, from 0 to 1, whichever way the body faces.

    The mirror is upright, passes through the pelvis, and turns with the hips and shoulders. As in PyEyesWeb's geometric
    symmetry, a pair loses the distance from one joint to the other's image, over the sum of their distances from the
    pelvis. The result is the mean of the pairs that are seen. Without a pelvis, the base of the neck takes its place.
    """

    joints: Annotated[tuple[str, ...], Param("The joints that are compared, without left_ or right_.")] = (
        "elbow",
        "hand",
        "knee",
        "foot",
    )

    def process(self, motion: Motion) -> Signals:
        poses, out = self._roster.steadied(body20_poses(motion), motion.times), np.empty((len(motion), 1))
        _symmetry(poses, kernel_input(leftward(poses)), kernel_input(trunk_centre(poses)), _pairs(self.joints), out)
        return Signals(motion.header._replace(layout=_SYMMETRY, unit=""), motion.times, out)
