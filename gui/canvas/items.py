"""Nodes and notes as they are drawn. They take no input: the view does."""

from functools import cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsRectItem, QStyleOptionGraphicsItem, QWidget

from ...runtime.patch import Port
from .. import theme
from ..model.arrange import NODE_WIDTH as WIDTH
from .colours import port_colour
from .faces import INPUT, Face, Socket

HEADER, ROW, FOOTER, RADIUS, MARGIN, PAD = 24, 17, 19, 6, 11, 10
NOTE_WIDTH = 200
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_WRAP = Qt.TextFlag.TextWordWrap
_NO_PEN = Qt.PenStyle.NoPen


@cache
def _font(pixels: int, bold: bool = False) -> QFont:
    """Sized in scene units and unhinted, so that text keeps its width at every zoom."""
    made = QFont()
    made.setPixelSize(pixels)
    made.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    made.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return made


def node_height(face: Face) -> float:
    return HEADER + 3 + ROW * max(len(face.inputs), len(face.outputs)) + FOOTER


def _width(text: str, pixels: int) -> float:
    return QFontMetricsF(_font(pixels)).horizontalAdvance(text)


def _wrapped_height(text: str, pixels: int, width: float) -> float:
    return QFontMetricsF(_font(pixels)).boundingRect(QRectF(0, 0, width, 1e4), _WRAP, text).height()


def _write(painter: QPainter, box: QRectF, text: str, style: QFont, colour: str, align: Qt.AlignmentFlag) -> None:
    painter.setFont(style)
    painter.setPen(QColor(colour))
    painter.drawText(box, align, QFontMetricsF(style).elidedText(text, Qt.TextElideMode.ElideRight, box.width() + 1))


class Card(QGraphicsRectItem):
    """Something that can be selected and moved. Its picture is cached, so that a drag runs no Python painting."""

    layer = 1
    """Wires lie at 0."""

    def __init__(self) -> None:
        super().__init__()
        self.body = QRectF()
        self.setZValue(self.layer)
        self.setPen(_NO_PEN)
        self.setFlag(self.GraphicsItemFlag.ItemIsSelectable)
        self.setCacheMode(self.CacheMode.DeviceCoordinateCache)

    def choose(self, selected: bool) -> None:
        """Select it, which also brings it to the front of its kind."""
        self.setSelected(selected)
        self.setZValue(self.layer + selected / 2)

    @property
    def frame(self) -> QRectF:
        """The body, in the scene."""
        return self.body.translated(self.pos())

    def _outline(self, painter: QPainter, fill: str, edge: QPen) -> None:
        painter.setPen(QPen(QColor(37, 99, 201, 70), 7) if self.isSelected() else _NO_PEN)
        painter.setBrush(QColor(20, 30, 50, 22))
        painter.drawRoundedRect(self.body.translated(0, 0 if self.isSelected() else 2), RADIUS, RADIUS)
        painter.setBrush(QColor(fill))
        painter.setPen(edge)
        painter.drawRoundedRect(self.body, RADIUS, RADIUS)


