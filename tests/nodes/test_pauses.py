"""A jump in a recording's time is neither movement nor duration."""

from dataclasses import replace

import av
import numpy as np
import pandas as pd
import pytest

from kinepatch.nodes.body.skeleton import JOINTS
from kinepatch.nodes.body.synthetic import dance
from kinepatch.nodes.views.abridging import Abridger, true_time
from kinepatch.nodes.views.series import Curves, Heat, Leads, Period
from support import carried, chain, command, motion, write_motion_table

HOUR = 3600


def paused(positions, at):
    take = motion(positions)
    return replace(take, times=take.times + HOUR * (np.arange(len(take)) >= at))


@pytest.fixture(scope="module")
def swing():
    """The left forearm circles for 1.5 s, and for as long again an hour later."""
    positions, turn = np.repeat(dance(noise=0)[:1], 300, axis=0), np.arange(300) / 20
    for joint in ("left_wrist", "left_hand"):
        positions[:, JOINTS.index(joint), :2] += 0.2 * np.column_stack([np.cos(turn), np.sin(turn)])
    return paused(positions, 150)


def run(patch, take, folder, *options):
    result = command("run", patch, write_motion_table(folder / "take.csv", take), "-o", folder / "out", *options)
    assert result.exit_code == 0, result.output
    return folder / "out"


@pytest.mark.parametrize("block", [1, 150, 1000])
def test_a_segment_ends_at_the_pause(swing, tmp_path, block):
    segments = pd.read_csv(run("origin", swing, tmp_path, "--block", block) / "take.segments.csv")
    assert segments[["start", "end"]].values.tolist() == [[0, 1.5], [HOUR + 1.5, HOUR + 3]]


def test_a_few_dropped_frames_are_no_pause(swing, tmp_path):
    take = swing[np.r_[:60, 65:150]]
    assert len(pd.read_csv(run("origin", take, tmp_path) / "take.segments.csv")) == 1


def test_a_phrase_ends_at_the_pause(swing, tmp_path):
    paths = pd.read_csv(run("origin-features", swing, tmp_path) / "take.paths.csv")
    assert (paths.end - paths.start).tolist() == pytest.approx([1.49, 1.49])


def test_the_video_cuts_the_pause_to_two_seconds(swing, tmp_path):
    folder = run("origin-video", swing, tmp_path, "--set", "video.width=64", "--set", "video.height=64")
    with av.open(folder / "take.origin.mp4") as video:
        assert video.streams.video[0].frames == pytest.approx(5 * 30, abs=1)


def test_a_figure_cuts_the_pause_short_and_keeps_true_times(swing):
    abridger = Abridger()
    (shown,) = abridger.abridged(swing)
    assert np.diff(shown.times) == pytest.approx(0.01)
    seen = shown[np.isfinite(shown.positions[:, 0, 0])]
    assert [true_time(time, abridger.cuts) for time in seen.times] == pytest.approx(swing.times)


@pytest.mark.parametrize("columns", [7, 1000])
def test_views_leave_the_pause_empty(swing, columns):
    origins, whole = carried("origin", "filter.origins", swing), Period.of(swing)
    course = Leads(origins).course(whole, columns)
    bars = course.spans(course.shares.sum(axis=1))
    assert (bars[:, 1] - bars[:, 0]).sum() == pytest.approx(3)
    assert np.isnan(Heat(origins).means(whole, columns)[:, columns // 2]).all()
    assert np.isnan(Curves(origins, [0]).points(whole, columns)[1]).any()


OF_MOTION = [("speed", {"method": method}) for method in ("adaptive", "difference")] + [
    (name, {}) for name in ("jerk", "smoothness", "directness", "suddenness", "fill_gaps", "low_pass", "resample")
]
OF_VALUES = [("frame_filter", {"rule": rule}) for rule in ("phrases", "consecutive")] + [
    (name, {}) for name in ("window_statistic", "delay", "rarity", "multiscale_entropy")
]


@pytest.mark.parametrize(("name", "params"), OF_MOTION + OF_VALUES, ids=str)
def test_both_sides_of_a_pause_give_what_they_give_alone(name, params):
    positions = dance()[:800]
    positions[400:] = dance()[1200:1600] + np.array([2, 0, 1])
    positions[397:402, 8] = np.nan
    take = paused(positions, 400)
    wires = ["s.motion -> v.motion", "s.motion -> q.motion" if (name, params) in OF_MOTION else "v.values -> q.values"]
    plan = chain(*wires, s="source", v="speed", q=(name, params))
    port = f"q.{plan.steps['q'].type.outputs[0].name}"
    alone = [carried(plan, port, side) for side in (take[:400], take[400:])]
    for size in (None, 7):
        for field, array in carried(plan, port, take, size).arrays().items():
            np.testing.assert_allclose(
                array, np.concatenate([getattr(side, field) for side in alone]), atol=1e-9, err_msg=field
            )
