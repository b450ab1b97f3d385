"""Cutting a recording into stimuli, and choosing each condition's red joint for each of their seconds."""

import zlib
from collections.abc import Iterator, Mapping
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from ...nodes.origin.ports import Origins
from ...nodes.origin.ranking import ranked
from ...nodes.ports import JointValues, Motion
from ...runtime.blocks import AnyBlock, Block, Recording
from ...runtime.engine.playback import BLOCK_FRAMES, arrivals, capture
from ...runtime.errors import KinepatchError
from ...runtime.patch import Port
from ...runtime.plan import Plan

BUILT_IN = ("shapley", "speed", "random")
MOVING_SPEED = 0.25
"""In m/s. A second is still unless some joint reaches this."""
_ROUNDING = 0.05
"""Periods by which the times in a file may be off."""
_MEASURES = Port("reducer", "motion"), Port("speed", "values"), Port("shapley", "origins")


class Clip(NamedTuple):
    id: str
    motion: Motion
    red: dict[str, np.ndarray]
    """For each condition, a joint for each second."""
    undecided: dict[str, int]
    """For each added condition, the seconds in which its patch names no origin."""

    def red_by_frame(self, condition: str) -> np.ndarray:
        return self.red[condition][_second(self.motion, self.motion.times[0])]


def origin_port(plan: Plan) -> Port:
    """The last Origins output of a patch that can be a condition."""
    sources = [port for port in plan.outputs_of(Block) if port.node in plan.sources]
    if len(sources) != 1 or sources[0] not in plan.outputs_of(Motion):
        raise KinepatchError(f"the patch {plan.name} cannot be a condition: it needs exactly one source, of motion.")
    if not (found := plan.outputs_of(Origins)):
        raise KinepatchError(f"the patch {plan.name} cannot be a condition: none of its nodes gives origins.")
    return found[-1]


def cut_clips(recording: Recording, plan: Plan, added: Mapping[str, Plan], seconds: int, seed: int) -> Iterator[Clip]:
    """The stretches of so many whole seconds that move throughout and have no gap. `plan` is the patch `origin`.

    A joint that the whole take lacks is no gap, and is never red.
    """
    played = list(arrivals(plan, [recording], BLOCK_FRAMES))
    measures = capture(plan, _MEASURES, played)
    others: dict[str, Any] = {}
    for name, other in added.items():
        port, source = origin_port(other), other.sources[0]
        outlet = Port(source, other.steps[source].outputs[0].name)
        others[name] = capture(other, [port], ((outlet, block) for _, block in played))[port]
    for performer in measures[_MEASURES[0]]:
        motion, speed, shapley = (measures[port][performer] for port in _MEASURES)
        assert isinstance(motion, Motion) and isinstance(speed, JointValues) and isinstance(shapley, Origins)
        start, first = motion.times[0], 0
        whole = int(motion.times[-1] - start + (1 + _ROUNDING) / motion.header.rate)
        poses = _by_second(motion, start, whole)
        speeds, values = _by_second(speed, start, whole), _by_second(shapley, start, whole)
        seen = np.flatnonzero(np.isfinite(motion.positions).all(axis=2).any(axis=0))
        usable = [_usable(*second, seen) for second in zip(poses, speeds, values, strict=True)]
        while first + seconds <= whole:
            if not all(usable[span := slice(first, first + seconds)]):
                first += 1
                continue
            title = f"{recording.name}{performer and '.'}{performer}@{first}s"
            chance = np.random.default_rng([seed, zlib.crc32(title.encode(errors="replace"))])
            red = {
                "shapley": np.array([_largest(second) for second in values[span]]),
                "speed": np.array([_largest(second) for second in speeds[span]]),
                "random": seen[chance.integers(len(seen), size=seconds)],
            }
            added_seconds = {
                name: _by_second(streams[performer], start + first, seconds)
                for name, streams in others.items()
                if performer in streams
            }
            if len(added_seconds) == len(others) and all(map(_has_values, chain(*added_seconds.values()))):
                undecided = {}
                for name, parts in added_seconds.items():
                    red[name] = np.array([_joint_of(part, motion.names, name) for part in parts])
                    undecided[name] = sum(bool((part.origin < 0).all()) for part in parts)
                yield Clip(title, Motion.join(poses[span]), red, undecided)
            first += seconds


def _second(block: Block, start: float) -> np.ndarray:
    return np.floor(block.times - start + _ROUNDING / block.header.rate).astype(int)


def _by_second(block: AnyBlock, start: float, count: int) -> list[AnyBlock]:
    edges = _second(block, start).searchsorted(np.arange(count + 1))
    return [block[first:last] for first, last in pairwise(edges)]


def _usable(motion: Motion, speed: JointValues, shapley: Origins, seen: np.ndarray) -> bool:
    complete = len(motion) >= int(motion.header.rate) - 1 and np.isfinite(motion.positions[:, seen]).all()
    known = all(np.isfinite(block.values).any() for block in (speed, shapley))
    return bool(complete and known and (speed.values > MOVING_SPEED).any())


def _has_values(second: Origins) -> bool:
    return bool(np.isfinite(second.values).any() or (second.origin >= 0).any())


def _largest(second: JointValues) -> int:
    """The joint with the largest mean. As in the frame filter, a tie goes to the joint nearer the hips."""
    frames = np.isfinite(second.values).any(axis=1).sum()
    means = np.nansum(second.values, axis=0, keepdims=True) / frames
    return int(ranked(second.header, second.times[:1], means, -np.inf, inward=True).origin[0])


def _joint_of(second: Origins, joints: tuple[str, ...], condition: str) -> int:
    """The most frequent origin. Failing one, the largest value: a video without a red joint would stand out."""
    if strange := [name for name in second.names if name not in joints]:
        raise KinepatchError(
            f"the condition '{condition}' chooses among points that are not shown, such as '{strange[0]}'."
        )
    named = second.origin[second.origin >= 0]
    return joints.index(second.names[np.bincount(named).argmax() if len(named) else _largest(second)])
