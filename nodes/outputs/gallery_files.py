"""Saving a gallery of walkers, and whom it recognised."""

from typing import Annotated

import numpy as np

from ...runtime.declare import node
from ...runtime.node import Writer
from ...runtime.parameters import Param
from ...runtime.spreadsheets import as_text
from ..formats.table_file import TableFile, named
from ..gait.gallery import enrolment
from ..gait.gallery_file import write_gallery
from ..learning.classifiers import POWER, SHRINKAGE, Power, Shrinkage
from ..learning.ports import Samples
from ..learning.score_ports import Identities


@node
class Enrol(Writer):
    """Save a gallery of the people in these recordings, for Identify.

    It needs three people or more, and is best with several recordings of each. It learns as the classifier `lda`
    does. It then tries every recording twice, once without that recording and once without its person, and sets the
    threshold for "unknown" so that both go well, counting a stranger who gets a name as three times the worse mistake.
    """

    file: Annotated[str, Param("The file's name.", pattern=r"^[A-Za-z0-9_-][A-Za-z0-9_.-]*\.npz$")] = "gallery.npz"
    shrinkage: Shrinkage = SHRINKAGE
    power: Power = POWER

    def process(self, samples: list[Samples]) -> None:
        gallery, found = enrolment(samples, self.shrinkage, self.power)
        write_gallery(self.results.create_named(self.file), gallery)
        samples[-1].header.recording.note(
            f"Enrolled {len(gallery.means)} people. In trials on these recordings, the threshold {found.threshold:.2f} "
            f"names {found.named:.0%} of known walkers correctly and refuses {found.refused:.0%} of strangers."
        )


@node
class IdentitiesCsv(Writer):
    """Write a row for each recording that has cycles: its walker or "unknown", whom it is most like, and the score."""

    file: Annotated[str, Param("The file's name.", pattern=r"^[A-Za-z0-9_-][A-Za-z0-9_.-]*\.csv$")] = "identities.csv"

    def process(self, identities: list[Identities]) -> None:
        titles = ["recording", "performer", "walker", "most_like", "score", "threshold", "cycles"]
        table = TableFile(self.results.create_named(self.file), titles)
        for each in identities:
            texts = [as_text(each.header.recording.name), as_text(each.header.performer) or None]
            table.add(
                np.array([texts], object),
                named(each.walker % (len(each.names) + 1), (*each.names, "unknown")),
                named(each.values.argmax(axis=1), each.names),
                np.round([[each.values.max(), each.threshold]], 6),
                each.cycles,
            )
        table.flush()
