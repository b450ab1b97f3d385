"""Long tables of tracked landmarks, as FreeMoCap's `by_frame` file: a row for each point in each frame."""

import re
from pathlib import Path
from unicodedata import normalize

import numpy as np

from ...runtime.errors import KinepatchError
from ...runtime.wording import named
from .clock import TIME_TITLES, clock_column, clock_of
from .limits import CUT_HEADER, check_points, check_size, flattened, mark_lost, quoted
from .raw import RawTake
from .registry import Reader
from .table import TextTable
from .text import TextFile, has_title, split, trimmed
from .wide_table import with_fractions_noted

_POINT_TITLES = r"(?:key_?point|landmark|joint|marker|point|body_?part)(?:[_ ]?(?:name|id|index))?|name"
_CLOCK = rf"(?:frame|time)[\w ()]{{0,12}}|{TIME_TITLES}"
_BODY_MODEL = re.compile(r".*(?:body|pose).*", re.IGNORECASE)


@Reader("long tables of landmarks", (".csv", ".txt"), line="".join(map(has_title, ("x", "y", _POINT_TITLES, _CLOCK))))
def read(path: Path) -> RawTake:
    text = TextFile(path)
    lines = text.header()
    for line in lines:
        separator = max(",;\t|", key=line.text.count)
        titles = [title.lower() for title in trimmed(split(line.text, separator))]
        labels = [title for title in titles if re.fullmatch(_POINT_TITLES, title)]
        if labels and {"x", "y"} <= set(titles):
            break
    else:
        raise KinepatchError(CUT_HEADER)
    if (first := next(lines, None)) is None:
        raise KinepatchError("the file has no frames: it ends with its header.")
    if (clock := clock_column(titles, split(first.text, separator))) is None:
        raise KinepatchError("it has a row for each point, but no column of frame numbers or times.")
    label = min(labels, key=lambda title: title.endswith(("id", "index")))
    axes = [axis for axis in "xyz" if axis in titles]
    texts = [title for title in (label, "model", "trajectory") if title in titles]
    labels_of: dict[str, dict[str, int]] = {title: {"": 0} for title in texts}
    table = TextTable(text, first.start, separator, len(titles), [clock, *map(titles.index, axes)])
    table.labels = {titles.index(title): known for title, known in labels_of.items()}
    check_size(text.size)
    rows = np.concatenate(list(table.rows()))
    notes = ["The file ends in the middle of a row, which was left out."] if table.notes else []
    codes = {title: place for place, title in enumerate(texts, len(table.columns))}
    kept = (rows[:, codes[label]] > 0) | ~np.isnan(rows[:, 1])
    if "3d_xyz" in labels_of.get("trajectory", {}):
        kept &= rows[:, codes["trajectory"]] == labels_of["trajectory"]["3d_xyz"]
    rows = rows if kept.all() else rows[kept]
    if np.isnan(rows[:, 0]).any() or not rows[:, codes[label]].all():
        raise KinepatchError(f"a row has no {titles[clock]} or no {label}.")
    keys = rows[:, codes[label]] + (rows[:, codes["model"]] * len(labels_of[label]) if "model" in codes else 0)
    names, places = _points(keys.astype(np.int64), list(labels_of[label]), list(labels_of.get("model", [""])))
    check_points(len(names))
    starts = np.flatnonzero(np.diff(rows[:, 0], prepend=-np.inf))
    stamps, frames = np.unique(rows[starts, 0], return_inverse=True)
    check_size(len(stamps) * len(names) * 24)
    slots = np.repeat(frames * len(names), np.diff(starts, append=len(rows))) + places
    if (counts := np.bincount(slots)).max() > 1:
        frame, point = divmod(int(counts.argmax()), len(names))
        fault = f"has {quoted(names[point])} twice at {titles[clock]} {stamps[frame]:.15g}"
        raise KinepatchError(f"it {fault}. Save each person in a file of their own.")
    positions = np.full((len(stamps), len(names), len(axes)), np.nan)
    positions.reshape(-1, len(axes))[slots] = rows[:, 1 : 1 + len(axes)]
    notes += _rare_names(names, np.bincount(places), len(stamps))
    flat = "z" not in axes
    positions = mark_lost(flattened(positions) if flat else positions, zeros=True)
    ticks, rate, assumed, uncertainty = clock_of(titles[clock], stamps)
    take = RawTake("landmark-table", names, rate, iter([(stamps / ticks, positions)]), len(stamps), notes=notes)
    take.rate_assumed, take.rate_uncertainty, take.flat = assumed, uncertainty, flat
    return with_fractions_noted(take, positions)


def _rare_names(names: tuple[str, ...], rows: np.ndarray, frames: int) -> list[str]:
    """A name with two spellings makes two points, and one of them has at most half of the frames."""
    rare = sorted(np.flatnonzero(2 * rows <= frames), key=rows.__getitem__)
    if not rare:
        return []
    listed = named([f"{quoted(names[point])} in {rows[point]}" for point in rare], 5)
    return [f"Some names are in few of the {frames} frames: {listed}. A misspelt name is read as another point."]


def _points(keys: np.ndarray, labels: list[str], models: list[str]) -> tuple[tuple[str, ...], np.ndarray]:
    """The points' names, and each row's point. Those of the face and hands are prefixed with their model."""
    check_points(len(models))
    places = np.full(len(labels) * len(models), len(keys), np.int32)
    np.minimum.at(places, keys, np.arange(len(keys), dtype=np.int32))
    points = keys[np.sort(places[places < len(keys)])]
    pairs = [(models[key // len(labels)], labels[key % len(labels)]) for key in points.tolist()]
    several = len({model for model, _ in pairs}) > 1
    names = [f"{model}_{name}" if several and not _BODY_MODEL.fullmatch(model) else name for model, name in pairs]
    # A name that was retyped in another case is still the same point.
    spellings: dict[str, int] = {}
    firsts = [spellings.setdefault(normalize("NFKC", name).casefold(), place) for place, name in enumerate(names)]
    kept = {first: place for place, first in enumerate(spellings.values())}
    places[points] = [kept[first] for first in firsts]
    return tuple(names[first] for first in kept), places[keys]
