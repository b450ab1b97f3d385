"""The port types of recognition.

All but `Identities` describe a whole data set. Such a block has one item, at time 0, and a shared recording; what it
says is in its constant fields, so slicing or lining it up loses nothing. A score that is undefined is NaN.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...runtime.blocks import Block

if TYPE_CHECKING:
    from .distances import Space


class DistanceMatrix(NamedTuple):
    """The distances between some samples, ordered by person and then by recording."""

    labels: tuple[str, ...]
    """The person of each row, and of each column."""
    values: np.ndarray
    """(shown, shown), symmetric. A large data set shows an even selection of its samples."""
    total: int
    """How many samples the data set has."""


@dataclass(slots=True, eq=False)
class Distances(Block):
    """How far the samples of all recordings are from each other."""

    measure: str
    """The distance's name, such as "total" or "ky_fan"."""
    matrix: DistanceMatrix
    """For viewing."""
    space: "Space"
    """All the samples under this distance, for the nodes that follow."""


class Guesses(NamedTuple):
    """For each sample, the index of the person that it was taken for, or −1 where it is not scored."""

    cycle_left_out: np.ndarray
    recording_left_out: np.ndarray


@dataclass(slots=True, eq=False)
class Predictions(Block):
    """Whom a classifier takes each sample for, without having seen it."""

    classifier: str
    """In words, such as "nearest neighbour"."""
    guesses: Guesses
    space: "Space"
    """The samples, with the truth in `space.data.person` and the names in `space.data.people`."""


class Score(NamedTuple):
    """How well one method tells people apart: a row of a table."""

    name: str
    classifier: str
    distance: str
    """The distance of the two indices, and of the neighbours if the classifier uses any."""
    ccr: float
    """The share of scored cycles that are named correctly, 0 to 1, with each cycle's whole recording left out."""
    ccr_leave_one_cycle_out: float
    davies_bouldin: float
    """Lower is better."""
    dunn: float
    """Higher is better."""
    cycles: int
    scored: int
    """The cycles that count towards `ccr`: those whose person has another recording."""
    people: tuple[str, ...]
    confusion: np.ndarray
    """(people, people) counts, where [true, guessed], with recordings left out. All 0 if `scored` is."""
    confusion_leave_one_cycle_out: np.ndarray


@dataclass(slots=True, eq=False)
class Scores(Block):
    """A table of scores: a row for each method (the paper's Table II) or for each distance (its Table I)."""

    rows: tuple[Score, ...]


class AblationMap(NamedTuple):
    """What one score loses when the edges between two joints are removed, in both directions."""

    score: str
    """Which: "ccr", "davies_bouldin" or "dunn"."""
    distance: str
    complete: float
    """The score with nothing removed."""
    loss: np.ndarray
    """(joints, joints), symmetric, in percent of `complete`. Positive is worse (lower CCR, higher Davies–Bouldin,
    lower Dunn), so the pair matters; negative is better. The diagonal removes a joint's edge to itself."""


@dataclass(slots=True, eq=False)
class Ablation(Block):
    """The paper's Figure 3. `names` are the joints."""

    maps: tuple[AblationMap, ...]
    """For CCR, Davies–Bouldin and Dunn, in that order."""


@dataclass(slots=True, eq=False)
class Identities(Block):
    """Who walks in one recording, as a single item. `names` are the enrolled people."""

    walker: np.ndarray
    """(items,): an index into `names`, or −1 for unknown."""
    cycles: np.ndarray
    """(items,): how many cycles the answer rests on."""
    values: np.ndarray
    """(items, people): the likeness to each, from −1 to 1. The highest is the answer's score."""
    threshold: float
    """The least score at which someone is named."""
