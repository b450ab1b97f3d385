"""Which stimuli a participant sees, and where each condition's video stands."""

import hmac
import math
import random
from collections.abc import Sequence
from typing import NamedTuple


class Trial(NamedTuple):
    stimulus: str
    order: tuple[str, ...]  # the conditions, by position on the page


def latin_row(row: int, stimuli: int, length: int) -> list[int]:
    """The first `length` cells of a row of a cyclic Latin square with `stimuli` rows.

    Each row starts where the last one stopped, so that however many people take part, no stimulus is
    given out twice more than another. When the starts come full circle, they move on by one.
    """
    circle = stimuli // math.gcd(stimuli, length)
    start = row * length + row // circle
    return [(start + column) % stimuli for column in range(length)]


def assign(number: int, stimuli: Sequence[str], conditions: Sequence[str], length: int, secret: str) -> list[Trial]:
    """The trials of the participant who signs up after `number` others."""
    square, row = divmod(number, len(stimuli))
    # Each square has its own shuffle, so that a stimulus does not always follow the same one.
    shuffled = sorted(stimuli, key=lambda name: hmac.digest(secret.encode(), f"{square} {name}".encode(), "sha256"))
    return [
        Trial(shuffled[cell], tuple(random.SystemRandom().sample(conditions, len(conditions))))
        for cell in latin_row(row, len(stimuli), min(length, len(stimuli)))
    ]
