"""The exact adaptive lasso on a Gram matrix: the homotopy (LARS), which follows the solution as the penalty falls.

For each target it minimises  b'Gb/2 − m'b + penalty × Σ bound[j] |b[j]|.

The state is G swept on the active columns, held as the rank-one terms of its square-root-free Cholesky factorisation.
A column that enters or leaves adds one term. Each column's `level − penalty × slope` is its coefficient while it is
active, and otherwise its correlation with the residual. Every row is padded to a multiple of `SPAN` columns.
"""

from typing import Any

import numpy as np

from ..kernels.compiled import kernel, kernel_input
from ..kernels.lanes import LANES, empty_rows, if_less, load, spread, store

SPAN = 4 * LANES
_SPARE_TERMS = 16  # Terms beyond one a column. When they run out the factors are rebuilt, which also sheds rounding.
_STEPS_A_COLUMN = 50  # Far more than a path takes: only rounding could make one go round in circles.
_ZERO: Any = np.intp(0)  # numba would compile a function a second time for a literal 0.

# The rows of the state. Room is the bound, but 0 while a column is active. Fresh is 1 until it first enters.
_LEVEL, _SLOPE, _SIGN, _BOUND, _ROOM, _FRESH, _PLACE, _SOLUTION, _SPARE, _ROWS = range(10)


