"""A bar chart of percentages."""

from collections.abc import Mapping, Sequence

from ...nodes.views.picture import Line, Picture, Text

_ROW, _GAP, _VALUE_ROOM = 18, 8, 44


def bars(groups: Mapping[str, Sequence[float]], colours: Sequence[str], width: int) -> Picture:
    """Under each group's name, a bar of each colour. They lie flat, so that names fit at any width."""
    group_height = _ROW * (1 + len(colours)) + _GAP
    picture, scale = Picture(width, group_height * len(groups)), (width - _VALUE_ROOM) / 100
    for place, (name, values) in enumerate(groups.items()):
        top = place * group_height + _GAP + _ROW / 2
        picture.shapes.append(Text(0, top, name, 13))
        for row, (value, colour) in enumerate(zip(values, colours, strict=True), 1):
            end, y = value * scale, top + row * _ROW
            picture.shapes += [Line([(0, y), (end, y)], colour, 0.8 * _ROW), Text(end + 5, y, f"{value:.0f}%", 12)]
    return picture
