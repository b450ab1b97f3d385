"""Bringing labels into a patch, and setting them beside an origin."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np

from ...runtime.blocks import Header
from ...runtime.declare import Purpose, node
from ...runtime.errors import KinepatchError
from ...runtime.node import Node, Whole
from ...runtime.parameters import Param
from ...runtime.wording import named
from ..formats.performers import known_pivots
from ..origin.ports import Origins
from ..ports import JointValues, Motion
from .labels import JOINT_TIER, Label, by_tier, in_order, joint_share, parse_joints, renamed
from .labels_file import COMPUTED_TIER, SUFFIXES, elan_zero, is_from_elan, labels_path, read_labels
from .ports import Labels, Stretches
from .videos import depend_on_absence

_ROUNDING = 1e-6
_LEAST_JOINTS = 0.5
_LEAST_TRACKED = 0.5
"""A label with a smaller share of tracked frames is left out whole."""


@node("Read labels", Purpose.LABELS, "elan annotation tier notes coding tag annotate comment mark")
class ReadLabels(Node):
    """Read the recording's labels: tiers of free text, and the joint or bone that leads each stretch.

    It reads the first of these that lies beside the recording: `<take>.labels.csv`, which the editor's Labels panel
    writes, ELAN's tab-delimited export as `<take>.labels.txt`, `<take>.labels.eaf` and `<take>.eaf`. The CSV is in the
    take's own times. ELAN's are the video's, by the offset that the editor saved for this take. Without one, the video
    starts at the take's first frame. The synthetic dancer brings its synthetic pivots, which are nobody's judgement.
    """

    file: Annotated[Path | None, Param("A label file, or a folder of them.", empty="beside the recording")] = None
    tier: Annotated[str | None, Param("The tier that holds the joints.", empty="the one that names joints")] = None
    elan_start: Annotated[
        float, Param("The time of ELAN's video at the take's first frame. 0 leaves it to the video's offset.", "s")
    ] = 0.0
    expected: Annotated[bool, Param("Whether a take without labels gets a note.")] = True

    def start(self, header: Header) -> None:
        self._header, self._file = header._replace(unit=""), ""
        self._zero = elan_zero(header, self.elan_start)
        self._tiers = by_tier(self._find(header))
        self._labels = labels = self._tiers.get(JOINT_TIER, ())
        self._starts = np.array([label.start for label in labels]) - _ROUNDING
        # The last row serves the frames without a label.
        self._ends = np.array([*(label.end for label in labels), -np.inf]) - _ROUNDING
        joints = [parse_joints(label.name, header.layout) for label in labels]
        self._marks = np.array([np.isin(header.layout.names, each) for each in (*joints, [""])])
        self._met = np.zeros(len(labels) + 1, bool)

    def _find(self, header: Header) -> tuple[Label, ...]:
        recording = header.recording
        if not self.file and not recording.path and (pivots := known_pivots(recording.name)):
            recording.note("Its labels are the synthetic dancer's pivots, and no person's.")
            return tuple(Label(start, end, joint) for joint, start, end in pivots)
        if self.file and not self.file.is_dir():
            found = [self.file]
        else:
            places = [labels_path(header, suffix, self.file) for suffix in SUFFIXES]
            sought = places if self.file or recording.path else []
            found = [path for path in sought if path.exists()]
            depend_on_absence(recording, sought)
            if not found:
                if self.expected:
                    recording.note(f"It has no labels: there is no {places[0].name}.")
                return ()
        path, zero = found[0], self._zero
        labels, self._file = read_labels(path, header.layout, zero, self.tier or ""), str(path)
        recording.depend_on(path)
        if len(found) > 1:
            recording.note(f"Its labels are from {path.name}, so {found[1].name} is not read.")
        if zero and is_from_elan(path):
            recording.note(f"ELAN's video is taken to start at {zero:.10g} s in this take.")
        if self.expected and not labels:
            recording.note(f"It has no labels: {path.name} holds none. A tier '{COMPUTED_TIER}' does not count.")
        return labels

    def process(self, motion: Motion) -> Labels:
        stretch = self._starts.searchsorted(motion.times, side="right") - 1
        stretch[motion.times >= self._ends[stretch]] = -1
        self._met[stretch] = True
        marks = self._marks[stretch].astype(float)
        return Labels(self._header, motion.times, marks, stretch, self._file, self._labels, self._zero, self._tiers)

    def flush(self) -> None:
        if missed := [label for label, met in zip(self._labels, self._met, strict=False) if not met]:
            _note_labels(self._header, "Labels left out, as they cover no frame", missed)


def _scored_rows(origins: Origins, labels: Labels, speeds: JointValues) -> np.ndarray:
    """The labelled frames, without those in a tracking gap. What is left out is noted."""
    lost, rows = np.isnan(speeds.values), np.flatnonzero(labels.stretch >= 0)
    no_origin_possible = lost.any(axis=1) & np.isnan(origins.values).all(axis=1)
    tracked = ~(no_origin_possible | (lost & (labels.values > 0)).any(axis=1))[rows]
    numbers, item, frames = np.unique(labels.stretch[rows], return_inverse=True, return_counts=True)
    share = np.bincount(item, tracked) / frames
    kept = share >= _LEAST_TRACKED
    remarks = {
        "Labels left out, as they lie mostly in a tracking gap": ~kept,
        "Labels scored without their frames in a tracking gap": kept & (share < 1),
    }
    for remark, chosen in remarks.items():
        if chosen.any():
            _note_labels(origins.header, remark, [labels.labels[number] for number in numbers[chosen]])
    return np.asarray(rows[tracked & kept[item]])


def _note_labels(header: Header, remark: str, labels: Sequence[Label]) -> None:
    header.note(f"{remark}: {named(list(map(str, labels)), separator='; ')}.")


def _explain_no_joints(labels: Labels) -> None:
    """A tier that mostly names joints was meant for them, and must not pass for free text."""
    layout = labels.header.layout
    meant = [tier for tier, each in labels.tiers.items() if joint_share(each, layout) >= _LEAST_JOINTS]
    if len(meant) == 1:
        try:
            in_order(renamed(labels.tiers[meant[0]], meant[0], JOINT_TIER), layout)
        except KinepatchError as error:
            raise KinepatchError(f"{labels.file}: {error}") from None
    if meant:
        raise KinepatchError(f"{labels.file}: set the labels' 'tier' to the one with the joints: {', '.join(meant)}.")
    labels.header.recording.note(f"It has no labels of joints, only the tiers: {', '.join(labels.tiers)}.")


@node("Labelled stretches", Purpose.LABELS, "annotation origin segments")
def labelled_stretches(
    origins: Whole[Origins], labels: Whole[Labels], speeds: Whole[JointValues], values: Whole[JointValues] | None = None
) -> Stretches:
    """Sum up each labelled stretch: how often each joint is the origin, and how often it is the fastest.

    Frames in a tracking gap are left out, for the baselines too, and so is a label that lies mostly in one.

    The output can also train the classifier. It learns from each joint's share of `values` over the stretch, or of the
    values that the origin was chosen by if none are wired.
    """
    values = values or origins
    for name, block in (("labels", labels), ("speeds", speeds), ("values", values)):
        if block.names != origins.names or block.values.ndim != 2:
            raise KinepatchError(f"its {name} must be one number for each joint of its origins. Use one skeleton.")
    if labels.tiers and not labels.labels:
        _explain_no_joints(labels)
    rows = _scored_rows(origins, labels, speeds)
    _, firsts, item, frames = np.unique(
        labels.stretch[rows], return_index=True, return_inverse=True, return_counts=True
    )
    joints, speed = np.arange(len(origins.names)), np.nan_to_num(speeds.values[rows])

    def mean(array: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(frames), len(joints)))
        np.add.at(sums, item, array)
        return np.asarray(sums / frames[:, None])

    fastest = np.where(speed.max(axis=1) > 0, speed.argmax(axis=1), -1)
    amounts, labelled = mean(np.abs(np.nan_to_num(values.values[rows]))), labels.values[rows[firsts]]
    ends = origins.times[rows[firsts + frames - 1]] + 1 / origins.header.rate
    spans = np.column_stack([origins.times[rows[firsts]], ends])
    return Stretches(
        origins.header._replace(unit=""),
        spans.mean(axis=1),
        spans,
        np.array(["+".join(origins.names[joint] for joint in np.flatnonzero(row)) for row in labelled], dtype=object),
        amounts / np.maximum(amounts.sum(axis=1, keepdims=True), 1e-300),
        labelled,
        mean(origins.origin[rows, None] == joints),
        mean(fastest[:, None] == joints),
        labels.file,
    )
