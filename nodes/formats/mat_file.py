"""The variables of a MATLAB file (versions 5 to 7). SciPy trusts the sizes in one, so they are checked first."""

import io
import math
import struct
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from isal import isal_zlib  # inflating is most of the work, and zlib is slower at it

from ...runtime.errors import KinepatchError
from .limits import check_size

MAX_NESTING = 16
_HEADER_BYTES, _PEEK_BYTES = 128, 4096
_MATRIX, _COMPRESSED = 14, 15
_CELL, _STRUCT, _CHAR, _SPARSE = 1, 2, 4, 5
_DATA_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_DAMAGED = "it is a damaged or cut MATLAB file."


@dataclass(frozen=True)
class Structure:
    """A variable that is a structure, or an array of them."""

    path: Path
    header: bytes
    name: str
    count: int
    fields: tuple[str, ...]
    start: int
    leading: tuple[memoryview, ...]
    """The values that lie in its first few kilobytes."""

    def starts_nonzero(self, field: str) -> bool:
        """Whether this field is among the leading ones, and holds a value other than zero."""
        value = dict(zip(self.fields, self.leading, strict=False)).get(field, memoryview(b""))
        return any(any(data) for _, data in islice(_elements(value, _byte_order(self.header), whole=False), 3, 4))

    def load(self) -> list[dict[str, Any]]:
        from scipy.io import loadmat

        order = _byte_order(self.header)
        with self.path.open("rb") as file:
            file.seek(self.start)
            kind, size = struct.unpack(order + "II", file.read(8))
            check_size(size)
            data = file.read(size)
        if kind == _COMPRESSED:  # It is inflated no further than the size that it states.
            size = struct.unpack(order + "II", _inflate(data[:_PEEK_BYTES], 8).ljust(8, b"\0"))[1]
            check_size(size)
        matrix = _inflate(data, size + 8) if kind == _COMPRESSED else struct.pack(order + "II", kind, size) + data
        _check(memoryview(matrix)[8:], order, 0)
        try:
            with warnings.catch_warnings(action="ignore"):
                value = loadmat(io.BytesIO(self.header + matrix), simplify_cells=True)[self.name]
        except Exception:  # SciPy reports damage with errors of many kinds
            raise KinepatchError(_DAMAGED) from None
        return [value] if isinstance(value, dict) else list(value)


def structures(path: Path) -> Iterator[Structure]:
    """Only the start of each variable is read."""
    size = path.stat().st_size
    with path.open("rb") as file:
        header = file.read(_HEADER_BYTES)
        if header.startswith(b"MATLAB 7.3"):
            raise KinepatchError("it is a MATLAB 7.3 file. In MATLAB, save it again with the option -v7.")
        order = _byte_order(header)
        while (start := file.tell()) + 8 <= size:
            kind, length = struct.unpack(order + "II", file.read(8))
            if start + 8 + length > size or kind not in (_MATRIX, _COMPRESSED):
                raise KinepatchError(_DAMAGED)
            top = file.read(min(length, _PEEK_BYTES))
            file.seek(start + 8 + length)
            top = _inflate(top, _PEEK_BYTES)[8:] if kind == _COMPRESSED else top
            if len(top) < 16 or struct.unpack_from(order + "I", top, 8)[0] & 0xFF != _STRUCT:
                continue
            elements = _elements(memoryview(top), order, whole=False)
            parts = [part for _, part in islice(elements, 5)]
            if len(parts) >= 5 and (width := sum(_integers(parts[3], order))) > 0:
                names = (bytes(parts[4][at : at + width]).partition(b"\0")[0] for at in range(0, len(parts[4]), width))
                fields = tuple(name.decode("latin-1") for name in names)
                count = math.prod(_integers(parts[1], order))
                name = bytes(parts[2]).decode("latin-1")
                yield Structure(
                    path, header, name, count, fields, start, tuple(part for _, part in islice(elements, 59))
                )


def _byte_order(header: bytes) -> str:
    if header[126:] not in (b"IM", b"MI"):
        raise KinepatchError(_DAMAGED)
    return "<" if header[126:] == b"IM" else ">"


def _inflate(data: bytes, most: int) -> bytes:
    try:
        return isal_zlib.decompressobj().decompress(data, most)
    except isal_zlib.error:  # type: ignore[misc]  # its stub declares an instance
        raise KinepatchError(_DAMAGED) from None


def _integers(data: memoryview, order: str) -> tuple[int, ...]:
    return struct.unpack_from(f"{order}{min(len(data) // 4, 32)}I", data)


def _elements(data: memoryview, order: str, *, whole: bool = True) -> Iterator[tuple[int, memoryview]]:
    at = 0
    while at + 8 <= len(data):
        kind, size = struct.unpack_from(order + "II", data, at)
        if kind >> 16:  # up to four bytes are packed into the tag
            yield kind & 0xFFFF, data[at + 4 : at + 4 + min(kind >> 16, 4)]
            size = 0
        elif whole and at + 8 + size > len(data):
            raise KinepatchError(_DAMAGED)
        else:
            yield kind, data[at + 8 : at + 8 + size]
        at += 8 + size + -size % 8


def _check(matrix: memoryview, order: str, depth: int) -> None:
    """Refuse a matrix that claims more than it holds, or is nested too deeply."""
    if depth > MAX_NESTING:
        raise KinepatchError(f"its structures are nested more than {MAX_NESTING} deep, which is the limit.")
    if not matrix:
        return
    parts = list(_elements(matrix, order))
    if len(parts) < 3 or len(parts[0][1]) != 8:
        raise KinepatchError(_DAMAGED)
    flags, size = _integers(parts[0][1], order)[0], math.prod(_integers(parts[1][1], order))
    kind, content, count = flags & 0xFF, parts[3:], size
    if kind in (_CELL, _STRUCT):
        if kind == _STRUCT:
            width = sum(_integers(content[0][1], order)) if len(content) > 1 else 0
            count, content = count * (len(content[1][1]) // width) if width else -1, content[2:]
        sound = len(content) == count and all(part == _MATRIX for part, _ in content)
    elif _CHAR <= kind <= 15 and kind != _SPARSE:
        sound = len(content) == 1 + (flags >> 11 & 1) and all(part in _DATA_TYPES for part, _ in content)
    else:
        raise KinepatchError("it holds MATLAB objects or sparse matrices inside the take, which are not read.")
    if not sound or size > len(matrix):
        raise KinepatchError(_DAMAGED)
    for part, inner in content:
        if part == _MATRIX:
            _check(inner, order, depth + 1)
