"""The comparison against statsmodels, and against chance."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.meta_analysis import effectsize_smd
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import CompareMeans, DescrStatsW
from studies import false_findings, summaries

from kinepatch.nodes.comparison.compare import compare
from kinepatch.nodes.views import comparison_words as words
from kinepatch.nodes.views.comparison_pictures import Points
from kinepatch.runtime.blocks import Layout
from kinepatch.runtime.errors import KinepatchError


def study(groups, dancers=None, seed=0):
    values = np.random.default_rng(seed).normal(size=(len(groups), 6)).round(5)
    values[:, :2] += np.array([[3.0, 1.0]]) * np.array([[ord(group[0]) % 3] for group in groups])
    takes = pd.DataFrame(values).assign(group=list(groups), dancer=list(dancers or range(len(groups))))
    return takes, pd.DataFrame(compare(summaries(values, groups, dancers)).columns)


def expected(takes, row, paired):
    means = takes.groupby(["group", "dancer"])[int(row.measure[1:])].mean()
    a, b = means[row.a], means[row.b]
    if paired:
        pairs = DescrStatsW((a - b).dropna(), ddof=1)
        return [
            pairs.nobs,
            pairs.nobs,
            pairs.mean,
            pairs.mean / pairs.std,
            *pairs.tconfint_mean(),
            pairs.ttest_mean()[1],
        ]
    both = CompareMeans.from_data(a, b)
    g = effectsize_smd(a.mean(), a.std(), len(a), b.mean(), b.std(), len(b))[0]
    ends, p = both.tconfint_diff(usevar="unequal"), both.ttest_ind(usevar="unequal")[1]
    return [len(a), len(b), a.mean() - b.mean(), g, *ends, p]


@pytest.mark.parametrize(
    ("groups", "dancers", "paired"),
    [
        ("a" * 7 + "b" * 7, None, False),
        ("a" * 12 + "b" * 12, "ABCDEFABCDEF" + "GHIJKLGHIJKL", False),
        ("a" * 7 + "b" * 7, "ABCDEFG" + "GFEDCBA", True),
        ("a" * 10 + "b" * 8, "ABCDEFGAAH" + "ABCDEFGB", True),
        ("abc" * 6, None, False),
        ("abc" * 6, "AAABBBCCCDDDEEEFFF", True),
    ],
)
def test_the_statistics_equal_those_of_statsmodels(groups, dancers, paired):
    takes, found = study(groups, dancers)
    assert len(found) == 6 * (3 if "c" in groups else 1)
    theirs = np.array([expected(takes, row, paired) for row in found.itertuples()])
    np.testing.assert_allclose(found.loc[:, "n_a":"p"], theirs, rtol=1e-9)
    np.testing.assert_allclose(found.p_adjusted, multipletests(theirs[:, -1], method="holm")[1], rtol=1e-9)
    assert (found.p_adjusted[found.measure == "m0"] < 0.05).any()


def test_unequal_groups_must_pass_students_test_too():
    takes, found = study("a" * 5 + "b" * 14)
    theirs = np.array([expected(takes, row, False) for row in found.itertuples()])
    np.testing.assert_allclose(found.loc[:, "n_a":"p"], theirs, rtol=1e-9)
    pooled = [CompareMeans.from_data(takes[m][:5], takes[m][5:]).ttest_ind()[1] for m in range(6)]
    np.testing.assert_allclose(found.p_adjusted, multipletests(np.maximum(pooled, found.p), method="holm")[1])


def test_at_most_6_percent_of_studies_without_a_difference_report_one():
    def skewed(random, count):
        normal = random.normal(size=(count, 12)) + 0.7 * random.normal(size=(count, 1))
        return np.hstack([normal[:, :4], np.exp(normal[:, 4:8]), np.maximum(0, normal[:, 8:])])

    def draw(random, dancers):
        return skewed(random, dancers.max() + 1)[dancers] + 0.4 * skewed(random, len(dancers))

    assert np.mean(false_findings(draw, 1000)) <= 0.06


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("ABCDEFGH")), min_size=2, max_size=30), st.randoms())
def test_no_design_depends_on_the_order_or_on_repeating_every_take(takes, random):
    takes = [("a", "A"), ("b", "B"), *takes]
    values = np.random.default_rng(len(takes)).normal(size=(len(takes), 3))
    values[np.abs(values) > 1.8] = np.nan
    order = random.sample(range(len(takes)), len(takes)) * 2
    first = compare(summaries(values, *zip(*takes, strict=True)))
    second = compare(summaries(values[order], *zip(*(takes[at] for at in order), strict=True)))
    pd.testing.assert_frame_equal(pd.DataFrame(first.columns), pd.DataFrame(second.columns))
    assert not (first.columns["p_adjusted"] < first.columns["p"]).any()
    assert words.passage(first) and "nan" not in words.passage(first)


def far_apart(groups, dancers=None, **more):
    values = np.array([[100.0 * (group.strip().lower() == "fluid") + at % 3] for at, group in enumerate(groups)])
    return compare(summaries(values, groups, dancers, **more))


@pytest.mark.parametrize(
    ("groups", "dancers", "sizes"),
    [
        (["fluid"] + ["rigid"] * 9, None, "fluid has 1 take and rigid has 9"),
        (["fluid", "rigid"] * 3, None, "fluid has 3 takes and rigid has 3"),
        (["fluid", "rigid"] * 10, "AABBCCDDEE" * 2, "fluid and rigid share 5 dancers"),
    ],
)
def test_groups_too_small_are_called_so_and_never_differ(groups, dancers, sizes):
    found = far_apart(groups, dancers)
    assert f"too small for any result to be significant: {sizes}" in words.doubts(found)[0]
    assert not found.contrasts[0].is_significant and found.contrasts[0].difference > 90


def with_measures(*names):
    takes = summaries(np.arange(8.0)[:, None].repeat(len(names), 1), "aaaabbbb")
    for take in takes:
        take.header = take.header._replace(layout=Layout(names))
    return takes


def test_groups_of_which_less_is_seen_are_said_to_differ_in_that():
    takes = with_measures("head", "left_knee", "spine", "mean_jerk")
    assert not words.doubts(compare(takes))
    for take in takes[4:]:
        take.values[0, 1] = np.nan
    assert "a has 4 takes of 3 joints; b has 4 takes of 2 joints" in words.doubts(compare(takes))[0]


def test_a_long_heading_is_set_smaller_rather_than_cut():
    takes = with_measures("shoulder_center")
    for take in takes:
        take.units = ("share",)
    heading = Points(compare(takes), [0], 1, 215, 190).picture.shapes[0]
    assert heading.text == "origin at the shoulder center (% of time)"


def test_spellings_are_one_group_and_empty_cells_are_named():
    found = far_apart(["Fluid", "fluid ", "fluid", " FLUID", "rigid", "rigid", "Rigid", "rigid", ""])
    assert (found.study.groups, found.columns["n_a"], found.columns["n_b"]) == (("fluid", "rigid"), 4, 4)
    assert found.contrasts[0].is_significant and not words.doubts(found)
    assert list(words.omissions(found)) == ["Left out, with nothing under 'condition': take8."]
    found = far_apart(["fluid", "rigid"] * 7, ["Ann", "ann ", *"BBCCDDEEFF", "", "G"])
    assert found.pairs[0].paired and found.columns["n_a"] == 6
    assert list(words.omissions(found)) == [
        "Left out, with nothing under 'dancer': take12.",
        "Left out of fluid − rigid, for being in only one of the two groups: G.",
    ]


@pytest.mark.parametrize(
    ("groups", "options", "message"),
    [
        ("ab", {"by": "conditon"}, "no column or tier of labels called 'conditon'. Did you mean 'condition'?"),
        ("ab", {"dancer": "dacner"}, "no take names its dancer in a column 'dacner'. Did you mean 'Dancer'?"),
        ("aA", {}, "'condition' has only 'a', and a comparison needs two groups"),
        (["", ""], {}, "no take has a condition yet"),
        ("abcdefghijklm", {}, "makes 13 groups"),
    ],
)
def test_what_cannot_be_grouped_is_refused_with_the_cause(groups, options, message):
    with pytest.raises(KinepatchError, match=message.replace("?", r"\?")):
        compare(summaries(np.ones((len(groups), 1)), groups, "A" * len(groups)), **options)


def test_unequal_sensors_and_rates_are_said_first():
    groups = ["fluid"] * 3 + ["rigid"] * 3
    sensor, rate, size = words.doubts(far_apart(groups, setups=[("kinect-v2", 30)] * 3 + [("qualisys", 100)] * 3))
    assert "differ in sensor" in sensor and "fluid has 3 takes of kinect-v2; rigid has 3 takes of qualisys" in sensor
    assert "differ in frame rate" in rate and "too small" in size
    assert len(words.doubts(far_apart(groups, setups=[("a", 29.97), ("b", 100), ("a", 30)] * 2))) == 1


@pytest.mark.parametrize("title", ["dancr", "Dancers", "Participant"])
def test_a_column_that_may_name_the_dancers_is_pointed_out(title):
    takes = summaries(np.arange(8.0)[:, None], "ab" * 4)
    for take in takes:
        take.header.recording.columns[title] = "Ann"
    assert f"If '{title}' names the dancers" in words.doubts(compare(takes))[0]
    assert not words.doubts(compare(takes, dancer=None))


def test_a_measure_that_is_constant_in_each_group_is_reported_in_finite_numbers():
    found = compare(summaries(np.array([[0.3, 0.1], [0.0, 0.1]] * 18), "ab" * 18, np.repeat([*"ABCDEF"], 6).tolist()))
    assert [each.is_significant for each in found.contrasts] == [True, False]
    assert "by 0.3 (95% CI 0.3 to 0.3, adjusted p < 0.001)" in words.passage(found)
