"""Enrolling people, and naming the walker of a new recording or answering "unknown"."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np

from ...runtime.blocks import Layout
from ...runtime.declare import Purpose, node
from ...runtime.errors import KinepatchError
from ...runtime.parameters import Param
from ..learning.classifiers import POWER
from ..learning.data_set import DataSet, Form, complete, gather, members
from ..learning.discriminant import MOST_DIMENSIONS, SHRINKAGE, Fit, Scatter, signed_power
from ..learning.ports import GrangerGraphs, Samples
from ..learning.score_ports import Identities
from .gallery_file import VERSION, About, Gallery, read_gallery

_LEAST_PEOPLE = 3
_WRONG_NAME_COST = 3
"""How many times worse it is to name a stranger than not to name someone known."""


class Calibration(NamedTuple):
    threshold: float
    named: float
    refused: float
    left_out: dict[tuple[str, str], np.ndarray]
    """By recording and person: the likeness to each person, with that recording left out."""


def calibrate(data: DataSet, shrinkage: float, power: float) -> Calibration:
    """Find the threshold that best both names walks whose recording is left out, and refuses those whose person is."""
    scored = data.scored(data.recording)
    if len(data.classes) < _LEAST_PEOPLE or not scored.any():
        raise KinepatchError(
            "to learn when to answer 'unknown', a gallery needs three people or more, and two recordings of at least "
            f"one. Here there are {len(data.classes)} in {len(data.recordings)} recordings. Give each person a folder."
        )
    scatter = Scatter(signed_power(data.flat, power), data.target, shrinkage)
    left_out, known, strange = {}, [], []
    for rows in members(data.recording):
        fit = scatter.without(rows)
        for walk in (rows[own] for own in members(data.target[rows])):
            who, found = data.target[walk[0]], fit.likeness(scatter.points[walk])
            left_out[data.recordings[data.recording[walk[0]]], data.classes[who]] = found
            if scored[walk[0]]:
                known.append(found[who] if found.argmax() == who else -1.0)
    for rows in members(data.target):
        fit = scatter.without(rows)
        strange += [fit.likeness(scatter.points[rows[own]]).max() for own in members(data.recording[rows])]
    scores = np.unique([-1, *known, *strange, 1])
    between = (scores[1:] + scores[:-1]) / 2
    accepted = 1 - np.searchsorted(np.sort(known), between) / len(known)
    refused = np.searchsorted(np.sort(strange), between) / len(strange)
    # Of equally good thresholds, the strictest is taken.
    best = len(between) - 1 - (accepted + _WRONG_NAME_COST * refused)[::-1].argmax()
    return Calibration(float(between[best]), float(accepted[best]), float(refused[best]), left_out)


def _edges(samples: Sequence[Samples]) -> str:
    graphs = [block.values[complete(block)] for block in samples if isinstance(block, GrangerGraphs)]
    if not any(each.any() for each in graphs):
        return ""
    binary = all(np.isin(each, (0, 1)).all() for each in graphs)
    loops = any(np.einsum("cjj->cj", each).any() for each in graphs)
    return f"{'0/1' if binary else 'weighted'} edges {'with' if loops else 'without'} self edges"


def enrolment(samples: Sequence[Samples], shrinkage: float, power: float) -> tuple[Gallery, Calibration]:
    data = gather(samples)
    if data.flat.shape[1] > MOST_DIMENSIONS:
        raise KinepatchError(
            f"a gallery holds at most {MOST_DIMENSIONS:,} numbers a cycle, not {data.flat.shape[1]:,}. "
            "Use graphs, or fewer frames."
        )
    found = calibrate(data, shrinkage, power)
    if not any(np.ptp(data.flat[rows], axis=0).any() for rows in members(data.target)):
        raise KinepatchError("each person's cycles are all identical, so how much a walk may vary cannot be learned.")
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Only one sample")
        model = LinearDiscriminantAnalysis("lsqr", shrinkage).fit(signed_power(data.flat, power), data.target)
    whitening = np.triu(np.linalg.inv(np.linalg.cholesky(model.covariance_)).T)
    about = About(VERSION, data.classes, data.form, _edges(samples), power, shrinkage, *found[:3])
    return Gallery(about, model.means_, whitening), found


@node("Name the walker", Purpose.GAIT, "recognise identity person who")
def identify(
    samples: list[Samples],
    enrolled: list[Samples] | None = None,
    *,
    gallery: Annotated[Path | None, Param("A file from Enrol.", empty="use what is wired to enrolled")] = None,
    threshold: Annotated[
        float | None,
        Param("The least score at which someone is named.", least=-1, most=1, empty="as set at enrolment"),
    ] = None,
) -> list[Identities]:
    """Name the walker of each recording, or answer "unknown", with a score from −1 to 1.

    The samples must be made with the same settings as the gallery's. Other joints, shapes, units or kinds of edge are
    refused, but other changes cannot be seen. Without a file, the people wired to `enrolled` are the gallery, and a
    recording that is among them is named from the others alone.
    """
    left_out: dict[tuple[str, str], np.ndarray] = {}
    if gallery:
        known = read_gallery(gallery)
        for block in samples:
            block.header.recording.depend_on(gallery)
    else:
        known, left_out = _gallery_of(enrolled or [])
    about, among = known.about, {(each.header.recording.name, each.header.recording.path) for each in enrolled or []}
    for block in samples:
        about.form.require(Form.of(block), "the gallery", f"'{block.header.recording.name}'")
    if (edges := _edges(samples)) and edges != about.edges:
        raise KinepatchError(f"the gallery has {about.edges}, and these graphs have {edges}. Use the same settings.")
    people, features = known.means.shape
    fit = Fit(known.means @ known.whitening, np.ones(people), np.ones(features), np.empty((0, features)))
    least, answers = about.threshold if threshold is None else threshold, []
    for block in samples:
        recording, cycles = block.header.recording, block.values[complete(block)].reshape(-1, features)
        if not len(cycles):
            block.header.note("The walker cannot be named, as every cycle has missing values.")
            continue
        scores = left_out.get((recording.name, block.labels[0])) if (recording.name, recording.path) in among else None
        if scores is None:
            scores = fit.likeness(signed_power(cycles, about.power) @ known.whitening)
        answers.append(_answer(block, about.people, len(cycles), scores, least))
    return answers


def _gallery_of(enrolled: list[Samples]) -> tuple[Gallery, dict[tuple[str, str], np.ndarray]]:
    if not enrolled:
        raise KinepatchError("it has nobody to compare with. Set 'gallery' to a file from enrol, or wire 'enrolled'.")
    try:
        known, calibration = enrolment(enrolled, SHRINKAGE, POWER)
    except KinepatchError as error:
        advice = "Give it one from gait-enrol, with --set identify.gallery=FILE."
        raise KinepatchError(f"it has no gallery. {advice} These walks cannot serve as one: {error}") from None
    return known, calibration.left_out


def _answer(block: Samples, people: tuple[str, ...], cycles: int, scores: np.ndarray, least: float) -> Identities:
    header, best = block.header._replace(layout=Layout(people)), int(scores.argmax())
    walker = best if scores[best] >= least else -1
    who = f"{people[best]} (" if walker >= 0 else f"unknown (most like {people[best]}, "
    text = f"Walker: {who}score {scores[best]:.2f}, threshold {least:.2f})."
    header.note(text)
    return Identities(header, block.times[:1], np.array([walker]), np.array([cycles]), scores[None], least)
