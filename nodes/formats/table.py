"""The rows of numbers under any text format's header.

A format's module reads its header, says in a `Layout` which columns it wants, and gets them from `read_rows`.
A compiled scan takes the plain rows. Any other is read cell by cell, which either copes with the oddity or names
the line.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from ...runtime.errors import KinepatchError
from .limits import check_points, frame_count_notes, mark_lost, quoted
from .raw import Chunk
from .text import Line, Text, decode, line_at, lines_of, looks_cut, not_blank, number, split, trimmed

MISSING = frozenset({"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none"})
_TAIL_BYTES = 1 << 18
_GROUPED = re.compile(r"-?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Layout:
    start: int
    """The byte offset of the first row."""
    separator: str | None
    """None for runs of spaces."""
    width: int
    """Cells in a row. Any further ones must be empty."""
    columns: Sequence[int]
    """The cells to read, in the order wanted."""
    timed: bool = False
    """Whether the first of `columns` holds times, which must rise."""
    declared: int | None = None
    """The rows that the header promises."""
    clock: str = "time"
    """What messages call the first column of a timed layout."""
    labels: Sequence[dict[str, int]] = ()
    """For each of the last so many `columns`, which hold text: the numbers that stand for it, filled as it is read."""

    @property
    def numeric(self) -> Sequence[int]:
        return self.columns[: len(self.columns) - len(self.labels)]


def point_columns(header: Sequence[str], pattern: re.Pattern[str], axes: str = "xyz") -> tuple[list[str], list[int]]:
    """The points that a header names, and the x, y and z column of each. `pattern` captures a name and an axis."""
    names: dict[tuple[str, int], str] = {}
    found: dict[tuple[str, str], list[int]] = {}
    for column, cell in enumerate(header):
        if match := pattern.fullmatch(cell):
            name = match[1] or ""
            copies = found.setdefault((name.lower(), match[2].lower()), [])
            names.setdefault((name.lower(), len(copies)), name)
            copies.append(column)
    columns = []
    for (key, copy), name in names.items():
        for axis in axes:
            if copy >= len(copies := found.get((key, axis), [])):
                raise KinepatchError(f"its header has no {axis} column for {quoted(name)}.")
            columns.append(copies[copy])
    return list(names.values()), columns


def read_points(text: Text, layout: Layout, notes: list[str], *, rate: float = 1, zeros: bool) -> Iterator[Chunk]:
    """Rows of x, y, z triples. `rate` times them if the layout does not; with `zeros`, 0,0,0 is a lost point."""
    for first, rows in read_rows(text, layout, notes):
        times = rows[:, 0].copy() if layout.timed else np.arange(first, first + len(rows)) / rate
        yield times, mark_lost(rows[:, int(layout.timed) :].reshape(len(rows), -1, 3), zeros=zeros)


def skim_rows(text: Text, layout: Layout, *frame: bytes) -> Iterator[np.ndarray]:
    """One block of rows from all over the file, parsed only when it is asked for."""
    block = b"".join(run for _, run in text.skim(layout.start, *frame))
    if block:
        yield _Parser(text, replace(layout, timed=False)).parse(layout.start, block)


def skim_points(text: Text, layout: Layout, lead: int, points: int, *frame: bytes) -> Iterator[Chunk]:
    """`skim_rows` as frames of so many points, after `lead` other columns."""
    for rows in skim_rows(text, layout, *frame):
        if rows[:, lead:].size % (3 * points) == 0:
            yield rows[:, 0], mark_lost(rows[:, lead:].reshape(-1, points, 3), zeros=True)


def read_rows(text: Text, layout: Layout, notes: list[str]) -> Iterator[tuple[int, np.ndarray]]:
    """Blocks of (rows, columns) with the index of their first row. An empty cell is NaN."""
    parser = _Parser(text, layout)
    count, cut = 0, False
    for offset, block in text.blocks(layout.start):
        last = None
        if offset + len(block) >= text.size:
            block, last = _without_doubtful_end(block, layout)
        if len(rows := parser.parse(offset, block)):
            yield count, rows
            count += len(rows)
        if last is not None:
            cut = _is_cut(last, block, layout, count + 1)
            if not cut:
                yield count, parser.parse(offset + len(block), last.text.encode())
                count += 1
    notes += frame_count_notes(count, layout.declared, cut)


def _without_doubtful_end(block: bytes, layout: Layout) -> tuple[bytes, Line | None]:
    """Drop blank lines from the end, and set the last row apart if it is short or has no line break."""
    block = block.rstrip(b"\0")  # what a crashed recorder leaves
    lines = list(lines_of(block, block.rfind(b"\n", 0, max(0, len(block) - 64)) + 1)) or list(lines_of(block))
    if not lines:
        return b"", None
    last = lines[-1]
    if last.whole and len(split(last.text, layout.separator)) >= layout.width:
        return block[: last.end], None
    return block[: last.start], last


def _is_cut(last: Line, above: bytes, layout: Layout, count: int) -> bool:
    cells = split(last.text, layout.separator)
    if len(cells) < layout.width:
        return True
    if len(cells) > layout.width or last.text[-1] == " " or layout.width - 1 not in layout.numeric:
        return False
    if count < (layout.declared or 0) or last.text.count('"') % 2 or re.fullmatch(r"[-+.]|.*\d[eE][-+]?", cells[-1]):
        return True
    lines = filter(not_blank, map(decode, reversed(above[-_TAIL_BYTES:].splitlines()[1:])))
    rows = (split(line, layout.separator) for line in islice(lines, 200))
    earlier = [cell for row in rows for cell in row[layout.width - 1 : layout.width]]
    # With every promised row present, only a column of fixed decimals is proof enough.
    fixed = len({len(cell.partition(".")[2]) for cell in earlier}) == 1
    return (fixed or layout.declared is None) and looks_cut(cells[-1], earlier)


class _Parser:
    """Turns blocks into numbers, and remembers the decimal mark and the last time."""

    def __init__(self, text: Text, layout: Layout) -> None:
        self.text, self.layout = text, layout
        self.mark = ""
        self.time = -np.inf if layout.timed else np.nan

    def parse(self, offset: int, block: bytes) -> np.ndarray:
        from . import cells

        layout = self.layout
        self.mark = self.mark or self._decimal_mark(offset, block)
        block = block if block.endswith((b"\n", b"\r")) else block + b"\n"
        data, numbers = np.frombuffer(block, np.uint8), len(layout.numeric)
        form = ord(layout.separator or " "), ord(self.mark or "."), numbers
        slots = np.full(layout.width, cells.SKIPPED)
        slots[list(layout.columns)] = np.arange(len(layout.columns))
        rows = np.empty((min(cells.count_breaks(data), len(block) // layout.width), len(layout.columns)))
        odd: dict[int, list[str]] = {}
        at = count = 0
        while at < len(block):
            at, count = cells.scan(data, at, form, slots, rows, count, self.time)
            if layout.timed and count:
                self.time = rows[count - 1, 0]
            line, end = line_at(block, at)
            if line:
                row = split(line.text, layout.separator)
                rows[count] = self._numbers(offset + at, row) + [0.0] * len(layout.labels)
                if layout.labels:
                    odd[count] = row
                count += 1
            at = end
        for slot, known in enumerate(layout.labels, numbers):
            found, spans = cells.number_labels(data, rows[:count, slot].astype(np.int64))
            texts = [decode(block[(at := span // cells.SPAN) : at + span % cells.SPAN]) for span in spans.tolist()]
            rows[:count, slot] = np.array([known.setdefault(text.strip(), len(known)) for text in texts])[found]
            for index, row in odd.items():
                rows[index, slot] = known.setdefault(row[layout.columns[slot]], len(known))
            if max(len(spans), len(known)) >= cells.MAX_LABELS:
                check_points(cells.MAX_LABELS)
        return rows[:count]

    def _decimal_mark(self, offset: int, block: bytes) -> str:
        """The mark that most numbers use, or nothing while there are only whole ones."""
        layout, columns = self.layout, self.layout.numeric
        if (b'"' if layout.separator == "," else b",") not in block:
            return "." if b"." in block else ""
        marked = (line for line in lines_of(block) if re.search(r"\d[.,]\d", line.text))
        rows = [(line, split(line.text, layout.separator)) for line in islice(marked, min(50, 4 + 400 // len(columns)))]
        cells = [(line, row[column]) for line, row in rows for column in columns if column < len(row)]
        commas = [(line, cell) for line, cell in cells if "," in cell]
        dots = sum("." in cell for _, cell in cells)
        if len(commas) <= dots:
            return "." if dots else ""
        if len(commas) < 0.8 * len(cells) and all(_GROUPED.fullmatch(cell) for _, cell in commas):
            line, cell = commas[0]
            fault = f"has {quoted(cell)}, where the comma may mark decimals or thousands. Save it with decimal points"
            raise self.text.error(offset + line.start, fault)
        return ","

    def _numbers(self, offset: int, cells: list[str]) -> list[float]:
        layout = self.layout
        if len(cells) < layout.width or any(cells[layout.width :]):
            found = len(cells if len(cells) < layout.width else trimmed(cells))
            raise self.text.error(offset, f"has {found} values where {layout.width} are expected")
        row = []
        for column in layout.numeric:
            value = number(cells[column], self.mark or ".")
            if value is None and cells[column].lower() not in MISSING:
                raise self.text.error(offset, f"has {quoted(cells[column])} in column {column + 1}, not a number")
            row.append(np.nan if value is None else value)
        if layout.timed:
            if np.isnan(row[0]):
                raise self.text.error(offset, f"has no {layout.clock}")
            if row[0] <= self.time:
                fault = f"has {layout.clock} {row[0]:.15g} after {self.time:.15g}, but {layout.clock}s must rise"
                raise self.text.error(offset, fault)
            self.time = row[0]
        return row
