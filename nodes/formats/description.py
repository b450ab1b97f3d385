"""What `kinepatch info` says about a recording."""

import textwrap
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ...runtime.blocks import Header, Recording
from ...runtime.engine.playback import BLOCK_FRAMES, arrivals
from ...runtime.engine.windows import History, Reach
from ...runtime.patch import FORMAT_VERSION, Patch, PatchNode
from ...runtime.plan import Plan
from ..body.partial import accepted_body
from ..body.rigs import UnknownBodyError
from ..ports import Motion
from ..signal.jumps import JumpFinder

_MOST_LINES = 20
_BASES = {
    "declared": "declared",
    "inferred": "assumed on clear evidence",
    "unsure": "assumed, and unsure",
    "default": "assumed by default",
}


class _Faults:
    """Counts one performer's gaps and jumps, point by point."""

    def __init__(self, header: Header) -> None:
        owner = header.performer
        self.names = [name if name.startswith(owner) else f"{owner}:{name}" for name in header.layout.names]
        self._rate = header.rate
        self._finder = JumpFinder(len(self.names), header.rate)
        self._history: History[Motion] = History(Reach(1))
        self._gaps, self._missing, self._longest, self._open = np.zeros((4, len(self.names)), np.int64)

    def add(self, motion: Motion) -> None:
        if window := self._history.push(motion):
            self._finder.clean(window.block.positions, window.block.times, window.start, window.stop)
        lost = np.isnan(motion.positions[..., 0])
        rows = np.arange(len(lost))[:, None]
        lost_for = rows - np.maximum.accumulate(np.where(lost, -1 - self._open, rows))
        self._gaps += (lost_for == 1).sum(axis=0)
        self._missing += lost.sum(axis=0)
        self._longest, self._open = np.maximum(self._longest, lost_for.max(axis=0)), lost_for[-1]

    def gaps(self) -> dict[str, dict[str, float]]:
        return {
            name: {"count": int(count), "frames": int(frames), "longest": float(longest / self._rate)}
            for name, count, frames, longest in zip(self.names, self._gaps, self._missing, self._longest, strict=True)
            if count
        }

    def jumps(self) -> dict[str, dict[str, float]]:
        return {
            name: {"count": int(point["jumps"]), "first": float(point["first_jump"])}
            for name, point in zip(self.names, self._finder.points, strict=True)
            if point["jumps"]
        }


def describe(path: Path, settings: dict[str, str] | None = None) -> dict[str, Any]:
    """Read a whole recording, and say what it holds. `settings` are those of a node called `source`."""
    plan = Plan(Patch(FORMAT_VERSION, nodes={"source": PatchNode("source")}), None, settings or {}).require_sound()
    recording = Recording(path.stem, path)
    start, end = np.inf, -np.inf
    performers: dict[str, _Faults] = {}
    for _, block in arrivals(plan, [recording], BLOCK_FRAMES):
        assert isinstance(block, Motion)
        start, end = min(start, float(block.times[0])), max(end, float(block.times[-1]))
        if block.header.performer not in performers:
            performers[block.header.performer] = _Faults(block.header)
            with suppress(UnknownBodyError):
                accepted_body(block.header)  # For what it notes.
        performers[block.header.performer].add(block)
    found = {
        "frames": recording.frames,
        "start": start,
        "end": end,
        "points": [name for faults in performers.values() for name in faults.names],
        "gaps": {name: gaps for faults in performers.values() for name, gaps in faults.gaps().items()},
        "jumps": {name: jumps for faults in performers.values() for name, jumps in faults.jumps().items()},
        "notes": recording.notes,
        "settled": {key: {"value": each.value, "basis": each.basis} for key, each in recording.settled.items()},
        "guesses": recording.guesses,
    }
    told = "format", "rate", "metres_per_unit", "up", "mirror", "skeleton", "performers", "assumed"
    return {key: getattr(recording.facts, key) for key in told} | found


def _fault_rows(found: dict[str, Any], key: str, wording: str) -> list[tuple[str, str]]:
    """A row for the points that share each fault, the worst first."""
    sharing: dict[str, list[str]] = {}
    for name, fault in sorted(found[key].items(), key=lambda item: -item[1].get("frames", item[1]["count"])):
        sharing.setdefault(wording.format(**fault), []).append(name)
    lines = [
        f"{'every point' if names == found['points'] else textwrap.shorten(', '.join(names), 160, placeholder=' …')}: "
        + fault
        for fault, names in sharing.items()
    ] or ["none"]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = ["… and more: --json lists them all"]
    return [("" if place else key, line) for place, line in enumerate(lines)]


def description_text(path: Path, found: dict[str, Any]) -> str:
    """The result of `describe`, for people."""
    settled = {key: f"{each['value']} ({_BASES[each['basis']]})" for key, each in found["settled"].items()}
    rows = {
        "format": found["format"],
        "frames": f"{found['frames']:,}, from {found['start']:.2f} to {found['end']:.2f} s",
        **{key.replace("_", " ").removeprefix("joint "): text for key, text in settled.items() if key != "performers"},
        "skeleton": found["skeleton"] or "not recognised",
        "performers": ", ".join(found["performers"]),
        "points": f"{len(found['points'])}: {', '.join(found['points'])}",
    }
    remarks = [*(("GUESSED", guess) for guess in found["guesses"]), *(("note", note) for note in found["notes"])]
    faults = [
        *_fault_rows(found, "gaps", "{count:,} (missing frames {frames:,}, longest {longest:.2f} s)"),
        *_fault_rows(found, "jumps", "{count:,} (first at {first:.2f} s)"),
    ]
    lines = [
        textwrap.fill(
            text, 110, initial_indent=f"  {key:<11}", subsequent_indent=" " * 13, max_lines=8, placeholder=" …"
        )
        for key, text in [*rows.items(), *faults, *remarks]
        if text
    ]
    return "\n".join([str(path), *lines])
