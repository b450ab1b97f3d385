"""Units as products of powers, so that they follow the arithmetic. An empty unit is a plain number, or unknown."""

import re
from collections import Counter
from functools import lru_cache

from ...runtime.errors import KinepatchError

_RAISED = {"²": 2.0, "³": 3.0, "⁴": 4.0}
_DERIVED = {"J": "kg·m²/s²", "N": "kg·m/s²", "W": "kg·m²/s³", "Hz": "1/s"}
_FACTOR = re.compile(r"([^·()^²³⁴]+)(?:([²³⁴])|\^(\d+(?:\.\d+)?))?")


def _powers(unit: str) -> Counter[str]:
    found = Counter[str]()
    for place, part in enumerate(unit.split("/")):
        for symbol, raised, written in _FACTOR.findall(part):
            power = (_RAISED[raised] if raised else float(written or 1)) * (-1 if place else 1)
            inner = _powers(_DERIVED[symbol]) if symbol in _DERIVED else {} if symbol == "1" else {symbol: 1}
            found.update({name: power * each for name, each in inner.items()})
    return found


def _written(powers: dict[str, float]) -> str:
    signs = {power: sign for sign, power in _RAISED.items()} | {1.0: ""}
    factors = {name: name + signs.get(abs(power), f"^{abs(power):g}") for name, power in sorted(powers.items())}
    above = [text for name, text in factors.items() if powers[name] > 0]
    below = [text for name, text in factors.items() if powers[name] < 0]
    if not below:
        return "·".join(above)
    return f"{'·'.join(above) or 1}/{below[0] if len(below) == 1 else '(' + '·'.join(below) + ')'}"


@lru_cache(256)
def product(first: str, second: str, power: float = 1.0) -> str:
    """The unit of one quantity times a power of another."""
    if not second:
        return first
    ours, theirs = _powers(first), _powers(second)
    return _written({name: ours[name] + power * theirs[name] for name in {*ours, *theirs}})


def common(first: str, second: str) -> str:
    """The unit of a sum or a comparison of two quantities."""
    if first and second and product(first, second, -1):
        raise KinepatchError(f"its inputs are in {first} and {second}, which cannot be added or compared.")
    return first or second
