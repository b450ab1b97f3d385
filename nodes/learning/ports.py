"""The port types of gait analysis. An item is a stretch of a recording, timed at its middle."""

from dataclasses import dataclass

import numpy as np

from ...runtime.blocks import Block


@dataclass(slots=True, eq=False)
class Samples(Block):
    """Stretches of movement, each described by an array of one shape, which can be compared and classified."""

    spans: np.ndarray
    """(items, 2): where each starts and ends, in seconds."""
    labels: np.ndarray
    """(items,) of str objects: what each is known to be, such as who is walking."""
    values: np.ndarray


@dataclass(slots=True, eq=False)
class Clips(Samples):
    """Gait cycles or sliding windows. `values` is (items, frames, joints, components), with nothing missing."""


@dataclass(slots=True, eq=False)
class FeatureSeries(Samples):
    """Named signals over each stretch. `values` is (items, frames, features)."""


@dataclass(slots=True, eq=False)
class GrangerGraphs(Samples):
    """`values` is (items, joints, joints), where [j, i] is the effect of joint j on joint i, and 0 for no edge."""
