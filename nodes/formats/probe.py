"""What frames say about a recording's unit, axes and layout. Each answer says why it is unsure, if it is."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ..body import human
from ..body.skeleton import JOINTS
from ..signal.leaps import ABRUPT, LEAP, mean_steps
from ..signal.missing import gaps_allowed, quantile

UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "cmu": 0.0254 / 0.45, "inch": 0.0254, "dm": 0.1}
"""Metres in each unit, the commonest first. `cmu` is that of the CMU skeletons."""
METRIC = ("m", "cm", "mm")
_CHILD, SMALL_ADULT, GIANT = 0.5, 0.7, 1.35

# The log odds that each piece of evidence gives an axis of being up.
_RARITY = {"y": 0.0, "z": 0.0, "-y": -2.0, "x": -4.5, "-x": -4.5, "-z": -4.5}
_FOR_UPRIGHT, _FOR_BORNE, _FOR_ZERO, _FOR_USUAL = 4.0, 5.0, 3.0, 1.5
_UPRIGHT, _HEAD_DOWN = 0.9, -0.2
"""Cosines between up and the line from feet to head."""
_MOSTLY, _THROUGHOUT = 0.5, 0.9
"""Shares of a take in which a floor bears the body."""
_ZERO_FLOOR = (-0.03, 0.15)
"""Metres: how high the lowest joint is on a floor at zero."""
_SEATED, _SQUAT = 0.15, 0.2
"""Metres: the height of a pelvis that is on the floor, and how far one sinks in a squat."""
_CLEARLY_BENT, _BENT = 0.3, 0.1
_TALLER = 1.5
"""By what factor points that make no body must be longer along an axis, for it to be up."""

_MOST_PEOPLE = 6
_RIGID_POINTS, _PIXELS, _LOOSER = 33, 50, 2

T = TypeVar("T")


class Found(NamedTuple, Generic[T]):
    value: T
    uncertainty: str = ""
    """Why it is unsure, as a clause."""


def _extents(points: np.ndarray) -> np.ndarray:
    return quantile(np.fmax.reduce(points, axis=1) - np.fmin.reduce(points, axis=1))


def unit_of(size: float, is_rig: bool) -> Found[float]:
    """The metres per unit that make a body of this size human. Only animation rigs often come in odd units."""
    for unit, metres in UNITS.items():
        if (_CHILD if unit in METRIC else SMALL_ADULT) <= size * metres <= GIANT:
            usual = unit in METRIC or is_rig
            return Found(metres, "" if usual else "it may as well be a small child in a metric unit")
    return Found(1 / size, "no known unit gives the body a human size")


def cloud_unit(points: np.ndarray) -> Found[float]:
    """As `unit_of`, from the mere extent of points that make no known body."""
    size = _extents(points).max() / human.ADULT_EXTENT
    if not size > 0:
        return Found(1.0, "its points have no extent")
    metres = min((UNITS[unit] for unit in METRIC), key=lambda metres: abs(np.log(2 * size * metres)))
    return Found(metres, "" if _CHILD <= size * metres <= GIANT else "its points make no body of human size")


class _Stance(NamedTuple):
    """How a body looks with one axis up."""

    up: str
    upright: float
    support: human.Support
    usual: bool

    @property
    def at_zero(self) -> bool:
        return _ZERO_FLOOR[0] <= self.support.floor <= _ZERO_FLOOR[1] and self.support.borne >= _MOSTLY

    @property
    def odds(self) -> float:
        bodily = _FOR_UPRIGHT * self.upright + _FOR_BORNE * self.support.borne
        return bodily + _FOR_ZERO * self.at_zero + _FOR_USUAL * self.usual + _RARITY[self.up]

    @property
    def rests(self) -> bool:
        """On a level floor, as a body can for a whole take: with its feet above its head only if it lies."""
        level = self.at_zero or self.support.borne >= _THROUGHOUT
        return level and (self.upright > _HEAD_DOWN or self.support.pelvis[0] < _SEATED)

    def rules_out(self, other: "_Stance") -> bool:
        """A still body that lies looks like one that stands, so standing takes further evidence."""
        if not other.rests and other.upright < _UPRIGHT:
            return True
        vouched = (self.at_zero, self.usual) >= max((other.at_zero, other.usual), (False, True))
        # To rise and sink over feet that stay, a lying body would have to slide.
        squats = self.rests and np.ptp(self.support.pelvis) > _SQUAT
        return self.upright >= _UPRIGHT and bool(vouched or squats)


def up_of(joints: np.ndarray, usual: str | None, axes: Sequence[str] = "xyz") -> Found[str]:
    """The up axis of a body in metres, such as "y" or "-z"."""
    headward = human.headward(joints)
    has_feet = np.isfinite(joints[:, [JOINTS.index("left_ankle"), JOINTS.index("right_ankle")]]).any()
    stances = []
    for up in (up for up in _RARITY if up[-1] in axes):
        axis, sign = _axis_and_sign(up)
        support = human.support(joints, axis, sign) if has_feet else human.Support(np.nan, 1.0, (np.nan, np.nan))
        stances.append(_Stance(up, sign * headward[axis], support, up == usual))
    best, *others = sorted(stances, key=lambda stance: -stance.odds)
    if rivals := [other for other in others if not best.rules_out(other)]:
        rival = max(rivals, key=lambda other: other.upright >= _UPRIGHT)
        posture = "stands" if rival.upright >= _UPRIGHT else "lies"
        return Found(best.up, f"the body may as well be one that {posture} with {rival.up} up")
    clear = best.upright >= _UPRIGHT or best.rests or best.usual
    return Found(best.up, "" if clear else "the body neither stands nor rests on a level floor")


def body_up(joints: np.ndarray, usual: str) -> str:
    """The likeliest up axis, or the usual one if no bone is seen."""
    return up_of(joints, usual).value if human.size(joints) > 0 else usual


def cloud_up(points: np.ndarray, usual: str | None) -> Found[str]:
    """The up axis of points in metres that make no known body: the usual one, unless the other is clearly taller."""
    _, y, z = _extents(points)
    up = "z" if z > _TALLER * y else "y" if y > _TALLER * z else usual or ("z" if z > y else "y")
    lowest = np.fmin.reduce(points[..., "xyz".index(up)], axis=1)
    at_zero = _ZERO_FLOOR[0] <= quantile(lowest, 0.25) and quantile(lowest, 0.75) <= _ZERO_FLOOR[1]
    return Found(up, "" if up == usual or at_zero else "its points make no known body, and rest on no floor at zero")


def _axis_and_sign(up: str) -> tuple[int, float]:
    return "xyz".index(up[-1]), -1.0 if up.startswith("-") else 1.0


def to_y_up(up: str) -> tuple[list[int], np.ndarray]:
    """The rotation that makes this axis Y: which old axis each new one is, and its sign."""
    axis, sign = _axis_and_sign(up)
    order, signs = {
        0: ([1, 0, 2], [-sign, sign, 1]),
        1: ([0, 1, 2], [1, sign, sign]),
        2: ([0, 2, 1], [1, sign, -sign]),
    }[axis]
    return order, np.array(signs, np.float64)


def is_mirrored(joints: np.ndarray) -> bool:
    return human.handedness(joints) < -_CLEARLY_BENT


def mirror_of(joints: np.ndarray, named: bool, usually_right_handed: bool) -> Found[bool]:
    """Whether the axes are left-handed. Unless the file `named` the sides, they may be swapped instead."""
    if is_mirrored(joints):
        return Found(True, "" if named else "the legs bend backwards, as they also would with left and right swapped")
    clear = human.handedness(joints) > (-_BENT if usually_right_handed else _BENT)
    return Found(False, "" if clear else "the knees and feet do not show which way the body faces")


def holds_scores(points: np.ndarray) -> Found[bool]:
    """Whether each third value is a tracker's score. A depth makes neighbouring points more rigid, and a score less."""
    seen = points[np.isfinite(points[..., 0])]
    picture, third = seen[:, :2], seen[:, 2]
    if not (third.any() and third.min() >= 0 and third.max() <= 1):
        return Found(False)
    solid, flat = (_looseness(points[:, :_RIGID_POINTS, :axes]) for axes in (3, 2))
    if picture.max() > _PIXELS or solid > _LOOSER * flat:
        return Found(True)
    if np.mean((picture >= 0) & (picture <= 1)) > _THROUGHOUT and flat < _LOOSER * solid:
        return Found(True, "all values lie between 0 and 1, and the bones fit a depth no better")
    return Found(False)


def _looseness(points: np.ndarray) -> float:
    """By what share a typical point's distance to its steadiest neighbour varies."""
    with gaps_allowed():
        apart = np.linalg.norm(points[:, :, None] - points[:, None], axis=3)
        return float(quantile(np.fmin.reduce(np.nanstd(apart, axis=0) / np.nanmean(apart, axis=0))))


def people_in_turns(points: np.ndarray) -> Found[int]:
    """How many people take turns in these consecutive rows, in metres: a row then follows on from an earlier one."""
    if len(points) > 2 * _MOST_PEOPLE and (leap := quantile(mean_steps(points), 0.25)) > LEAP:
        for people in range(2, _MOST_PEOPLE + 1):
            if ABRUPT * quantile(steps := mean_steps(points, people)) < leap:
                return Found(people, "some rows are out of turn" if (steps > leap / 2).any() else "")
    return Found(1)
