"""What is remembered of one person from frame to frame: where they are, how they look, their sides and their scale."""

import numpy as np

from .cropping import Picture, Square
from .networks import Pose
from .pictures import CENTRE
from .points import MAIN_JOINTS, OPPOSITE, POINT_NAMES, both

_APPEARS, _VANISHES = 0.6, 0.3
"""The chances above which a point is taken as seen, and below which it no longer is."""
_CLOTHES = [both("shoulder", "hip"), both("hip", "knee"), both("knee", "ankle")]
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
_BLANK_SECONDS = 0.3
_JITTER, _WANDER, _ANYWHERE = 0.02, 0.5, 0.5
"""How far someone usually is from where they are expected, in squares: at once, more for each second, and at most."""
_COAST_SECONDS = 0.7
"""For how long someone who is hidden is expected to keep their course."""
_COLOUR_SPREAD = 0.04


class Person:
    def __init__(self, identity: int, pose: Pose, look: np.ndarray, time: float) -> None:
        self.identity, self.pose, self.time = identity, pose, time
        self._seen, self._look = pose.sight > _APPEARS, look
        self.scale = self._mean_scale = pose.scale
        """Metres in a pixel."""
        self.leapt_at = -np.inf
        """When a step was last no movement, but a cut or the network's change of mind."""
        self._sightings, self._velocity = 1, 0j
        self._swapped_since = [np.inf] * len(_LIMBS)

    def positions(self, picture: Picture) -> np.ndarray:
        """The points (33, 3) in metres. After a leap they are missing for longer than gaps are bridged."""
        flat = (self.pose.points - picture.size / 2) * self.scale
        positions = np.column_stack([flat.real, -flat.imag, -self.pose.depths]) + CENTRE
        positions[~self._seen | (self.time - self.leapt_at < _BLANK_SECONDS)] = np.nan
        return positions

    def forget_place(self) -> None:
        """After a cut they may be anywhere, at any size."""
        self.time = -np.inf

    def misfit(self, pose: Pose, look: np.ndarray, time: float) -> float:
        """How unlikely it is that this body is theirs: minus the log of a Laplace density of its place and colours."""
        away = min(abs(time - self.time), _COAST_SECONDS)
        spread = min(_JITTER + _WANDER * abs(time - self.time), _ANYWHERE)
        expected = self.pose._replace(points=self.pose.points + self._velocity * away)
        distance = min(apart(pose, expected), _ANYWHERE)
        differences = np.abs(look - self._look)
        unlike = np.nanmean(differences) if np.isfinite(differences).any() else _COLOUR_SPREAD
        return float(distance / spread + 2 * np.log(spread / _JITTER) + unlike / _COLOUR_SPREAD)

    def see(self, pose: Pose, look: np.ndarray, time: float) -> None:
        step = abs(time - self.time)
        if step == np.inf or (step < _BLANK_SECONDS and apart(pose, self.pose) > _LEAP + _FASTEST * step):
            self.leapt_at, self._velocity = time, 0j
        elif 0 < step < _BLANK_SECONDS:
            pose = self._with_steady_sides(pose, time)
            velocity = (pose.square.centre - self.pose.square.centre) / step
            self._velocity += (velocity - self._velocity) * step / _BLANK_SECONDS
        self.pose, self.time = pose, time
        self._seen = pose.sight > np.where(self._seen, _VANISHES, _APPEARS)
        self._sightings += 1
        blend = self._look + (look - self._look) * self._weight(min(step, _BLANK_SECONDS), _LOOK_SECONDS)
        self._look = np.where(np.isnan(blend), np.fmax(self._look, look), blend)
        self._mean_scale += (pose.scale - self._mean_scale) * self._weight(step, _SCALE_SECONDS)
        self.scale = min(max(self.scale, self._mean_scale / _SCALE_SLACK), self._mean_scale * _SCALE_SLACK)

    def _weight(self, step: float, memory: float) -> float:
        return min(1.0, max(1 / self._sightings, step / memory))

    def _with_steady_sides(self, pose: Pose, time: float) -> Pose:
        """Undo a sudden swap of left and right. If the network insists, it is believed, and that step is a leap."""
        for limb, points in enumerate(_LIMBS):
            order = np.arange(len(POINT_NAMES))
            order[points] = OPPOSITE[points]
            judged = np.intersect1d(points, MAIN_JOINTS)
            kept, swapped = (
                np.abs(pose.points[at] - self.pose.points[judged]).mean() for at in (judged, order[judged])
            )
            sudden = swapped < _SWAP_GAIN * kept and kept > _SWAP_STEP * abs(pose.square.across)
            since = min(self._swapped_since[limb], time)
            if sudden and time - since < _SWAP_SECONDS:
                pose = pose._replace(points=pose.points[order], sight=pose.sight[order], depths=pose.depths[order])
                self._swapped_since[limb] = since
            else:
                self.leapt_at = time if sudden else self.leapt_at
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
