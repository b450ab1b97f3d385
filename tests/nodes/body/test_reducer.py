import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from kinepatch.nodes.body.rigs import UnknownBodyError, recognise, save_rig, user_rig_folder
from kinepatch.nodes.body.skeleton import JOINTS
from kinepatch.nodes.body.synthetic import dance, still
from kinepatch.runtime.blocks import Layout
from support import DATA, carried, chain, motion, needs_data, read_motion

DANCE = dance(noise=0)[:900]
NAMES = Layout(tuple(f"m{joint}{marker}" for joint in range(20) for marker in "abc"))
MAPPING = {joint: [f"m{index}{marker}" for marker in "abc"] for index, joint in enumerate(JOINTS)}


def markers(joints, turn=0.5):
    """Three markers around each joint, which circle it at `turn` radians a second."""
    around = 0.06 * np.array([[1, 0, 0], [-0.5, 0.3, 0.8], [-0.5, -0.3, -0.8]])
    turns = Rotation.from_rotvec(np.outer(np.arange(len(joints)) / 100 * turn, [0, 1, 0])).as_matrix()
    return (joints[:, :, None] + np.einsum("tab,mb->tma", turns, around)[:, None]).reshape(len(joints), -1, 3)


def reduced(block, size=None, **params):
    save_rig(user_rig_folder() / "three.json", MAPPING)
    return carried(
        chain("a.motion -> r.motion", a="source", r=("joint_reducer", params)), "r.motion", block, size
    ).positions


@given(
    st.lists(st.tuples(st.integers(24, 25), st.integers(1, 600), st.integers(1, 280)), max_size=4),
    st.sampled_from([0, 2]),
)
def test_lost_markers_make_no_jump(losses, look_ahead):
    positions = markers(DANCE)
    for marker, start, length in losses:
        positions[start : start + length, marker] = np.nan
    joints = reduced(motion(positions, layout=NAMES), look_ahead=look_ahead)
    assert np.abs(np.diff(joints - DANCE, axis=0)).max() < 0.0015
    if look_ahead:
        whole = ~np.isnan(positions).any(axis=(1, 2))
        assert np.abs(joints - DANCE)[whole].max() < 1e-12
    assert np.array_equal(joints, reduced(motion(positions, layout=NAMES), 7, look_ahead=look_ahead))


def test_a_still_body_with_a_lost_marker_has_no_origin():
    positions = markers(still(seconds=9, noise=0.0003), turn=0)
    positions[:300, 18] = positions[400:700, 43] = np.nan
    save_rig(user_rig_folder() / "three.json", MAPPING)
    assert (carried("origin", "filter.origins", motion(positions, layout=NAMES)).origin == -1).all()


@pytest.mark.parametrize(
    "losses",
    [
        [(24, 0, 5)],
        [(24, 0, 30), (25, 0, 60)],
        [(24, 300, 800), (25, 0, 300), (26, 0, 800)],
        [(24, 300, 800), (25, 0, 305), (26, 0, 800)],
        [(24, 300, 320), (25, 0, 300), (26, 0, 320)],
    ],
)
def test_a_marker_that_is_first_seen_late_gives_a_still_body_no_origin(losses):
    positions = markers(still(seconds=8, noise=0.0003), turn=0)
    for marker, start, stop in losses:
        positions[start:stop, marker] = np.nan
    take = motion(positions, layout=NAMES)
    assert np.array_equal(reduced(take), reduced(take, 7), equal_nan=True)
    assert (carried("origin", "filter.origins", take).origin == -1).all()


def test_a_joint_that_is_lost_for_long_is_named():
    take = motion(DANCE)
    take.positions[450:, JOINTS.index("left_hand")] = np.nan
    reduced(take)
    assert take.header.recording.notes == ["Joints lost in gaps too long to bridge: left_hand 50%."]


def test_short_gaps_are_bridged_and_long_ones_are_missing():
    positions = DANCE.copy()
    positions[100:120, 9] = positions[300:321, 9] = positions[:3, 0] = positions[-3:, 0] = np.nan
    joints = reduced(motion(positions))
    assert np.allclose(joints[99:121, 9], np.linspace(DANCE[99, 9], DANCE[120, 9], 22))
    missing = [0, 1, 2, *range(300, 321), 897, 898, 899]
    assert np.flatnonzero(np.isnan(joints).any(axis=(1, 2))).tolist() == missing


def test_looking_back_only_a_gap_is_coasted_through():
    positions = still(seconds=1) + np.arange(100)[:, None, None] * 0.01
    gapped = positions.copy()
    gapped[30:70, 5] = np.nan
    joints = reduced(motion(gapped), look_ahead=0)
    assert np.allclose(joints[:50], positions[:50])
    assert np.isnan(joints[50:70, 5]).all()


def test_minor_joints_are_derived_and_a_missing_limb_is_named():
    kept = [index for index, joint in enumerate(JOINTS) if not joint.endswith(("hand", "foot", "spine", "center"))]
    joints = reduced(motion(DANCE[:, kept], layout=Layout(tuple(JOINTS[index] for index in kept))))
    assert np.array_equal(joints[:, kept], DANCE[:, kept])
    assert np.linalg.norm(joints - DANCE, axis=2).max() < 0.2
    with pytest.raises(UnknownBodyError, match="none for left_knee"):
        recognise(Layout(tuple(joint for joint in JOINTS if joint != "left_knee")))


def test_a_mapping_file_is_checked(tmp_path):
    (tmp_path / "m.json").write_text(json.dumps({"kinepatch_rig": 1, "joints": {"left_elbo": ["a"]}}))
    with pytest.raises(Exception, match="Did you mean 'left_elbow'"):
        recognise(Layout(("a",)), tmp_path / "m.json")


@needs_data
def test_real_dropouts_add_no_burst_of_speed():
    for name in ("origin-reference/2016-03-22_t002_300-1800.tsv", "qualities/trial17.tsv"):
        take = read_motion(DATA / name)
        joints = reduced(take)
        changes = np.flatnonzero(np.diff(np.isnan(take.positions[..., 0]), axis=0).any(axis=1))
        assert np.isfinite(joints).all()
        steps = [np.linalg.norm(np.diff(points, axis=0), axis=2)[changes] for points in (joints, take.positions)]
        assert (steps[0].max(axis=1) < np.nanmax(steps[1], axis=1) + 0.001).all()
