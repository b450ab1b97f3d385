"""Labelling in the editor, by mouse and keys."""

import pytest
from PySide6.QtCore import QPoint, Qt

from kinepatch.gui.editor import labels_panel
from kinepatch.gui.editor.window import EditorWindow
from kinepatch.gui.model.labels import LabelSheet, NeedsPlaceError
from kinepatch.nodes.body.synthetic import dance
from kinepatch.nodes.evidence.labels import Label
from kinepatch.runtime.edits import set_parameter
from kinepatch.runtime.errors import KinepatchError
from kinepatch.runtime.patch import Port
from support import motion, write_motion_table

LEFT, KEY, CONTROL = Qt.MouseButton.LeftButton, Qt.Key, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def opened(qtbot):
    window = EditorWindow()
    window.resize(1500, 900)
    window.show()
    window.activateWindow()

    def open_panel(patch, take=None):
        with qtbot.waitSignal(window.workspace.shown, timeout=20_000):
            window.open_patch(patch, take)
        window.workspace.playhead.set_playing(False)
        window.workspace.labels_dock.toggleViewAction().trigger()
        qtbot.waitUntil(window.workspace.labels.isEnabled, timeout=20_000)
        window.grab()
        return window.workspace, window.workspace.labels

    yield open_panel
    window.document.history.setClean()
    window.close()
    window.deleteLater()


def drag(qtbot, strip, start, end, inside=0):
    first, last = QPoint(round(strip.x_of(start)) + inside, 25), QPoint(round(strip.x_of(end)), 25)
    qtbot.mousePress(strip, LEFT, pos=first)
    qtbot.mouseMove(strip, last)
    qtbot.mouseRelease(strip, LEFT, pos=last)


def click_body(qtbot, body, *joints):
    frame = body.frame()
    x, y = frame.points[[frame.names.index(joint) for joint in joints]].mean(axis=0)
    qtbot.mouseClick(body, LEFT, pos=QPoint(round(x), round(y)))


def test_labels_are_marked_retimed_deleted_and_undone(qtbot, opened, tmp_path):
    take = write_motion_table(tmp_path / "solo.csv", motion(dance()[:500]))
    workspace, panel = opened("origin-score", take)

    def saved():
        return (tmp_path / "solo.labels.csv").read_text().split()[1:]

    assert panel.body.view.origins is None
    assert not any(dock.isVisible() for dock in workspace.views.kept)
    drag(qtbot, panel.strip, 2, 1)
    click_body(qtbot, panel.body, "right_elbow")
    for time, key in ((3, KEY.Key_I), (4, KEY.Key_O)):
        workspace.playhead.seek(time)
        qtbot.keyClick(panel, key)
    click_body(qtbot, panel.body, "left_hip", "left_knee")
    assert saved() == ["1,2,right_elbow", "3,4,left_hip+left_knee"]
    drag(qtbot, panel.strip, 2, 3.5, inside=-2)
    drag(qtbot, panel.strip, 3.5, 4)
    assert saved() == ["1,3,right_elbow", "3.5,4.5,left_hip+left_knee"]
    qtbot.keyClick(panel, KEY.Key_Delete)
    assert saved() == ["1,3,right_elbow"]
    workspace.document.apply(set_parameter(workspace.document.patch, "score", "seed", 1), "Set")
    qtbot.keyClick(panel, KEY.Key_Z, CONTROL)
    assert (len(saved()), workspace.document.history.canUndo()) == (2, True)
    port = Port("labels", "labels")
    qtbot.waitUntil(lambda: (workspace.snapshot.blocks[port].stretch >= 0).sum() == 300, timeout=10_000)
    workspace.labels_dock.toggleViewAction().trigger()
    qtbot.waitUntil(lambda: all(dock.isVisible() for dock in workspace.views.kept))


def test_the_synthetic_dancer_asks_where_and_elan_is_imported(qtbot, opened, tmp_path, monkeypatch):
    _, panel = opened("origin")
    places = [tmp_path / "mine.csv", None]
    monkeypatch.setattr(labels_panel, "ask_save_path", lambda *_: places.pop())
    drag(qtbot, panel.strip, 1, 2)
    click_body(qtbot, panel.body, "head")
    assert "Not saved" in panel.notice.text()
    click_body(qtbot, panel.body, "head")
    (tmp_path / "elan.txt").write_text("lead\t\t3.0\t4.0\tspine\n")
    panel.import_file(tmp_path / "elan.txt")
    assert [label.name for label in LabelSheet(tmp_path / "mine.csv").labels] == ["head", "spine"]


def test_a_file_that_is_unreadable_or_has_changed_is_not_overwritten(tmp_path):
    path, new = tmp_path / "a.labels.csv", [Label(5, 6, ("head",))]
    sheet = LabelSheet(path)
    for text, cause in (("start,end,joint\n1,2,nose\n", "left as it is"), ("start,end,joint\n1,2,spine\n", "changed")):
        path.write_text(text)
        with pytest.raises(KinepatchError, match=cause):
            sheet.change(new)
        assert path.read_text() == text
    with pytest.raises(NeedsPlaceError):
        LabelSheet(tmp_path / "gone/a.labels.csv").change(new)
