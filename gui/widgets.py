"""Small widgets that several windows use. Users' text is never read as markup."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """A label of plain text. Its role, "faint", "heading" or "error", sets its look."""
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setWordWrap(wrap)
    widget.setProperty("role", role)
    return widget


def tip(text: str) -> str:
    """Plain text as a tool tip, which Qt would otherwise take for HTML if it looked like it."""
    return f"<p style='white-space: pre-wrap'>{escape(text)}</p>" if text else ""
