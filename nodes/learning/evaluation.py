"""Scoring how well people are told apart."""

from math import ceil, comb
from typing import Annotated, get_args

import numpy as np

from ...runtime.declare import node
from ...runtime.errors import KinepatchError
from ...runtime.parameters import Param
from .classifiers import by_neighbours
from .data_set import DataSet, gather
from .distances import PaperMeasure, Space
from .ports import Samples
from .score_ports import Guesses, Predictions, Score, Scores

_SECONDS_A_PAIR = 40e-6
"""Measured on one core, for all the comparisons of `gait-compare`."""


def correct_rate(person: np.ndarray, guess: np.ndarray) -> float:
    """The share of scored samples that are named correctly, or NaN if none is scored."""
    scored = guess >= 0
    return float((guess == person)[scored].mean()) if scored.any() else np.nan


def _confusion(data: DataSet, guess: np.ndarray) -> np.ndarray:
    counts = np.zeros((len(data.people),) * 2, np.int32)
    np.add.at(counts, (data.person[guess >= 0], guess[guess >= 0]), 1)
    return counts


def score(name: str, classifier: str, space: Space, guesses: Guesses) -> Score:
    data, (by_cycle, by_recording) = space.data, guesses
    return Score(
        name,
        classifier,
        space.measure,
        correct_rate(data.person, by_recording),
        correct_rate(data.person, by_cycle),
        *space.separation,
        len(data),
        int((by_recording >= 0).sum()),
        data.people,
        _confusion(data, by_recording),
        _confusion(data, by_cycle),
    )


@node
def evaluation(
    predictions: Predictions,
    earlier: Scores | None = None,
    *,
    name: Annotated[str, Param("What the method is called in the table.")] = "Granger graph",
) -> Scores:
    """Score a classifier: the share of cycles named correctly (CCR), who is taken for whom, and two indices.

    The indices describe all cycles under the classifier's distance, whatever it learns. A person's spread is the mean
    distance of their cycles to their average cycle. Davies–Bouldin (lower is better) is the mean, over people, of the
    worst ratio of two people's added spreads to the distance between their averages. Dunn (higher is better) is the
    smallest distance between two averages over the largest spread. With one person, nothing can be scored.

    Wire another evaluation to `earlier` to add this row below its rows.
    """
    row = score(name, predictions.classifier, predictions.space, predictions.guesses)
    return Scores(predictions.header, predictions.times, (*(earlier.rows if earlier else ()), row))


@node
def compare_distances(
    samples: list[Samples],
    *,
    most_cycles: Annotated[
        int, Param("More cycles are refused at once, with an estimate of the time.", least=1)
    ] = 3000,
) -> Scores:
    """Score the nearest neighbour under each of the paper's eleven distances, as in its Table I.

    The time grows with the square of the number of cycles: `gait-compare` takes some minutes for 3,000.
    """
    data = gather(samples)
    if len(data) > most_cycles:
        minutes = ceil(_SECONDS_A_PAIR * comb(len(data), 2) / 60)
        raise KinepatchError(
            f"{len(data):,} cycles are more than its limit of {most_cycles:,}. Comparing every pair of them in every "
            f"way takes roughly {minutes:,} min. To wait for that, set 'most_cycles' to {len(data)}. Otherwise give "
            "fewer people, or run the patch 'gait', which is quick."
        )
    spaces = (Space(data, measure) for measure in get_args(PaperMeasure))
    rows = tuple(score(space.measure, "nearest neighbour", space, by_neighbours(space)) for space in spaces)
    return Scores(data.header, np.zeros(1), rows)
