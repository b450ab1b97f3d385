"""A text recording: its header line by line, and its body in blocks of whole lines."""

import csv
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ...runtime.errors import KinepatchError
from .limits import MAX_VALUE, quoted

MAX_LINE = 1 << 20
"""Bytes in one line, and in the whole header."""
BLOCK_BYTES = 4 << 20
SKIMS, _SKIM_BYTES = 64, 1 << 13
"""A long take is looked into at so many places."""

CELL_END = r'"? *[,;\t|\r\n]'
_LINE = re.compile(rb"([^\r\n]+)[\r\n]*")
not_blank = re.compile(r'[^\s,;|"\x1a]').search


class TextLine(NamedTuple):
    text: str
    start: int
    end: int
    """Byte offsets. The end lies past the line break."""
    whole: bool
    """Whether a line break follows."""


def decode(data: bytes) -> str:
    """Stray bytes are harmless in a comment; in a name or a number they are refused later."""
    return data.decode("utf-8", "replace").removeprefix("\ufeff")


def lines_of(data: bytes, start: int = 0) -> Iterator[TextLine]:
    """The lines that hold more than spaces and separators."""
    for match in _LINE.finditer(data, start):
        if not_blank(text := decode(match[1])):
            yield TextLine(text, match.start(), match.end(), match.end(1) < match.end())


def has_title(title: str) -> str:
    """A pattern that looks ahead, from a line's start, for a cell with this title."""
    return rf'(?=(?:[^\r\n]{{0,500}}?[,;\t|])? *"?(?:{title}){CELL_END})'


def split(line: str, separator: str | None) -> list[str]:
    """A line's cells, without quotes and padding. With no separator, any run of spaces divides them."""
    if separator is None:
        return line.split()
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise KinepatchError(f"the line {quoted(line)} is not a row of a table ({error}).") from None
    return [cell.strip() for cell in cells]


def trimmed(cells: list[str]) -> list[str]:
    """Without the empty cells that spreadsheets pad rows with."""
    return cells[: next((end for end in range(len(cells), 0, -1) if cells[end - 1]), 0)]


def number(cell: str) -> float | None:
    """A cell's finite value, with either decimal mark."""
    with suppress(ValueError):
        if "_" not in cell and abs(value := float(cell.replace(",", ".").replace("−", "-"))) <= MAX_VALUE:
            return value
    return None


def setting(cell: str, what: str) -> float:
    """A number in a header."""
    if (value := number(cell)) is None:
        raise KinepatchError(f"{what} is {quoted(cell)}, which is not a number.")
    return value


def declared_count(cell: str) -> int | None:
    """A header's frame count. The rows overrule it, so one that cannot be read is ignored."""
    digits = re.sub(r"[.,](?=\d{3}\b)", "", cell)
    return int(digits) if re.fullmatch(r"[0-9]{1,15}", digits) else None


def looks_cut(last: str, earlier: Sequence[str]) -> bool:
    """Whether a file's final number, with no line break after it, has fewer decimals than any above it."""
    decimals = [len(cell.replace(",", ".").partition(".")[2]) for cell in (last, *earlier)]
    return len(earlier) >= 8 and decimals[0] < min(decimals[1:])


class TextFile:
    """The file is opened anew for each read, so a take that is dropped halfway leaves nothing to close."""

    def __init__(self, path: Path, start: int = 0, stop: int | None = None) -> None:
        """With `start` and `stop` it is that section of the file, and offsets count from the section's start."""
        self.path, self._origin = path, start
        self.size = (path.stat().st_size if stop is None else stop) - start
        self.head = b""
        self.head = self._read(0, MAX_LINE)
        self.first = len(BOM_UTF8) if self.head.startswith(BOM_UTF8) else 0
        """Where the text starts."""
        self.newline = b"\n" if b"\n" in self.head else b"\r"

    def _read(self, start: int, count: int) -> bytes:
        if start >= 0 and min(start + count, self.size) <= len(self.head):
            return self.head[start : start + count]
        with self.path.open("rb") as file:
            file.seek(self._origin + start)
            return file.read(min(count, self.size - start))

    def header(self) -> Iterator[TextLine]:
        """The lines from the top, for as long as the caller takes them for header."""
        for line in lines_of(self.head, self.first):
            if not line.whole and self.size > len(self.head):
                break
            yield line
        if self.size > len(self.head):
            raise KinepatchError(f"its header is longer than {MAX_LINE >> 20} MB, which is the limit.")

    def blocks(self, start: int, most: int = BLOCK_BYTES) -> Iterator[tuple[int, bytes]]:
        """The rest of the file with each block's offset. Only the last may lack its line break."""
        while start < self.size:
            stop = start + min(most, BLOCK_BYTES)
            if stop < self.size:
                beyond = self._read(stop, MAX_LINE)
                if end := re.search(rb"[\r\n]+", beyond):
                    stop += end.end()
                elif len(beyond) < MAX_LINE:
                    stop = self.size
                else:
                    raise self.error(stop, f"is longer than {MAX_LINE >> 20} MB, which is the limit")
            yield start, self._read(start, stop - start)
            start = stop

    def skim(self, start: int, frame: bytes = rb"(?<=[\r\n])[^\r\n]") -> bytes:
        """Short runs of whole frames from all over the file. `frame` is a pattern for the start of one."""
        span, runs = _SKIM_BYTES, b""
        for offset in range(start, self.size, max(_SKIM_BYTES, (self.size - start) // SKIMS)):
            while True:
                data = self._read(offset, span)
                starts = [match.start() for match in islice(re.compile(frame).finditer(data, 1), 5)]
                if len(starts) > 1 or len(data) < span or span >= MAX_LINE:
                    break
                span *= 4
            if len(starts) > 1:
                runs += data[starts[0] : starts[-1]]
        return runs

    def lines_from(self, start: int) -> int | None:
        """About how many lines follow this offset."""
        sample = self.head[start:]
        return round(sample.count(self.newline) * (self.size - start) / max(1, len(sample))) or None

    def error(self, offset: int, fault: str) -> KinepatchError:
        """A fault in the line at this offset. Lines are counted only now, to spare the files that are sound."""
        starts = range(-self._origin, offset, BLOCK_BYTES)
        above = sum(self._read(at, min(BLOCK_BYTES, offset - at)).count(self.newline) for at in starts)
        return KinepatchError(f"line {above + 1} {fault}.")
