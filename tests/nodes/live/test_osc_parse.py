import contextlib
import struct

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
    assert parse(message("/a/b", *values).dgram) == [("/a/b", values, None)]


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


@pytest.mark.parametrize(
    "packet",
    [
        b"#bundle\0" + struct.pack(">Qi", 1, -4),
        b"#bundle\0" + struct.pack(">Qi", 1, 4) + b"junk",
        b"#bundle\0" + struct.pack(">Qi", 1, 64) + message("/a", 1.0).dgram,
        message("/a", 1.0, 2.0).dgram[:-4],
        message("/a", 1.0, 2.0).dgram[:-1],
        message("/a", 1, 2.0).dgram.replace(b",if", b",?f"),
        message("/a", "abc").dgram.replace(b"abc", b"\xff\xfe\xfd"),
    ],
    ids=["negative size", "no message", "cut element", "no last float", "cut float", "unknown type", "not UTF-8"],
)
def test_what_python_osc_would_let_through_is_refused_quietly(packet, caplog):
    with pytest.raises(MalformedError):
        parse(packet)
    assert not caplog.records


def test_arrays_symbols_and_a_message_without_tags_are_read():
    assert parse(message("/a", [[1, 2], [3]], 4).dgram)[0].arguments == [1, 2, 3, 4]
    assert parse(message("/preset", "quick").dgram.replace(b",s", b",S"))[0].arguments == ["quick"]
    assert parse(b"/abc\0\0\0\0") == [("/abc", [], None)]
