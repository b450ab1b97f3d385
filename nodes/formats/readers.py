"""Choosing a file's reader, by its content first and its suffix second."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from itertools import islice
from pathlib import Path
from types import ModuleType

from ...runtime.errors import KinepatchError
from .limits import CUT_HEADER, check_points, distinct_names, quoted
from .raw import Chunk, RawTake
from .text import Text, decode

SNIFF_BYTES = 1 << 17
SNIFF_LINES = 50
"""How far down a header may start, below titles and remarks."""

# A text format is a module with `read(text: Text) -> RawTake`, and a pattern here for the start of one of its lines.
TEXT_FORMATS = {
    "qualisys": r'"?(?:NO_OF_FRAMES|NO_OF_MARKERS|MARKER_NAMES|FILE_VERSION)"? *[\t;,|]',
    "bvh": r"HIERARCHY\s*(?:ROOT\b|\Z)|ROOT[ \t][^\r\n{]{1,200}\s*\{",
    "amc": r":FULLY-SPECIFIED|:DEGREES\s|#!OML:ASF|\d+[ \t]*[\r\n]+root[ \t]+[-.\d]",
    "motion_table": r'(?=[^\r\n]*?\btime(?:_s| *\(s\)| *\[s\])?"? *[,;\t|\r\n])[^\r\n]*?_x"? *[,;\t|\r\n]',
    "kinect_lines": r'"?(?:head|hip[-_ ]?cent(?:er|ro))"? *'
    r'(?:[;,\t|] *"?(?:[-+−.,\de]{1,30}|nan)"? *){3}[;,\t| ]*[\r\n]',
}
SEVERAL_TAKES = ("mocap_toolbox", "numpy_file")
"""These modules have `takes(path)`, which is never empty, and `read(path, take)`."""
OWN_SUFFIXES = {".amc": "an AMC", ".bvh": "a BVH", ".c3d": "a C3D", ".tsv": "a Qualisys TSV"}
"""A file with one of these claims to be a recording, whatever it holds."""
SHARED_SUFFIXES = {".csv", ".txt"}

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
    "Kinepatch reads Qualisys TSV, BVH, C3D, ASF/AMC, Kinect text and CSV with time,<point>_x,<point>_y,<point>_z."
)
_RESULT = re.compile(r'"?(?:time\W+origin|joint\W+start\W+end)\b(?!_)', re.IGNORECASE)


def open_take(path: Path, take: str = "") -> RawTake:
    """Open a recording. Every fault, now or while its chunks are read, is a KinepatchError that names the file."""
    with _blaming(path):
        head = _head(path)
        module = _reader_for(head)
        if module is None:
            raise KinepatchError(_why_not(path, head))
        reader = import_module(f".{module}", __package__)
        raw: RawTake
        if module in SEVERAL_TAKES:
            raw = _one_of(reader, path, take)
        elif take:
            raise KinepatchError(f"it holds a single take, so there is no take {quoted(take)} to choose.")
        else:
            raw = reader.read(Text(path) if module in TEXT_FORMATS else path)
        check_points(len(raw.names))
        raw.names = distinct_names(raw.names, raw.notes)
    raw.chunks = _blamed(path, raw.chunks)
    return raw


def takes_in(path: Path) -> list[str]:
    """The names of the takes of a file that holds several. A broken file has none: opening it tells why."""
    try:
        module = _reader_for(_head(path)) if path.suffix.lower() in (".mat", ".npz") else None
        names: list[str] = import_module(f".{module}", __package__).takes(path) if module in SEVERAL_TAKES else []
    except (OSError, KinepatchError):
        return []
    return names if len(names) > 1 else []


def _one_of(reader: ModuleType, path: Path, take: str) -> RawTake:
    names = reader.takes(path)
    if take and take not in names:
        raise KinepatchError(f"it has no take {quoted(take)}. It holds {', '.join(map(quoted, names))}.")
    raw: RawTake = reader.read(path, take or names[0])
    if not take and names[1:]:
        raw.notes.append(f"The take {quoted(names[0])} is read. It also holds {', '.join(map(quoted, names[1:]))}.")
    return raw


def is_recording(path: Path) -> bool:
    """Whether a file in a folder is meant as a recording, even a broken one."""
    suffix = path.suffix.lower()
    if path.name.startswith("._") or not path.is_file():  # macOS leaves a ._ twin of each file on shared drives
        return False
    if suffix not in SHARED_SUFFIXES:
        return suffix in OWN_SUFFIXES
    try:
        return _reader_for(_head(path)) is not None
    except (OSError, KinepatchError):
        return False


def _head(path: Path) -> bytes:
    if path.is_dir():
        raise KinepatchError("it is a folder, not a file.")
    if not path.is_file():
        raise KinepatchError("it is not a regular file." if path.exists() else "there is no such file.")
    with path.open("rb") as file:
        return file.read(SNIFF_BYTES)


def _reader_for(head: bytes) -> str | None:
    # A C3D file starts with the block number of its parameters and the key 0x50, and soon has a zero byte.
    if head[1:2] == b"P" and head[0] and (b"\0" in head[:512] or head[0] < 9) and not head.startswith(b"\x89PNG"):
        return "c3d_file"
    if b"\0" in head[:64]:
        return None
    text = decode(head)
    for start in islice(re.finditer(r"(?:\A|[\r\n])\s*", text), SNIFF_LINES):
        for module, pattern in TEXT_FORMATS.items():
            if re.compile(pattern, re.IGNORECASE).match(text, start.end()):
                return module
    return None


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
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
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
