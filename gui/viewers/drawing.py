"""Drawing calls that the viewers share. Text is always plain."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPaintDevice, QPainter, QWheelEvent

from ...runtime.spreadsheets import printable
from .. import theme

LEFT, CENTRE, RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignHCenter, Qt.AlignmentFlag.AlignRight
TEXT_SIZE, LINE_HEIGHT = 11, 16
TOP = 24
"""The room above a picture, for its heading and its choice."""


@contextmanager
def painting(device: QPaintDevice) -> Iterator[QPainter]:
    with QPainter(device) as painter:
        painter.setFont(font(TEXT_SIZE))
        yield painter


def font(pixels: float, bold: bool = False) -> QFont:
    made = QFont()
    made.setPixelSize(round(pixels))
    made.setBold(bold)
    return made


def notches(event: QWheelEvent) -> float:
    return event.angleDelta().y() / 120


def text_width(text: str, style: QFont) -> int:
    return QFontMetrics(style).horizontalAdvance(printable(text)) + 2


def elided(text: str, style: QFont, room: float) -> str:
    return QFontMetrics(style).elidedText(printable(text), Qt.TextElideMode.ElideMiddle, int(room))


def write(painter: QPainter, box: QRectF, text: str, align: Qt.AlignmentFlag = LEFT, colour: str = theme.INK) -> None:
    """One line of text, shortened to the width of its box."""
    painter.setPen(QColor(colour))
    flags = align | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
    painter.drawText(box, flags, elided(text, painter.font(), box.width()))
