"""Frames a second while a node is dragged in a patch of 200 nodes. Every frame is really painted."""

import time

from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from kinepatch.gui.canvas.view import Canvas
from kinepatch.gui.document import Document
from kinepatch.gui.model.arrange import arranged
from kinepatch.gui.theme import apply_theme
from kinepatch.runtime import edits
from kinepatch.runtime.patch import FORMAT_VERSION, Patch, find_patch, load_patch
from kinepatch.runtime.plan import Plan

FRAMES, GOAL = 60, 60


class PaintCounter(QObject):
    count = 0

    def eventFilter(self, watched, event):
        self.count += event.type() == QEvent.Type.Paint
        return False


def large_patch():
    piece, patch = arranged(Plan(load_patch(find_patch("origin")))), Patch(FORMAT_VERSION)
    for copy in range(200 // len(piece.nodes)):
        patch, _ = edits.paste(patch, piece, (800 * (copy % 5), 460 * (copy // 5)))
    return patch


def drag(app, canvas, name):
    """Painted frames a second, and the seconds that the drop takes."""
    port, paints = canvas.viewport(), PaintCounter()
    start = canvas.mapFromScene(canvas.board.nodes[name].pos() + QPointF(70, 12))
    QTest.mousePress(port, Qt.MouseButton.LeftButton, pos=start)
    app.processEvents()
    port.installEventFilter(paints)
    began = time.perf_counter()
    for frame in range(FRAMES):
        QTest.mouseMove(port, start + QPoint(5 + 2 * frame, frame))
        while paints.count <= frame:
            app.processEvents()
    dropped = time.perf_counter()
    QTest.mouseRelease(port, Qt.MouseButton.LeftButton, pos=start + QPoint(2 * FRAMES, FRAMES))
    app.processEvents()
    result = FRAMES / (dropped - began), time.perf_counter() - dropped
    canvas.document.history.undo()
    return result


def main():
    app = QApplication([])
    apply_theme(app)
    canvas = Canvas(Document(large_patch()))
    canvas.resize(1400, 800)
    canvas.show()
    QTest.qWaitForWindowExposed(canvas)
    name = "shapley8"
    for title, close, everything in (
        ("one node, whole patch in view", False, False),
        ("one node, natural size", True, False),
        ("all nodes, whole patch in view", False, True),
    ):
        canvas.fit()
        if close:
            canvas.zoom_by(1 / canvas.zoom, canvas.mapFromScene(canvas.board.nodes[name].pos()))
        canvas.select(canvas.board.nodes if everything else [])
        rates, drops = zip(*(drag(app, canvas, name) for _ in range(3)), strict=True)
        print(f"{title}: {max(rates):.0f} frames/s, {max(rates) / GOAL:.1f}x the goal; drop {1000 * min(drops):.0f} ms")


if __name__ == "__main__":
    main()
