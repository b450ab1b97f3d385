import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from kinepatch.nodes.origin.phrases import OriginChanged
from kinepatch.nodes.origin.ranking import ranked
from kinepatch.nodes.ports import JointValues, Signals
from kinepatch.nodes.signal.shaping import MapRange, Smooth, Threshold
from kinepatch.runtime.blocks import Header, Layout, Recording
from kinepatch.runtime.errors import KinepatchError


def signals(**columns):
    values = np.column_stack(list(columns.values())).astype(float)
    return Signals(Header(Recording("take"), Layout(tuple(columns)), 10.0), np.arange(len(values)) / 10, values)


def through(node, block, size=1000):
    node.start(block.header)
    return Signals.join([node.process(block[row : row + size]) for row in range(0, len(block), size)])


def test_a_range_is_mapped_like_an_interpolation_and_other_channels_pass():
    ramp = np.linspace(-1, 3, 17)
    result = through(MapRange(channels=("a",), from_high=2, to_low=127, to_high=0), signals(a=ramp, b=ramp))
    np.testing.assert_allclose(result.values, np.column_stack([np.interp(ramp, [0, 2], [127, 0]), ramp]))
    assert through(MapRange(curve=2, clip=False), signals(a=[-2, 0.5, 3])).values[:, 0].tolist() == [-4, 0.25, 9]


def test_a_name_adds_channels_and_vectors_become_channels():
    block = signals(a=[1], b=[2])
    assert through(Smooth(name="slow", channels=("b",)), block).names == ("a", "b", "slow")
    assert through(Smooth(name="slow"), block).names == ("a", "b", "slow/a", "slow/b")
    assert through(Smooth(), JointValues(block.header, block.times, np.ones((1, 2, 2)))).names[:3] == (
        "a/x",
        "a/y",
        "b/x",
    )


@pytest.mark.parametrize(
    ("node", "cause"),
    [(Smooth(channels=("hed",)), "'head'"), (Smooth(name="head"), "already"), (MapRange(from_high=0), "must differ")],
)
def test_mistakes_are_named(node, cause):
    with pytest.raises(KinepatchError, match=cause):
        through(node, signals(head=[1]))


def test_smoothing_is_a_first_order_filter_with_a_pace_for_each_direction():
    noise, keep = np.r_[0, np.random.default_rng(0).normal(size=50)], np.exp(-0.1 / 0.3)
    result = through(Smooth(rise=0.3, fall=0.3), signals(a=noise))
    np.testing.assert_allclose(result.values[:, 0], lfilter([1 - keep], [1, -keep], noise))
    result = through(Smooth(rise=0, fall=0.1), signals(a=[0, 1, np.nan, 0]))
    np.testing.assert_allclose(result.values[:, 0], [0, 1, 1, 1 / np.e])


def test_a_threshold_has_hysteresis_and_holds():
    block = signals(a=[0.45, 0.6, 0.45, 0.3, 0.45, np.nan, 0, 0, 0.45])
    assert through(Threshold(hold=0), block).values[:, 0].tolist() == [0, 1, 1, 0, 0, 0, 0, 0, 0]
    assert through(Threshold(hold=0.2), block).values[:, 0].tolist() == [0, 1, 1, 1, 1, 1, 1, 0, 0]


def test_only_another_joint_is_a_change():
    block = signals(a=[0, 1, 0, 1, 0, 0, 0], b=[0, 0, 0, 0, 1, 1, 1])
    origins = ranked(block.header, block.times, block.values)
    assert through(OriginChanged(), origins, 2).values.T.tolist() == [[0, 1, 0, 0, 1, 0, 0], [0, 1, 1, 1, 2, 2, 2]]
    assert through(OriginChanged(hold=0.1), origins).values[:, 0].tolist() == [0, 1, 1, 0, 1, 1, 0]


@given(st.lists(st.floats(-1, 2) | st.just(np.nan), min_size=1, max_size=40), st.integers(1, 7))
def test_the_block_size_does_not_matter(values, size):
    for kind in (MapRange, Smooth, Threshold):
        whole, cut = (through(kind(), signals(a=values), each) for each in (1000, size))
        np.testing.assert_array_equal(cut.values, whole.values)
