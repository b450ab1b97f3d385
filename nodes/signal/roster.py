"""Which joints take part in a measure of the whole body, when some are not seen."""

import math

import numpy as np

from ...runtime.blocks import Header
from ...runtime.node import Node
from ..kernels.compiled import kernel, kernel_input

_LEAVES_AFTER, _JOINS_AFTER, _RETURN = 2.0, 1.0, 0.25  # Seconds.
_LAST_SEEN, _LAST_LOST, _LAST_CARRIED, _MEMBER, _EVER_IN, _EVER_OUT = range(6)
_BEGAN, _LATEST = range(2)

MEMORY = "a joint that was not seen is left out until it has been back for a while"


class Roster:
    """Keeps the set of joints steady, so that one which comes or goes for a moment makes no jump.

    A lost joint follows its neighbour for 2 s, and glides back if it is found by then. After that it is left out. One
    that turns up joins after 1 s, or at once if the body itself is no older.
    """

    def __init__(self, header: Header) -> None:
        self._header, count = header, len(header.layout.names)
        self._parents = np.arange(count)
        self._parents[header.layout.link_array[:, 1]] = header.layout.link_array[:, 0]
        self._outward = kernel_input(header.layout.outward, np.int64)
        self._joints, self._body = np.zeros((6, count)), np.full(2, -np.inf)
        self._joints[_LAST_CARRIED] = -np.inf
        self._last: np.ndarray | None = None

    def steadied(self, values: np.ndarray, times: np.ndarray) -> np.ndarray:
        """The next values (frames, joints, ...), with NaN for just the joints that take no part."""
        out = np.array(values, float, order="C").reshape(len(values), values.shape[1], -1)
        if self._last is None:
            self._last = np.full(out.shape[1:], np.nan)
        _steady(out, kernel_input(times), self._parents, self._outward, self._joints, self._body, self._last)
        return out.reshape(values.shape)

    def report(self) -> None:
        ever_in, ever_out = self._joints[[_EVER_IN, _EVER_OUT]] > 0
        note_left_out(self._header, ~ever_in)
        note_left_out(self._header, ever_in & ever_out, " for part of the take")


def note_left_out(header: Header, left_out: np.ndarray, when: str = "") -> None:
    """Say which joints took no part, if others did. Of several nodes' notes, one that another covers is dropped."""
    if not left_out.any() or left_out.all():
        return
    names, notes = np.array(header.layout.names)[left_out].tolist(), header.recording.notes
    before, after = header.about("Measured without "), f"{when}, so not comparable with a whole body."
    for note in [note for note in notes if note.startswith(before) and note.endswith(after)]:
        theirs = set(note.removeprefix(before).removesuffix(after).split(", "))
        if theirs >= set(names):
            return
        if theirs < set(names):
            notes.remove(note)
    notes.append(before + ", ".join(names) + after)


@kernel()
def _steady(
    values: np.ndarray,
    times: np.ndarray,
    parents: np.ndarray,
    outward: np.ndarray,
    joints: np.ndarray,
    body: np.ndarray,
    last: np.ndarray,
) -> None:
    seen = np.empty(len(parents), np.bool_)
    for frame in range(len(values)):
        now, time = values[frame], times[frame]
        for joint in range(len(seen)):
            seen[joint] = not math.isnan(now[joint, 0])
        if not seen.any():
            continue
        if time - body[_LATEST] > _LEAVES_AFTER:
            body[_BEGAN] = time
        before, body[_LATEST] = body[_LATEST], time
        _enrol(seen, time, time - body[_BEGAN] < _JOINS_AFTER, joints)
        for joint in outward:
            returned = joints[_LAST_CARRIED, joint] + _RETURN
            if not joints[_MEMBER, joint]:
                now[joint] = np.nan
            elif not seen[joint]:
                joints[_LAST_CARRIED, joint] = time
                _follow(now, last, joint, parents[joint], seen, 0.0)
            elif time < returned and not math.isnan(last[joint, 0]):
                _follow(now, last, joint, parents[joint], seen, (time - before) / (returned - before))
        for joint in range(len(seen)):
            for column in range(now.shape[1]):
                last[joint, column] = now[joint, column]


@kernel()
def _enrol(seen: np.ndarray, time: float, new_body: bool, joints: np.ndarray) -> None:
    staying = 0
    for joint in range(len(seen)):
        joints[_LAST_SEEN if seen[joint] else _LAST_LOST, joint] = time
        if time - joints[_LAST_SEEN, joint] > _LEAVES_AFTER:
            joints[_MEMBER, joint] = 0
        staying += seen[joint] and joints[_MEMBER, joint] > 0
    for joint in range(len(seen)):
        if seen[joint] and (new_body or not staying or time - joints[_LAST_LOST, joint] > _JOINS_AFTER):
            joints[_MEMBER, joint] = 1
        if joints[_MEMBER, joint]:
            joints[_EVER_IN, joint] = 1
        elif not new_body:
            joints[_EVER_OUT, joint] = 1


@kernel()
def _follow(now: np.ndarray, last: np.ndarray, joint: int, parent: int, seen: np.ndarray, share: float) -> None:
    """Change a joint as its parent has changed, or else as the seen joints have, and go a share of the way back."""
    for column in range(now.shape[1]):
        change = now[parent, column] - last[parent, column]
        if parent == joint or math.isnan(change):
            total, count = 0.0, 0
            for other in range(len(seen)):
                step = now[other, column] - last[other, column]
                if seen[other] and not math.isnan(step):
                    total, count = total + step, count + 1
            change = total / max(count, 1)
        carried = last[joint, column] + change
        now[joint, column] = carried + share * (now[joint, column] - carried) if share else carried
    if now.shape[1] == 1 and last[joint, 0] >= 0:  # A size, such as a speed, must not turn negative.
        now[joint, 0] = max(now[joint, 0], 0.0)


class OfSeenJoints(Node):
    """A measure of the whole body that is taken from the joints that are seen, and says which those are not."""

    remembers = ("_roster",)

    def memory(self) -> str:
        return MEMORY

    def start(self, header: Header) -> None:
        self._roster = Roster(header)

    def flush(self) -> None:
        self._roster.report()


def mean_of_known(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted mean over the joints of values (frames, joints, columns) that are not NaN."""
    means = np.empty((len(values), values.shape[2]))
    _mean_of_known(kernel_input(values), kernel_input(weights), means)
    return means


@kernel()
def _mean_of_known(values: np.ndarray, weights: np.ndarray, means: np.ndarray) -> None:
    for frame in range(len(values)):
        for column in range(values.shape[2]):
            total = weight = 0.0
            for joint in range(len(weights)):
                if not math.isnan(values[frame, joint, column]):
                    total, weight = total + weights[joint] * values[frame, joint, column], weight + weights[joint]
            means[frame, column] = total / weight if weight else np.nan
