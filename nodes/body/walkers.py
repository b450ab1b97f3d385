"""Synthetic walkers, who differ from one another as people do, and less from take to take.

The feet are placed on the floor and the legs reach for them, so nothing slides. `puppet` poses the rest.
"""

from collections.abc import Callable

import numpy as np

from .puppet import AROUND, FORWARD, INDEX, OUTWARD, children, pose, with_noise
from .skeleton import JOINTS

CYCLES = 6
"""Whole gait cycles in a take. It also has half a cycle before them, and half a cycle after."""

# Each trait's mean, and its standard deviation between people. Angles are degrees, and lags are shares of a cycle.
_TRAITS = {
    "period": (1.1, 0.06),  # seconds, at a stature of 1
    "stride": (1.5, 0.09),  # leg lengths
    "width": (0.06, 0.015),  # metres from the midline to an ankle
    "stance": (0.6, 0.012),  # the share of a cycle that a foot is down
    "limp": (0.0, 0.008),  # how late the right foot lands
    "toe_out": (7.0, 4.0),
    "heel_rise": (62.0, 5.0),
    "toe_rise": (16.0, 3.0),
    "clearance": (0.03, 0.006),  # metres
    "bounce": (0.019, 0.003),  # metres
    "sway": (0.022, 0.005),  # metres
    "pelvis_turn": (5.0, 1.5),
    "pelvis_drop": (3.5, 1.0),
    "chest_turn": (8.0, 2.0),
    "chest_lag": (0.03, 0.025),
    "lean": (3.0, 2.5),
    "tilt": (0.0, 1.2),
    "head_bow": (2.0, 4.0),
    "arm_swing": (16.0, 4.5),
    "arm_asymmetry": (0.0, 0.15),
    "arm_lag": (0.02, 0.02),
    "arm_carry": (-3.0, 3.0),
    "arm_spread": (9.0, 2.0),
    "elbow_bend": (26.0, 6.0),
    "elbow_swing": (12.0, 3.5),
    "elbow_lag": (0.05, 0.02),
    "wrist_swing": (6.0, 2.0),
}
_TAKE_SPREAD, _CYCLE_SPREAD = 0.6, 0.3  # as shares of the spread between people
_STATURE_SPREAD, _BONE_SPREAD = 0.045, 0.03
_KNOTS = np.arange(-2.0, CYCLES + 3)  # the cycles that are drawn, with some to spare at either end
_PARTS = [name.removeprefix("left_").removeprefix("right_") for name in JOINTS]
_SIDES = (("left", 1.0), ("right", -1.0))
_LEG = (("left_hip", "left_knee"), ("left_knee", "left_ankle"))
_REST = pose(np.zeros((len(JOINTS), 3, 1)))[0]

Trait = Callable[[str], np.ndarray]
"""A trait's value in each frame."""


class _Walk:
    """All that is drawn at random for one walk."""

    def __init__(self, person: int, take: int) -> None:
        if person < 0 or take < 0:
            raise ValueError(f"people and takes are numbered from 0, so there is no take {take} of person {person}")
        own, today = np.random.default_rng([1, person]), np.random.default_rng([2, person, take])
        stature = 1 + _STATURE_SPREAD * _deviates(own, 1)[0]
        parts = {part: stature * (1 + _BONE_SPREAD * _deviates(own, 1)[0]) for part in dict.fromkeys(_PARTS)}
        self.scales = np.array([parts[part] for part in _PARTS])
        deviates = _deviates(own, len(_TRAITS), 1) + _TAKE_SPREAD * _deviates(today, len(_TRAITS), 1)
        deviates = deviates + _CYCLE_SPREAD * _deviates(today, len(_TRAITS), len(_KNOTS))
        self.traits = {name: mean + sd * row for (name, (mean, sd)), row in zip(_TRAITS.items(), deviates, strict=True)}
        self.thigh, self.shank = (float(np.linalg.norm(self.bone(*ends))) for ends in _LEG)
        strikes = np.cumsum(self.traits["period"] * np.sqrt(stature))  # a longer pendulum swings more slowly
        self.strikes = strikes - np.interp(-0.5, _KNOTS, strikes)
        self.travel = np.cumsum(self.traits["stride"] * (self.thigh + self.shank))
        self.heading = today.uniform(0, 2 * np.pi)
        self.noise_seed = int(today.integers(1 << 32))

    def bone(self, start: str, end: str) -> np.ndarray:
        return np.asarray(self.scales[INDEX[end]] * (_REST[INDEX[end]] - _REST[INDEX[start]]))


