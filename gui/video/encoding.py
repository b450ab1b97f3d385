"""Writing pictures as an MP4 or a GIF."""

import struct
from collections.abc import Sequence
from typing import BinaryIO

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PySide6.QtCore import QSize
from PySide6.QtGui import QColor, QImage

from ...runtime.errors import KinepatchError

_FASTEST_GIF = 50
"""Browsers slow down a GIF whose pictures last less than two hundredths of a second."""
_H264 = {
    "crf": "22",
    "x264-params": "cabac=1:deblock=0,0",
    "threads": "2",  # The bytes depend on it, so it must not follow the machine.
    "thread_type": "frame",
    "colorspace": "smpte170m",  # What the conversion uses. Untagged, players guess by the picture's size.
    "color_primaries": "bt709",
    "color_trc": "iec61966-2-1",
    "color_range": "tv",
}


class Encoder:
    """Takes RGB32 images of an even size. A GIF's colours are the blends of each ink with the paper."""

    def __init__(
        self, file: BinaryIO, format: str, size: QSize, rate: int, paper: str, inks: Sequence[str], preset: str
    ) -> None:
        self._palette = _blends(paper, inks) if format == "gif" else []
        if self._palette and rate > _FASTEST_GIF:
            raise KinepatchError(
                f"a GIF can have {_FASTEST_GIF} pictures a second at most. Lower the rate, or use MP4."
            )
        self._container = av.open(file, "w", format=format)
        if self._palette:
            self._stream = self._container.add_stream("gif", rate)
        else:
            self._stream = self._container.add_stream("libx264", rate, _H264 | {"preset": preset})
        self._stream.width, self._stream.height = size.width(), size.height()
        self._stream.pix_fmt = "pal8" if self._palette else "yuv420p"
        self._reformatter, self._count = VideoReformatter(), 0

    def add(self, image: QImage) -> None:
        if self._palette:
            indexed = image.convertToFormat(QImage.Format.Format_Indexed8, self._palette)
            colours = np.array(self._palette, ">u4").view(np.uint8).reshape(-1, 4)
            frame = av.VideoFrame.from_ndarray((_rows(indexed)[:, : image.width()], colours), "pal8")  # type: ignore[arg-type]
        else:
            pixels = av.VideoFrame.from_numpy_buffer(_rows(image).reshape(image.height(), -1, 4), "bgra")
            frame = self._reformatter.reformat(pixels, format="yuv420p", interpolation="FAST_BILINEAR")
        frame.pts, self._count = self._count, self._count + 1
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        self._container.mux(self._stream.encode(None))
        self._container.close()


def _rows(image: QImage) -> np.ndarray:
    return np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1)


def _blends(paper: str, inks: Sequence[str]) -> list[int]:
    """256 colours 0xAARRGGBB."""
    ground, *colours = (np.array([c.red(), c.green(), c.blue()]) for c in map(QColor, (paper, *inks)))
    blends = np.linspace(ground, np.array(colours), 256 // len(inks)).reshape(-1, 3).round().astype(int)
    return (np.resize(blends @ [1 << 16, 1 << 8, 1], 256) | 0xFF000000).tolist()


def padded_alike(videos: Sequence[bytes]) -> list[bytes]:
    """MP4 files brought to one size, each by a `free` box at its end, which players skip."""
    size = max(map(len, videos)) + 8
    return [(video + struct.pack(">I4s", size - len(video), b"free")).ljust(size, b"\0") for video in videos]
