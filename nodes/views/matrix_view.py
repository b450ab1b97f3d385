"""What a view of a square matrix shows."""

from dataclasses import dataclass

import numpy as np

from ..origin.ports import BodyGraph
from . import scene
from .series import sample


@dataclass(frozen=True)
class Matrices:
    """A square matrix for each item of a block, all on one colour scale."""

    values: np.ndarray
    """(items, rows, columns)."""
    names: tuple[str, ...]
    heading: str
    scale: tuple[float, float]
    order: list[int] | None = None
    """Which row and column comes first, second and so on, if not as stored."""

    @property
    def labels(self) -> list[str]:
        return [self.names[place] for place in self.order or range(len(self.names))]

    def at(self, row: int | None) -> np.ndarray:
        """One item's matrix in the order of `labels`, or a missing one."""
        if row is None:
            return np.full(self.values.shape[1:], np.nan)
        return self.values[row][np.ix_(self.order, self.order)] if self.order else self.values[row]


def graph_matrices(graph: BodyGraph) -> Matrices:
    scale = scene.heat_range(sample(graph.weights, 64))
    return Matrices(graph.weights, graph.names, "Weight", scale, scene.display_order(graph.header.layout))
