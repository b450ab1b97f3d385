"""Any block as a flat list of named channels, such as `head/x` or `origin/strength`."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import product
from math import prod

from ...runtime.blocks import Block
from ...runtime.errors import KinepatchError, suggestion

MOST_CHANNELS = 10_000
_MAIN_FIELDS = ("values", "labels")
"""Their channels go by the joints' names alone."""


def field_channels(block: Block, field: str) -> list[str]:
    """A name for each number in a row of this field, in the order of a flattened row."""
    shape = getattr(block, field).shape[1:]
    if prod(shape) > MOST_CHANNELS:
        raise KinepatchError(f"its input has {prod(shape):,} values at a time, and the limit is {MOST_CHANNELS:,}.")
    axes: list[Sequence[str]] = [[str(place + 1) for place in range(size)] for size in shape]
    by_joint = shape[:1] == (len(block.names),)
    if by_joint:
        axes[0] = block.names
    if by_joint and len(shape) == 2:
        axes[1] = "xyz"[: shape[1]] if shape[1] <= 3 else block.names if shape[1] == shape[0] else axes[1]
    if not (by_joint and field in _MAIN_FIELDS):
        axes.insert(0, [field])
    return ["/".join(parts) for parts in product(*axes)]


def channels(block: Block) -> dict[str, list[str]]:
    """The channels of every field but the times."""
    return {field: field_channels(block, field) for field in block.arrays() if field != "times"}


def matches(name: str, patterns: Sequence[str]) -> bool:
    """Whether a name fits any pattern, in which * stands for anything. No patterns at all let every name through."""
    return not patterns or any(fnmatchcase(name.lstrip("/"), pattern.lstrip("/")) for pattern in patterns)


def matching(names: Sequence[str], patterns: Sequence[str]) -> list[int]:
    """The places of the names that fit. A pattern that fits none is taken for a mistake."""
    for pattern in patterns:
        if not any(matches(name, [pattern]) for name in names):
            raise KinepatchError(f"its input has no channel '{pattern}'.{suggestion(pattern, names)}")
    return [place for place, name in enumerate(names) if matches(name, patterns)]
