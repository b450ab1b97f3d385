"""`kinepatch study report`. Every answer here is simulated."""

from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from study_site import make_study, simulate_answers

from kinepatch.gui.study.assignment import Trial
from kinepatch.gui.study.design import Design, Stimulus, save_design
from kinepatch.gui.study.report_answers import StudyAnswer, answers_csv, read_answers_csv
from kinepatch.gui.study.statistics import chi_squared, percentages, sign_test
from kinepatch.gui.study.store import Store
from support import command

ORDER = ("speed", "shapley", "random")
TITLES = "participant,expertise,stimulus,order,choice,confidence\n"


def test_the_totals_of_the_paper_give_its_chi_squared(tmp_path):
    answers = []
    for group, totals in {"professional": (7, 72, 1), "semi-professional": (6, 50, 4), "novice": (20, 54, 6)}.items():
        for number, choice in enumerate(np.repeat(ORDER, totals).tolist()):
            answers.append(StudyAnswer(f"simulated {group} {number // 10}", group, f"s{number}", ORDER, choice, 4))
    (tmp_path / "simulated.csv").write_bytes(answers_csv(answers))
    printed = command("study", "report", tmp_path / "simulated.csv", "-o", tmp_path).output
    for text in (printed, (tmp_path / "simulated.report.html").read_text("utf-8")):
        assert all(figure in text for figure in ("218.9", "116.3", "67.6", "45.7", "83.33", "80.00", "independent"))


def test_the_deviation_is_that_of_the_paper():
    means, deviations = percentages(np.array([[9, 1, 0]] * 6 + [[10, 0, 0], [8, 1, 1]]))
    assert means.tolist() == [90, 8.75, 1.25] and deviations.round(2).tolist() == [5.35, 3.54, 3.54]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.integers(1, 9), min_size=3, max_size=3), min_size=1, max_size=30))
def test_the_tests_agree_with_scipy(rows):
    counts = np.array(rows)
    ours, theirs = chi_squared(counts.sum(axis=0)), stats.chisquare(counts.sum(axis=0))
    assert (ours.value, ours.p) == pytest.approx(tuple(theirs))
    sign = sign_test(counts[:, 0], counts[:, 1])
    assert sign.p == pytest.approx(stats.binomtest(sign.more, n).pvalue if (n := sign.more + sign.fewer) else 1)


def test_a_study_is_exported_and_read_back_with_its_text_as_text(tmp_path):
    (study := tmp_path / "study").mkdir()
    name, order = '=HYPERLINK("x"), <b>', ("<i>", "speed")
    save_design(Design(conditions=ORDER, stimuli=(Stimulus(name, dict.fromkeys(ORDER, "a.mp4")),)), study)
    assert "no answers yet" in command("study", "report", study, "-o", tmp_path).output
    store = Store(study, "design")
    store.sign_up("ticket", "novice", lambda _: [Trial(name, order)])
    store.answer("ticket", 1, 1, 5)
    store.close()
    printed = command("study", "report", study, "-o", tmp_path).output
    exported, page = tmp_path / "study.answers.csv", (tmp_path / "study.report.html").read_text("utf-8")
    assert exported.read_text().startswith(TITLES) and "\"'=HYPERLINK" in exported.read_text()
    assert "&lt;i&gt;" in page and "<i>" not in page and "too few answers" in printed
    assert [answer[1:] for answer in read_answers_csv(exported)] == [("novice", name, order, "<i>", 5)]


def test_the_page_opens_with_its_finding_and_all_who_are_missing(tmp_path):
    study = make_study(tmp_path / "study", 4)
    simulate_answers(study, [[]])
    assert "have consented: 1" in command("study", "report", study, "-o", tmp_path).output
    simulate_answers(study, [[], [], ["shapley"], *[["shapley"] * 3 + ["speed"]] * 7])
    printed = " ".join(command("study", "report", study, "-o", tmp_path).output.split())
    page = (tmp_path / "study.report.html").read_text("utf-8")
    opening = [
        "chose Shapley value in 78% of their answers, Speed in 22% and Random in 0%.",
        "Shapley value was chosen clearly more often than Speed and Random.",
        "29 answers by 8 participants in study",
        "never answered, so in no table: 2 of 10.",
        "did not finish, with their answers so far included: 1 of 10.",
    ]
    for text in (printed, page):
        places = [text.index(words) for words in [*opening, "Choices"]]
        assert places == sorted(places)
    assert date.today().isoformat() in page


def test_a_report_replaces_neither_an_edited_export_nor_another_studys_report(tmp_path):
    out, studies = tmp_path / "out", [make_study(tmp_path / year / "study", 4) for year in ("first", "second")]
    for study, choice in zip(studies, ("shapley", "speed"), strict=True):
        simulate_answers(study, [[choice]])
    command("study", "report", studies[0], "-o", out)
    assert "is kept as" not in command("study", "report", studies[0], "-o", out).output
    (out / "study.answers.csv").write_text("edited")
    before = {path.name: path.read_bytes() for path in out.iterdir()}
    assert command("study", "report", studies[1], "-o", out).output.count("is kept as") == len(before) == 2
    assert {path.name: path.read_bytes() for path in out.glob("earlier/*/*")} == before


@pytest.mark.parametrize(
    ("people", "verdict"),
    [
        ([["shapley"] * 4] * 5, "chosen not clearly more or less often than Speed and Random."),
        ([["speed"] * 4] * 6, "clearly less often than Speed, and not clearly more or less often than Random."),
    ],
)
def test_the_finding_says_no_more_than_the_sign_tests(tmp_path, people, verdict):
    simulate_answers(make_study(tmp_path, 4), people)
    assert verdict in " ".join(command("study", "report", tmp_path, "-o", tmp_path / "out").output.split())


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b,novise,s,speed random,speed,3", "Did you mean 'novice'"),
        ("a,professional,t,speed random,speed,3", "was 'novice' before"),
        ("b,novice,s,speed random,shapley,3", "not in the order"),
        ("b,novice,s,speed shapley,speed,3", "other conditions"),
        ("b,novice,s,speed speed,speed,3", "different conditions"),
        ("b,novice,s,speed random,speed,6", "from 1 to 5"),
        ("b,novice,s,speed random,,3", "choice is empty"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, message):
    (path := tmp_path / "answers.csv").write_text(f"{TITLES}a,Novice,s,random speed,Speed,3.0\n{row}\n")
    done = command("study", "report", path, "-o", tmp_path / "out")
    assert done.exit_code == 1 and "answer 2 " in done.output and message in done.output
    assert not (tmp_path / "out").exists()
