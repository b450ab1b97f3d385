"""Recursive Shi–Malik clustering of each frame's body graph.

A batch of frames advances one split at a time. Its new parts are queued by size, so that parts of one size, from
whichever frames, fill the lanes of `cuts.best_cuts`.
"""

import math
from functools import lru_cache
from threading import get_ident

import numpy as np

from ..kernels.compiled import in_parallel, kernel, kernel_input
from ..kernels.lanes import LANES, any_less, empty_rows, if_less, load, spread, store
from .cuts import CUT, EIGENVALUE, RANK, VECTORS, best_cuts
from .eigen import inner_kernel, packed

MOST_CLUSTERS = 128  # labels are int8
_BATCH = 512  # frames: enough to fill the lanes at each size, few enough to stay in the processor's cache

# A part is a run of its frame's row in `members`. A row of `parts` holds its frame within the batch, where the run
# starts, its size, the size of its first half (0 if it is not to be split), and the next part in its queue.
_FRAME, _FIRST, _SIZE, _HALF, _NEXT = range(5)


def spectral_clusters(weights: np.ndarray, *, most: int = 4, smallest: int = 5) -> np.ndarray:
    """Labels (frames, joints) of int8 for up to `most` clusters, numbered in order of their first joint.

    `weights` is (frames, joints, joints): symmetric, not negative, with a zero diagonal. The part with the largest
    second eigenvalue is split next, and one of `smallest` joints or fewer never. A frame with a weight that is not
    finite gets -1 throughout.
    """
    weights = kernel_input(weights)
    if weights.ndim != 3 or weights.shape[1] != weights.shape[2]:
        raise ValueError(f"weights must be (frames, joints, joints), not {weights.shape}")
    if not 1 <= most <= MOST_CLUSTERS:
        raise ValueError(f"the number of clusters must be from 1 to {MOST_CLUSTERS}, not {most}")
    labels = np.empty(weights.shape[:2], np.int8)
    if labels.size:
        in_parallel(_cluster_share, len(weights), weights, int(most), max(int(smallest), 1), labels)
    return labels


def _cluster_share(start: int, stop: int, weights: np.ndarray, most: int, smallest: int, labels: np.ndarray) -> None:
    space = _work_space(get_ident(), weights.shape[1], most)
    for first in range(start, stop, _BATCH):
        last = min(first + _BATCH, stop)
        _cluster_batch(weights[first:last], most, smallest, labels[first:last], *space)


@lru_cache(maxsize=64)
def _work_space(thread: int, joints: int, most: int) -> tuple[np.ndarray, ...]:
    """A thread's own scratch arrays. They are kept because allocating them is a large share of a lone frame's cost."""
    members = np.empty((_BATCH, joints), np.uint32)
    parts, eigenvalues = np.empty((_BATCH * most, 5), np.int64), np.empty(_BATCH * most)
    queues = np.empty(max(joints + 1, most), np.int64)
    taken = np.empty((LANES, joints + 2), np.uint32)
    triangle = (joints + 1) * (joints + 2) // 2
    vectors = empty_rows(VECTORS * joints).reshape(VECTORS, joints, LANES)
    return members, parts, eigenvalues, queues, taken, empty_rows(triangle), empty_rows(triangle), vectors