def padded(*shape: int) -> np.ndarray:
    """Zeros of this shape, with the last axis widened as the solver needs it."""
    full = (*shape[:-1], -(-shape[-1] // SPAN) * SPAN)
    array = empty_rows(int(np.prod(full)) // LANES).reshape(full)
    array[...] = 0
    return array


def adaptive_paths(
    grams: np.ndarray, moments: np.ndarray, energies: np.ndarray, sizes: np.ndarray, penalties: np.ndarray, noise: float
) -> np.ndarray:
    """Coefficients (clips, targets, padded columns) of each clip's first `sizes` columns.

    `grams` is (clips, sets, columns, padded columns) and `moments` (clips, sets, targets, padded columns). Set 0 is
    the whole clip, and must be positive definite. Each further pair of sets is a fold's training part and its test
    part, which choose among the falling `penalties`. To the penalty is added `noise` times the error of the
    unpenalised start, for which `energies` (clips, targets) holds each target's mean square.
    """
    count, _, targets, width = moments.shape
    coefficients, state = padded(count, targets, width), padded(_ROWS, width)
    state[_PLACE] = np.arange(width)
    terms = padded(width + _SPARE_TERMS, width)
    factors, starts = np.zeros((2, len(terms))), padded(width, targets)
    products = kernel_input(grams), kernel_input(moments), kernel_input(energies)
    problem = *products, kernel_input(sizes, np.int64), kernel_input(penalties)
    _fit(*problem, float(noise), coefficients, state, terms, factors, starts, np.zeros(len(penalties)))
    return coefficients


@kernel(_nrt=False, forceinline=True)
def _subtract(out: np.ndarray, row: int, rows: np.ndarray, factors: np.ndarray, first: int, stop: int) -> None:
    """`out[row] -= factors[first:stop] @ rows[first:stop]`."""
    chunks = rows.shape[1] // LANES
    for chunk in range(0, chunks, 4):
        at = row * chunks + chunk
        a, b, c, d = load(out, at), load(out, at + 1), load(out, at + 2), load(out, at + 3)
        for term in range(first, stop):
            factor, other = factors[np.uintp(term)], term * chunks + chunk
            a -= factor * load(rows, other)
            b -= factor * load(rows, other + 1)
            c -= factor * load(rows, other + 2)
            d -= factor * load(rows, other + 3)
        store(out, at, a)
        store(out, at + 1, b)
        store(out, at + 2, c)
        store(out, at + 3, d)


@kernel(_nrt=False)
def _start(
    gram: np.ndarray, moments: np.ndarray, size: int, terms: np.ndarray, factors: np.ndarray, starts: np.ndarray
) -> None:
    """The unpenalised fit of all targets at once, into `starts` (columns, padded targets)."""
    factor, inverse = factors[0], factors[1]
    for j in range(size):
        for i in range(terms.shape[1]):
            terms[j, i] = gram[j, i]
        for target in range(len(moments)):
            starts[j, target] = moments[target, j]
        for term in range(j):
            factor[term] = terms[term, j] * inverse[term]
        _subtract(terms, j, terms, factor, _ZERO, j)
        _subtract(starts, j, starts, factor, _ZERO, j)
        inverse[j] = 1 / terms[j, j]
    for j in range(size - 1, -1, -1):
        _subtract(starts, j, starts, terms[j], j + 1, size)
        for target in range(len(moments)):
            starts[j, target] *= inverse[j]


@kernel(_nrt=False, forceinline=True)
def _pivot(
    gram: np.ndarray, j: int, sign: float, count: int, state: np.ndarray, terms: np.ndarray, factors: np.ndarray
) -> None:
    """Let column j enter with this sign, or leave if the sign is 0, as term number `count`."""
    chunks, factor, inverse = state.shape[1] // LANES, factors[0], factors[1]
    at, new = np.uintp(j), np.uintp(count)
    for term in range(count):
        factor[term] = terms[term, at] * inverse[term]
    for chunk in range(chunks):
        fresh = state[_FRESH, at] * load(state, _FRESH * chunks + chunk)
        store(terms, count * chunks + chunk, fresh * load(gram, j * chunks + chunk))
    _subtract(terms, count, terms, factor, _ZERO, count)
    inverse[new] = 1 / terms[new, at]
    level = state[_LEVEL, at] * inverse[new]
    slope = (state[_SLOPE, at] + sign * state[_BOUND, at]) * inverse[new]
    for chunk in range(chunks):
        row = load(terms, count * chunks + chunk)
        store(state, _LEVEL * chunks + chunk, load(state, _LEVEL * chunks + chunk) - level * row)
        store(state, _SLOPE * chunks + chunk, load(state, _SLOPE * chunks + chunk) - slope * row)
    for term in range(count):
        terms[term, at] = 0.0
    turn = 1.0 if sign else -1.0
    terms[new, at] = -turn
    state[_LEVEL, at], state[_SLOPE, at] = turn * level, turn * slope
    if not sign:
        state[_SLOPE, at] -= state[_SIGN, at] * state[_BOUND, at]
    state[_SIGN, at], state[_FRESH, at], state[_ROOM, at] = sign, 0.0, 0.0 if sign else state[_BOUND, at]


@kernel(_nrt=False, forceinline=True)
def _next_change(state: np.ndarray) -> tuple[float, int]:
    """The highest penalty at which a correlation reaches its bound or a coefficient reaches 0, and that column."""
    chunks = state.shape[1] // LANES
    highest = places = spread(0.0)
    for chunk in range(chunks):
        level, room = load(state, _LEVEL * chunks + chunk), load(state, _ROOM * chunks + chunk)
        penalty = level / (load(state, _SLOPE * chunks + chunk) + if_less(level, 0.0, 0.0 - room, room))
        penalty = if_less(0.0, level * load(state, _SIGN * chunks + chunk), 0.0, penalty)
        places = if_less(highest, penalty, load(state, _PLACE * chunks + chunk), places)
        highest = if_less(highest, penalty, penalty, highest)
    store(state, _SPARE * chunks, highest)
    store(state, _SPARE * chunks + 1, places)
    best, lane = 0.0, 0
    for other in range(LANES):
        higher = state[_SPARE, other] > best
        best, lane = state[_SPARE, other] if higher else best, other if higher else lane
    return best, int(state[_SPARE, LANES + lane])


@kernel(_nrt=False)
def _descend(
    gram: np.ndarray,
    moment: np.ndarray,
    penalty: float,
    count: int,
    state: np.ndarray,
    terms: np.ndarray,
    factors: np.ndarray,
) -> int:
    """Follow the path down to a penalty, from `count` terms, or 0 for its top. Gives the new number of terms."""
    width = state.shape[1]
    waiting = width  # The next column to restore, while the factors are being rebuilt.
    for _ in range(_STEPS_A_COLUMN * width):
        if count == 0 or count == len(terms):
            for i in range(width):
                state[_LEVEL, i], state[_SLOPE, i], state[_FRESH, i] = moment[i], 0.0, 1.0
                state[_ROOM, i] = state[_BOUND, i]
                state[_SIGN, i] *= count > 0
            count, waiting = 0, 0 if count else width
        while waiting < width and not state[_SIGN, waiting]:
            waiting += 1
        if waiting < width:
            j, sign = waiting, state[_SIGN, waiting]
            waiting += 1
        else:
            change, j = _next_change(state)
            if change <= penalty:
                break
            sign = 0.0 if state[_SIGN, j] else 1.0 if state[_LEVEL, j] > 0 else -1.0
        _pivot(gram, j, sign, count, state, terms, factors)
        count += 1
    chunks = width // LANES
    for chunk in range(chunks):
        value = load(state, _LEVEL * chunks + chunk) - penalty * load(state, _SLOPE * chunks + chunk)
        store(state, _SOLUTION * chunks + chunk, if_less(0.0, value * load(state, _SIGN * chunks + chunk), value, 0.0))
    return count


@kernel(_nrt=False, forceinline=True)
def _test_error(gram: np.ndarray, moment: np.ndarray, size: int, state: np.ndarray) -> float:
    """The solution's squared error on a fold, less that of predicting 0."""
    chunks = state.shape[1] // LANES
    for chunk in range(chunks):
        store(state, _SPARE * chunks + chunk, 2.0 * load(moment, chunk))
    _subtract(state, _ZERO + _SPARE, gram, state[_SOLUTION], _ZERO, size)
    gain = spread(0.0)
    for chunk in range(chunks):
        gain += load(state, _SPARE * chunks + chunk) * load(state, _SOLUTION * chunks + chunk)
    store(state, _SPARE * chunks, gain)
    error = 0.0
    for lane in range(LANES):
        error -= state[_SPARE, lane]
    return error


@kernel(_nrt=False)
def _fit(
    grams: np.ndarray,
    moments: np.ndarray,
    energies: np.ndarray,
    sizes: np.ndarray,
    penalties: np.ndarray,
    noise: float,
    coefficients: np.ndarray,
    state: np.ndarray,
    terms: np.ndarray,
    factors: np.ndarray,
    starts: np.ndarray,
    errors: np.ndarray,
) -> None:
    clips, sets, targets, width = moments.shape
    for clip in range(clips):
        gram, moment, size = grams[clip], moments[clip], sizes[clip]
        _start(gram[0], moment[0], size, terms, factors, starts)
        for target in range(targets):
            variance = energies[clip, target]
            for j in range(width):
                state[_BOUND, j] = np.inf
            for joint in range(targets):
                strength = 0.0
                for j in range(joint, size, targets):
                    strength += abs(starts[j, target])
                    variance -= starts[j, target] * moment[0, target, j]
                for j in range(joint, size, targets):
                    state[_BOUND, j] = 1 / strength
            best = 0
            for fold in range(1, sets, 2):
                count = _ZERO
                for step in range(len(penalties)):
                    count = _descend(gram[fold], moment[fold, target], penalties[step], count, state, terms, factors)
                    error = _test_error(gram[fold + 1], moment[fold + 1, target], size, state)
                    errors[step] = error + errors[step] if fold > 1 else error
                    if step == 0 or errors[step] < errors[best]:
                        best = step
            penalty = penalties[best] + noise * max(variance, 0.0)
            _descend(gram[0], moment[0, target], penalty, _ZERO, state, terms, factors)
            for j in range(width):
                coefficients[clip, target, j] = state[_SOLUTION, j]
