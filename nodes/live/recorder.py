"""Keeping a show's movement on disk as it comes."""

import io
import logging
import threading
from collections import deque
from dataclasses import dataclass
from math import inf
from typing import Annotated, BinaryIO

from ...runtime.blocks import Header
from ...runtime.declare import node
from ...runtime.errors import KinepatchError, explain
from ...runtime.node import Sender, Writer
from ...runtime.parameters import Param
from ...runtime.results import safe_name
from ..formats.table_file import TableFile
from ..ports import Motion

log = logging.getLogger("kinepatch")

_WRITE_EVERY = 0.25
MOST_WAITING = 256 << 20
"""Bytes that may wait for a slow disk. Further frames are dropped."""


class _Spool:
    """Writes on its own thread, so that a slow disk never holds a frame up."""

    def __init__(self) -> None:
        self._waiting: deque[tuple[BinaryIO, bytes | None]] = deque()
        self._added = self._taken = 0
        self._failure: OSError | None = None
        self._dropping = False
        self._writing, self._ending = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._thread.start()

    def add(self, file: BinaryIO, rows: bytes) -> None:
        self.check()
        if self._added - self._taken <= MOST_WAITING:
            self._added += len(rows)
            self._waiting.append((file, rows))
        elif not self._dropping:
            self._dropping = True
            log.warning("The disk is too slow for the recorder, which is dropping frames.")

    def finish(self, file: BinaryIO) -> None:
        self._waiting.append((file, None))

    def check(self) -> None:
        if self._failure:
            raise KinepatchError(f"recording has stopped: {explain(self._failure)}")

    def drain(self) -> None:
        with self._writing:
            batches: dict[BinaryIO, list[bytes | None]] = {}
            for _ in range(len(self._waiting)):
                file, rows = self._waiting.popleft()
                batches.setdefault(file, []).append(rows)
            for file, batch in batches.items():
                rest = memoryview(b"".join(filter(None, batch)))
                self._taken += len(rest)
                try:
                    # After a failure the last row may be cut, and nothing must follow it.
                    while rest and not self._failure:
                        rest = rest[file.write(rest) :]
                    if batch[-1] is None:
                        file.close()
                except OSError as error:
                    self._failure = error

    def close(self) -> None:
        self._ending.set()
        self._thread.join()
        self.drain()

    def _run(self) -> None:
        while not self._ending.wait(_WRITE_EVERY):
            self.drain()


@dataclass(slots=True)
class _Take:
    file: BinaryIO
    header: Header
    row_format: bytes
    last: float = -inf

    def goes_on_with(self, motion: Motion) -> bool:
        same = motion.header.rate == self.header.rate and motion.names == self.header.layout.names
        return same and motion.times[0] > self.last


@node
class Recorder(Writer, Sender):
    """Keep the movement of a show, so that it can be replayed and analysed.

    It writes `<name>.recorded.csv`, a plain motion table, four times a second, so the file is readable even if the
    program is killed. An earlier file is never overwritten: the name gets a number. A new file begins when the points
    or the frame rate change, or the clock starts again. Each performer has a file.
    """

    name: Annotated[str, Param("What the file's name starts with. Empty uses the recording's name.")] = ""

    def open(self) -> None:
        self._takes: dict[tuple[str, str], _Take] = {}
        self._spool = _Spool()

    def process(self, motion: Motion) -> None:
        key = motion.header.recording.name, motion.header.performer
        take = self._takes.get(key)
        if take is None or not take.goes_on_with(motion):
            earlier, take = take, self._begin(motion.header)
            self._takes[key] = take
            if earlier:
                self._spool.finish(earlier.file)
        frames = zip(motion.times.tolist(), motion.positions.reshape(len(motion), -1).tolist(), strict=True)
        rows = b"".join([take.row_format % (time, *numbers) for time, numbers in frames])
        self._spool.add(take.file, rows.replace(b"nan", b"").replace(b"-inf", b"").replace(b"inf", b""))
        take.last = motion.times[-1]

    def flush(self) -> None:
        self._spool.drain()
        self._spool.check()

    def close(self) -> None:
        for take in self._takes.values():
            self._spool.finish(take.file)
        self._spool.close()

    def _begin(self, header: Header) -> _Take:
        self._spool.check()
        performer = f".{safe_name(header.performer)}" if header.performer else ""
        file = self.results.create_lasting(self.name or header.recording.name, f"{performer}.recorded.csv")
        titles = [f"{point}_{axis}" for point in header.layout.names for axis in "xyz"]
        TableFile(line := io.BytesIO(), ["time", *titles])
        file.write(line.getvalue())
        return _Take(file, header, b"%.9f" + b",%.9g" * len(titles) + b"\n")
