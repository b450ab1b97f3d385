"""Steady times for one dancer's frames, which arrive with jitter, late, twice or never."""

import math

import numpy as np

from ..kernels.compiled import kernel

SILENCE = 0.5
"""Seconds without a frame after which a dancer counts as lost."""
BREAK = 1.0
"""The least hole in time between frames that do not continue one movement. No speed is taken across it."""
FIRST_GUESS = 60.0
USUAL_RATES = (10, 12, 15, 20, 24, 25, 30, 40, 50, 60, 72, 90, 100, 120, 150, 180, 200, 240, 250, 300, 360, 500, 1000)

_FASTEST_ARRIVALS = 400.0
"""Frames without timestamps that come faster than this are a file being poured in, and say nothing of its rate."""
_FASTEST_STAMPS = 2000.0
_LONGEST_HOLE = 10.0
"""Seconds by which a timestamp may outrun its arrival before the sender's clock counts as reset."""
_SAME_STAMP = 1e-6
_MOST_STALE = 4
"""Frames in a row whose timestamps do not rise, after which the stamps are no longer believed."""
_LEARNING = 0.35
"""The latest frame's share in the usual stride. One frame alone is too noisy in slow movement."""
_MOTIONLESS = 1e-7
_LEAP, _LEAP_STRIDES, _LEAP_SECONDS = 0.3, 5, 0.1
"""The tracker has swapped people if the points move by so many metres and usual strides within this time."""

_STAMP_TOLERANCE, _ARRIVAL_TOLERANCE = 0.02, 0.055
"""By what share a rate from timestamps, or from arrivals, may be off."""
_LEAST_INTERVALS, _FIRST_CHECK, _CHECK_EVERY = 6, 0.25, 1.0
_SAME_RATE, _OTHER_RATE = 0.05, 0.1
"""Two measured rates agree within the first share. The rate in use gives way beyond the second."""
_EVEN_STAMPS = 1.1
"""Stamps are even if their median interval is under this many times the shortest tenth."""
_NEAR, _MOSTLY = 0.4, 0.75
"""Jitter is little if most intervals are within this share of their median, and hardly any is shorter."""

LEAST_SILENCE = 2.5
"""Periods of a slow stream that must pass before it counts as stopped."""
_ALIGNED = 0.5
"""The least squared cosine between a movement and the usual stride, for it to be counted in strides."""
_REAL_TIME = 0.7
"""The least mean wait between frames, in periods, of a sender that keeps time."""
_AT_ONCE = 0.1
"""Periods within which the same pose again is a duplicate."""
_PACE_SHARE, _JITTER_SHARE, _LONGEST_COUNTED = 0.1, 0.05, 2.0
"""The latest frame's share in the mean wait and in the usual lateness, and the most periods that it adds to either."""
_LATENESS_KEPT = 0.97
"""Below 1, so that a rate which is slightly off does not add up to a loss."""
_JITTER_MARGIN, _ROUNDING = 3, 0.4
"""Without movement to go by, a loss is lateness beyond so many times the usual, rounded up from 0.6 of a period."""


def snapped(rate: float, tolerance: float) -> float:
    """The usual rate that is within this share of a measured one, or else that one, rounded."""
    usual = min(USUAL_RATES, key=lambda usual: abs(rate / usual - 1))
    return float(usual) if abs(rate / usual - 1) <= tolerance else max(1.0, round(float(rate), 1))


