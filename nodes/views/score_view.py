"""What views of results over a data set show: scores, distances, confusions, ablations and checks."""

from collections.abc import Sequence

import numpy as np

from ...runtime.blocks import Block
from ..gait.check_ports import Checks
from ..learning.score_ports import Ablation, Distances, Predictions, Score, Scores
from .charts import Heatmap
from .graph_view import limb_order

PROTOCOLS = ("recording left out", "one cycle left out")
_WORDS = {
    "ccr": "CCR",
    "davies_bouldin": "Davies–Bouldin",
    "dunn": "Dunn",
    "frobenius": "Frobenius",
    "jaccard": "Jaccard",
    "hamming": "Hamming",
    "ky_fan": "Ky-Fan",
    "hilbert_schmidt": "Hilbert–Schmidt",
    "mahalanobis": "Mahalanobis",
    "dtw": "DTW",
}


def in_words(name: str) -> str:
    """The name of a score or of a distance, as it is written."""
    return _WORDS.get(name, name.replace("_", " "))


def distance_heatmap(distances: Distances) -> Heatmap:
    labels, values, total = distances.matrix
    cycles = f"{total} cycles" if len(labels) == total else f"{len(labels)} of {total} cycles"
    return Heatmap(f"Distance ({in_words(distances.measure)}) between {cycles}", values, labels, labels)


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
        data, found = block.space.data, {}
        for protocol, guesses in zip(PROTOCOLS, block.guesses[::-1], strict=True):
            counts = np.zeros((len(data.people),) * 2, int)
            np.add.at(counts, (data.person[guesses >= 0], guesses[guesses >= 0]), 1)
            found[protocol.capitalize()] = confusion_heatmap(counts, data.people)
        return found
    assert isinstance(block, Scores)
    return {
        f"{in_words(row.name)}, {protocol}": confusion_heatmap(counts, row.people)
        for row in block.rows
        for protocol, counts in zip(PROTOCOLS, (row.confusion, row.confusion_leave_one_cycle_out), strict=True)
    }


def score_columns(rows: Sequence[Score]) -> dict[str, np.ndarray]:
    return {
        "method": _texts([row.name for row in rows]),
        f"CCR, {PROTOCOLS[0]}": np.array([row.ccr for row in rows], float),
        f"CCR, {PROTOCOLS[1]}": np.array([row.ccr_leave_one_cycle_out for row in rows], float),
        "Davies–Bouldin": np.array([row.davies_bouldin for row in rows], float),
        "Dunn": np.array([row.dunn for row in rows], float),
        "classifier": _texts([row.classifier for row in rows]),
        "distance": _texts([in_words(row.distance) for row in rows]),
        "cycles": np.array([row.cycles for row in rows], int),
        "scored": np.array([row.scored for row in rows], int),
    }


def result_columns(block: Block) -> dict[str, np.ndarray] | None:
    """A result over a data set as the columns of a table, by title. None for a block of timed items."""
    if isinstance(block, Scores):
        return score_columns(block.rows)
    if isinstance(block, Checks):
        shares = dict(zip(block.checks, block.passed[0].T, strict=True))
        return {"joint": _texts(block.names), **shares, "series tested": block.tested[0]}
    if isinstance(block, Distances):
        labels, values, _ = block.matrix
        cycles = {f"{number} {label}": values[:, number - 1] for number, label in enumerate(labels, 1)}
        return {"cycle": np.arange(1, len(labels) + 1), "person": _texts(labels), **cycles}
    if isinstance(block, Predictions):
        people = _texts([*block.space.data.people, ""])
        named = {f"named, {how}": people[who] for how, who in zip(PROTOCOLS, block.guesses[::-1], strict=True)}
        return {"person": people[block.space.data.person], **named}
    if isinstance(block, Ablation):
        names, pairs = _texts(block.names), np.triu_indices(len(block.names))
        losses = {f"{in_words(each.score)} lost (%)": each.loss[pairs] for each in block.maps}
        return {"joint": names[pairs[0]], "other joint": names[pairs[1]], **losses}
    return None


def _texts(texts: Sequence[str]) -> np.ndarray:
    return np.array(texts, dtype=object)
