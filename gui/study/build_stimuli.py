"""Cutting a recording into stimuli, and choosing each condition's red joint for each of their seconds."""

import zlib
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from ...nodes.origin.ports import Origins
from ...nodes.origin.ranking import ranked
from ...nodes.ports import JointValues, Motion
from ...runtime.blocks import Block, Recording
from ...runtime.engine.playback import BLOCK_FRAMES, arrivals, capture
from ...runtime.errors import KinepatchError
from ...runtime.patch import Port
from ...runtime.plan import Plan

B = TypeVar("B", bound=Block)

BUILT_IN = ("shapley", "speed", "random")
MOVING_SPEED = 0.25
"""In m/s. A second is still unless some joint reaches this."""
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
    outputs = [(Port(name, out.name), out.kind) for name, step in plan.steps.items() for out in step.type.outputs]
    if [issubclass(kind, Motion) for port, kind in outputs if port.node in plan.sources] != [True]:
        raise KinepatchError(f"the patch {plan.name} cannot be a condition: it needs exactly one source, of motion.")
    if not (found := [port for port, kind in outputs if issubclass(kind, Origins)]):
        raise KinepatchError(f"the patch {plan.name} cannot be a condition: none of its nodes gives origins.")
    return found[-1]


def cut_clips(recording: Recording, plan: Plan, added: Mapping[str, Plan], seconds: int, seed: int) -> Iterator[Clip]:
    """The stretches of so many whole seconds that move throughout and have no gap. `plan` is the patch `origin`."""
    played = list(arrivals(plan, [recording], BLOCK_FRAMES))
    measures = capture(plan, _MEASURES, played)
    others = {}
    for name, other in added.items():
        port, source = origin_port(other), other.sources[0]
        outlet = Port(source, other.steps[source].type.outputs[0].name)
        others[name] = capture(other, [port], ((outlet, block) for _, block in played))[port]
    for performer in measures[_MEASURES[0]]:
        motion, speed, shapley = (measures[port][performer] for port in _MEASURES)
        assert isinstance(motion, Motion) and isinstance(speed, JointValues) and isinstance(shapley, Origins)
        start, first = motion.times[0], 0
        whole = int(motion.times[-1] - start + 1.05 / motion.header.rate)
        poses = _by_second(motion, start, whole)
        speeds, values = _by_second(speed, start, whole), _by_second(shapley, start, whole)
        usable = [_usable(*second) for second in zip(poses, speeds, values, strict=True)]
        while first + seconds <= whole:
            if not all(usable[span := slice(first, first + seconds)]):
                first += 1
                continue
            title = f"{recording.name}{performer and '.'}{performer}@{first}s"
            chance = np.random.default_rng([seed, zlib.crc32(title.encode(errors="replace"))])
            red = {
                "shapley": np.array([_largest(second) for second in values[span]]),
                "speed": np.array([_largest(second) for second in speeds[span]]),
                "random": chance.integers(len(motion.names), size=seconds),
            }
            undecided = {}
            for name, streams in others.items():
                if isinstance(origins := streams.get(performer), Origins):
                    parts = _by_second(origins, start + first, seconds)
                    if all(np.isfinite(part.values).all(axis=1).any() or (part.origin >= 0).any() for part in parts):
                        red[name] = np.array([_joint_of(part, motion.names, name) for part in parts])
                        undecided[name] = sum(bool((part.origin < 0).all()) for part in parts)
            if red.keys() >= others.keys():
                yield Clip(title, Motion.join(poses[span]), red, undecided)
            first += seconds


def _second(block: Block, start: float) -> np.ndarray:
    # The margin absorbs the rounding of times in files.
    return np.floor(block.times - start + 0.05 / block.header.rate).astype(int)


def _by_second(block: B, start: float, count: int) -> list[B]:
    edges = _second(block, start).searchsorted(np.arange(count + 1))
    return [block[first:last] for first, last in pairwise(edges)]


def _usable(motion: Motion, speed: JointValues, shapley: Origins) -> bool:
    complete = len(motion) >= int(motion.header.rate) - 1 and np.isfinite(motion.positions).all()
    known = all(np.isfinite(block.values).all(axis=1).any() for block in (speed, shapley))
    return bool(complete and known and (speed.values > MOVING_SPEED).any())


def _largest(second: JointValues) -> int:
    """The joint with the largest mean. As in the frame filter, a tie goes to the joint nearer the hips."""
    means = second.values[np.isfinite(second.values).all(axis=1)].mean(axis=0, keepdims=True)
    return int(ranked(second.header, second.times[:1], means, -np.inf, inward=True).origin[0])


def _joint_of(second: Origins, joints: tuple[str, ...], condition: str) -> int:
    """The most frequent origin. Failing one, the largest value: a video without a red joint would stand out."""
    if strange := [name for name in second.names if name not in joints]:
        raise KinepatchError(
            f"the condition '{condition}' chooses among points that are not shown, such as '{strange[0]}'."
        )
    named = second.origin[second.origin >= 0]
    return joints.index(second.names[np.bincount(named).argmax() if len(named) else _largest(second)])
