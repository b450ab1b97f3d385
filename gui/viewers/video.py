"""The panel that shows a take's video on the playhead, with the bodies that were found in it."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QSizePolicy, QWidget

from ...nodes.views.body_view import BodyView
from ...runtime.errors import KinepatchError
from .. import theme
from ..model.timing import Timing
from ..playhead import Playhead
from ..system import require_video
from ..widgets import column, label, row, tip
from .body_painting import paint_body, paint_outline, paint_performer

if TYPE_CHECKING:
    from .video_player import VideoPlayer

_NO_VIDEO = "No video.\nPut one with the take's name in its folder, such as walk.mp4 beside walk.c3d."
_LONGEST_OFFSET = 86_400.0


class _Screen(QWidget):
    """The player's picture, or a message in its place."""

    def __init__(self) -> None:
        super().__init__()
        self.player: VideoPlayer | None = None
        self.bodies: Mapping[str, BodyView] = {}
        self.chosen, self.shows_bodies = "", True
        self.message = label(role="faint", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        column(self.message, on=self)

    def sizeHint(self) -> QSize:
        return QSize(400, 225)

    def paintEvent(self, event: QPaintEvent) -> None:
        image = self.player.image() if self.player else QImage()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.CANVAS if image.isNull() else theme.INK))
            if self.player and not image.isNull():
                size = image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
                target = QRectF(QPointF(), size)
                target.moveCenter(QRectF(self.rect()).center())
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(target, image)
                painter.setClipRect(target)
                painter.translate(target.topLeft())
                self._paint_bodies(painter, self.player.shown_time, size)

    def _paint_bodies(self, painter: QPainter, time: float, size: QSize) -> None:
        """The chosen performer comes last, to lie on top, and alone has their origin named."""
        for name in sorted(self.bodies if self.shows_bodies else (), key=self.chosen.__eq__):
            if frame := self.bodies[name].on_picture(time, size.width(), size.height()):
                paint_outline(painter, frame)
                paint_body(painter, frame, name_origin=name == self.chosen)
                if len(self.bodies) > 1:
                    paint_performer(painter, frame, name, name == self.chosen)


class VideoPanel(QWidget):
    """A video with its sound, at the playhead's time plus an offset."""

    offset_changed = Signal(float)
    """The user changed the offset. `open` does not emit it."""

    def __init__(self, playhead: Playhead, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.path: Path | None = None
        self.player: VideoPlayer | None = None
        self._playhead, self._problem = playhead, ""
        self.picture = _Screen()
        self.offset_box = QDoubleSpinBox(decimals=3, singleStep=0.02, suffix=" s")
        self.offset_box.setKeyboardTracking(False)
        self.offset_box.setRange(-_LONGEST_OFFSET, _LONGEST_OFFSET)
        self.offset_box.setToolTip(tip("The video's time at the take's time 0. Raise it if the video lags behind."))
        self._offset_label = label("Offset")
        self.mute_box, self.skeleton_box = QCheckBox("Mute"), QCheckBox("Skeleton")
        self.skeleton_box.setChecked(True)
        self.skeleton_box.hide()
        for box in (self.mute_box, self.skeleton_box):
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # After a click, Space should still play and pause.
        self._name = label(role="faint")
        self._name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        parts = self._name, self._offset_label, self.offset_box, self.skeleton_box, self.mute_box
        controls = row(*parts, grow=self._name, margin=4, gap=8)
        column(self.picture, controls, on=self, grow=self.picture, margin=0, gap=0)
        self.offset_box.valueChanged.connect(self._apply_settings)
        self.offset_box.valueChanged.connect(self.offset_changed)
        self.mute_box.toggled.connect(self._apply_settings)
        self.skeleton_box.toggled.connect(self._refresh)
        self._refresh()

    @property
    def message(self) -> str:
        """What is shown in place of a picture."""
        return self.picture.message.text()

    def show_bodies(self, bodies: Mapping[str, BodyView], chosen: str) -> None:
        """Draw these performers over the video that they were read from."""
        self.picture.bodies, self.picture.chosen = bodies, chosen
        self.picture.update()

    def open(self, path: Path | None, timing: float | Timing = 0.0) -> None:
        """Show this video, or none. For the one that is already shown, only the timing changes.

        A number is an offset that the user may change. A video with a `Timing` is the take itself, and has a skeleton.
        """
        is_take = isinstance(timing, Timing)
        offset, pace = timing if isinstance(timing, Timing) else (timing, 1.0)
        self.skeleton_box.setVisible(is_take)
        for part in (self._offset_label, self.offset_box):
            part.setVisible(not is_take)
        with QSignalBlocker(self.offset_box):
            self.offset_box.setValue(offset)
        if path != self.path:
            self.path, self._problem = path, ""
            if path and not self.player:
                self._make_player()
            if self.player:
                self.player.load(path)
        if self.player:
            self.player.pace = pace
        self._apply_settings()
        self._refresh()

    def _make_player(self) -> None:
        try:
            require_video()
            from .video_player import VideoPlayer
        except KinepatchError as error:
            self._problem = str(error)
        except ImportError as error:
            self._problem = f"Playing video needs the package PySide6-Addons, which cannot be loaded: {error}"
        else:
            self.player = self.picture.player = VideoPlayer(self._playhead, self)
            self.player.changed.connect(self._refresh)

    def _apply_settings(self) -> None:
        if self.player:
            self.player.set_offset(self.offset_box.value())
            self.player.audio.setMuted(self.mute_box.isChecked())

    def _refresh(self) -> None:
        message = _NO_VIDEO if not self.path else self.player.status if self.player else self._problem
        self.picture.shows_bodies = self.skeleton_box.isChecked()
        self.picture.message.setText(message)
        self.picture.message.setVisible(bool(message))
        self._name.setText(self.path.name if self.path else "")
        for control in (self.offset_box, self.mute_box):
            control.setEnabled(bool(self.path and self.player and not self.player.problem))
        self.picture.update()
