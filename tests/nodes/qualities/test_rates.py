"""One movement gives the same qualities at any frame rate."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.signal import resample_poly

from kinepatch.nodes.body.duet import duet
from kinepatch.nodes.body.skeleton import JOINTS
from kinepatch.nodes.body.synthetic import dance
from kinepatch.nodes.qualities.steps import at_steps
from kinepatch.nodes.signal.arithmetic import numbers
from kinepatch.runtime.blocks import Layout
from kinepatch.runtime.registry import node_type, plugins
from support import DATA, carried, chain, command, motion, needs_data, read_motion, write_motion_table

NODES = [name for name in plugins("nodes") if ".qualities." in plugins("nodes")[name].value]
IN_THE_DUET = {"join_bodies", "who_leads", "dominance"}
OTHER_SETTINGS = [
    ("smoothness", {"method": "jerk"}),
    ("direction_change", {"method": "area"}),
    ("moments", {"moment": "deviation"}),
    ("acceleration", {"window": 0.15}),
    ("rarity", {"look_ahead": 0}),
]


def resampled(positions, old, new):
    padded = np.pad(positions, ((old, old), (0, 0), (0, 0)), "reflect", reflect_type="odd")
    return resample_poly(padded, new, old, window=("kaiser", 12))[new:-new]


def at_other_rates(positions, rate=100):
    """The movement at 100 Hz, then with every second frame, and then filtered to 50 and 200 Hz."""
    usual = resampled(positions, rate, 100)
    return [(usual, 100), (usual[::2], 50), *((resampled(positions, rate, new), new) for new in (50, 200))]


@cache
def takes(name):
    if name == "synthetic":
        positions, rate = dance(100, noise=0.00005)[:1200], 100
    else:
        body = carried("origin", "reducer.motion", read_motion(DATA / name))
        positions, rate = body.positions[3:1500], round(body.header.rate)
    return [motion(*each) for each in at_other_rates(positions, rate)]


def mean_of(name, params, take):
    kind = node_type(name)
    wires = [
        "s.motion -> v.values",
        "v.values -> size.values",
        "size.values -> late.values",
        "late.values -> wrists.values",
    ]
    sources = {"motion": "s.motion", "values": "size.values", "first": "size.values", "second": "wrists.values"}
    wires += [f"{sources[port.name]} -> q.{port.name}" for port in kind.inputs]
    follower = {"late": ("delay", {"seconds": 0.2}), "wrists": ("select_joints", {"joints": "*_wrist"})}
    plan = chain(*wires, s="source", v="velocity", size="magnitude", q=(name, params), **follower)
    found = carried(plan, f"q.{kind.outputs[-1].name}", take)
    means = np.nanmean(np.abs(numbers(found)), axis=0)
    return means.mean() if found.names == JOINTS else means


@pytest.mark.parametrize(
    "take",
    ["synthetic", *(pytest.param(n, marks=needs_data) for n in ("qualities/trial12.tsv", "cmu-dance/05_11.bvh"))],
)
@pytest.mark.parametrize(("name", "params"), [(n, {}) for n in NODES if n not in IN_THE_DUET] + OTHER_SETTINGS, ids=str)
def test_every_quality_is_the_same_at_50_100_and_200_hz(name, params, take):
    usual, *others = (mean_of(name, params, each) for each in takes(take))
    for other in others:
        assert other == pytest.approx(usual, rel=0.05)


def test_so_is_every_column_of_the_duet(tmp_path):
    both, means = Layout(tuple(f"{who}:{joint}" for who in "AB" for joint in JOINTS)), []
    for number, (positions, rate) in enumerate(at_other_rates(duet(100)[:1100])):
        take = write_motion_table(tmp_path / f"{number}.csv", motion(positions, rate, both))
        assert command("run", "duet", take, "-o", tmp_path / str(number)).exit_code == 0
        means.append(pd.read_csv(tmp_path / f"{number}/{number}.duet.csv", index_col="time").mean().values)
    for other in means[1:]:
        assert other == pytest.approx(means[0], rel=0.05)


def test_steps_lie_on_a_cubic_and_on_a_line_beside_a_gap():
    times, steps = np.arange(31) / 30, np.arange(101) / 100
    cubic = at_steps(times[:, None] ** 3, times, 0, 100)[:, 0]
    assert cubic[7:] == pytest.approx(steps[7:] ** 3)
    lost = np.where(np.arange(31) == 15, np.nan, times)[:, None]
    expected = np.where(abs(steps - 0.5) < 1 / 30, np.nan, steps)
    assert at_steps(lost, times, 0, 100)[:, 0] == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("ahead", [None, 0, 0.2])
@pytest.mark.parametrize("rate", [29.97, 120, 240])
def test_blocks_do_not_matter_where_times_are_uneven(rate, ahead):
    take, random = motion(dance(rate)[: round(3 * rate)], rate), np.random.default_rng(0)
    take = replace(take, times=take.times + 0.004 + random.uniform(0, 0.6 / rate, len(take)) + 60 * (take.times > 2))
    take = take[random.random(len(take)) > 0.05]
    plan = chain("s.motion -> q.motion", s="source", q=("smoothness", {"window": 0.5, "look_ahead": ahead}))
    whole = carried(plan, "q.values", take).values
    assert np.isfinite(whole).mean() > 0.7
    np.testing.assert_array_equal(carried(plan, "q.values", take, 1).values, whole)


def test_a_take_that_starts_later_is_evaluated_at_the_same_times():
    take, plan = takes("synthetic")[0], chain("s.motion -> q.motion", s="source", q="directness")
    whole, later = (carried(plan, "q.body", each).values for each in (take, take[123:]))
    np.testing.assert_array_equal(later[100:], whole[223:])
