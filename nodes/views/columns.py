"""Any block as a table, with the same columns on screen and in a file."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, product
from typing import BinaryIO, NamedTuple

import numpy as np

from ...runtime.blocks import Block, Layout
from ...runtime.spreadsheets import as_text
from ..formats.table_file import TableFile, named, seconds
from ..learning.ports import GrangerGraphs, Samples
from .score_view import result_columns
from .series import component_names, sample

_CELLS_A_CHUNK = 200_000
_JOINT_INDICES = ("origin", "runner_up", "walker")
_MAIN_FIELDS = ("values", "labels")
"""Their columns go by the joints' names alone."""


def bone_names(layout: Layout) -> list[str]:
    return [f"{layout.names[parent]}-{layout.names[child]}" for parent, child in layout.links]


class _Field(NamedTuple):
    array: np.ndarray
    titles: list[str]
    meanings: list[str] | None
    """The names that its numbers stand for, if they are indices."""


class Columns:
    """A row for each item: its time, the fields with one cell, and then the wider ones.

    A result over a data set has rows of its own, and no times.
    """

    def __init__(self, block: Block) -> None:
        self.block = block
        result = result_columns(block)
        self._fields = [_Field(array, [title], None) for title, array in result.items()] if result else _fields(block)
        self.rows = len(self._fields[0].array)
        self.timed = not result
        """Whether each row is an item of the block, at its time."""
        self._starts = [0, *accumulate(len(field.titles) for field in self._fields)]
        self.titles = [title for field in self._fields for title in field.titles]

    def holds_text(self, column: int) -> bool:
        field, _ = self._locate(column)
        return field.meanings is not None or field.array.dtype.kind in "UO"

    def widest(self, column: int) -> str:
        """A text as long as the column's cells get."""
        field, _ = self._locate(column)
        if field.array.dtype.kind in "UO":
            return max(map(str, sample(field.array).flat), key=len) if field.array.size else ""
        return max(field.meanings or ["-0000.000"], key=len)

    def text(self, row: int, column: int) -> str:
        """One cell, for reading. A missing value is empty."""
        field, place = self._locate(column)
        value = field.array[row : row + 1].flat[place]
        if field.meanings is not None:
            return field.meanings[value] if value >= 0 else ""
        if field.array.dtype.kind != "f":
            return "" if value is None else str(value)
        if np.isnan(value):
            return ""
        return (
            f"{value:.3f}"
            if column == 0 and self.timed
            else f"{value:.4f}"
            if 1e-3 <= abs(value) < 1e6
            else f"{value:.3g}"
        )

    def arrays(self) -> Iterator[np.ndarray]:
        """Each column whole, with names in place of indices."""
        for field in (field for field in self._fields if field.titles):
            cells = field.array if field.meanings is None else np.array([*field.meanings, None], object)[field.array]
            yield from cells.reshape(self.rows, -1).T

    def write(self, file: BinaryIO) -> None:
        """Write every row as CSV, with numbers in full."""
        table, step = TableFile(file, self.titles), max(1, _CELLS_A_CHUNK // len(self.titles))
        for row in range(0, self.rows, step):
            first, *rest = (_cells(field, slice(row, row + step)) for field in self._fields if field.titles)
            table.add(seconds(first) if self.timed else first, *rest)
            table.flush()

    def _locate(self, column: int) -> tuple[_Field, int]:
        number = bisect_right(self._starts, column) - 1
        return self._fields[number], column - self._starts[number]


def _cells(field: _Field, rows: slice) -> np.ndarray:
    array = field.array[rows]
    if field.meanings is not None:
        return named(array, field.meanings)
    if array.dtype.kind in "UO":
        return np.array([None if cell is None else as_text(str(cell)) for cell in array.flat], dtype=object).reshape(
            array.shape
        )
    return array


def _fields(block: Block) -> list[_Field]:
    if isinstance(block, Samples):
        plain = {"time": block.times, "start": block.spans[:, 0], "end": block.spans[:, 1], "label": block.labels}
        fields = [_Field(array, [title], None) for title, array in plain.items()]
        more = [_field(name, array, block.header.layout) for name, array in list(block.arrays().items())[4:]]
        return [*fields, _Field(block.values, _sample_titles(block), None), *more]
    arrays = sorted(block.arrays().items(), key=lambda field: field[1].ndim > 1)
    return [_field(name, array, block.header.layout) for name, array in arrays]


def _sample_titles(block: Samples) -> list[str]:
    if isinstance(block, GrangerGraphs):
        return [f"{source} to {target}" for source, target in product(block.names, repeat=2)]
    shape = block.values.shape[1:]
    if shape[1:2] != (len(block.names),):
        return _field("values", block.values, block.header.layout).titles
    channels = ["_".join(parts) for parts in product(block.names, *map(component_names, shape[2:]))]
    return [f"{channel} {frame + 1}" for frame in range(shape[0]) for channel in channels]


def _field(name: str, array: np.ndarray, layout: Layout) -> _Field:
    joints, shape = list(layout.names), array.shape[1:]
    if not shape:
        meanings = joints if name in _JOINT_INDICES else bone_names(layout) if name == "bone" else None
        return _Field(array, ["time" if name == "times" else name], meanings if array.dtype.kind == "i" else None)
    axes = [component_names(size) for size in shape]
    if name == "differences" and shape[0] == len(layout.links):
        axes[0] = bone_names(layout)
    elif shape[0] == len(joints):
        axes[0] = joints
    if name in _MAIN_FIELDS and axes[0] is joints:
        return _Field(array, ["_".join(parts) for parts in product(*axes)], None)
    if shape == (len(joints),) * 2:
        axes[1] = joints
    return _Field(array, [f"{name} {'-'.join(parts)}" for parts in product(*axes)], None)
