"""What `kinepatch info` says about a recording."""

import textwrap
from pathlib import Path
from typing import Any

import numpy as np

from ...runtime.blocks import Recording
from ...runtime.playback import BLOCK_FRAMES
from .opening import OpenTake
from .probe import UNITS
from .readers import open_take


def describe(path: Path) -> dict[str, Any]:
    """Read a whole recording, and say what it holds."""
    recording, raw = Recording(path.stem, path), open_take(path)
    start, end = np.inf, -np.inf
    for block in OpenTake(recording, raw).blocks(BLOCK_FRAMES):
        start, end = min(start, float(block.times[0])), max(end, float(block.times[-1]))
    found = {
        "frames": recording.frames,
        "start": start,
        "end": end,
        "points": list(raw.names),
        "notes": recording.notes,
    }
    return recording.facts | found


def description_text(path: Path, found: dict[str, Any]) -> str:
    """The result of `describe`, for people."""
    metres = found["metres_per_unit"]
    rows = {
        "format": found["format"],
        "frames": f"{found['frames']:,}, from {found['start']:.2f} to {found['end']:.2f} s",
        "rate": f"{found['rate']:g} Hz",
        "unit": next((name for name, size in UNITS.items() if np.isclose(size, metres)), f"{metres:.4g} m"),
        "up": found["up"],
        "skeleton": found["skeleton"] or "not recognised",
        "performers": ", ".join(found["performers"]),
        "points": f"{len(found['points'])}: {', '.join(found['points'])}",
    }
    for key in found["assumed"]:
        rows[key] += f" (assumed; change it with --set source.{key}=...)"
    lines = [
        textwrap.fill(
            text, 110, initial_indent=f"  {key:<11}", subsequent_indent=" " * 13, max_lines=8, placeholder=" …"
        )
        for key, text in [*rows.items(), *(("note", note) for note in found["notes"])]
        if text
    ]
    return "\n".join([str(path), *lines])
