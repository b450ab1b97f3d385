"""Following people through a video or a camera's frames, using only the past."""

from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from .cropping import Picture, Square
from .networks import Networks, Pose
from .person import Person, apart, look_of, unlike
from .pictures import CENTRE
from .points import POINT_LINKS, POINT_NAMES

if TYPE_CHECKING:
    import av

__all__ = ["POINT_LINKS", "POINT_NAMES", "BodyFollower"]

MOST_PEOPLE = 4
_STAYS, _ENTERS = 0.5, 0.9
_SEARCH_SECONDS = 0.5
_SAME_BODY = 0.06


class BodyFollower:
    """Gives each person a steady number, from 1."""

    def __init__(self, most: int = MOST_PEOPLE) -> None:
        self.most = most
        self.people: list[Person] = []
        self._networks = Networks()
        self._identities = count(1)
        self._searched = -np.inf

    def bodies(self, frame: "av.VideoFrame", time: float) -> dict[int, np.ndarray]:
        """For each person in view, the points (33, 3) in metres with Y up. Those that are not seen are NaN."""
        picture = Picture(frame)
        kept = []
        for person in self.people:
            pose = self._networks.pose(picture, person.pose.square)
            if pose.presence > _STAYS and all(apart(pose, other.pose) > _SAME_BODY for other in kept):
                person.see(picture, pose, time)
                kept.append(person)
        if len(kept) < self.most and (not kept or time - self._searched > _SEARCH_SECONDS):
            self._searched = time
            for square in self._networks.detect(picture, Square(picture.size / 2, max(picture.width, picture.height))):
                pose = self._networks.pose(picture, square)
                if pose.presence > _ENTERS and len(kept) < self.most and all(apart(pose, other.pose) > _SAME_BODY for other in kept):
                    kept.append(Person(next(self._identities), picture, pose, time))
        self.people = kept
        bodies = {}
        for person in kept:
            flat = (person.pose.points - picture.size / 2) * person.scale
            bodies[person.identity] = np.column_stack([flat.real, -flat.imag, 0 * flat.real]) + CENTRE
            bodies[person.identity][~person.seen] = np.nan
        return bodies
