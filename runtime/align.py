"""Lining a node's other inputs up on the times of its first."""

from collections.abc import Iterator, Sequence
from math import inf

import numpy as np

from .blocks import Block

Key = tuple[str, str]
"""A recording's name and a performer."""

_SAME_TIME = 1e-9
_SHARED = ("", "")


def stream_key(block: Block) -> Key:
    return block.header.recording.name, block.header.performer


class Aligner:
    """Pairs each item of the first input with the latest item, at or before its time, of each other input.

    An item waits until the others have caught up with it. Before another input's first item, that input is missing.
    """

    def __init__(self, wired: Sequence[bool]) -> None:
        self._wired = wired
        self._waiting: list[dict[Key, list[Block]]] = [{} for _ in wired]
        self._released: dict[Key, float] = {}

    def emptied(self) -> "Aligner":
        return Aligner(self._wired)

    def add(self, index: int, block: Block) -> None:
        key = _SHARED if index and block.header.recording.shared else stream_key(block)
        held = self._waiting[index].setdefault(key, [])
        if held and held[0].header is not block.header and _form(held[0]) != _form(block):
            held.clear()  # A live stream has changed, and the old items cannot be joined to the new.
        held.append(block)

    def ready(self, overdue: float = -inf) -> Iterator[list[Block | None]]:
        """The lined-up inputs that can be given now. Items up to the time `overdue` wait no longer."""
        for key, held in self._waiting[0].items():
            if not held:
                continue
            others = [streams.get(key) or streams.get(_SHARED) for streams in self._waiting[1:]]
            until = inf
            for index, blocks in enumerate(others, 1):
                if self._wired[index]:
                    until = min(until, blocks[-1].times[-1] if blocks else -inf)
            until = max(overdue, until) + _SAME_TIME
            if held[0].times[0] > until:
                continue
            first = _merged(held)
            count = len(first.times) if until >= first.times[-1] else int(np.searchsorted(first.times, until, "right"))
            held[:] = [first[count:]] if count < len(first.times) else []
            first = first[:count] if held else first
            for blocks in others:
                # What precedes a block that begins in time is not needed, and so need not be joined to it.
                if blocks and blocks[-1].times[0] <= first.times[0] and not blocks[-1].header.recording.shared:
                    del blocks[:-1]
            lined_up = [_at_times(_merged(blocks), first.times) if blocks else None for blocks in others]
            self._forget(key, first.times[-1])
            yield [first, *lined_up]

    def _forget(self, key: Key, time: float) -> None:
        """Drop what no later item can be paired with."""
        self._released[key] = time
        for streams in self._waiting[1:]:
            if blocks := streams.get(key):
                _drop_before(blocks, time)
            if blocks := streams.get(_SHARED):
                _drop_before(blocks, min(self._released.get(other, -inf) for other in self._waiting[0]))


def _drop_before(blocks: list[Block], time: float) -> None:
    if len((block := _merged(blocks)).times) > 1:
        blocks[0] = block[max(0, int(np.searchsorted(block.times, time, "right")) - 1) :]


def _form(block: Block) -> tuple[object, ...]:
    return type(block), block.header.rate, block.header.layout.names


def _merged(blocks: list[Block]) -> Block:
    if len(blocks) > 1:
        blocks[:] = [blocks[0].join(blocks)]
    return blocks[0]


def _at_times(block: Block, times: np.ndarray) -> Block:
    if len(block.times) == len(times) == 1 and block.times[0] == times[0]:
        return block
    rows = np.searchsorted(block.times, times + _SAME_TIME, "right") - 1
    if rows[0] >= 0 and np.array_equal(block.times[rows[0] : rows[0] + len(times)], times):
        return block[rows[0] : rows[0] + len(times)]
    early = int(np.searchsorted(rows, 0))
    found = block[rows[early:]].with_arrays({"times": times[early:]})
    return block.join([block.blank(times[:early]), found]) if early else found
