"""The port type of results that have rows of their own."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from ...runtime.blocks import Block, Header


@dataclass(slots=True, eq=False)
class Table(Block):
    """Titled columns of one length, such as the scores of a data set. An undefined number is NaN.

    It is one item, at time 0. All that it says is in constant fields, so slicing or lining it up loses nothing.
    """

    columns: dict[str, np.ndarray]

    @classmethod
    def of(cls, header: Header, columns: Mapping[str, Any], *further_fields: Any) -> Self:
        return cls(header, np.zeros(1), {title: np.asarray(cells) for title, cells in columns.items()}, *further_fields)


@runtime_checkable
class Listed(Protocol):
    """A block whose file lists something other than its items' fields, such as the edges of each graph."""

    def listed(self) -> Table: ...
