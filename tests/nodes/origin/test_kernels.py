"""The mathematics of the origin method, against its definitions and the published code's results."""

from itertools import combinations, permutations
from math import factorial

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kinepatch.nodes.body.skeleton import BODY20
from kinepatch.nodes.origin.clustering import spectral_clusters
from kinepatch.nodes.origin.game import shapley_values
from kinepatch.nodes.origin.weights import body_graph
from support import DATA, needs_data

BONES = BODY20.link_array
seeds = st.integers(0, 2**32 - 1)
quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)


def random_tree(rng, joints):
    return np.array([(rng.integers(joint), joint) for joint in range(1, joints)], dtype=np.int64).reshape(-1, 2)


def in_order_of_first_joint(labels):
    numbers = {}
    return [numbers.setdefault(label, len(numbers)) for label in labels]


def plain_split(weights, part):
    """A part's second eigenvalue and its two halves, straight from the definitions."""
    inner = weights[np.ix_(part, part)]
    root = np.sqrt(inner.sum(axis=1))
    values, vectors = np.linalg.eigh(inner / np.outer(root, root))
    order = np.argsort(vectors[:, -2] / root)
    inner = inner[np.ix_(order, order)]
    costs = [inner[:at, at:].sum() * (1 / inner[:at].sum() + 1 / inner[at:].sum()) for at in range(1, len(part))]
    return values[-2], np.split(part[order], [np.argmin(costs) + 1])


def plain_clusters(weights, most, smallest):
    parts = [np.arange(len(weights))]
    while len(parts) < most:
        splits = {index: plain_split(weights, part) for index, part in enumerate(parts) if len(part) > smallest}
        if not splits:
            break
        index = max(splits, key=lambda index: splits[index][0])
        parts[index : index + 1] = splits[index][1]
    owner = {joint: index for index, part in enumerate(parts) for joint in part}
    return in_order_of_first_joint(owner[joint] for joint in range(len(weights)))


def whole_method(speeds, **options):
    weights, differences = body_graph(speeds, BONES, **options)
    labels = spectral_clusters(weights)
    return weights, differences, labels, shapley_values(differences, BONES, labels)


def degenerate_speeds(rng):
    """Equal speeds throughout, a few moving joints on a still body, and speeds from only three levels."""
    few_moving = rng.random((100, 20)) * (rng.permuted(np.tile(np.arange(20), (100, 1)), axis=1) < 3)
    return np.vstack([np.zeros(20), np.full(20, 0.7), few_moving, rng.integers(3, size=(100, 20))])


@needs_data
def test_reference_partitions_and_values():
    path = DATA / "origin-reference" / "reference.csv"
    names = path.read_text().partition("\n")[0].split(",")
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    speeds, clusters, expected = (
        table[:, [names.index(f"{kind}.{joint}") for joint in BODY20.names]] for kind in ("speed", "cluster", "shapley")
    )
    *_, labels, values = whole_method(speeds, epsilon=9.43726e-5)
    assert (labels == [in_order_of_first_joint(row) for row in clusters]).all(axis=1).mean() >= 0.99
    assert np.isclose(values, expected, rtol=1e-4, atol=1e-5).all(axis=1).mean() >= 0.99


@pytest.mark.parametrize(("shape", "root"), [((), False), ((), True), ((1,), False), ((3,), False)])
def test_weights_follow_their_formula(shape, root):
    values = np.random.default_rng(0).normal(size=(4, 20, *shape))
    weights, differences = body_graph(values, BONES, epsilon=0.01, stretch=3, root=root)

    def distances(features):
        features = features.reshape(4, 20, -1)
        return np.linalg.norm(features[:, :, None] - features[:, None], axis=3)

    stretch = np.full((20, 20), 3.0)
    stretch[*BONES.T] = stretch[*BONES.T[::-1]] = 1
    features = np.sign(values) * np.abs(values) ** 0.5 if root else values
    np.testing.assert_allclose(weights, (1 - np.eye(20)) / (stretch * distances(features) + 0.01))
    np.testing.assert_allclose(differences, distances(values)[:, *BONES.T])
    np.testing.assert_array_equal(weights, weights.transpose(0, 2, 1))


@quick
@given(seeds, st.integers(1, 40), st.integers(1, 8), st.integers(2, 6), st.sampled_from([1e-6, 1e-4, 0.05, 1.0]))
def test_clusters_match_a_full_eigendecomposition(seed, joints, most, smallest, epsilon):
    rng = np.random.default_rng(seed)
    weights, _ = body_graph(rng.exponential(size=(10, joints)), random_tree(rng, joints), epsilon=epsilon)
    labels = spectral_clusters(weights, most=most, smallest=smallest)
    assert labels.dtype == np.int8
    assert labels.tolist() == [plain_clusters(frame, most, smallest) for frame in weights]


def test_a_large_skeleton():
    rng = np.random.default_rng(1)
    weights, _ = body_graph(rng.exponential(size=(2, 256)), random_tree(rng, 256))
    assert spectral_clusters(weights, most=6).tolist() == [plain_clusters(frame, 6, 5) for frame in weights]


def test_splitting_down_to_single_joints():
    weights, _ = body_graph(np.random.default_rng(2).random((3, 20)), BONES)
    assert (spectral_clusters(weights, most=128, smallest=1) == np.arange(20)).all()


