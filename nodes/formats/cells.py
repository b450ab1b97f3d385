"""A block of text as cells, which polars splits and turns into numbers."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from .limits import MAX_VALUE
from .text import decode

if TYPE_CHECKING:
    import polars as pl

MISSING = ("", "nan", "-nan", "na", "n/a", "#n/a", "null", "none")
_LINE_END = b"\x1e"
"""A cell of its own, put after each line."""


def _with_line_feeds(block: bytes) -> bytes:
    """Each line ended by one line feed."""
    data = np.frombuffer(block, np.uint8)
    if b"\r" in block and np.count_nonzero(data == ord("\r")) != np.count_nonzero(data == ord("\n")):
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    block = block.replace(b"\r", b"")
    return block if block.endswith(b"\n") else block + b"\n"


def _column(data: bytes, divider: bytes, quote: str | None) -> "pl.Series":
    """The texts between dividers, with null for an empty one. There are none if the quotes do not pair up."""
    import polars as pl

    try:
        return pl.read_csv(
            data,
            has_header=False,
            schema={"cell": pl.String},
            eol_char=divider.decode(),
            separator="\n",
            quote_char=quote,
            encoding="utf8" if data.isascii() else "utf8-lossy",  # the second is slower
        ).to_series()
    except pl.exceptions.ComputeError:
        if not quote:
            raise
        return pl.Series([], dtype=pl.String)


class CellBlock:
    """All cells of a block in one column, so that lines may differ in length and a wide table costs no more.

    With no separator, any run of spaces and tabs divides them.
    """

    def __init__(self, block: bytes, separator: str | None, decimal_mark: str = ".") -> None:
        self._block = block
        # Swapping the two marks makes a decimal comma a point, and a point something that no number has.
        self._swap = bytes.maketrans(b",.", b".,") if decimal_mark == "," else None
        divider = (separator or " ").encode().translate(self._swap)
        data = _with_line_feeds(block.translate(self._swap) if self._swap else block)
        marked = (data if separator else data.replace(b"\t", b" ")).replace(b"\n", divider + _LINE_END + divider)
        # A stray quote would join lines, so quotes count only if they leave every line its end.
        for quote in ('"', None) if separator and b'"' in data else (None,):
            column = _column(marked, divider, quote)
            self.texts = (column if separator else column.drop_nulls()).rechunk()
            self.ends = (self.texts == _LINE_END.decode()).arg_true().to_numpy().astype(np.int64)
            if len(self.ends) == (len(marked) - len(data)) // 2:
                break
        self.starts = np.concatenate([[0], self.ends[:-1] + 1])
        """Each line's first cell, as `ends` has the place after its last."""

    @cached_property
    def _lines(self) -> list[bytes]:
        return self._block.splitlines(keepends=True)

    def line(self, index: int) -> str:
        return decode(b"".join(self._lines[index : index + 1])).rstrip("\r\n")

    def offset(self, index: int) -> int:
        """The bytes before a line."""
        return sum(map(len, self._lines[:index]))

    def misfits(self, width: int) -> np.ndarray:
        """Whether each line has fewer cells than this, or further ones that are not empty."""
        spare = self.ends - self.starts - width
        if spare.max() <= 0:
            return spare < 0
        empty = self.texts.is_null().arg_true().to_numpy()
        return (spare < 0) | (spare > empty.searchsorted(self.ends) - empty.searchsorted(self.starts + width))

    def numbers(self, places: np.ndarray) -> np.ndarray:
        """The cells at these places, as NaN where a value is missing and as infinity where there is no number."""
        cells = self.texts.gather(places.ravel())
        parsed = cells.cast(float, strict=False)
        values = parsed.to_numpy(writable=True)
        if parsed.null_count() > cells.null_count():
            odd = (parsed.is_null() & cells.is_not_null()).arg_true()
            bare = cells.gather(odd).str.strip_chars()
            if bare.str.contains('["−]').any():
                bare = bare.str.replace('^"(.*)"$', "$1").str.strip_chars().str.replace_all("−", "-", literal=True)
            retried = bare.cast(float, strict=False).fill_null(np.inf).to_numpy(writable=True)
            unread = np.flatnonzero(np.isinf(retried))
            retried[unread[bare.gather(unread).str.to_lowercase().is_in(MISSING).to_numpy()]] = np.nan
            values[odd.to_numpy()] = retried
        values[np.abs(values) > MAX_VALUE] = np.inf
        return values.reshape(places.shape)

    def labels(self, places: np.ndarray) -> tuple[list[str], np.ndarray]:
        """The different texts at these places, and which of them each place has."""
        import polars as pl

        cells = self.texts.gather(places).fill_null("")
        distinct = cells.unique(maintain_order=True)
        texts = [text.encode().translate(self._swap).decode().strip().strip('"').strip() for text in distinct]
        return texts, cells.cast(pl.Enum(distinct)).to_physical().to_numpy()
