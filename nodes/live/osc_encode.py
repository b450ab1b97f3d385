"""Frames as OSC datagrams. The addresses are encoded once, so that a frame only fills in its numbers."""

import re
import struct
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from pythonosc.parsing.osc_types import write_string

from ...runtime.blocks import Block
from ...runtime.errors import KinepatchError
from ..kernels.compiled import kernel, kernel_input
from ..ports import Motion, Signals
from ..signal.channels import channels, matches
from .origin_signals import INDEX, NAME, TRACKING, joint_names, when_lost

MOST_BYTES = 1196
"""A datagram of this size is not split on any usual network."""
AT_ONCE = struct.pack(">Q", 1)
_BUNDLE = b"#bundle\0"
_ROOM = MOST_BYTES - len(_BUNDLE + AT_ONCE)
_POSE = "pose"
_LONGEST_TEXT = 200
_LARGEST = 2.0**31 - 128
"""The largest float32 that an int32 holds too."""
_NTP_TO_UNIX = 2_208_988_800
_RESERVED = re.compile(r"[^!-~]|[#*,?\[\]{}]")
_RULE = re.compile(r"\s*/?([^=*]*?)(\*?)\s*=\s*(/[^=*]*?)\2\s*")


def time_tag(unix_seconds: float) -> bytes:
    return struct.pack(">Q", round((unix_seconds + _NTP_TO_UNIX) * 2**32) % 2**64)


class Addresses:
    """Gives a channel its address, or None if it is not to be sent."""

    def __init__(self, only: Sequence[str] = (), rename: Sequence[str] = ()) -> None:
        self._only, self._rules = only, []
        for rule in rename:
            match = _RULE.fullmatch(rule)
            if not match or _RESERVED.search(match[3]) or len(match[3]) > _LONGEST_TEXT:
                raise KinepatchError(
                    f"'{rule}' is not a way to rename. Write /origin/strength=/isadora/1 or /weight/*=/level/*, "
                    "with no spaces in an address."
                )
            self._rules.append(("/" + match[1], bool(match[2]), match[3]))

    def of(self, performer: str, channel: str) -> str | None:
        name = f"/{_RESERVED.sub('_', performer)}" if performer else ""
        address = f"/{_RESERVED.sub('_', channel)}"
        before, after = ("", name) if channel == _POSE else (name, "")  # osc_in takes /pose/2.
        own = before + address + after
        if not (matches(address, self._only) or matches(own, self._only)):
            return None
        for old, open_ended, new in self._rules:
            # A rule that names the performer gives the whole address. Any other keeps the performers apart.
            for start, whole, end in ((before, address, after), ("", own, "")):
                if whole == old or (open_ended and whole.startswith(old)):
                    return start + new + whole[len(old) :] + end
        return own


def _element(address: str, tags: str, arguments: bytes) -> bytes:
    """A message, with its size in front as a bundle wants it."""
    message = write_string(address) + write_string("," + tags) + arguments
    if len(message) + 4 > _ROOM:
        raise KinepatchError(
            f"the message {address[:40]} would be longer than {MOST_BYTES} bytes. For many points, put a joint_reducer "
            "before this node, or set 'motion' to coordinates."
        )
    return struct.pack(">i", len(message)) + message


@lru_cache(maxsize=4096)
def _text_element(address: str, text: str) -> bytes:
    return _element(address, "s", write_string(text[:_LONGEST_TEXT].replace("\0", "")))


def whole_number(address: str, value: int) -> bytes:
    return _element(address, "i", struct.pack(">i", value))


def datagrams(parts: Sequence[bytes], tag: bytes | None) -> list[bytes]:
    """Bundles with this time tag, or with None a plain message for each part."""
    if tag is None:
        return [part[4:] for part in parts]
    bundles: list[bytes] = []
    for part in parts:
        if not bundles or len(bundles[-1]) + len(part) > MOST_BYTES:
            bundles.append(_BUNDLE + tag)
        bundles[-1] += part
    return bundles


class Style(NamedTuple):
    pose: bool
    """Whether positions go in one message."""
    bundled: bool
    keeps_nan: bool


class _Numbers(NamedTuple):
    """Where the numbers of one field go."""

    port: str
    field: str
    places: np.ndarray
    """Rows of a column, its first byte, and whether it is sent as a whole number."""


