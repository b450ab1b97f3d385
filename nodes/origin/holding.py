"""Holding on to an origin until another joint has clearly taken over."""

import math

import numpy as np

from ..compiled import kernel, kernel_input

_HOLDER, _AGE, _QUIET = range(3)
_MARGIN = 1.3
"""A rival gains only while its value is more than this many times the origin's."""
_INWARD = 0.8
"""A joint gives way to its parent when that has this share of its value, since a cut bone counts at both ends."""


class Holder:
    """Chooses each frame's origin from values (frames, joints), given in order and in blocks of any size.

    Each rival adds up its lead over the origin, and takes over once that reaches `lead` metres: soon after a strong
    change, and never on a brief doubt. An origin lasts at least `hold` seconds, and ends after `release` seconds in
    which no value exceeds `least`, or at once when a value is missing.
    """

    def __init__(
        self, joints: int, bones: np.ndarray, rate: float, *, least: float, lead: float, hold: float, release: float
    ) -> None:
        self._parents = np.full(joints, -1, np.int64)
        self._parents[bones[:, 1]] = bones[:, 0]
        self._settings = float(least), float(lead * rate), round(hold * rate), round(release * rate)
        self._state, self._leads = np.array([-1, 0, 0], np.int64), np.zeros(joints)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        origins = np.empty(len(values), np.int64)
        _follow(kernel_input(values), self._parents, *self._settings, self._state, self._leads, origins)
        return origins


@kernel()
def _follow(
    values: np.ndarray,
    parents: np.ndarray,
    least: float,
    lead: float,
    hold: int,
    release: int,
    state: np.ndarray,
    leads: np.ndarray,
    origins: np.ndarray,
) -> None:
    for frame in range(len(values)):
        row, holder = values[frame], state[_HOLDER]
        best = int(np.argmax(row))
        if parents[best] >= 0 and row[parents[best]] >= _INWARD * row[best]:
            best = parents[best]
        bar = max(least, _MARGIN * row[holder]) if holder >= 0 else least
        for joint in range(len(row)):
            if joint == best and joint != holder:
                # A tie with the parent is the parent's, so the parent needs no margin.
                gain = row[joint] - (least if holder >= 0 and parents[holder] == joint else bar)
            else:
                gain = -max(least, row[best] - row[joint])
            leads[joint] = min(lead, max(0.0, leads[joint] + gain))
        state[_AGE] += 1
        state[_QUIET] = 0 if row.max() > least else state[_QUIET] + 1
        if math.isnan(row.sum()) or (state[_QUIET] > release and state[_AGE] >= hold):
            state[_HOLDER] = -1
            leads[:] = 0.0
        elif best != holder and leads[best] >= lead and row[best] > least and (holder < 0 or state[_AGE] >= hold):
            state[_HOLDER], state[_AGE] = best, 0
            leads[:] = 0.0
        origins[frame] = state[_HOLDER]