class NodeItem(Card):
    def __init__(self, name: str, face: Face) -> None:
        super().__init__()
        self.name, self.face = name, face
        self.time, self.error, self.unfinished = "", "", False
        self.crowded = False
        """Whether the error's text would cover another node. It then shows only while this one is selected."""
        self.watched: Port | None = None
        self.inviting: frozenset[Socket] | None = None
        """While a wire is dragged: the ports that would take it."""
        self._callout = QRectF()
        self._resize()

    def display(self, **state: object) -> None:
        """Set attributes, and repaint only if one differs."""
        if any(getattr(self, key) != value for key, value in state.items()):
            for key, value in state.items():
                setattr(self, key, value)
            self._resize()
            self.update()

    @property
    def sockets(self) -> tuple[Socket, ...]:
        return self.face.inputs + self.face.outputs

    @property
    def callout(self) -> QRectF:
        """Where the error's text goes, in the scene."""
        return self._callout.translated(self.pos())

    def anchor(self, side: str, name: str) -> QPointF:
        """A port's centre, in the scene."""
        sockets = self.face.inputs if side == INPUT else self.face.outputs
        return self.pos() + self._centre(side, [socket.port.name for socket in sockets].index(name))

    def _centre(self, side: str, row: int) -> QPointF:
        return QPointF(0 if side == INPUT else WIDTH, HEADER + 3 + ROW * (row + 0.5))

    def _brief_error(self) -> str:
        first = " ".join(self.error.partition("\n")[0].split())
        return QFontMetricsF(_font(11)).elidedText(first, Qt.TextElideMode.ElideRight, 2.7 * WIDTH)

    def _resize(self) -> None:
        self.body = QRectF(0, 0, WIDTH, node_height(self.face))
        height = _wrapped_height(self._brief_error(), 11, WIDTH - 12) + 8 if self.error else 0
        self._callout = QRectF(0, self.body.bottom() + 4, WIDTH, height)
        self.setRect(QRectF(0, 0, WIDTH, self._callout.bottom()).adjusted(-MARGIN, -7, MARGIN, 3))

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        face = self.face
        alarm = theme.WARNING if self.unfinished else theme.ERROR
        marked = alarm if self.error else theme.ACCENT if self.isSelected() else ""
        edge = QPen(QColor(marked or "#b4bcc8"), 1.5 if marked else 1)
        if face.bypass or face.placeholder:
            edge.setStyle(Qt.PenStyle.DashLine)
        if face.folded:
            painter.setPen(QColor("#b4bcc8"))
            painter.setBrush(QColor(theme.PANEL))
            painter.drawRoundedRect(self.body.adjusted(6, -4, -6, -4), RADIUS, RADIUS)
        self._outline(painter, theme.CANVAS if face.bypass else theme.PANEL if face.placeholder else theme.PAPER, edge)
        ink = theme.FAINT if face.bypass or face.placeholder else theme.INK
        if ink == theme.INK:
            self._paint_header(painter)
        _write(painter, QRectF(PAD, 0, WIDTH - 2 * PAD, HEADER), self.name, _font(13, True), ink, _LEFT)
        footer = QRectF(PAD, self.body.bottom() - FOOTER, WIDTH - 2 * PAD, FOOTER - 2)
        fault = "missing" if face.placeholder else "needs a wire" if self.unfinished else "error" if self.error else ""
        state = fault or ("bypassed" if face.bypass else self.time)
        _write(painter, footer, state, _font(10), alarm if fault else theme.FAINT, _RIGHT)
        caption = "" if face.caption == self.name else face.caption
        _write(painter, footer.adjusted(0, 0, -_width(state, 10) - 4, 0), caption, _font(10), theme.FAINT, _LEFT)
        self._paint_ports(painter, ink)
        if self.error and (self.isSelected() or not (self.crowded or self.unfinished)):
            painter.setPen(_NO_PEN)
            painter.setBrush(QColor("#fff3dc" if self.unfinished else theme.ERROR_WASH))
            painter.drawRoundedRect(self._callout, 4, 4)
            painter.setPen(QColor(alarm))
            painter.setFont(_font(11))
            painter.drawText(self._callout.adjusted(6, 4, -6, 0), _WRAP, self._brief_error())

    def _paint_header(self, painter: QPainter) -> None:
        """Tinted like what the node gives."""
        tint = port_colour(self.face.outputs[0].type if self.face.outputs else None)
        tint.setAlpha(40)
        rounded, band = QPainterPath(), QPainterPath()
        rounded.addRoundedRect(self.body, RADIUS, RADIUS)
        band.addRect(0, 0, WIDTH, HEADER)
        painter.fillPath(rounded.intersected(band), tint)

    def _paint_ports(self, painter: QPainter, ink: str) -> None:
        room = WIDTH - 2 * PAD
        for own, facing in ((self.face.inputs, self.face.outputs), (self.face.outputs, self.face.inputs)):
            for row, socket in enumerate(own):
                centre, colour = self._centre(socket.side, row), port_colour(socket.type)
                taken = min(room / 2, _width(facing[row].port.name, 12)) + 4 if row < len(facing) else 0
                box = QRectF(PAD + (0 if socket.side == INPUT else taken), centre.y() - ROW / 2, room - taken, ROW)
                invited = self.inviting is not None and socket in self.inviting
                painter.setOpacity(1 if self.inviting is None or invited else 0.3)
                align = _LEFT if socket.side == INPUT else _RIGHT
                _write(painter, box, socket.port.name, _font(12), ink if socket.type else theme.ERROR, align)
                if invited or (socket.side != INPUT and socket.port == self.watched):
                    painter.setPen(QPen(colour if invited else QColor(theme.INK), 1.5))
                    painter.setBrush(QColor(theme.PAPER))
                    painter.drawEllipse(centre, 7.5, 7.5)
                hollow = not socket.type or (socket.side == INPUT and socket.type.optional)
                painter.setPen(QPen(colour, 1.8))
                painter.setBrush(QColor(theme.PAPER) if hollow else colour)
                painter.drawEllipse(centre, 3.8, 3.8)
        painter.setOpacity(1)


class NoteItem(Card):
    layer = -1

    def __init__(self, text: str) -> None:
        super().__init__()
        self.text = text
        height = _wrapped_height(text, 12, NOTE_WIDTH - 2 * PAD) + 2 * PAD
        self.body = QRectF(0, 0, NOTE_WIDTH, min(height, 2000))
        self.setRect(self.body.adjusted(-5, -5, 5, 5))

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        self._outline(painter, "#fff8d2", QPen(QColor(theme.ACCENT if self.isSelected() else "#dfcf84"), 1))
        painter.setFont(_font(12))
        painter.setPen(QColor(theme.INK))
        painter.drawText(self.body.adjusted(PAD, PAD, -PAD, 0), _WRAP, self.text)
