"""Writing OpenSim's TRC marker files."""

from typing import BinaryIO

import numpy as np

from ...runtime.blocks import Header
from ...runtime.spreadsheets import as_text
from ..ports import Motion

_TITLES = "DataRate CameraRate NumFrames NumMarkers Units OrigDataRate OrigDataStartFrame OrigNumFrames"
_DIGITS = 12


def _cell(text: str) -> str:
    return as_text(" ".join(text.split()))


class TrcWriter:
    """Millimetres with Y up. A missing point is three empty cells."""

    def __init__(self, file: BinaryIO, header: Header) -> None:
        self._file, self._header, self._frames = file, header, 0
        self._row = "%d\t%.8f\t" + "%.5f\t" * (3 * len(header.layout.names)) + "\n"
        file.write(self._head())

    def add(self, motion: Motion) -> None:
        numbers = self._frames + 1 + np.arange(len(motion))
        rows = np.column_stack([numbers, motion.times, 1000 * motion.positions.reshape(len(motion), -1)])
        self._file.writelines((self._row % tuple(row.tolist())).replace("nan", "").encode() for row in rows)
        self._frames += len(motion)

    def finish(self) -> None:
        self._file.seek(0)
        self._file.write(self._head())

    def _head(self) -> bytes:
        names, rate, frames = self._header.layout.names, f"{self._header.rate:.9g}", str(self._frames)
        # Spaces after the file's name keep the header's size as the count grows.
        title = _cell(self._header.recording.name.rpartition("/")[2]) + ".trc" + "  " * (_DIGITS - len(frames))
        lines = [
            ["PathFileType", "4", "(X/Y/Z)", title],
            _TITLES.split(),
            [rate, rate, frames, str(len(names)), "mm", rate, "1", frames],
            ["Frame#", "Time", *(f"{_cell(name)}\t\t" for name in names)],
            ["", "", *(f"{axis}{number}" for number in range(1, len(names) + 1) for axis in "XYZ")],
            [],
        ]
        return "".join("\t".join(line) + "\n" for line in lines).encode()
