"""The origin figure, as a node."""

from typing import Annotated, Literal

from ...runtime.blocks import Header
from ...runtime.declare import node
from ...runtime.errors import KinepatchError
from ...runtime.node import Writer
from ...runtime.parameters import Param
from ..origin.ports import Origins
from ..ports import JointValues, Motion
from ..views.abridging import Abridger
from ..views.overview import Overview


@node
class OriginFigure(Writer):
    """Draw a figure for a paper: key poses with the origin in red, the origin over time, and the Shapley heat map."""

    format: Annotated[Literal["png", "svg", "pdf"], Param("The kind of file.")] = "png"
    title: Annotated[str | None, Param("The figure's heading.", empty="the recording's name")] = None

    def start(self, header: Header) -> None:
        self._header = header
        self._overview = Overview(header.layout, header.unit)
        self._abridger = Abridger()

    def process(self, origins: Origins, values: JointValues, motion: Motion) -> None:
        if motion.names != origins.names:
            raise KinepatchError("its motion has other points than its origins. Wire it to the joint reducer.")
        origins, values, motion = self._abridger.abridged(origins, values, motion)
        self._overview.add(origins.times, origins.origin, values.values, motion.positions)

    def flush(self) -> None:
        from ..views.origin_plot import draw_origin_figure

        header = self._header
        title = self.title or f"{header.recording.name} {header.performer}".strip()
        file = self.results.create(header, f".origin.{self.format}")
        draw_origin_figure(self._overview, title, file, self.format, self._abridger.cuts)
