"""Sorting takes, or their labelled stretches, into groups and dancers."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from ...runtime.errors import KinepatchError, suggestion
from ...runtime.wording import named
from ..body.skeleton import JOINTS
from ..evidence.labels import JOINT_TIER
from .summaries import Summaries

FOLDER, USUAL_COLUMN = "folder", "condition"
MOST_GROUPS = 12
_PEOPLE = "dancer", "performer", "participant", "subject", "person"
_TRIMMING = "start", "end"


@dataclass(frozen=True, eq=False)
class Study:
    """A point for each take in each group that it has a part in. Every array has a row for each point."""

    by: str
    groups: tuple[str, ...]
    unit: str
    """What is counted as independent: "take" or "dancer"."""
    members: tuple[str, ...]
    """The names of those."""
    measures: tuple[str, ...]
    units: tuple[str, ...]
    takes: tuple[str, ...]
    setups: tuple[tuple[str, int, int], ...]
    """Each point's sensor, its frame rate, and how many joints have a share of the origin."""
    group: np.ndarray
    member: np.ndarray
    starts: np.ndarray
    """When in its take each point's first stretch starts."""
    values: np.ndarray
    """(points, measures)"""
    notes: tuple[str, ...]
    unused_dancers: str
    """A column that seems to name the dancers, though the takes count as independent."""

    def means(self, group: int) -> np.ndarray:
        """(members, measures): the mean of each one's takes in a group, or NaN."""
        ours = self.group == group
        return _means(self.values[ours], np.ones(ours.sum()), self.member[ours], len(self.members))


class _Part(NamedTuple):
    """A performer's whole take, or one stretch of it."""

    summaries: Summaries
    row: int
    group: str
    member: str

    @property
    def take(self) -> str:
        return self.summaries.header.recording.name


def plain(text: str) -> str:
    """What is the same in "Fluid" and "fluid "."""
    return " ".join(normalize("NFKC", text).casefold().split())


def groupings(columns: Iterable[str], summaries: Iterable[Summaries]) -> list[str]:
    """What takes with these columns can be grouped by."""
    titles = [*columns, *(tier for each in summaries for tier in each.tier[:-1]), FOLDER]
    return [title for key, title in _spellings(titles).items() if key not in _TRIMMING]


def make_study(summaries: Sequence[Summaries], by: str | None, dancer: str | None) -> Study:
    by = _grouping(summaries, by)
    parts, notes = _parts(summaries, by, dancer)
    groups, members = _spellings(part.group for part in parts), _spellings(part.member for part in parts)
    groups = dict(sorted(groups.items()))
    if len(groups) < 2:
        only = f"has only '{parts[0].group}'" if parts else "is empty"
        raise KinepatchError(f"'{by}' {only}, and a comparison needs two groups. {' '.join(notes)}".strip())
    if len(groups) > MOST_GROUPS:
        raise KinepatchError(f"'{by}' makes {len(groups)} groups, and at most {MOST_GROUPS} can be compared.")
    units = {name: unit for each in summaries for name, unit in zip(each.names, each.units, strict=True)}
    points: dict[tuple[str, str], list[_Part]] = {}
    for part in parts:
        points.setdefault((part.take, plain(part.group)), []).append(part)
    firsts = [own[0] for own in points.values()]
    facts = [part.summaries.header.recording.facts for part in firsts]
    places = {key: place for place, key in enumerate(members)}
    unit = "take" if all(part.member == part.take for part in parts) else "dancer"
    values = _pooled(list(points.values()), list(units))
    joints_seen = np.isfinite(values[:, np.isin(list(units), JOINTS)]).sum(axis=1).tolist()
    return Study(
        by,
        tuple(groups.values()),
        unit,
        tuple(members.values()),
        tuple(units),
        tuple(units.values()),
        tuple(part.take for part in firsts),
        tuple((f.skeleton or f.format, round(f.rate or 0), n) for f, n in zip(facts, joints_seen, strict=True)),
        np.array([list(groups).index(plain(part.group)) for part in firsts]),
        np.array([places[plain(part.member)] for part in firsts]),
        np.array([part.summaries.spans[part.row, 0] for part in firsts]),
        values,
        tuple(notes),
        _dancer_column(summaries, by) if dancer and unit == "take" else "",
    )


def _dancer_column(summaries: Sequence[Summaries], by: str) -> str:
    filled = (title for each in summaries for title, cell in each.header.recording.columns.items() if cell)
    others = (title for key, title in _spellings(filled).items() if key not in (plain(by), "dance"))
    return next((title for title in others if get_close_matches(plain(title), _PEOPLE, cutoff=0.8)), "")


