"""Reading OSC 1.0 packets, with one `struct` call for a message of numbers."""

import struct
from functools import lru_cache
from typing import Any, NamedTuple

DEEPEST_BUNDLE = 8

_BUNDLE = b"#bundle\0"
_NUMBERS = {"f": "f", "d": "d", "i": "i", "h": "q", "t": "Q", "c": "I", "r": "I", "m": "I"}
_CONSTANTS = {"T": True, "F": False, "N": None, "I": float("inf")}
_TAG_ORIGIN = 4_000_000_000 << 32
"""Time tags count from 1900. Counted from 2026, they keep their precision as floats."""


class MalformedError(ValueError):
    """A packet, or a message in it, is not what it should be."""


class Message(NamedTuple):
    address: str
    arguments: tuple[Any, ...]
    stamp: float | None = None
    """Its bundle's time tag, in seconds from an arbitrary start."""


def require_numbers(arguments: tuple[Any, ...]) -> float:
    """Their sum, which is the quickest way to find that all of them are numbers."""
    try:
        return float(sum(arguments))
    except TypeError:
        raise MalformedError("arguments must be numbers") from None


def parse(packet: bytes, stamp: float | None = None, depth: int = 0) -> list[Message]:
    """The messages of a packet, in order. Arrays are flattened."""
    try:
        if not packet.startswith(_BUNDLE):
            return [_message(packet, stamp)]
        if depth >= DEEPEST_BUNDLE:
            raise MalformedError("bundles are nested too deeply")
        (tag,) = struct.unpack_from(">Q", packet, 8)
        if tag > 1:  # 1 means "immediately".
            stamp = (tag - _TAG_ORIGIN) / (1 << 32)
        messages, at = [], 16
        while at < len(packet):
            element, at = _sized(packet, at)
            messages += parse(element, stamp, depth + 1)
        return messages
    except (ValueError, struct.error) as error:
        raise MalformedError(str(error)) from None


def _message(packet: bytes, stamp: float | None) -> Message:
    address, at = _text(packet, 0)
    if not address.startswith("/"):
        raise MalformedError("an address starts with a slash")
    if at >= len(packet):
        return Message(address, (), stamp)
    tags, at = _text(packet, at)
    if numbers := _numbers(tags):
        return Message(address, numbers.unpack_from(packet, at), stamp)
    arguments: list[Any] = []
    for tag in tags[1:]:
        value: Any
        if tag in _NUMBERS:
            (value,) = struct.unpack_from(">" + _NUMBERS[tag], packet, at)
            at += 8 if tag in "dht" else 4
        elif tag in "sS":
            value, at = _text(packet, at)
        elif tag == "b":
            value, at = _sized(packet, at)
        elif tag in _CONSTANTS:
            value = _CONSTANTS[tag]
        elif tag in "[]":
            continue
        else:
            raise MalformedError(f"unknown type tag {tag!r}")
        arguments.append(value)
    return Message(address, tuple(arguments), stamp)


@lru_cache(32)
def _numbers(tags: str) -> struct.Struct | None:
    if not tags.startswith(","):
        raise MalformedError("type tags start with a comma")
    return struct.Struct(">" + "".join(map(_NUMBERS.__getitem__, tags[1:]))) if _NUMBERS.keys() >= {*tags[1:]} else None


def _text(packet: bytes, at: int) -> tuple[str, int]:
    end = packet.index(0, at)
    return packet[at:end].decode(errors="replace"), (end + 4) & ~3


def _sized(packet: bytes, at: int) -> tuple[bytes, int]:
    end = at + 4 + struct.unpack_from(">I", packet, at)[0]
    if end > len(packet):
        raise MalformedError("an element is cut short")
    return packet[at + 4 : end], (end + 3) & ~3