def cycle_times(person: int, take: int) -> np.ndarray:
    """(CYCLES, 2): when each whole cycle of `walk` starts and ends, in seconds, as the left heel lands."""
    strikes = np.interp(np.arange(CYCLES + 1), _KNOTS, _Walk(person, take).strikes)
    return np.column_stack([strikes[:-1], strikes[1:]])


def walk(person: int, take: int, rate: float = 100.0, *, noise: float = 0.001) -> np.ndarray:
    """Body20 positions (frames, 20, 3) of a straight walk through the origin, with sensor noise in metres."""
    if not 0 < rate < np.inf:
        raise ValueError(f"cannot make a walk at {rate:g} frames a second")
    drawn = _Walk(person, take)
    times = np.arange(round(rate * np.interp(CYCLES + 0.5, _KNOTS, drawn.strikes))) / rate
    phase = np.interp(times, drawn.strikes, _KNOTS)

    def trait(name: str) -> np.ndarray:
        return np.asarray(np.interp(phase, _KNOTS, drawn.traits[name]))

    positions = _scaled(pose(_angles(phase, trait)), drawn.scales)
    positions[..., 0] += (trait("sway") * _wave(phase - 0.3))[:, None]
    positions[..., 1] += (trait("bounce") * _wave(2 * (phase - 0.27)))[:, None]
    positions[..., 2] += np.interp(phase, _KNOTS, drawn.travel)[:, None]
    feet = {side: _foot(phase, trait, drawn, sign) for side, sign in _SIDES}
    # The pelvis rides as high as it can with both feet always in reach.
    reach = 0.997 * (drawn.thigh + drawn.shank)
    legs = np.concatenate([feet[side][0] - positions[:, INDEX[f"{side}_hip"]] for side in feet])
    positions[..., 1] += (legs[:, 1] + np.sqrt(reach**2 - legs[:, 0] ** 2 - legs[:, 2] ** 2)).min(initial=2 * reach)
    for side, (ankle, toe) in feet.items():
        knee = _knee(positions[:, INDEX[f"{side}_hip"]], ankle, drawn.thigh, drawn.shank)
        positions[:, [INDEX[f"{side}_{joint}"] for joint in ("knee", "ankle", "foot")]] = np.stack(
            [knee, ankle, toe], 1
        )
    positions[..., 2] -= np.interp(CYCLES / 2, _KNOTS, drawn.travel)
    cosine, sine = np.cos(drawn.heading), np.sin(drawn.heading)
    turned = positions.reshape(-1, 3) @ np.array([[cosine, 0, -sine], [0, 1, 0], [sine, 0, cosine]])
    return with_noise(turned.reshape(positions.shape), noise, drawn.noise_seed)


def _deviates(random: np.random.Generator, *shape: int) -> np.ndarray:
    """Normal deviates without the extremes, which no body could walk with."""
    return random.standard_normal(shape).clip(-2, 2)


def _wave(phase: np.ndarray) -> np.ndarray:
    return np.asarray(np.cos(2 * np.pi * phase))


def _ease(value: np.ndarray, start: float | np.ndarray, end: float | np.ndarray) -> np.ndarray:
    """Rises smoothly from 0 at the start to 1 at the end."""
    return np.asarray(0.5 - 0.5 * np.cos(np.pi * np.clip((value - start) / (end - start), 0, 1)))


