"""The two origin patches, against the reference result and known pivots."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from kinepatch.nodes.body import synthetic
from kinepatch.nodes.body.skeleton import BODY20, JOINTS
from kinepatch.nodes.ports import REGIONS, JointValues
from kinepatch.runtime.engine.executor import Executor
from kinepatch.runtime.patch import Port
from kinepatch.runtime.plan import Plan
from support import DATA, carried, command, motion, needs_data, read_motion, write_motion_table

REFERENCE = DATA / "origin-reference/2016-03-22_t002_300-1800.tsv"
QUALISYS = [REFERENCE, *sorted(DATA.glob("qualities/trial*[0-9].tsv"))]


def origins(block):
    return carried("origin", "filter.origins", block).origin


@needs_data
def test_origin_paper_gives_the_reference_values(tmp_path):
    assert command("run", "origin-paper", REFERENCE, "-o", tmp_path).exit_code == 0
    ours = pd.read_csv(tmp_path / f"{REFERENCE.stem}.origin.csv")[1:]
    reference = pd.read_csv(REFERENCE.with_name("reference.csv"))
    assert np.allclose(ours.time, reference.time)
    same = np.isclose(ours[list(JOINTS)], reference[[f"shapley.{joint}" for joint in JOINTS]], rtol=1e-5, atol=1e-8)
    assert same.all(axis=1)[reference.clean == 1].mean() >= 0.99


@needs_data
def test_origin_runs_on_every_real_take(tmp_path):
    result = command("run", "origin", DATA / "qualities", DATA / "cmu-dance", "-o", tmp_path)
    assert result.exit_code == 0
    tables = list(tmp_path.glob("*.origin.csv"))
    assert len(tables) == 21
    assert all(pd.read_csv(table).origin.notna().mean() > 0.3 for table in tables)


@needs_data
@pytest.mark.parametrize("path", QUALISYS, ids=lambda path: path.stem)
def test_sensor_noise_hardly_moves_the_answer(path):
    joints = carried("origin", "reducer.motion", read_motion(path))
    moving = carried("origin", "speed.values", joints).values.max(axis=1) > 0.25
    noisy = origins(motion(joints.positions + np.random.default_rng(99).normal(0, 0.0005, joints.positions.shape)))
    assert np.mean(noisy[moving] == origins(joints)[moving]) >= 0.97
    assert np.mean(noisy[moving] >= 0) >= 0.95


@needs_data
@pytest.mark.parametrize("scale", [1, 100, 1000, 1 / 0.0254])
def test_place_heading_and_unit_do_not_matter(tmp_path, scale):
    take = read_motion(DATA / "qualities/trial17.tsv")
    turn = Rotation.from_euler("yx", [77, 90], degrees=True).as_matrix()
    moved = take.with_arrays({"values": (take.positions + np.array([3, 0, -8])) @ turn.T})
    assert np.mean(origins(read_motion(write_motion_table(tmp_path / "a.csv", moved, scale))) == origins(take)) >= 0.99


@needs_data
def test_a_leading_rest_pose_is_not_movement():
    speeds = [
        carried("origin", "speed.values", read_motion(DATA / f"cmu-dance/49_18.{end}")).values for end in ("amc", "bvh")
    ]
    assert np.isnan(speeds[1][0]).all()
    assert np.abs(speeds[0][:20] - speeds[1][1:21]).max() < 0.05


@pytest.mark.parametrize("rate", [30, 100, 240])
@pytest.mark.parametrize("noise", [0, 0.0005])
def test_the_pivot_of_a_swing_is_named_and_a_still_body_has_none(rate, noise):
    for joint in (
        "right_shoulder",
        "left_elbow",
        "right_wrist",
        "left_hip",
        "right_knee",
        "left_ankle",
        "shoulder_center",
        "spine",
    ):
        found = origins(motion(synthetic.swing(joint, rate, noise=noise), rate))
        assert np.mean(found[rate // 2 :] == JOINTS.index(joint)) > 0.9, joint
    assert np.mean(origins(motion(synthetic.still(rate, noise=noise), rate)) >= 0) <= 0.01


def test_the_synthetic_dancers_pivots_are_found():
    take = motion(synthetic.dance())
    found = origins(take)
    for joint, start, end in synthetic.PIVOTS:
        assert np.mean(found[(take.times > start) & (take.times < end)] == JOINTS.index(joint)) > 0.5, joint


def filtered(patch, values):
    executor, seen = Executor(Plan.open(patch), ["filter"]), []
    executor.watch(Port("filter", "origins"), seen.append)
    take = motion(np.zeros((len(values), 20, 3)))
    executor.push(Port("shapley", "origins"), JointValues(take.header, take.times, values))
    executor.finish()
    return seen[0].join(seen)


def test_the_papers_rule_keeps_runs_of_51_frames_whole():
    winners = np.repeat([4, 6, 4, 9], [50, 51, 3, 70])
    assert (
        filtered("origin-paper", np.eye(20)[winners]).origin.tolist()
        == np.repeat([-1, 6, -1, 9], [50, 51, 3, 70]).tolist()
    )


def test_the_by_products_of_a_frame():
    values = np.zeros((60, 20))
    values[:, [4, 6, 14, 16]] = 0.3, 0.3, 0.1, 0.1
    result = filtered("origin", values)
    assert (result.origin[0], result.runner_up[0], BODY20.links[result.bone[0]]) == (4, 6, (4, 6))
    assert (result.strength[0], REGIONS[result.region[0]], result.certainty[0]) == (pytest.approx(0.75), "left_arm", 1)


def test_a_flicker_changes_nothing_and_a_clear_brief_lead_does():
    winners = np.repeat([4, 13, 4, 13, 4], [100, 8, 100, 35, 100])
    assert filtered("origin", np.eye(20)[winners]).origin.tolist() == np.repeat([4, 13, 4], [208, 35, 100]).tolist()


def test_segments_say_where_and_how_sure(tmp_path):
    one, both = synthetic.swing("left_shoulder"), synthetic.swing("left_shoulder")
    both[:, 5:12:2] = synthetic.swing("right_shoulder")[:, 5:12:2]
    for name, positions in {"one": one, "both": both, "nod": synthetic.swing("shoulder_center")}.items():
        command("run", "origin", write_motion_table(tmp_path / f"{name}.csv", motion(positions)), "-o", tmp_path)
    one, both, nod = (pd.read_csv(tmp_path / f"{name}.segments.csv") for name in ("one", "both", "nod"))
    assert list(one) == ["joint", "start", "end", "region", "bone", "certainty"]
    assert one.iloc[0, 3:].tolist() == ["left_arm", "left_shoulder-left_elbow", 1]
    assert nod.iloc[0, 3:5].tolist() == ["trunk", "shoulder_center-head"]
    assert both.certainty.max() < 0.1


@given(st.sets(st.integers(0, 19), max_size=14), st.integers(0, 150), st.sampled_from(["origin", "installation"]))
def test_the_origin_is_found_among_the_joints_that_are_seen(lost, start, patch):
    lost = sorted(lost - {4, 6, 8})
    take = motion(synthetic.swing("left_shoulder", 50), 50)
    take.positions[start:, lost] = np.nan
    found = carried(patch, "filter.origins", take)
    assert (found.origin[20:] == 4).all()
    assert np.isnan(found.values[start + 15 :, lost]).all()


def test_the_paper_has_no_origin_without_a_whole_body():
    take = motion(synthetic.swing("left_shoulder"))
    take.positions[:, 14] = np.nan
    assert np.isnan(carried("origin-paper", "shapley.origins", take).values).all()


@pytest.mark.parametrize("patch", ["origin", "installation"])
def test_a_noisy_still_body_has_no_origin_and_a_glitch_changes_nothing(patch):
    def found(positions):
        return carried(patch, "filter.origins", motion(positions, 30)).origin

    assert np.mean(found(synthetic.still(30, 30, noise=0.01, seed=3)) >= 0) <= 0.01
    positions = synthetic.dance(30)
    clean = found(positions)
    positions[50::70, 14, 2] += 0.6
    np.testing.assert_array_equal(found(positions), clean)


@needs_data
def test_a_kinect_agrees_with_the_laboratory_and_is_silent_at_rest():
    lab, kinect = (read_motion(DATA / name) for name in ("qualities/trial19.tsv", "kinect-twins/trial19-kinect.tsv"))
    fastest = carried("origin-paper", "speed.values", lab).values.max(axis=1)[: len(kinect)]
    theirs, ours = origins(lab)[: len(kinect)], origins(kinect)
    assert np.mean((ours == theirs)[fastest > 0.25]) > 0.75
    assert np.mean(ours[fastest < 0.05] >= 0) <= 0.05
