"""Acclaim motion files: a frame number on a line of its own, then a line of channels for each bone."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...runtime.errors import KinepatchError
from .asf import Skeleton, find_skeleton, read_skeleton
from .kinematics import Linkage
from .limits import CUT_HEADER, MAX_VALUE, frame_count_notes, quoted, snap_rate
from .raw import Chunk, RawTake
from .registry import Reader
from .text import MAX_LINE, TextFile, decode, lines_of, looks_cut, number, setting

NOMINAL_RATE = 120.0
CHUNK_VALUES = 1 << 26
"""Bytes in a block times channels. Even a frame of a few bytes takes a row as wide as the skeleton."""

_WORD_A_LINE = bytes.maketrans(b" \t\r,", b"\n\n\n.")
_FRAME = re.compile(rb"(?<![^\r\n])[ \t]*\d{1,12}[ \t]*(?![^\r\n])")


@Reader(
    "ASF/AMC", own_suffixes=(".amc",), line=r":FULLY-SPECIFIED|:DEGREES\s|#!OML:ASF|\d+[ \t]*[\r\n]+root[ \t]+[-.\d]"
)
def read(path: Path) -> RawTake:
    text = TextFile(path)
    keywords: dict[str, str] = {}
    for line in text.header():
        if _FRAME.fullmatch(line.text.encode()):
            break
        keyword, *rest = line.text.split(maxsplit=1)
        keywords[keyword.upper()] = "".join(rest).strip()
    else:
        raise KinepatchError("the file has no frames." if text.head.endswith(b"\n") else CUT_HEADER)
    asf = find_skeleton(path, keywords.get("#!OML:ASF", ""))
    skeleton = read_skeleton(asf)
    stated = keywords.get(":SAMPLES-PER-SECOND")
    rate = snap_rate(setting(stated, "its SAMPLES-PER-SECOND")) if stated else NOMINAL_RATE
    radians = 1.0 if ":RADIANS" in keywords else math.pi / 180 if ":DEGREES" in keywords else skeleton.radians_per_unit
    rig = Linkage(skeleton.joints, radians)
    notes: list[str] = []
    start = line.start

    def played(blocks: Iterator[np.ndarray]) -> Iterator[Chunk]:
        for rows in blocks:
            for times, positions in rig.play((rows[:, -1] - 1) / rate, rows):
                yield times, positions + skeleton.position

    chunks = played(_FrameParser(text, skeleton, asf.name).read(start, notes))
    skim = played(_FrameParser(text, skeleton, asf.name).skim(start))
    sample = [match.start() for match in _FRAME.finditer(text.head, start, start + 4096)]
    estimate = round((text.size - start) * (len(sample) - 1) / (sample[-1] - start)) if len(sample) > 1 else None
    unit = skeleton.metres_per_unit
    return RawTake("amc", rig.names, rate, chunks, estimate, unit, "y", rig.links, [asf], notes, not stated, skim=skim)


class _FrameParser:
    """Parses frames into rows of the skeleton's channels, with the frame number last."""

    def __init__(self, text: TextFile, skeleton: Skeleton, skeleton_name: str) -> None:
        self.text, self.columns, self.skeleton_name = text, skeleton.columns, skeleton_name
        self.width = sum(map(len, self.columns.values())) + 1
        self.bones: list[str] = []
        """Those that the first frame moves, as every frame then must."""
        self.number = -1.0

    def read(self, start: int, notes: list[str]) -> Iterator[np.ndarray]:
        count, held, body = 0, b"", b""
        for offset, block in self.text.blocks(start, most=CHUNK_VALUES // self.width):
            # A block's last frame may go on in the next one.
            block, offset = held + block, offset - len(held)
            tail = _FRAME.finditer(block, max(0, len(block) - 100 * len(self.columns) - 100))
            starts = [match.start() for match in tail] or [match.start() for match in _FRAME.finditer(block)] or [0]
            body, held = block[: starts[-1]], block[starts[-1] :]
            if len(held) > MAX_LINE:
                raise self.text.error(offset + len(body), f"starts a frame of more than {MAX_LINE >> 20} MB")
            if body:
                rows = self._parse(offset, body)
                count += len(rows)
                yield rows
        cut = self._is_cut(held, body)
        if not cut:
            count += 1
            yield self._carefully(self.text.size - len(held), held)
        notes += frame_count_notes(count, None, cut)
        if still := [bone for bone in self.columns if bone not in self.bones]:
            notes.append(f"The file has no motion for {', '.join(still)}, held at rest.")

    def skim(self, start: int) -> Iterator[np.ndarray]:
        if block := self.text.skim(start, _FRAME.pattern):
            yield self._parse(start, block)

    def _is_cut(self, last: bytes, above: bytes) -> bool:
        words = decode(last).split()
        bones = self.bones or list(self.columns)
        period = 1 + sum(1 + len(self.columns[bone]) for bone in bones)
        if len(words) != period or last[-1:].isspace():
            return len(words) < period
        earlier = decode(above[-(1 << 16) :]).split()[::-period][:-1]
        return number(words[-1]) is None or looks_cut(words[-1], earlier)

    def _parse(self, offset: int, block: bytes) -> np.ndarray:
        """Frames that repeat the first one's layout are read a column at a time."""
        second = _FRAME.search(block, 1)
        first = block[: second.start()] if second else block
        previous = self.number
        self._carefully(offset, first)
        self.number = previous
        rows = self._by_column(first.split(), block)
        if rows is None or not (np.abs(rows) <= MAX_VALUE).all() or (np.diff(rows[:, -1], prepend=previous) <= 0).any():
            return self._carefully(offset, block)
        self.number = rows[-1, -1]
        return rows

    def _by_column(self, layout: list[bytes], block: bytes) -> np.ndarray | None:
        import polars as pl

        try:
            table = pl.read_csv(block.translate(_WORD_A_LINE), has_header=False, quote_char=None, infer_schema=False)
        except pl.exceptions.PolarsError:
            return None
        words, period = table.to_series().drop_nulls(), len(layout)
        if len(words) % period:
            return None
        values = words.cast(pl.Float64, strict=False).to_numpy().reshape(-1, period)
        repeated = (words.slice(period) == words.slice(0, len(words) - period)).to_numpy().reshape(-1, period)
        rows = np.zeros((len(values), self.width))
        rows[:, -1] = values[:, 0]
        place = 1
        while place < period:
            columns = self.columns.get(decode(layout[place]).lower())
            if not columns or not repeated[:, place].all() or place + len(columns) >= period:
                return None
            rows[:, columns.start : columns.stop] = values[:, place + 1 : place + 1 + len(columns)]
            place += 1 + len(columns)
        return rows

    def _carefully(self, offset: int, block: bytes) -> np.ndarray:
        """Line by line, for frames that are laid out unevenly or hold a fault."""
        frames: list[tuple[int, list[float], list[str]]] = []
        for line in lines_of(block):
            at = offset + line.start
            name, *cells = line.text.partition("#")[0].split() or [""]
            if not name:
                continue
            if not frames or _FRAME.fullmatch(line.text.encode()):
                if (value := setting(name, "a frame number")) <= self.number:
                    raise self.text.error(at, f"has frame {name} after {self.number:.0f}, but the numbers must rise")
                self.number = value
                frames.append((at, [0.0] * (self.width - 1) + [value], []))
                continue
            _, row, bones = frames[-1]
            columns = self.columns.get(name.lower(), range(0))
            if len(cells) != len(columns) or not columns:
                fault = f"has {len(cells)} values for {quoted(name)}, where {self.skeleton_name} has {len(columns)}"
                raise self.text.error(at, fault)
            if name.lower() in bones:
                raise self.text.error(at, f"repeats {quoted(name)} within a frame")
            bones.append(name.lower())
            for column, cell in zip(columns, cells, strict=True):
                if (channel := number(cell)) is None:
                    raise self.text.error(at, f"has {quoted(cell)}, not a number")
                row[column] = channel
        for at, _, bones in frames:
            self._check_bones(at, bones)
        return np.array([row for _, row, _ in frames])

    def _check_bones(self, offset: int, bones: list[str]) -> None:
        self.bones = self.bones or bones
        if not bones:
            raise self.text.error(offset, "starts a frame with no bones")
        if odd := set(bones) ^ set(self.bones):
            raise self.text.error(offset, f"starts a frame that differs from the first in the bone {quoted(min(odd))}")
