import json
from statistics import mode

import numpy as np
import pytest
from simulated_samples import block, walks
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import confusion_matrix
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from kinepatch.nodes.gait.ablation import ablation
from kinepatch.nodes.gait.comparisons import compare_distances
from kinepatch.nodes.learning.classifiers import classifier
from kinepatch.nodes.learning.data_set import gather, members
from kinepatch.nodes.learning.discriminant import Scatter
from kinepatch.nodes.learning.distances import distance
from kinepatch.nodes.learning.evaluation import evaluation
from kinepatch.nodes.outputs.metrics_file import MetricsFile
from kinepatch.nodes.views.score_page import confused_pairs
from kinepatch.runtime.errors import KinepatchError
from kinepatch.runtime.results import Results
from kinepatch.runtime.runs.folder import commit

METHODS = ["neighbours", "lda", "logistic", "svm"]


def scores(samples, measure="total", **settings):
    return evaluation(classifier(samples, distance(samples, measure=measure), **settings)).rows[0]


def metrics(folder, *inputs):
    with Results(folder) as results:
        MetricsFile(results=results).process(*inputs)
        return json.loads(commit(results)[0][0].read_text(), parse_constant=pytest.fail)


@pytest.mark.parametrize(
    ("settings", "model", "people"),
    [
        ({}, KNeighborsClassifier(1, p=1), 4),
        ({"neighbours": 5}, KNeighborsClassifier(5, p=1), 2),
        ({"method": "lda", "shrinkage": 0.2, "power": 0.5}, LinearDiscriminantAnalysis("lsqr", 0.2), 4),
    ],
)
def test_guesses_equal_scikit_learn_refitted_for_each_fold(settings, model, people):
    samples = walks(people, noise=1.5)
    data, found = gather(samples), classifier(samples, **settings)
    features = np.sign(data.flat) * np.abs(data.flat) ** settings.get("power", 1)
    for fold, guess in zip(data.protocols, found.guesses[:2], strict=True):
        expected = cross_val_predict(model, features, data.target, groups=fold, cv=LeaveOneGroupOut())
        assert np.array_equal(guess, expected)
    row = evaluation(found).rows[0]
    assert 0 < row.ccr == np.mean(expected == data.target) < 1
    assert np.array_equal(row.confusion, confusion_matrix(data.target, expected))


@pytest.mark.parametrize("method", ["neighbours", "lda"])
def test_each_walk_is_named_once_from_all_its_cycles(method, tmp_path):
    samples = walks(4, noise=1.2)
    data, found, right = gather(samples), classifier(samples, method=method), []
    for train, walk in LeaveOneGroupOut().split(data.flat, groups=data.recording):
        if method == "lda":
            model = LinearDiscriminantAnalysis("lsqr", 0.1).fit(data.flat[train], data.target[train])
            means = np.vstack([data.flat[walk].mean(axis=0), model.means_]) - model.means_.mean(axis=0)
            whitened = means @ np.linalg.cholesky(np.linalg.inv(model.covariance_))
            named = cosine_similarity(whitened[:1], whitened[1:]).argmax()
        else:
            named = mode(
                KNeighborsClassifier(1, p=1).fit(data.flat[train], data.target[train]).predict(data.flat[walk])
            )
        assert (found.guesses.together[walk] == named).all()
        right.append(named == data.target[walk[0]])
    written = metrics(tmp_path, evaluation(found))
    assert 0 < written["ccr_by_recording"] == pytest.approx(np.mean(right))


def test_confusions_of_a_pair_count_both_ways():
    counts = np.array([[7, 2, 1], [3, 7, 0], [0, 0, 2]])
    assert confused_pairs(counts, "abc") == [["a and b", "5 of 20"], ["a and c", "1 of 12"]]


@pytest.mark.parametrize("shape", [(2, 2), (9, 9)])
def test_downdated_decisions_equal_a_refit(shape):
    data = gather(walks(shape=shape))
    scatter = Scatter(data.flat, data.target, 0.05)
    for rows in [np.array([3]), np.array([0, 1, 12, 30]), *members(data.target)]:
        kept = np.setdiff1d(np.arange(len(data)), rows)
        model = LinearDiscriminantAnalysis("lsqr", 0.05).fit(data.flat[kept], data.target[kept])
        expected = model.decision_function(data.flat[rows])
        found = scatter.without(rows).decisions(scatter.points[rows])[:, model.classes_]
        np.testing.assert_allclose(found - found[:, :1], expected - expected[:, :1], atol=1e-8)


