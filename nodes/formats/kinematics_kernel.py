"""The inner loop of forward kinematics. It stands apart because numba is slow to import."""

import math

import numpy as np

from ..kernels.compiled import kernel


@kernel()
def place_joints(
    channels: np.ndarray,
    positions: np.ndarray,
    frames: np.ndarray,
    parents: np.ndarray,
    offsets: np.ndarray,
    rests: np.ndarray,
    tips: np.ndarray,
    shifts: np.ndarray,
    turns: np.ndarray,
    radians_per_unit: float,
) -> None:
    for t in range(channels.shape[0]):
        for j in range(parents.shape[0]):
            p = parents[j]
            x = offsets[j, 0] if shifts[j, 0] < 0 else channels[t, shifts[j, 0]]
            y = offsets[j, 1] if shifts[j, 1] < 0 else channels[t, shifts[j, 1]]
            z = offsets[j, 2] if shifts[j, 2] < 0 else channels[t, shifts[j, 2]]
            for row in range(3):
                a, b, c = frames[p, row, 0], frames[p, row, 1], frames[p, row, 2]
                frames[j, row, 3] = frames[p, row, 3] + a * x + b * y + c * z
                for k in range(3):
                    frames[j, row, k] = a * rests[j, 0, k] + b * rests[j, 1, k] + c * rests[j, 2, k]
            for k in range(3):
                axis = turns[j, k, 0]
                if axis >= 0:
                    # A turn about one axis mixes only the other two columns.
                    angle = channels[t, turns[j, k, 1]] * radians_per_unit
                    cos, sin = math.cos(angle), math.sin(angle)
                    u, v = (axis + 1) % 3, (axis + 2) % 3
                    for row in range(3):
                        a, b = frames[j, row, u], frames[j, row, v]
                        frames[j, row, u] = a * cos + b * sin
                        frames[j, row, v] = b * cos - a * sin
            for row in range(3):
                a, b, c = frames[j, row, 0], frames[j, row, 1], frames[j, row, 2]
                positions[t, j, row] = frames[j, row, 3] + a * tips[j, 0] + b * tips[j, 1] + c * tips[j, 2]
