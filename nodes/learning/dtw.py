"""Dynamic time warping between stretches of movement."""

import numpy as np

from ...runtime.errors import KinepatchError

FRAMES = 32
"""Longer series are resampled to this. It is about what a 30 Hz sensor sees of a gait cycle."""
BAND = 0.125
"""The Sakoe–Chiba band: how far apart matched frames may lie, as a share of the length."""


def dtw_distances(a: np.ndarray, b: np.ndarray, *, frames: int = FRAMES, band: float = BAND) -> np.ndarray:
    """(len(a), len(b)) from (items, frames, features): the root of the least summed squared distance along a path."""
    if a.shape[2] != b.shape[2]:
        raise KinepatchError(f"series of {a.shape[2]} features cannot be compared with series of {b.shape[2]}.")
    distances = np.zeros((len(a), len(b)))
    if not (a.size and b.size) or (a is b and len(a) == 1):
        return distances
    from dtaidistance import dtw_ndim

    frames = min(frames, max(a.shape[1], b.shape[1]))
    series = _shortened(a, frames) if a is b else np.concatenate([_shortened(a, frames), _shortened(b, frames)])
    if not np.isfinite(series).all():
        raise KinepatchError("series with missing values cannot be compared by time warping.")
    found = dtw_ndim.distance_matrix(
        series,
        ndim=series.shape[2],
        window=round(band * frames) + 1,  # the library counts the diagonal
        block=None if a is b else ((0, len(a)), (len(a), len(series))),
        compact=True,
        use_c=True,
        parallel=False,  # not every wheel has OpenMP
    )
    if a is not b:
        return np.array(found).reshape(distances.shape)
    distances[~np.tri(len(a), dtype=bool)] = found
    return distances + distances.T


def _shortened(series: np.ndarray, frames: int) -> np.ndarray:
    """Each new frame is the mean over its share of the time, so that noise is averaged and not aliased."""
    length = series.shape[1]
    edges = np.linspace(0, length, frames + 1)[:, None]
    overlap = np.diff(np.clip(edges - np.arange(length), 0, 1), axis=0)
    return np.ascontiguousarray(overlap * (frames / length) @ series, dtype=np.float64)
