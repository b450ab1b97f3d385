"""Part of a body is accepted and named, and what only looks like one is refused."""

import numpy as np
import pandas as pd
import pytest

from kinepatch.nodes.body.markers import MARKERS, with_markers
from kinepatch.nodes.body.rigs import UnknownBodyError, recognise, save_rig, user_rig_folder
from kinepatch.nodes.body.skeleton import JOINTS, REGION_OF
from kinepatch.nodes.body.synthetic import dance
from kinepatch.nodes.formats.description import describe
from kinepatch.runtime.blocks import Layout
from support import DATA, carried, chain, command, motion, needs_data, read_motion, write_motion_table

DANCE = dance(50)[:300]
LEGS = [joint for joint in JOINTS if REGION_OF[joint].endswith("leg")]
LOWER = ["hip_center", *LEGS]
UPPER = [joint for joint in JOINTS if joint not in LEGS]
PARTS = {
    "lower": LOWER,
    "upper": UPPER,
    "above the waist": [joint for joint in UPPER if joint not in ("hip_center", "spine")],
    "upper with one arm": [joint for joint in UPPER if REGION_OF[joint] != "left_arm"],
    "one arm": [joint for joint in JOINTS if REGION_OF[joint] != "left_arm"],
}


def points(joints, names=None, poses=DANCE):
    return motion(poses[:, [JOINTS.index(joint) for joint in joints]], 50.0, Layout(tuple(names or joints)))


def reduced(take, **params):
    return carried(chain("s.motion -> r.motion", s="source", r=("joint_reducer", params)), "r.motion", take).positions


@pytest.mark.parametrize("part", PARTS)
def test_a_part_gives_body20_with_the_rest_missing_and_named(part, tmp_path):
    path = write_motion_table(tmp_path / "a.csv", points(PARTS[part]), 1000)
    kept = np.isin(JOINTS, PARTS[part])
    np.testing.assert_allclose(reduced(read_motion(path)), np.where(kept[:, None], DANCE, np.nan), atol=1e-9)
    found = describe(path)
    assert found["skeleton"] and "body" not in found["settled"]
    assert f"no points for {', '.join(np.array(JOINTS)[~kept])}." in " ".join(found["notes"])


@pytest.mark.parametrize(
    "names",
    [
        ["nose", "left_eye", "right_eye", "left_ear", "right_ear", "mouth_left", "mouth_right"],
        ["LeftForeArm", "LeftHand", *(f"LeftHand{finger}1" for finger in ("Thumb", "Index", "Middle", "Ring"))],
        ["nose", "neck", *(f"{side}_{part}" for side in "LR" for part in ("shoulder", "elbow", "hip", "knee", "paw"))],
        [joint for joint in LOWER if joint != "left_knee"],
        [joint for joint in LEGS if joint.startswith("left")],
    ],
    ids=["face", "hand", "animal", "no knee", "one leg"],
)
def test_what_is_no_half_body_is_refused(names):
    with pytest.raises(UnknownBodyError):
        recognise(Layout(tuple(names)))


def test_a_whole_body_whose_upper_half_has_other_names_is_refused_unless_mapped(tmp_path):
    for rename in (lambda joint: f"{joint}_marker", lambda joint: f"M{JOINTS.index(joint)}"):
        names = [joint if joint in LOWER else rename(joint) for joint in JOINTS]
        path = write_motion_table(tmp_path / "a.csv", points(JOINTS, names))
        assert "but have none for head" in command("run", "origin", path, "-o", tmp_path).stderr
    save_rig(tmp_path / "legs.json", {joint: [joint] for joint in LOWER})
    take = read_motion(path)
    assert np.isfinite(reduced(take, mapping=str(tmp_path / "legs.json"))).all(axis=(0, 2)).sum() == len(LOWER)
    assert "body" not in take.header.recording.settled
    save_rig(user_rig_folder() / "legs.json", {joint: [joint] for joint in LOWER})
    assert describe(path)["settled"]["body"]["basis"] == "unsure"


def test_many_spare_points_of_a_live_source_make_a_guess():
    take = points(JOINTS, [joint if joint in LOWER else f"M{place}" for place, joint in enumerate(JOINTS)])
    reduced(take)
    assert "11 points belong to no joint" in take.header.recording.guesses[0]


def test_hind_legs_are_refused(tmp_path):
    poses = DANCE.copy()
    for side in ("left", "right"):  # A foot as long as the shin.
        poses[:, JOINTS.index(f"{side}_foot")] = poses[:, JOINTS.index(f"{side}_ankle")] + [0, -0.4, 0.1]
    path = write_motion_table(tmp_path / "a.csv", points(LOWER, poses=poses))
    assert "not that of part of a human" in command("run", "origin", path, "-o", tmp_path).stderr


def test_a_half_seen_performer_is_one_but_joint_centres_on_a_whole_body_are_not(tmp_path):
    names = (*(f"Anna:{name}" for name in MARKERS), *(f"Bo:{joint}" for joint in UPPER))
    for shift, performers in ((0, []), (2, ["Anna:", "Bo:"])):
        both = np.concatenate([with_markers(DANCE), points(UPPER).positions + np.array([shift, 0, 0])], axis=1)
        path = write_motion_table(tmp_path / "a.csv", motion(both, 50.0, Layout(names)))
        assert describe(path)["performers"] == [name.rstrip(":") for name in performers]
    assert "Bo: There are no points for left_hip" in command("run", "origin", path, "-o", tmp_path).stdout
    assert command("run", "duet", path, "-o", tmp_path).exit_code == 0
    assert pd.read_csv(tmp_path / "a.duet.csv").notna().any().drop(["dominance_first", "dominance_second"]).all()


@needs_data
@pytest.mark.parametrize("name", ["c3d/qualisys_walk.c3d", "c3d/vicon_pig_movement.c3d", "bvh/mixamo_samba.bvh"])
def test_the_legs_of_a_real_take_are_the_whole_bodys(name, tmp_path):
    take = read_motion(DATA / "formats" / name)[:200]
    whole = reduced(take)
    apart = np.nan_to_num(np.linalg.norm(take.positions[:, :, None] - whole[:, None], axis=3), nan=9).mean(axis=0)
    kept = np.flatnonzero(np.isin(np.array(JOINTS)[apart.argmin(axis=1)], LOWER))
    half = motion(take.positions[:, kept], take.header.rate, take.header.layout.subset(list(kept)))
    found = reduced(read_motion(write_motion_table(tmp_path / "a.csv", half)))
    np.testing.assert_allclose(found[:, 14:], whole[:, 14:], atol=1e-6)
    assert np.isnan(found[:, 4:12]).all()
