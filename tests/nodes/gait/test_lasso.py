from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Lasso, LassoCV

from kinepatch.nodes.gait import homotopy
from kinepatch.nodes.gait.lags import regressions
from kinepatch.nodes.gait.lasso import CANDIDATES, AdaptiveLasso, granger_graphs
from kinepatch.runtime.errors import KinepatchError
from support import DATA, needs_data, read_motion

PLAIN = {"ridge": 0, "unit_rms": False}
RULES = ["noise", "fixed", "cross_validated"]


def simulated(seed, joints=12, frames=156, lag=1):
    """A sparse autoregressive clip, and its effects (from, to). Other joints act after `lag` frames."""
    random = np.random.default_rng(seed)
    order = random.permutation(joints)
    effects = np.zeros((joints, joints))
    for place in range(1, joints):
        effects[order[random.integers(place)], order[place]] = random.choice([-1, 1]) * random.uniform(0.3, 0.5)
    series = random.normal(size=(frames + 50, joints, 3))
    for frame in range(lag, len(series)):
        series[frame] += 0.4 * series[frame - 1] + effects.T @ series[frame - lag]
    return series[50:], effects


def design(clip, lag=1):
    frames, joints, _ = clip.shape
    shifted = [clip[lag - k : frames - k].transpose(0, 2, 1).reshape(-1, joints) for k in range(lag + 1)]
    return np.hstack(shifted[1:]), shifted[0]


def coefficients(clip, lag=1, **settings):
    return AdaptiveLasso(**settings).coefficients(regressions(clip[None], lag))[0].reshape(-1, clip.shape[1])


