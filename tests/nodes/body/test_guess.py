import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinepatch.nodes.body.guess import guess_mapping
from kinepatch.nodes.body.rigs import Body, recognise
from kinepatch.nodes.body.skeleton import JOINTS, derivation
from kinepatch.nodes.body.synthetic import dance
from support import DATA, needs_data, read_motion


def by_name(*names):
    return guess_mapping(names, np.full((1, len(names), 3), np.nan))


def errors_when_scrambled(positions, truth):
    """Each joint's usual distance from the truth, when guessed from points without names or order."""
    positions = positions[:, np.random.default_rng(1).permutation(positions.shape[1])]
    names = [f"p{point}" for point in range(positions.shape[1])]
    members = {joint: tuple(map(names.index, found)) for joint, found in guess_mapping(names, positions).items()}
    return np.nanmedian(np.linalg.norm(Body("", "", members).joints(positions) - truth, axis=2), axis=0)


@pytest.mark.parametrize("name", ["LKNE", "L_Knee", "knee.l", "Anna:LeftKneeOut", "lknee2", "L_FLE", "KNEE LEFT"])
def test_sides_and_parts_are_read_from_names(name):
    assert by_name(name, "Leg", "Rest") == {"left_knee": [name]}


def test_a_rigs_joints_are_named_after_the_segments_that_start_there():
    assert by_name("Shoulder_R", "UpperArm_R", "LowerArm_R", "Hand_R", "Hand_Index1_R") == {
        "right_shoulder": ["UpperArm_R"],
        "right_elbow": ["LowerArm_R"],
        "right_wrist": ["Hand_R"],
    }


@pytest.mark.parametrize("axes", [[0, 1, 2], [1, 2, 0]])
def test_a_dancer_is_found_by_shape_whichever_axis_is_up(axes):
    positions = dance(10.0)[..., axes]
    gappy = np.where(np.random.default_rng(0).random((*positions.shape[:2], 1)) < 0.05, np.nan, positions)
    assert errors_when_scrambled(gappy, positions).max() < 0.15


@needs_data
@pytest.mark.parametrize("take", ["02_01.c3d", "05_13.c3d", "05_02.bvh", "49_14.bvh"])
def test_real_takes_are_found_by_shape(take):
    block = read_motion(DATA / "cmu-dance" / take)
    markers = block.positions[:, :41]  # The rest are computed points.
    assert (errors_when_scrambled(markers, recognise(block.header.layout).joints(block.positions)) < 0.15).sum() >= 18


@needs_data
@pytest.mark.parametrize(
    ("take", "whole"),
    [("c3d/phoenix_dance.c3d", True), ("c3d/qualisys_walk.c3d", True), ("qualisys_tsv/qtm2026_frame_time.tsv", False)],
)
def test_whole_bodies_get_a_usable_guess_and_a_pair_of_legs_does_not(take, whole):
    block = read_motion(DATA / "formats" / take)
    assert (not derivation(guess_mapping(block.names, block.positions))[1]) == whole


@given(st.lists(st.text(max_size=8), unique=True, max_size=16), st.integers(0, 4), st.floats(0, 1))
def test_any_cloud_gives_joints_that_share_no_point(names, frames, lost):
    random = np.random.default_rng(0)
    positions = random.random((frames, len(names), 3))
    positions[random.random((frames, len(names))) < lost] = np.nan
    mapping = guess_mapping(names, positions)
    used = [name for found in mapping.values() for name in found]
    assert mapping.keys() <= set(JOINTS) and len(used) == len(set(used)) and set(used) <= set(names)
