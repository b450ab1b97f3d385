"""Long tables of tracked landmarks, as FreeMoCap's `by_frame` file: a row for each point in each frame."""

import re
from unicodedata import normalize

import numpy as np
import polars as pl

from ...runtime.errors import KinepatchError
from .landmark_table import clock_column, clock_of, flattened, with_landmarks_named
from .limits import CUT_HEADER, MAX_VALUE, check_points, check_size, frame_count_notes, mark_lost, quoted
from .raw import RawTake
from .sniffing import POINT_TITLES
from .table import MISSING
from .text import Text, split

_BODY_MODEL = re.compile(r".*(?:body|pose).*", re.IGNORECASE)


def read(text: Text) -> RawTake:
    lines = text.header()
    for line in lines:
        separator = max(",;\t|", key=line.text.count)
        titles = [title.lower() for title in split(line.text, separator)]
        labels = [title for title in titles if re.fullmatch(POINT_TITLES, title)]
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
    wanted = {titles.index(title): title for title in (*axes, "model", "trajectory") if title in titles}
    wanted |= {clock: "clock", titles.index(label): "point"}
    notes: list[str] = []
    table = _table(text, first.start, separator, len(titles), wanted, notes)
    if "trajectory" in table.columns and (table["trajectory"] == "3d_xyz").any():
        table = table.filter(pl.col("trajectory") == "3d_xyz")
    if table["clock"].null_count() or table["clock"].is_nan().any() or table["point"].null_count():
        raise KinepatchError(f"a row has no {titles[clock]} or no {label}.")
    names, places = _points(table)
    check_points(len(names))
    stamps = table["clock"].unique().sort().to_numpy()
    check_size(len(stamps) * len(names) * 24)
    slots = np.searchsorted(stamps, table["clock"].to_numpy()) * len(names) + places
    if (counts := np.bincount(slots)).max() > 1:
        frame, point = divmod(int(counts.argmax()), len(names))
        fault = f"has {quoted(names[point])} twice at {titles[clock]} {stamps[frame]:.15g}"
        raise KinepatchError(f"it {fault}. Save each person in a file of their own.")
    positions = np.full((len(stamps), len(names), len(axes)), np.nan)
    positions.reshape(-1, len(axes))[slots] = table.select(axes).to_numpy(order="c")
    flat = "z" not in axes
    positions = mark_lost(flattened(positions) if flat else positions, zeros=True)
    ticks, rate = clock_of(titles[clock], stamps)
    take = RawTake("landmark-table", names, rate, iter([(stamps / ticks, positions)]), len(stamps), notes=notes)
    take.rate_assumed, take.flat = titles[clock].startswith("frame"), flat
    return with_landmarks_named(take, positions)


def _table(
    text: Text, start: int, separator: str, width: int, wanted: dict[int, str], notes: list[str]
) -> pl.DataFrame:
    check_size(text.size)
    parts, cut = [], False
    for _, block in text.blocks(start):
        if not block.endswith((b"\n", b"\r")):
            whole, _, last = block.rpartition(text.newline)
            if cut := last.count(separator.encode()) < width - 1:
                block = whole
        if block.strip():
            parts.append(
                _block(block if text.newline == b"\n" else block.replace(b"\r", b"\n"), separator, width, wanted)
            )
    rows = sum(part.height for part in parts)
    if frame_count_notes(rows, None, cut):
        notes.append("The file ends in the middle of a row, which was left out.")
    return pl.concat(parts)


def _block(block: bytes, separator: str, width: int, wanted: dict[int, str]) -> pl.DataFrame:
    schema = {wanted.get(column, str(column)): pl.String for column in range(width)}
    try:
        table = pl.read_csv(block.lstrip(b"\r\n"), has_header=False, separator=separator, schema=schema)
    except pl.exceptions.PolarsError:
        raise KinepatchError(f"its rows are not all UTF-8 text with {width} cells, as its header has.") from None
    table = table.select(wanted.values()).filter(pl.col("point").is_not_null() | pl.col("x").is_not_null())
    for title in {"clock", "x", "y", "z"} & set(wanted.values()):
        cells = table[title]
        values = cells.cast(pl.Float64, strict=False)
        if values.null_count() > cells.null_count():
            cells = cells.str.strip_chars()
            marked = cells if cells.str.contains(".", literal=True).any() else cells.str.replace(",", ".")
            values = marked.str.replace("−", "-").cast(pl.Float64, strict=False)
            wrong = cells.filter(values.is_null() & ~cells.str.to_lowercase().is_in(list(MISSING)))
            if len(wrong):
                raise KinepatchError(f"it has {quoted(wrong[0])} where a number is due.")
        if (values.abs().fill_nan(0) > MAX_VALUE).any():
            raise KinepatchError(f"it has a number above {MAX_VALUE:g}, which is the limit.")
        table = table.with_columns(values)
    return table


def _points(table: pl.DataFrame) -> tuple[tuple[str, ...], np.ndarray]:
    """The points' names, and each row's point. Those of the face and hands are prefixed with their model."""
    keys = ["model", "point"] if "model" in table.columns else ["point"]
    points = table.select(keys).unique(maintain_order=True).with_row_index("place")
    places = table.select(keys).join(points, on=keys, how="left", nulls_equal=True, maintain_order="left")["place"]
    models = points["model"].fill_null("").to_list() if len(keys) > 1 else [""] * points.height
    several = len(set(models)) > 1
    names = [
        f"{model}_{name.strip()}" if several and not _BODY_MODEL.fullmatch(model) else name.strip()
        for model, name in zip(models, points["point"], strict=True)
    ]
    # A name that was retyped in another case is still the same point.
    spellings: dict[str, int] = {}
    firsts = [spellings.setdefault(normalize("NFKC", name).casefold(), place) for place, name in enumerate(names)]
    kept, merged = np.unique(np.array(firsts, int), return_inverse=True)
    return tuple(names[place] for place in kept), merged[places.to_numpy()]
