"""A page on which joints drive which during one recording."""

from typing import NamedTuple

import numpy as np

from ...runtime.blocks import Header, Layout
from ...runtime.declare import node
from ...runtime.errors import KinepatchError
from ...runtime.node import Writer
from ..gait.influence import edges_between
from ..gait.ports import GrangerGraphs
from ..ports import JointValues, Motion
from . import page
from .charts import Heatmap
from .graph_page import clearest, graph_figure, how_to_read, strongest_table
from .graph_view import limb_order, span_text
from .overview import Overview
from .picture import Picture

_KEPT, _SHOWN, _COLUMNS = 64, 6, 400


class _Moment(NamedTuple):
    span: np.ndarray
    strength: np.ndarray
    pose: np.ndarray


@node
class CausalityReport(Writer):
    """Write a page that shows which joints drive which: on average, over time, and at a few moments.

    Wire the graphs of sliding windows to `graphs`, the movement that they came from to `motion`, and how much each
    joint drives and follows to `drives` and `follows`. The page is `<recording>.causality.html`.
    """

    def start(self, header: Header) -> None:
        self._header, self._body = header, Layout(())
        self._total = np.zeros((len(header.layout.names),) * 2)
        self._count, self._stride, self._end = 0, 1, 0.0
        self._moments: list[_Moment] = []
        self._courses: dict[str, Overview] = {}

    def process(
        self,
        graphs: GrangerGraphs,
        motion: Motion,
        drives: JointValues | None = None,
        follows: JointValues | None = None,
    ) -> None:
        if not set(graphs.names) & set(motion.names):
            raise KinepatchError("its motion has none of its graphs' joints. Wire the motion that they were made from.")
        self._body, self._end = motion.header.layout, graphs.spans[-1, 1]
        # One at a time, so that the sum is the same for any blocks.
        for span, strength, pose in zip(graphs.spans, edges_between(graphs.values), motion.positions, strict=True):
            self._total += strength
            if self._count % self._stride == 0:
                self._moments.append(_Moment(span.copy(), strength.copy(), pose.copy()))
            if len(self._moments) > _KEPT:
                self._moments, self._stride = self._moments[::2], 2 * self._stride
            self._count += 1
        for verb, block in (("drives", drives), ("follows", follows)):
            if block:
                self._add_course(verb, block)

    def _add_course(self, verb: str, block: JointValues) -> None:
        if block.values.ndim != 2:
            raise KinepatchError(f"it needs one number for how much each joint {verb}, and has been given vectors.")
        if verb not in self._courses:
            self._courses[verb] = Overview(block.header.layout, block.header.unit)
        self._courses[verb].add(block.times, np.full(len(block), -1), block.values, np.zeros((*block.values.shape, 3)))

    def flush(self) -> None:
        header, moments = self._header, self._moments
        names, mean = header.layout.names, self._total / self._count
        period = span_text(np.array([moments[0].span[0], self._end]))
        rows = np.unique(((np.arange(_SHOWN) + 0.5) * len(moments) / _SHOWN).astype(int))
        shown = [moments[row] for row in rows]
        pose = clearest(moment.pose for moment in moments)
        parts = [
            page.paragraph(f"{self._count} stretches of movement, from {period}, with {len(names)} joints."),
            page.section(
                "On average",
                *how_to_read(),
                graph_figure("The whole recording", mean, names, pose, self._body, 440),
                strongest_table(mean, names),
            ),
            self._over_time(),
            page.section(
                "At a few moments",
                page.paragraph("The moments are evenly spaced. Each pose is from within its stretch."),
                page.grid((graph_figure(span_text(m.span), m.strength, names, m.pose, self._body) for m in shown), 440),
            ),
        ]
        title = f"Which joints drive which: {header.recording.name} {header.performer}".strip()
        self.results.create(header, ".causality.html").write(page.document(title, *parts))

    def _over_time(self) -> str:
        figures = [page.figure(f"How much each joint {verb}", _course(each)) for verb, each in self._courses.items()]
        about = (
            "A joint drives by the arrows that leave it, and follows by those that reach it. Darker is more. "
            "Where a dark band moves from one limb to another, the lead has changed. Grey is a gap in the recording."
        )
        return page.section("Over time", page.paragraph(about), *figures) if figures else ""


def _course(overview: Overview) -> Picture:
    """A row of colours for each joint, grey where windows were skipped."""
    summary, order = overview.summary(), limb_order(overview.layout.names)
    edges, heat = summary.edges, summary.even_heat(_COLUMNS)
    times = np.linspace(edges[0], edges[-1], 2 * _COLUMNS + 1)[1::2]
    heat[times - edges[edges.searchsorted(times, "right") - 1] > 1.5 * np.median(np.diff(edges))] = np.nan
    names = [overview.layout.names[joint] for joint in order]
    return Heatmap("", heat.T[order], names, (edges[0], edges[-1])).picture(640, 46 + min(12 * len(names), 600))
