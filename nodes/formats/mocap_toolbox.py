"""The "MoCap data" structures that the MoCap Toolbox keeps in MATLAB files."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...runtime.errors import KinepatchError
from .limits import check_points, frame_count_notes, mark_lost, quoted, snap_rate, sound_numbers
from .mat_file import Structure, structures
from .raw import RawTake, Takes
from .registry import Reader

MAX_TAKES = 1000
_FIELDS = {"data", "freq", "nMarkers", "nFrames"}


def _read(take: str, structure: Structure, index: int) -> RawTake:
    entries = structure.load()
    fields: dict[str, Any] = entries[index] if index < len(entries) and isinstance(entries[index], dict) else {}
    if (kind := str(fields.get("type", "MoCap data"))) != "MoCap data":
        raise KinepatchError(f"{quoted(take)} holds {quoted(kind)}, not the positions of markers.")
    if np.any(sound_numbers(fields.get("timederOrder", 0), "timederOrder")):
        raise KinepatchError(f"{quoted(take)} holds velocities or accelerations, not positions.")
    data, rate = np.atleast_2d(sound_numbers(fields.get("data"), "data")), sound_numbers(fields.get("freq"), "freq")
    if data.ndim != 2 or data.shape[1] % 3 or rate.size != 1:
        raise KinepatchError(f"{quoted(take)} needs one freq, and three columns of data for each marker.")
    check_points(data.shape[1] // 3)
    notes = frame_count_notes(len(data), None)
    positions = mark_lost(data.reshape(len(data), -1, 3), zeros=True)
    labels = fields.get("markerName", [])
    labels = list(labels) if isinstance(labels, list) or np.ndim(labels) else [labels]
    names = tuple(label.strip() if isinstance(label, str) else "" for label in labels)
    if len(names) != positions.shape[1]:
        names = ("",) * positions.shape[1]
    hertz = snap_rate(rate.item())
    chunks = iter([(np.arange(len(data)) / hertz, positions)])
    return RawTake("mocap-toolbox", names, hertz, chunks, len(data), 0.001, "z", notes=notes)


@Reader("MoCap Toolbox", (".mat",), signature=rb"MATLAB \d\.\d MAT-file", any_data=True, several=True)
def takes(path: Path) -> Takes:
    found: dict[str, tuple[Structure, int]] = {}
    for structure in structures(path):
        if set(structure.fields) >= _FIELDS:
            if len(found) + structure.count > MAX_TAKES:
                raise KinepatchError(f"it holds more than {MAX_TAKES:,} takes, which is the limit.")
            for index in range(structure.count):
                found[f"{structure.name}-{index + 1}" if structure.count > 1 else structure.name] = structure, index
    if not found:
        raise KinepatchError("it is a MATLAB file with no MoCap Toolbox structure in it.")
    # Velocities and accelerations are no takes, but a file with nothing else is told so when it is read.
    found = {name: take for name, take in found.items() if not take[0].starts_nonzero("timederOrder")} or found
    return {name: partial(_read, name, *take) for name, take in found.items()}
