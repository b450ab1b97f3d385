"""Qualities are those of the joints that are seen."""

import numpy as np
import pandas as pd
import pytest
from pyeyesweb.low_level.contraction_expansion import EllipsoidSphericity, PointsDensity

from kinepatch.nodes.body.skeleton import JOINTS, REGION_OF
from kinepatch.nodes.body.synthetic import dance
from kinepatch.nodes.qualities.masses import mass_shares
from kinepatch.nodes.signal.roster import note_left_out
from support import carried, chain, command, motion, write_motion_table

DANCE = dance(50)[:500]
LEGS = np.array([REGION_OF[joint].endswith("leg") for joint in JOINTS])
ABOVE = ~LEGS & (np.array(JOINTS) != "hip_center")
FOREARM = np.isin(JOINTS, ["left_wrist", "left_hand"])
OF_SPEED, OF_POSE = ("quantity_of_motion", "over_joints"), ("contraction", "symmetry", "equilibrium")


def without(joints, rows=slice(None)):
    take = motion(DANCE, 50.0)
    take.positions[rows, joints] = np.nan
    return take


def measured(name, take, size=None):
    wire = "v.values -> q.values" if name in OF_SPEED else "s.motion -> q.motion"
    plan = chain("s.motion -> v.values", wire, s="source", v="velocity", q=name)
    return carried(plan, "q.signals", take, size).values


def test_an_upper_body_is_measured_by_its_own_joints_and_says_so():
    take = without(LEGS)
    velocity = carried(chain("s.motion -> v.values", s="source", v="velocity"), "v.values", take).values[:, ~LEGS]
    speeds, shares = np.linalg.norm(velocity, axis=2), mass_shares(JOINTS)[~LEGS]
    assert measured("quantity_of_motion", take)[:, 0] == pytest.approx(np.average(speeds, 1, shares))
    assert measured("over_joints", take)[:, 0] == pytest.approx(speeds.mean(axis=1))
    shape, poses = measured("contraction", take), DANCE[:, ~LEGS]
    assert shape[:, 1] == pytest.approx([EllipsoidSphericity().compute(pose).sphericity for pose in poses])
    assert shape[:, 2] == pytest.approx([PointsDensity().compute(pose).points_density for pose in poses])
    legs = ", ".join(np.array(JOINTS)[LEGS])
    assert take.header.recording.notes == [f"Measured without {legs}, so not comparable with a whole body."]


def test_a_note_that_another_covers_is_dropped():
    header = without([]).header
    for left_out in (FOREARM, FOREARM | LEGS, LEGS, ABOVE):
        note_left_out(header, left_out)
    note_left_out(header._replace(performer="Bo"), LEGS)
    note_left_out(header, LEGS, " for part of the take")
    assert [note.count("_") for note in header.recording.notes] == [10, 9, 8, 8]


def test_what_needs_depth_is_empty_for_flat_poses(tmp_path):
    write_motion_table(tmp_path / "flat.csv", motion(DANCE * (1, 1, 0), 50.0))
    said = command("run", "qualities", tmp_path / "flat.csv", "-o", tmp_path).stdout
    table = pd.read_csv(tmp_path / "flat.qualities.csv")
    assert set(table.columns[table.isna().all()]) == {"bounding_volume", "sphericity", "equilibrium"}
    assert "has no depth: equilibrium" in said


def test_equilibrium_needs_the_feet_and_most_of_the_mass():
    assert np.isnan([measured("equilibrium", without(half)) for half in (LEGS, ABOVE)]).all()
    assert measured("equilibrium", without(FOREARM)) == pytest.approx(measured("equilibrium", without([])), abs=0.1)


@pytest.mark.parametrize("name", OF_SPEED + OF_POSE)
def test_a_joint_that_comes_or_goes_for_a_moment_makes_no_jump(name):
    whole, lost = (measured(name, without(joints, slice(200, 225))) for joints in ([], FOREARM))
    assert (np.abs(np.diff(lost, axis=0)).max(axis=0) <= 1.5 * np.abs(np.diff(whole, axis=0)).max(axis=0)).all()
    assert np.array_equal(lost[250:], whole[250:])
    glimpsed = without(LEGS)
    glimpsed.positions[200:225] = DANCE[200:225]
    np.testing.assert_array_equal(measured(name, glimpsed), measured(name, without(LEGS)))


@pytest.mark.parametrize("name", OF_SPEED + OF_POSE)
def test_a_long_loss_is_left_out_whatever_the_blocks(name):
    take = without(LEGS, slice(100, 350))
    found = measured(name, take)
    np.testing.assert_array_equal(found[220:340], measured(name, without(LEGS))[220:340])
    np.testing.assert_array_equal(found[420:], measured(name, without([]))[420:])
    np.testing.assert_allclose(measured(name, take, 1), found, rtol=1e-9)
    assert "for part of the take" in take.header.recording.notes[0]


def test_body_axes_never_leap_from_the_pelvis_to_the_neck():
    plan = chain("s.motion -> a.motion", s="source", a="body_axes")
    head = carried(plan, "a.motion", without(~ABOVE, slice(100, 350))).positions[:, 0]
    assert np.isnan(head[:, 0]).sum() == 2 and np.nanmax(np.abs(np.diff(head[:, 1]))) < 0.05


@pytest.mark.parametrize(("half", "missing"), [(~ABOVE, []), (ABOVE, ["synchronisation"])], ids=["upper", "lower"])
def test_the_patches_run_on_half_a_body(half, missing, tmp_path):
    path = write_motion_table(tmp_path / "a.csv", without(half))
    assert "Measured without" in command("run", "qualities", path, "-o", tmp_path).stdout
    table = pd.read_csv(tmp_path / "a.qualities.csv")
    assert [*table.columns[table.isna().all()]] == ["equilibrium", *missing]
    assert "Measured without" in command("run", "causality", path, "-o", tmp_path).stdout
    assert pd.read_csv(tmp_path / "a.drives.csv", index_col="time").sum().sum() > 0
