"""Reading ELAN's tab-delimited export. Its times count from 0, whatever a take's do."""

import csv
import io
import re
from collections.abc import Sequence
from typing import NamedTuple

from ...runtime.blocks import Layout
from ...runtime.errors import KinepatchError, suggestion
from .labels import Label, parse_joints, parse_time

# The words before the dash are in the language of ELAN's menus.
TIME_TITLE = re.compile(r" - (hh:mm:ss\.ms|ss\.msec|msec)\b")
_FORMATS = {"hh:mm:ss.ms": r"\d+:\d\d:\d\d[.,]\d+", "msec": r"\d+", "ss.msec": r"\d+(?:[.,]\d+)?"}
_ANY_TIME = re.compile(r"\d[\d:;.,]*")
_MOST_COLUMNS = 1000
_ROUNDING = 0.002
"""Seconds by which a duration may differ from its end less its begin."""
COMPUTED_TIER = "computed origin"


class WhichTierError(KinepatchError):
    """Several tiers could be meant."""

    def __init__(self, tiers: Sequence[str]) -> None:
        super().__init__(f"it has several tiers. Set 'tier' to one of: {', '.join(tiers)}.")
        self.tiers = tuple(tiers)


class _Annotation(NamedTuple):
    start: float
    end: float
    text: str


def parse_export(text: str, layout: Layout, zero: float, tier: str = "") -> list[Label]:
    """One tier's labels, where ELAN's time 0 is `zero` in the take. Without a tier, it is the one that names joints."""
    tiers = _tiers(text)
    if tier:
        chosen = [name for name in tiers if name == tier] or [name for name in tiers if name.lower() == tier.lower()]
        if not chosen:
            raise KinepatchError(f"it has no tier '{tier}'.{suggestion(tier, tiers)}")
    else:
        # Scored against itself, the origin would agree perfectly.
        if tiers.pop(COMPUTED_TIER, None) and not tiers:
            raise KinepatchError(
                f"its only tier is '{COMPUTED_TIER}'. If you made those your labels, set 'tier' to it."
            )
        chosen = [name for name in tiers if any(_names_joint(a.text, layout) for a in tiers[name][:20])] or list(tiers)
    if len(chosen) > 1:
        raise WhichTierError(chosen)
    labels = []
    for start, end, name in tiers[chosen[0]] if chosen else ():
        try:
            labels.append(Label(zero + start, zero + end, parse_joints(name, layout)))
        except KinepatchError as error:
            raise KinepatchError(f"at {start:g} s, {error}") from None
    return labels


def _names_joint(text: str, layout: Layout) -> bool:
    try:
        return bool(parse_joints(text, layout))
    except KinepatchError:
        return False


def _rows(text: str) -> list[list[str]]:
    """The table, without the lines that name the media files."""
    file = io.StringIO(text, newline=None)
    # ELAN quotes cells only when it writes commas.
    lines = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE) if "\t" in text else csv.reader(file)
    rows = [[cell.strip().strip('"') for cell in line] for line in lines]
    rows = [row for row in rows if any(row[1:]) and not row[0].startswith("#")]
    width = max(map(len, rows), default=0)
    if width > _MOST_COLUMNS:
        raise KinepatchError(f"it has more than {_MOST_COLUMNS} columns.")
    return [row + [""] * (width - len(row)) for row in rows]


def _tiers(text: str) -> dict[str, list[_Annotation]]:
    """Rows are `tier, participant, times…, annotation`, or `times…` and a titled column for each tier."""
    rows = _rows(text)
    titles = rows.pop(0) if rows and any(map(TIME_TITLE.search, rows[0])) else []
    if text.strip() and not (rows or titles):
        raise KinepatchError("it holds no table. In ELAN, choose File > Export As > Tab-delimited Text.")
    if not rows:
        return {}
    columns = list(zip(*rows, strict=True))
    times, unit = _time_columns(columns, titles)
    # Frame codes and further formats follow the times that are read.
    after = next((c for c in range(times[-1], len(columns)) if not all(map(_ANY_TIME.fullmatch, columns[c]))), None)
    if after is None:
        raise KinepatchError("it has times but no annotations.")
    lasts = bool(titles) and titles[times[1]].startswith("Duration")
    tiers: dict[str, list[_Annotation]] = {}
    for row in rows:
        start, end = (unit * parse_time(row[column]) for column in times[:2])
        if _ANY_TIME.fullmatch(row[0]):
            cells = [(titles[c] if titles else f"column {c + 1}", row[c]) for c in range(after, len(row))]
        else:
            cells = [(row[0], row[after])]
        for name, cell in cells:
            if cell:
                tiers.setdefault(name, []).append(_Annotation(start, end + start * lasts, cell))
    return tiers


def _time_columns(columns: Sequence[Sequence[str]], titles: Sequence[str]) -> tuple[list[int], float]:
    """The begin, end and duration in one of the formats that were exported, and the seconds in its unit."""
    found: dict[str, list[int]] = {name: [] for name in _FORMATS}
    for place, cells in enumerate(columns):
        if titles:
            name = stated[1] if (stated := TIME_TITLE.search(titles[place])) else ""
        else:
            name = next((key for key, form in _FORMATS.items() if all(re.fullmatch(form, c) for c in cells)), "")
        if name:
            found[name].append(place)
    for name in ("hh:mm:ss.ms", "ss.msec", "msec"):
        places = found[name]
        if not titles and len(places) > 2:
            begin, end, duration = (parse_time(columns[place][-1]) for place in places[:3])
            if abs(end - begin - duration) > _ROUNDING:  # The first is a participant's number.
                places = places[1:]
        if len(places) > 1:
            return places, 0.001 if name == "msec" else 1.0
    raise KinepatchError("it has no begin and end times. In ELAN, export both, as hh:mm:ss.ms, ss.msec or msec.")
