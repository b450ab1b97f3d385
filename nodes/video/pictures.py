"""Where a position in metres lies in the picture that it came from."""

import numpy as np

from ...runtime.blocks import Recording

CENTRE = np.array([0.0, 1.0, 0.0])
"""The position of the middle of the picture, in metres. A camera at hip height then puts the floor near zero."""


def in_picture(recording: Recording, performer: str, times: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Positions (frames, points, 3) as shares of the upright picture's width and height, from its top left."""
    views = np.array(recording.views.get(performer) or [(0.0, *[np.nan] * 8)])
    rows = np.maximum(0, np.searchsorted(views[:, 0], times, side="right") - 1)
    return positions @ views[rows, 1:7].reshape(-1, 3, 2) + views[rows, None, 7:]
