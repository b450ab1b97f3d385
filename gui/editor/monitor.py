"""The panel that shows what a live source receives, and proposes how to read it."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from ...runtime.blocks import Traffic
from ..widgets import button, column, label, made


class Monitor(QWidget):
    accepted = Signal(object)
    """The user takes the proposed parameters of the source."""

    def __init__(self) -> None:
        super().__init__()
        self.state, self.proposal = label(role="heading", wrap=True), label(wrap=True)
        self.arriving = made(QTreeWidget(), rootIsDecorated=False, uniformRowHeights=True)
        self.arriving.setHeaderLabels(["address", "values", "Hz"])
        self.arriving.header().setStretchLastSection(False)
        self.arriving.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.arriving.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.use = button("Read it this way", lambda: self.accepted.emit(self._proposed), "primary")
        self._proposed: Mapping[str, Any] = {}
        self._rows: object = None
        column(self.state, self.arriving, self.proposal, self.use, None, on=self).setStretchFactor(self.arriving, 100)

    def show_traffic(self, traffic: Traffic, delay: float) -> None:
        """`delay` is the seconds from a frame to its answer."""
        rate, counts = traffic.rate, f"{traffic.dropped:,} dropped, {traffic.malformed:,} malformed"
        self.state.setText(
            f"{rate:.0f} Hz in, {1000 * delay:.1f} ms delay\n{counts}" if rate else f"Waiting for frames\n{counts}"
        )
        rows = traffic.arriving
        self.arriving.setVisible(rows is not None)
        if rows != self._rows:
            self._rows, place = rows, self.arriving.verticalScrollBar().value()
            self.arriving.clear()
            self.arriving.addTopLevelItems(
                [QTreeWidgetItem([a, str(count), f"{hz:.0f}"]) for a, count, hz in rows or ()]
            )
            self.arriving.verticalScrollBar().setValue(place)
        self._proposed = traffic.proposal
        self.proposal.setText(
            "This would fit: " + ", ".join(f"{key} = {value}" for key, value in self._proposed.items())
        )
        for widget in (self.proposal, self.use):
            widget.setVisible(bool(self._proposed))
