"""NumPy arrays of (frames, points, 3 or 2), alone in an .npy or with `names`, `rate` or `times` in an .npz."""

import math
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from numpy.lib import format as npy

from ...runtime.errors import KinepatchError
from .clock import clock_of
from .limits import NOMINAL_RATE, check_points, check_size, flattened, is_complete, mark_lost, snap_rate, sound_numbers
from .raw import RawTake, Takes

_EXTRAS = {
    "names": ("names", "joint_names"),
    "rate": ("rate", "fps", "frame_rate", "framerate", "freq", "sampling_rate", "mocap_framerate", "mocap_frame_rate"),
    "times": ("times", "time", "t", "timestamps", "seconds"),
}
_PIECE_BYTES = 1 << 20
_SHAPE = "(frames, points, 3) or (frames, points, 2)"


class _Header(NamedTuple):
    shape: tuple[int, ...]
    fortran: bool
    dtype: np.dtype
    end: int


def takes(path: Path) -> Takes:
    stored = {name: _header(file, size) for name, file, size in _arrays(path)}
    shapes = {name: header.shape for name, header in stored.items()}
    found = [name for name, shape in shapes.items() if len(shape) == 3 and shape[2] in (2, 3) and shape[0]]
    if not found:
        held = ", ".join(map(str, list(shapes.values())[:5]))
        raise KinepatchError(f"it holds no array of {_SHAPE}" + (f", only {held}." if held else "."))
    return {name: partial(_read, path, name, stored) for name in found}


def _read(path: Path, take: str, stored: dict[str, _Header]) -> RawTake:
    arrays = {}
    for name, file, _ in _arrays(path):
        role = "points" if name == take else next((k for k, known in _EXTRAS.items() if name.lower() in known), None)
        if role:
            with _damage():
                arrays[role] = _values(file, stored[name])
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
    times, rate, doubt = _clock(arrays, len(positions))
    raw = RawTake("numpy", names, rate, iter([(times, positions)]), len(times), flat=flat, rate_doubt=doubt)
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
    return times / clock.ticks, clock.rate if frames > 1 else rate, clock.doubt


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


def _header(file: IO[bytes], size: int) -> _Header:
    with _damage():
        version = npy.read_magic(file)
        start = file.tell()
        if int.from_bytes(file.read(2 if version == (1, 0) else 4), "little") > 10_000:
            raise ValueError
        file.seek(start)
        shape, fortran, dtype = (npy.read_array_header_1_0 if version == (1, 0) else npy.read_array_header_2_0)(file)
    if dtype.hasobject:
        raise KinepatchError("it holds pickled Python objects, which could run code. Save plain arrays.")
    if min(shape, default=0) < 0 or math.prod(shape) * dtype.itemsize > size - file.tell():
        raise KinepatchError(f"it is cut off: its header claims an array of {shape}, which is more than it holds.")
    check_size(math.prod(shape) * max(8, dtype.itemsize))
    return _Header(shape, fortran, dtype, file.tell())


def _values(file: IO[bytes], header: _Header) -> np.ndarray:
    data = np.empty(math.prod(header.shape) * header.dtype.itemsize, np.uint8)
    file.seek(header.end)
    for start in range(0, len(data), _PIECE_BYTES):
        piece = data[start : start + _PIECE_BYTES]
        if file.readinto(piece) < len(piece):  # type: ignore[attr-defined]
            raise EOFError
    return np.ndarray(header.shape, header.dtype, data, order="F" if header.fortran else "C")
