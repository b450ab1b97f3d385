"""Results over a data set as grids of colours: distances, confusions and ablations."""

from collections.abc import Sequence

import numpy as np

from ...runtime.blocks import Block
from ..learning.score_ports import PROTOCOLS, Ablation, Distances, Predictions, Scores, in_words
from .charts import Heatmap
from .graph_view import limb_order


def distance_heatmap(distances: Distances) -> Heatmap:
    space, labels = distances.space, distances.columns["person"].tolist()
    total = len(space.data)
    cycles = f"{total} cycles" if len(labels) == total else f"{len(labels)} of {total} cycles"
    return Heatmap(f"Distance ({in_words(space.measure)}) between {cycles}", space.shown[1], labels, labels)


def confusion_heatmap(counts: np.ndarray, people: Sequence[str]) -> Heatmap:
    """The colour is the share of a person's cycles. A person who is not scored is grey."""
    totals = counts.sum(axis=1, keepdims=True)
    shares = counts / np.where(totals > 0, totals, np.nan)
    return Heatmap("Who walked (rows), and who was named (columns)", shares, people, people, (0.0, 1.0), counts)


def ablation_heatmaps(ablation: Ablation) -> dict[str, Heatmap]:
    order, heatmaps = limb_order(ablation.names), {}
    names = [ablation.names[joint] for joint in order]
    for score, distance, complete, loss in ablation.maps:
        if np.isfinite(loss).any():
            worst = max(float(loss[np.isfinite(loss)].max()), 0.0)
            what = "% lost from" if worst else "No single pair worsens"
            heading, scale = f"{what} {complete:.3f} ({in_words(distance)} distance)", (0.0, worst or 1.0)
            heatmaps[in_words(score)] = Heatmap(heading, loss[np.ix_(order, order)], names, names, scale)
    return heatmaps


def heatmaps(block: Block) -> dict[str, Heatmap]:
    """The grids that a result can be seen as, by name."""
    if isinstance(block, Distances):
        return {"Distances": distance_heatmap(block)}
    if isinstance(block, Ablation):
        return ablation_heatmaps(block)
    if isinstance(block, Predictions):
        data, guesses = block.space.data, block.guesses.by_protocol().items()
        return {how.capitalize(): confusion_heatmap(data.confusion(guess), data.classes) for how, guess in guesses}
    assert isinstance(block, Scores)
    return {
        f"{in_words(row.name)}, {protocol}": confusion_heatmap(counts, row.people)
        for row in block.rows
        for protocol, counts in zip(PROTOCOLS, (row.confusion, row.confusion_leave_one_cycle_out), strict=True)
    }
