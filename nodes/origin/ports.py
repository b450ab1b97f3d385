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
    gains: Annotated[np.ndarray, Meaning.PER_BONE]
    """(frames, bones): by how much the feature's size at each bone's outer end exceeds that at its inner end."""
    seen: np.ndarray
    """(frames, joints): whether each joint had a value of its own."""


@dataclass(slots=True, eq=False)
class Clusters(Block):
    """Groups of joints that move alike."""

    labels: np.ndarray
    """(frames, joints) of int8, from 0. All are −1 in a frame without a graph."""


@dataclass(slots=True, eq=False)
class Origins(JointValues):
    """The joint that leads each frame, with the values that it was chosen by."""

    origin: Annotated[np.ndarray, Meaning.JOINT]
    """(frames,): a joint's index, or −1 for none."""
    runner_up: Annotated[np.ndarray, Meaning.JOINT]
    """(frames,): the second joint's index, or −1."""
    bone: Annotated[np.ndarray, Meaning.BONE]
    """(frames,): the index of the leading bone, or −1."""
    strength: np.ndarray
    """(frames,): from 0 to 1. It is 1 where the origin holds half of all the values or more."""
    region: Annotated[np.ndarray, Meaning.REGION]
    """(frames,): the origin's index in `REGIONS`, or −1."""
    certainty: np.ndarray
    """(frames,): from 0 to 1, how clearly that region leads the next one."""
