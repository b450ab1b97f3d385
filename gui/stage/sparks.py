"""The sparks that spring from an origin and drift away."""

from collections.abc import Callable

import numpy as np

from ...nodes.live.stage import Stage
from .light import colour, lights

MOST_SPARKS = 3000
"""On the whole stage. New ones replace the oldest."""

Lens = Callable[[np.ndarray], np.ndarray]
"""From places (..., 3) in the room to metres (..., 2) across and up the picture."""

_DRAG = 1.2
_RISE = np.array([0.0, 0.12, 0.0])
# Each component of the wind depends only on the other two, so it swirls and never gathers sparks into a point.
_EDDIES = np.array([[0, 0, 4.3], [5.1, 0, 0], [0, 4.7, 0]]), np.array([[0, 7.9, 0], [0, 0, 8.7], [7.1, 0, 0]])


class Sparks:
    def __init__(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self.places, self._velocities = np.zeros((0, 3)), np.zeros((0, 3))
        self._traits = np.zeros((0, 3))
        """Each one's age from 0 to 1, how fast it ages, and its size."""
        self._time = 0.0

    def emit(self, expected: float, place: np.ndarray, velocity: np.ndarray, seconds: float, burst: float) -> None:
        """Release about so many along the path that ended at `place`, flung outwards at about `burst` m/s."""
        random = self._random
        count = int(expected + random.random())
        outwards = random.normal(size=(count, 3))
        places = place - velocity * seconds * random.random((count, 1)) + 0.008 * outwards
        velocities = velocity * random.uniform(0.1, 0.7, (count, 1)) + burst * outwards * random.random((count, 1))
        traits = np.column_stack([np.zeros(count), random.uniform(1, 2.5, count), random.random(count) ** 5])
        self.places = np.concatenate([self.places, places])[-MOST_SPARKS:]
        self._velocities = np.concatenate([self._velocities, velocities])[-MOST_SPARKS:]
        self._traits = np.concatenate([self._traits, traits])[-MOST_SPARKS:]

    def advance(self, seconds: float, life: float) -> None:
        self._time = (self._time + seconds) % (20 * np.pi)
        self._traits[:, 0] += self._traits[:, 1] * (seconds / life)
        alive = self._traits[:, 0] < 1
        self.places, self._velocities, self._traits = (
            each.compress(alive, axis=0) for each in (self.places, self._velocities, self._traits)
        )
        wide, tight = ((self.places @ eddies + 0.7 * self._time).astype(np.float32) for eddies in _EDDIES)
        wind = 0.5 * np.sin(wide) + 0.2 * np.cos(tight) + _RISE
        self._velocities += (wind - self._velocities) * (1 - np.exp(-_DRAG * seconds))
        self.places += self._velocities * seconds

    def lights(self, lens: Lens, look: Stage) -> list[np.ndarray]:
        """Streaks that are born white-hot and cool as they go, and a haze round some of them."""
        age, _, size = self._traits.T
        young, old = colour(look.origin_hue + 12, 0.75 * look.saturation), colour(look.origin_hue - 35, look.saturation)
        twinkle = 1 + 0.35 * np.sin((40 * age + 90 * self._traits[:, 1]).astype(np.float32))
        colours = (young + np.outer(age, old - young)) * ((1 - age) * twinkle * (0.75 + 1.3 * size))[:, None]
        places, large = lens(self.places), size > 0.45
        return [
            lights(places, lens(self._velocities) * 0.036, 0.0036 + 0.0055 * size, colours),
            lights(places[large], 0, 0.13, colours[large] ** 2 * (0.011 * look.glow)),
        ]
