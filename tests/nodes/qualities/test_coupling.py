import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyeyesweb.analysis_primitives.synchronization import Synchronization

from kinepatch.nodes.body.duet import DELAY
from kinepatch.nodes.body.synthetic import dance
from kinepatch.nodes.ports import JointValues
from kinepatch.nodes.qualities.coupling import dominance, phase_locking_values
from support import DATA, carried, chain, command, motion, needs_data, read_motion, write_motion_table

TURN = 2 * np.pi * np.arange(200) / 200


def locking(first, second):
    return phase_locking_values(np.array([[first], [second]]))[0]


def test_locking_is_one_at_any_fixed_phase_and_zero_between_other_tempos():
    assert locking(np.sin(4 * TURN), 3 + 2 * np.sin(4 * TURN + 1)) == pytest.approx(1)
    assert locking(np.sin(4 * TURN), np.sin(7 * TURN + 1)) == pytest.approx(0, abs=1e-9)
    assert np.isnan(locking(np.sin(4 * TURN), np.full(200, 0.1)))


@given(st.integers(0, 999), st.integers(20, 90))
def test_locking_agrees_with_pyeyesweb(seed, length):
    pair = np.random.default_rng(seed).normal(size=(length, 2)).cumsum(axis=0)
    assert locking(*pair.T) == pytest.approx(Synchronization().compute(pair).plv)


def test_dominance_goes_to_the_most_regular():
    take = motion(np.zeros((2, 20, 3)))
    assert dominance(JointValues(take.header, take.times, np.array([[1.0, 4], [0, 0]]))).values.tolist() == [
        [0.75, 0],
        [0, 0],
    ]


def arms(kind, take):
    wires = ["a.motion -> r.motion", "r.motion -> s.motion", "s.values -> left.values", "s.values -> right.values"]
    picks = {side: ("select_joints", {"joints": f"{side}_wrist"}) for side in ("left", "right")}
    plan = chain(
        *wires,
        "left.values -> x.first",
        "right.values -> x.second",
        a="source",
        r="joint_reducer",
        s="speed",
        x=kind,
        **picks,
    )
    return carried(plan, "x.signals", take).values


def test_a_delayed_copy_is_found_at_its_lag():
    positions = dance()[:1200]
    positions[:, 9] = np.roll(positions[:, 8], 25, axis=0)
    found = arms("lagged_correlation", motion(positions))
    assert np.allclose(found[300:900], [1, 0.25])
    assert np.isnan(found[:200]).all()


@needs_data
def test_the_synchronised_take_locks_more():
    together, apart = (np.nanmean(arms("phase_locking", read_motion(DATA / f"qualities/trial{n}.tsv"))) for n in (5, 6))
    assert together > apart


def test_the_duet_shows_its_change_of_leader(tmp_path):
    assert command("run", "duet", "-o", tmp_path).exit_code == 0
    table = pd.read_csv(tmp_path / "synthetic-duet.duet.csv", index_col="time")
    for sign, half in ((1, table.loc[3:9]), (-1, table.loc[15:21])):
        assert np.allclose(half.lag, sign * DELAY, atol=0.011)
        assert (sign * half.lead > 0).mean() > 0.9
    solo = write_motion_table(tmp_path / "solo.csv", motion(dance()[:50]))
    assert "only one performer" in command("run", "duet", solo, "-o", tmp_path).stderr
