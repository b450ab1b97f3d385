"""Label files: where a take's are, reading them, and writing them as CSV."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from ...runtime.blocks import Header, Layout
from ...runtime.documents import read_text
from ...runtime.errors import KinepatchError
from ...runtime.results import dotted
from ...runtime.spreadsheets import parse_time, read_rows, table_bytes
from .eaf import parse_eaf
from .labels import FIRST_TEXT_TIER, JOINT_TIER, Label, from_cell, in_order, to_cell, with_joint_tier
from .labels_elan import TIME_TITLE, parse_export

SUFFIXES = ".labels.csv", ".labels.txt", ".labels.eaf", ".eaf"
"""In order of preference. The editor writes the first."""
COMPUTED_TIER = "computed origin"

_WHAT = "label file"
_STARTS = "start", "start (s)", "start time", "begin"
_END = re.compile(r"(?:end|stop)(?:[ _]time)?(?: \(s\))?", re.IGNORECASE)
_JOINT = re.compile(r"joint|bone|joint or bone", re.IGNORECASE)
_TEXT = re.compile(r"label|origin", re.IGNORECASE)
_TIER = re.compile(r"tier", re.IGNORECASE)


def labels_path(header: Header, suffix: str = SUFFIXES[0], folder: Path | None = None) -> Path:
    """`<take>.labels.csv` beside the recording, or under its name in a folder. Each performer has their own."""
    recording = header.recording
    ending = dotted(header.performer) + suffix
    if folder or not recording.path:
        return (folder or Path()) / (recording.name + ending)
    path = recording.path.absolute()
    return path.with_name(path.stem + dotted(recording.facts.take) + ending)


def elan_zero(header: Header, elan_start: float = 0.0) -> float:
    """The take's time at ELAN's 0, which is the video's start. `elan_start` is ELAN's time at the first frame."""
    facts = header.recording.facts
    return facts.first_time - elan_start if elan_start or facts.video_offset is None else 0.0 - facts.video_offset


def is_from_elan(path: Path) -> bool:
    return path.suffix.lower() != ".csv" or bool(TIME_TITLE.search(read_text(path, _WHAT)))


def is_eaf(path: Path) -> bool:
    return path.suffix.lower() == ".eaf"


def read_labels(path: Path, layout: Layout, zero: float = 0.0, tier: str = "") -> tuple[Label, ...]:
    """A CSV file in the take's own times, or one of ELAN's, whose video starts at `zero` in the take.

    `tier` names the one that holds the joints.
    """
    text = read_text(path, _WHAT)
    start, rows = ("", []) if is_from_elan(path) else read_rows(path, _WHAT, _STARTS)
    try:
        if start:
            columns = _Columns.of(list(rows[0]), start) if rows else None
            labels = [label for row in rows for label in columns.labels(row)] if columns else []
            if not columns or columns.joints or (columns.tier and not tier):  # The file says which are the joints.
                return in_order(labels, layout)
        else:
            labels = [
                label._replace(start=zero + label.start, end=zero + label.end)
                for label in (parse_eaf(path, text) if is_eaf(path) else parse_export(text))
                # Scored against itself, the origin would agree perfectly.
                if label.tier != COMPUTED_TIER or tier.lower() == COMPUTED_TIER
            ]
        return with_joint_tier(labels, layout, tier)
    except (KinepatchError, csv.Error) as error:
        raise KinepatchError(f"{path}: {error}") from None


class _Columns(NamedTuple):
    """What the columns of a CSV file are for, by their titles."""

    start: str
    end: str
    tier: str
    joints: list[str]
    texts: list[str]
    """Each is a tier, unless there is a column for that."""

    @classmethod
    def of(cls, titles: Sequence[str], start: str) -> Self:
        end, tier, text = (next(filter(form.fullmatch, titles), "") for form in (_END, _TIER, _TEXT))
        joints = list(filter(_JOINT.fullmatch, titles))
        others = [title for title in titles if title not in (start, end, tier)]
        if not end or not others:
            raise KinepatchError(f"it needs a column called {'label' if end else 'end'}.")
        if joints:
            return cls(start, end, tier, joints, [])
        return cls(start, end, tier, [], [text] if text else others[:1] if tier else others)

    def labels(self, row: dict[str, str]) -> list[Label]:
        used = self.start, self.end, "" if self.joints else self.tier, *self.joints, *self.texts
        remarks = tuple(item for item in row.items() if item[0] not in used)
        named = [(row[title], JOINT_TIER) for title in self.joints if row[title]]
        try:
            if self.joints and len(named) != 1:
                raise KinepatchError("name one joint or one bone.")
            for title in filter(row.get, self.texts):
                named.append((row[title], row[self.tier] or FIRST_TEXT_TIER if self.tier else title))
            if not named:
                raise KinepatchError("there is no label. Type one, or delete the row.")
            start, end = parse_time(row[self.start]), parse_time(row[self.end])
        except KinepatchError as error:
            raise KinepatchError(f"in the row that starts at '{row[self.start][:30]}', {error}") from None
        return [Label(start, end, from_cell(name), from_cell(tier), remarks) for name, tier in named]


def labels_bytes(labels: Sequence[Label]) -> bytes:
    """`start,end,tier,label`, or `start,end,joint` while there are only joints. The user's further columns follow."""

    def time(seconds: float) -> str:
        return f"{seconds:.6f}".rstrip("0").rstrip(".")

    only_joints, rows = all(label.tier == JOINT_TIER for label in labels), []
    for start, end, name, tier, remarks in labels:
        own = {"joint": name} if only_joints else {"tier": to_cell(tier), "label": to_cell(name)}
        further = {f"{title} (kept)" if title.lower() in own else title: cell for title, cell in remarks}
        rows.append({"start": time(start), "end": time(end), **own, **further})
    return table_bytes(rows) if rows else b"start,end,joint\n"
