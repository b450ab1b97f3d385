"""What the figures for papers share."""

import threading
import warnings
from collections.abc import Callable
from typing import Any, BinaryIO

import matplotlib
from matplotlib.figure import Figure

WIDTH = 7.2
"""Inches: two columns of a journal."""
FAINT = "#8c8c8c"

_STYLE: dict[Any, Any] = {
    "font.size": 7,
    "axes.linewidth": 0.5,
    "axes.formatter.useoffset": False,
    "xtick.major.width": 0.5,
    "ytick.major.width": 0.5,
    "text.parse_math": False,  # titles and joint names are users' text
    "svg.fonttype": "none",
    "svg.hashsalt": "kinepatch",
    "pdf.fonttype": 42,  # TrueType, as publishers ask
}
_SAVING: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 2}},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}
DPI = 200
_DRAWING = threading.Lock()  # matplotlib's settings are global.


def save_figure(draw: Callable[[], Figure], file: BinaryIO, format: str) -> None:
    """Draw a figure in our style, and write it as "png", "svg" or "pdf". The same figure gives the same bytes."""
    if format not in _SAVING:
        raise ValueError(f"cannot draw a figure as {format!r}: choose from {', '.join(_SAVING)}")
    with _DRAWING, matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        matplotlib.rcdefaults()  # A user's own settings would upset the fixed layout.
        matplotlib.rcParams.update(_STYLE)
        draw().savefig(file, format=format, dpi=DPI, **_SAVING[format])
