"""Soft ellipses of light, added up into pixels.

A light is a row of eight numbers: its centre (x, y), how far it stretches (x, y), its radius, and red, green and blue.
"""

import colorsys

import numpy as np
from numpy.typing import ArrayLike

from ...nodes.kernels.compiled import kernel

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""

_CELL = 8
"""Wide lights are added up on a grid of this many pixels, which is then enlarged."""
_WIDE = 2.0 * _CELL
_FAINT = 0.004
_NOISE_ROWS = 16


def lights(centres: np.ndarray, stretch: ArrayLike, radius: ArrayLike, colours: ArrayLike) -> np.ndarray:
    """A light for each of the centres (..., 2). The other arguments are broadcast."""
    rows = np.empty((*centres.shape[:-1], 8))
    rows[..., :2], rows[..., 2:4], rows[..., 4], rows[..., 5:] = centres, stretch, radius, colours
    return rows.reshape(-1, 8)


def colour(hue: float, saturation: float) -> np.ndarray:
    return np.array(colorsys.hsv_to_rgb(hue / 360 % 1, saturation, 1.0))


class LightFilm:
    """A picture that is exposed anew for each frame. `pixels` is (height, width) of 0xFFRRGGBB."""

    def __init__(self, width: int, height: int) -> None:
        self.pixels = np.full((height, width), 0xFF000000, np.uint32)
        self._haze = np.zeros((height // _CELL + 2, width // _CELL + 2, 3), np.float32)
        # Without noise, a dim haze shows rings on a projector.
        self._noise = np.random.default_rng(0).uniform(0, 0.99, (_NOISE_ROWS, width)).astype(np.float32)
        self._lit: list[Box] = []

    def expose(self, rows: np.ndarray) -> Box:
        """Show these lights, measured in pixels, and no others. Returns the box that has changed."""
        height, width = self.pixels.shape
        earlier, lit = self._lit, _gather_haze(rows, self._haze, width, height)
        self._lit = [lit] if lit[0] < lit[2] and lit[1] < lit[3] else []
        if not (boxes := earlier + self._lit):
            return 0, 0, 0, 0
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        box = min(lefts), min(tops), max(rights), max(bottoms)
        _enlarge_haze(self._haze, self._noise, self.pixels, *box)
        _add_fine(rows, self.pixels)
        return box


@kernel(inline="always")
def _shows(rows: np.ndarray, light: int) -> bool:
    """False also for a light with a missing number."""
    size = abs(rows[light, 0]) + abs(rows[light, 1]) + abs(rows[light, 2]) + abs(rows[light, 3]) + abs(rows[light, 4])
    return bool(size < 1e6 and rows[light, 5] + rows[light, 6] + rows[light, 7] > _FAINT)


@kernel(inline="always")
def _ellipse(rows: np.ndarray, light: int, scale: float) -> tuple[float, float, float, float, float]:
    """Centre, half its height, the slant of its rows' middles, and half its middle row's length."""
    along, down, radius = rows[light, 2] * scale, rows[light, 3] * scale, max(rows[light, 4] * scale, 1.2)
    high = down * down + radius * radius
    slant = along * down / high
    half = np.sqrt(along * along + radius * radius - slant * along * down)
    return rows[light, 0] * scale, rows[light, 1] * scale, np.sqrt(high), slant, half


@kernel(inline="always")
def _within(middle: float, half: float, size: int) -> range:
    """Unsigned, which spares the test for an index from the end."""
    return range(np.uint32(max(0, int(middle - half + 1))), np.uint32(max(0, min(size, int(middle + half + 1)))))


@kernel()
def _gather_haze(rows: np.ndarray, haze: np.ndarray, width: int, height: int) -> Box:
    """Add up the wide lights. Returns the box round all lights."""
    haze.fill(0)
    left, top, right, bottom = width, height, 0, 0
    for light in range(len(rows)):
        if not _shows(rows, light):
            continue
        x, y, margin = rows[light, 0], rows[light, 1], rows[light, 4] + _CELL + 1
        wide, high = abs(rows[light, 2]) + margin, abs(rows[light, 3]) + margin
        left, right = min(left, int(x - wide)), max(right, int(x + wide))
        top, bottom = min(top, int(y - high)), max(bottom, int(y + high))
        if rows[light, 4] < _WIDE:
            continue
        x, y, high, slant, half = _ellipse(rows, light, 1 / _CELL)
        red, green, blue, narrow = rows[light, 5], rows[light, 6], rows[light, 7], 1 / half
        for row in _within(y, high, len(haze)):
            middle, room = x + slant * (row - y), max(0.0, 1 - ((row - y) / high) ** 2)
            for column in _within(middle, half * np.sqrt(room), haze.shape[1]):
                weight = (room - ((column - middle) * narrow) ** 2) ** 4
                haze[row, column, 0] += weight * red
                haze[row, column, 1] += weight * green
                haze[row, column, 2] += weight * blue
    return max(left, 0), max(top, 0), min(right, width), min(bottom, height)


@kernel()
def _widen(cells: np.ndarray, into: np.ndarray) -> tuple[int, int]:
    """One row of the grid at full width, in levels that near 255 and never clip. Returns the pixels that are lit."""
    into.fill(0)
    first, last = len(cells), 0
    for cell in range(len(cells)):
        if max(cells[cell, 0], cells[cell, 1], cells[cell, 2]) > _FAINT / 8:
            first, last = min(first, max(cell - 1, 0)), min(cell + 1, len(cells) - 1)
    for channel in range(3):
        start = np.float32(0)
        for cell in range(first, last + 1):
            level = cells[cell, channel]
            end = np.float32(255) * level / np.sqrt(np.float32(1) + level * level)
            for step in range(_CELL if cell > first else 0):
                into[channel, np.uint64((cell - 1) * _CELL + step)] = start + (end - start) * np.float32(step / _CELL)
            start = end
    return first * _CELL, last * _CELL


@kernel()
def _enlarge_haze(
    haze: np.ndarray, noise: np.ndarray, pixels: np.ndarray, left: int, top: int, right: int, bottom: int
) -> None:
    above = np.empty((3, haze.shape[1] * _CELL), np.float32)
    below = np.empty_like(above)
    upper = lower = _widen(haze[top // _CELL], below)
    for row in range(top, bottom):
        if row == top or row % _CELL == 0:
            above, below, upper = below, above, lower
            lower = _widen(haze[row // _CELL + 1], below)
        near, far = np.float32(1 - row % _CELL / _CELL), np.float32(row % _CELL / _CELL)
        line, grain = pixels[row], noise[row % _NOISE_ROWS]
        line[left:right].fill(0xFF000000)
        for x in range(np.uint64(max(left, min(upper[0], lower[0]))), np.uint64(min(right, max(upper[1], lower[1])))):
            red = np.int32(near * above[0, x] + far * below[0, x] + grain[x])
            green = np.int32(near * above[1, x] + far * below[1, x] + grain[x])
            blue = np.int32(near * above[2, x] + far * below[2, x] + grain[x])
            line[x] = 0xFF000000 | red << 16 | green << 8 | blue


@kernel()
def _add_fine(rows: np.ndarray, pixels: np.ndarray) -> None:
    height, width = pixels.shape
    for light in range(len(rows)):
        if rows[light, 4] >= _WIDE or not _shows(rows, light):
            continue
        x, y, high, slant, half = _ellipse(rows, light, 1.0)
        red, green, blue = 255 * rows[light, 5], 255 * rows[light, 6], 255 * rows[light, 7]
        packed = int(min(red, 2047)) << 42 | int(min(green, 2047)) << 21 | int(min(blue, 2047))
        narrow, low = 1 / half, 1 / high
        for row in _within(y, high, height):
            middle, room = x + slant * (row - y), max(0.0, 1 - ((row - y) * low) ** 2)
            for column in _within(middle, half * np.sqrt(room), width):
                # One product weighs all three colours, in 256ths.
                added = packed * int(256 * (room - ((column - middle) * narrow) ** 2) ** 2)
                old = int(pixels[row, column])
                pixels[row, column] = (
                    0xFF000000
                    | min(255, (old >> 16 & 255) + (added >> 50)) << 16
                    | min(255, (old >> 8 & 255) + (added >> 29 & 4095)) << 8
                    | min(255, (old & 255) + (added >> 8 & 4095))
                )