@inner_kernel
def _is_finite(weights: np.ndarray) -> bool:
    """Whether all of a square matrix is finite: only then are its products with zero all zero."""
    count = weights.size
    lanes, rest = spread(0.0), 0.0
    for row in range(count // LANES):
        lanes += 0.0 * load(weights, row)
    for at in range(count - count % LANES, count):
        rest += 0.0 * weights.flat[at]
    return not any_less(0.0, if_less(lanes + rest, 1.0, 0.0, 1.0))


@inner_kernel
def _add_part(
    parts: np.ndarray, queues: np.ndarray, part: int, frame: int, first: int, size: int, smallest: int
) -> None:
    """Record a part, and queue it if it is large enough to split."""
    parts[part, _FRAME] = frame
    parts[part, _FIRST] = first
    parts[part, _SIZE] = size
    parts[part, _HALF] = 0
    if size > smallest:
        parts[part, _NEXT] = queues[size]
        queues[size] = part


@inner_kernel
def _gather(
    weights: np.ndarray, members: np.ndarray, parts: np.ndarray, part: int, taken: np.ndarray, edges: np.ndarray
) -> int:
    """Put a queue's next parts into the lanes, and return how many there were.

    A row of `taken` gets a lane's joints, and ends with its frame and its part.
    """
    size, lane = parts[part, _SIZE], 0
    while part >= 0 and lane < LANES:
        frame, first = np.uint64(parts[part, _FRAME]), parts[part, _FIRST]  # unsigned indices skip a check
        taken[lane, -2], taken[lane, -1] = frame, part
        for i in range(size):
            row, joint = packed(i), members[frame, np.uint64(first + i)]
            taken[lane, i] = joint
            if lane == 0:  # to every lane, so that spare ones take no longer to converge
                for j in range(i):
                    store(edges, row + j, weights[frame, joint, taken[0, j]])
            else:
                for j in range(i):
                    edges[np.uint64(row + j), lane] = weights[frame, joint, taken[lane, j]]
        part = parts[part, _NEXT]
        lane += 1
    return lane


@inner_kernel
def _record_cut(
    vectors: np.ndarray, lane: int, taken: np.ndarray, members: np.ndarray, parts: np.ndarray, eigenvalues: np.ndarray
) -> None:
    """Sort a lane's part along its eigenvector, so that each half is a run, and note the cut."""
    frame, part = taken[lane, -2], taken[lane, -1]
    first = parts[part, _FIRST]
    for i in range(parts[part, _SIZE]):
        members[frame, np.uint64(first + np.int64(vectors[RANK, i, lane]))] = taken[lane, i]
    parts[part, _HALF] = np.int64(vectors[CUT, 0, lane])
    eigenvalues[part] = vectors[EIGENVALUE, 0, lane]


@inner_kernel
def _split(parts: np.ndarray, eigenvalues: np.ndarray, queues: np.ndarray, base: int, new: int, smallest: int) -> None:
    """Of the parts from `base` up to `new`, split the one with the largest eigenvalue, if any can be split."""
    best, largest = -1, -math.inf
    for part in range(base, new):
        if parts[part, _HALF] > 0 and eigenvalues[part] > largest:
            best, largest = part, eigenvalues[part]
    if best < 0:
        parts[new, _SIZE] = parts[new, _HALF] = 0
        return
    frame, first, size, half = parts[best, _FRAME], parts[best, _FIRST], parts[best, _SIZE], parts[best, _HALF]
    _add_part(parts, queues, best, frame, first, half, smallest)
    _add_part(parts, queues, new, frame, first + half, size - half, smallest)


@inner_kernel
def _label(members: np.ndarray, parts: np.ndarray, most: int, numbers: np.ndarray, labels: np.ndarray) -> None:
    """Turn parts into labels, numbered in order of their first joint. An empty first part marks a missing frame."""
    joints = labels.shape[1]
    for frame in range(len(labels)):
        if parts[frame * most, _SIZE] == 0:
            for joint in range(joints):
                labels[frame, joint] = -1
            continue
        for index in range(most):
            part, lowest = frame * most + index, joints
            for i in range(parts[part, _SIZE]):
                joint = members[frame, parts[part, _FIRST] + i]
                lowest = joint if joint < lowest else lowest
            numbers[index] = lowest
        for index in range(most):
            part, number = frame * most + index, 0
            for other in range(most):
                number += numbers[other] < numbers[index]
            for i in range(parts[part, _SIZE]):
                labels[frame, members[frame, parts[part, _FIRST] + i]] = number


@kernel()
def _cluster_batch(
    weights: np.ndarray,
    most: int,
    smallest: int,
    labels: np.ndarray,
    members: np.ndarray,
    parts: np.ndarray,
    eigenvalues: np.ndarray,
    queues: np.ndarray,
    taken: np.ndarray,
    edges: np.ndarray,
    matrix: np.ndarray,
    vectors: np.ndarray,
) -> None:
    frames, joints = labels.shape
    start = int(np.int64(0))  # a literal 0 would compile `_add_part` a second time
    for size in range(joints + 1):
        queues[size] = -1
    for frame in range(frames):
        for joint in range(joints):
            members[frame, joint] = joint
        size = joints if _is_finite(weights[frame]) else 0
        _add_part(parts, queues, frame * most, frame, start, size, smallest)
    for count in range(1, most):
        for size in range(joints + 1):
            while queues[size] >= 0:
                used = _gather(weights, members, parts, queues[size], taken, edges)
                queues[size] = parts[taken[used - 1, -1], _NEXT]
                best_cuts(edges, size, matrix, vectors)
                for lane in range(used):
                    _record_cut(vectors, lane, taken, members, parts, eigenvalues)
        for frame in range(frames):
            _split(parts, eigenvalues, queues, frame * most, frame * most + count, smallest)
    _label(members, parts, most, queues, labels)
