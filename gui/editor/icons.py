"""The few icons, drawn as vectors so that they are sharp at any scale."""

from functools import cache

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from .. import theme

_FILLED = {
    "play": "M4 2.5v11l9.5-5.5z",
    "pause": "M4 3h2.5v10H4zM9.5 3H12v10H9.5z",
    "back": "M4 3.5v9M12 3.5v9L6 8z",
    "forward": "M12 3.5v9M4 3.5v9L10 8z",
    "pin": "M6 2.5h4v4l2 3H4l2-3zM8 9.5V14",
}
_OUTLINED = {
    "loop": "M2.5 8V7a2.5 2.5 0 0 1 2.5-2.5h8m-2-2l2 2-2 2M13.5 8v1a2.5 2.5 0 0 1-2.5 2.5H3m2-2l-2 2 2 2",
    "close": "M4.5 4.5l7 7m0-7l-7 7",
    "export": "M8 2.5v7M5 7l3 3 3-3M3 11v2.5h10V11",
    "undo": "M3 6h6.5a3.5 3.5 0 0 1 0 7H6M6 3L3 6l3 3",
    "redo": "M13 6H6.5a3.5 3.5 0 0 0 0 7H10M10 3l3 3-3 3",
    "home": "M2 8l6-5.5L14 8M4 7v6.5h8V7",
    "app": "M8 5v5l-3 4.5M8 10l4 4M2.5 3.5L8 6.5l5-1M8 2v.5",
}


@cache
def icon(name: str) -> QIcon:
    colour = theme.ACCENT if name == "app" else theme.INK
    fill, shape = (colour, _FILLED[name]) if name in _FILLED else ("none", _OUTLINED[name])
    picture = (
        f'<svg viewBox="0 0 16 16"><path d="{shape}" fill="{fill}" stroke="{colour}" stroke-width="1.4" '
        'stroke-linecap="round" stroke-linejoin="round"/></svg>'
    )
    drawn = QIcon()
    for size in (16, 24, 32, 48, 128):
        pixmap = QPixmap(size, size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            QSvgRenderer(QByteArray(picture.encode())).render(painter)
        drawn.addPixmap(pixmap)
    return drawn
