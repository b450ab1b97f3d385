from itertools import pairwise

import numpy as np
import pytest

from kinepatch.nodes.body.skeleton import BODY20, JOINTS
from kinepatch.nodes.body.synthetic import PIVOTS, SECONDS, dance, still, swing

PARENTS, CHILDREN = BODY20.link_array.T
PHRASE = dance(noise=0)


def beyond(joint):
    if joint == "shoulder_center":
        return {"head"}
    ends = {JOINTS[child] for parent, child in BODY20.links if JOINTS[parent] == joint}
    for _ in JOINTS:
        ends |= {JOINTS[child] for parent, child in BODY20.links if JOINTS[parent] in ends}
    return ends


def bone_lengths(positions):
    return np.linalg.norm(positions[:, PARENTS] - positions[:, CHILDREN], axis=2)


def test_an_adult_stands_on_the_floor_facing_z():
    at = dict(zip(JOINTS, still()[0], strict=True))
    assert 1.55 < at["head"][1] < 1.75
    assert at["left_shoulder"][0] > 0 > at["right_shoulder"][0]
    assert at["left_foot"][2] > at["left_ankle"][2]
    assert at["left_foot"][1] == at["right_foot"][1] == 0
    assert np.ptp(still(), axis=0).max() == 0


def test_the_dancer_keeps_bone_lengths_and_a_foot_on_the_floor():
    assert np.ptp(bone_lengths(PHRASE), axis=0).max() < 1e-12
    assert PHRASE[..., 1].min() == 0
    feet = PHRASE[:, [JOINTS.index("left_foot"), JOINTS.index("right_foot")]]
    assert feet[..., 1].min(axis=1).max() == 0
    assert np.linalg.norm(np.diff(feet, axis=0), axis=2).min(axis=1).max() * 100 < 0.02


def test_no_two_joints_collide():
    distances = np.linalg.norm(PHRASE[::5, :, None] - PHRASE[::5, None], axis=3)
    assert distances[:, ~np.eye(20, dtype=bool)].min() > 0.09


def test_the_phrase_is_smooth_even_where_it_loops():
    assert np.abs(np.diff(np.tile(PHRASE, (2, 1, 1)), 2, axis=0)).max() * 100**2 < 30
    assert np.abs(PHRASE[0] - PHRASE[-1]).max() < 5e-4


@pytest.mark.parametrize("rate", [30, 240])
def test_the_phrase_is_the_same_at_any_rate(rate):
    other = dance(rate, noise=0)
    assert len(other) == rate * SECONDS
    np.testing.assert_allclose(other[:: rate // 10], PHRASE[::10], atol=1e-12)


def test_noise_is_seeded():
    assert np.array_equal(dance(seed=1), dance(seed=1))
    assert not np.array_equal(dance(seed=1), dance(seed=2))
    assert np.std(dance() - PHRASE) == pytest.approx(0.0003, rel=0.02)


def test_pivots_follow_a_rest_and_cover_every_limb_joint():
    limbs = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
    expected = {f"{side}_{joint}" for side in ("left", "right") for joint in limbs} | {"shoulder_center"}
    assert {pivot.joint for pivot in PIVOTS} == expected
    assert PIVOTS[0].start >= 0.5 and PIVOTS[-1].end <= SECONDS
    assert all(first.end == second.start for first, second in pairwise(PIVOTS))


@pytest.mark.parametrize("pivot", PIVOTS, ids=lambda pivot: f"{pivot.joint}-{pivot.start}")
def test_the_fastest_joint_lies_beyond_the_pivot(pivot):
    gesture = PHRASE[round(pivot.start * 100) : round(pivot.end * 100)]
    travel = np.linalg.norm(np.diff(gesture, axis=0), axis=2).sum(axis=0)
    assert JOINTS[travel.argmax()] in beyond(pivot.joint)
    assert travel[JOINTS.index(pivot.joint)] < 0.3 * travel.max()


@pytest.mark.parametrize("joint", sorted({JOINTS[parent] for parent in PARENTS}))
def test_a_swing_moves_only_what_lies_beyond_its_joint(joint):
    positions = swing(joint, seconds=1)
    assert {JOINTS[index] for index in np.flatnonzero(np.ptp(positions, axis=0).max(axis=1) > 1e-9)} <= beyond(joint)
    assert np.ptp(positions, axis=0).max() > 0.05
    assert np.ptp(bone_lengths(positions), axis=0).max() < 1e-12
    assert positions[..., 1].min() > -1e-9


@pytest.mark.parametrize("joint", ["head", "left_hand", "tail"])
def test_nothing_swings_about_an_end_or_an_unknown_joint(joint):
    with pytest.raises(ValueError, match=joint):
        swing(joint)
