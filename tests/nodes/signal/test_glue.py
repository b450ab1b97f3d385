import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kendalltau

from kinepatch.nodes.body import synthetic
from kinepatch.nodes.body.skeleton import BODY20, JOINTS
from kinepatch.nodes.origin.phrases import bones_between
from kinepatch.nodes.origin.ranking import ranked
from kinepatch.nodes.origin.scales import kendall_tau
from kinepatch.nodes.origin.weights import cosine_weights
from kinepatch.nodes.ports import JointValues
from kinepatch.runtime.engine.executor import Executor
from kinepatch.runtime.engine.station import NodeError
from kinepatch.runtime.patch import Port
from support import DATA, carried, chain, command, motion, needs_data, read_motion

TAKE = motion(synthetic.dance()[:200])
SPEED = carried("origin", "speed.values", TAKE).values


def after_speed(kind, *inputs, port="values", size=None, **params):
    wires = ["a.motion -> s.motion", *(f"s.values -> x.{name}" for name in inputs or ["values"])]
    return carried(chain(*wires, a="source", s="speed", x=(kind, params)), f"x.{port}", TAKE, size)


def test_joints_are_selected_by_pattern_and_a_typo_is_caught():
    hands = after_speed("select_joints", joints="*_hand")
    assert hands.names == ("left_hand", "right_hand")
    assert np.array_equal(hands.values, SPEED[:, 10:12])
    assert np.allclose(
        after_speed("over_joints", port="signals", joints="*_hand").values[:, 0], SPEED[:, 10:12].mean(1)
    )
    with pytest.raises(NodeError, match="Did you mean 'left_hand'"):
        after_speed("select_joints", joints="left_hnd")


def test_arithmetic_and_combining():
    squared = after_speed("arithmetic", "first", "second")
    assert np.allclose(squared.values, SPEED**2)
    assert squared.header.unit == "m²/s²"
    assert np.isnan(after_speed("arithmetic", "first", operation="divide", number=0).values).all()
    assert after_speed("combine", "a", "c", port="signals").names[19:21] == ("right_foot", "head_2")


@pytest.mark.parametrize("statistic", ["mean", "median", "min", "max", "deviation"])
def test_window_statistics_agree_with_pandas(statistic):
    rolling = pd.DataFrame(SPEED).rolling(21, center=True, min_periods=1)
    expected = rolling.std(ddof=0) if statistic == "deviation" else getattr(rolling, statistic)()
    assert np.allclose(after_speed("window_statistic", statistic=statistic, window=0.21, size=7).values, expected)


def test_a_delay_is_missing_until_it_has_a_past():
    np.testing.assert_array_equal(after_speed("delay", seconds=0.3, size=7).values, pd.DataFrame(SPEED).shift(30))


@given(st.integers(0, 999))
def test_kendalls_tau_agrees_with_scipy(seed):
    first, second = np.random.default_rng(seed).integers(0, 4, (2, 1, 20)).astype(float)
    assert kendall_tau(first, second)[0] == pytest.approx(kendalltau(first[0], second[0]).statistic)


def test_cosine_weights():
    vectors = np.array([[[1.0, 0, 0], [2, 0, 0], [0, 3, 0], [-1, 0, 0]]])
    assert cosine_weights(vectors, np.array([[0, 1], [1, 2]]))[0, 1] == pytest.approx([2, 0, 1, 0], abs=1e-6)
    assert cosine_weights(vectors, np.array([[1, 2]]))[0, 0] == pytest.approx([0, 0.4, 0.2, 0], abs=1e-6)


@pytest.mark.parametrize("size", [1, 1000])
def test_the_origins_path_is_given_for_each_phrase(size):
    names = ["", "left_shoulder", "head", "left_elbow", "", "left_wrist", "", "left_ankle", "left_hip"]
    winners = np.repeat([JOINTS.index(name) if name else 20 for name in names], [30, 40, 3, 40, 10, 40, 60, 40, 40])
    take = motion(np.zeros((len(winners), 20, 3)))
    values = JointValues(take.header, take.times, np.eye(21)[winners, :20])
    wires = (
        "a.motion -> s.motion",
        "s.values -> f.values",
        "f.origins -> p.values",
        "f.origins -> w.origins",
        "p.signals -> w.phrases",
    )
    executor, seen = (
        Executor(chain(*wires, a="source", s="speed", f="frame_filter", p="phrases", w="propagation"), ["p", "w"]),
        [],
    )
    executor.watch(Port("w", "paths"), seen.append)
    for row in range(0, len(take), size):
        executor.push(Port("f", "origins"), ranked(values.header, values.times, values.values)[row : row + size])
    executor.finish()
    paths = seen[0].join(seen)
    assert paths.path.tolist() == ["left_shoulder > left_elbow > left_wrist", "left_ankle > left_hip"]
    assert (paths.start.tolist(), paths.bones.tolist(), paths.outward.tolist()) == ([0.3, 2.23], [2, 2], [2, -2])
    assert bones_between(BODY20, JOINTS.index("left_hand"), JOINTS.index("right_knee")) == 8


def test_the_two_scales_agree_on_the_synthetic_dancer(tmp_path):
    assert command("run", "origin-two-scales", "-o", tmp_path).exit_code == 0
    assert pd.read_csv(tmp_path / "synthetic-markers.agreement.csv").tau.median() > 0.3


@needs_data
def test_a_real_marker_graph_is_in_one_piece():
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    layout = carried(
        "origin-two-scales", "markers.motion", read_motion(DATA / "qualities/trial11.tsv")[:50]
    ).header.layout
    assert connected_components(coo_array((np.ones(len(layout.links)), layout.link_array.T), (41, 41)))[0] == 1
    assert {layout.names[point] for point in dict(layout.groups)["left_wrist"]} == {"LWristIn", "LWristOut"}