@kernel()
def _fill(values: np.ndarray, places: np.ndarray, keeps_nan: bool, message: np.ndarray) -> None:
    """Write numbers as big-endian words of 32 bits."""
    for place in range(len(places)):
        column, first, whole = places[place]
        if column >= len(values):
            raise IndexError("a frame has fewer numbers than the first one had")
        value = values[column]
        if value == value:
            value = min(_LARGEST, max(-_LARGEST, value))
        elif whole or not keeps_nan:
            value = 0.0
        word = np.int32(value) if whole else np.float32(value).view(np.int32)
        for byte in range(4):
            message[first + byte] = (word >> (24 - 8 * byte)) & 0xFF


def warm_encoder() -> None:
    """Load the kernel before the first frame."""
    _fill(kernel_input([0.0]), np.zeros((1, 3), np.int64), False, np.empty(4, np.uint8))


class FrameEncoder:
    """Encodes the frames of one performer's inputs, for as long as they keep their channels."""

    def __init__(self, inputs: Mapping[str, Block], address: Callable[[str], str | None], style: Style) -> None:
        self._template = bytearray()
        self._spans: list[list[int]] = []
        self._style = style
        self._texts: list[tuple[str, str, int, str]] = []
        self._origin_names: list[tuple[str, int, list[bytes]]] = []
        self._lost: list[bytes] = []
        self._numbers: list[_Numbers] = []
        self.heartbeat = address(TRACKING) if any(TRACKING in block.names for block in inputs.values()) else None
        taken: set[str] = set()
        for port, block in inputs.items():
            fields = {"values": [_POSE]} if style.pose and isinstance(block, Motion) else channels(block)
            names = {name for field in fields.values() for name in field}
            prefix = f"{port}/" if names & taken else ""
            taken |= names
            for field, titles in fields.items():
                self._add_field(port, block, field, titles, [address(prefix + title) for title in titles])
            if isinstance(block, Signals):
                self._add_origin(port, block.names, address, prefix)
        self._bytes = np.frombuffer(self._template, np.uint8)

    def _add_field(self, port: str, block: Block, field: str, titles: list[str], addresses: list[str | None]) -> None:
        array = getattr(block, field)
        width = array[0].size // max(1, len(titles))
        places: list[tuple[int, int, bool]] = []
        for column, (title, address) in enumerate(zip(titles, addresses, strict=True)):
            if address and array.dtype.kind in "UO":
                self._texts.append((port, field, column, address))
            elif address:
                tag = "i" if array.dtype.kind in "iub" or title in (INDEX, TRACKING) else "f"
                self._append(_element(address, tag * width, bytes(4 * width)))
                first = len(self._template) - 4 * width
                places += [(column * width + step, first + 4 * step, tag == "i") for step in range(width)]
        if places:
            self._numbers.append(_Numbers(port, field, np.array(places, np.int64)))

    def _append(self, element: bytes) -> None:
        start = len(self._template)
        self._template += element
        if self._style.bundled and self._spans and len(self._template) - self._spans[-1][0] <= _ROOM:
            self._spans[-1][1] = len(self._template)
        else:
            self._spans.append([start, len(self._template)])

    def _add_origin(self, port: str, names: Sequence[str], address: Callable[[str], str | None], prefix: str) -> None:
        if INDEX in names and (target := address(prefix + NAME)):
            elements = [_text_element(target, joint) for joint in (*joint_names(names), "")]
            self._origin_names.append((port, names.index(INDEX), elements))
            self._lost.append(elements[-1])
        for name, value in when_lost(names).items():
            if target := address(prefix + name):
                whole = name in (INDEX, TRACKING)
                self._lost.append(
                    whole_number(target, value) if whole else _element(target, "f", struct.pack(">f", value))
                )

    def frame(self, inputs: Mapping[str, Block], row: int) -> list[bytes]:
        """The parts of one frame, for `datagrams`."""
        parts = [
            _text_element(address, str(getattr(inputs[port], field)[row : row + 1].flat[column] or ""))
            for port, field, column, address in self._texts
        ]
        for port, column, elements in self._origin_names:
            index = inputs[port].values[row, column]  # type: ignore[attr-defined]
            parts.append(elements[int(index) if 0 <= index < len(elements) else -1])
        for port, field, places in self._numbers:
            values = kernel_input(getattr(inputs[port], field)[row].ravel())
            _fill(values, places, self._style.keeps_nan, self._bytes)
        filled = bytes(self._template)
        return parts + [filled[start:stop] for start, stop in self._spans]

    def lost(self) -> list[bytes]:
        """The parts that say that there is no origin and no dancer."""
        return self._lost
