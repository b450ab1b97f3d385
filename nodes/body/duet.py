"""Two synthetic dancers, of whom one copies the other. They change roles half-way."""

import numpy as np

from .echo import SECONDS, echo_dance
from .puppet import minimum_jerk, with_noise

DELAY = 0.3


def duet(rate: float = 100.0, *, noise: float = 0.0003, seed: int = 0) -> np.ndarray:
    """Positions (frames, 40, 3) of two body20 dancers side by side. The first leads the first half by `DELAY` s."""
    model = echo_dance(rate, delay=0.0, noise=0.0, seed=seed)
    copy = np.roll(model, round(DELAY * rate), axis=0)
    # Both stand still just before the middle, so the roles can change unseen.
    swapped = minimum_jerk((np.arange(len(model)) / rate - SECONDS / 2 + 0.2) / 0.2)[:, None, None]
    first, second = model + swapped * (copy - model), copy + swapped * (model - copy)
    aside = np.array([0.8, 0, 0])
    return with_noise(np.concatenate([first - aside, second + aside], axis=1), noise, seed)