def _angles(phase: np.ndarray, trait: Trait) -> np.ndarray:
    """The pelvis, trunk and arms. The chest turns against the pelvis, and each arm swings against its leg."""
    angles = np.zeros((len(JOINTS), 3, len(phase)))
    pelvis, spine, neck = (angles[INDEX[joint]] for joint in ("hip_center", "spine", "shoulder_center"))
    pelvis[AROUND] = -trait("pelvis_turn") * _wave(phase)
    pelvis[OUTWARD] = trait("pelvis_drop") * _wave(phase - 0.15)
    pelvis[FORWARD] = -trait("lean") + 0.7 * _wave(2 * phase)
    spine[AROUND] = trait("chest_turn") * _wave(phase - trait("chest_lag"))
    spine[OUTWARD] = trait("tilt") - 1.4 * pelvis[OUTWARD]
    neck[FORWARD] = -trait("head_bow") - 1.2 * _wave(2 * phase - 0.1)
    neck[OUTWARD] = -pelvis[OUTWARD] - spine[OUTWARD]
    for side, sign in _SIDES:
        shoulder, elbow, wrist = (angles[INDEX[f"{side}_{joint}"]] for joint in ("shoulder", "elbow", "wrist"))
        late, vigour = phase - trait("arm_lag"), -sign * (1 + sign * trait("arm_asymmetry"))
        shoulder[FORWARD] = trait("arm_carry") + vigour * trait("arm_swing") * _wave(late)
        shoulder[OUTWARD] = trait("arm_spread")
        elbow[FORWARD] = trait("elbow_bend") + vigour * trait("elbow_swing") * _wave(late - trait("elbow_lag"))
        elbow[OUTWARD] = -0.2 * elbow[FORWARD]
        wrist[FORWARD] = 5 + vigour * trait("wrist_swing") * _wave(late - 2 * trait("elbow_lag"))
    return angles


def _scaled(positions: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """The same poses, with the bone that ends at each joint stretched by its scale."""
    scaled = positions.copy()
    reached = [INDEX["hip_center"]]
    for parent in reached:
        for child in children(parent):
            scaled[:, child] = scaled[:, parent] + scales[child] * (positions[:, child] - positions[:, parent])
            reached.append(child)
    return scaled


def _foot(phase: np.ndarray, trait: Trait, drawn: _Walk, sign: float) -> tuple[np.ndarray, np.ndarray]:
    """An ankle's and its toe's paths. The foot lands on its heel, lies flat, rolls over its toe and swings."""
    landings = _KNOTS + (0 if sign > 0 else 0.5 + drawn.traits["limp"])
    steps = np.interp(phase, landings, np.arange(len(_KNOTS)))
    step, share = steps.astype(int), steps % 1
    stance = drawn.traits["stance"][step]
    swing = _ease(share, stance - 0.06, 1.0)

    def stepwise(values: np.ndarray) -> np.ndarray:
        return np.asarray(values[step] + swing * (values[step + 1] - values[step]))

    _, drop, length = np.abs(drawn.bone("left_ankle", "left_foot"))
    heel = np.radians(trait("heel_rise")) * (_ease(share, 0.32, stance + 0.12) - _ease(share, stance + 0.08, 1.0))
    toe = np.radians(trait("toe_rise")) * (1 - _ease(share, 0, 0.12) + _ease(share, 0.7, 1))
    turn = sign * np.radians(stepwise(drawn.traits["toe_out"]))

    def pitched(angle: np.ndarray) -> np.ndarray:
        ahead = length * np.cos(angle) - drop * np.sin(angle)
        return np.column_stack(
            [ahead * np.sin(turn), -length * np.sin(angle) - drop * np.cos(angle), ahead * np.cos(turn)]
        )

    places = np.interp(landings + 0.21, _KNOTS, drawn.travel)
    lift = drop + trait("clearance") * 4 * swing * (1 - swing)
    flat = np.column_stack([sign * stepwise(drawn.traits["width"]), lift, stepwise(places)])
    ankle = flat + pitched(0 * heel) - pitched(heel)
    return ankle, ankle + pitched(heel - toe)


def _knee(hip: np.ndarray, ankle: np.ndarray, thigh: float, shank: float) -> np.ndarray:
    """Where a knee that bends forwards must be."""
    span = np.linalg.norm(ankle - hip, axis=1, keepdims=True)
    down = (ankle - hip) / span
    ahead = np.cross(down, [1.0, 0.0, 0.0])
    along = (thigh**2 - shank**2 + span**2) / (2 * span)
    return np.asarray(
        hip + along * down + np.sqrt(thigh**2 - along**2) * ahead / np.linalg.norm(ahead, axis=1)[:, None]
    )
