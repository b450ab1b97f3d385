"""Keeping a show's movement on disk as it comes."""

import io
import logging
import threading
from collections import deque
from math import inf
from typing import Annotated, Any

import numpy as np

from ...runtime.blocks import Header
from ...runtime.declare import node
from ...runtime.errors import KinepatchError, explain
from ...runtime.node import Sender, Writer
from ...runtime.parameters import Param
from ...runtime.results import safe_name
from ..formats.table_file import TableFile, seconds, significant
from ..ports import Motion

log = logging.getLogger("kinepatch")

_WRITE_EVERY = 0.25
_DIGITS = 9
MOST_WAITING = 256 << 20
"""Bytes that may wait for a slow disk. Further frames are dropped."""


class _MotionTable:
    """One file of a show. `last` is the time of the latest frame that is meant for it."""

    def __init__(self, file: Any, header: Header) -> None:
        self.header, self.last = header, -inf
        self.file = io.BufferedWriter(file)  # A bare file may take only part of what it is given.
        titles = [f"{point}_{axis}" for point in header.layout.names for axis in "xyz"]
        self._table = TableFile(self.file, ["time", *titles])

    def goes_on_with(self, motion: Motion) -> bool:
        same = motion.header.rate == self.header.rate and motion.names == self.header.layout.names
        return same and motion.times[0] > self.last

    def write(self, motion: Motion) -> None:
        positions = np.where(np.isfinite(motion.positions), motion.positions, np.nan)
        self._table.add(seconds(motion.times), significant(positions, _DIGITS))
        self._table.flush()
        self.file.flush()


class _Spool:
    """Writes on its own thread, so that a slow disk never holds a frame up."""

    def __init__(self) -> None:
        self._waiting: deque[tuple[_MotionTable, Motion | None]] = deque()
        self._added = self._taken = 0
        self._failure: OSError | None = None
        self._dropping = False
        self._writing, self._ending = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._thread.start()

    def add(self, table: _MotionTable, motion: Motion) -> None:
        if self._added - self._taken <= MOST_WAITING:
            self._added += motion.positions.nbytes
            self._waiting.append((table, motion))
        elif not self._dropping:
            self._dropping = True
            log.warning("The disk is too slow for the recorder, which is dropping frames.")

    def finish(self, table: _MotionTable) -> None:
        self._waiting.append((table, None))

    def check(self) -> None:
        if self._failure:
            raise KinepatchError(f"recording has stopped: {explain(self._failure)}")

    def drain(self) -> None:
        with self._writing:
            batches: dict[_MotionTable, list[Motion | None]] = {}
            for _ in range(len(self._waiting)):
                table, motion = self._waiting.popleft()
                batches.setdefault(table, []).append(motion)
            for table, batch in batches.items():
                blocks = list(filter(None, batch))
                self._taken += sum(block.positions.nbytes for block in blocks)
                try:
                    # After a failure the last row may be cut, and nothing must follow it.
                    if blocks and not self._failure:
                        table.write(Motion.join(blocks))
                    if batch[-1] is None:
                        table.file.close()
                except OSError as error:
                    self._failure = error

    def close(self) -> None:
        self._ending.set()
        self._thread.join()
        self.drain()

    def _run(self) -> None:
        while not self._ending.wait(_WRITE_EVERY):
            self.drain()


@node
class Recorder(Writer, Sender):
    """Keep the movement of a show, so that it can be replayed and analysed.

    It writes `<name>.recorded.csv`, a plain motion table, four times a second, so the file is readable even if the
    program is killed. An earlier file is never overwritten: the name gets a number. A new file begins when the points
    or the frame rate change, or the clock starts again. Each performer has a file.
    """

    name: Annotated[str, Param("What the file's name starts with. Empty uses the recording's name.")] = ""

    def open(self) -> None:
        import polars  # noqa: F401  # The table's writer would load it in the middle of the show.

        self._tables: dict[tuple[str, str], _MotionTable] = {}
        self._spool = _Spool()

    def process(self, motion: Motion) -> None:
        self._spool.check()
        header = motion.header
        key = header.recording.name, header.performer
        if key in self._tables and not self._tables[key].goes_on_with(motion):
            self._spool.finish(self._tables.pop(key))
        if key not in self._tables:
            performer = f".{safe_name(header.performer)}" if header.performer else ""
            file = self.results.create_lasting(self.name or header.recording.name, f"{performer}.recorded.csv")
            self._tables[key] = _MotionTable(file, header)
        self._spool.add(self._tables[key], motion)
        self._tables[key].last = motion.times[-1]

    def flush(self) -> None:
        self._spool.drain()
        self._spool.check()

    def close(self) -> None:
        for table in self._tables.values():
            self._spool.finish(table)
        self._spool.close()
