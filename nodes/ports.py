"""The port types that several subjects share."""

from dataclasses import dataclass

import numpy as np

from ..runtime.blocks import Block


@dataclass(slots=True, eq=False)
class Motion(Block):
    """Positions of markers or joints."""

    positions: np.ndarray
    """(frames, points, 3) in metres, Y up, right-handed. A lost point is NaN."""


@dataclass(slots=True, eq=False)
class JointValues(Block):
    """A number or a vector for each joint."""

    values: np.ndarray
    """(frames, joints) or (frames, joints, components), in the header's unit. A missing value is NaN."""


@dataclass(slots=True, eq=False)
class Signals(JointValues):
    """Named numbers that need not be joints'. `values` is (frames, signals). A slash in a name makes a path."""
