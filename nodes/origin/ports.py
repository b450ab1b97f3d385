"""The port types of the origin method."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ...runtime.blocks import Block
from ..ports import JointValues
from ..signal.channels import Meaning


@dataclass(slots=True, eq=False)
class BodyGraph(Block):
    """How alike each pair of joints moves."""

    weights: np.ndarray
    """(frames, joints, joints), symmetric with a zero diagonal."""
    differences: Annotated[np.ndarray, Meaning.PER_BONE]
    """(frames, bones): how much the feature differs across each bone, in the header's unit."""


@dataclass(slots=True, eq=False)
class Clusters(Block):
    """Groups of joints that move alike."""

    labels: np.ndarray
    """(frames, joints) of int8, from 0. All are −1 in a frame with a missing joint."""


@dataclass(slots=True, eq=False)
class Origins(JointValues):
    """The joint that leads each frame, with the values that it was chosen by."""

    origin: Annotated[np.ndarray, Meaning.JOINT]
    """(frames,): a joint's index, or −1 for none."""
    runner_up: Annotated[np.ndarray, Meaning.JOINT]
    """(frames,): the second joint's index, or −1."""
    bone: Annotated[np.ndarray, Meaning.BONE]
    """(frames,): the index of the bone between those two, or −1 where they are not adjacent."""
    strength: np.ndarray
    """(frames,): from 0 to 1, the share of all the weight on cut bones that meets at the origin."""
