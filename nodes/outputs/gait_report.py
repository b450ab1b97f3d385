"""A page on how well people are told apart by their walks."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np

from ...runtime.blocks import Block, Layout
from ...runtime.declare import node
from ...runtime.node import Writer
from ...runtime.parameters import Param
from ..gait.check_ports import Checks
from ..gait.influence import edges_between
from ..gait.ports import Clips, GrangerGraphs
from ..gait.score_ports import Ablation, Distances, Scores
from ..ports import Motion
from . import page, score_page
from .graph_page import clearest, graph_figure, how_to_read
from .series import sample

_MOST_NOTES, _OPEN_NOTES = 2000, 12


@node
class GaitReport(Writer):
    """Write `report.html`: how well people are told apart, and each person's Granger graph.

    Only `graphs` is needed, and the page shows whatever else is wired. `scores` has the graphs' row first, and then
    any others, such as that of the plain trajectories. `by_distance` has a row for each distance.
    The bodies are drawn from `cycles` or, if it is wired, from `motion`. With `motion`, which keeps every recording in
    memory, the page also lists the recordings that gave no cycle.
    """

    title: Annotated[str, Param("The page's heading.")] = "Who is walking"
    people: Annotated[int, Param("The most people whose graphs are drawn.", least=0, most=500)] = 24

    def process(
        self,
        graphs: list[GrangerGraphs],
        scores: Scores | None = None,
        by_distance: Scores | None = None,
        distances: Distances | None = None,
        ablation: Ablation | None = None,
        checks: Checks | None = None,
        cycles: list[Clips] | None = None,
        motion: list[Motion] | None = None,
    ) -> None:
        rows = scores.rows if scores else ()
        people = _by_person(graphs)
        results = [block for block in (scores, by_distance, distances, ablation, checks) if block]
        parts = [
            page.paragraph(
                f"People: {len(people)}. Recordings with gait cycles: {len(graphs)}. "
                f"Cycles: {sum(map(len, graphs))}. Joints: {len(graphs[0].names)}."
            ),
            score_page.scores(rows) if rows else "",
            score_page.by_distance(by_distance.rows) if by_distance else "",
            score_page.matrices(rows[0] if rows else None, distances) if rows or distances else "",
            page.section("Each person's graph", *self._graphs(people, motion or cycles or [])),
            score_page.ablation(ablation) if ablation else "",
            score_page.checks(checks) if checks else "",
            _notes([*results, *(motion or []), *graphs], graphs),
        ]
        self.results.create_named("report.html").write(page.document(self.title, *parts))

    def _graphs(self, people: dict[str, list[GrangerGraphs]], bodies: Sequence[Motion | Clips]) -> Iterator[str]:
        yield from how_to_read()
        yield page.paragraph(
            "Each picture is the mean over a person's cycles.",
            f" The first {self.people} of {len(people)} people are shown." if len(people) > self.people else "",
        )
        takes, figures = {body.header.recording.name: body for body in bodies}, []
        for person, blocks in list(people.items())[: self.people]:
            names, body = blocks[0].names, takes.get(blocks[0].header.recording.name)
            values = np.concatenate([block.values for block in blocks if block.names == names])
            pose, layout = _pose(body, blocks[0]) if body else (None, Layout(()))
            caption = f"{person or 'Unnamed'}, {len(values)} cycle{'s' * (len(values) != 1)}"
            figures.append(graph_figure(caption, edges_between(values).mean(axis=0), names, pose, layout))
        yield page.grid(figures, 440)


def _by_person(graphs: Sequence[GrangerGraphs]) -> dict[str, list[GrangerGraphs]]:
    people: dict[str, list[GrangerGraphs]] = {}
    for block in graphs:
        for person in set(block.labels):
            people.setdefault(str(person), []).append(block[block.labels == person])
    return dict(sorted(people.items()))


def _pose(body: Motion | Clips, graphs: GrangerGraphs) -> tuple[np.ndarray, Layout]:
    """A pose from the start of a cycle, where the stride is widest."""
    layout = body.header.layout
    if isinstance(body, Motion):
        return clearest(body.positions[body.times[:-1].searchsorted(sample(graphs.spans[:, 0], 8))]), layout
    pose, loose = body.values[:, 0].mean(axis=0), np.setdiff1d(layout.link_array[:, 0], layout.link_array[:, 1])
    if len(loose) < 2:
        return pose, layout
    # The legs and the trunk hung from the pelvis, which `body_axes` put at the origin and left out.
    links = tuple((len(pose), joint) for joint in loose.tolist())
    return np.vstack([pose, np.zeros(3)]), Layout((*layout.names, ""), layout.links + links)


def _notes(blocks: Sequence[Block], graphs: Sequence[GrangerGraphs]) -> str:
    counts: dict[str, int] = {}
    for block in graphs:
        counts[block.header.recording.name] = counts.get(block.header.recording.name, 0) + len(block)
    notes: dict[str, dict[str, None]] = {}
    general: dict[str, None] = {}
    for recording in (block.header.recording for block in blocks):
        (general if recording.shared else notes.setdefault(recording.name, {})).update(dict.fromkeys(recording.notes))
    rows: list[list[page.Cell]] = [[name, counts.get(name, 0), " ".join(notes[name])] for name in sorted(notes)]
    table = page.table(["Recording", "Cycles", "Notes"], rows[:_MOST_NOTES])
    which = "Each recording" if len(rows) <= _MOST_NOTES else f"The first {_MOST_NOTES} of {len(rows)} recordings"
    listed = page.folded(which, table, opened=len(rows) <= _OPEN_NOTES)
    return page.section("What was used and discarded", page.bullets(general) if general else "", listed)
