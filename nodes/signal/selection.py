"""Picking joints, points and performers out of a stream."""

from functools import lru_cache
from typing import Annotated

from ...runtime.blocks import Header, Layout
from ...runtime.declare import node
from ...runtime.errors import KinepatchError
from ...runtime.node import Node
from ...runtime.parameters import Param
from ..ports import JointValues, Motion
from .channels import matching

Names = Annotated[tuple[str, ...], Param("Names, with * for any letters, as in left_* or *_hand. Empty means all.")]


@lru_cache(256)
def _chosen(layout: Layout, patterns: tuple[str, ...]) -> tuple[list[int], Layout]:
    places = matching(layout.names, patterns)
    return places, layout.subset(places)


@node
def select_joints(values: JointValues, *, joints: Names = ()) -> JointValues:
    """Keep the values of some joints, or some signals."""
    places, layout = _chosen(values.header.layout, joints)
    return JointValues(values.header._replace(layout=layout), values.times, values.values[:, places])


@node
def select_points(motion: Motion, *, points: Names = ()) -> Motion:
    """Keep the movement of some joints or markers, such as one arm."""
    places, layout = _chosen(motion.header.layout, points)
    return Motion(motion.header._replace(layout=layout), motion.times, motion.positions[:, places])


@node
class SelectPerformer(Node):
    """Keep one of several performers, so that two can be wired into one node and compared."""

    performer: Annotated[str, Param("A name, or a number from 1 in the order of the file.")] = "1"

    def start(self, header: Header) -> None:
        everyone = header.recording.facts.get("performers") or [""]
        wanted = self.performer
        if header.recording.facts.get("format") and wanted not in everyone:  # A live source cannot list them.
            if not (wanted.isdecimal() and 1 <= int(wanted) <= len(everyone)):
                has = f"these performers: {', '.join(everyone)}" if len(everyone) > 1 else "only one performer"
                raise KinepatchError(f"there is no performer '{wanted}'. The recording has {has}.")
            wanted = everyone[int(wanted) - 1]
        self._header = header._replace(performer="") if header.performer == wanted else None

    def process(self, motion: Motion) -> Motion | None:
        return self._header and Motion(self._header, motion.times, motion.positions)
