"""Telling people apart from frame to frame, where a tracker lists them in any order."""

from itertools import groupby
from math import hypot

import numpy as np

MEMORY_FRAMES = 90
"""Someone who is out of sight for longer comes back as a new person."""
_REACH = 0.5
"""How far a person's centre may move between two sightings, as a share of their size."""


def follow(frames: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """A person's number for each of the poses (sightings, points, 2), which come in the order of their frames."""
    by_point = poses.swapaxes(0, 1).copy()  # reduces many times faster
    low, high = np.fmin.reduce(by_point), np.fmax.reduce(by_point)
    xs, ys = ((low + high) / 2).T.tolist()
    sizes, when = (high - low).max(axis=1).tolist(), frames.tolist()
    plane = poses[..., 0] + 1j * poses[..., 1]
    people = [-1] * len(poses)
    latest: dict[int, int] = {}
    count = 0
    for frame, group in groupby(range(len(poses)), when.__getitem__):
        sightings = list(group)
        latest = {person: old for person, old in latest.items() if frame - when[old] <= MEMORY_FRAMES}
        pairs = [
            (new, old)
            for new in sightings
            for old in latest.values()
            if hypot(xs[new] - xs[old], ys[new] - ys[old]) <= _REACH * max(sizes[new], sizes[old])
        ]
        if len(pairs) > 1 and min(len(set(side)) for side in zip(*pairs, strict=True)) < len(pairs):  # rivals
            new_ones, old_ones = np.array(pairs).T
            apart = np.abs(plane[new_ones] - plane[old_ones])
            shared = (apart >= 0).sum(axis=1)
            # A pose that shares few points, or was seen long ago, is the weaker claim.
            costs = (np.fmax(apart, 0).sum(axis=1) + [sizes[new] for new, _ in pairs]) / np.maximum(shared, 1e-9)
            costs *= np.sqrt(frame - frames[old_ones])
            pairs = [pairs[index] for index in np.argsort(costs, kind="stable")]
        for new, old in pairs:
            if people[new] < 0 and latest[people[old]] == old:
                people[new] = people[old]
                latest[people[old]] = new
        for new in sightings:
            if people[new] < 0:
                people[new], latest[count] = count, new
                count += 1
    return np.array(people)