def strengths(past, present, ridge=0.0):
    """The inverse weights (columns, targets), from a least-squares solver that never forms the Gram matrix."""
    columns, joints = past.shape[1], present.shape[1]
    prior = np.sqrt(len(past) * (ridge + 1e-12 * (past**2).mean(axis=0))) * np.eye(columns)
    start = np.linalg.lstsq(np.vstack([past, prior]), np.vstack([present, np.zeros((columns, joints))]), rcond=0)[0]
    return np.tile(np.abs(start).reshape(-1, joints, joints).sum(axis=0), (columns // joints, 1))


def violation(past, present, fitted, penalty, ridge=0.0, scales=None):
    """The largest breach of the optimality conditions, as a share of the penalty."""
    ridges = ridge + 1e-12 * (past**2).mean(axis=0)[:, None]
    gradient = past.T @ (present - past @ fitted) / len(past) - ridges * fitted
    pulls = gradient * (strengths(past, present, ridge) if scales is None else scales) / penalty
    return np.where(fitted != 0, np.abs(pulls - np.sign(fitted)), np.abs(pulls) - 1).max()


@cache
def real_clips():
    takes = map(read_motion, sorted(DATA.glob("cmu-walks/*/*.amc"))[::9])
    clips = [(take.positions - take.positions[:, :1])[:156, 1:] for take in takes]
    return [clip for clip in clips if len(clip) == 156]


@pytest.mark.parametrize(("joints", "lag"), [(1, 1), (5, 1), (12, 3), (33, 1)])
def test_products_are_those_of_the_design_matrix(joints, lag):
    clip, _ = simulated(0, joints)
    past, present = design(clip, lag)
    built = regressions(clip[None], lag)
    np.testing.assert_allclose(built.grams[0], past.T @ past, atol=1e-9)
    np.testing.assert_allclose(built.moments[0], past.T @ present, atol=1e-9)
    np.testing.assert_allclose(built.energies[0], (present**2).sum(axis=0))


@pytest.mark.parametrize(("lag", "penalty"), [(1, 1e-4), (1, 0.02), (3, 0.003)])
def test_coefficients_match_scikit_learn(lag, penalty):
    clip, _ = simulated(1, lag=lag)
    past, present = design(clip, lag)
    peer = Lasso(penalty, fit_intercept=False, tol=1e-14, max_iter=100_000)
    expected = [peer.fit(past * s, y).coef_ * s for s, y in zip(strengths(past, present).T, present.T, strict=True)]
    np.testing.assert_allclose(coefficients(clip, lag, rule="fixed", penalty=penalty, **PLAIN).T, expected, atol=1e-9)


def test_the_defaults_are_an_adaptive_elastic_net_at_the_noise_scaled_penalty():
    clip, _ = simulated(2)
    past, present = design(clip)
    rms, rows = np.sqrt((present**2).mean(axis=0)), len(past)
    past, present = past / rms, present / rms
    start = np.linalg.solve(past.T @ past + 0.01 * rows * np.eye(12), past.T @ present)
    errors = ((present - past @ start) ** 2).mean(axis=0) + 0.01 * (start**2).sum(axis=0)
    fitted = granger_graphs(clip[None], edges="signed")[0]
    assert violation(past, present, fitted, 2 * errors * np.log(rows) / rows, 0.01) < 1e-8


def test_cross_validation_matches_scikit_learn():
    clip, _ = simulated(3, joints=6)
    past, present = design(clip)
    peer = LassoCV(alphas=50 * CANDIDATES / (2 * len(past)), cv=5, fit_intercept=False, tol=1e-13, max_iter=100_000)
    expected = [peer.fit(past * s, y).coef_ * s for s, y in zip(strengths(past, present).T, present.T, strict=True)]
    np.testing.assert_allclose(coefficients(clip, rule="cross_validated", largest=50, **PLAIN).T, expected, atol=1e-8)


@needs_data
@pytest.mark.parametrize(("penalty", "lag"), [(1e-4, 1), (1e-6, 2)])
def test_singular_real_walks_meet_the_optimality_conditions(penalty, lag):
    for clip in real_clips():
        past, present = design(clip, lag)
        assert np.linalg.cond(past) > 1e10
        fitted = coefficients(clip, lag, rule="fixed", penalty=penalty, unit_rms=False)
        assert violation(past, present, fitted, penalty, 0.01) < 1e-7


@needs_data
@pytest.mark.parametrize(("penalty", "tolerance"), [(5e-3, 1e-8), (1e-5, 1e-6), (5e-8, 1e-3)])
def test_they_meet_them_without_a_ridge_over_the_papers_range(penalty, tolerance, monkeypatch):
    # Rounding moves a start this ill-conditioned, so the conditions are those of the solver's own weights.
    calls, fit = [], homotopy._fit
    monkeypatch.setattr(homotopy, "_fit", lambda *arguments: (calls.append(arguments), fit(*arguments)))
    for clip in real_clips():
        past, present = design(clip)
        fitted = coefficients(clip, rule="fixed", penalty=penalty, **PLAIN)
        scales = np.abs(calls[-1][-2][: len(fitted), : len(fitted)])
        assert np.abs(scales - strengths(past, present)).max() < 0.01 * scales.max()
        assert violation(past, present, fitted, penalty, scales=scales) < tolerance


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(1, 36), st.integers(1, 2), st.integers(4, 40), st.floats(-7, -1))
def test_any_collinear_problem_meets_the_optimality_conditions(seed, joints, lag, frames, exponent):
    random = np.random.default_rng(seed)
    sources = random.normal(size=(frames, 1 + joints // 2, 3)).cumsum(axis=0)
    clip = random.normal(size=(joints, sources.shape[1])) @ sources
    fitted = coefficients(clip, lag, rule="fixed", penalty=10**exponent, ridge=0.001, unit_rms=False)
    assert violation(*design(clip, lag), fitted, 10**exponent, 0.001) < 1e-3


@pytest.mark.parametrize("joints", [10, 28])
def test_the_defaults_recover_known_edges(joints):
    clips, effects = map(np.array, zip(*(simulated(seed, joints) for seed in range(10)), strict=True))
    found, known = granger_graphs(clips, self_edges=False) > 0, effects != 0
    assert 2 * (found & known).sum() / (found.sum() + known.sum()) >= 0.9


@pytest.mark.parametrize("select", ["aic", "bic"])
def test_selection_finds_each_clips_own_lag(select):
    clips = np.array([simulated(lag, joints=6, frames=300, lag=lag)[0] for lag in (1, 2, 3, 4)])
    assert regressions(clips, 6, select).lags.tolist() == [1, 2, 3, 4]
    chosen = granger_graphs(clips, lag=6, select=select)[1]
    np.testing.assert_allclose(chosen, granger_graphs(clips[1:2, 4:], lag=2)[0], atol=1e-10)


def test_the_kinds_of_edge_agree():
    clip, effects = simulated(4)
    signed, weighted, binary = (granger_graphs(clip[None], edges=kind)[0] for kind in ("signed", "weighted", "binary"))
    assert (np.sign(signed) == np.sign(effects))[effects != 0].all()
    assert (weighted == np.abs(signed)).all()
    assert (binary == (signed != 0)).all()
    assert weighted.diagonal().all()
    assert (granger_graphs(clip[None], self_edges=False)[0] == weighted * (1 - np.eye(12))).all()


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("options", [{}, PLAIN, {"lag": 2, "select": "bic"}])
def test_still_joints_have_no_edges_and_change_no_others(rule, options):
    clip, _ = simulated(5, joints=6)
    still = np.zeros((len(clip), 3, 3))
    still[:, 1], still[:, 2] = 0.3, 1e-17 * clip[:, 0]
    graph = granger_graphs(np.hstack([clip, still])[None], rule=rule, **options)[0]
    np.testing.assert_allclose(graph, np.pad(granger_graphs(clip[None], rule=rule, **options)[0], (0, 3)), atol=1e-10)
    assert not granger_graphs(still[None, :, :2], rule=rule, **options).any()


@pytest.mark.parametrize("rule", RULES)
def test_identical_joints_give_a_bounded_graph_without_a_ridge(rule):
    clip, _ = simulated(6, joints=5)
    assert 0 < granger_graphs(np.hstack([clip, clip])[None], rule=rule, **PLAIN).max() < 1


@pytest.mark.parametrize("rule", RULES)
def test_a_graph_does_not_depend_on_the_other_clips(rule):
    clips = np.random.default_rng(0).normal(size=(70, 30, 4, 3)).cumsum(axis=1)
    assert (granger_graphs(clips, rule=rule) == [granger_graphs(clip[None], rule=rule)[0] for clip in clips]).all()


@pytest.mark.parametrize(
    ("clips", "options", "message"),
    [
        (np.full((1, 20, 3, 3), np.nan), {}, "missing"),
        (np.ones((20, 3, 3)), {}, "shape"),
        (np.ones((1, 5, 3, 3)), {"lag": 4}, "lag of 4"),
        (np.ones((1, 99, 99, 3)), {"lag": 30}, "smaller lag"),
        (np.ones((1, 5, 3, 3)), {"rule": "cross_validated"}, "6 frames or more"),
        (np.ones((1, 9, 3, 3)), {"rigde": 1}, "Did you mean 'ridge'"),
        (np.ones((1, 9, 3, 3)), {"ridge": -1}, "from 0"),
    ],
)
def test_bad_input_is_named(clips, options, message):
    with pytest.raises(KinepatchError, match=message):
        granger_graphs(clips, **options)
