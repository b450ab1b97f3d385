"""Finding the bodies in one picture, each of them once."""

from .cropping import Picture, Square
from .networks import Networks, Pose
from .person import same_body

_STAYS, _ENTERS = 0.5, 0.9
"""How sure the network must be of a body that was there before, and of a new one."""
_ONLOOKER = 0.5
"""Someone who appears smaller than this share of the nearest person is in the background."""
_TOO_SMALL = 0.35
"""A detection under this share of a known body is not worth a look."""
_CANDIDATES, _REFINEMENTS = 4, 4
_SAME_CENTRE, _SAME_SIDE = 0.08, 0.25
"""The shares of a square within which another one would show the same pose."""
_CLEARER = 0.05


class Findings:
    """The poses found so far."""

    def __init__(self, networks: Networks, picture: Picture, given: tuple[Pose, ...] = ()) -> None:
        self._networks, self._picture, self.given, self.poses = networks, picture, given, list(given)

    def keep_up(self, square: Square) -> None:
        """Look where a body is expected."""
        self._add(self._networks.pose(self._picture, square), _STAYS)

    def try_out(self, square: Square) -> None:
        """Look where a body may be. It counts once it is found again in its own square."""
        for refinement in range(_REFINEMENTS):
            if any(_alike(square, other.square) for other in self.poses):
                return
            pose = self._networks.pose(self._picture, square)
            if pose.presence < _STAYS:
                return
            if refinement and pose.presence > _ENTERS and _alike(pose.square, square):
                self._add(pose, _ENTERS)
                return
            square = pose.square

    def search(self, view: Square, cover: bool = True) -> None:
        """Covering the known faces shows more people. Leaving them bare mends a pose that has gone astray."""
        for square in self._networks.detect(self._picture, view, self.poses if cover else [])[:_CANDIDATES]:
            if all(abs(square.across) > _TOO_SMALL * abs(pose.square.across) for pose in self.poses):
                self.try_out(square)

    def search_everywhere(self) -> None:
        for view in views(self._picture):
            self.search(view)

    def in_front(self) -> list[Pose]:
        """The poses, the nearest first, without those in the background."""
        poses = sorted(self.poses, key=lambda pose: pose.scale)
        return [pose for pose in poses if _ONLOOKER * pose.scale <= poses[0].scale]

    def _add(self, pose: Pose, presence: float) -> None:
        """Of two readings of one body the first is kept, unless the second shows clearly more of it."""
        rivals = [other for other in self.poses if same_body(pose, other)]
        if pose.presence > presence and all(pose.sight.mean() > other.sight.mean() + _CLEARER for other in rivals):
            self.poses = [*(other for other in self.poses if other not in rivals), pose]


def views(picture: Picture) -> list[Square]:
    """The whole picture, then its middle and its ends, in which the detector sees smaller people."""
    short, long = sorted((picture.width, picture.height))
    along = (long - short) / 2 * (1 if picture.width > picture.height else 1j)
    middle = picture.size / 2
    parts = [Square(middle + side * along, short) for side in (0, -1, 1)] if long > (1 + _SAME_SIDE) * short else []
    return [Square(middle, long), *parts]


def _alike(one: Square, other: Square) -> bool:
    return one.is_near(other, _SAME_CENTRE) and abs(one.across / other.across - 1) < _SAME_SIDE
