"""Drawing calls that the viewers share. Text is always plain."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QLinearGradient, QPaintDevice, QPaintEngine, QPainter, QWheelEvent

from ...nodes.views import scene
from ...nodes.views.series import ticks
from ...runtime.spreadsheets import printable
from .. import theme

LEFT, CENTRE, RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignHCenter, Qt.AlignmentFlag.AlignRight
TEXT_SIZE, LINE_HEIGHT = 11, 16
BAR_ROOM = 56
"""The width that a colour bar takes, with its numbers."""
_SMALLEST_TEXT = 9


@contextmanager
def painting(device: QPaintDevice) -> Iterator[QPainter]:
    with QPainter(device) as painter:
        set_text_size(painter, TEXT_SIZE)
        yield painter


def set_text_size(painter: QPainter, pixels: float, bold: bool = False) -> None:
    font = QFont()
    font.setPixelSize(round(pixels))
    font.setBold(bold)
    painter.setFont(font)


def is_vector(painter: QPainter) -> bool:
    return painter.paintEngine().type() == QPaintEngine.Type.SVG


def notches(event: QWheelEvent) -> float:
    return event.angleDelta().y() / 120


def text_width(painter: QPainter, text: str) -> int:
    return painter.fontMetrics().horizontalAdvance(printable(text)) + 2


def write(painter: QPainter, box: QRectF, text: str, align: Qt.AlignmentFlag = LEFT, colour: str = theme.INK) -> None:
    """One line of text, shortened to the width of its box."""
    line = painter.fontMetrics().elidedText(printable(text), Qt.TextElideMode.ElideMiddle, int(box.width()))
    painter.setPen(QColor(colour))
    painter.drawText(box, align | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip, line)


def with_unit(what: str, unit: str) -> str:
    return f"{what} ({unit})" if unit else what


def names_room(painter: QPainter, names: Sequence[str], length: float, most: float) -> int:
    """The width that `draw_names` needs along so long an edge."""
    set_text_size(painter, _name_size(length / len(names)))
    width = max(text_width(painter, name) for name in names)
    set_text_size(painter, TEXT_SIZE)
    return round(min(width, most))


def _name_size(pitch: float) -> float:
    return min(max(pitch - 1, _SMALLEST_TEXT), TEXT_SIZE)


def draw_names(painter: QPainter, box: QRectF, names: Sequence[str], align: Qt.AlignmentFlag = RIGHT) -> None:
    """Names in equal rows from the top of a box down, leaving some out where they would overlap."""
    pitch = box.height() / len(names)
    set_text_size(painter, _name_size(pitch))
    for row in range(0, len(names), int(np.ceil(_SMALLEST_TEXT / max(pitch, 0.01)))):
        write(painter, QRectF(box.left(), box.top() + row * pitch, box.width(), pitch), names[row], align)
    set_text_size(painter, TEXT_SIZE)


def draw_frame(painter: QPainter, box: QRectF) -> None:
    painter.setPen(QColor(theme.LINE))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(box.adjusted(-0.5, -0.5, 0.5, 0.5))


def draw_cells(painter: QPainter, box: QRectF, values: np.ndarray, scale: tuple[float, float]) -> None:
    """Values (rows, columns) as a grid of colours."""
    pixels = scene.heat_pixels(values, *scale)
    rows, columns = pixels.shape
    if not is_vector(painter):
        painter.drawImage(box, QImage(pixels.data, columns, rows, 4 * columns, QImage.Format.Format_RGB32))
        return
    # Programs blur an image within an SVG, and show seams between rectangles that only touch.
    width, height = box.width() / columns, box.height() / rows
    for row, line in enumerate(pixels.astype(np.int64)):
        cuts = np.flatnonzero(np.diff(line, prepend=0, append=0)).tolist()
        for first, last in itertools.pairwise(cuts):
            cell = QRectF(first * width, row * height, (last - first) * width + 1, height + 1)
            painter.fillRect(cell.translated(box.topLeft()) & box, QColor.fromRgb(int(line[first])))


def draw_colour_bar(painter: QPainter, beside: QRectF, scale: tuple[float, float]) -> None:
    """The colour scale, to the right of a plot."""
    bar, (low, high) = QRectF(beside.right() + 8, beside.top(), 9, beside.height()), scale
    gradient = QLinearGradient(bar.bottomLeft(), bar.topLeft())
    colours = scene.heat_colours(low, high)
    for step in range(0, 256, 5):
        gradient.setColorAt(step / 255, QColor(*colours[step].tolist()))
    painter.fillRect(bar, gradient)
    draw_frame(painter, bar)
    for value, text in ticks(low, high, bar.height() / 36):
        y = bar.bottom() - bar.height() * (value - low) / (high - low)
        write(painter, QRectF(bar.right() + 5, y - 8, BAR_ROOM - 20, 16), text, LEFT, theme.FAINT)
        painter.drawLine(QLineF(bar.right(), y, bar.right() + 2, y))
