"""Following people through a video or a camera's frames, using only the past."""

from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from .cropping import Picture, Square
from .networks import Networks, Pose
from .person import Person, apart, look_of
from .points import POINT_LINKS, POINT_NAMES
from .scene import Scene

if TYPE_CHECKING:
    import av

__all__ = ["MOST_PEOPLE", "POINT_LINKS", "POINT_NAMES", "BodyFollower"]

MOST_PEOPLE = 4
_REMEMBERED = 12
_STAYS, _ENTERS = 0.5, 0.9
"""How sure the network must be of a body that was there before, and of a new one."""
_SEARCH_SECONDS, _MISSED_SECONDS = 0.4, 1.0
"""How often newcomers are looked for, and for how long someone who is lost is looked for in every frame."""
_TURNS = (1, 1j, -1j, -1)
_SAME_BODY = 0.06
"""Two poses are of one body if their joints are within this share of a square."""
_SAME_SQUARE = 0.12
_ONLOOKER = 0.5
"""Someone who appears smaller than this share of the largest person is in the background."""
_STRANGER = 11.0
"""The misfit above which a body is nobody who is known."""


class BodyFollower:
    """Gives each person a steady number, from 1.

    Each is looked for where they last were. The bodies that are found then go to the people whom they fit best, by
    place and clothes, so someone who was hidden or away gets their number back.
    """

    def __init__(self, most: int = MOST_PEOPLE, pixel_aspect: float = 1.0) -> None:
        self.most, self._pixel_aspect = most, pixel_aspect
        self.scene = Scene()
        self.present: list[Person] = []
        self.onlookers = False
        """Someone in the last frame was left out, for being in the background."""
        self._known: list[Person] = []
        self._networks = Networks()
        self._identities, self._searches, self._retries = count(1), count(), count()
        self._searched = self._vanished = -np.inf

    def bodies(self, frame: "av.VideoFrame", time: float) -> dict[int, np.ndarray]:
        """For each person in view, the points (33, 3) in metres with Y up and Z 0. Those not seen are NaN."""
        picture = Picture(frame, self._pixel_aspect)
        self.follow(picture, time)
        return {person.identity: person.positions(picture) * (1, 1, 0) for person in self.present}

    def follow(self, picture: Picture, time: float) -> None:
        """Bring `present` and `scene` up to this frame."""
        self.scene.watch(picture, time, (person.pose.points for person in self.present))
        self.onlookers = False
        poses: list[Pose] = []
        for person in [] if self.scene.cut else self.present:
            self._add(poses, self._networks.pose(picture, person.pose.square), _STAYS)
        missed = [each for each in self._known if time - each.time < _MISSED_SECONDS and each not in self.present]
        if missed and len(poses) < self.most:
            turn, who = divmod(next(self._retries), len(missed))
            centre, across = missed[who].pose.square
            self._try(picture, Square(centre, across * _TURNS[turn % len(_TURNS)]), poses)
        lost = len(poses) < max(1, len(self.present))
        if len(poses) < self.most and (lost or not 0 <= time - self._searched < _SEARCH_SECONDS):
            views = _views(picture)
            self._search(picture, views if self._searched < 0 or self.scene.cut else self._in_turn(views), poses)
            self._searched = time
        self._identify(picture, self._in_front(poses), time)

    def headcount(self, picture: Picture) -> int:
        """How many people a lone frame shows."""
        poses: list[Pose] = []
        self._search(picture, _views(picture), poses)
        return len(self._in_front(poses))

    def _in_turn(self, views: list[Square]) -> list[Square]:
        return [views[next(self._searches) % len(views)]]

    def _search(self, picture: Picture, views: list[Square], poses: list[Pose]) -> None:
        for square in (square for view in views for square in self._networks.detect(picture, view)):
            if any(abs(square.across) < _ONLOOKER * abs(pose.square.across) for pose in poses):
                self.onlookers = True
            elif not any(_coincide(square, pose.square) for pose in poses):
                self._try(picture, square, poses)

    def _try(self, picture: Picture, square: Square, poses: list[Pose]) -> None:
        """A body counts once it is found again in its own square, which also places its points better."""
        pose = self._networks.pose(picture, square)
        if pose.presence > _STAYS and all(apart(pose, other) > _SAME_BODY for other in poses):
            self._add(poses, self._networks.pose(picture, pose.square), _ENTERS)

    def _add(self, poses: list[Pose], pose: Pose, presence: float) -> None:
        if pose.presence > presence and all(apart(pose, other) > _SAME_BODY for other in poses):
            poses.append(pose)

    def _in_front(self, poses: list[Pose]) -> list[Pose]:
        poses = sorted(poses, key=lambda pose: pose.scale)
        kept = [pose for pose in poses if _ONLOOKER * pose.scale <= poses[0].scale]
        self.onlookers |= len(kept) < len(poses)
        return kept[: self.most]

    def _identify(self, picture: Picture, poses: list[Pose], time: float) -> None:
        for person in self._known if self.scene.cut else []:
            person.forget_place()
        looks = [look_of(picture, pose) for pose in poses]
        pairs = [
            (person.misfit(pose, looks[place], time), place, person)
            for place, pose in enumerate(poses)
            for person in self._known
        ]
        owners: dict[int, Person] = {}
        for misfit, place, person in sorted(pairs, key=lambda pair: pair[0]):
            if misfit < _STRANGER and place not in owners and person not in owners.values():
                owners[place] = person
                person.see(poses[place], looks[place], time)
        if any(person not in owners.values() for person in self.present):
            self._vanished = time
        for place, pose in enumerate(poses):
            if place not in owners:
                owners[place] = Person(next(self._identities), pose, looks[place], time)
                owners[place].leapt_at = self._vanished  # They may be taken for the one who has just gone.
        self.present = sorted(owners.values(), key=lambda person: person.identity)
        self._known = [*self.present, *(each for each in self._known if each not in self.present)][:_REMEMBERED]


def _coincide(one: Square, other: Square) -> bool:
    return abs(one.centre - other.centre) < _SAME_SQUARE * abs(other.across)


def _views(picture: Picture) -> list[Square]:
    """The whole picture, then its middle and its ends, in which the detector sees smaller people."""
    short, long = sorted((picture.width, picture.height))
    along = (long - short) / 2 * (1 if picture.width > picture.height else 1j)
    middle = picture.size / 2
    parts = [Square(middle + side * along, short) for side in (0, -1, 1)] if long > 1.2 * short else []
    return [Square(middle, long), *parts]
