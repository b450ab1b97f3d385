"""What a viewer is, and how one is chosen for a port. Viewers register in the entry-point group `kinepatch.viewers`."""

from collections.abc import Mapping
from typing import ClassVar

from PySide6.QtCore import QPoint
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from ...runtime.blocks import Block
from ...runtime.patch import Port
from ...runtime.plan import Plan
from ...runtime.registry import plugins
from ..playhead import Playhead


class Viewer(QWidget):
    """Shows one output of a patch, at the playhead's time."""

    title: ClassVar[str]
    suits: ClassVar[Mapping[type[Block], int]]
    """The port types that it can show, each with how well. A port opens in the viewer with the highest number."""

    def __init__(self, playhead: Playhead) -> None:
        super().__init__()
        self.playhead = playhead
        playhead.moved.connect(self._playhead_moved)

    @classmethod
    def companions(cls, plan: Plan, port: Port) -> dict[str, Port]:
        """Other outputs that it draws along with `port`, each under a name of its choice."""
        return {}

    def show_block(self, block: Block, companions: Mapping[str, Block]) -> None:
        """Show new data, which is never empty. A companion that has none is left out.

        A block is the whole take or, where that would be too large to keep, a stretch around the playhead.
        """
        raise NotImplementedError

    def follow_playhead(self) -> None:
        """Called when the playhead moves while the viewer can be seen."""

    def draw(self, painter: QPainter) -> None:
        """Paint the view at its present size, for a picture."""
        self.render(painter, QPoint())

    def _playhead_moved(self) -> None:
        # A dock behind another's tab still counts as visible, but has no region.
        if self.isVisible() and not self.visibleRegion().isEmpty():
            self.follow_playhead()


def viewers_for(kind: type[Block]) -> dict[str, type[Viewer]]:
    """The viewers that can show a port type, by name, best first."""
    found = {name: point.load() for name, point in plugins("viewers").items()}
    merits = {name: [v.suits[base] for base in kind.__mro__ if base in v.suits] for name, v in found.items()}
    return {name: found[name] for name in sorted(filter(merits.get, found), key=lambda name: -merits[name][0])}
