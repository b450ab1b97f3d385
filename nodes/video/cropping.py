"""Cutting a turned square out of a decoded frame. Only its pixels are converted to RGB, never the whole frame."""

import re
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..kernels.compiled import kernel

if TYPE_CHECKING:
    import av

_PLANAR = re.compile(r"yuvj?4[24][024]p(?:1[02]le)?")
_LUMA_WEIGHTS = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593), 10: (0.2627, 0.0593)}
"""Of red and blue, by FFmpeg's colour space: BT.709 and BT.2020."""
_BT601, _FULL_RANGE = (0.299, 0.114), 2


class Square(NamedTuple):
    """A part of the upright picture, in pixels from its top left."""

    centre: complex
    across: complex
    """From its left edge to its right edge, as x + iy."""

    def place(self, shares: np.ndarray) -> np.ndarray:
        """Points in the square, from 0 to 1 along its sides, in the picture."""
        return self.centre + (shares - (0.5 + 0.5j)) * self.across

    def is_near(self, other: "Square", share: float) -> bool:
        return abs(self.centre - other.centre) < share * abs(other.across)


class UprightFrame:
    """A frame as it is meant to be seen: upright, and with square pixels."""

    def __init__(self, frame: "av.VideoFrame", pixel_aspect: float = 1.0) -> None:
        self._to_stored = _display_matrix(frame) / [[pixel_aspect], [1]]
        if not _PLANAR.fullmatch(frame.format.name):
            frame = frame.reformat(format="yuv420p")
        self._middle = np.array([frame.width, frame.height]) / 2
        self.width, self.height = np.abs(np.linalg.inv(self._to_stored)) @ (2 * self._middle)
        self.size = complex(self.width, self.height)
        bits = frame.format.components[0].bits
        kind = np.uint8 if bits == 8 else np.uint16
        planes: Any = frame.planes
        self._planes = [np.frombuffer(plane, kind).reshape(plane.height, -1) for plane in planes]
        chroma = frame.planes[1]
        self._shape = frame.width, frame.height, int(chroma.width < frame.width), int(chroma.height < frame.height)
        self._to_rgb = _colour_matrix(frame, bits)

    def crop(self, square: Square, out: np.ndarray, tall: float = 1.0) -> np.ndarray:
        """Fill (rows, columns, 3) with RGB from the square, made so many times as tall. It is black off the picture."""
        right, down = square.across / out.shape[1], 1j * tall * square.across / out.shape[0]
        first = square.centre - (square.across * (1 + 1j * tall) - right - down + self.size) / 2
        steps = np.array([right, down, first])
        grid = self._to_stored @ [steps.real, steps.imag]
        grid[:, 2] += self._middle - 0.5
        luma, blue, red = self._planes
        _sample(luma, blue, red, self._shape, grid, self._to_rgb, out)
        return out


def _display_matrix(frame: "av.VideoFrame") -> np.ndarray:
    """From upright to stored directions. A phone stores the sensor's picture, and says how to turn or flip it."""
    stated = frame.side_data.get("DISPLAYMATRIX")
    if stated is not None:
        matrix = np.frombuffer(bytes(stated), np.int32).reshape(3, 3)[:2, :2].astype(float)
        nearest = np.sign(matrix) * (np.abs(matrix) == np.abs(matrix).max(axis=1, keepdims=True))
        if abs(np.linalg.det(nearest)) == 1:
            return nearest
    return np.eye(2)


def _colour_matrix(frame: "av.VideoFrame", bits: int) -> np.ndarray:
    """From stored Y, U, V and 1 to RGB."""
    red, blue = _LUMA_WEIGHTS.get(frame.colorspace, _BT601)
    green = 1 - red - blue
    full = frame.color_range == _FULL_RANGE or "j" in frame.format.name
    black, luma_span, chroma_span = (0, 255, 255) if full else (16, 219, 224)
    mix = np.array(
        [[1, 0, 2 - 2 * red], [1, -2 * blue * (1 - blue) / green, -2 * red * (1 - red) / green], [1, 2 - 2 * blue, 0]]
    ) / [luma_span, chroma_span, chroma_span]
    return np.column_stack([mix / (1 << bits - 8), -mix @ [black, 128, 128]]).astype(np.float32)


@kernel(fastmath=True)
def _sample(
    luma: np.ndarray,
    blue: np.ndarray,
    red: np.ndarray,
    shape: tuple[int, int, int, int],
    grid: np.ndarray,
    to_rgb: np.ndarray,
    out: np.ndarray,
) -> None:
    """Brightness is interpolated, and colour is the nearest. `grid` maps (column, row, 1) to stored x and y."""
    width, height, x_shift, y_shift = shape
    # Unsigned indices spare the test for negative ones, and a row in a buffer lets the colours use vector lanes.
    one, found = np.uint64(1), np.empty((4, out.shape[1]), np.float32)
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            x = grid[0, 0] * column + grid[0, 1] * row + grid[0, 2]
            y = grid[1, 0] * column + grid[1, 1] * row + grid[1, 2]
            if not (0 <= x < width - 1 and 0 <= y < height - 1):
                found[0, column] = found[1, column] = found[2, column] = found[3, column] = 0
                continue
            left, top = np.uint64(np.int32(x)), np.uint64(np.int32(y))
            across, down = np.float32(x - np.int32(x)), np.float32(y - np.int32(y))
            upper, lower = np.float32(luma[top, left]), np.float32(luma[top + one, left])
            upper += across * (np.float32(luma[top, left + one]) - upper)
            lower += across * (np.float32(luma[top + one, left + one]) - lower)
            at = np.uint64(np.int32(y + 0.5) >> y_shift), np.uint64(np.int32(x + 0.5) >> x_shift)
            found[0, column], found[3, column] = upper + down * (lower - upper), 1
            found[1, column], found[2, column] = blue[at], red[at]
        for channel in range(3):
            y_weight, u_weight, v_weight, offset = to_rgb[channel]
            for column in range(out.shape[1]):
                value = y_weight * found[0, column] + u_weight * found[1, column] + v_weight * found[2, column]
                out[row, column, channel] = min(max(value + offset * found[3, column], np.float32(0)), np.float32(1))
