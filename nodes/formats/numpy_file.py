"""NumPy arrays of (frames, points, 3 or 2), alone in an .npy or with `names`, `rate` or `times` in an .npz."""

import math
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from ...runtime.errors import KinepatchError
from .clock import clock_of
from .limits import NOMINAL_RATE, check_points, check_size, flattened, is_complete, mark_lost, snap_rate, sound_numbers
from .raw import RawTake, Takes
from .registry import Reader

_EXTRAS = {
    "names": ("names", "joint_names"),
    "rate": ("rate", "fps", "frame_rate", "framerate", "freq", "sampling_rate", "mocap_framerate", "mocap_frame_rate"),
    "times": ("times", "time", "t", "timestamps", "seconds"),
}
_MAX_HEADER_BYTES = 10_000
_SHAPE = "(frames, points, 3) or (frames, points, 2)"


@Reader(
    "NumPy arrays",
    (".npy", ".npz"),
    signature=rb"\x93NUMPY|PK\x03\x04.{26}[^\0]{1,200}?\.npy",
    any_data=True,
    several=True,
)
def takes(path: Path) -> Takes:
    shapes = {name: _sound_shape(file, size) for name, file, size in _arrays(path)}
    found = [name for name, shape in shapes.items() if len(shape) == 3 and shape[2] in (2, 3) and shape[0]]
    if not found:
        held = ", ".join(map(str, list(shapes.values())[:5]))
        raise KinepatchError(f"it holds no array of {_SHAPE}" + (f", only {held}." if held else "."))
    return {name: partial(_read, path, name) for name in found}


def _read(path: Path, take: str) -> RawTake:
    arrays = {}
    for name, file, _ in _arrays(path):
        role = "points" if name == take else next((k for k, known in _EXTRAS.items() if name.lower() in known), None)
        if role:
            with _damage():
                arrays[role] = npy.read_array(file, allow_pickle=False)
    return from_arrays(arrays)


def from_arrays(arrays: dict[str, np.ndarray]) -> RawTake:
    """A take from `points`, and any of `names`, `rate` and `times`."""
    check_points(arrays["points"].shape[1])
    complete = is_complete(arrays["points"])
    positions = arrays["points"] if complete else sound_numbers(arrays["points"], "array")
    flat = positions.shape[2] == 2
    if flat or not complete:
        positions = mark_lost(flattened(positions) if flat else positions, zeros=flat)
    if (labels := arrays.get("names")) is None:
        names = ("",) * positions.shape[1]
    elif labels.shape != positions.shape[1:2] or labels.dtype.kind not in "US":
        raise KinepatchError(f"its names are not {positions.shape[1]} texts, one for each point.")
    else:
        names = tuple(name.decode("utf-8", "replace") if isinstance(name, bytes) else name for name in labels.tolist())
    times, rate, uncertainty = _clock(arrays, len(positions))
    raw = RawTake("numpy", names, rate, iter([(times, positions)]), len(times), flat=flat, rate_uncertainty=uncertainty)
    raw.rate_assumed = not arrays.keys() & {"rate", "times"}
    return raw


def _clock(arrays: dict[str, np.ndarray], frames: int) -> tuple[np.ndarray, float, str]:
    stated = sound_numbers(arrays.get("rate", NOMINAL_RATE), "rate")
    if stated.size != 1:
        raise KinepatchError("its rate is not a single number.")
    rate = snap_rate(stated.item())
    if "times" not in arrays:
        return np.arange(frames) / rate, rate, ""
    times = sound_numbers(arrays["times"], "times")
    if times.shape != (frames,) or not (np.diff(times, prepend=-np.inf) > 0).all():
        raise KinepatchError(f"its times are not {frames} rising numbers, one for each frame.")
    clock = clock_of("time", times)
    return times / clock.ticks, clock.rate if frames > 1 else rate, clock.uncertainty


@contextmanager
def _damage() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (KinepatchError, FileNotFoundError, PermissionError):
        raise
    except Exception:  # NumPy and zipfile report damage with errors of many kinds
        raise KinepatchError("it is a damaged or cut NumPy file.") from None


def _arrays(path: Path) -> Iterator[tuple[str, IO[bytes], int]]:
    """Each array's name, its open file and that file's size."""
    with path.open("rb") as file:
        zipped = file.read(2) == b"PK"
        file.seek(0)
        if not zipped:
            yield "array", file, path.stat().st_size
            return
        with _damage():
            archive = zipfile.ZipFile(file)
        for entry in archive.infolist():
            if entry.filename.endswith(".npy"):
                with _damage():
                    member = archive.open(entry)
                with member:
                    yield entry.filename.removesuffix(".npy"), member, entry.file_size


def _sound_shape(file: IO[bytes], size: int) -> tuple[int, ...]:
    """An array's shape, if it is safe to load."""
    with _damage():
        version = npy.read_magic(file)
        start = file.tell()
        if int.from_bytes(file.read(2 if version == (1, 0) else 4), "little") > _MAX_HEADER_BYTES:
            raise ValueError
        file.seek(start)
        shape, _, dtype = (npy.read_array_header_1_0 if version == (1, 0) else npy.read_array_header_2_0)(file)
    if dtype.hasobject:
        raise KinepatchError("it holds pickled Python objects, which could run code. Save plain arrays.")
    if min(shape, default=0) < 0 or math.prod(shape) * dtype.itemsize > size - file.tell():
        raise KinepatchError(f"it is cut off: its header claims an array of {shape}, which is more than it holds.")
    check_size(math.prod(shape) * max(8, dtype.itemsize))
    return shape
