"""Cutting a walk into gait cycles."""

from collections import Counter
from itertools import pairwise
from typing import Annotated

import numpy as np

from ...runtime.declare import Purpose, node
from ...runtime.engine.windows import Reach
from ...runtime.node import Whole
from ...runtime.parameters import Param
from ..body.axes import in_own_axes, leftward
from ..body.rigs import recognise
from ..body.skeleton import JOINTS
from ..learning.ports import Clips
from ..ports import Motion
from ..signal.moving import moving_mean

_ANKLES = [JOINTS.index("left_ankle"), JOINTS.index("right_ankle")]
_SHORTEST, _LONGEST = 0.5, 3.0
_LEAST_STEP = 0.05
"""Metres that an ankle must be ahead of the other, before the lead counts as having changed."""
_UNEVEN = 1.35
"""A cycle this many times longer or shorter than the walk's usual one has a pause, or a step that was missed."""
_HEADING_SMOOTHING, _LEAD_SMOOTHING, _LONGEST_SILENCE = 0.5, 0.2, 0.25  # Seconds.


def find_cycles(
    joints: np.ndarray, times: np.ndarray, rate: float, turn: float = 60.0
) -> tuple[np.ndarray, Counter[str]]:
    """The start and end times (cycles, 2) of a body20 walk's sound cycles, and how many were dropped for each reason.

    A cycle runs from one peak of the left ankle's lead over the right to the next.
    """
    left = _smoothed(leftward(joints), _HEADING_SMOOTHING, rate)
    ankles = in_own_axes(joints[:, _ANKLES], joints[:, JOINTS.index("hip_center")], left)
    lead = _smoothed(ankles[:, 0, 2] - ankles[:, 1, 2], _LEAD_SMOOTHING, rate)
    peaks = _peaks(lead)
    moments = np.interp(peaks, np.arange(len(times)), times)
    lasting = np.diff(moments)
    possible = lasting[(lasting >= _SHORTEST) & (lasting <= _LONGEST)]
    usual = float(np.median(possible)) if len(possible) else np.nan
    gaps = np.isnan(joints[..., 0])
    gaps = gaps[:, ~gaps.all(axis=0)].any(axis=1)
    spans, dropped = [], Counter[str]()
    for (first, last), (start, end) in zip(pairwise(peaks), pairwise(moments), strict=True):
        rows = slice(int(first), int(np.ceil(last)) + 1)
        (x0, z0), (x1, z1) = left[rows][[0, -1]]
        if gaps[rows].any() or np.diff(times[rows]).max() > _LONGEST_SILENCE:
            dropped["with a gap"] += 1
        elif end - start > _LONGEST or end - start > _UNEVEN * usual:
            dropped["with a pause or a missed step"] += 1
        elif end - start < _SHORTEST or end - start < usual / _UNEVEN:
            dropped["too short"] += 1
        elif abs(np.degrees(np.arctan2(x0 * z1 - z0 * x1, x0 * x1 + z0 * z1))) > turn:
            dropped["in a turn"] += 1
        else:
            spans.append((start, end))
    return np.reshape(spans, (-1, 2)), dropped


def _smoothed(values: np.ndarray, seconds: float, rate: float) -> np.ndarray:
    return moving_mean(values, 0, len(values), *Reach.of_window(seconds, None, rate))


def _peaks(lead: np.ndarray) -> np.ndarray:
    """The fractional row of the highest point of each stretch in which the left ankle leads."""
    decided = np.flatnonzero(np.abs(lead) > _LEAST_STEP)
    peaks = []
    for stretch in np.split(decided, np.flatnonzero(np.diff(lead[decided] > 0)) + 1):
        top = stretch[np.argmax(lead[stretch])] if len(stretch) else 0
        if 0 < top < len(lead) - 1 and lead[top] > 0 and np.isfinite(lead[top - 1 : top + 2]).all():
            before, peak, after = lead[top - 1 : top + 2]
            peaks.append(top + 0.5 * (before - after) / min(before - 2 * peak + after, -1e-12))
    return np.array(peaks)


def resampled(values: np.ndarray, times: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """The rows of `values` at these moments, of any shape, by straight lines between its frames."""
    place = np.interp(moments, times, np.arange(len(times)))
    before = np.minimum(place.astype(np.int64), max(0, len(times) - 2))
    share = (place - before).reshape(*place.shape, *[1] * (values.ndim - 1))
    return values[before] + share * (values[np.minimum(before + 1, len(times) - 1)] - values[before])


@node("Walking cycles", Purpose.GAIT, "step stride footfall locomotion run march")
def gait_cycles(
    motion: Whole[Motion],
    cut: Whole[Motion] | None = None,
    *,
    frames: Annotated[int, Param("Every cycle is resampled to this length.", "frames", 8, 1000)] = 156,
    turn: Annotated[float, Param("A cycle in which the walker turns further is dropped.", "°", 0, 180)] = 60.0,
) -> Clips:
    """Cut a walk into whole gait cycles, and say how many were dropped and why.

    A cycle runs from the left foot's furthest reach to the next. Those with a gap, a pause or a turn are dropped.
    The cycles are found in `motion`, as recorded, and cut from `cut` if that is wired, such as from body_axes.
    """
    header, cut = motion.header, cut or motion
    joints = recognise(header.layout).joints(motion.positions)
    spans, dropped = find_cycles(joints, motion.times, header.rate, turn)
    values = resampled(cut.positions, cut.times, np.linspace(spans[:, 0], spans[:, 1], frames, axis=1))
    whole = np.isfinite(values).all(axis=(1, 2, 3))
    dropped += Counter({"with a gap": int(np.sum(~whole))})
    spans, values = spans[whole], values[whole]
    never = [name for name, path in zip(cut.names, cut.positions[..., 0].T, strict=True) if np.isnan(path).all()]
    if np.isfinite(joints).any() and np.isnan(joints[:, _ANKLES, 0]).all(axis=0).any():
        header.note("No gait cycle can be found, since that takes both legs.")
    elif 0 < len(never) < len(cut.names):
        header.note(f"No gait cycle is whole without {', '.join(never)}. Leave those out of 'cut'.")
    elif dropped or not len(spans):
        found = f"Gait cycles: {len(spans)} kept" if len(spans) else "No whole gait cycle was found"
        reasons = ", ".join(f"{count} {reason}" for reason, count in dropped.items())
        header.note(f"{found}; dropped {reasons}." if dropped else f"{found}.")
    labels = np.full(len(spans), header.performer or header.recording.label, dtype=object)
    return Clips(cut.header._replace(rate=1.0), spans.mean(axis=1), spans, labels, values)


@node("Shorten clips", Purpose.GAIT, "downsample")
def shorten_clips(clips: Clips, *, frames: Annotated[int, Param("The new length.", "frames", 2, 1000)] = 24) -> Clips:
    """Resample each cycle or window to fewer frames.

    Many plain trajectories can then be held and compared.
    """
    length = clips.values.shape[1]
    values = resampled(clips.values.swapaxes(0, 1), np.arange(length), np.linspace(0, length - 1, frames))
    return clips.with_arrays({"values": np.ascontiguousarray(values.swapaxes(0, 1))})
