"""A bar chart of percentages."""

from collections.abc import Mapping, Sequence

from ...nodes.outputs.picture import FAINT, RULE, Line, Picture, Text, fitted
from ...nodes.outputs.series import ticks

_WIDTH, _HEIGHT, _LEFT, _TOP, _BASE = 600, 270, 44, 20, 240


def bars(groups: Mapping[str, Sequence[float]], colours: Sequence[str]) -> Picture:
    """For each group, a bar of each colour."""
    highest = min(100.0, 10 * (max(map(max, groups.values())) // 10 + 1))
    picture, scale, room = Picture(_WIDTH, _HEIGHT), (_BASE - _TOP) / highest, (_WIDTH - _LEFT) / len(groups)
    for value, label in ticks(0, highest, 6):
        y = _BASE - value * scale
        picture.shapes += [Line([(_LEFT, y), (_WIDTH, y)], RULE), Text(_LEFT - 6, y, f"{label}%", 12, FAINT, "end")]
    step = min(0.8 * room / len(colours), 56)
    for place, (name, values) in enumerate(groups.items()):
        middle = _LEFT + (place + 0.5) * room
        picture.shapes.append(Text(middle, _BASE + 16, fitted(name, 11, room), 12, anchor="middle"))
        for bar, (value, colour) in enumerate(zip(values, colours, strict=True)):
            x, y = middle + (bar - (len(colours) - 1) / 2) * step, _BASE - value * scale
            picture.shapes.append(Line([(x, _BASE), (x, y)], colour, 0.9 * step))
            picture.shapes.append(Text(x, y - 9, f"{value:.0f}", 12, anchor="middle"))
    return picture
