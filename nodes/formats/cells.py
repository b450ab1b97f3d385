"""The compiled scan of a table's plain rows. It stops at any other row, and leaves that to its caller."""

# ruff: noqa: SIM109 (numba compiles `in` to a loop)

from fractions import Fraction

import numpy as np

from ..kernels.compiled import kernel
from .limits import MAX_VALUE

SPACES = 32
"""As a separator it stands for any run of spaces and tabs."""
SKIPPED = -1
SPAN = 1 << 24
"""A label is stored as its offset times this, plus its length."""
MAX_LABELS = 1 << 13

_TAB, _LF, _CR, _QUOTE, _PLUS, _MINUS, _ZERO, _NINE, _A, _E, _N = b'\t\n\r"+-09aen'
_LOWER = 32
_FULL = 10**17
_EXACT, _LEAST = 22, -80
"""The largest power of ten that a float holds exactly, and the smallest that is scanned."""
_POWERS = np.array([float(Fraction(10) ** power) for power in range(_LEAST, _EXACT + 1)])
_POWER_ERRORS = np.array([float(Fraction(10) ** power - Fraction(near)) for power, near in enumerate(_POWERS, _LEAST)])


@kernel()
def _halves(value: float) -> tuple[float, float]:
    spread = value * (2.0**27 + 1)
    high = spread - (spread - value)
    return high, value - high


@kernel()
def _scaled(digits: int, fraction: float, power: int) -> float:
    """(digits + fraction) * 10 ** power, to twice a float's precision (Dekker 1971), so that it is rounded once."""
    whole, scale = float(digits), _POWERS[power - _LEAST]
    product = whole * scale
    (a, b), (c, d) = _halves(whole), _halves(scale)
    error = a * c - product + a * d + b * c + b * d
    return float(product + (error + whole * _POWER_ERRORS[power - _LEAST] + (digits - int(whole) + fraction) * scale))


@kernel(forceinline=True)
def _number(data: np.ndarray, at: int, mark: int) -> tuple[float, int]:
    """The number that starts here, and its end. Where none does, NaN and the same offset."""
    start, sign = at, data[at]
    at += (sign == _MINUS) | (sign == _PLUS)
    first, point, digits, power, fraction, weight = at, -1, 0, 0, 0.0, 1.0
    while True:
        byte = data[np.uint64(at)]
        if _ZERO <= byte <= _NINE:
            if digits < _FULL:
                digits = digits * 10 + (byte - _ZERO)
            else:
                weight, power = weight / 10, power + 1
                fraction += weight * (byte - _ZERO)
        elif byte == mark and point < 0:
            point = at
        else:
            break
        at += 1
    if at - first == (point >= 0):
        named = at == first and byte | _LOWER == _N and data[at + 1] | _LOWER == _A and data[at + 2] | _LOWER == _N
        return np.nan, at + 3 if named and sign != _PLUS else start
    if point >= 0:
        power -= at - point - 1
    if byte | _LOWER == _E:
        direction = -1 if data[at + 1] == _MINUS else 1
        at += 1 + (direction < 0 or data[at + 1] == _PLUS)
        first, exponent = at, 0
        while _ZERO <= data[at] <= _NINE and at < first + 4:
            exponent, at = exponent * 10 + (data[at] - _ZERO), at + 1
        if at == first:
            return np.nan, start
        power += direction * exponent
    if digits < 2**53 and -_EXACT <= power <= 0:
        value = digits / _POWERS[np.uint64(-power - _LEAST)]
    else:
        value = _scaled(digits, fraction, power) if _LEAST <= power <= _EXACT else np.inf
    return (value * (1 - 2 * (sign == _MINUS)), at) if value <= MAX_VALUE else (np.nan, start)


@kernel()
def count_breaks(data: np.ndarray) -> int:
    """How many lines hold anything."""
    count = 0
    for at in range(len(data) - 1):
        byte, after = data[at], data[at + 1]
        count += ((after == _LF) | (after == _CR)) & (byte != _LF) & (byte != _CR)
    return count


@kernel()
def scan(
    data: np.ndarray, at: int, form: tuple[int, int, int], slots: np.ndarray, rows: np.ndarray, row: int, time: float
) -> tuple[int, int]:
    """Fill `rows` from `row` on. Returns the offset of the first line that is not plain, and the rows now filled.

    `data` ends with a line break. `form` is the separator, the decimal mark and the first slot that holds a label.
    `slots` has each cell's column in `rows`. The first of these must rise from `time`, unless that is NaN.
    """
    separator, mark, first_label = form
    pad = _TAB if separator == SPACES else SPACES
    while at < len(data):
        if data[at] == _LF or data[at] == _CR:
            at += 1
            continue
        line, cell = at, 0
        if row == len(rows):
            return line, row
        while True:
            byte = data[np.uint64(at)]
            while byte == SPACES or byte == pad:
                at += 1
                byte = data[np.uint64(at)]
            if separator == SPACES and (byte == _LF or byte == _CR):
                break
            in_quotes = byte == _QUOTE and separator != SPACES
            at += in_quotes
            if cell < len(slots):
                slot = slots[np.uint64(cell)]
                if 0 <= slot < first_label:
                    value, at = _number(data, at, mark if in_quotes or mark != separator else -1)
                    rows[np.uint64(row), np.uint64(slot)] = value
                else:
                    start, end = at, _QUOTE if in_quotes else separator
                    byte = data[np.uint64(at)]
                    while byte != end and byte >= SPACES and byte != _QUOTE:
                        at += 1
                        byte = data[np.uint64(at)]
                    if slot != SKIPPED:
                        rows[row, slot] = start * SPAN + (at - start)
            if in_quotes:
                if data[at] != _QUOTE:
                    return line, row
                at += 1
            while separator != SPACES and data[np.uint64(at)] == SPACES:
                at += 1
            cell, byte = cell + 1, data[np.uint64(at)]
            if byte == _LF or byte == _CR:
                break
            if byte != separator and byte != pad:
                return line, row
            at += 1
        if cell < len(slots) or not (np.isnan(time) or rows[row, 0] > time):
            return line, row
        time = time if np.isnan(time) else rows[row, 0]
        row += 1
    return at, row


@kernel()
def number_labels(data: np.ndarray, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the different labels as they come: each span's number, and each number's span. Stops at MAX_LABELS."""
    numbers, distinct, count = np.zeros(len(spans), np.int64), np.empty(MAX_LABELS, np.int64), 0
    table = np.full(2 * MAX_LABELS, -1, np.int16)
    for row in range(len(spans)):
        start, length, place = spans[row] // SPAN, spans[row] % SPAN, 0
        for at in range(start, start + length):
            place = place * 131 + data[np.uint64(at)]
        place %= 2 * MAX_LABELS
        while table[place] >= 0:
            known = table[place]
            other, same = distinct[known] // SPAN, distinct[known] % SPAN == length
            for at in range(length if same else 0):
                same &= data[np.uint64(start + at)] == data[np.uint64(other + at)]
            if same:
                break
            place = (place + 1) % (2 * MAX_LABELS)
        if table[place] < 0:
            table[place], distinct[count] = count, spans[row]
            count += 1
            if count == MAX_LABELS:
                break
        numbers[row] = table[place]
    return numbers, distinct[:count]
