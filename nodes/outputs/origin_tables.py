"""The origin as tables: a row for each frame, or for each segment."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ...runtime.blocks import Header
from ...runtime.declare import node
from ...runtime.engine.windows import after_pauses
from ...runtime.errors import KinepatchError
from ...runtime.node import Writer
from ..evidence.elan_export import elan_document
from ..evidence.labels import Label
from ..evidence.ports import Labels
from ..formats.table_file import Suffix
from ..origin.ports import Origins
from ..ports import JointValues, Series
from ..signal.channels import Meaning
from ..signal.table import Table
from ..views.columns import BlockFile, Columns
from ..views.scene import regions
from .tables import DIGITS

_MOST_NAMED = 3


@dataclass(slots=True, eq=False)
class _OriginRows(Series):
    origin: Annotated[np.ndarray, Meaning.JOINT]


@node
class OriginCsv(Writer):
    """Write a row for each frame: the time, the origin, and a value for each joint.

    Wire the filter to `origins`, and the Shapley node to `values` for the unfiltered values.
    """

    suffix: Suffix = ".origin.csv"

    def start(self, header: Header) -> None:
        self._header = header
        self._file = BlockFile(self.results.create(header, self.suffix), DIGITS)
        self._gaps = 0
        self._wins = np.zeros(len(header.layout.names) + 1, np.int64)

    def process(self, origins: Origins, values: JointValues | None = None) -> None:
        numbers = (values or origins).values
        if numbers.shape != origins.values.shape:
            raise KinepatchError("its values must be one number for each joint of its origins. Use one skeleton.")
        self._file.add(_OriginRows(origins.header, origins.times, numbers, origins.origin))
        self._gaps += int(np.isnan(numbers).any(axis=1).sum())
        self._wins += np.bincount(origins.origin + 1, minlength=len(self._wins))

    def flush(self) -> None:
        self._file.finish()
        shares, header = self._wins[1:] / self._wins.sum(), self._header
        figures = {"seconds": self._wins.sum() / header.rate, "gap_share": self._gaps / self._wins.sum()}
        figures |= {"origin_share": shares.sum()} | dict(zip(header.layout.names, shares, strict=True))
        for region, share in zip(regions(header.layout), shares, strict=True):
            title = f"region_{region.replace(' ', '_')}"
            figures[title] = figures.get(title, 0.0) + share
        self.results.tally(header, self.suffix, figures)
        leaders = [f"{header.layout.names[j]} {shares[j]:.0%}" for j in np.argsort(-shares)[:_MOST_NAMED] if shares[j]]
        found = (
            f"An origin in {shares.sum():.0%} of frames: {', '.join(leaders)}."
            if leaders
            else "No frame has an origin: nothing moved, or no joint led for as long as the filter asks."
        )
        header.recording.note(f"{header.performer}: {found}" if header.performer else found)


@node
class OriginSegments(Writer):
    """Write a row for each stretch with one origin: the joint, and the start and end in seconds.

    A segment ends where the frame after its last begins, or where a pause in the recording does. With a suffix that
    ends in `.eaf`, it writes a file that ELAN opens, in the time of the take's video, which it links. Wire
    `labels` to add yours as a second tier.
    """

    suffix: Suffix = ".segments.csv"

    def start(self, header: Header) -> None:
        self._header = header
        self._file = self.results.create(header, self.suffix)
        self._segments: list[Label] = []
        self._labels: Labels | None = None
        self._joint, self._since, self._latest = -1, 0.0, np.inf

    def process(self, origins: Origins, labels: Labels | None = None) -> None:
        self._labels = labels or self._labels
        times, rate = np.append(self._latest, origins.times), self._header.rate
        resumed = after_pauses(times, rate) - 1
        ends = origins.times.copy()
        ends[resumed] = times[resumed] + 1 / rate
        for row in np.union1d(np.flatnonzero(np.diff(origins.origin, prepend=self._joint)), resumed):
            self._close(ends[row])
            self._joint, self._since = origins.origin[row], origins.times[row]
        self._latest = origins.times[-1]

    def flush(self) -> None:
        header, segments = self._header, self._segments
        self._close(self._latest + 1 / header.rate)
        if self.suffix.lower().endswith(".eaf"):
            self._file.write(elan_document(header, segments, self._labels, self.results.folder))
        else:
            times = {"start": [each.start for each in segments], "end": [each.end for each in segments]}
            Columns(Table.of(header, {"joint": [each.name for each in segments], **times})).write(self._file)

    def _close(self, end: float) -> None:
        if self._joint >= 0:
            self._segments.append(Label(self._since, end, (self._header.layout.names[self._joint],)))
