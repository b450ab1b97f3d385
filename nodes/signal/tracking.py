"""Following joints through lost markers, and bridging the gaps that remain."""

import math

import numpy as np

from ..kernels.compiled import kernel

# A track is an array (frames, joints, 7): the position, the correction that was made on this frame, and the state.
TRACK_WIDTH = 7
_CORRECTION, _STATE = 3, 6
_LOST, _PARTIAL, _WHOLE = 0.0, 1.0, 2.0

_CREEP_AFTER = 10.0
_CREEP = 0.005
"""After so many seconds without a marker, its joint creeps to the others' mean at this speed. That bounds errors."""
_BREAK = 0.25
"""Seconds for which a joint is missing after a step of unknown size, so that smoothing does not reach across it."""


def new_memory(joints: int, markers: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What `follow` keeps between blocks: each marker's offset from its joint and whether it was just seen, and for
    how many frames each joint has lacked a marker, and is yet to stay missing."""
    offsets = np.full((markers, 4), np.nan)
    offsets[:, 3] = 0
    return offsets, np.zeros(joints), np.zeros(joints)


@kernel()
def follow(  # noqa: PLR0912 (a kernel, whose loops over axes count as branches)
    positions: np.ndarray,
    members: np.ndarray,
    bounds: np.ndarray,
    offsets: np.ndarray,
    lacking: np.ndarray,
    broken: np.ndarray,
    rate: float,
    glide: float,
    track: np.ndarray,
) -> None:
    """Fill the track of joints whose markers are `members[bounds[j]:bounds[j + 1]]`.

    A joint is the mean of its markers. While one is lost, the joint moves as the others do. When it is back, the
    joint returns to the mean: at once if `glide` is infinite, which leaves a correction for `bridge`, or else at
    `glide` metres a second.
    """
    mean, carried = np.empty(3), np.empty(3)
    for frame in range(len(positions)):
        for joint in range(len(bounds) - 1):
            slots = range(bounds[joint], bounds[joint + 1])
            seen, absent, steady = 0, 0, 0
            for slot in slots:
                if _is_seen(positions, frame, members[slot]):
                    seen += 1
                    steady += int(offsets[slot, 3])
                elif not math.isnan(offsets[slot, 0]):
                    absent += 1
            # Markers that were there a frame ago carry the joint. After a gap, older offsets have to do.
            carriers = 0
            for axis in range(3):
                mean[axis] = carried[axis] = 0.0
            for slot in slots:
                if _is_seen(positions, frame, members[slot]):
                    carries = offsets[slot, 3] > 0 if steady else not math.isnan(offsets[slot, 0])
                    carriers += carries
                    for axis in range(3):
                        mean[axis] += positions[frame, members[slot], axis]
                        if carries:
                            carried[axis] += positions[frame, members[slot], axis] - offsets[slot, axis]
            distance = 0.0
            for axis in range(3):
                mean[axis] /= seen
                carried[axis] = carried[axis] / carriers if carriers else mean[axis]
                distance += (mean[axis] - carried[axis]) ** 2
            lacking[joint] = lacking[joint] + 1 if absent else 0
            speed = glide if not absent else _CREEP if lacking[joint] > _CREEP_AFTER * rate else 0.0
            share = min(1.0, speed / rate / max(math.sqrt(distance), 1e-300))
            for axis in range(3):
                step = share * (mean[axis] - carried[axis])
                track[frame, joint, axis] = mean[axis] if share == 1.0 else carried[axis] + step
                track[frame, joint, _CORRECTION + axis] = step if math.isinf(speed) else 0.0
            whole = seen == len(slots) or (not absent and not math.isinf(glide))
            track[frame, joint, _STATE] = _LOST if not seen else _WHOLE if whole else _PARTIAL
            for slot in slots:
                offsets[slot, 3] = _is_seen(positions, frame, members[slot])
                if offsets[slot, 3]:
                    for axis in range(3):
                        offsets[slot, axis] = positions[frame, members[slot], axis] - track[frame, joint, axis]
            # Where only markers never seen before are left, the step to them is unknown.
            broken[joint] = _BREAK * rate if seen and absent and not carriers else broken[joint] - 1
            if broken[joint] > 0:
                track[frame, joint, :3], track[frame, joint, _STATE] = np.nan, _WHOLE


@kernel(inline="always")
def _is_seen(positions: np.ndarray, frame: int, point: int) -> bool:
    return math.isfinite(positions[frame, point, 0] + positions[frame, point, 1] + positions[frame, point, 2])


def track_of(positions: np.ndarray) -> np.ndarray:
    """The track of points that each stand alone."""
    track = np.zeros((*positions.shape[:2], TRACK_WIDTH))
    track[..., :3] = positions
    track[..., _STATE] = np.where(np.isfinite(track[..., 0] + track[..., 1] + track[..., 2]), _WHOLE, _LOST)
    return track


def bridge(
    track: np.ndarray,
    start: int,
    stop: int,
    back: int,
    ahead: int,
    longest: int,
    joints: np.ndarray,
    curved: bool = False,
) -> None:
    """Fill `joints` with rows `start` to `stop` of a track, made continuous.

    A correction is spread over the frames that lacked the marker. A gap of up to `longest` frames is bridged by a
    straight line or, where its end is beyond `ahead`, at the last velocity. A `curved` bridge is the cubic through two
    frames on either side.
    """
    _bridge(track, start, stop, back, ahead, longest, joints, curved)  # numba is slow to fill in a default.


@kernel()
def _bridge(
    track: np.ndarray, start: int, stop: int, back: int, ahead: int, longest: int, joints: np.ndarray, curved: bool
) -> None:
    before, after = np.empty(3), np.empty(3)
    for frame in range(start, stop):
        first, last = max(0, frame - back), min(len(track) - 1, frame + ahead)
        for joint in range(track.shape[1]):
            out = joints[frame - start, joint]
            if track[frame, joint, _STATE] == _WHOLE:
                for axis in range(3):
                    out[axis] = track[frame, joint, axis]
                continue
            left = right = frame
            while left >= first and track[left, joint, _STATE] == _LOST and frame - left <= longest:
                left -= 1
            while right <= last and track[right, joint, _STATE] == _LOST and right - left <= longest + 1:
                right += 1
            open_ended = right > last
            if left < first or right - left > longest + 1 or (open_ended and last < frame + ahead):
                out[:] = np.nan
                continue
            if open_ended:
                right = left - 1 if left > first and track[left - 1, joint, _STATE] != _LOST else left
            _corrected(track, joint, left, first, last, ahead, before)
            _corrected(track, joint, right, first, last, ahead, after)
            share = (frame - left) / (right - left) if right != left else 0.0
            for axis in range(3):
                out[axis] = before[axis] + share * (after[axis] - before[axis])
            if curved and first < left < frame < right < last:
                _bend(track, joint, left, right, frame, out)


@kernel()
def _bend(track: np.ndarray, joint: int, left: int, right: int, frame: int, out: np.ndarray) -> None:
    if track[left - 1, joint, _STATE] != _WHOLE or track[right + 1, joint, _STATE] != _WHOLE:
        return
    span = right - left
    bulge = (frame - left) * (right - frame) / ((span + 1) * (span + 2))
    for axis in range(3):
        line = (track[right, joint, axis] - track[left, joint, axis]) / span
        entering = track[left, joint, axis] - track[left - 1, joint, axis] - line
        leaving = track[right + 1, joint, axis] - track[right, joint, axis] - line
        out[axis] += bulge * (entering * (right + 1 - frame) - leaving * (frame - left + 1))


@kernel()
def _corrected(track: np.ndarray, joint: int, frame: int, first: int, last: int, ahead: int, out: np.ndarray) -> None:
    for axis in range(3):
        out[axis] = track[frame, joint, axis]
    if track[frame, joint, _STATE] == _WHOLE:
        return
    since = frame
    while since > first and track[since, joint, _STATE] != _WHOLE:
        since -= 1
    # With no whole frame to start from, a correction keeps its slow pace, as if it had begun before the track.
    anchored = track[since, joint, _STATE] == _WHOLE and not math.isnan(track[since, joint, 0])
    for later in range(frame + 1, last + 1):
        if track[later, joint, _STATE] != _LOST:
            begin = max(since, later - ahead - 1) if anchored else later - ahead - 1
            for axis in range(3):
                out[axis] += max(0, frame - begin) / (later - begin) * track[later, joint, _CORRECTION + axis]
        if track[later, joint, _STATE] == _WHOLE:
            break
