"""Writing C3D files, as c3d.org describes them: Intel floats, and no analog data."""

import struct
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np

from ...runtime.blocks import Header
from ...runtime.errors import KinepatchError
from ..ports import Motion

_BLOCK = 512
_KEY, _INTEL = 0x50, 84
_WORD = 0xFFFF
_MOST_ITEMS = 255
_LONGEST_LABEL = 127
"""Bytes. So many labels of this length just fit into one parameter."""
_OFF_GRID = 0.25
"""How much of a frame a time may be off."""
_LONGEST_SKIP = 600.0
_LATEST_START = 2**30
_NEARLY_ZERO = 1e-6

_Value = tuple[int, tuple[int, ...], bytes]
"""A parameter's type, dimensions and data."""


def _words(*numbers: int) -> _Value:
    return 2, (len(numbers),) if len(numbers) > 1 else (), struct.pack(f"<{len(numbers)}H", *numbers)


def _float(number: float) -> _Value:
    return 4, (), struct.pack("<f", number)


def _text(text: str) -> _Value:
    return -1, (len(text),), text.encode()


def _lists(key: str, texts: Sequence[bytes]) -> dict[str, _Value]:
    """A list of texts, which past 255 goes on in KEY2, KEY3 and so on."""
    values: dict[str, _Value] = {}
    for number, start in enumerate(range(0, len(texts), _MOST_ITEMS), 1):
        part = texts[start : start + _MOST_ITEMS]
        width = max(1, *map(len, part))
        values[f"{key}{number if number > 1 else ''}"] = -1, (width, len(part)), b"".join(t.ljust(width) for t in part)
    return values


def _record(group: int, name: str, body: bytes) -> bytes:
    return struct.pack("bb", len(name), group) + name.encode() + struct.pack("<h", len(body) + 3) + body + b"\0"


class C3dWriter:
    """Millimetres with Y up. Frames that were skipped are put in as missing."""

    def __init__(self, file: BinaryIO, header: Header) -> None:
        self._file, self._header = file, header
        self._labels = [name.encode() for name in header.layout.names]
        self._start: float | None = None
        self._first, self._frames = 1, 0
        if max(map(len, self._labels)) > _LONGEST_LABEL:
            raise KinepatchError(f"C3D cannot hold a name of over {_LONGEST_LABEL} bytes. Write .csv or .trc.")
        self._blocks = len(self._parameters(0)) // _BLOCK + 1
        if self._blocks > _MOST_ITEMS:
            raise KinepatchError("C3D cannot hold the names of so many points. Write .csv or .trc.")
        file.write(self._head())

    def add(self, motion: Motion) -> None:
        rate = self._header.rate
        if self._start is None:
            self._start = float(motion.times[0])
            self._first = round(self._start * rate) + 1 if 0 <= self._start * rate < _LATEST_START else 1
            if abs(shift := (self._first - 1) / rate - self._start) > 0.01 / rate:
                self._header.recording.note(f"C3D counts whole frames from 0 s, so its times differ by {shift:+.4f} s.")
        exact = (motion.times - self._start) * rate
        places = np.rint(exact).astype(np.int64)
        skipped = np.diff(places, prepend=self._frames - 1) - 1
        if (uneven := (np.abs(exact - places) > _OFF_GRID) | (skipped < 0)).any():
            raise KinepatchError(
                f"C3D needs a steady rate, and the frame at {motion.times[uneven][0]:.3f} s does not fit {rate:g} Hz. "
                "Write .csv or .trc, or resample it first, as the patch 'clean' does."
            )
        if skipped.max() > _LONGEST_SKIP * rate:
            raise KinepatchError(f"C3D cannot skip a pause of over {_LONGEST_SKIP:g} s. Write .csv or .trc.")
        done = 0
        for row in np.flatnonzero(skipped):
            self._file.write(_encoded(motion.positions[done:row]))
            self._file.writelines([_encoded(np.full((1, len(self._labels), 3), np.nan))] * int(skipped[row]))
            self._header.recording.note("Frames that the recording skips are missing frames in the C3D file.")
            done = int(row)
        self._file.write(_encoded(motion.positions[done:]))
        self._frames = int(places[-1]) + 1

    def finish(self) -> None:
        # Where the header's count overflows, some readers go by the file's size, and would take padding for frames.
        if self._first + self._frames <= _WORD:
            self._file.write(bytes(-self._file.tell() % _BLOCK))
        self._file.seek(0)
        self._file.write(self._head())

    def _head(self) -> bytes:
        data_start = self._blocks + 2
        # A late start gives way to the count. The TRIAL group holds both in full.
        first = self._first if self._first + self._frames <= _WORD + 1 else 1
        span = first, min(first + self._frames - 1, _WORD)
        head = struct.pack("<BB5HfHHf", 2, _KEY, len(self._labels), 0, *span, 0, -1.0, data_start, 0, self._header.rate)
        return head.ljust(_BLOCK, b"\0") + self._parameters(data_start).ljust(self._blocks * _BLOCK, b"\0")

    def _parameters(self, data_start: int) -> bytes:
        last = self._first + self._frames - 1
        groups = {
            "POINT": {
                "USED": _words(len(self._labels)),
                "FRAMES": _words(min(self._frames, _WORD)),
                "LONG_FRAMES": _float(self._frames),
                "DATA_START": _words(data_start),
                "SCALE": _float(-1),
                "RATE": _float(self._header.rate),
                "UNITS": _text("mm"),
                "X_SCREEN": _text("+X"),
                "Y_SCREEN": _text("+Y"),
                **_lists("LABELS", self._labels),
                **_lists("DESCRIPTIONS", [b""] * len(self._labels)),
            },
            "ANALOG": {"USED": _words(0), "RATE": _float(0), "GEN_SCALE": _float(1)},
            "FORCE_PLATFORM": {"USED": _words(0)},
            "TRIAL": {
                "ACTUAL_START_FIELD": _words(self._first & _WORD, self._first >> 16),
                "ACTUAL_END_FIELD": _words(last & _WORD, last >> 16),
            },
        }
        records = [bytes([1, _KEY, max(0, data_start - 2), _INTEL])]
        for number, (group, values) in enumerate(groups.items(), 1):
            records.append(_record(-number, group, b""))
            for name, (kind, sizes, data) in values.items():
                records.append(_record(number, name, struct.pack("b", kind) + bytes([len(sizes), *sizes]) + data))
        return b"".join(records) + b"\0\0"


def _encoded(positions: np.ndarray) -> bytes:
    """Each point as x, y, z and a residual, which is −1 where it is missing."""
    words = np.zeros((*positions.shape[:2], 4), "<f4")
    words[..., :3] = 1000 * positions
    words[~words.any(axis=2), 0] = _NEARLY_ZERO  # Readers take 0, 0, 0 for a lost marker.
    words[~np.isfinite(words).all(axis=2)] = 0, 0, 0, -1
    return words.tobytes()
