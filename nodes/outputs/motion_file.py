"""Writing movement to a file."""

from typing import BinaryIO

from ...runtime.blocks import Header
from ...runtime.declare import node
from ...runtime.errors import KinepatchError
from ...runtime.node import Writer
from ..formats.c3d_writer import C3dWriter
from ..formats.table_file import Suffix, TableFile, seconds, significant
from ..formats.trc_writer import TrcWriter
from ..ports import Motion


class _TableWriter:
    def __init__(self, file: BinaryIO, header: Header) -> None:
        self._table = TableFile(file, ["time", *(f"{name}_{axis}" for name in header.layout.names for axis in "xyz")])

    def add(self, motion: Motion) -> None:
        self._table.add(seconds(motion.times), significant(motion.positions, 9))

    def finish(self) -> None:
        self._table.flush()


_WRITERS: dict[str, type[_TableWriter | C3dWriter | TrcWriter]] = {
    "csv": _TableWriter,
    "c3d": C3dWriter,
    "trc": TrcWriter,
}


@node
class MotionFile(Writer):
    """Write the movement, with Y up, in the format that the suffix ends in: .csv, .c3d or .trc.

    The .csv is the plain motion table: `time`, then x, y and z of each point, in seconds and metres. C3D and TRC are in
    millimetres. C3D needs a steady rate, which `resample` gives.
    """

    suffix: Suffix = ".motion.csv"

    def start(self, header: Header) -> None:
        writer = _WRITERS.get(self.suffix.lower().rpartition(".")[2])
        if writer is None:
            raise KinepatchError(f"it cannot write '{self.suffix}' files. Use .csv, .c3d or .trc.")
        self._writer = writer(self.results.create(header, self.suffix), header)

    def process(self, motion: Motion) -> None:
        self._writer.add(motion)

    def flush(self) -> None:
        self._writer.finish()
