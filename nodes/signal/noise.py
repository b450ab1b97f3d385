"""What a tracker adds to a movement: noise, glitches, jumps and stale positions. Each is judged from the past alone."""

import math

import numpy as np

from ..kernels.compiled import kernel, kernel_input

VARIANCE, STATUS = 3, 4
"""A track is (frames, joints, 5): the position, the noise's variance on each axis in m², and one of these."""
LOST, GLITCH, JUMPED, TRUSTED = 0.0, 1.0, 2.0, 3.0

_CAMERA_RATE = 30.0
"""Closer samples are not taken as independent: a camera's frames are often repeated or blended."""
_NOISE_SECONDS = 1.5
"""How long the noise is averaged over."""
_THIRD_DIFFERENCE = 20 * 3
"""The variance of a third difference of white noise, summed over three axes, in units of the noise's own."""
_LEAST_JUMP, _JUMP_DEVIATIONS = 0.02, 8.0
_ACCELERATION, _SPEED = 150.0, 10.0
"""What a limb can reach, in metres and seconds. The speed is allowed for while a joint's velocity is unknown."""
_VELOCITY_SECONDS = 0.04
_STALE_SECONDS, _STALE_FRAMES = 0.15, 2.5
_DEAD_STOP = 0.002
"""A joint that takes a step of so many metres, and then none at all while others go on, is no longer tracked."""

_JOINT = np.dtype(
    [
        ("place", "f8", 3),  # Where it was last trusted,
        ("time", "f8"),  # and when.
        ("velocity", "f8", 3),
        ("velocity_error", "f8"),
        ("latest", "f8", 3),  # Its position in the last frame,
        ("status", "f8"),  # how that was judged,
        ("step", "f8"),  # and by how much it last moved.
        ("leap", "f8"),  # How far off its path the present glitch is.
        ("variance", "f8"),
        ("samples", "f8"),
    ]
)


def independent_stride(rate: float) -> int:
    """How many frames apart samples are taken to have noise of their own."""
    return max(1, math.ceil(rate / _CAMERA_RATE - 0.25))


class NoiseGauge:
    """Follows the joints of one stream, in blocks of any size.

    A position that misses the joint's path by more than noise and acceleration explain is a glitch. If the next one is
    not back, the joint has jumped, and its path starts anew. The noise is measured by third differences within a path,
    in which smooth movement all but cancels.
    """

    def __init__(self, joints: int, rate: float) -> None:
        self._joints = np.zeros(joints, _JOINT)
        self._joints["time"], self._joints["variance"] = -np.inf, np.nan
        self._recent = np.full((3 * independent_stride(rate) + 1, joints, 3), np.nan)
        self._frames, self._latest_change = 0, np.full(1, -np.inf)
        self._settings = max(_STALE_SECONDS, _STALE_FRAMES / rate), _NOISE_SECONDS * rate

    def track(self, positions: np.ndarray, times: np.ndarray) -> np.ndarray:
        track = np.empty((*positions.shape[:2], 5))
        memory = self._joints, self._recent, self._latest_change, self._frames
        _follow(kernel_input(positions), kernel_input(times), *memory, *self._settings, track)
        self._frames += len(times)
        return track


@kernel(inline="always")
def _judged(joint: np.ndarray, now: float, stale: float) -> float:
    """The status of a joint whose latest position is a new one."""
    elapsed, miss = now - joint["time"], 0.0
    for axis in range(3):
        miss += (joint["latest"][axis] - joint["place"][axis] - joint["velocity"][axis] * elapsed) ** 2
    miss = math.sqrt(miss)
    noise = _JUMP_DEVIATIONS * math.sqrt(joint["variance"]) if joint["samples"] else _SPEED * elapsed
    limit = _LEAST_JUMP + noise + elapsed * (joint["velocity_error"] + _ACCELERATION * min(elapsed, 1 / _CAMERA_RATE))
    if elapsed <= stale and not joint["leap"] and miss > limit:
        joint["leap"] = miss
        return GLITCH
    jumped = elapsed > stale or 0 < joint["leap"] < 2 * miss
    gain = 1.0 if joint["velocity_error"] else min(1.0, elapsed / _VELOCITY_SECONDS)
    for axis in range(3):
        velocity = (joint["latest"][axis] - joint["place"][axis]) / elapsed
        joint["velocity"][axis] = 0.0 if jumped else (1 - gain) * joint["velocity"][axis] + gain * velocity
        joint["place"][axis] = joint["latest"][axis]
    joint["time"], joint["leap"], joint["velocity_error"] = now, 0.0, _SPEED if jumped else 0.0
    return JUMPED if jumped else TRUSTED


@kernel(inline="always")
def _repeated(joint: np.ndarray, now: float, latest_change: float, stale: float) -> float:
    """The status of a joint that has not moved at all since the last frame."""
    if joint["step"] > _DEAD_STOP and latest_change - joint["time"] > stale:
        return LOST
    if joint["step"] <= _DEAD_STOP and now - joint["time"] > stale / 2:  # It is truly still.
        joint["time"], joint["velocity"][:] = now, 0.0
    return GLITCH if joint["leap"] else TRUSTED


@kernel(inline="always")
def _measure(joint: np.ndarray, recent: np.ndarray, index: int, frame: int, most_samples: float) -> None:
    length, square = len(recent), 0.0
    stride, newest = length // 3, frame % length
    second, third, oldest = (frame - stride) % length, (frame - 2 * stride) % length, (frame + 1) % length
    if joint["status"] == JUMPED:
        recent[:, index] = np.nan
    for axis in range(3):
        recent[newest, index, axis] = joint["latest"][axis] if joint["status"] >= JUMPED else np.nan
        outer = recent[newest, index, axis] - recent[oldest, index, axis]
        square += (outer - 3 * (recent[second, index, axis] - recent[third, index, axis])) ** 2
    if not math.isnan(square):
        before = joint["variance"] if joint["samples"] else 0.0
        joint["samples"] = min(joint["samples"] + 1, most_samples)
        joint["variance"] = before + (square / _THIRD_DIFFERENCE - before) / joint["samples"]


@kernel()
def _follow(
    positions: np.ndarray,
    times: np.ndarray,
    joints: np.ndarray,
    recent: np.ndarray,
    latest_change: np.ndarray,
    first_frame: int,
    stale: float,
    most_samples: float,
    track: np.ndarray,
) -> None:
    for row, now in enumerate(times):
        for index in range(len(joints)):
            joint, step = joints[index], 0.0
            for axis in range(3):
                track[row, index, axis] = positions[row, index, axis]
                step += (positions[row, index, axis] - joint["latest"][axis]) ** 2
            if not math.isfinite(step):
                joint["status"] = LOST
            elif step or joint["time"] == -np.inf:
                for axis in range(3):
                    joint["latest"][axis] = positions[row, index, axis]
                joint["status"] = _judged(joint, now, stale)
                # A jump is no step of the joint's own, and the first position is none at all.
                joint["step"] = math.sqrt(step) if joint["status"] == TRUSTED else 0.0
                latest_change[0] = now
            else:
                joint["status"] = _repeated(joint, now, latest_change[0], stale)
            _measure(joint, recent, index, first_frame + row, max(1.0, most_samples))
            track[row, index, VARIANCE], track[row, index, STATUS] = joint["variance"], joint["status"]
