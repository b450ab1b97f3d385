"""Following people through a video or a camera's frames, using only the past."""

from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from .cropping import Picture, Square
from .networks import Networks, Pose
from .person import Person, look_of, same_body
from .points import POINT_LINKS, POINT_NAMES
from .scene import Scene

if TYPE_CHECKING:
    import av

__all__ = ["MOST_PEOPLE", "POINT_LINKS", "POINT_NAMES", "BodyFollower"]

MOST_PEOPLE = 4
_REMEMBERED = 12
_STAYS, _ENTERS = 0.5, 0.9
"""How sure the network must be of a body that was there before, and of a new one."""
_SEARCH_SECONDS, _MISSED_SECONDS = 0.25, 1.0
"""How often newcomers are looked for, and for how long someone who is lost is looked for in every frame."""
_TURNS = (1, 1j, -1j, -1)
_SAME_CENTRE, _SAME_SIDE = 0.08, 0.4
"""The shares of a square within which another one would show the same pose."""
_OVERLAP = 0.25
"""The share of a square within which one person may hide another."""
_CLEARER = 0.05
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
        """Someone has been left out, for being in the background."""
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
        poses: list[Pose] = []
        for person in [] if self.scene.cut else self.present:
            _add(poses, self._networks.pose(picture, person.next_square(time)), _STAYS)
        missed = [each for each in self._known if time - each.time < _MISSED_SECONDS and each not in self.present]
        if missed and len(poses) < self.most:
            turn, who = divmod(next(self._retries), len(missed))
            centre, across = missed[who].next_square(time)
            hidden = any(_near(Square(centre, across), pose.square, _OVERLAP) for pose in poses)
            self._try(picture, Square(centre, across if hidden else across * _TURNS[turn % len(_TURNS)]), poses)
        lost = missed or len(poses) < max(1, len(self.present)) or any(each.changed for each in self.present)
        if len(poses) < self.most and (lost or not 0 <= time - self._searched < _SEARCH_SECONDS):
            views = _views(picture)
            lap, view = divmod(next(self._searches), len(views))
            afresh = self.scene.cut or not (lap or view)
            self._search(picture, views if afresh else [views[view]], poses, cover=lap % 2 == 0)
            self._searched = time
        self._identify(picture, self._in_front(poses), time)

    def headcount(self, picture: Picture) -> int:
        """How many people a lone frame shows."""
        poses: list[Pose] = []
        self._search(picture, _views(picture), poses, cover=True)
        return len(self._in_front(poses))

    def _search(self, picture: Picture, views: list[Square], poses: list[Pose], cover: bool) -> None:
        """Covering the known faces shows more people. Leaving them bare mends a pose that has gone astray."""
        for view in views:
            for square in self._networks.detect(picture, view, poses if cover else []):
                small = any(abs(square.across) < _ONLOOKER * abs(pose.square.across) for pose in poses)
                if not (small and self.onlookers) and not any(_alike(square, pose.square) for pose in poses):
                    self._try(picture, square, poses)

    def _try(self, picture: Picture, square: Square, poses: list[Pose]) -> None:
        """A body counts once it is found again in its own square, which also places its points better."""
        pose = self._networks.pose(picture, square)
        if pose.presence > _STAYS and not any(_alike(pose.square, other.square) for other in poses):
            _add(poses, self._networks.pose(picture, pose.square), _ENTERS)

    def _in_front(self, poses: list[Pose]) -> list[Pose]:
        poses = sorted(poses, key=lambda pose: pose.scale)
        kept = [pose for pose in poses if _ONLOOKER * pose.scale <= poses[0].scale]
        self.onlookers |= len(kept) < len(poses)
        return kept[: self.most]

    def _identify(self, picture: Picture, poses: list[Pose], time: float) -> None:
        for person in self._known if self.scene.cut else []:
            person.forget_place()
        looks = [look_of(picture, pose) for pose in poses]
        owners = self._owners(poses, looks, time)
        gone = [each for each in self._known if time - each.time < _MISSED_SECONDS and each not in owners.values()]
        if any(person not in owners.values() for person in self.present):
            self._vanished = time
        for place, (pose, look) in enumerate(zip(poses, looks, strict=True)):
            if place in owners:
                hiding = any(_near(other.pose.square, pose.square, _OVERLAP) for other in gone)
                owners[place].see(pose, look, time, hiding)
            else:
                owners[place] = Person(next(self._identities), pose, look, time)
                owners[place].leapt_at[:] = self._vanished  # They may be taken for the one who has just gone.
        self.present = sorted(owners.values(), key=lambda person: person.identity)
        self._known = [*self.present, *(each for each in self._known if each not in self.present)][:_REMEMBERED]

    def _owners(self, poses: list[Pose], looks: list[np.ndarray], time: float) -> dict[int, Person]:
        """Who each pose is, the best fit first. A body that has not moved is no stranger, whatever the light does."""
        pairs = [
            (person.misfit(pose, looks[place], time), place, person)
            for place, pose in enumerate(poses)
            for person in self._known
        ]
        owners: dict[int, Person] = {}
        for misfit, place, person in sorted(pairs, key=lambda pair: pair[0]):
            stayed = person in self.present and same_body(poses[place], person.pose)
            if (misfit < _STRANGER or stayed) and place not in owners and person not in owners.values():
                owners[place] = person
        return owners


def _add(poses: list[Pose], pose: Pose, presence: float) -> None:
    """Of two readings of one body the first is kept, unless the second shows clearly more of it."""
    rivals = [place for place, other in enumerate(poses) if same_body(pose, other)]
    if pose.presence > presence and all(pose.sight.mean() > poses[place].sight.mean() + _CLEARER for place in rivals):
        poses[:] = [*(other for place, other in enumerate(poses) if place not in rivals), pose]


def _near(one: Square, other: Square, share: float) -> bool:
    return abs(one.centre - other.centre) < share * abs(other.across)


def _alike(one: Square, other: Square) -> bool:
    return _near(one, other, _SAME_CENTRE) and abs(one.across / other.across - 1) < _SAME_SIDE


def _views(picture: Picture) -> list[Square]:
    """The whole picture, then its middle and its ends, in which the detector sees smaller people."""
    short, long = sorted((picture.width, picture.height))
    along = (long - short) / 2 * (1 if picture.width > picture.height else 1j)
    middle = picture.size / 2
    parts = [Square(middle + side * along, short) for side in (0, -1, 1)] if long > 1.2 * short else []
    return [Square(middle, long), *parts]
