"""Choosing a file's reader, by its content first and its suffix second."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from ...runtime.errors import KinepatchError
from .limits import CUT_HEADER, check_points, distinct_names, quoted
from .raw import Chunk, RawTake, Takes
from .sniffing import reader_for
from .text import Text, decode

SNIFF_BYTES = 1 << 17
SEVERAL_TAKES = ("mocap_toolbox", "numpy_file", "openpose")
"""These modules have `takes(path) -> Takes`, which is never empty."""
OWN_SUFFIXES = {".amc": "an AMC", ".bvh": "a BVH", ".c3d": "a C3D", ".trc": "a TRC", ".tsv": "a Qualisys TSV"}
"""A file with one of these claims to be a recording, whatever it holds."""
SHARED_SUFFIXES = {".csv", ".txt", ".mat", ".npy", ".npz"}
FOREIGN_SUFFIXES = {".fbx", ".glb", ".gltf", ".h5", ".htr", ".mvn", ".mvnx", ".pkl", ".qtm", ".tak"}
"""Movement is saved in these too, and they are not read."""
_UTF16 = (b"\xff\xfe", b"\xfe\xff")

ADVICE = {
    ".asf": "it is an ASF skeleton, with no motion. Give the .amc file that goes with it.",
    ".qtm": "it is a QTM project file. In QTM, export it as C3D or as TSV with 3D data.",
    ".xlsx": "it is a spreadsheet. Save it as CSV.",
}
SIGNATURES = {
    rb"\x89PNG|\xff\xd8\xff|GIF8|II\*\0|MM\0\*": "an image",
    rb"....ftyp|RIFF|\x1aE\xdf\xa3": "a video or other media file",
    rb"%PDF": "a PDF document",
    rb"PK\x03\x04|\x1f\x8b": "a compressed archive",
}
READABLE = (
    "Kinepatch reads C3D, BVH, TRC, ASF/AMC, exports of Qualisys, Motive, Nexus, Kinect, OpenPose and the MoCap "
    "Toolbox, NumPy arrays, and CSV with time,<point>_x,<point>_y,<point>_z."
)
_RESULT = re.compile(r'"?(?:time\W+origin|joint\W+start\W+end)\b(?!_)', re.IGNORECASE)


def open_take(path: Path, take: str = "") -> RawTake:
    """Open a recording. Every fault, now or while its chunks are read, is a KinepatchError that names the file."""
    with _blaming(path):
        head = _head(path)
        module = reader_for(head)
        if module is None or (module == "kinect_rows" and path.suffix.lower() in OWN_SUFFIXES.keys() - {".tsv"}):
            raise KinepatchError(_why_not(path, head))
        reader = import_module(f".{module}", __package__)
        raw: RawTake
        if module in SEVERAL_TAKES:
            raw = _one_of(reader.takes(path), take)
        elif take:
            raise KinepatchError(f"it holds a single take, so there is no take {quoted(take)} to choose.")
        else:
            raw = reader.read(path if module == "c3d_file" else Text(path))
        check_points(len(raw.names))
        raw.names = distinct_names(raw.names, raw.notes)
    raw.chunks = _blamed(path, raw.chunks)
    return raw


def takes_in(path: Path) -> list[str]:
    """The names of the takes of a file that holds several. A broken file has none: opening it tells why."""
    try:
        module = reader_for(_head(path)) if path.suffix.lower() in (".mat", ".npz") or path.is_dir() else None
        names = list(import_module(f".{module}", __package__).takes(path)) if module in SEVERAL_TAKES else []
    except (OSError, KinepatchError):
        return []
    return names if len(names) > 1 else []


def _one_of(takes: Takes, take: str) -> RawTake:
    names = list(takes)
    if take and take not in names:
        raise KinepatchError(f"it has no take {quoted(take)}. It holds {', '.join(map(quoted, names))}.")
    raw = takes[take or names[0]]()
    if not take and names[1:]:
        raw.notes.append(f"The take {quoted(names[0])} is read. It also holds {', '.join(map(quoted, names[1:]))}.")
    return raw


def is_recording(path: Path) -> bool:
    """Whether a file in a folder, or a folder of OpenPose frames, is meant as a recording, even a broken one."""
    suffix = path.suffix.lower()
    if path.name.startswith("._"):  # macOS leaves a ._ twin of each file on shared drives
        return False
    if not path.is_dir() and suffix not in SHARED_SUFFIXES:
        return suffix in OWN_SUFFIXES and (path.is_file() or path.is_symlink())
    try:
        head = _head(path)
        if (not head and suffix != ".txt") or (head.startswith(_UTF16) and _has_numbers(head)):
            return True
        module = reader_for(head)
        # Bare numbers and arrays may be anything, so only their content shows that they are meant as movement.
        if module == "kinect_rows":
            open_take(path)
        elif module in ("mocap_toolbox", "numpy_file"):
            import_module(f".{module}", __package__).takes(path)
    except (OSError, KinepatchError):
        return False
    return module is not None


def why_passed_over(path: Path) -> str:
    """Why a file that is not taken for a recording cannot be read, if it may be one all the same."""
    suffix = path.suffix.lower()
    try:
        head = _head(path) if suffix in SHARED_SUFFIXES and path.is_file() else b""
        if suffix in FOREIGN_SUFFIXES or b"\0" in head or (_has_numbers(head) and not _RESULT.match(decode(head))):
            open_take(path)
    except KinepatchError as error:
        return str(error)
    except OSError as error:
        return f"{path}: it cannot be read: {error.strerror}."
    return ""


def _has_numbers(head: bytes) -> bool:
    """Whether some line has as many numbers as two points need. Sheets, labels and notes have fewer."""
    return bool(re.search(rb"(?:[.,]\d++[^\r\n\d]{1,4}\d++){6}", head.replace(b"\0", b"")))


def _head(path: Path) -> bytes:
    if path.is_dir():
        from .openpose import first_frame

        frame = first_frame(path)
        if frame and reader_for(head := _head(frame)) == "openpose":
            return head
        raise KinepatchError("it is a folder, not a file, and holds no OpenPose frames.")
    if not path.is_file():
        raise KinepatchError("it is not a regular file." if path.exists() else "there is no such file.")
    with path.open("rb") as file:
        return file.read(SNIFF_BYTES)


def _why_not(path: Path, head: bytes) -> str:
    suffix = path.suffix.lower()
    text = decode(head).strip()
    if not text:
        return "the file is empty."
    if suffix in ADVICE or ":bonedata" in text:
        return ADVICE.get(suffix, ADVICE[".asf"])
    for signature, kind in SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return f"it is {kind}, not a motion recording. {READABLE}"
    if head.startswith(_UTF16):
        return "it is UTF-16 text. Save it as UTF-8."
    if _RESULT.match(text):
        return "it is a table of results, not a motion recording. Give the recording that it was made from."
    if len(text) < 40 and re.match(r"(?i)NO_OF|FILE_V|HIER|#!|time,", text):
        return CUT_HEADER
    if suffix in OWN_SUFFIXES:
        return f"it does not start with the header of {OWN_SUFFIXES[suffix]} file. {READABLE}"
    return f"it is not a motion recording of a known kind. {READABLE}"


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except KinepatchError as error:
        raise KinepatchError(f"{path}: {error}") from error.__cause__
    except OSError as error:
        other = f" ({error.filename})" if error.filename not in (None, str(path)) else ""
        raise KinepatchError(f"{path}: it cannot be read: {error.strerror or error}{other}.") from error


def _blamed(path: Path, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    with _blaming(path):
        yield from chunks