def _spellings(texts: Iterable[str]) -> dict[str, str]:
    """The most common spelling of each text."""
    found: dict[str, str] = {}
    for text, _ in Counter(" ".join(text.split()) for text in texts).most_common():
        found.setdefault(plain(text), text)
    return found


def _grouping(summaries: Sequence[Summaries], wanted: str | None) -> str:
    recordings = [each.header.recording for each in summaries]
    known = {plain(title): title for title in groupings((t for each in recordings for t in each.columns), summaries)}
    if wanted:
        if plain(wanted) not in known:
            near = suggestion(wanted, known.values())
            raise KinepatchError(f"the takes have no column or tier of labels called '{wanted}'.{near}")
        return known[plain(wanted)]
    if any([recording.column(USUAL_COLUMN) for recording in recordings]):  # noqa: C419 (each notes that it was asked)
        return known[USUAL_COLUMN]
    tiers = {plain(tier) for each in summaries for tier in each.tier[:-1]} - {JOINT_TIER}
    if len(tiers) == 1 or USUAL_COLUMN in tiers:
        return known[USUAL_COLUMN if USUAL_COLUMN in tiers else tiers.pop()]
    others = [title for title in known.values() if title != FOLDER or len({each.label for each in recordings}) > 1]
    advice = "Type one beside each take, give a sheet with that column, or label stretches."
    if others:
        advice += f" Or compare by one of these: {', '.join(others)} (compare.by)."
    raise KinepatchError(f"no take has a {USUAL_COLUMN} yet. {advice}")


def _parts(summaries: Sequence[Summaries], by: str, dancer: str | None) -> tuple[list[_Part], list[str]]:
    """What goes into the groups, and a note on each kind of take that is left out."""
    cells = [_cell(each, by) for each in summaries]
    dancers = [_cell(each, dancer) if dancer else "" for each in summaries]
    if dancer and not any(dancers) and plain(dancer) != "dancer":
        titles = groupings((title for each in summaries for title in each.header.recording.columns), ())
        raise KinepatchError(f"no take names its dancer in a column '{dancer}'.{suggestion(dancer, titles)}")
    # Dancers who are themselves the groups are compared by their takes.
    by_dancer, by_column = any(dancers) and plain(dancer or "") != plain(by), any(cells)
    parts: list[_Part] = []
    lacking: dict[str, dict[str, None]] = {}
    for each, cell, who in zip(summaries, cells, dancers, strict=True):
        name = each.header.recording.name
        rows = [(len(each) - 1, cell)] if by_column else _labelled(each, by)
        own = [_Part(each, row, group, who if by_dancer else name) for row, group in rows if group.strip()]
        if own and own[0].member:
            parts += own
        else:
            lacking.setdefault(str(dancer) if own else by, {})[name] = None
    return parts, [f"Left out, with nothing under '{what}': {named(list(names))}." for what, names in lacking.items()]


def _cell(summaries: Summaries, title: str) -> str:
    recording = summaries.header.recording
    own = recording.column(title).strip()
    return own or (recording.label if plain(title) == FOLDER and not recording.cell(title) else "")


def _labelled(summaries: Summaries, tier: str) -> Iterator[tuple[int, str]]:
    return ((row, summaries.label[row]) for row, own in enumerate(summaries.tier) if plain(own) == plain(tier))


def _pooled(points: list[list[_Part]], measures: list[str]) -> np.ndarray:
    """Each point's measures: the mean over its stretches and performers, weighted by their lengths."""
    parts, places = [part for own in points for part in own], {name: place for place, name in enumerate(measures)}
    values = np.full((len(parts), len(measures)), np.nan)
    for row, part in zip(values, parts, strict=True):
        row[[places[name] for name in part.summaries.names]] = part.summaries.values[part.row]
    lengths = np.array([np.ptp(part.summaries.spans[part.row]) for part in parts])
    return _means(values, lengths, np.repeat(np.arange(len(points)), list(map(len, points))), len(points))


def _means(values: np.ndarray, weights: np.ndarray, bins: np.ndarray, count: int) -> np.ndarray:
    sums, known = np.zeros((2, count, values.shape[1])), ~np.isnan(values)
    np.add.at(sums[0], bins, np.where(known, values, 0) * weights[:, None])
    np.add.at(sums[1], bins, known * weights[:, None])
    return np.asarray(sums[0] / np.where(sums[1] > 0, sums[1], np.nan))
