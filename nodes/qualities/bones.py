"""How the bones turn, and how the joints between them bend."""

from functools import lru_cache

import numpy as np

from ...runtime.blocks import Layout
from ...runtime.declare import Purpose, node
from ...runtime.engine.windows import Window
from ..body.skeleton import require_bones
from ..ports import JointValues, Motion
from ..signal.derivatives import Differentiating
from ..signal.vectors import angle_between, cross, dot


@lru_cache(64)
def _neighbours(layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """Each joint's parent and its first child. Where there is none, the joint stands in for it."""
    require_bones(layout)
    parents, children = np.arange(len(layout.names)), np.arange(len(layout.names))
    for parent, child in reversed(layout.links):
        parents[child], children[parent] = parent, child
    return parents, children


@lru_cache(64)
def _bone_ends(layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """The ends of the bone that leads to each joint, or for a root of the first that leaves it."""
    parents, children = _neighbours(layout)
    joints = np.arange(len(parents))
    return parents, np.where(parents == joints, children, joints)


def angular_velocity(bones: np.ndarray, changes: np.ndarray) -> np.ndarray:
    """b × b′ / |b|² for vectors (frames, joints, 3). It is 0 for a bone of no length."""
    squares = dot(bones, bones)[..., None]
    return np.divide(cross(bones, changes), np.where(squares > 0, squares, 1))


@node("Turning speed", Purpose.QUALITIES, "rotation twist spiral angular velocity torsion swivel")
class TurningRate(Differentiating):
    """Give how fast the bone that leads to each joint turns, in rad/s.

    It is a vector along the axis of the turn.

    It is the angular velocity b × b′ / |b|² of the bone b. The pelvis takes that of the lower spine. Two joints cannot
    show a bone's twist about itself.
    """

    unit = "rad/s"

    def process(self, motion: Window[Motion]) -> JointValues:
        near, far = _bone_ends(self._header.layout)
        bones, changes = (v.take(far, 1) - v.take(near, 1) for v in (self._middle(motion), self._derivative(motion, 1)))
        return self._values(motion, angular_velocity(bones, changes))


@node(
    "Bending",
    Purpose.QUALITIES,
    "plié extension stretch angle knee elbow fold flex straighten squat arch spine flexibility",
)
def joint_flexion(motion: Motion) -> JointValues:
    """Give how far each joint is bent, in radians: 0 is straight, and π is folded back.

    It is the angle between the bone that leads to the joint and the first that leaves it. The pelvis, head, hands and
    feet have only one of those, and get 0.
    """
    parents, children = _neighbours(motion.header.layout)
    points = motion.positions
    angles = angle_between(points - points.take(parents, 1), points.take(children, 1) - points)
    return JointValues(motion.header._replace(unit="rad"), motion.times, angles)
