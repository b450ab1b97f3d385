"""Telling a file's format from its first bytes, without importing any reader."""

import re
from functools import cache
from itertools import islice

from .clock import TIME_TITLES
from .text import decode

SNIFF_LINES = 50
"""How far down a header may start, below titles and remarks."""

NEXUS_SECTIONS = "trajectories|model outputs|devices|joints|segments|events|analog|force plates|gait cycle parameters"
POINT_TITLES = r"(?:key_?point|landmark|joint|marker|point|body_?part)(?:[_ ]?(?:name|id|index))?|name"

_CELL_END = r'"? *[,;\t|\r\n]'
_X_TITLE = rf"(?:\w[_. ]x{_CELL_END}|\bx(?:[_. ]\w|\d))"
_CLOCK = rf"(?:frame|time)[\w ()]{{0,12}}|{TIME_TITLES}"
_BARE_NUMBERS = re.compile(
    r'(?:"?[-+−]?[\d.]++(?:e[-+]?\d+)?"?[ \t,;|]++){2}(?:[-+−\d.,;| \t"e]|nan)++[\r\n]', re.IGNORECASE
)


def _has_title(title: str) -> str:
    return rf'(?=(?:[^\r\n]{{0,500}}?[,;\t|])? *"?(?:{title}){_CELL_END})'


# A text format is a module with `read(text: Text) -> RawTake`, and a pattern here for the start of one of its lines.
TEXT_FORMATS = {
    "qualisys": r'"?(?:NO_OF_FRAMES|NO_OF_MARKERS|MARKER_NAMES|FILE_VERSION)"? *[\t;,|]',
    "bvh": r"HIERARCHY\s*(?:ROOT\b|\Z)|ROOT[ \t][^\r\n{]{1,200}\s*\{",
    "amc": r":FULLY-SPECIFIED|:DEGREES\s|#!OML:ASF|\d+[ \t]*[\r\n]+root[ \t]+[-.\d]",
    "motion_table": r'(?=[^\r\n]*?\btime(?:_s| *\(s\)| *\[s\])?"? *[,;\t|\r\n])[^\r\n]*?_z"? *[,;\t|\r\n]',
    "trc": r'"?(?:PathFileType|DataRate)"?[ \t;,|]',
    "motive": r'"?Format Version"? *[\t;,|]',
    "nexus": rf'"?(?:{NEXUS_SECTIONS})[ \t",;|]*+[\r\n][\s",;|]*+\d[\d.]*+[ \t",;|]*+(?:Hz|[\r\n])',
    "tidy_table": "".join(map(_has_title, ("x", "y", POINT_TITLES, _CLOCK))),
    "landmark_table": rf"(?:(?>[^\r\n]*?{_X_TITLE})){{8}}|{_has_title(TIME_TITLES)}[^\r\n]*?_x{_CELL_END}",
    "kinect_lines": r'"?(?:head|hip[-_ ]?cent(?:er|ro))"? *'
    r'(?:[;,\t|] *"?(?:[-+−.,\de]{1,30}|nan)"? *){3}[;,\t| ]*[\r\n]',
}


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


def reader_for(head: bytes) -> str | None:
    """The name of the module that reads a file which starts so."""
    if head.startswith(b"\x93NUMPY") or re.match(rb"PK\x03\x04.{26}[^\0]{1,200}?\.npy", head, re.DOTALL):
        return "numpy_file"
    if re.match(rb"MATLAB \d\.\d MAT-file", head):
        return "mocap_toolbox"
    # A C3D file starts with the block number of its parameters and the key 0x50, and soon has a zero byte.
    if head[1:2] == b"P" and head[0] and (b"\0" in head[:512] or head[0] < 9) and not head.startswith(b"\x89PNG"):
        return "c3d_file"
    if b"\0" in head[:64]:
        return None
    text = decode(head)
    if re.match(r"\s*\{", text) and re.search(r'"people"\s*:\s*\[\s*(?:\]|\{[^}]{0,200}"pose_keypoints)', text):
        return "openpose"
    bare = False
    for start in islice(re.finditer(r"\A\s*|[\r\n]\s*", text), SNIFF_LINES):
        for module, pattern in TEXT_FORMATS.items():
            if _compiled(pattern).match(text, start.end()):
                return module
        if _BARE_NUMBERS.match(text, start.end()):
            if bare:  # two rows of numbers: no header is to come
                break
            bare = True
    return "kinect_rows" if bare else None
