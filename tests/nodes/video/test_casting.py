import numpy as np

from kinepatch.nodes.video.casting import Cast
from kinepatch.nodes.video.sightings import SIGHTING


def cast_of(*stays, seconds=40, crowd=0, size=None):
    """Who has each part at each second, given each person's (identity, first, last) second."""

    def frames():
        for frame in range(10 * seconds):
            here = [identity for identity, first, last in stays if first <= frame / 10 < last] or [0]
            rows = np.zeros(len(here), SIGHTING)
            rows["time"], rows["identity"], rows["crowd"] = frame / 10, here, crowd
            yield rows

    cast = Cast(frames(), 10, 10 * seconds, size)
    return cast, np.array([[0 if row is None else row["identity"] for row in parts] for _, parts in cast])[::10].T


def test_a_passer_by_gets_no_part_even_before_the_dancer_enters():
    cast, (part,) = cast_of((1, 0, 2), (2, 3, 40), (3, 20, 23))
    assert part.tolist() == [0] * 3 + [2] * 37
    assert cast.passers_by == {1, 3}


def test_a_late_partner_has_a_part_or_is_reported():
    stays = (1, 0, 40), (2, 20, 40)
    assert cast_of(*stays)[0].without_part == {2}
    for told in ({"crowd": 2}, {"size": 2}):
        assert cast_of(*stays, **told)[1].tolist() == [[1] * 40, [0] * 20 + [2] * 20]


def test_the_dancer_gets_their_part_back_from_a_stand_in():
    cast, (part,) = cast_of((1, 0, 15), (2, 16, 40), (1, 28, 40))
    assert part.tolist() == [1] * 15 + [0] + [2] * 12 + [1] * 12
    assert cast.takeovers == [16, 28]
