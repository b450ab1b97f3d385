"""Signals of any length, boiled down to what a figure can show."""

import numpy as np

_BINS = 2048


class Envelope:
    """Each signal's lowest and highest value in bins of frames. When the bins are full, they merge in pairs."""

    def __init__(self, signals: int) -> None:
        self._times = np.full((_BINS, 2), np.nan)
        self._values = np.full((_BINS, 2, signals), np.nan)
        self._frames, self._step = 0, 1

    def add(self, times: np.ndarray, values: np.ndarray) -> None:
        while self._frames + len(times) > _BINS * self._step:
            self._step *= 2
            for store in (self._times, self._values):
                store[: _BINS // 2], store[_BINS // 2 :] = np.fmax(store[::2], store[1::2]), np.nan
        bins = np.arange(self._frames, self._frames + len(times)) // self._step
        self._frames += len(times)
        for store, rows in ((self._times, times), (self._values, np.where(np.isfinite(values), values, np.nan))):
            np.fmax.at(store, bins, np.stack([-rows, rows], axis=1))  # One fold then finds both extremes.

    def bands(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The middle time of each bin, and its lowest and highest values (bins, signals)."""
        used = -(-self._frames // self._step)
        times, values = self._times[:used], self._values[:used]
        return (times[:, 1] - times[:, 0]) / 2, 0.0 - values[:, 0], values[:, 1] + 0.0
