"""Noticing a cut or a moving camera, from a thumbnail of each frame."""

from collections.abc import Iterable

import numpy as np

from .cropping import Square, UprightFrame

_CELLS, _CELL = 8, 8
"""The thumbnail has so many cells each way, of so many pixels."""
_SIDE = _CELLS * _CELL
_MIDDLES = (np.arange(_CELLS) + 0.5 + 1j * (np.arange(_CELLS)[:, None] + 0.5)) / _CELLS
_CUT, _SUDDEN = 0.25, 4
"""At a cut, the correlation with the last frame falls short of 1 by this, and by so many times the step before."""
_GRAIN = 0.01
"""Contrast below this is noise."""
_COMPARE_SECONDS = 0.2
_PATTERN, _LEAST_CELLS = 0.02, 12
"""The slope from which a cell shows a shift, and how many such cells it takes."""
_MOVING = 0.25
"""The background's shift between comparisons, in the thumbnail's pixels: 2% of the picture a second."""


class SceneWatcher:
    def __init__(self) -> None:
        self.cut = self.moving = False
        self._pixels = np.empty((2 * _SIDE, 2 * _SIDE, 3), np.float32)
        self._last = self._compared = np.zeros((_SIDE, _SIDE))
        self._change, self._compared_at = 1.0, -np.inf

    def watch(self, picture: UprightFrame, time: float, people: Iterable[np.ndarray]) -> None:
        """`people` are the points of those who were last seen, which are no background."""
        view = Square(picture.size / 2, picture.width)
        grey = picture.crop(view, self._pixels, picture.height / picture.width) @ np.full(3, 1 / 3, np.float32)
        thumbnail = (grey[::2, ::2] + grey[1::2, ::2] + grey[::2, 1::2] + grey[1::2, 1::2]) / 4
        thumbnail -= thumbnail.mean()
        contrast, before = thumbnail.std() + _GRAIN, self._last.std() + _GRAIN
        change = float(np.mean((thumbnail / contrast - self._last / before) ** 2)) / 2
        self.cut = change > max(_CUT, _SUDDEN * self._change)
        if self.cut or time - self._compared_at >= _COMPARE_SECONDS:
            earlier = self._compared * contrast / (self._compared.std() + _GRAIN)
            comparable = not self.cut and self._compared_at > -np.inf
            self.moving = comparable and _shift(earlier, thumbnail, _background(picture, people)) > _MOVING
            self._compared, self._compared_at = thumbnail, time
        self._last, self._change = thumbnail, change


def _background(picture: UprightFrame, people: Iterable[np.ndarray]) -> np.ndarray:
    clear = np.ones((_CELLS, _CELLS), bool)
    for points in people:
        shares = points.real / picture.width + 1j * points.imag / picture.height
        clear &= np.abs(_MIDDLES[..., None] - shares).min(axis=2) > 1 / _CELLS
    return clear


def _shift(earlier: np.ndarray, later: np.ndarray, background: np.ndarray) -> float:
    """The median shift of the cells that have a pattern: their change over their slope, as in optical flow."""

    def cells(values: np.ndarray) -> np.ndarray:
        return values.reshape(_CELLS, _CELL, _CELLS, _CELL)

    slopes = cells(np.hypot(*np.gradient((earlier + later) / 2))).mean(axis=(1, 3))
    usable = background & (slopes > _PATTERN)
    changes = cells(later - earlier).std(axis=(1, 3))
    return float(np.median(changes[usable] / slopes[usable])) if usable.sum() >= _LEAST_CELLS else 0.0
