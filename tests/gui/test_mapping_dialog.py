import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from kinepatch.gui.editor.mapping_dialog import MappingDialog
from kinepatch.nodes.body.rigs import recognise, save_rig, user_rig_folder
from kinepatch.nodes.body.skeleton import JOINTS
from kinepatch.nodes.body.synthetic import dance
from kinepatch.runtime.blocks import Layout
from support import motion

NAMES = tuple(f"Anna:P|{index}" for index in range(len(JOINTS)))
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture(scope="module")
def take():
    return motion(dance(10.0), 10.0, Layout(NAMES))


@pytest.fixture
def opened(qtbot, take):
    def open_dialog(block=take, **options):
        dialog = MappingDialog(block, **options)
        qtbot.addWidget(dialog)
        dialog.show()
        return dialog

    return open_dialog


def test_a_saved_mapping_is_recognised_for_any_performer(opened):
    dialog = opened()
    dialog.save_button.click()
    assert dialog.result() and dialog.saved.parent == user_rig_folder()
    body = recognise(Layout(tuple(name.replace("Anna", "Bo") for name in NAMES)))
    assert {joint: [NAMES[point] for point in points] for joint, points in body.members.items()} == dialog.mapping
    assert opened(start=dialog.saved).mapping == dialog.mapping


def test_a_lower_body_can_be_saved(opened, take):
    kept = [JOINTS.index("hip_center"), *range(12, 20)]
    legs = motion(take.positions[:, kept], 10.0, take.header.layout.subset(kept))
    dialog = opened(legs)
    for point, joint in enumerate(JOINTS[index] for index in kept):
        dialog.pick(joint)
        dialog.clear_button.click()
        dialog.marker_list.item(point).setCheckState(Qt.CheckState.Checked)
    assert "part of a body, without head" in dialog.status.text()
    dialog.save_button.click()
    assert len(recognise(legs.header.layout).members) == len(kept)


def test_clicks_and_ticks_assign_and_a_needed_joint_blocks_saving(qtbot, opened, take):
    dialog, knee = opened(), JOINTS.index("left_knee")
    dialog.pick("left_knee")
    dialog.clear_button.click()
    assert "Still needed: left knee" in dialog.status.text() and not dialog.save_button.isEnabled()
    x, y = dialog.cloud.places(take.positions[dialog.frame_slider.value()])[knee]
    qtbot.mouseClick(dialog.cloud, LEFT, pos=QPoint(round(x), round(y)))
    assert dialog.mapping["left_knee"] == [NAMES[knee]] and dialog.save_button.isEnabled()
    dialog.marker_list.item(0).setCheckState(Qt.CheckState.Checked)
    dialog.swap_button.click()
    assert dialog.mapping["right_knee"] == [NAMES[0], NAMES[knee]]


def test_dragging_turns_the_picture_and_assigns_nothing(qtbot, opened):
    dialog = opened()
    azimuth, mapping = dialog.cloud.azimuth, dialog.mapping
    qtbot.mousePress(dialog.cloud, LEFT, pos=QPoint(50, 200))
    qtbot.mouseMove(dialog.cloud, dialog.cloud.rect().center())
    qtbot.mouseRelease(dialog.cloud, LEFT)
    assert dialog.cloud.azimuth != azimuth and dialog.mapping == mapping


def test_a_different_mapping_is_replaced_only_when_asked(qtbot, opened):
    save_rig(path := user_rig_folder() / "Lab.json", {"head": ["top"]})
    before, dialog = path.read_bytes(), opened()
    dialog.name_field.setText("lab")
    for _ in range(2):
        qtbot.keyClick(dialog.name_field, Qt.Key.Key_Return)
    assert path.read_bytes() == before and "already" in dialog.problem.text()
    dialog.save_button.click()
    assert dialog.saved == path and path.read_bytes() != before


@pytest.mark.parametrize("name", ["../up", "a/b", "NUL", ".hidden"])
def test_a_name_must_suit_a_file(opened, name):
    dialog = opened()
    dialog.name_field.setText(name)
    dialog.save_button.click()
    assert not dialog.result() and dialog.problem.text() and not user_rig_folder().exists()


@pytest.mark.parametrize("frames", [0, 3])
def test_an_empty_take_and_a_broken_mapping_still_open(opened, tmp_path, frames):
    (tmp_path / "bad.json").write_text("{")
    dialog = opened(motion(np.full((frames, 20, 3), np.nan), layout=Layout(NAMES)), start=tmp_path / "bad.json")
    assert not dialog.grab().isNull() and "bad.json" in dialog.problem.text() and not dialog.save_button.isEnabled()
