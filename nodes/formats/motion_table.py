"""The plain motion table: `time`, then `<point>_x,<point>_y,<point>_z`."""

import re
from itertools import chain

from ...runtime.errors import KinepatchError
from .clock import clock_of
from .limits import CUT_HEADER, check_points
from .raw import RawTake
from .table import Layout, point_columns, read_points, skim_points
from .text import Text, split, trimmed

_TIME = re.compile(r"(?:# *)?time(?:_s| *\(s\)| *\[s\])?", re.IGNORECASE)
_AXIS = re.compile(r"(.+)_([xyz])", re.IGNORECASE)
_SEPARATOR = re.compile(r'_[xyz]"? *([,;\t|])', re.IGNORECASE)


def read(text: Text) -> RawTake:
    for line in text.header():
        separator = match[1] if (match := _SEPARATOR.search(line.text)) else ","
        titles = trimmed(split(line.text, separator))
        time = [column for column, title in enumerate(titles) if _TIME.fullmatch(title)]
        if time and any(map(_AXIS.fullmatch, titles)):
            break
    else:
        raise KinepatchError("it has no header of the form time,<point>_x,<point>_y,<point>_z.")
    if not line.whole:
        raise KinepatchError(CUT_HEADER)
    if len(time) > 1:
        raise KinepatchError("its header has more than one time column.")
    names, columns = point_columns(titles, _AXIS)
    check_points(len(names))
    notes: list[str] = []
    layout = Layout(line.end, separator, len(titles), time + columns, timed=True)
    chunks = read_points(text, layout, notes, zeros=False)
    first = next(chunks)
    clock = clock_of(titles[time[0]], first[0])
    sample = text.head[line.end :]
    frames = round(sample.count(b"\n") * (text.size - line.end) / len(sample)) if sample else 0
    chunks = ((times / clock.ticks, positions) for times, positions in chain([first], chunks))
    take = RawTake("motion-table", tuple(names), clock.rate, chunks, frames or None, notes=notes)
    take.rate_assumed, take.rate_doubt, take.skim = clock.assumed, clock.doubt, skim_points(text, layout, 1, len(names))
    return take
