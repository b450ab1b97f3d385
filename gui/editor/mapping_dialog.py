"""The dialog in which the user assigns markers to joints, or corrects how they are assigned."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QDialog,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QSlider,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from ...nodes.body.axes import trunk_centre
from ...nodes.body.guess import guess_mapping
from ...nodes.body.guess_shape import other_side
from ...nodes.body.rigs import Body, find_bodies, is_users_own, load_rig, recognise
from ...nodes.body.skeleton import BODY20, JOINTS, derivation, needed
from ...nodes.formats.probe import body_up, to_y_up
from ...nodes.ports import Motion
from ...nodes.views.scene import display_order, viewpoint
from ...runtime.errors import KinepatchError, explain
from .. import theme
from ..model.mappings import NameTakenError, ambiguous, keep_mapping
from ..widgets import button, column, fit_screen, label, row, tip
from .cloud_view import CloudView

_ORDER = [JOINTS[index] for index in display_order(BODY20)]
_HELP = "Pick a joint, then click its markers in the picture or tick their names. A joint is the mean of its markers."


def _spoken(joints: list[str]) -> str:
    return ", ".join(joint.replace("_", " ") for joint in _ORDER if joint in joints)


def _listed(body: Body) -> dict[str, list[int]]:
    return {joint: sorted(points) for joint, points in body.members.items()}


def _verdict(absent: list[str], lacking: list[str]) -> str:
    if lacking == absent and len(absent) > len(JOINTS) / 2:
        return "Still needed: an upper or a lower body at least."
    if lacking:
        return f"Still needed: {_spoken(lacking)}."
    check = "Check the skeleton, above all its left and right."
    return f"{check} This is part of a body, without {_spoken(absent)}." if absent else check


class MappingDialog(QDialog):
    """Once accepted, `saved` is the mapping's file, among the user's own marker sets."""

    saved: Path

    def __init__(self, motion: Motion, parent: QWidget | None = None, start: Path | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Assign markers to joints")
        self._motion, self._names = motion, motion.header.layout.names
        self._unusable = ambiguous(self._names)
        self._replace, self._upright = False, to_y_up("y")
        self._build()
        self.name_field.setText(start.stem if start else f"{len(self._names)} markers")
        self._members = self._first_members(start)
        self._choose_view()
        self._connect()
        self._refresh()
        fit_screen(self, 1040, 700)

    @property
    def mapping(self) -> dict[str, list[str]]:
        """The names of each joint's markers."""
        return {joint: [self._names[p] for p in self._members[joint]] for joint in JOINTS if joint in self._members}

    @property
    def joint(self) -> str:
        """The joint that is being assigned."""
        return _ORDER[self.joint_list.currentIndex().row()]

    @property
    def is_recognised(self) -> bool:
        """Whether these markers get this very assignment by themselves. Another marker set may fit them better."""
        return (body := self._recognised()) is not None and _listed(body) == self._members

    def pick(self, joint: str) -> None:
        self.joint_list.setCurrentItem(self._rows[joint])

    def accept(self) -> None:
        if not self.save_button.isEnabled():
            return
        try:
            self.saved = keep_mapping(self.name_field.text().strip(), self.mapping, self._replace)
        except NameTakenError as error:
            self._complain(f"{error} Choose another name, or replace it.", replace=True)
        except (KinepatchError, OSError) as error:
            self._complain(explain(error))
        else:
            super().accept()

    def _build(self) -> None:
        self.joint_list = QTreeWidget()
        self.joint_list.setRootIsDecorated(False)
        self.joint_list.setHeaderLabels(["Joint", "Markers"])
        self._rows = {joint: QTreeWidgetItem(self.joint_list, [_spoken([joint]).capitalize()]) for joint in _ORDER}
        self.joint_list.setColumnWidth(0, self.fontMetrics().horizontalAdvance("Shoulder center") + 24)
        self.pick(_ORDER[0])
        self.marker_list = QListWidget()
        for point, name in enumerate(self._names):
            item = QListWidgetItem(name, self.marker_list)
            if point in self._unusable:
                item.setFlags(Qt.ItemFlag.NoItemFlags)
                item.setToolTip(tip("This marker has no name of its own, so a mapping cannot refer to it."))
        self.cloud = CloudView(self._motion.header.layout)
        self.frame_slider = QSlider(Qt.Orientation.Horizontal)
        self.frame_slider.setMaximum(max(len(self._motion) - 1, 0))
        self._time, self._heading = label(role="faint"), label(role="heading")
        self._time.setMinimumWidth(self.fontMetrics().horizontalAdvance("000.00 s"))
        self.status, self.problem = label(wrap=True), label(role="error", wrap=True)
        self.problem.hide()
        self.name_field = QLineEdit(maxLength=60)
        self.swap_button = button("Swap left and right", self._swap)
        self.clear_button = button("Clear this joint", self._clear)
        self.save_button, cancel = button("Save", self.accept, "primary"), button("Cancel", self.reject)

        self._heading.setMinimumWidth(self.fontMetrics().horizontalAdvance("Markers of the shoulder center") + 30)
        how_to_look = label("Drag to turn, right-drag to move, scroll to zoom", "faint")
        joints = column(label("Joints", "heading"), self.joint_list, self.swap_button)
        picture = column(how_to_look, self.cloud, row(self.frame_slider, self._time), grow=self.cloud)
        middle = row(joints, picture, column(self._heading, self.marker_list, self.clear_button))
        for place, share in enumerate((3, 5, 2)):
            middle.setStretch(place, share)
        naming = label("Name of this marker set"), self.name_field
        bottom = row(*naming, None, cancel, self.save_button, grow=self.name_field)
        column(label(_HELP, wrap=True), middle, self.status, self.problem, bottom, on=self, grow=middle, gap=10)

    def _connect(self) -> None:
        self.joint_list.currentItemChanged.connect(self._refresh)
        self.marker_list.itemChanged.connect(self._toggle_item)
        self.cloud.clicked.connect(self._toggle)
        self.frame_slider.valueChanged.connect(self._draw)
        self.name_field.textChanged.connect(self._renamed)

    def _recognised(self) -> Body | None:
        with suppress(KinepatchError):
            return recognise(self._motion.header.layout)
        return None

    def _first_members(self, start: Path | None) -> dict[str, list[int]]:
        try:
            if start and (bodies := find_bodies(self._names, [load_rig(start)])):
                return _listed(bodies[0])
            # Part of a body may be a shipped table's misreading, which a guess can better.
            if not start and (body := self._recognised()) and (is_users_own(body) or not body.absent):
                if is_users_own(body):
                    self.name_field.setText(body.rig)
                return _listed(body)
            if start:
                self._complain(f"{start.name} does not name these markers, so this is a fresh guess.")
            guess = guess_mapping(self._names, self._motion.positions, self._motion.header.layout.links)
        except KinepatchError as error:
            self._complain(str(error))
            return self._first_members(None) if start else {}
        seen = np.isfinite(self._motion.positions[..., 0]).any(axis=0)
        usable = {name: point for point, name in enumerate(self._names) if seen[point] and point not in self._unusable}
        members = {joint: sorted({usable[n] for n in names if n in usable}) for joint, names in guess.items()}
        return {joint: points for joint, points in members.items() if points}

    def _choose_view(self) -> None:
        """Start on a frame that has the most markers, well spread out, and seen from the front."""
        stride = max(1, len(self._motion) // 500)
        frames = self._motion.positions[::stride]
        seen = np.isfinite(frames).all(axis=2)
        if not seen.any():
            return
        fullest = np.flatnonzero(seen.sum(axis=1) == seen.sum(axis=1).max())
        best = int(fullest[np.nanstd(frames[fullest], axis=1).sum(axis=1).argmax()])
        self.frame_slider.setValue(best * stride)
        self.cloud.radius = max(float(np.ptp(frames[best, seen[best]], axis=0).max()) / 2, 0.05)
        # Until its markers are known, a take may have been opened with the wrong axis up.
        # Centred, since a floor at zero would make such a body pass for one that lies down.
        poses = np.array([self._joints(frame) for frame in frames[::10]])
        self._upright = to_y_up(body_up(poses - trunk_centre(poses)[:, None], "y"))
        points = self._pose(best * stride)
        joints = self._joints(points)
        pose = (joints, BODY20) if np.isfinite(joints).any() else (points, self._motion.header.layout)
        self.cloud.azimuth, self.cloud.elevation = viewpoint(*pose)

    def _pose(self, frame: int) -> np.ndarray:
        order, signs = self._upright
        return self._motion.positions[frame][:, order] * signs

    def _joints(self, points: np.ndarray) -> np.ndarray:
        seen = np.isfinite(points).all(axis=1)
        members = {joint: tuple(p for p in found if seen[p]) for joint, found in self._members.items()}
        return Body("", "", {joint: found for joint, found in members.items() if found}).joints(points[None])[0]

    def _toggle_item(self, item: QListWidgetItem) -> None:
        self._toggle(self.marker_list.row(item))

    def _toggle(self, point: int) -> None:
        if point not in self._unusable:
            if points := sorted({*self._members.pop(self.joint, [])} ^ {point}):
                self._members[self.joint] = points
            self._refresh()

    def _swap(self) -> None:
        self._members = {other_side(joint): points for joint, points in self._members.items()}
        self._refresh()

    def _clear(self) -> None:
        self._members.pop(self.joint, None)
        self._refresh()

    def _renamed(self) -> None:
        self._complain("")
        self._refresh()

    def _complain(self, text: str, replace: bool = False) -> None:
        self.problem.setText(text)
        self.problem.setVisible(bool(text))
        self._replace = replace
        self.save_button.setText("Replace" if replace else "Save")
        # A second press of Enter must not replace anything.
        self.save_button.setAutoDefault(not replace)
        self.save_button.setDefault(not replace)

    def _refresh(self) -> None:
        mapping, absent = self.mapping, derivation(self._members)[1]
        lacking = needed(absent)
        derived = [joint for joint in JOINTS if joint not in mapping and joint not in absent]
        for joint, item in self._rows.items():
            gap = "needed" if joint in lacking else "left out" if joint in absent else "derived"
            colour = theme.ERROR if joint in lacking else theme.FAINT
            item.setText(1, ", ".join(mapping.get(joint, [gap])))
            item.setToolTip(1, tip(item.text(1)))
            item.setForeground(1, QColor(theme.INK if joint in mapping else colour))
        with QSignalBlocker(self.marker_list):
            for point in range(len(self._names)):
                ticked = point in self._members.get(self.joint, [])
                self.marker_list.item(point).setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
        self._heading.setText(f"Markers of the {_spoken([self.joint])}")
        lines = [_verdict(absent, lacking)]
        if derived:
            lines.append(f"Derived from their neighbours: {_spoken(derived)}.")
        self.status.setText(" ".join(lines))
        self.save_button.setEnabled(not lacking and bool(self.name_field.text().strip()))
        self._draw()

    def _draw(self) -> None:
        if len(self._motion):
            frame = self.frame_slider.value()
            points = self._pose(frame)
            self.cloud.show_pose(points, self._joints(points), self._members, self.joint)
            self._time.setText(f"{self._motion.times[frame]:.2f} s")
