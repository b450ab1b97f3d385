"""Holding on to an origin until another joint has clearly taken over."""

import math

import numpy as np

from ..kernels.compiled import kernel, kernel_input

UNREST_SECONDS = 3.0
"""How long changes of the unfiltered winner are remembered."""
_CALM = 6.0
"""Such changes a second, beyond which a neighbour needs a larger lead. Well-tracked dance is mostly below this."""
_MOST_CAUTION = 30.0
_SLOW_TRACKER = 72.0
"""Below this rate the lead is larger in proportion, since fewer frames bear it out."""
_HOLDER, _AGE, _QUIET, _WINNER = range(4)
_MARGIN = 1.1
"""A rival gains only while its value is more than this many times the origin's."""
_INWARD = 0.9
"""A joint gives way to its parent when that has this share of its value, since a cut bone counts at both ends."""


class Holder:
    """Chooses each frame's origin from values (frames, joints), given in order and in blocks of any size.

    The values are smoothed with the time constant `settle`. Each rival adds up its lead over the origin, and takes over
    once that reaches `lead` metres. While the unfiltered winner keeps changing, as it does along a limb that is badly
    tracked, the origin's neighbours need a larger lead. An origin lasts at least `hold` seconds, and ends after
    `release` seconds in which no value exceeds `least`, or at once when a value is missing.

    Smoothing forgets a small difference in the input, but a hold carries it on from one change to the next. So `settle`
    should do most of the steadying, and `hold` be shorter than the dancer's own changes.
    """

    def __init__(
        self,
        joints: int,
        bones: np.ndarray,
        rate: float,
        *,
        least: float,
        settle: float,
        lead: float,
        hold: float,
        release: float,
    ) -> None:
        self._parents = np.full(joints, -1, np.int64)
        self._parents[bones[:, 1]] = bones[:, 0]
        step = -math.expm1(-1 / (settle * rate)) if settle else 1.0
        frames = round(hold * rate), round(release * rate)
        self._settings = float(rate), float(least), step, float(lead * max(rate, _SLOW_TRACKER)), *frames
        self.forget()

    def forget(self) -> None:
        joints = len(self._parents)
        self._memory = np.array([-1, 0, 0, -1], np.int64), np.zeros(joints), np.zeros(joints), np.zeros(1)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        origins = np.empty(len(values), np.int64)
        _follow(kernel_input(values), self._parents, *self._settings, *self._memory, origins)
        return origins


@kernel(inline="always")
def _winner(row: np.ndarray, parents: np.ndarray) -> int:
    best = int(np.argmax(row))
    return int(parents[best]) if parents[best] >= 0 and row[parents[best]] >= _INWARD * row[best] else best


@kernel()
def _follow(
    values: np.ndarray,
    parents: np.ndarray,
    rate: float,
    least: float,
    step: float,
    lead: float,
    hold: int,
    release: int,
    state: np.ndarray,
    means: np.ndarray,
    leads: np.ndarray,
    unrest: np.ndarray,
    origins: np.ndarray,
) -> None:
    for frame in range(len(values)):
        row, holder = values[frame], state[_HOLDER]
        if not math.isfinite(row.sum()):
            origins[frame] = state[_HOLDER] = -1
            means[:] = leads[:] = 0.0
            continue
        moving, winner = row.max() > least, _winner(row, parents)
        changed = moving and winner != state[_WINNER]
        unrest[0] += ((rate if changed else 0.0) - unrest[0]) / max(1.0, UNREST_SECONDS * rate)
        if moving:
            state[_WINNER] = winner
        state[_AGE] += 1
        state[_QUIET] = 0 if moving else state[_QUIET] + 1
        for joint in range(len(row)):
            means[joint] += step * (row[joint] - means[joint])

        best, bar, needed = _winner(means, parents), least, lead
        if holder >= 0:
            parent = parents[best]
            # A tie with the parent is the parent's, so the parent needs no margin.
            if best != parents[holder]:
                bar = max(least, _MARGIN * means[holder])
            if best == parents[holder] or parent == holder or (parent >= 0 and parents[parent] == holder):
                needed *= min(_MOST_CAUTION, max(1.0, (unrest[0] / _CALM) ** 4))
        for joint in range(len(row)):
            gain = means[joint] - bar if joint == best != holder else -max(least, means[best] - means[joint])
            leads[joint] = min(_MOST_CAUTION * lead, max(0.0, leads[joint] + gain))

        free = holder < 0 or state[_AGE] >= hold
        if holder >= 0 and free and state[_QUIET] > release:
            state[_HOLDER] = -1
            means[:] = leads[:] = 0.0
        elif free and moving and best != holder and leads[best] >= needed:
            state[_HOLDER], state[_AGE] = best, 0
            leads[:] = 0.0
        origins[frame] = state[_HOLDER]
