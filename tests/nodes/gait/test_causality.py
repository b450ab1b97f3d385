import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kinepatch.nodes.body.echo import LEADS, echo_dance
from kinepatch.nodes.body.skeleton import BODY20
from kinepatch.nodes.body.synthetic import still
from kinepatch.nodes.gait.influence import drive_and_follow
from kinepatch.nodes.gait.windows import SlidingWindows, step_means
from kinepatch.nodes.learning.ports import GrangerGraphs
from kinepatch.runtime.errors import KinepatchError
from support import DATA, carried, chain, command, motion, needs_data, read_motion

ARMS = LEADS[0].leaders + LEADS[0].followers


def windows(block, size=None, **params):
    plan = chain("source.motion -> windows.motion", source="source", windows=("sliding_windows", params))
    return carried(plan, "windows.clips", block, size)


def total(values, joints):
    return values.values[:, [values.names.index(joint) for joint in joints]].sum(axis=1)


def drifting(seconds=6, rate=50, **about):
    """Every joint moves along X at 0.5 m/s."""
    return motion(still(rate, seconds) + np.arange(seconds * rate)[:, None, None] / rate * [0.5, 0, 0], rate, **about)


@pytest.mark.parametrize(("rate", "noise", "delay"), [(25, 0.005, 0.2), (100, 0.0003, 0.1), (240, 0.001, 0.4)])
def test_the_patch_shows_the_reversal(rate, noise, delay):
    lead = carried("causality", "influence.lead", motion(echo_dance(rate, noise=noise, delay=delay, seed=rate), rate))
    for part in LEADS:
        within = lead[(lead.times >= part.start + 2) & (lead.times <= part.end - 2)]
        assert np.mean(total(within, part.leaders) > total(within, part.followers)) >= 0.85
        for leader, follower in zip(part.leaders, part.followers, strict=True):
            assert total(within, [leader]).mean() > 0 > total(within, [follower]).mean()
    assert not total(lead, set(lead.names) - set(ARMS)).any()


def test_a_still_body_has_no_edges():
    assert not carried("causality", "lasso.graphs", motion(still(30, 8, noise=0.005), 30)).values.any()


def test_the_patch_does_not_depend_on_the_block_size():
    dance = motion(echo_dance(30)[:200], 30)
    whole, *others = (carried("causality", "lasso.graphs", dance, size) for size in (None, 1, 37))
    assert whole.values.any()
    for other in others:
        assert (other.times == whole.times).all()
        np.testing.assert_allclose(other.values, whole.values, atol=1e-9)


def test_the_tables_agree(tmp_path):
    assert command("run", "causality", "--output", tmp_path).exit_code == 0
    drives, follows, lead, edges = (
        pd.read_csv(next(tmp_path.rglob(f"*.{name}.csv")), index_col="time")
        for name in ("drives", "follows", "lead", "edges")
    )
    assert list(edges) == ["from", "to", "weight"]
    for table, end in ((drives, "from"), (follows, "to")):
        sums = edges.pivot_table("weight", "time", end, "sum").reindex_like(table).fillna(0)
        np.testing.assert_allclose(sums, table, atol=1e-5)
    np.testing.assert_allclose(lead, drives - follows, atol=1e-5)
    arm = lead[list(LEADS[0].leaders)].sum(axis=1)
    assert arm.loc[:10].mean() > 0 > arm.loc[14:].mean()


@needs_data
def test_a_real_arm_leads_its_delayed_mirror_image():
    body = carried("causality", "axes.motion", read_motion(DATA / "qualities/trial6.tsv"))
    left, right = ([body.names.index(joint) for joint in arm] for arm in LEADS[0][:2])
    positions, late = body.positions.copy(), round(0.2 * body.header.rate)
    positions[late:, right] = positions[:-late, left] * [-1, 1, 1]
    plan = chain(
        *("s.motion -> w.motion", "w.clips -> l.clips", "l.regressions -> a.regressions", "a.graphs -> d.graphs"),
        **{"s": "source", "w": "sliding_windows", "l": ("lag_builder", {"lag": 3})},
        **{"a": ("adaptive_lasso", {"ridge": 1, "strictness": 0.1}), "d": "drive_and_follow"},
    )
    lead = carried(plan, "d.lead", motion(positions, body.header.rate, body.header.layout))
    assert total(lead, LEADS[0].leaders).mean() > 0 > total(lead, LEADS[0].followers).mean()


def test_drives_and_follows_count_sizes_and_skip_self_edges():
    graph = np.array([[[9.0, -2, 1], [0, 9, 4], [0, 0, 9]]])
    result = drive_and_follow(GrangerGraphs(drifting().header, np.zeros(1), np.zeros((1, 2)), np.array([""]), graph))
    assert [part.values[0].tolist() for part in result] == [[3, 4, 0], [0, 2, 5], [3, 2, -5]]


def test_windows_are_timed_and_labelled():
    clips = windows(drifting(label="ann"), length=2, hop=0.5)
    np.testing.assert_allclose(clips.times, np.arange(1, 5, 0.5))
    np.testing.assert_allclose(clips.spans, np.add.outer(clips.times, [-1, 1]), atol=1e-12)
    np.testing.assert_allclose(clips.values, np.broadcast_to([0.5, 0, 0], (8, 19, 20, 3)), atol=1e-9)
    assert (clips.header.rate, clips.header.unit, set(clips.labels)) == (2, "m/s", {"ann"})


def test_no_look_ahead_ends_each_window_at_its_time():
    clips = windows(drifting(), 1, length=2, hop=0.5, look_ahead=0, signal="position")
    assert SlidingWindows(look_ahead=0).reach(50).ahead == 0
    assert (clips.spans[:, 1] == clips.times).all()
    np.testing.assert_allclose(clips.values[:, -1, 0, 0], still()[0, 0, 0] + 0.5 * (clips.times - 0.05))


def test_windows_with_gaps_are_skipped_with_a_note():
    take = drifting(10)
    take.positions[100, BODY20.names.index("head")] = np.nan
    clips = windows(take[np.r_[:350, 370:500]], length=1, hop=1)
    assert clips.times.tolist() == [1, 3, 4, 5, 6, 8, 9]
    assert take.header.recording.notes == ["Skipped 2 of 9 windows for gaps. Lost: head."]


def test_a_short_recording_is_explained():
    take = drifting(2)
    with pytest.raises(KeyError):
        windows(take)
    assert "Too short for a window of 4 s" in take.header.recording.notes[0]


@pytest.mark.parametrize(("params", "message"), [({"length": 0.2}, "4 steps"), ({"step": 0.01}, "one frame")])
def test_impossible_steps_are_refused(params, message):
    with pytest.raises(KinepatchError, match=message):
        windows(drifting(), **params)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(2, 40), st.integers(1, 12))
def test_step_means_average_the_interpolated_path(seed, frames, steps):
    random = np.random.default_rng(seed)
    times, values = random.uniform(0.5, 1.5, frames).cumsum(), random.normal(size=frames)
    fine = times[0] + (np.arange(steps * 5000) + 0.5) / (steps * 5000) * np.ptp(times)
    expected = np.interp(fine, times, values).reshape(steps, -1).mean(axis=1)
    np.testing.assert_allclose(step_means(values, times, steps), expected, atol=1e-4)


def test_the_echo_dancer_keeps_its_bones_and_loops():
    positions = echo_dance(50, noise=0)
    bones = np.linalg.norm(np.diff(positions[:, BODY20.link_array], axis=2), axis=3)
    assert np.ptp(bones, axis=0).max() < 1e-9
    assert np.abs(positions[-1] - positions[0]).max() < 0.002
