"""A stream of any length, boiled down to what a figure can show."""

import numpy as np

_ENVELOPE_BINS = 2048


def run_starts(labels: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(labels, prepend=labels[:1] - 1))


class Bins:
    """Rows folded into at most so many bins, such as by `np.add`. When the bins are full, neighbours merge in pairs."""

    def __init__(self, count: int, shape: tuple[int, ...], fold: np.ufunc, empty: float) -> None:
        self._bins, self._fold, self._empty = np.full((count, *shape), empty), fold, empty
        self.rows, self.width = 0, 1

    def add(self, rows: np.ndarray) -> None:
        bins, half = self._bins, len(self._bins) // 2
        while self.rows + len(rows) > len(bins) * self.width:
            bins[:half], bins[half:] = self._fold(bins[::2], bins[1::2]), self._empty
            self.width *= 2
        places = (self.rows + np.arange(len(rows))) // self.width
        firsts = run_starts(places)
        bins[places[firsts]] = self._fold(bins[places[firsts]], self._fold.reduceat(rows, firsts))
        self.rows += len(rows)

    @property
    def used(self) -> np.ndarray:
        return self._bins[: -(-self.rows // self.width)]


class Envelope:
    """Each signal's lowest and highest value in bins of frames."""

    def __init__(self, signals: int) -> None:
        self._bins = Bins(_ENVELOPE_BINS, (2, 1 + signals), np.fmax, np.nan)

    def add(self, times: np.ndarray, values: np.ndarray) -> None:
        rows = np.column_stack([times, np.where(np.isfinite(values), values, np.nan)])
        self._bins.add(np.stack([-rows, rows], axis=1))  # One fold then finds both extremes.

    def bands(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The middle time of each bin, and its lowest and highest values (bins, signals)."""
        low, high = 0.0 - self._bins.used[:, 0], self._bins.used[:, 1] + 0.0
        return (low[:, 0] + high[:, 0]) / 2, low[:, 1:], high[:, 1:]
