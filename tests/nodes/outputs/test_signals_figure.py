"""The figure of signals over time."""

from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kinepatch.nodes.outputs.figures import SignalsFigure
from kinepatch.nodes.views.bins import Envelope
from kinepatch.nodes.views.signals_plot import draw_signals
from kinepatch.runtime.blocks import Header, Layout, Recording
from kinepatch.runtime.errors import KinepatchError


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(20, 10_000))
def test_bins_hold_their_extremes_for_any_block_size(size):
    times, values, envelope = np.arange(9000.0), np.random.default_rng(0).normal(size=(9000, 2)), Envelope(2)
    for row in range(0, 9000, size):
        envelope.add(times[row : row + size], values[row : row + size])
    middles, low, high = envelope.bands()
    np.testing.assert_array_equal(middles, times[::8] + 3.5)
    np.testing.assert_array_equal(low, values.reshape(-1, 8, 2).min(axis=1))
    np.testing.assert_array_equal(high, values.reshape(-1, 8, 2).max(axis=1))


def test_names_stay_text_and_an_empty_signal_says_so():
    envelope, file = Envelope(2), BytesIO()
    envelope.add(np.zeros(1), np.array([[1.0, np.nan]]))
    draw_signals(envelope, ["$<a>$", "b"], ["m/s", ""], "take", file, "svg")
    assert {"$<a>$ (m/s)", "b", "No values"} <= set(ElementTree.fromstring(file.getvalue()).itertext())


@pytest.mark.parametrize(
    ("count", "units", "message"), [(65, (), "at most"), (1, ("m",), "unit"), (1, ("x=m",), "'x'")]
)
def test_mistakes_are_named(count, units, message):
    with pytest.raises(KinepatchError, match=message):
        SignalsFigure(units=units).start(Header(Recording("take"), Layout(tuple(map(str, range(count)))), 100))
