"""Keeping a stretch of a recording."""

import math
from typing import Annotated

from ...runtime.blocks import AnyBlock
from ...runtime.declare import Purpose, node
from ...runtime.engine.windows import SAME_TIME
from ...runtime.errors import KinepatchError
from ...runtime.parameters import Param


@node("Trim", Purpose.OPEN, "cut crop excerpt section start end shorten")
def trim(
    values: AnyBlock,
    *,
    start_time: Annotated[float | None, Param("The first time that is kept.", "s", empty="the start")] = None,
    end_time: Annotated[float | None, Param("The last time that is kept.", "s", empty="the end")] = None,
) -> AnyBlock:
    """Keep what lies between two times.

    The times are those that `kinepatch info` and the timeline show. Frames keep their times.
    """
    first = -math.inf if start_time is None else start_time
    last = math.inf if end_time is None else end_time
    if last < first:
        raise KinepatchError(f"its end, {last:g} s, is before its start, {first:g} s.")
    return values[(values.times >= first - SAME_TIME) & (values.times <= last + SAME_TIME)]
