"""Writing movement to a file."""

from ...runtime.blocks import Header
from ...runtime.declare import node
from ...runtime.errors import KinepatchError
from ...runtime.node import Writer
from ..ports import Motion
from .table_file import Suffix, TableFile, seconds, significant


@node
class MotionFile(Writer):
    """Write the plain motion table: `time`, then x, y and z of each point, in seconds and metres with Y up."""

    suffix: Suffix = ".motion.csv"

    def start(self, header: Header) -> None:
        if not self.suffix.lower().endswith(".csv"):
            raise KinepatchError(f"it cannot write '{self.suffix}' files. Use .csv.")
        titles = [f"{name}_{axis}" for name in header.layout.names for axis in "xyz"]
        self._table = TableFile(self.results.create(header, self.suffix), ["time", *titles])

    def process(self, motion: Motion) -> None:
        self._table.add(seconds(motion.times), significant(motion.positions, 9))

    def flush(self) -> None:
        self._table.flush()