class RateEstimate:
    """A rate from the intervals between frames. It settles early, and then changes only on lasting evidence."""

    def __init__(self, guess: float) -> None:
        self.rate = guess
        self._intervals: list[float] = []
        self._seconds = 0.0
        self._before: float | None = None

    def add(self, interval: float, stamped: bool) -> None:
        self._intervals.append(interval)
        self._seconds += interval
        first, count = self._before is None, len(self._intervals)
        if first and stamped and count == 1 and interval * _FASTEST_STAMPS > 1:
            # Too low if the second frame was lost, until the first check.
            self.rate = snapped(1 / interval, _STAMP_TOLERANCE)
        enough = count >= _LEAST_INTERVALS and self._seconds >= (_FIRST_CHECK if first else _CHECK_EVERY)
        if not enough and count < _FASTEST_STAMPS:
            return
        measured = 1 / max(self._period(stamped), 1e-9)
        self._intervals, self._seconds = [], 0.0
        if measured > (_FASTEST_STAMPS if stamped else _FASTEST_ARRIVALS):
            return
        rate = snapped(measured, _STAMP_TOLERANCE if stamped else _ARRIVAL_TOLERANCE)
        lasting = abs(measured / (self._before or measured) - 1) < _SAME_RATE
        differs = abs(measured / self.rate - 1) > _OTHER_RATE
        more_usual = rate in USUAL_RATES and self.rate not in USUAL_RATES
        self._before = measured
        if first or (lasting and (differs or more_usual)):
            self.rate = rate

    def _period(self, stamped: bool) -> float:
        ranked = sorted(self._intervals)
        twentieth, tenth, median = (ranked[len(ranked) // part] for part in (20, 10, 2))
        if stamped and median < _EVEN_STAMPS * tenth:
            return median
        shortest, longest = (1 - _NEAR) * median, (1 + _NEAR) * median
        near = [interval for interval in ranked if shortest <= interval <= longest]
        # With little jitter the long intervals are losses. With much, only the mean of all is right.
        kept = near if len(near) >= _MOSTLY * len(ranked) and twentieth >= shortest else ranked
        return sum(kept) / len(kept)


class FrameClock:
    """Times from the sender's timestamps if there are any, and otherwise on a grid of the stated or estimated rate.

    On the grid, a late frame may follow a lost one or merely be late. How far the body has moved tells which.
    """

    def __init__(self, rate: float | None = None, start: float = 0.0, guess: float = FIRST_GUESS) -> None:
        self.rate = rate or guess
        self.time = start
        self.lost = 0
        """How many frames were surely lost just before the latest one."""
        self._estimate = None if rate else RateEstimate(guess)
        self._arrival: float | None = None
        self._heard = 0.0
        self._stamp: float | None = None
        self._pose = self._stride = np.empty(0)
        self._stale = self._holes = 0
        self._late = self._usually_late = self._pace = 0.0
        self._broken = False

    def interrupt(self) -> None:
        """The next frame does not continue the last one."""
        self._broken = True

    def place(self, pose: np.ndarray, arrival: float, stamp: float | None = None) -> float | None:
        """The time of a pose (a flat array, in metres), or None if it is a duplicate or has been overtaken."""
        if self._arrival is not None:
            if stamp is None or self._stale > _MOST_STALE:
                self._measure(arrival - self._heard, stamped=False)
            self._heard = arrival
            step = self._step(pose, arrival - self._arrival, stamp)
            if step is None:
                return None
            self.time += step
        self._arrival = self._heard = arrival
        self._stamp, self._pose = stamp, pose
        return self.time

    def _step(self, pose: np.ndarray, waited: float, stamp: float | None) -> float | None:
        self.lost = 0
        if self._broken:
            return self._break(waited)
        if stamp is not None and self._stamp is not None:
            step = stamp - self._stamp
            if _SAME_STAMP < step < waited + _LONGEST_HOLE:
                self._stale = 0
                self._measure(step, stamped=True)
                periods = step * self.rate
                self.lost = max(0, round(periods) - 1) if abs(periods - round(periods)) < _STAMP_TOLERANCE else 0
                return step
            self._stale += 1
            if -SILENCE < step <= _SAME_STAMP and self._stale <= _MOST_STALE and waited < SILENCE:
                return None
            if abs(step) > _SAME_STAMP:
                self._stale = 0
                return self._break(waited)
            # The sender gives every frame the same timestamp.
        if waited > max(SILENCE, LEAST_SILENCE / self.rate):
            return self._break(waited)
        return self._grid_step(pose, waited)

    def _break(self, waited: float) -> float:
        self._broken, self._late, self._stride = False, 0.0, np.empty(0)
        return max(BREAK, round(waited * self.rate) / self.rate)

    def _measure(self, interval: float, stamped: bool) -> None:
        if self._estimate and interval < SILENCE:
            self._estimate.add(interval, stamped)
            self.rate = self._estimate.rate

    def _grid_step(self, pose: np.ndarray, waited: float) -> float | None:
        if len(self._stride) != len(pose):
            self._stride = np.zeros(len(pose))
        distance, stride, along = _compare(pose, self._pose, self._stride)
        leapt = distance > max(_LEAP**2 * len(pose) / 3, _LEAP_STRIDES**2 * stride) and waited < _LEAP_SECONDS
        if self._estimate and stride and leapt:
            return self._break(waited)
        # How many frames' worth of its last movement the body has moved, or None if it moved some other way.
        strides = round(along / stride) if stride and along * along >= _ALIGNED * distance * stride else None
        periods = waited * self.rate
        in_real_time = self._pace > _REAL_TIME
        if in_real_time and strides is not None:
            repeated = not distance and periods < _AT_ONCE and self._late < 0.5
            overtaken = -self._holes <= strides < 0
            if repeated or overtaken:
                return None
        self._pace += _PACE_SHARE * (min(periods, _LONGEST_COUNTED) - self._pace)
        late = _LATENESS_KEPT * self._late + periods - 1
        if not in_real_time:
            holes = 0
        elif strides is not None and strides > 0:
            # On a network with jitter, a frame may also be early and have overtaken the missing one.
            time_for = int(late + 0.5 + self._usually_late)
            self.lost = holes = max(0, min(strides - 1, time_for))
        else:
            unexplained = late - _JITTER_MARGIN * self._usually_late
            holes = max(0, int(unexplained + _ROUNDING))
        self._holes = self.lost
        self._late = max(0.0, late - holes)
        self._usually_late += _JITTER_SHARE * (min(self._late, _LONGEST_COUNTED) - self._usually_late)
        _learn_stride(pose, self._pose, 1 + holes, _LEARNING if stride else 1.0, self._stride)
        return (1 + holes) / self.rate


@kernel()
def _compare(pose: np.ndarray, last: np.ndarray, stride: np.ndarray) -> tuple[float, float, float]:
    """The squared lengths of the movement since the last pose and of the usual stride, and their product."""
    distance = usual = along = 0.0
    for at in range(min(len(pose), len(last))):
        usual += stride[at] ** 2
        moved = pose[at] - last[at]
        if not math.isnan(moved):
            distance, along = distance + moved**2, along + moved * stride[at]
    return distance, usual, along


@kernel()
def _learn_stride(pose: np.ndarray, last: np.ndarray, frames: int, share: float, stride: np.ndarray) -> None:
    for at in range(min(len(pose), len(last))):
        moved = (pose[at] - last[at]) / frames
        stride[at] += share * ((0.0 if math.isnan(moved) else moved) - stride[at])
        if abs(stride[at]) < _MOTIONLESS:
            stride[at] = 0.0
