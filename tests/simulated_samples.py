"""Samples of people who differ, for the tests of recognition."""

import numpy as np

from kinepatch.nodes.learning.ports import GrangerGraphs
from kinepatch.runtime.blocks import Header, Layout, Recording


def block(values, person, take, kind=GrangerGraphs):
    layout = Layout(tuple(f"joint{joint}" for joint in range(values.shape[1])))
    times = np.arange(len(values)) + 0.5
    header = Header(Recording(f"{person}/{take}", label=person), layout, 1.0)
    return kind(header, times, times[:, None] + [-0.5, 0.5], np.full(len(values), person, object), values)


def walks(people=4, takes=3, cycles=3, shape=(4, 4), noise=1.0, seed=0, kind=GrangerGraphs):
    """A block for each recording. The cycles of one recording share more than their walker."""
    random = np.random.default_rng(seed)
    return [
        block(own + noise * (random.normal(size=shape) + random.normal(size=(cycles, *shape))), f"p{who}", take, kind)
        for who, own in enumerate(random.normal(size=(people, *shape)))
        for take in range(takes)
    ]
