"""Filming a moving body as its frames come. It needs no display and no Qt application, so any thread may do it."""

from dataclasses import replace
from typing import BinaryIO, NamedTuple

import numpy as np
from PySide6.QtGui import QColor, QImage, QPainter

from ...nodes.origin.ports import Origins
from ...nodes.ports import Motion
from ...nodes.views import scene
from ...nodes.views.body_view import FOLLOW_SECONDS, BodyFrame, BodyView, Viewpoint
from ...nodes.views.series import row_at
from ..viewers.body_painting import paint_body
from .encoding import Encoder, blends

_MEASURED_SECONDS = 10
_WHITE, _BLACK, _GREY = "#ffffff", "#000000", "#59616d"
_RED_RADIUS = 2.2
"""In bone widths: large enough for a phone."""


class Look(NamedTuple):
    """The parameters of the node `origin_video`."""

    style: str = "skeleton"
    width: int = 1280
    height: int = 720
    rate: int = 30
    turn: float = 20.0
    elevation: float = 12.0
    zoom: float = 1.0


class Film:
    """One video. It holds only the frames that the camera still needs."""

    def __init__(self, file: BinaryIO, format: str, look: Look, preset: str = "ultrafast") -> None:
        """`preset` is x264's: a slower one makes a smaller MP4."""
        self._look = look
        self._paper = _BLACK if look.style == "points" else _WHITE
        # H.264 stores colour for squares of 2 × 2 pixels.
        self._image = QImage(look.width // 2 * 2, look.height // 2 * 2, QImage.Format.Format_RGB32)
        inks = [scene.ORIGIN_RED, _WHITE, _GREY, *scene.REGION_COLOURS.values()]
        self._encoder = Encoder(file, format, self._image.size(), look.rate, preset, blends(self._paper, inks))
        self._motion: Motion | None = None
        self._origins: Origins | None = None
        self._view: BodyView | None = None
        self._start, self._shot = 0.0, 0

    def add(self, motion: Motion, red: Origins | np.ndarray) -> None:
        """More frames, with their origins or, for a red dot that tells nothing more, a joint's index or −1 for each."""
        origins = red if isinstance(red, Origins) else _bare_origins(motion, red)
        self._motion = held = Motion.join([self._motion, motion]) if self._motion else motion
        self._origins = Origins.join([self._origins, origins]) if self._origins else origins
        if self._view or len(held) > _MEASURED_SECONDS * held.header.rate:
            margin = round(FOLLOW_SECONDS * held.header.rate) + 2
            if len(held) > margin:
                self._shoot(held, held.times[-margin])
                spent = max(0, row_at(held, self._time) - margin)
                self._motion, self._origins = held[spent:], self._origins[spent:]

    def finish(self) -> None:
        if held := self._motion:
            self._shoot(held, held.times[-1] + 0.9 / held.header.rate)
        self._encoder.close(self._shot / self._look.rate)

    @property
    def _time(self) -> float:
        return self._start + self._shot / self._look.rate

    def _shoot(self, motion: Motion, until: float) -> None:
        if self._view is None:
            self._view = BodyView(motion[: max(1, int(_MEASURED_SECONDS * motion.header.rate))], {})
            self._start = float(motion.times[0])
        view, look, image = self._view, self._look, self._image
        view.motion, view.origins = motion, self._origins
        camera = Viewpoint(view.front + look.turn, look.elevation, look.zoom)
        while self._time < until:
            image.fill(QColor(self._paper))
            if frame := view.frame(self._time, camera, image.width(), image.height()):
                with QPainter(image) as painter:
                    paint_body(painter, styled(frame, look.style), paper=self._paper, name_origin=False)
            self._encoder.add(image, self._shot / look.rate)
            self._shot += 1


def _bare_origins(motion: Motion, joints: np.ndarray) -> Origins:
    none, full = np.full(len(joints), -1), np.ones(len(joints))
    return Origins(motion.header, motion.times, np.empty((len(joints), 0)), joints, none, none, full, none, full)


def styled(frame: BodyFrame, style: str) -> BodyFrame:
    joints, red = len(frame.names), frame.origin
    radii = np.full(joints, 1.3 * frame.thickness) if style == "points" else frame.radii.copy()
    if red >= 0:
        radii[red] = max(radii[red], _RED_RADIUS * frame.thickness)
    frame = replace(frame, radii=radii, trails={})
    if style == "points":
        dots = [(parent, child) for parent, child in frame.strokes if parent == child]
        return replace(frame, strokes=dots, colours=[_WHITE] * joints, grid=frame.grid[:0], floor=(0, 0, 0, 0))
    return frame if style == "coloured" else replace(frame, colours=[_GREY] * joints)
