"""What is remembered of one person from frame to frame: where they are, how they look, their sides and their scale."""

import numpy as np

from .cropping import Picture, Square
from .networks import Pose
from .points import MAIN_JOINTS, OPPOSITE, POINT_NAMES, both

_APPEARS, _VANISHES = 0.6, 0.3
"""The chances above which a point is taken as seen, and below which it no longer is."""
_CLOTHES = [both("shoulder", "hip"), both("hip", "knee"), both("knee", "ankle")]
_ALONG = np.array([0.3, 0.5, 0.7])
_LOOK_SECONDS, _SCALE_SECONDS = 3.0, 2.0
"""How long the memories of colours and of the scale are."""
_SCALE_SLACK = 1.12
"""The scale stays as it is until it is wrong by this factor, because each change of it looks like movement."""
_LIMBS = (np.arange(len(POINT_NAMES)), both("knee", "ankle", "heel", "foot_index"))
"""What the network confuses: the sides of the whole body, and those of the legs."""
_SWAP_GAIN, _SWAP_STEP, _SWAP_SECONDS = 0.5, 0.02, 0.4
"""Sides are swapped back if that halves a step of over this share of the square, for so long at most."""
_LEAP, _FASTEST = 0.08, 1.5
"""No body moves further between two frames, in squares and in squares a second."""


class Person:
    def __init__(self, identity: int, picture: Picture, pose: Pose, time: float) -> None:
        self.identity, self.pose, self.time = identity, pose, time
        """The last sighting."""
        self.seen = pose.sight > _APPEARS
        self.look = look_of(picture, pose)
        self.scale = self._mean_scale = _scale_of(pose)
        """Metres in a pixel, at the person's distance."""
        self.leapt = False
        """The last step was no movement."""
        self._sightings = 1
        self._swapped_since = [np.inf] * len(_LIMBS)

    def see(self, picture: Picture, pose: Pose, time: float) -> None:
        step = time - self.time
        self.leapt = False
        pose = self._with_steady_sides(pose, time)
        self.leapt |= apart(pose, self.pose) > _LEAP + _FASTEST * step
        self.pose, self.time = pose, time
        self.seen = pose.sight > np.where(self.seen, _VANISHES, _APPEARS)
        self._sightings += 1
        look = look_of(picture, pose)
        blend = self.look + (look - self.look) * self._weight(step, _LOOK_SECONDS)
        self.look = np.where(np.isnan(blend), np.fmax(self.look, look), blend)
        self._mean_scale += (_scale_of(pose) - self._mean_scale) * self._weight(step, _SCALE_SECONDS)
        self.scale = min(max(self.scale, self._mean_scale / _SCALE_SLACK), self._mean_scale * _SCALE_SLACK)

    def _weight(self, step: float, memory: float) -> float:
        return min(1.0, max(1 / self._sightings, step / memory))

    def _with_steady_sides(self, pose: Pose, time: float) -> Pose:
        """Undo a sudden swap of left and right. If the network insists, it is believed, and that step is a leap."""
        for limb, points in enumerate(_LIMBS):
            order = np.arange(len(POINT_NAMES))
            order[points] = OPPOSITE[points]
            judged = np.intersect1d(points, MAIN_JOINTS)
            kept, swapped = (np.abs(pose.points[at] - self.pose.points[judged]).mean() for at in (judged, order[judged]))
            sudden = swapped < _SWAP_GAIN * kept and kept > _SWAP_STEP * abs(pose.square.across)
            since = min(self._swapped_since[limb], time)
            if sudden and time - since < _SWAP_SECONDS and time - self.time < _SWAP_SECONDS:
                pose = pose._replace(points=pose.points[order], sight=pose.sight[order], metric=pose.metric[order])
                self._swapped_since[limb] = since
            else:
                self.leapt |= sudden
                self._swapped_since[limb] = np.inf
        return pose


def apart(one: Pose, other: Pose) -> float:
    """How far like joints are from each other, in squares, whichever way the sides are named."""
    mine = one.points[MAIN_JOINTS]
    distances = np.minimum(np.abs(mine - other.points[MAIN_JOINTS]), np.abs(mine - other.points[OPPOSITE[MAIN_JOINTS]]))
    weights = np.minimum(one.sight, other.sight)[MAIN_JOINTS] + 1e-3
    return float(np.average(distances, weights=weights)) / max(abs(one.square.across), abs(other.square.across))


def look_of(picture: Picture, pose: Pose) -> np.ndarray:
    """The mean colours (3, 3) of the trunk, thighs and shins, or NaN where they are not seen."""
    look, patch = np.full((len(_CLOTHES), 3), np.nan), np.empty((2, 6, 6, 3), np.float32)
    for part, ends in enumerate(_CLOTHES):
        if pose.sight[ends[:2]].min() > _VANISHES:
            starts, stops = pose.points[ends].reshape(2, 2)
            for side, middle in enumerate(0.6 * starts + 0.4 * stops):
                picture.crop(Square(middle, pose.square.across / 30), patch[side])
            look[part] = patch.mean(axis=(0, 1, 2))
    return look


def unlike(one: np.ndarray, other: np.ndarray) -> float:
    """How much two looks differ, from 0 to 1."""
    differences = np.abs(one - other)
    return float(np.nanmean(differences)) if np.isfinite(differences).any() else 0.0


def _scale_of(pose: Pose) -> float:
    """The factor between the network's two answers, in metres and in pixels. A turn or a crouch shortens both."""
    weights = pose.sight + 1e-3
    both_ways = np.array([pose.metric[:, 0] + 1j * pose.metric[:, 1], pose.points])
    centred = both_ways - np.average(both_ways, axis=1, weights=weights)[:, None]
    metres, pixels = np.sqrt(np.abs(centred) ** 2 @ weights)
    return float(metres / pixels)
