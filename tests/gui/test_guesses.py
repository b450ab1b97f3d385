"""The editor shows what was guessed about a take."""

import numpy as np
from PySide6.QtCore import Qt

from kinepatch.gui.editor.window import EditorWindow
from kinepatch.nodes.body.synthetic import dance
from kinepatch.runtime.edits import set_parameter


def test_a_guess_stands_above_the_canvas_until_it_is_settled(qtbot, tmp_path):
    np.save(tmp_path / "take.npy", dance()[:200])
    window = EditorWindow()
    window.resize(1280, 720)
    window.show()
    document, banner = window.document, window.workspace.guesses
    window.open_patch("origin", tmp_path / "take.npy")
    qtbot.waitUntil(banner.isVisible, timeout=120_000)
    assert "taken as 30 Hz" in banner.text() and banner.textFormat() == Qt.TextFormat.PlainText
    document.apply(set_parameter(document.patch, "source", "rate", 100), "Set")
    qtbot.waitUntil(banner.isHidden, timeout=120_000)
    document.history.setClean()
    window.close()
    window.deleteLater()