@pytest.mark.parametrize("method", METHODS)
def test_what_only_a_recording_shares_does_not_help(method):
    random = np.random.default_rng(0)
    samples = [
        block(random.normal(size=(6, 6)) + 0.05 * random.normal(size=(3, 6, 6)), f"p{take % 4}", take)
        for take in range(16)
    ]
    row = scores(samples, method=method, folds=4)
    assert row.ccr < 0.5 < 0.95 < row.ccr_leave_one_cycle_out


@pytest.mark.parametrize("method", METHODS)
def test_a_person_with_nothing_left_is_not_scored(method):
    samples = walks(noise=0.1)[2:]
    samples[0] = samples[0][:1]
    row = scores(samples, method=method, folds=3, neighbours=3)
    assert (row.ccr, row.ccr_leave_one_cycle_out, row.cycles, row.scored) == (1, 1, 28, 27)
    assert not row.confusion_leave_one_cycle_out[0].any()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("measure", ["jaccard", "mahalanobis"])
def test_constant_features_score_no_better_than_chance(method, measure):
    row = scores([block(np.zeros((2, 3, 3)), f"p{take % 2}", take) for take in range(4)], measure, method=method)
    assert row.ccr <= 0.5
    assert np.isnan([row.davies_bouldin, row.dunn]).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("size", [1, 3])
def test_one_person_gives_nulls_and_says_why(method, size, tmp_path):
    samples = walks(people=1, takes=size, cycles=size)
    table = evaluation(classifier(samples, method=method))
    found = metrics(tmp_path, table, compare_distances(samples), ablation(samples))
    assert [found[key] for key in ("ccr", "ccr_leave_one_cycle_out", "davies_bouldin", "dunn")] == [None] * 4
    assert (found["cycles"], found["people"]) == (size * size, 1)
    assert "one person" in table.header.recording.notes[0]


def test_metrics_hold_every_table(tmp_path):
    samples = walks()
    first = evaluation(classifier(samples, method="lda"), name="learned")
    both = evaluation(classifier(samples), first, name="plain")
    found = metrics(tmp_path, both, compare_distances(samples), ablation(samples))
    assert found["ccr"] == pytest.approx(first.rows[0].ccr)
    assert [row["name"] for row in found["methods"]] == ["learned", "plain"]
    assert len(found["distances"]) == 11
    for row in found["distances"]:
        alone = scores(samples, row["distance"])
        assert (row["ccr"], row["dunn"]) == pytest.approx((alone.ccr, alone.dunn))
    assert np.shape(found["ablation"]["dunn"]["loss"]) == (4, 4)


@pytest.mark.parametrize("measure", ["best", "total", "frobenius", "jaccard", "hamming"])
def test_ablation_equals_scoring_graphs_without_the_pair(measure):
    for each in ablation(walks(shape=(3, 3)), measure=measure).maps:
        for i, j in np.ndindex(3, 3):
            samples = walks(shape=(3, 3))
            for sample in samples:
                sample.values[:, i, j] = sample.values[:, j, i] = 0
            change = 100 * (getattr(scores(samples, each.distance), each.score) / each.complete - 1)
            assert each.loss[i, j] == pytest.approx(change if each.score == "davies_bouldin" else -change, abs=1e-9)


def test_ablation_finds_the_pair_that_tells_people_apart():
    random, samples = np.random.default_rng(0), []
    for take in range(12):
        graphs = random.uniform(size=(4, 4, 4))
        graphs[:, 1, 3] += 4 * (take % 3)
        samples.append(block(graphs, f"p{take % 3}", take))
    assert [np.unravel_index(each.loss.argmax(), (4, 4)) for each in ablation(samples).maps] == [(1, 3)] * 3


def test_distances_of_other_samples_are_refused():
    with pytest.raises(KinepatchError, match="other samples"):
        classifier(walks(), distance(walks(seed=1)))