@quick
@given(seeds, st.integers(1, 7))
def test_closed_form_is_the_shapley_value(seed, joints):
    rng = np.random.default_rng(seed)
    bones = np.array([pair for pair in combinations(range(joints), 2) if rng.random() < 0.6], dtype=np.int64)
    differences, labels = rng.random(len(bones)), rng.integers(3, size=joints)
    kept = {frozenset(bone): d for bone, d in zip(bones, differences, strict=True) if len(set(labels[bone])) == 2}

    def worth(coalition):
        return sum(kept.get(frozenset(pair), 0) for pair in permutations(coalition, 2))

    def value(player):
        return sum(
            factorial(size) * factorial(joints - size - 1) * (worth((*others, player)) - worth(others))
            for size in range(joints)
            for others in combinations(set(range(joints)) - {player}, size)
        ) / factorial(joints)

    values = shapley_values(differences[None], bones, labels[None])
    np.testing.assert_allclose(values[0], [value(player) for player in range(joints)], atol=1e-12)


def test_both_ends_of_a_lone_cut_bone_tie_exactly():
    differences = np.random.default_rng(3).random((1, 3))
    values = shapley_values(differences, np.array([(0, 1), (1, 2), (2, 3)]), np.array([[0, 0, 1, 1]]))
    assert values.tolist() == [[0, differences[0, 1], differences[0, 1], 0]]


@pytest.mark.parametrize("block", [1, 7, 600])
def test_a_frame_does_not_depend_on_its_block_or_thread(block, monkeypatch):
    rng = np.random.default_rng(4)
    speeds = rng.permutation(np.vstack([rng.exponential(size=(1900, 20)), degenerate_speeds(rng)]))
    speeds[::97, 5] = np.nan
    whole = whole_method(speeds)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    pieces = [whole_method(speeds[start : start + block]) for start in range(0, len(speeds), block)]
    for expected, parts in zip(whole, zip(*pieces, strict=True), strict=True):
        np.testing.assert_array_equal(np.concatenate(parts), expected)


@pytest.mark.parametrize("epsilon", [1e-6, 1e-4, 0.05, 1.0])
def test_equal_speeds_give_valid_labels(epsilon):
    *_, labels, values = whole_method(degenerate_speeds(np.random.default_rng(5)), epsilon=epsilon)
    assert (labels.max(axis=1) == 3).all()
    assert labels.tolist() == [in_order_of_first_joint(row) for row in labels]
    assert np.isfinite(values).all()


@pytest.mark.parametrize("epsilon", [1e-6, 1e-4, 0.05])
def test_a_moving_arm_parts_from_a_still_body(epsilon):
    arm = np.array([name in ("left_elbow", "left_wrist", "left_hand") for name in BODY20.names])
    speeds = np.zeros((1, 20))
    speeds[0, arm] = 1.0, 1.1, 1.2
    weights, _ = body_graph(speeds, BONES, epsilon=epsilon)
    np.testing.assert_array_equal(spectral_clusters(weights, most=2)[0], arm)


def test_separate_components_become_the_clusters():
    groups = np.arange(24) % 4
    weights = (groups[:, None] == groups) - np.eye(24)
    np.testing.assert_array_equal(spectral_clusters(weights[None])[0], groups)


@pytest.mark.parametrize("scale", [0.0, -1.0, 1e-320, 1e308])
def test_senseless_weights_still_give_valid_labels(scale):
    labels = spectral_clusters(np.random.default_rng(6).random((9, 20, 20)) * scale)
    assert (labels.max(axis=1) == 3).all()
    assert labels.tolist() == [in_order_of_first_joint(row) for row in labels]


def test_a_missing_joint_blanks_only_its_frame():
    speeds = np.random.default_rng(7).random((3, 20))
    speeds[1, 19] = np.nan
    *_, labels, values = whole_method(speeds)
    assert (labels[1] == -1).all() and np.isnan(values[1]).all()
    assert (labels[::2] >= 0).all() and np.isfinite(values[::2]).all()


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_any_weight_that_is_not_finite_is_noticed(bad):
    weights = np.where(np.eye(49), bad, 1.0).reshape(49, 7, 7)
    assert (spectral_clusters(weights) == -1).all()


def test_other_layouts_and_no_frames():
    speeds = np.random.default_rng(8).random((6, 20), dtype=np.float32)
    np.testing.assert_array_equal(whole_method(np.asfortranarray(speeds))[3], whole_method(speeds.astype(float))[3])
    assert [result.shape for result in whole_method(speeds[:0])] == [(0, 20, 20), (0, 19), (0, 20), (0, 20)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: body_graph(np.ones((1, 19)), BONES), "does not exist"),
        (lambda: body_graph(np.ones(20), BONES), "values must be"),
        (lambda: body_graph(np.ones((1, 20)), BONES.T), "pairs of joints"),
        (lambda: body_graph(np.ones((1, 20, 3)), BONES, root=True), "square root"),
        (lambda: spectral_clusters(np.ones((1, 3, 4))), "weights must be"),
        (lambda: spectral_clusters(np.ones((1, 3, 3)), most=129), "from 1 to 128"),
        (lambda: shapley_values(np.ones((1, 19)), BONES, np.zeros((1, 19))), "does not exist"),
        (lambda: shapley_values(np.ones((2, 19)), BONES, np.zeros((1, 20))), "do not fit"),
    ],
)
def test_arguments_that_do_not_fit_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
