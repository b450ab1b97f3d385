"""The synthetic performers that a source plays when it has no file."""

import numpy as np

from ..body.skeleton import JOINTS
from .raw import RawTake

_WALKERS = [(person, take) for person in range(8) for take in range(4)]
_WALKS = {"walkers": _WALKERS, "stranger": [(8, 0), *_WALKERS]}


def cast(kind: str) -> list[str]:
    """The names of the recordings of this kind."""
    if kind in _WALKS:
        return [f"synthetic-{person + 1}/walk-{take + 1}" for person, take in _WALKS[kind]]
    return [f"synthetic-{kind}"]


def perform(kind: str, name: str, rate: float) -> RawTake:
    names = JOINTS
    if kind in _WALKS:
        from ..body.walkers import walk

        positions = walk(*_WALKS[kind][cast(kind).index(name)], rate=rate)
    elif kind == "echo":
        from ..body.echo import echo_dance

        positions = echo_dance(rate)
    elif kind == "markers":
        from ..body.markers import MARKERS, with_markers
        from ..body.synthetic import dance

        names, positions = MARKERS, with_markers(dance(rate, noise=0))
    elif kind == "duet":
        from ..body.duet import duet

        names, positions = tuple(f"{who}:{joint}" for who in "AB" for joint in JOINTS), duet(rate)
    else:
        from ..body.synthetic import dance

        positions = dance(rate)
    chunk = np.arange(len(positions)) / rate, positions
    return RawTake("synthetic", names, rate, iter([chunk]), len(positions), 1.0, "y")
