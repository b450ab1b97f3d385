"""Looking at a whole take before it is played, without holding or parsing all of a long one."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import numpy as np

from ...runtime.errors import KinepatchError
from .raw import Chunk, RawTake

SAMPLE_FRAMES = 256
_HELD_BYTES = 8 << 20
_LONGEST_WAIT = 36_000
"""Frames without any data that are passed over in search of some."""


class Survey(NamedTuple):
    chunks: Iterator[Chunk]
    """All of the take, still to be played."""
    start: np.ndarray
    """Its first frames."""
    sample: np.ndarray
    """Frames with data, from all over it."""


def survey(raw: RawTake) -> Survey:
    held: list[Chunk] = []
    seen: list[np.ndarray] = []
    for chunk in raw.chunks:
        held.append(chunk)
        seen.append(_spread(chunk[1]))
        waiting = not any(map(len, seen)) and sum(len(times) for times, _ in held) < _LONGEST_WAIT
        if sum(positions.nbytes for _, positions in held) > _HELD_BYTES and not waiting:
            # Playing meets the same fault, or an earlier one, and reports it.
            with suppress(KinepatchError):
                if skimmed := [_spread(positions) for _, positions in raw.skim]:
                    seen = [np.concatenate(seen)[:: SAMPLE_FRAMES // 8], *skimmed]
            break
    start, sample = held[0][1][:SAMPLE_FRAMES].copy(), _spread(np.concatenate(seen))
    return Survey(chain(_drained(held), raw.chunks), start, sample if len(sample) else start[:1].copy())


def _spread(positions: np.ndarray) -> np.ndarray:
    """Frames with data, at even steps. Those that are all NaN or all 0 have none."""
    filled = np.flatnonzero((np.abs(positions[..., 0]) + np.abs(positions[..., 1]) > 0).any(axis=1))
    return positions[filled[np.linspace(0, len(filled) - 1, min(len(filled), SAMPLE_FRAMES)).astype(int)]]


def _drained(held: list[Chunk]) -> Iterator[Chunk]:
    while held:
        yield held.pop(0)
