"""The compiled scan, against Python's own reading of numbers."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from kinepatch.nodes.formats import cells
from kinepatch.nodes.formats.text import number, split


def scanned(text, separator, width, most=1):
    rows = np.empty((most, width))
    form = ord(separator or " "), ord("."), width
    _, count = cells.scan(np.frombuffer(f"{text}\n".encode(), np.uint8), 0, form, np.arange(width), rows, 0, np.nan)
    return rows[:count]


@pytest.mark.parametrize("form", ["%r", "%.6f", "%.17g", "%.18e", "%.30f", "%+.3E"])
def test_numbers_are_exact_to_the_last_bit(form):
    random = np.random.default_rng(0)
    texts = [form % value for value in (random.normal(size=20_000) * 10 ** random.uniform(-30, 14, 20_000)).tolist()]
    assert_array_equal(scanned("\n".join(texts), ",", 1, len(texts))[:, 0], [float(text) for text in texts])


PIECES = st.sampled_from([*'0179.-+eE" \t_x', "12", "nan", "1e400", "9" * 17])


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(st.lists(PIECES, max_size=4).map("".join), min_size=1, max_size=3), st.sampled_from([",", "\t", None]))
def test_a_row_is_read_as_python_reads_it_or_left_alone(pieces, separator):
    line = (separator or " ").join(pieces)
    for row in scanned(line, separator, 2):
        first, second, *rest = split(line, separator)
        assert not any(rest)
        assert_array_equal(row, [np.nan if c in ("", "nan", "-nan") else number(c) for c in (first, second)])


def test_labels_with_the_same_hash_stay_apart():
    words = [b"%d" % n for n in np.random.default_rng(0).integers(0, 5000, 20_000)]
    lengths = np.array([len(word) for word in words])
    spans = (lengths.cumsum() - lengths) * cells.SPAN + lengths
    numbers, _ = cells.number_labels(np.frombuffer(b"".join(words), np.uint8), spans)
    known = {}
    assert numbers.tolist() == [known.setdefault(word, len(known)) for word in words]
