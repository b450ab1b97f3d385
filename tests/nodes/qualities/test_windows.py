"""The qualities over a window: analytic answers, PyEyesWeb, invariances and the labelled takes."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.transform import Rotation

from kinepatch.nodes.qualities import complexity, effort, paths, smoothness
from kinepatch.nodes.qualities.sliding import Excerpts, excerpts
from kinepatch.runtime.blocks import Layout
from kinepatch.runtime.engine.windows import Reach
from support import DATA, carried, chain, motion, needs_data, read_motion

OF_MOTION = "smoothness", "directness", "direction_change", "suddenness", "impulsivity", "lightness"
OF_VALUES = "rarity", "multiscale_entropy", "clusterability", "moments"
TIME = np.arange(301) / 100


def quality(name, block, port="values", size=None, **params):
    if name in OF_MOTION:
        plan = chain("s.motion -> q.motion", s="source", q=(name, params))
    else:
        plan = chain("s.motion -> v.motion", "v.values -> q.values", s="source", v="speed", q=(name, params))
    return carried(plan, f"q.{port}", block, size).values


def points(positions, rate=100.0):
    return motion(positions, rate, Layout(tuple(f"p{i}" for i in range(positions.shape[1]))))


def path(x=0.0, y=0.0, z=0.0):
    return points(np.stack(np.broadcast_arrays(x, y, z, TIME)[:3], axis=1)[:, None])


def middle(name, block, **params):
    return quality(name, block, **params)[150, 0]


def one(series):
    return Excerpts(np.array([np.transpose(series)], float, order="C"), np.array([len(series)]))


def wander(seed=0, frames=300):
    return np.random.default_rng(seed).normal(0, 1e-3, (frames, 3, 3)).cumsum(0).cumsum(0)


def peer(module):
    return pytest.importorskip(f"pyeyesweb.{module}")


def test_a_gap_is_bridged_or_left_out_and_a_mostly_lost_window_is_empty():
    series, rows = np.array([np.nan, 1, np.nan, np.nan, 4, 5, 6])[:, None], np.array([3, 0])
    assert excerpts(series, rows, Reach(3, 3)).samples.tolist() == [[1, 2, 3, 4, 5, 6, 0], [0] * 7]
    assert excerpts(series, rows, Reach(3, 3), bridge=False).counts.tolist() == [4, 0]


@pytest.mark.parametrize(("method", "published"), [("sparc", -1.41403), ("jerk", -5.81636)])
def test_smoothness_equals_its_authors_examples(method, published):
    """From scripts/smoothness.py of github.com/siva82kb/SPARC."""
    bell = np.exp(-5 * np.arange(-1, 1, 0.01) ** 2)
    measures = {"sparc": partial(smoothness.spectral_arc_length, rate=100), "jerk": smoothness.log_dimensionless_jerk}
    assert measures[method](one(bell)) == pytest.approx(published, abs=5e-6)
    positions = np.zeros((200, 1, 3))  # A path whose central differences are that profile.
    positions[1, 0, 0] = 0.01 * bell[0]
    for frame in range(1, 199):
        positions[frame + 1, 0, 0] = positions[frame - 1, 0, 0] + 0.02 * bell[frame]
    for window in (2.2, 3.0):
        found = quality("smoothness", points(positions), method=method, window=window, smoothing=0)[100, 0]
        assert found == pytest.approx(published, abs=2e-4)


def test_smoothness_of_known_profiles():
    t = np.linspace(0, 1, 2001)
    reach = one(30 * t**2 * (1 - t) ** 2)  # Minimum jerk: the integral is 720 and the peak 15/8.
    assert smoothness.log_dimensionless_jerk(reach) == pytest.approx(-np.log(720 / 1.875**2), abs=0.01)
    # A Gaussian's spectrum is a Gaussian, here followed down to a twentieth.
    f = np.linspace(0, 1, 1000)
    arc = np.hypot(np.diff(f), np.diff(0.05 ** (f**2))).sum()
    bell = one(np.exp(-5 * np.arange(-10, 10, 0.01) ** 2))
    assert smoothness.spectral_arc_length(bell, 100) == pytest.approx(-arc, abs=0.005)


@pytest.mark.parametrize("method", ["sparc", "jerk"])
def test_a_tremor_is_less_smooth_and_still_joints_do_not_count(method):
    reach = np.tanh(4 * (TIME - 1.5)) / 2
    smooth = middle("smoothness", path(reach), method=method)
    assert middle("smoothness", path(reach + 0.02 * np.sin(30 * TIME)), method=method) < smooth - 0.5
    noise = np.random.default_rng(0).normal(0, 1e-4, (301, 10, 3))
    body = quality("smoothness", points(np.hstack([path(reach).positions, noise])), "body", method=method)
    assert body[150, 0] == pytest.approx(smooth, abs=0.02)


def test_paths_of_known_shape():
    line, half_circle = path(TIME, 2 * TIME), path(np.cos(np.pi * TIME), np.sin(np.pi * TIME))
    assert middle("directness", line) == pytest.approx(1)
    assert middle("directness", half_circle) == pytest.approx(2 / np.pi, abs=1e-3)
    assert middle("direction_change", line) == pytest.approx(0, abs=1e-9)
    assert middle("direction_change", half_circle) == pytest.approx(1)
    assert middle("direction_change", half_circle, method="area") == pytest.approx(np.pi / 2, abs=0.01)
    assert middle("direction_change", path(abs(TIME - 1.5)), method="angle") == pytest.approx(180)


@pytest.mark.parametrize(("law", "alpha"), [(stats.norm, 2), (stats.cauchy, 1)])
def test_the_stable_exponent_of_known_laws(law, alpha):
    speeds = law.ppf(np.linspace(0.001, 0.999, 5000))
    assert effort.stable_fit(one(speeds - speeds.min()))[0] == pytest.approx(alpha, abs=0.02)


def test_a_burst_is_sudden_and_impulsive_only_if_it_turns():
    burst = np.clip(TIME - 1.6, 0, 0.2) * 2
    # At rest for most of the window, the tail is off the table's end: α is 0.513, and the height 2 m/s.
    assert middle("suddenness", path(burst), smoothing=0) == pytest.approx((1 - 0.513 / 2) * 2)
    assert middle("suddenness", path(TIME)) == pytest.approx(0, abs=1e-9)
    assert middle("suddenness", path(2 * TIME - burst)) == pytest.approx(0, abs=1e-9)
    assert middle("impulsivity", path(burst + 0.1 * TIME)) == pytest.approx(0, abs=1e-9)
    turn = path(burst, 0.1 * np.minimum(TIME, 1.5))
    assert middle("impulsivity", turn) == pytest.approx(middle("suddenness", turn))
    assert middle("impulsivity", turn) > 0.5


@pytest.mark.parametrize("name", ["suddenness", "impulsivity"])
@pytest.mark.parametrize(("noise", "rate"), [(0, 100), (0.001, 120), (0.02, 30)])
def test_a_still_body_is_neither_sudden_nor_impulsive(name, noise, rate):
    still = points(np.random.default_rng(1).normal(1, noise, (600, 20, 3)), rate)
    assert not quality(name, still).any()
    assert not quality(name, still, "body").any()


def test_lightness_is_the_share_of_energy_that_is_not_downward():
    assert middle("lightness", path(3 * TIME, -4 * TIME)) == pytest.approx(9 / 25)
    assert middle("lightness", path(3 * TIME, 4 * TIME)) == 1
    assert middle("lightness", path(3 * TIME, 4 * TIME), heavy="vertical") == pytest.approx(9 / 25)


def test_distributions_with_known_answers():
    assert complexity.rarity_index(one([0] * 15 + [1]), np.ones(1)) == pytest.approx(3 * 14 / 16 / 2)
    assert complexity.hopkins_statistic(one(np.arange(50))) == pytest.approx(0.2)
    assert complexity.hopkins_statistic(one([0, 1] * 20)) == 1
    coin = complexity.window_moments(one([0, 0, 0, 1]))[:, 0]
    assert coin == pytest.approx([0.25, 0.5, 2 / np.sqrt(3), -2 / 3])
    assert complexity.sample_entropy(one([0, 1, 2] * 30), np.array([0.1])) == 0


@pytest.mark.parametrize("scale", [1, 4])
def test_the_entropy_of_white_noise_falls_with_scale(scale):
    noise = complexity.coarse_grained(one(np.random.default_rng(0).normal(size=10_000)), scale)
    chance = 2 * stats.norm.cdf(0.15 * np.sqrt(scale / 2)) - 1
    assert complexity.sample_entropy(noise, np.array([0.15])) == pytest.approx(-np.log(chance), abs=0.04)


@pytest.mark.parametrize("seed", range(4))
def test_agreement_with_pyeyesweb(seed):
    track = wander(seed, 201)[:, :1]
    speed = np.linalg.norm(np.diff(track[:, 0], axis=0), axis=1) * 100
    speeds, route, maths = one(speed), one(track[:, 0]), peer("utils.math_utils")
    # It pads less than the authors do, and takes the integral as the mean times the duration.
    sparc = maths.compute_sparc(np.pad(speed, (0, 4096 - 200)), 100, min_fc=0.1, max_fc=10)
    assert smoothness.spectral_arc_length(speeds, 100) == pytest.approx(sparc, rel=1e-5)
    jerk = maths.compute_ldlj(speed, 100) + np.log(200 / 198)
    assert smoothness.log_dimensionless_jerk(speeds) == pytest.approx(jerk)
    turn = peer("low_level.direction_change").DirectionChange().compute(track)
    assert paths.right_angle_index(paths.turning_angle(route, 0.0)) == pytest.approx(turn.cosine)
    assert paths.enclosed_area(route) == pytest.approx(turn.polygon)
    bursts = np.random.default_rng(seed).lognormal(0, 0.3 * (seed + 1), 200)
    sudden = peer("mid_level.suddenness").Suddenness().compute(np.r_[0, bursts.cumsum()][:, None, None])
    assert effort.stable_fit(one(bursts))[0] == pytest.approx(sudden.alpha)
    rare = peer("analysis_primitives.rarity").Rarity().compute(speed)
    assert complexity.rarity_index(speeds, speed[-1:]) == pytest.approx(rare.rarity)
    velocity = np.diff(track, axis=0) * 1e4
    level = 1 - np.divide(*effort.weight_energies(velocity[:, 0], downward=False))
    light = peer("mid_level.lightness").Lightness().compute(velocity)
    assert level[-1] == pytest.approx(1 - light.latest_weight_index)
    assert complexity.rarity_index(one(level), level[-1:]) == pytest.approx(light.lightness)
    moment = peer("analysis_primitives.statistical_moment").StatisticalMoment
    theirs = moment(["mean", "std_dev", "skewness", "kurtosis"]).compute(speed[:, None, None])
    expected = np.array([theirs.mean, theirs.std_dev, theirs.skewness, theirs.kurtosis])
    assert complexity.window_moments(speeds) == pytest.approx(expected)
    np.random.seed(seed)
    hopkins = peer("analysis_primitives.clusterability").Clusterability(2)
    drawn = np.mean([hopkins.compute(speed).clusterability for _ in range(20)])
    assert complexity.hopkins_statistic(speeds) == pytest.approx(drawn, abs=0.02)
    # It leaves out the last pattern of three.
    noise = np.random.default_rng(seed).normal(size=600)
    entropy = peer("analysis_primitives.mse_dominance").MultiScaleEntropyDominance()._sample_entropy(noise)
    assert complexity.sample_entropy(one(noise), 0.15 * noise.std(keepdims=True)) == pytest.approx(entropy, abs=0.03)


@pytest.mark.parametrize("name", OF_MOTION + OF_VALUES)
@settings(max_examples=4, deadline=None, derandomize=True)
@given(size=st.integers(1, 70), turn=st.floats(0, 6), ahead=st.sampled_from([None, 0, 0.2]), seed=st.integers(0, 99))
def test_blocks_place_and_facing_do_not_matter(name, size, turn, ahead, seed):
    positions = wander(seed)
    positions[100:108, 0] = positions[:, 2] = np.nan
    moved = positions @ Rotation.from_euler("y", turn).as_matrix() + [3, 0, -2]
    for port in "values", "body":
        whole = quality(name, points(positions), port, look_ahead=ahead, window=1)
        assert len(whole) == 300
        assert np.isfinite(whole[120:, :2]).all()
        assert np.isnan(whole[:, 2:]).all()
        np.testing.assert_array_equal(quality(name, points(positions), port, size, look_ahead=ahead, window=1), whole)
        np.testing.assert_allclose(quality(name, points(moved), port, look_ahead=ahead, window=1), whole, atol=1e-6)


def of_take(number, name, **params):
    plan = chain("s.motion -> r.motion", "r.motion -> q.motion", s="source", r="joint_reducer", q=(name, params))
    return carried(plan, "q.body", read_motion(DATA / "qualities" / f"trial{number}.tsv"))


@needs_data
@pytest.mark.parametrize("method", ["sparc", "jerk"])
def test_the_smooth_take_is_smoother(method):
    smooth, rough = (of_take(number, "smoothness", method=method).values for number in (11, 12))
    assert np.median(smooth) > np.quantile(rough, 0.75)


@needs_data
def test_lightness_is_higher_on_average_in_the_seconds_labelled_light():
    body = of_take(24, "lightness")
    light, heavy = (
        np.array([body.values[body.times // 1 == second].mean() for second in seconds])
        for seconds in ([4, 7, 13, 17, 22, 26, 31, 35], [6, 11, 16, 20, 25, 29, 33, 37])
    )
    assert light.mean() > heavy.mean()
