"""Distances between the samples of a data set: for viewing, for neighbours, and for the indices of separation."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from .data_set import DataSet, group_means, members
from .discriminant import SHRINKAGE, Scatter

Pairwise = Callable[[np.ndarray, np.ndarray], np.ndarray]

TILE = 256
"""Distances are worked out, and shown, for at most this many samples against as many."""


class Separation(NamedTuple):
    davies_bouldin: float
    dunn: float


def tiles(count: int) -> list[slice]:
    return [slice(start, start + TILE) for start in range(0, count, TILE)]


def separation(points: np.ndarray, target: np.ndarray, pairwise: Pairwise) -> Separation:
    """The two indices in their centroid form. NaN for one class, and where one would divide by zero.

    With σ a class's mean distance to its centroid and δ the distance of two centroids, Davies–Bouldin is the mean
    over classes of the largest (σ + σ′) / δ, and Dunn is the smallest δ over the largest σ.
    """
    centroids = group_means(points, target)
    if len(centroids) < 2:
        return Separation(np.nan, np.nan)
    spread = np.array([pairwise(points[rows], centroids[[who]]).mean() for who, rows in enumerate(members(target))])
    worst, closest = [], np.inf
    with np.errstate(divide="ignore", invalid="ignore"):
        for rows in tiles(len(centroids)):
            apart = pairwise(centroids[rows] if len(centroids) > TILE else centroids, centroids)
            np.fill_diagonal(apart[:, rows], np.inf)
            worst.append(((spread[rows, None] + spread) / apart).max(axis=1))
            closest = min(closest, apart.min())
        indices = np.concatenate(worst).mean(), closest / spread.max()
    return Separation(*(float(index) if np.isfinite(index) else np.nan for index in indices))


@dataclass(frozen=True, eq=False)
class Space:
    """A data set under one distance. It never holds the distances of all pairs, unless they fit one tile."""

    data: DataSet
    measure: str = "total"
    singular_values: int = 1
    shrinkage: float = SHRINKAGE

    @cached_property
    def _scatter(self) -> Scatter:
        return Scatter(self.data.flat, np.zeros(len(self.data), np.int64), self.shrinkage)

    @cached_property
    def _points(self) -> np.ndarray:
        """Each sample as a matrix: joints by joints, or frames by everything else."""
        values = self._scatter.whitened() if self.measure == "mahalanobis" else self.data.values
        return values.reshape(len(values), values.shape[1] if values.ndim > 2 else 1, -1)

    @cached_property
    def _pairwise(self) -> Pairwise:
        if self.measure == "dtw":
            from .dtw import dtw_distances

            return dtw_distances
        from .norms import NORMS, ky_fan  # Late, as it loads numba.

        if self.measure == "ky_fan":
            return partial(ky_fan, count=self.singular_values)
        return NORMS["frobenius" if self.measure == "mahalanobis" else self.measure]

    @cached_property
    def separation(self) -> Separation:
        return separation(self._points, self.data.target, self._pairwise)

    @cached_property
    def shown(self) -> tuple[np.ndarray, np.ndarray]:
        """An even selection of the samples, ordered by class and then by recording, and their distances."""
        count = len(self.data)
        order = np.lexsort((self.data.recording, self.data.target))
        rows = order[np.linspace(0, count - 1, min(count, TILE)).round().astype(np.int64)]
        points = self._points[rows]
        return rows, self._pairwise(points, points)

    def neighbours(self, count: int) -> list[np.ndarray]:
        """For each protocol, (samples, count): the nearest samples outside a sample's fold, or −1 past the last."""
        found = [Nearest(fold, count) for fold in self.data.protocols]
        if self.measure == "mahalanobis":
            for nearest in found:
                self._offer_by_fold(nearest)
        else:
            for rows, columns, distances in self._all_pairs():
                for nearest in found:
                    nearest.offer(rows, columns, distances)
        return [nearest.index for nearest in found]

    def _all_pairs(self) -> Iterator[tuple[slice, slice, np.ndarray]]:
        parts = tiles(len(self.data))
        if len(parts) == 1:
            back = np.argsort(self.shown[0])
            yield parts[0], parts[0], self.shown[1][np.ix_(back, back)]
            return
        points = [self._points[part] for part in parts]
        for i, rows in enumerate(parts):
            for j, columns in enumerate(parts[i:], i):
                distances = self._pairwise(points[i], points[j])
                yield rows, columns, distances
                if i != j:
                    yield columns, rows, distances.T

    def _offer_by_fold(self, nearest: "Nearest") -> None:
        """Each fold has a covariance of its own, from the samples outside it."""
        points = self._scatter.points
        for rows in members(nearest.fold):
            if len(rows) < len(points):
                fit = self._scatter.without(rows)
                squares = fit.squares(points)
                for part in tiles(len(rows)):  # A row's own square is left out, as it does not change the order.
                    nearest.offer(rows[part], slice(None), squares - 2 * fit.products(points[rows[part]], points))


class Nearest:
    """The nearest samples of other folds so far. Of equally near ones, the first offered stays."""

    def __init__(self, fold: np.ndarray, count: int) -> None:
        self.fold = fold
        self.index = np.full((len(fold), count), -1)
        self._distance = np.full((len(fold), count), np.inf)
        self._samples = np.arange(len(fold))

    def offer(self, rows: slice | np.ndarray, columns: slice, distances: np.ndarray) -> None:
        allowed = np.where(self.fold[rows, None] == self.fold[columns], np.inf, distances)
        pool = np.hstack([self._distance[rows], allowed])
        who = np.hstack([self.index[rows], np.broadcast_to(self._samples[columns], allowed.shape)])
        each = np.arange(len(pool))
        for rank in range(self.index.shape[1]):
            best = pool.argmin(axis=1)
            self._distance[rows, rank] = pool[each, best]
            self.index[rows, rank] = np.where(pool[each, best] < np.inf, who[each, best], -1)
            pool[each, best] = np.inf
