import io
import pickle
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ImageColor

from kinepatch.nodes.body.skeleton import BODY20, JOINTS
from kinepatch.nodes.body.synthetic import still
from kinepatch.nodes.views import scene
from kinepatch.nodes.views.origin_plot import draw_origin_figure
from kinepatch.nodes.views.overview import BINS, KEY_POSES, Overview
from kinepatch.runtime.blocks import Layout

STANDING = still()[0]


def take(frames, joints=20, seed=0):
    """Times, origins in runs of random length, and values and positions with gaps."""
    random = np.random.default_rng(seed)
    origin = random.integers(-1, joints, frames + 1)[np.cumsum(random.random(frames) < 0.03)]
    values, positions = random.random((frames, joints)), random.random((frames, joints, 3))
    lost = random.random(frames) < 0.1
    values[lost] = positions[lost] = np.nan
    return 5 + np.arange(frames) / 100, origin, values, positions


def gather(arrays, block=10**9, layout=BODY20):
    overview = Overview(layout, "m/s")
    for start in range(0, len(arrays[0]), block):
        overview.add(*(array[start : start + block] for array in arrays))
    return overview


def drawn(overview, format, title="take"):
    file = io.BytesIO()
    draw_origin_figure(overview, title, file, format)
    return file.getvalue()


def texts(svg):
    return {element.text for element in ElementTree.fromstring(svg).iterfind(".//{*}text")}


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(1, 7000), st.sampled_from([1, 7]) | st.integers(2, 3000), st.integers(0, 99))
def test_the_block_size_makes_no_difference(frames, block, seed):
    arrays = take(frames, seed=seed)
    whole, parts = gather(arrays).summary(), gather(arrays, block).summary()
    np.testing.assert_equal(vars(parts), vars(whole))


def test_bins_hold_the_means_of_their_frames():
    times, origin, values, _ = arrays = take(8 * 700)
    summary = gather(arrays).summary()
    np.testing.assert_allclose(summary.edges, [*times[::8], times[-1] + 0.01])
    np.testing.assert_allclose(summary.heat, np.nanmean(values.reshape(700, 8, 20), axis=1))
    np.testing.assert_allclose(summary.shares, (origin.reshape(700, 8, 1) == np.arange(20)).mean(axis=1))


def test_a_stretch_is_unsure_by_its_mean_certainty_even_across_chunks():
    times, origin, *_ = arrays = take(8 * 700)
    certainty = np.random.default_rng(0).uniform(0.6, 1, len(times))
    summary = gather((*arrays, np.full(len(times), -1), certainty), block=333).summary()
    means = pd.Series(certainty).groupby(np.cumsum(np.diff(origin, prepend=0) != 0)).transform("mean").to_numpy()
    unsure = np.where(means < 0.8, origin, -1).reshape(700, 8, 1) == np.arange(20)
    np.testing.assert_allclose(summary.unsure, unsure.mean(axis=1))
    rows = np.searchsorted(times, [pose.time for pose in summary.key_poses])
    np.testing.assert_allclose([pose.certainty for pose in summary.key_poses], means[rows])


def test_an_unsure_bar_is_lighter_in_greyscale_than_any_sure_one():
    def grey(colour):
        return ImageColor.getcolor(colour, "L")

    colours = scene.REGION_COLOURS.values()
    assert min(grey(scene.paled(colour)) for colour in colours) > max(map(grey, colours)) + 40


def test_an_upper_body_with_spread_arms_is_not_taken_to_lie_down():
    pose = STANDING.copy()
    pose[["leg" in region for region in scene.regions(BODY20)]] = np.nan
    pose[[JOINTS.index("left_hand"), JOINTS.index("right_hand")]] = (0.9, 1.4, 0), (-0.9, 1.4, 0)
    assert scene.viewpoint(pose, BODY20) == scene.viewpoint(STANDING, BODY20)


def test_a_summary_part_way_changes_nothing():
    arrays = take(5000)
    overview = gather([array[:3000] for array in arrays])
    overview.summary()
    overview.add(*(array[3000:] for array in arrays))
    np.testing.assert_equal(vars(overview.summary()), vars(gather(arrays).summary()))


def test_memory_does_not_grow_with_the_take():
    short, long = gather(take(3000)), gather(take(60_000))
    assert len(pickle.dumps(long)) < 1.25 * len(pickle.dumps(short))
    assert len(long.summary().heat) <= BINS


def test_key_poses_are_real_frames_spread_over_the_take():
    times, origin, _, positions = arrays = take(9000)
    poses = gather(arrays).summary().key_poses
    rows = np.searchsorted(times, [pose.time for pose in poses])
    assert len(poses) == KEY_POSES and np.diff(rows).min() > 500
    assert [pose.joint for pose in poses] == list(origin[rows]) and origin[rows].min() >= 0
    assert np.array_equal([pose.positions for pose in poses], positions[rows])


def test_a_long_segment_gives_one_pose_at_its_peak():
    times, origin, values, positions = take(7000)
    origin[:], values[:], positions[:] = 6, 1, STANDING
    values[4500, 6] = 2
    assert [pose[:2] for pose in gather((times, origin, values, positions)).summary().key_poses] == [(times[4500], 6)]


@pytest.mark.parametrize("degrees", [0, 70, -130])
def test_the_front_view_is_the_same_however_the_body_is_turned(degrees):
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turned = STANDING @ [[cosine, 0, -sine], [0, 1, 0], [sine, 0, cosine]]
    azimuth = scene.facing(turned, BODY20)
    np.testing.assert_allclose(scene.project(turned, azimuth, 0), STANDING[:, :2], atol=1e-9)
    np.testing.assert_allclose(scene.depth(turned, azimuth, 0), STANDING[:, 2], atol=1e-9)


def test_a_body_on_the_floor_is_seen_at_full_length():
    assert np.ptp(scene.portrait(STANDING[:, [0, 2, 1]] * [1, 1, -1], BODY20)[:, 0]) > 1.5


def test_joints_are_shown_limb_by_limb():
    names = [JOINTS[joint] for joint in scene.display_order(BODY20)]
    assert names[3:9] == ["hip_center", "left_shoulder", "left_elbow", "left_wrist", "left_hand", "right_shoulder"]
    assert scene.display_order(Layout(("tail", "head"))) == [0, 1]


@pytest.mark.parametrize(("format", "magic"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_a_figure_is_the_same_every_time(format, magic):
    overview = gather(take(300))
    first = drawn(overview, format)
    assert first.startswith(magic) and b"CreationDate" not in first
    assert first == drawn(overview, format)


def test_names_stay_plain_text():
    layout = Layout(("$x^$", *(f"M{number}" for number in range(63))))
    svg = drawn(gather(take(200, 64), layout=layout), "svg", r"a $\nope$ <&> 舞")
    assert {r"a $\nope$ <&> 舞", "$x^$", "M62", "Shapley value (m/s)"} <= texts(svg)


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize("frames", [0, 1, 3])
def test_a_take_with_nothing_in_it_says_so(frames):
    times, origin, values, positions = take(frames)
    origin[:], values[:], positions[:] = -1, np.nan, np.nan
    assert {"No origin found", "No pose to show"} <= texts(drawn(gather((times, origin, values, positions)), "svg"))
