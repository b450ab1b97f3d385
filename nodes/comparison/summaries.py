"""Summing signals up, for each take and for each labelled stretch."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple

import numpy as np

from ...runtime.blocks import Block, Layout
from ...runtime.declare import Purpose, node
from ...runtime.errors import KinepatchError, suggestion
from ...runtime.node import Whole
from ...runtime.parameters import Param
from ...runtime.results import tabled
from ...runtime.wording import named
from ..body.skeleton import REGION_OF
from ..evidence.ports import Labels
from ..origin.counts import OriginCounts
from ..origin.ports import Origins
from ..ports import Series
from ..signal.channels import Meaning, field_columns
from ..signal.missing import gaps_allowed
from ..signal.units import of_channels

SHARE = "share"
"""The unit of a measure that is a share of the time."""
CONTEXT = "seconds", "gap_share"
"""These describe the recording, and not the movement."""

_ROUNDING = 1e-6
_STATISTICS: dict[str, Callable[..., np.ndarray]] = {
    "mean": np.nanmean,
    "median": np.nanmedian,
    "deviation": np.nanstd,
    "min": np.nanmin,
    "max": np.nanmax,
}


@dataclass(slots=True, eq=False)
class Summaries(Block):
    """An item for each labelled stretch, at its last frame, and lastly one for the whole take. Names are measures."""

    is_small: ClassVar[bool] = True

    tier: np.ndarray
    label: np.ndarray
    """(items,) of str objects. Both are empty for the whole take."""
    spans: Annotated[np.ndarray, Meaning.SPAN]
    values: np.ndarray
    """(items, measures), to the corpus table's digits."""
    common_paths: np.ndarray
    """(items,) of str objects, if an origin was summed up: its most common steps from one region to the next."""
    units: tuple[str, ...]

    def of_take(self) -> dict[str, float | str]:
        """The whole take's figures, for its row in a table."""
        paths = {"common_paths": self.common_paths[-1]} if "origin_share" in self.names else {}
        return dict(zip(self.names, self.values[-1].tolist(), strict=True)) | paths


class _Measure(NamedTuple):
    name: str
    value: float
    unit: str


@node("Sum up each take", Purpose.COMPARE, "summary average mean statistics aggregate")
def summarise(
    values: Whole[Series],
    labels: Whole[Labels] | None = None,
    *more: Whole[Series] | None,
    statistics: Annotated[tuple[str, ...], Param(f"Any of {', '.join(_STATISTICS)}.")] = ("mean",),
    margin: Annotated[float, Param("Left out at each end of a label, but a quarter of it at most.", "s", 0, 60)] = 0.0,
) -> Summaries:
    """Sum signals up for the whole take, and for each labelled stretch of every tier.

    A signal gives its statistics, such as `mean_jerk`, without its missing frames. An origin gives the share of the
    time in each joint and region, its changes a minute, and its most common paths from one region to the next.
    A name that two inputs share gets a number.

    A quality over a window counts for a label only where the whole window lies within it, so that what happens outside
    stays outside. A label that is shorter than the window has no value for it.
    """
    for name in statistics:
        if name not in _STATISTICS:
            raise KinepatchError(f"there is no statistic '{name}'.{suggestion(name, _STATISTICS)}")
    stretches = sorted(_stretches(values, labels), key=lambda stretch: stretch[2].stop)
    tiers, texts, cuts = zip(*stretches, ("", "", slice(0, len(values))), strict=True)
    rows, paths = [], []
    blocks = [block for block in (values, *more) if block]
    for tier, cut in zip(tiers, cuts, strict=True):
        parts = [_within(block[cut], margin) if tier else block for block in blocks]
        measures, path = _summed_up(parts, statistics)
        rows.append([tabled(measure.value) for measure in measures.values()])
        paths.append(path)
    shortest = min((cut.stop - cut.start for cut in cuts[:-1]), default=np.inf) / values.header.rate
    windows = (each for block in blocks for each in zip(block.names, block.header.layout.each_window, strict=True))
    if unfit := [name for name, window in windows if sum(window) >= shortest]:
        values.header.recording.note(
            f"Some labels are shorter than the window of {named(unfit)}, and have no value there."
        )
    firsts, lasts = values.times[[cut.start for cut in cuts]], values.times[[cut.stop - 1 for cut in cuts]]
    return Summaries(
        values.header._replace(layout=Layout(tuple(measures)), unit=""),
        lasts,
        np.array(tiers, object),
        np.array(texts, object),
        np.column_stack([firsts, lasts + 1 / values.header.rate]),
        np.array(rows, float),
        np.array(paths, object),
        tuple(measure.unit for measure in measures.values()),
    )


def _stretches(values: Series, labels: Labels | None) -> Iterator[tuple[str, str, slice]]:
    """The tier, text and rows of each label that covers a frame."""
    for tier, marked in labels.tiers.items() if labels else ():
        for label in marked:
            first, stop = values.times.searchsorted([label.start - _ROUNDING, label.end - _ROUNDING])
            if stop > first:
                yield tier, label.name, slice(first, stop)


def _within(block: Series, margin: float) -> Series:
    """A stretch without its margins, and without the values whose windows reach out of it."""
    inset, windows = min(round(margin * block.header.rate), len(block) // 4), block.header.layout.windows
    if windows:
        (back, ahead), times = np.transpose(windows), block.times[:, None]
        values = block.values.copy()
        values[(times - back < times[0] - _ROUNDING) | (times + ahead > times[-1] + _ROUNDING)] = np.nan
        block = block.with_arrays({"values": values})
    return block[inset : len(block) - inset]


def _summed_up(blocks: list[Series], statistics: tuple[str, ...]) -> tuple[dict[str, _Measure], str]:
    measures: dict[str, _Measure] = {}
    paths = []
    for number, block in enumerate(blocks, 1):
        if isinstance(block, Origins):
            counts = OriginCounts(block.header)
            counts.add(block.origin, block.values)
            paths.append(counts.common_paths())
            own = _of_origin(counts)
        else:
            own = _of_signals(block, statistics)
        measures |= {f"{each.name}_{number}" if each.name in measures else each.name: each for each in own}
    return measures, next(iter(paths), "")


def _of_origin(counts: OriginCounts) -> Iterator[_Measure]:
    """What is never seen has no share, as 0 would say that it never leads."""
    shares, absent = counts.shares(), counts.absent
    seen = {f"region_{REGION_OF.get(name)}" for name in REGION_OF if name in shares and name not in absent}
    unseen = {*absent, *({f"region_{region}" for region in REGION_OF.values()} - seen if seen else ())}
    for name, share in shares.items():
        is_known = name in CONTEXT or (name not in unseen and shares["gap_share"] < 1)
        yield _Measure(name, share if is_known else np.nan, "s" if name == "seconds" else SHARE)
    yield _Measure("changes_per_minute", counts.changes_per_minute(), "1/min")


def _of_signals(block: Series, statistics: tuple[str, ...]) -> Iterator[_Measure]:
    flat, titles = block.values.reshape(len(block), -1), field_columns(block, "values")
    units = np.repeat(of_channels(block.header), len(titles) // len(block.names)).tolist()
    for statistic in statistics:
        with gaps_allowed():
            found = _STATISTICS[statistic](flat, axis=0)
        yield from map(_Measure, (f"{statistic}_{title}" for title in titles), found, units)
