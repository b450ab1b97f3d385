import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kinepatch.nodes.body.puppet import INDEX
from kinepatch.nodes.body.skeleton import BODY20
from kinepatch.nodes.body.walkers import cycle_times, walk


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10_000), st.integers(0, 100))
def test_anyone_walks_like_a_person(person, take):
    positions = walk(person, take, noise=0)
    joint = {name: positions[:, index] for name, index in INDEX.items()}
    bones = np.linalg.norm(np.diff(positions[:, BODY20.link_array], axis=2), axis=3)
    assert np.ptp(bones, axis=0).max() < 1e-9
    assert positions[..., 1].min() == pytest.approx(0, abs=1e-9)
    velocity = (joint["hip_center"][-1] - joint["hip_center"][0]) * 100 / len(positions)
    assert 0.7 < np.linalg.norm(velocity) < 1.8
    assert (np.cross(joint["left_hip"] - joint["right_hip"], [0, 1, 0]) @ velocity > 0).all()
    for start, end in 100 * cycle_times(person, take):
        planted = joint["left_foot"][round(start + 0.15 * (end - start)) : round(start + 0.48 * (end - start))]
        assert np.ptp(planted, axis=0).max() < 0.002
        lead = (joint["left_ankle"] - joint["right_ankle"]) @ velocity
        assert lead[round(start)] > 0.75 * lead.max()


def test_takes_repeat_exactly_and_differ_from_one_another():
    np.testing.assert_array_equal(walk(2, 1), walk(2, 1))
    periods = np.array([[np.diff(cycle_times(person, take)).ravel() for take in range(4)] for person in range(20)])
    between_people, between_takes = periods.mean(axis=(1, 2)).std(), periods.mean(axis=2).std(axis=1).mean()
    assert between_people > 1.5 * between_takes > 0
    assert periods.std(axis=2).min() > 0


def test_the_rate_only_samples_the_walk():
    np.testing.assert_allclose(walk(0, 0, 30, noise=0)[:150], walk(0, 0, 120, noise=0)[:600:4], atol=2e-3)
    with pytest.raises(ValueError, match="0 frames a second"):
        walk(0, 0, 0)
