import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from live_input import bundle, message

from kinepatch.nodes.live.osc_parse import DEEPEST_BUNDLE, MalformedError, parse

quick = settings(max_examples=100, deadline=None, derandomize=True, database=None)
arguments = st.lists(
    st.integers(-(2**62), 2**62).filter(lambda number: abs(number) != 2**31)
    | st.floats(width=32, allow_nan=False)
    | st.text(st.characters(min_codepoint=1, codec="utf-8"))
    | st.binary(min_size=1)
    | st.booleans()
    | st.none(),
    max_size=8,
)


@quick
@given(arguments)
def test_it_reads_what_python_osc_writes(values):
    assert parse(message("/a/b", *values).dgram) == [("/a/b", tuple(values), None)]


@quick
@given(arguments, st.data())
def test_damage_is_read_or_refused_but_never_anything_else(values, data):
    packet = bytearray(bundle([message("/a", *values), bundle([message("/b", 1.0)])]).dgram)
    packet[data.draw(st.integers(0, len(packet) - 1))] = data.draw(st.integers(0, 255))
    with contextlib.suppress(MalformedError):
        messages = parse(bytes(packet[: data.draw(st.integers(0, len(packet)))]))
        assert all(each.address.startswith("/") for each in messages)


def test_time_tags_reach_nested_messages():
    first, second = parse(bundle([bundle([message("/a")]), bundle([message("/b")], 1e9 + 0.25)], 1e9).dgram)
    assert second.stamp - first.stamp == pytest.approx(0.25, abs=1e-6)


def test_deep_nesting_is_refused():
    packet = message("/a")
    for _ in range(DEEPEST_BUNDLE + 1):
        packet = bundle([packet])
    with pytest.raises(MalformedError, match="deeply"):
        parse(packet.dgram)
