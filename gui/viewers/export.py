"""Saving a view as a picture, and its data as a table."""

from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import BinaryIO

from PySide6.QtCore import QBuffer
from PySide6.QtGui import QColor, QFont, QFontInfo, QImage, QImageWriter
from PySide6.QtSvg import QSvgGenerator

from ...nodes.views.columns import Columns
from ...runtime.blocks import Block
from ...runtime.errors import KinepatchError
from ...runtime.files import StagedFile
from .. import theme
from .base import Viewer
from .drawing import painting

_PNG_SCALE = 2


def export_picture(viewer: Viewer, path: Path) -> None:
    """Save what a viewer shows: as PNG at twice its size, or as SVG, by the file's suffix."""
    formats = {".png": _png, ".svg": _svg}
    if path.suffix.lower() not in formats:
        raise KinepatchError(f"{path.name} cannot hold a picture: end its name in .png or .svg.")
    picture = formats[path.suffix.lower()](viewer)
    with _writing(path) as file:
        file.write(picture)


def export_data(block: Block, path: Path) -> None:
    """Save a block as CSV, with the columns of the table viewer."""
    with _writing(path) as file:
        Columns(block).write(file)


@contextmanager
def _writing(path: Path) -> Iterator[BinaryIO]:
    try:
        staged = StagedFile(path.resolve())
        try:
            yield staged.file
            staged.commit()
        finally:
            staged.discard()
    except OSError as error:
        raise KinepatchError(f"{path} cannot be written: {error.strerror}.") from error


def _png(viewer: Viewer) -> bytes:
    buffer = QBuffer()
    image = QImage(viewer.size() * _PNG_SCALE, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_PNG_SCALE)
    image.fill(QColor(theme.PAPER))
    with painting(image) as painter:
        viewer.draw(painter)
    QImageWriter(buffer, b"png").write(image)
    return bytes(buffer.data().data())


def _svg(viewer: Viewer) -> bytes:
    buffer = QBuffer()
    svg = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the default, SVG Tiny, cannot clip
    svg.setOutputDevice(buffer)
    svg.setResolution(viewer.logicalDpiX())
    svg.setSize(viewer.size())
    svg.setViewBox(viewer.rect())
    svg.setTitle(viewer.title)
    svg.setDescription("")
    with painting(svg) as painter:
        painter.fillRect(viewer.rect(), QColor(theme.PAPER))
        viewer.draw(painter)
    # Qt names the font by an alias of its own, for which other programs would fall back on a serif.
    alias, real = (escape(font.family()) for font in (QFont(), QFontInfo(QFont())))
    families = f'font-family="{alias}"', f"font-family=\"'{real}', sans-serif\""
    return bytes(buffer.data().data()).replace(families[0].encode(), families[1].encode())
