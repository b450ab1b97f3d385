"""Arrays in the one form that the kernels are compiled for."""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike


def kernel_input(values: ArrayLike, dtype: DTypeLike = np.float64) -> np.ndarray:
    """A read-only, C-contiguous view or copy. numba would compile anew for each other layout, and for writable."""
    view = np.ascontiguousarray(values, dtype).view()
    view.setflags(write=False)
    return view


def bone_table(bones: ArrayLike) -> np.ndarray:
    """Bones as a kernel's (bones, 2) input, even when there are none."""
    table = kernel_input(bones, np.int64)
    if table.shape[1:] == (2,):
        return table
    if table.size:
        raise ValueError(f"bones must be pairs of joints, not an array of shape {table.shape}")
    return table.reshape(0, 2)
