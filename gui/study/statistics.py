"""The figures of a viewer study, from counts (participants, conditions) of how often each chose each."""

from math import nan
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, chdtrc


class ChiSquared(NamedTuple):
    value: float
    freedom: int
    p: float


class SignTest(NamedTuple):
    more: int
    fewer: int
    tied: int
    p: float


def percentages(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the sample standard deviation of the participants' percentages. One alone has no deviation."""
    shares = 100 * counts / counts.sum(axis=1, keepdims=True)
    return shares.mean(axis=0), shares.std(axis=0, ddof=1) if len(shares) > 1 else np.full(shares.shape[1], nan)


def chi_squared(totals: np.ndarray) -> ChiSquared:
    """Pearson's test against equal totals."""
    value, freedom = float(((totals - totals.mean()) ** 2).sum() / totals.mean()), len(totals) - 1
    return ChiSquared(value, freedom, float(chdtrc(freedom, value)))


def sign_test(one: np.ndarray, other: np.ndarray) -> SignTest:
    """The exact two-sided test of how many participants chose one condition more often than the other."""
    more, fewer = int((one > other).sum()), int((one < other).sum())
    p = 1.0 if more == fewer else min(1.0, 2 * float(bdtr(min(more, fewer), more + fewer, 0.5)))
    return SignTest(more, fewer, len(one) - more - fewer, p)
