"""The trailing chain of the patch `installation`, on a lab system and on a cheap tracker."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinepatch.nodes.body.skeleton import BODY20, JOINTS, REGION_OF
from kinepatch.nodes.body.synthetic import PIVOTS, dance, still, swing
from kinepatch.nodes.origin.holding import Holder
from kinepatch.nodes.ports import REGIONS
from kinepatch.runtime.controls import check_controls
from kinepatch.runtime.plan import Plan
from support import DATA, carried, motion, needs_data, read_motion

TRACKERS = pytest.mark.parametrize(("rate", "noise"), [(240, 0.0003), (100, 0.0), (30, 0.015)])


@cache
def installation():
    return Plan.open("installation")


def origins(block, size=None):
    return carried(installation(), "filter.origins", block, size).origin


def runs(origin):
    return np.diff([0, *np.flatnonzero(np.diff(origin)) + 1, len(origin)])


def test_it_only_looks_back_and_its_controls_are_sound():
    assert max(span.delay for span in installation().spans(100).values()) == 0
    check_controls(installation())


@TRACKERS
def test_a_still_body_has_no_origin(rate, noise):
    assert (origins(motion(still(rate, 30, noise=noise, seed=21), rate)) == -1).all()


@TRACKERS
@pytest.mark.parametrize("joint", ["shoulder", "elbow", "wrist", "hip", "knee", "ankle"])
def test_a_swing_has_its_pivot(joint, rate, noise):
    found = carried(
        installation(), "filter.origins", motion(swing(f"right_{joint}", rate, 8, noise=noise, seed=22), rate)
    )
    pivot = JOINTS.index(f"right_{joint}")
    if noise < 0.01 or joint in ("shoulder", "hip", "knee"):
        assert np.mean(found.origin[rate:] == pivot) > 0.9
    else:  # The swing is hardly larger than the noise: no answer will do, but no other limb.
        assert {REGIONS[region] for region in found.region if region >= 0} <= {REGION_OF[JOINTS[pivot]]}


@pytest.mark.parametrize("joint", ["shoulder", "elbow", "hip", "knee"])
def test_a_steady_origin_outlasts_the_turns_of_a_noisy_swing(joint):
    take = motion(swing(f"left_{joint}", 30, 8, noise=0.005, seed=23), 30)
    steady = Plan.open("installation", {"filter.window": 1.23})
    assert (carried(steady, "filter.origins", take).origin[60:] >= 0).all()


@pytest.mark.parametrize("threshold", [0, 0.04])
def test_an_origin_ends_when_the_movement_does(threshold):
    positions = swing("left_shoulder", 30, 6)
    positions[90:] = positions[90]
    plan = Plan.open("installation", {"filter.threshold": threshold})
    origin = carried(plan, "filter.origins", motion(positions, 30)).origin
    assert (origin[30:90] >= 0).all()
    assert (origin[135:] < 0).all()


@TRACKERS
def test_the_phrase_is_followed_without_flicker(rate, noise):
    origin = origins(motion(dance(rate, noise=noise, seed=23), rate))
    found = [JOINTS.index(p.joint) in origin[round(p.start * rate) : round((p.end + 0.3) * rate)] for p in PIVOTS]
    assert sum(found) >= len(PIVOTS) - (2 if noise > 0.01 else 0)
    assert len(runs(origin[origin >= 0])) <= len(PIVOTS) + 4


def test_the_origin_ends_with_the_movement():
    positions = swing("left_elbow", 100, 4)
    positions[200:] = positions[200]
    origin = origins(motion(positions))
    assert origin[199] == JOINTS.index("left_elbow")
    assert (origin[260:] == -1).all()


def test_lost_frames_hardly_change_the_answer():
    take = motion(dance(100, seed=24))
    kept = np.random.default_rng(24).random(len(take)) > 0.02
    assert np.mean(origins(take[kept]) == origins(take)[kept]) > 0.95


def test_the_block_size_does_not_matter():
    take = motion(dance(30, noise=0.015, seed=25), 30)
    take.positions[200:230, 8] = np.nan
    np.testing.assert_array_equal(origins(take, 1), origins(take))


@needs_data
def test_a_kinect_gives_the_arm_that_moves_and_not_its_trembling_feet():
    take = read_motion(DATA / "qualities/trial11-kinect.tsv")
    origin = origins(take)
    for side, start, end in ("right", 4, 19), ("left", 21.5, 32):
        arm = [JOINTS.index(f"{side}_{joint}") for joint in ("shoulder", "elbow", "wrist")]
        assert np.isin(origin[(take.times > start) & (take.times < end)], arm).mean() > 0.75


@needs_data
def test_a_tenth_of_a_millimetre_hardly_changes_a_real_dance():
    take = read_motion(DATA / "cmu-dance/05_13.c3d")
    clean = origins(take)
    take.positions[:] = np.random.default_rng(27).normal(take.positions, 1e-4)
    assert np.mean((origins(take) == clean)[clean >= 0]) > 0.9


@pytest.mark.parametrize("source", ["vmc", "qtm"])
def test_the_other_installations_differ_only_in_their_source(source):
    usual, other = installation(), Plan.open(f"installation-{source}")
    assert other.steps[other.sources[0]].type_name == f"{source}_in"
    assert all(other.patch.nodes[name] == node for name, node in usual.patch.nodes.items() if name != "osc_in")
    assert (other.patch.controls, other.patch.presets) == (usual.patch.controls, usual.patch.presets)


@given(st.integers(0, 10**6), st.integers(0, 30), st.integers(1, 50))
def test_looking_ahead_only_dates_the_live_changes_back(seed, ahead, size):
    random = np.random.default_rng(seed)
    values = (random.random((20, 20)) ** 8 * (random.random((20, 1)) > 0.2)).repeat(20, axis=0)
    live, holder = (Holder(BODY20.outward, 100, 0.2, 0.04, frames) for frames in (0, ahead))
    now = live.origins(values, 400)
    rows = range(0, 400, size)
    later = np.concatenate([holder.origins(values[row : row + size + ahead], min(size, 400 - row)) for row in rows])
    assert all(joint in now[row : row + ahead + 1] for row, joint in enumerate(later))
