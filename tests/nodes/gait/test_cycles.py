import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from kinepatch.nodes.body.axes import common_skeleton
from kinepatch.nodes.body.skeleton import BODY20
from kinepatch.nodes.body.synthetic import dance, still
from kinepatch.nodes.gait.cycles import find_cycles, gait_cycles
from kinepatch.runtime.errors import KinepatchError
from support import DATA, carried, chain, motion, needs_data, read_motion


def treading(phase, heading=0.0):
    """A body whose ankles pass each other, with the left furthest ahead at each whole phase."""
    positions = still(seconds=len(phase) / 100 + 1)[: len(phase)]
    positions[:, 16, 2] += 0.3 * np.cos(2 * np.pi * phase)
    positions[:, 17, 2] -= 0.3 * np.cos(2 * np.pi * phase)
    turns = Rotation.from_rotvec(np.outer(np.broadcast_to(heading, len(phase)), [0, 1, 0])).as_matrix()
    return np.einsum("tab,tjb->tja", turns, positions)


TIMES = np.arange(900) / 100


@given(st.floats(0.7, 1.8), st.floats(-3, 3))
def test_cycles_are_found_at_any_pace_and_heading(period, heading):
    spans, dropped = find_cycles(treading(TIMES / period + 0.3, heading), TIMES, 100)
    assert not dropped
    assert len(spans) >= 9 / period - 2
    assert np.allclose(spans[:-1, 0], period * (np.arange(len(spans) - 1) + 0.7), atol=0.002)


def test_pauses_turns_and_gaps_are_dropped_and_counted():
    phase = np.interp(TIMES, [0, 2, 3, 9], [0.5, 2.5, 2.5, 8.5])
    positions = treading(phase, np.interp(TIMES, [4.7, 5.3], [0, np.pi]))
    positions[700:730, 9] = np.nan
    take = motion(positions, label="someone")
    clips = gait_cycles(take, frames=50)
    assert clips.values.shape == (4, 50, 20, 3)
    assert set(clips.labels) == {"someone"}
    assert take.header.recording.notes == [
        "Gait cycles: 4 kept; dropped 1 with a pause or a missed step, 1 in a turn, 1 with a gap."
    ]


@pytest.mark.parametrize("positions", [still(noise=0.001), still()[:1], still() * np.nan])
def test_a_recording_without_cycles_says_so(positions):
    take = motion(positions)
    assert len(gait_cycles(take)) == 0
    assert take.header.recording.notes == ["No whole gait cycle was found."]


@given(st.floats(-3, 3), st.floats(-20, 20))
def test_body_axes_forget_place_and_heading(heading, shift):
    plan, positions = chain("a.motion -> b.motion", a="source", b="body_axes"), dance()[:60]
    moved = positions @ Rotation.from_rotvec([0, heading, 0]).as_matrix().T + shift
    own, again = (carried(plan, "b.motion", motion(each)) for each in (positions, moved))
    assert np.allclose(own.positions, again.positions)
    assert len(own.names) == 17
    assert (own.positions[:, own.names.index("left_shoulder"), 0] > 0.1).all()


def test_the_common_skeleton_evens_out_size_and_refuses_mixed_rigs():
    small, large = motion(dance(noise=0)[:50]), motion(1.2 * dance(noise=0)[:50])
    for take in common_skeleton([small, large]):
        assert np.allclose(take.positions - take.positions[:, 3:4], 1.1 * (small.positions - small.positions[:, 3:4]))
    with pytest.raises(KinepatchError, match="another skeleton"):
        common_skeleton([small, motion(large.positions[:, :19], layout=BODY20.subset(range(19)))])


@needs_data
def test_one_walk_has_the_same_cycles_as_amc_bvh_and_c3d():
    takes = [read_motion(DATA / f"cmu-dance/02_01.{end}") for end in ("amc", "bvh", "c3d")]
    amc, bvh, c3d = (gait_cycles(take).spans - take.times[0] for take in takes)
    assert len(amc) > 0
    assert np.allclose(amc, bvh, atol=0.02)
    assert np.allclose(amc, c3d, atol=0.03)
