import numpy as np
import pytest
from scipy import linalg, stats
from statsmodels.tsa.stattools import adfuller

from kinepatch.nodes.body.walkers import walk
from kinepatch.nodes.gait.assumptions import CHECKS, assumption_checks, dickey_fuller, passes
from kinepatch.nodes.learning.ports import Clips
from kinepatch.runtime.blocks import Header, Layout, Recording
from kinepatch.runtime.errors import KinepatchError


def clips(values, names="abcd"):
    header, count = Header(Recording("take"), Layout(tuple(names)), 1.0), len(values)
    return Clips(header, np.arange(count), np.zeros((count, 2)), np.full(count, "", object), values)


def shares(checks):
    return np.column_stack([checks.columns[name] for name in CHECKS])


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("frames", [21, 60, 156])
def test_dickey_fuller_matches_statsmodels(frames):
    noise = np.random.default_rng(frames).normal(size=(4, frames))
    series = np.concatenate([noise, noise.cumsum(axis=1), walk(0, 0)[:frames, 10:14].reshape(frames, -1).T])
    expected = [(result[0], result[4]["5%"]) for result in map(adfuller, series)]
    np.testing.assert_allclose(np.transpose(dickey_fuller(series)), expected, rtol=1e-6)


def test_gaussianity_matches_scipy_series_by_series():
    values = walk(1, 0)[None, :156]
    _, passed = passes(values)
    past = np.concatenate([values[0, :-1, :, axis] for axis in range(3)])
    for joint, axis in np.ndindex(20, 3):
        coefficients = linalg.lstsq(past, values[0, 1:, joint].T.ravel())[0]
        series = values[0, :, joint, axis]
        residuals = series[1:] - values[0, :-1, :, axis] @ coefficients
        assert list(passed[0, joint, axis, 1:]) == [stats.normaltest(s).pvalue > 0.05 for s in (series, residuals)]


def test_known_processes_pass_and_fail_as_they_should():
    random = np.random.default_rng(0)
    noise, steps = random.normal(size=(2, 60, 156, 3))
    values = np.stack([noise, steps.cumsum(axis=1), random.exponential(size=noise.shape), 1 + 0 * noise], axis=2)
    checks = assumption_checks([clips(values[:25]), clips(values[:0]), clips(values[25:])])
    white, wandering, skewed, still = shares(checks)
    assert checks.columns["series tested"].tolist() == [180, 180, 180, 0]
    assert min(*white, wandering[2], skewed[0]) > 0.88
    assert max(wandering[0], *skewed[1:]) < 0.12
    assert np.isnan(still).all()


def test_a_still_body_and_what_cannot_be_checked():
    values = np.zeros((1, 30, 4, 3))
    assert np.isnan(shares(assumption_checks([clips(values)]))).all()
    for blocks, message in (
        ([], "no clips"),
        ([clips(values[:, :10])], "too short"),
        ([clips(values), clips(values, "wxyz")], "different joints"),
    ):
        with pytest.raises(KinepatchError, match=message):
            assumption_checks(blocks)
