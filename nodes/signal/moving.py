"""Moving windows over arrays with time on the first axis.

Each function describes rows `start` to `stop`, from `back` rows before to `ahead` rows after each. A window shrinks at
the ends and passes over missing values, but a row that is itself missing stays missing. Every row is summed afresh,
so its result does not depend on where the array begins.
"""

import math

import numpy as np

from ..compiled import kernel, kernel_input


def _flat(values: np.ndarray, start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
    flat = kernel_input(values).reshape(len(values), -1)
    return flat, np.empty((stop - start, flat.shape[1]))


def moving_mean(values: np.ndarray, start: int, stop: int, back: int, ahead: int) -> np.ndarray:
    flat, means = _flat(values, start, stop)
    _mean(flat, start, back, ahead, means)
    return means.reshape(-1, *values.shape[1:])


def moving_median(values: np.ndarray, start: int, stop: int, back: int, ahead: int) -> np.ndarray:
    flat, medians = _flat(values, start, stop)
    _median(flat, start, back, ahead, medians)
    return medians.reshape(-1, *values.shape[1:])


def moving_slope(
    values: np.ndarray, times: np.ndarray, rate: float, start: int, stop: int, back: int, ahead: int, ends: float = 1.0
) -> np.ndarray:
    """The slope of a least-squares line: when centred, the Savitzky–Golay derivative of order 1 or 2.

    It is missing where less than half of the window is there. The window's first and last row have the weight `ends`.
    """
    flat, slopes = _flat(values, start, stop)
    _slope(flat, kernel_input(times), 1.5 * max(back, ahead) / rate, start, back, ahead, ends, slopes)
    return slopes.reshape(-1, *values.shape[1:])


@kernel()
def _mean(values: np.ndarray, start: int, back: int, ahead: int, means: np.ndarray) -> None:
    counts = np.empty(values.shape[1])
    for row in range(start, start + len(means)):
        totals = means[row - start]
        for column in range(len(totals)):
            totals[column] = counts[column] = 0.0
        for other in range(max(0, row - back), min(len(values), row + ahead + 1)):
            for column in range(len(totals)):
                value = values[other, column]
                totals[column] += value if value == value else 0.0
                counts[column] += 1.0 if value == value else 0.0
        for column in range(len(totals)):
            totals[column] = np.nan if math.isnan(values[row, column]) else totals[column] / counts[column]


@kernel()
def _median(values: np.ndarray, start: int, back: int, ahead: int, medians: np.ndarray) -> None:
    # An insertion sort of all columns at once, without branches. Missing values sort last.
    ranked, counts = np.empty((back + ahead + 1, values.shape[1])), np.empty(values.shape[1], np.int64)
    for row in range(start, start + len(medians)):
        first = max(0, row - back)
        for column in range(len(counts)):
            counts[column] = 0
        for place in range(min(len(values), row + ahead + 1) - first):
            for column in range(len(counts)):
                value = values[first + place, column]
                ranked[place, column] = value if value == value else np.inf
                counts[column] += value == value
            for lower in range(place - 1, -1, -1):
                below, above = ranked[lower], ranked[lower + 1]
                for column in range(len(counts)):
                    a, b = below[column], above[column]
                    below[column], above[column] = a if a < b else b, b if a < b else a
        for column in range(len(counts)):
            middle = (ranked[max(0, counts[column] - 1) // 2, column] + ranked[counts[column] // 2, column]) / 2
            medians[row - start, column] = np.nan if math.isnan(values[row, column]) else middle


@kernel()
def _slope(
    values: np.ndarray,
    times: np.ndarray,
    furthest: float,
    start: int,
    back: int,
    ahead: int,
    ends: float,
    slopes: np.ndarray,
) -> None:
    columns = values.shape[1]
    count, sum_t, sum_tt = np.empty(columns), np.empty(columns), np.empty(columns)
    total, sum_x, sum_tx = np.empty(columns), np.empty(columns), np.empty(columns)
    for row in range(start, start + len(slopes)):
        for c in range(columns):
            count[c] = total[c] = sum_t[c] = sum_tt[c] = sum_x[c] = sum_tx[c] = 0.0
        for other in range(max(0, row - back), min(len(values), row + ahead + 1)):
            t = times[other] - times[row]
            if abs(t) > furthest:  # Rows were left out in between.
                continue
            weight = ends if other == row - back or other == row + ahead else 1.0
            for c in range(columns):
                x = values[other, c] - values[row, c]
                there, x = (1.0, x) if x == x else (0.0, 0.0)
                count[c] += there
                total[c] += there * weight
                sum_t[c] += there * weight * t
                sum_tt[c] += there * weight * t * t
                sum_x[c] += weight * x
                sum_tx[c] += weight * t * x
        for c in range(columns):
            slope = (total[c] * sum_tx[c] - sum_t[c] * sum_x[c]) / (total[c] * sum_tt[c] - sum_t[c] * sum_t[c])
            slopes[row - start, c] = slope if count[c] >= 2 and 2 * count[c] > back + ahead else np.nan


def lengths(vectors: np.ndarray) -> np.ndarray:
    """The length of each vector along the last axis."""
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
