"""The port types of recognition. Their columns keep the words of the result files: a class is a "person" there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from ...runtime.blocks import Block
from ..signal.channels import Meaning
from ..signal.table import Table
from .space import Space

PROTOCOLS = ("recording left out", "one cycle left out")
_WORDS = {"ccr": "CCR", "dtw": "DTW", "ky_fan": "Ky-Fan"}
_SURNAMES = ("davies_bouldin", "dunn", "frobenius", "jaccard", "hamming", "hilbert_schmidt", "mahalanobis")


def in_words(name: str) -> str:
    """The name of a score or of a distance, as it is written."""
    return name.title().replace("_", "–") if name in _SURNAMES else _WORDS.get(name, name.replace("_", " "))


@dataclass(slots=True, eq=False)
class Distances(Table):
    """How far the samples of all recordings are from each other. A large data set shows an even selection."""

    space: Space
    """All the samples under this distance, for the nodes that follow."""


class Guesses(NamedTuple):
    """For each sample, the index of the class that it was taken for, or −1 where it is not scored."""

    sample_left_out: np.ndarray
    recording_left_out: np.ndarray
    together: np.ndarray
    """The one answer for its whole performance, with its recording left out."""

    def by_protocol(self) -> dict[str, np.ndarray]:
        return dict(zip(PROTOCOLS, (self.recording_left_out, self.sample_left_out), strict=True))


@dataclass(slots=True, eq=False)
class Predictions(Table):
    """What a classifier takes each sample for, without having seen it."""

    classifier: str
    """In words, such as "nearest neighbour"."""
    guesses: Guesses
    space: Space
    """The samples, with the truth in `space.data.target` and the names in `space.data.classes`."""


class Score(NamedTuple):
    """How well one method tells the classes apart. Its fields are the keys of `metrics.json`."""

    name: str
    classifier: str
    distance: str
    """The distance of the two indices, and of the neighbours if the classifier uses any."""
    ccr: float
    """The share of scored samples that are named correctly, 0 to 1, with each sample's whole recording left out."""
    ccr_leave_one_cycle_out: float
    davies_bouldin: float
    """Lower is better."""
    dunn: float
    """Higher is better."""
    cycles: int
    scored: int
    """The samples that count towards `ccr`: those whose class has another recording."""
    people: tuple[str, ...]
    confusion: np.ndarray
    """(classes, classes) counts, where [true, guessed], with recordings left out. All 0 if `scored` is."""
    confusion_leave_one_cycle_out: np.ndarray
    ccr_by_recording: float
    """The share of left-out walks that are named correctly, each once and from all its cycles."""


def score_columns(rows: Sequence[Score]) -> dict[str, list]:
    return {
        "method": [row.name for row in rows],
        f"CCR, {PROTOCOLS[0]}": [row.ccr for row in rows],
        f"CCR, {PROTOCOLS[1]}": [row.ccr_leave_one_cycle_out for row in rows],
        "Davies–Bouldin": [row.davies_bouldin for row in rows],
        "Dunn": [row.dunn for row in rows],
        "classifier": [row.classifier for row in rows],
        "distance": [in_words(row.distance) for row in rows],
        "cycles": [row.cycles for row in rows],
        "scored": [row.scored for row in rows],
        "CCR of whole walks": [row.ccr_by_recording for row in rows],
    }


@dataclass(slots=True, eq=False)
class Scores(Table):
    """A row of scores for each method, or for each distance."""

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
class Ablation(Table):
    """A row for each pair of joints, with what each score loses without it. `names` are the joints."""

    maps: tuple[AblationMap, ...]
    """For CCR, Davies–Bouldin and Dunn, in that order."""


@dataclass(slots=True, eq=False)
class Identities(Block):
    """Who is seen in one recording, as a single item. `names` are the enrolled people."""

    walker: Annotated[np.ndarray, Meaning.JOINT]
    """(items,): an index into `names`, or −1 for unknown."""
    cycles: np.ndarray
    """(items,): how many samples the answer rests on."""
    values: np.ndarray
    """(items, people): the likeness to each, from −1 to 1. The highest is the answer's score."""
    threshold: float
    """The least score at which someone is named."""
