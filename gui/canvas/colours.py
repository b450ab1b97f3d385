"""The colour of each port type."""

from zlib import crc32

from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap, Qt

from ...nodes.ports import Series
from ...runtime.blocks import Block
from ...runtime.declare import PortType
from .. import theme

_HUES = {"Motion": 208, "JointValues": 45, "BodyGraph": 160, "Clusters": 285}


def port_colour(port: PortType | None) -> QColor:
    """The hue comes from the name of a type's family, and a subtype is a darker neighbour of its parent."""
    kind = port.kind if port else Block
    family = [base for base in reversed(kind.__mro__) if issubclass(base, Block) and base not in (Block, Series)]
    if not family:
        return QColor(theme.FAINT)
    root, *subtypes = (base.__name__ for base in family)
    hue = _HUES.get(root, crc32(root.encode()) % 360) - sum(12 + crc32(name.encode()) % 12 for name in subtypes)
    return QColor.fromHsv(hue % 360, 215, max(110, (175 if 60 < hue % 360 < 190 else 220) - 25 * len(subtypes)))


def dot(port: PortType | None) -> QIcon:
    """A port's colour as an icon."""
    picture = QPixmap(64, 64)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(port_colour(port))
        painter.drawEllipse(14, 14, 36, 36)
    return QIcon(picture)
