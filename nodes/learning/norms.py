"""Distances between matrices. Each takes (m, rows, columns) and (n, rows, columns), and gives (m, n)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..kernels.compiled import in_parallel, kernel, kernel_input

MatrixMeasure = Literal[
    "total",
    "frobenius",
    "max",
    "jaccard",
    "hamming",
    "row_sum",
    "column_sum",
    "spectral",
    "ky_fan",
    "hilbert_schmidt",
    "mahalanobis",
]

_ABSOLUTE, _SQUARED, _SHARED, _EITHER, _LARGEST, _ROW_SUM = range(6)
_WORK_FOR_A_THREAD = 2_000_000
_NUMBERS_AT_ONCE = 1_000_000


@kernel(fastmath=True)
def _reduce_pairs(  # noqa: PLR0912  Each kind has its own inner loop, so that it is vectorised.
    start: int, stop: int, a: np.ndarray, b: np.ndarray, how: int, width: int, out: np.ndarray
) -> None:
    size = a.shape[1]
    for i in range(start, stop):
        for j in range(len(b)):
            x, y, result = a[i], b[j], 0.0
            if how == _ABSOLUTE:
                for k in range(size):
                    result += abs(x[k] - y[k])
            elif how == _SQUARED:
                for k in range(size):
                    result += (x[k] - y[k]) ** 2
            elif how == _SHARED:
                for k in range(size):
                    result += min(x[k] ** 2, y[k] ** 2) * (x[k] * y[k] > 0)
            elif how == _EITHER:
                for k in range(size):
                    result += max(x[k] ** 2, y[k] ** 2) + min(x[k] ** 2, y[k] ** 2) * (x[k] * y[k] < 0)
            elif how == _LARGEST:
                for k in range(size):
                    result = max(result, abs(x[k] - y[k]))
            else:
                for row in range(0, size, width):
                    total = 0.0
                    for k in range(row, row + width):
                        total += abs(x[k] - y[k])
                    result = max(result, total)
            out[i, j] = result


def _reduced(a: np.ndarray, b: np.ndarray, how: int) -> np.ndarray:
    out = np.empty((len(a), len(b)))
    flat = [kernel_input(each).reshape(len(each), -1) for each in (a, b)]
    in_parallel(_reduce_pairs, len(a), *flat, how, a.shape[-1], out, least=1 + _WORK_FOR_A_THREAD // b.size)
    return out


@dataclass(frozen=True)
class Summed:
    """A distance that follows from sums over the elements, so that an element's part can be taken out again."""

    terms: tuple[int, ...]
    finish: Callable[[np.ndarray, int], np.ndarray]
    """From the sums and the number of joints."""

    def sums(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.stack([_reduced(a, b, term) for term in self.terms])

    def __call__(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return self.finish(self.sums(a, b), a.shape[1])


def _jaccard(sums: np.ndarray, _: int) -> np.ndarray:
    shared, either = sums
    return np.asarray(1 - np.sqrt(np.divide(shared, either, out=np.ones_like(shared), where=shared < either)))


def _hamming(sums: np.ndarray, joints: int) -> np.ndarray:
    shared, either = np.sqrt(sums)
    return np.asarray(np.maximum(either - shared, 0) / max(joints * (joints - 1), 1))


# Jaccard and Hamming take a positive and a negative edge as two different edges, so they suit signed weights too.
SUMMED = {
    "total": Summed((_ABSOLUTE,), lambda sums, _: sums[0]),
    "frobenius": Summed((_SQUARED,), lambda sums, _: np.sqrt(sums[0])),
    "jaccard": Summed((_SHARED, _EITHER), _jaccard),
    "hamming": Summed((_SHARED, _EITHER), _hamming),
}


def _singular_sums(a: np.ndarray, b: np.ndarray, count: int, absolute: bool) -> np.ndarray:
    """The sum of the largest singular values of each difference."""
    out = np.zeros((len(a), len(b)))
    first, second = np.triu_indices(len(a), 1) if a is b else np.indices(out.shape).reshape(2, -1)
    step = 1 + _NUMBERS_AT_ONCE // a[0].size

    def work(start: int, stop: int) -> None:
        for at in range(start, stop, step):
            i, j = first[at : min(at + step, stop)], second[at : min(at + step, stop)]
            differences = np.abs(a[i] - b[j]) if absolute else a[i] - b[j]
            tall = differences.mT if a.shape[1] < a.shape[2] else differences
            squares = np.linalg.eigvalsh(tall.mT @ tall)[:, -count:]
            out[i, j] = np.sqrt(np.maximum(squares, 0)).sum(axis=1)

    in_parallel(work, len(first), least=64)
    return out + out.T if a is b else out


def ky_fan(a: np.ndarray, b: np.ndarray, count: int = 1) -> np.ndarray:
    return _singular_sums(a, b, count, absolute=True)


NORMS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    **SUMMED,
    "max": lambda a, b: a.shape[1] * _reduced(a, b, _LARGEST),
    "row_sum": lambda a, b: _reduced(a, b, _ROW_SUM),
    "column_sum": lambda a, b: _reduced(a.mT, b.mT, _ROW_SUM),
    "spectral": lambda a, b: _singular_sums(a, b, 1, absolute=False),
    "ky_fan": ky_fan,
    "hilbert_schmidt": SUMMED["frobenius"],  # The squared singular values of any matrix sum to its squared elements.
}
