"""Cells and their numbers, against Python's own reading of them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from kinepatch.nodes.formats.cells import MISSING, CellBlock
from kinepatch.nodes.formats.text import number


@pytest.mark.parametrize("form", ["%r", "%.6f", "%.17g", "%.18e", "%.30f", "%+.3E"])
def test_numbers_are_exact_to_the_last_bit(form):
    random = np.random.default_rng(0)
    texts = [form % value for value in (random.normal(size=20_000) * 10 ** random.uniform(-30, 14, 20_000)).tolist()]
    cells = CellBlock("\n".join(texts).encode(), ",")
    assert_array_equal(cells.numbers(cells.starts), [float(text) for text in texts])


CELLS = st.lists(st.sampled_from([*"0179.-−+eE _x", "12", "NA", "1e400", "9" * 17]), max_size=4).map("".join)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.lists(CELLS, min_size=2, max_size=3), min_size=1), st.sampled_from(["\n", "\r\n", "\r"]))
def test_a_cell_is_a_number_missing_or_unread_as_python_finds_it(rows, newline):
    cells = CellBlock("".join(";".join(row) + newline for row in rows).encode(), ";")
    assert (cells.ends - cells.starts).tolist() == [len(row) for row in rows]
    texts = [cell.strip() for row in rows for cell in row[:2]]
    values = [np.nan if text.lower() in MISSING else number(text) for text in texts]
    found = cells.numbers(cells.starts[:, None] + np.arange(2)).ravel()
    assert_array_equal(found, [np.inf if value is None else value for value in values])


def test_labels_keep_their_marks_among_decimal_commas():
    cells = CellBlock(b'arm.L;1,5\n"a;b,c";2,5\narm.L;3.5\n', ";", ",")
    texts, found = cells.labels(cells.starts)
    assert (texts, found.tolist()) == (["arm.L", "a;b,c"], [0, 1, 0])
    assert cells.numbers(cells.starts + 1).tolist() == [1.5, 2.5, np.inf]
