"""The figure of signals over time, as a node."""

from typing import Annotated, Literal

from ...runtime.blocks import Header
from ...runtime.declare import node
from ...runtime.errors import KinepatchError
from ...runtime.node import Writer
from ...runtime.parameters import Param
from ..ports import Series
from ..signal.channels import matching
from ..views.abridging import Abridger
from ..views.series import magnitudes
from ..views.signals_view import Envelope

_MOST_PANELS = 64


@node
class SignalsFigure(Writer):
    """Draw a figure for a paper: a small plot over time for each signal or joint. A vector counts by its length."""

    name: Annotated[str, Param("The file is <recording>.<name>.<format>.", pattern=r"^[\w-]+$")] = "signals"
    format: Annotated[Literal["png", "svg", "pdf"], Param("The kind of file.")] = "png"
    title: Annotated[str | None, Param("The figure's heading.", empty="the recording's name")] = None
    units: Annotated[
        tuple[str, ...], Param("For signals that were combined and so lost their units, each as jerk=m/s³.")
    ] = ()

    def start(self, header: Header) -> None:
        names = header.layout.names
        if len(names) > _MOST_PANELS:
            raise KinepatchError(f"it draws {_MOST_PANELS} signals at most, not {len(names)}. Use select_joints.")
        self._units = [header.unit] * len(names)
        for entry in self.units:
            pattern, equals, unit = entry.partition("=")
            if not equals:
                raise KinepatchError(f"'{entry}' must be a signal and its unit, as in jerk=m/s³.")
            for place in matching(names, [pattern.strip()]):
                self._units[place] = unit.strip()
        self._header, self._envelope, self._abridger = header, Envelope(len(names)), Abridger()

    def process(self, values: Series) -> None:
        (values,) = self._abridger.abridged(values)
        self._envelope.add(values.times, magnitudes(values.values))

    def flush(self) -> None:
        from ..views.signals_plot import draw_signals

        header = self._header
        title = self.title or f"{header.recording.name} {header.performer}".strip()
        file = self.results.create(header, f".{self.name}.{self.format}")
        draw_signals(self._envelope, header.layout.names, self._units, title, file, self.format, self._abridger.cuts)
