"""The sums of products that a regression on lagged joints needs, without ever building its design matrix."""

from typing import NamedTuple

import numpy as np

from ..kernels.compiled import kernel, kernel_input
from ..kernels.lanes import LANES, empty_rows, load, spread, store

_TILE = 4


class Products(NamedTuple):
    """Sums over rows (frame, component). Column `k * joints + j` is joint j, `k + 1` frames earlier."""

    grams: np.ndarray
    """(clips, columns, columns): the past with the past."""
    moments: np.ndarray
    """(clips, columns, joints): the past with the present."""
    energies: np.ndarray
    """(clips, joints): the present with itself."""
    changes: np.ndarray
    """(clips, joints): the step from the frame before with itself."""


def lagged_products(clips: np.ndarray, lag: int) -> Products:
    """The products of clips (clips, frames, joints, components), for lags 1 to `lag`."""
    count, frames, joints, components = clips.shape
    columns, width = joints * lag, -(-joints // LANES) * LANES
    shapes = (columns, columns), (columns, joints), (joints,), (joints,)
    products = Products(*(np.empty((count, *shape)) for shape in shapes))
    rows = empty_rows(frames * components * width // LANES).reshape(-1, width)
    rows[:] = 0
    _multiply(kernel_input(clips), lag, rows, np.zeros((width, width)), *products)
    return products


@kernel(_nrt=False)
def _block(rows: np.ndarray, left: int, right: int, count: int, joints: int, block: np.ndarray) -> None:
    """`rows[left:][:count].T @ rows[right:][:count]`, a tile at a time. If symmetric, only its lower half is sure."""
    chunks = rows.shape[1] // LANES
    for j in range(0, joints, _TILE):
        for chunk in range(j // LANES + 1 if left == right else chunks):
            a = b = c = d = spread(0.0)
            for row in range(count):
                other = load(rows, (right + row) * chunks + chunk)
                # Unsigned indices spare the test for negative ones.
                at = np.uintp(left + row)
                a += rows[at, np.uintp(j)] * other
                b += rows[at, np.uintp(j + 1)] * other
                c += rows[at, np.uintp(j + 2)] * other
                d += rows[at, np.uintp(j + 3)] * other
            store(block, j * chunks + chunk, a)
            store(block, (j + 1) * chunks + chunk, b)
            store(block, (j + 2) * chunks + chunk, c)
            store(block, (j + 3) * chunks + chunk, d)


@kernel(_nrt=False)
def _multiply(  # noqa: PLR0912  One pass over each clip, while its rows are in the cache.
    clips: np.ndarray,
    lag: int,
    rows: np.ndarray,
    block: np.ndarray,
    grams: np.ndarray,
    moments: np.ndarray,
    energies: np.ndarray,
    changes: np.ndarray,
) -> None:
    _, frames, joints, components = clips.shape
    chunks, present, count = rows.shape[1] // LANES, lag * components, (frames - lag) * components
    for clip in range(len(clips)):
        for frame in range(frames):
            for component in range(components):
                row = np.uintp(frame * components + component)
                for j in range(joints):
                    rows[row, j] = clips[clip, frame, j, component]
        for chunk in range(chunks):
            energy = change = spread(0.0)
            for at in range(present, present + count):
                now = load(rows, at * chunks + chunk)
                step = now - load(rows, (at - components) * chunks + chunk)
                energy += now * now
                change += step * step
            store(block, chunk, energy)
            store(block, chunks + chunk, change)
        for j in range(joints):
            energies[clip, j], changes[clip, j] = block[0, j], block[1, j]
        for far in range(1, lag + 1):
            for near in range(far + 1):
                _block(rows, present - far * components, present - near * components, count, joints, block)
                for j in range(joints):
                    column = (far - 1) * joints + j
                    for i in range(j + 1 if near == far else joints):
                        if near:
                            other = (near - 1) * joints + i
                            grams[clip, column, other] = grams[clip, other, column] = block[j, i]
                        else:
                            moments[clip, column, i] = block[j, i]
