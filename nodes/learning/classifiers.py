"""Naming the person of each sample from the other samples."""

from typing import Annotated, Any, Literal

import numpy as np

from ...runtime.declare import node
from ...runtime.errors import KinepatchError
from ...runtime.parameters import Param
from .data_set import DataSet, gather, members
from .discriminant import Scatter, signed_power
from .distances import Space
from .ports import Samples
from .score_ports import Distances, Guesses, Predictions

Shrinkage = Annotated[
    float,
    Param(
        "For lda: near 0 trusts how each person's cycles vary, and 1 ignores it. Few cycles need more.",
        least=0.001,
        most=1,
    ),
]
Power = Annotated[
    float,
    Param(
        "Before learning, each number is raised to this power and keeps its sign. Below 1, weak edges count more.",
        least=0.05,
        most=1,
    ),
]
SHRINKAGE, POWER = 0.1, 1.0


def _where_scored(data: DataSet, guesses: list[np.ndarray]) -> Guesses:
    return Guesses(*(np.where(data.scored(fold), g, -1) for fold, g in zip(data.protocols, guesses, strict=True)))


def by_neighbours(space: Space, count: int = 1) -> Guesses:
    """The most frequent person among the nearest samples. A tie goes to the person with the nearest one."""
    guesses = []
    for index in space.neighbours(count):
        person = np.where(index >= 0, space.data.person[index], -1)
        votes = np.column_stack([(person == person[:, [rank]]).sum(axis=1) for rank in range(count)]) * (index >= 0)
        guesses.append(person[np.arange(len(person)), votes.argmax(axis=1)])
    return _where_scored(space.data, guesses)


def by_discriminant(data: DataSet, shrinkage: float, power: float) -> Guesses:
    scatter = Scatter(signed_power(data.flat, power), data.person, shrinkage)
    guesses = [np.full(len(data), -1) for _ in data.protocols]
    for fold, guess in zip(data.protocols, guesses, strict=True):
        scored = data.scored(fold)
        for rows in members(fold):
            if scored[rows].any():
                guess[rows] = scatter.without(rows).decisions(scatter.points[rows]).argmax(axis=1)
    return _where_scored(data, guesses)


def by_refitting(data: DataSet, model: Any, power: float, folds: int) -> Guesses:
    """Fit a scikit-learn model for each of a few folds, over which each person's cycles or recordings are dealt."""
    features, guesses = signed_power(data.flat, power), []
    for unit in data.protocols:
        owner = data.person[np.unique(unit, return_index=True)[1]]
        fold = (np.argsort(np.argsort(owner, kind="stable")) % folds)[unit]
        scored, guess = data.scored(fold), np.full(len(data), -1)
        for rows in members(fold):
            if scored[rows].any():
                training = fold != fold[rows[0]]
                known = data.person[training]
                alone = (known == known[0]).all()
                guess[rows] = known[0] if alone else model.fit(features[training], known).predict(features[rows])
        guesses.append(np.where(scored, guess, -1))
    return Guesses(*guesses)


def _standardised(method: str) -> Any:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    return make_pipeline(
        StandardScaler(), SVC(kernel="linear") if method == "svm" else LogisticRegression(max_iter=1000)
    )


@node
def classifier(
    samples: list[Samples],
    distances: Distances | None = None,
    *,
    method: Annotated[Literal["neighbours", "lda", "logistic", "svm"], Param("How a cycle is named.")] = "neighbours",
    neighbours: Annotated[
        int, Param("For neighbours: how many of the nearest cycles vote.", least=1, most=50, when="method=neighbours")
    ] = 1,
    shrinkage: Shrinkage = SHRINKAGE,
    power: Power = POWER,
    folds: Annotated[
        int,
        Param(
            "For logistic and svm: how many parts are left out in turn.", least=2, most=1000, when="method=logistic|svm"
        ),
    ] = 10,
) -> Predictions:
    """Name the person of every cycle from the other cycles, to test how well people can be told apart.

    Each cycle is named twice: with only itself left out, and with its whole recording left out. The second is the
    honest test, because cycles of one walk share more than their walker. A cycle whose person has nothing else left
    is not scored. Whatever is learned, is learned without the part left out.

    `neighbours` takes the person of the nearest cycles, by the `distances` of the same samples, or by the total
    distance if none are wired. `lda` (linear discriminant analysis) learns which differences tell people apart.
    `logistic` and `svm` learn that too, more slowly, and leave out a whole part of the cycles or recordings at a time.
    """
    space = distances.space if distances else Space(gather(samples))
    data = space.data
    if distances and not np.array_equal(data.values, gather(samples).values):
        raise KinepatchError("its distances are those of other samples. Wire the same samples to both nodes.")
    if method == "neighbours":
        words = "nearest neighbour" if neighbours == 1 else f"{neighbours} nearest neighbours"
        guesses = by_neighbours(space, neighbours)
    elif method == "lda":
        words, guesses = "shrinkage LDA", by_discriminant(data, shrinkage, power)
    else:
        words = f"{'linear SVM' if method == 'svm' else 'logistic regression'}, {folds} folds"
        guesses = by_refitting(data, _standardised(method), power, folds)
    return Predictions(data.header, np.zeros(1), words, guesses, space)
