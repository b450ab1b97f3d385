"""Joints' values, and the edges between joints, as tables."""

import numpy as np

from ...runtime.blocks import Header
from ...runtime.declare import node
from ...runtime.node import Writer
from ..formats.table_file import Suffix, TableFile, named, seconds, significant
from ..learning.ports import GrangerGraphs
from ..ports import Series

_DIGITS = 7


@node
class ValuesCsv(Writer):
    """Write a row for each frame or window: the time, and a value for each joint.

    A vector takes a column for each component, such as `head_x`. Give each of these nodes in a patch its own suffix.
    """

    suffix: Suffix = ".values.csv"

    def start(self, header: Header) -> None:
        self._table: TableFile | None = None

    def process(self, values: Series) -> None:
        if self._table is None:
            titles = list(values.names)
            if values.values.ndim > 2:
                count = values.values.shape[2]
                parts = "xyz"[:count] if count <= 3 else range(1, count + 1)
                titles = [f"{name}_{part}" for name in titles for part in parts]
            self._table = TableFile(self.results.create(values.header, self.suffix), ["time", *titles])
            self._header, self._titles, self._totals = values.header, titles, np.zeros((2, len(titles)))
        self._table.add(seconds(values.times), significant(values.values, _DIGITS))
        flat = values.values.reshape(len(values), -1)
        self._totals += np.nansum(flat, axis=0), np.sum(~np.isnan(flat), axis=0)

    def flush(self) -> None:
        if self._table:
            self._table.flush()
            means = self._totals[0] / np.where(self._totals[1], self._totals[1], np.nan)
            self.results.tally(
                self._header, self.suffix, {f"mean_{t}": m for t, m in zip(self._titles, means, strict=True)}
            )


@node
class EdgesCsv(Writer):
    """Write a row for each edge of each Granger graph: the time, the driving joint, the following joint, the weight."""

    suffix: Suffix = ".edges.csv"

    def start(self, header: Header) -> None:
        self._table = TableFile(self.results.create(header, self.suffix), ["time", "from", "to", "weight"])

    def process(self, graphs: GrangerGraphs) -> None:
        items, sources, targets = np.nonzero(graphs.values)
        weights = significant(graphs.values[items, sources, targets], _DIGITS)
        if len(items):
            self._table.add(
                seconds(graphs.times[items]), named(sources, graphs.names), named(targets, graphs.names), weights
            )

    def flush(self) -> None:
        self._table.flush()
