import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from kinepatch.nodes.body.geometry import (
    body_height,
    bone_angles,
    join_features,
    joint_angles,
    joint_distances,
    rotation_between,
)
from kinepatch.nodes.body.puppet import FORWARD, INDEX, pose
from kinepatch.nodes.body.walkers import walk
from kinepatch.nodes.gait.comparisons import gait_features
from kinepatch.nodes.learning.ports import Clips
from kinepatch.runtime.errors import KinepatchError
from support import motion

COUNTS = {"Ahmed": 36, "Jiang": 4, "Krzeszowski": 26, "Kwolek": 26, "Sedmidubsky": 2}


def clip(positions):
    return Clips(motion(positions).header, np.zeros(1), np.zeros((1, 2)), np.array(["a"], object), positions[None])


def test_a_known_pose():
    angles = np.zeros((20, 3, 1))
    angles[INDEX["left_hip"], FORWARD], angles[INDEX["left_knee"], FORWARD] = 30, -90
    posed = clip(pose(angles))
    shank = ("left_knee-left_ankle",)
    assert np.degrees(joint_angles(posed).values[0, 0]) == pytest.approx([90, 180])
    assert np.degrees(bone_angles(posed).values[0, 0]) == pytest.approx([90, 150, 60, 90, 180, 90])
    assert np.degrees(bone_angles(posed, bones=shank, against="parent").values[0, 0]) == pytest.approx([90, 0, 0])
    assert joint_distances(posed, pairs=("left_hip - left_ankle",)).values.item() == pytest.approx(np.hypot(0.42, 0.41))
    assert body_height(posed).values.item() == pytest.approx(0.69 + 0.95)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 1000))
def test_the_shortest_turn_is_scipys(seed):
    first, second = np.random.default_rng(seed).normal(size=(2, 3))
    expected = Rotation.align_vectors(second, first)[0].as_rotvec()
    np.testing.assert_allclose(rotation_between(first, second), expected, atol=1e-9)


@pytest.mark.parametrize("method", COUNTS)
def test_each_method_has_the_papers_number_of_signals(method):
    walking = clip(walk(0, 0)[:50])
    series = gait_features(walking, method=method)
    assert series.values.shape == (1, 50, COUNTS[method])
    assert len(set(series.names)) == COUNTS[method]
    assert (series.values.std(axis=1) > 1e-3).all()
    assert gait_features(walking[:0], method=method).values.shape == (0, 50, COUNTS[method])
    assert not gait_features(clip(np.zeros((5, 20, 3))), method=method).values.any()


def test_mistakes_are_named():
    walking = clip(walk(0, 0)[:5])
    for pairs, message in ((("head-left_hnad",), "left_hand"), (("head",), "2 joints"), ((), "no joints")):
        with pytest.raises(KinepatchError, match=message):
            joint_distances(walking, pairs=pairs)
    with pytest.raises(KinepatchError, match="no parent"):
        bone_angles(walking, bones=("hip_center-spine",), against="parent")
    with pytest.raises(KinepatchError, match="different clips"):
        join_features(body_height(walking), body_height(clip(walk(0, 0)[:6])))
