"""The part of the canvas that shows a patch: its selection, its zoom, and what lies over it."""

from collections.abc import Callable, Collection, Iterable
from math import ceil, floor, log2

from PySide6.QtCore import QEvent, QLineF, QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QInputDevice,
    QNativeGestureEvent,
    QPainter,
    QPen,
    QPixmapCache,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QGraphicsView, QToolTip

from ...runtime.patch import Patch, Port, Wire
from ...runtime.reference import port_text
from .. import theme
from ..document import Document
from ..level import Level
from ..model.arrange import MARGIN, NODE_HEIGHT, NODE_WIDTH, READABLE
from ..playhead import Playhead
from ..widgets import button, label, made, tip
from .faces import sentence
from .items import Card
from .overlays import Bubble, NodeSearch, TextEditor
from .pictures import Glimpses, Pictures
from .scene import Scene, bounds

LEAST_ZOOM, MOST_ZOOM = 0.05, 3.0
_CACHE_KB = 100_000
"""Room for the picture of every node in view, on a screen with double scaling too."""
_HINT = "Double-click to add a node, or drag one in from the palette.\nThen drag from port to port to wire them."


class Surface(QGraphicsView):
    node_selected = Signal(str)
    """A node's flat id, or "" for none or several."""
    port_clicked = Signal(object)
    """The output that feeds a clicked port or wire."""
    message = Signal(str)
    selection_changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document, self.level, self.board = document, Level(document), Scene(self)
        self.pictures = Pictures(self, self.board, self.level)
        QPixmapCache.setCacheLimit(_CACHE_KB)
        self.keeps_fitted = True
        """Whether resizing fits the patch again: so from `fit` until the user pans, zooms or edits."""
        self._pointer: QPoint | None = None
        self._announced = ""
        self._status: tuple[dict[str, float], dict[str, str]] = {}, {}
        self._watched: Port | None = None
        self.level.moved.connect(self._on_other_level)
        self.setScene(self.board)
        self.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
        self.setFrameShape(self.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTransformationAnchor(self.ViewportAnchor.NoAnchor)
        self.viewport().setMouseTracking(True)
        self.search, self.editor, self.bubble = NodeSearch(self), TextEditor(self), Bubble(self)
        self.hint, self.banner = label(_HINT, "faint"), label("", "error", wrap=True)
        self.more = made(button("Show the whole patch", self.show_whole), focusPolicy=Qt.FocusPolicy.NoFocus)
        self.more.setParent(self)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        for overlay in (self.hint, self.banner):
            overlay.setParent(self)
            overlay.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            overlay.stackUnder(self.editor)

    @property
    def patch(self) -> Patch:
        """The patch to make an edit of."""
        return self.board.pinned(self.level.patch)

    def apply(self, patch: Patch, title: str) -> None:
        self.keeps_fitted = False
        self.level.apply(patch, title)

    def _mirror(self) -> None:
        self.editor.finish(kept=False)
        plan = self.level.plan
        self.board.mirror(plan)
        self._show_status()
        self.pictures.assign()
        general = [sentence("", p.message) for p in plan.problems if p.node.partition("/")[0] not in plan.patch.nodes]
        self.banner.setText("\n".join(general[:3]))
        self.banner.setVisible(bool(general))
        self.hint.setVisible(not self.board.cards())
        self._place_overlays()
        self._announce()

    def _place_overlays(self) -> None:
        self.hint.setGeometry(self.rect())
        self.more.adjustSize()
        self.more.move(self.width() - self.more.width() - 6, self.height() - self.more.height() - 6)
        self.more.setVisible(
            bool(self.board.nodes) and not self._in_view().adjusted(-9, -9, 9, 9).contains(self._whole())
        )
        self.banner.setGeometry(8, 8, self.width() - 16, self.banner.heightForWidth(self.width() - 16))

    def _announce(self) -> None:
        self.selection_changed.emit()
        names = self.board.selected_nodes()
        name = self.level.outer(names[0]) if len(names) == 1 and names[0] not in self.level.edges else ""
        if name != self._announced:
            self._announced = name
            self.node_selected.emit(name)

    def show_status(self, micros_per_frame: dict[str, float], errors: dict[str, str]) -> None:
        """Show times and errors, by flat id. Those inside a subpatch appear on its node."""
        self._status = micros_per_frame, errors
        self._show_status()

    def show_pictures(self, glimpses: Glimpses, playhead: Playhead) -> None:
        """Give each node a small picture of its output."""
        self.pictures.show(glimpses, playhead)

    def toggle_pictures(self) -> None:
        self.board.shows_pictures = not self.board.shows_pictures
        self._mirror()

    def mark_watched(self, port: Port | None) -> None:
        self._watched = port
        self._show_status()

    def _show_status(self) -> None:
        level, (micros, errors), port = self.level, self._status, self._watched
        # Within a subpatch, those that come from outside it too.
        faults = {each.node: each.message for each in self.document.plan.problems} if level.inside else {}
        self.board.show_status(level.of_drawn(micros), level.of_drawn(faults | errors))
        self.board.mark(port and Port(level.drawn(port.node), port.name), self.board.chosen_wire)

    def probe(self, port: Port) -> None:
        self.port_clicked.emit(self.level.outer_port(port))

    def reveal(self, flat_id: str) -> None:
        """Go to a node's level, and select it."""
        inside, _, name = flat_id.rpartition("/")
        self.level.enter(inside)
        self.select([name])

    def _on_other_level(self) -> None:
        self.select([])
        self.fit()

    def select(self, ids: Iterable[str]) -> None:
        self.select_cards([self.board.nodes[name] for name in ids if name in self.board.nodes])

    def select_cards(self, cards: Collection[Card], wire: Wire | None = None) -> None:
        chosen = set(cards)
        for card in self.board.cards():
            card.choose(card in chosen)
        if wire != self.board.chosen_wire:
            self.board.mark(self.board.watched, wire)
        self._announce()

    def free_spot(self) -> QPointF:
        """A place for a new node: beside the selected one, or else mid-view. The view widens if it is full."""
        taken = [card.sceneBoundingRect().adjusted(-28, -8, 28, 8) for card in self.board.cards()]
        room, size = self._in_view().adjusted(16, 16, -16, -16), QRectF(0, 0, NODE_WIDTH, NODE_HEIGHT + 15)
        beside = [self.board.nodes[name].frame.topRight() + QPointF(40, 0) for name in self.board.selected_nodes()]
        wish = beside[0] if beside else room.center() - size.center() if taken else room.topLeft() + QPointF(10, 20)
        grid = [
            room.topLeft() + QPointF(room.width() * x / 30, room.height() * y / 15)
            for x in range(30)
            for y in range(15)
        ]
        for spot in sorted([wish, *grid], key=lambda spot: QLineF(spot, wish).length()):
            if room.contains(box := size.translated(spot)) and not any(map(box.intersects, taken)):
                return spot
        spot = bounds(taken).bottomLeft() + QPointF(39, 0) if taken else room.topLeft()
        self._show(room.united(size.translated(spot)))
        return spot

    def nudged_into_view(self, corner: QPointF) -> QPointF:
        """The nearest corner at which a new node is seen whole."""
        room = self._in_view().adjusted(10, 6, -NODE_WIDTH - 10, -NODE_HEIGHT - 16)
        x, y = min(corner.x(), room.right()), min(corner.y(), room.bottom())
        return QPointF(max(room.left(), x), max(room.top(), y))

    def say(self, text: str) -> None:
        self.bubble.show_at(text, self.pointer())
        self.message.emit(text)

    def pointer(self) -> QPoint:
        """Where the mouse last was in the view, or else the middle."""
        room = self.viewport().rect()
        return self._pointer if self._pointer is not None and room.contains(self._pointer) else room.center()

    def edit_text(self, text: str, box: QRectF, lines: int, keep: Callable[[str], None]) -> None:
        self.editor.edit(text, QRect(self.mapFromScene(box.topLeft()), (box.size() * self.zoom).toSize()), lines, keep)

    @property
    def zoom(self) -> float:
        return self.transform().m11()

    @property
    def reach(self) -> float:
        """How near to a port, in the scene, counts as on it."""
        return min(20, max(9, 9 / self.zoom))

    def _in_view(self) -> QRectF:
        return self.mapToScene(self.viewport().rect()).boundingRect()

    def fit(self) -> None:
        """Show as much of the patch as can be read, from its start."""
        self._show(self._whole(), READABLE)
        self.keeps_fitted = True

    def show_whole(self) -> None:
        """Show all of the patch, however small."""
        self._show(self._whole())
        self.keeps_fitted = self.zoom >= READABLE

    def _whole(self) -> QRectF:
        cards, wires = self.board.cards(), self.board.wires.values()
        return bounds([*(card.frame for card in cards), *(wire.path().boundingRect() for wire in wires)])

    def _show(self, box: QRectF, least_zoom: float = LEAST_ZOOM) -> None:
        """At no more than the natural size. Of a box that is too large, the top left shows."""
        box, room = box.adjusted(-MARGIN, -MARGIN, MARGIN, MARGIN), self.viewport().size().toSizeF()
        zoom = max(least_zoom, min(1, room.width() / box.width(), room.height() / box.height()))
        self.setTransform(QTransform.fromScale(zoom, zoom))
        self.centerOn(QRectF(box.topLeft(), box.size().boundedTo(room / zoom)).center())
        self._place_overlays()

    def pan(self, pixels: QPoint) -> None:
        self.keeps_fitted = False
        self.editor.finish()
        for bar, step in ((self.horizontalScrollBar(), pixels.x()), (self.verticalScrollBar(), pixels.y())):
            bar.setValue(bar.value() - step)
        self._place_overlays()

    def zoom_by(self, factor: float, pixel: QPoint) -> None:
        """Zoom about a point of the view."""
        point, zoom = self.mapToScene(pixel), min(MOST_ZOOM, max(LEAST_ZOOM, self.zoom * factor))
        self.setTransform(QTransform.fromScale(zoom, zoom))
        self.pan(pixel - self.mapFromScene(point))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_overlays()
        if self.keeps_fitted:
            self.fit()
        if self._watched and (node := self.board.nodes.get(self.level.drawn(self._watched.node))):
            self.ensureVisible(node.frame, 10, 10)  # Its view has just taken room from the canvas.

    def wheelEvent(self, event: QWheelEvent) -> None:
        """A wheel zooms. Two fingers on a trackpad pan, and zoom with Ctrl or by pinching."""
        fingers = (
            event.deviceType() == QInputDevice.DeviceType.TouchPad or event.phase() != Qt.ScrollPhase.NoScrollPhase
        )
        if (fingers or event.angleDelta().x()) and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.pan(event.angleDelta() / 2 if event.pixelDelta().isNull() else event.pixelDelta())
        else:
            self.zoom_by(1.0015 ** event.angleDelta().y(), event.position().toPoint())

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom_by(1 + event.value(), event.position().toPoint())
            return True
        if isinstance(event, QHelpEvent) and (socket := self.board.socket_at(self.mapToScene(event.pos()), self.reach)):
            text = port_text(socket.type) if socket.type else f"{socket.port.name} (unknown)"
            QToolTip.showText(event.globalPos(), tip(f"{text}\nClick to see it. Drag to wire it."), self)
            return True
        return super().viewportEvent(event)

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        painter.fillRect(rect, QColor(theme.CANVAS))
        step = 20 * 2 ** ceil(log2(1.3 / self.zoom))
        xs = range(floor(rect.left() / step), ceil(rect.right() / step) + 1)
        ys = range(floor(rect.top() / step), ceil(rect.bottom() / step) + 1)
        lines = [QLineF(x * step, rect.top() - step, x * step, rect.bottom() + step) for x in xs]
        lines += [QLineF(rect.left() - step, y * step, rect.right() + step, y * step) for y in ys]
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(QPen(QColor(theme.CANVAS).darker(103), 0))
        painter.drawLines(lines)
        painter.restore()
