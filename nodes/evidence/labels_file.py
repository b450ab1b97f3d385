"""Label files: where a take's are, reading them, and writing them as CSV."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

from ...runtime.blocks import Header, Layout
from ...runtime.documents import read_text
from ...runtime.errors import KinepatchError
from ...runtime.results import safe_name
from ...runtime.spreadsheets import read_rows, table_bytes
from .labels import Label, in_order, parse_joints, parse_time
from .labels_elan import TIME_TITLE, WhichTierError, parse_export

SUFFIX, ELAN_SUFFIX = ".labels.csv", ".labels.txt"

_WHAT = "label file"
_STARTS = "start", "start (s)", "start time", "begin"
_END = re.compile(r"(?:end|stop)(?:[ _]time)?(?: \(s\))?", re.IGNORECASE)
_LEADER = re.compile(r"joint|bone|joint or bone|origin|label", re.IGNORECASE)


def labels_path(header: Header, suffix: str = SUFFIX, folder: Path | None = None) -> Path:
    """`<take>.labels.csv` beside the recording, or under its name in a folder. Each performer has their own."""
    recording = header.recording
    ending = (f".{safe_name(header.performer)}" if header.performer else "") + suffix
    if folder or not recording.path:
        return (folder or Path()) / (recording.name + ending)
    take = f".{safe_name(recording.facts.take)}" if recording.facts.take else ""
    path = recording.path.absolute()
    return path.with_name(path.stem + take + ending)


def elan_zero(header: Header, elan_start: float = 0.0) -> float:
    """The take's time at ELAN's 0, which is the video's start. `elan_start` is ELAN's time at the first frame."""
    facts = header.recording.facts
    return facts.first_time - elan_start if elan_start or facts.video_offset is None else 0.0 - facts.video_offset


def is_from_elan(path: Path) -> bool:
    return path.suffix.lower() != ".csv" or bool(TIME_TITLE.search(read_text(path, _WHAT)))


def read_labels(path: Path, layout: Layout, zero: float = 0.0, tier: str = "") -> tuple[Label, ...]:
    """A CSV file in the take's own times, or ELAN's export, whose time 0 is `zero` in the take."""
    if path.suffix.lower() == ".eaf":
        raise KinepatchError(f"{path}: in ELAN, choose File > Export As > Tab-delimited Text, and use that file.")
    text = read_text(path, _WHAT)
    table = None if is_from_elan(path) else read_rows(path, _WHAT, _STARTS)
    try:
        return in_order(
            [_label(row, table[0], layout) for row in table[1]] if table else parse_export(text, layout, zero, tier)
        )
    except WhichTierError as error:
        error.args = (f"{path}: {error}",)
        raise
    except (KinepatchError, csv.Error) as error:
        raise KinepatchError(f"{path}: {error}") from None


def _label(row: dict[str, str], start: str, layout: Layout) -> Label:
    end, leaders = next(filter(_END.fullmatch, row), ""), list(filter(_LEADER.fullmatch, row))
    leaders = [title for title in leaders if title.lower().startswith(("joint", "bone"))] or leaders[:1]
    if not end or not leaders:
        raise KinepatchError(f"it needs a column called {'joint' if end else 'end'}.")
    try:
        named = [row[title] for title in leaders if row[title]]
        if len(named) != 1:
            raise KinepatchError("name one joint or one bone.")
        remarks = tuple(item for item in row.items() if item[0] not in (start, end, *leaders))
        return Label(parse_time(row[start]), parse_time(row[end]), parse_joints(named[0], layout), remarks)
    except KinepatchError as error:
        raise KinepatchError(f"in the row that starts at '{row[start][:30]}', {error}") from None


def labels_bytes(labels: Sequence[Label]) -> bytes:
    def time(seconds: float) -> str:
        return f"{seconds:.6f}".rstrip("0").rstrip(".")

    rows = [
        {"start": time(each.start), "end": time(each.end), "joint": each.name, **dict(each.remarks)} for each in labels
    ]
    return table_bytes(rows) if rows else b"start,end,joint\n"
