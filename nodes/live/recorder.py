"""Keeping a show's movement on disk as it comes."""

import io
import logging
import re
import shutil
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Annotated

import numpy as np

from ...runtime.declare import Purpose, node
from ...runtime.errors import KinepatchError, explain
from ...runtime.files import file_identity
from ...runtime.node import Sender, Writer
from ...runtime.parameters import Param
from ...runtime.results import dotted, safe_name
from ..formats.table_file import TableFile, seconds, significant
from ..ports import Motion

log = logging.getLogger("kinepatch")

_WRITE_EVERY = 0.25
_DIGITS = 9
_GIGABYTE = 1e9
MOST_WAITING = 256 << 20
"""Bytes that may wait for a slow disk. Further frames are dropped."""
_TOO_SLOW = "the disk is too slow."


@dataclass(eq=False)
class _Part:
    """One file of a show. It is made when there is something to write and room for it."""

    latest: Motion
    path: Path | None = None


def _append(path: Path, motion: Motion) -> None:
    """Add all of these rows or none, so that a disk that fills leaves no cut row and no empty file."""
    text = io.BytesIO()
    table = TableFile(text, ["time", *(f"{point}_{axis}" for point in motion.names for axis in "xyz")])
    titles, size = text.tell(), path.stat().st_size
    positions = np.where(np.isfinite(motion.positions), motion.positions, np.nan)
    table.add(seconds(motion.times), significant(positions, _DIGITS))
    table.flush()
    try:
        with path.open("ab") as file:
            file.write(text.getvalue()[titles if size else 0 :])
    except OSError:
        with path.open("ab") as file:
            file.truncate(size)
        if not size:
            path.unlink()
        raise


@node("Record the show", Purpose.LIVE, "capture save archive")
class Recorder(Writer, Sender):
    """Keep the movement of a show, so that it can be replayed and analysed.

    It writes `<name>.recorded.csv`, a plain motion table, four times a second, so the file is readable even if the
    program is killed. An earlier file is never overwritten: the name gets a number. A new file begins every so many
    minutes, when the points or the frame rate change, and when the clock starts again. Each performer has a file.

    It pauses while the disk is nearly full, and goes on when there is room. The run then ends with an error.
    """

    name: Annotated[str, Param("What the file's name starts with. Empty uses the recording's name.")] = ""
    minutes: Annotated[float, Param("How long a file lasts before the next begins.", "min", 0.01)] = 60.0
    reserve: Annotated[float, Param("The room that it leaves free on the disk.", "GB", 0)] = 1.0
    delete_beyond: Annotated[
        float | None,
        Param("Delete the oldest recordings of this name when they take more than this.", "GB", 0.001, empty="never"),
    ] = None

    def open(self) -> None:
        import polars  # noqa: F401  # The table's writer would load it in the middle of the show.

        self._parts: dict[tuple[str, str], _Part] = {}
        self._waiting: deque[Motion] = deque()
        self._trouble = ""
        self._writing, self._closing = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._keep_writing, name="recorder", daemon=True)
        self._thread.start()

    def process(self, motion: Motion) -> None:
        if len(self._waiting) * motion.positions.nbytes <= MOST_WAITING:
            self._waiting.append(motion)
        else:
            self._lose(motion, _TOO_SLOW)

    def flush(self) -> None:
        self._write()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._write()

    def _keep_writing(self) -> None:
        """On its own thread, so that a slow disk never holds a frame up."""
        while not self._closing.wait(_WRITE_EVERY):
            self._write()

    def _write(self) -> None:
        with self._writing:
            due: dict[_Part, list[Motion]] = {}
            for _ in range(len(self._waiting)):
                for piece in self._pieces(self._waiting.popleft()):
                    due.setdefault(self._part_for(piece), []).append(piece)
            for part, pieces in due.items():
                motion = Motion.join(pieces)
                try:
                    _append(self._file_with_room(part), motion)
                except (KinepatchError, OSError) as error:
                    self._lose(motion, explain(error))
                else:
                    if self._trouble:
                        log.warning("The recorder is recording again.")
                    self._trouble = ""

    def _lose(self, motion: Motion, cause: str) -> None:
        self.results.lost[cause] += len(motion)
        if not self._trouble:
            log.warning("The recorder is losing frames: %s", cause)
        self._trouble = cause

    def _periods(self, motion: Motion) -> np.ndarray:
        return np.maximum(motion.times, 0) // (60 * self.minutes)

    def _pieces(self, motion: Motion) -> Iterator[Motion]:
        cuts = np.flatnonzero(np.diff(self._periods(motion))) + 1
        return (motion[start:stop] for start, stop in pairwise([0, *cuts, len(motion)]))

    def _part_for(self, motion: Motion) -> _Part:
        key = motion.header.recording.name, motion.header.performer
        part = self._parts.get(key)
        if part is None or not self._goes_on(part.latest, motion):
            part = self._parts[key] = _Part(motion)
        part.latest = motion
        return part

    def _goes_on(self, earlier: Motion, later: Motion) -> bool:
        same = earlier.header.rate == later.header.rate and earlier.names == later.names
        return same and earlier.times[-1] < later.times[0] and self._periods(earlier)[0] == self._periods(later)[0]

    def _file_with_room(self, part: _Part) -> Path:
        header, folder = part.latest.header, self.results.folder
        stem, path = self.name or header.recording.name, part.path if part.path and part.path.exists() else None
        folder.mkdir(parents=True, exist_ok=True)
        if not path and self.delete_beyond:
            self._delete_oldest(stem, self.delete_beyond * _GIGABYTE)
        if shutil.disk_usage(folder).free < self.reserve * _GIGABYTE:
            raise KinepatchError(f"the disk of {folder} has less than the reserve of {self.reserve:g} GB free.")
        part.path = path or self.results.create_lasting(stem, f"{dotted(header.performer)}.recorded.csv")
        return part.path

    def _delete_oldest(self, stem: str, room: float) -> None:
        ours = re.compile(rf"{re.escape(safe_name(stem))}(-\d+)?(\.[^.]+)?\.recorded\.csv")
        files = {path: path.stat() for path in self.results.folder.iterdir() if ours.fullmatch(path.name)}
        for path in sorted(files, key=lambda path: -files[path].st_mtime):
            room -= files[path].st_size
            if room < 0 and file_identity(path) not in self.results.protected:
                with suppress(OSError):  # On Windows, another program may have it open.
                    path.unlink()
                    log.info("The recorder deleted %s, as 'delete_beyond' asks.", path)
