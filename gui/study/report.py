"""A study's report: the same tables in the terminal and on a page."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from math import isnan
from pathlib import Path
from textwrap import wrap
from typing import NamedTuple

import numpy as np

from ...nodes.views import page
from ...nodes.views.scene import CLUSTER_COLOURS
from ...runtime.errors import KinepatchError
from ...runtime.files import file_identity
from ...runtime.results import Results
from ...runtime.runs.folder import commit
from ...runtime.spreadsheets import printable
from .design import CONFIDENCE, EXPERTISE, load_design
from .report_answers import StudyAnswer, answers_csv, checked, read_answers_csv
from .report_bars import bars
from .statistics import chi_squared, percentages, sign_test
from .store import read_trials

_GROUPS = dict(zip(EXPERTISE, ("Professionals", "Semi-professionals", "Novices/non-dancers"), strict=True))
_TITLES = {"shapley": "Shapley value", "speed": "Speed", "random": "Random"}
_EVERYONE = "All participants"
_LEAST_EXPECTED = 5
_SIGNIFICANT = 0.05
_CHART_WIDTH, _LINE_LENGTH = 600, 100

Groups = dict[str, np.ndarray]
"""For each group with participants, how often each chose each condition."""


class Part(NamedTuple):
    heading: str
    remark: str
    titles: list[str]
    rows: list[list[page.Cell]]
    figure: Sequence[page.Html] = ()


def report_study(source: Path, folder: Path) -> list[str]:
    """Write the page and, for a study's folder, the answers. Returns the lines to print."""
    if is_study := source.is_dir():
        (answers, omissions), name = _read_study(source), source.resolve().name
    else:
        answers, name = read_answers_csv(source), source.stem
        omissions = list(_table_omissions(answers))
    shown = set(answers[0].order)
    conditions = [name for name in _TITLES if name in shown] + sorted(shown - _TITLES.keys())
    groups, titles = _groups(answers, conditions), [_TITLES.get(c, c) for c in conditions]
    parts = [
        _choices(groups, titles),
        _totals(groups, titles),
        _by_answer(groups),
        _by_participant(groups, titles),
        _confidence(answers),
    ]
    finding = _finding(groups[_EVERYONE], titles)
    people = page.counted(len(groups[_EVERYONE]), "participant")
    inputs = f"{page.counted(len(answers), 'answer')} by {people} in {source.resolve().name}"
    sections = (
        page.section(p.heading, page.paragraph(p.remark), page.table(p.titles, p.rows), *p.figure) for p in parts
    )
    with Results(folder, {file_identity(source)}) as results:
        document = page.document(f"Viewer study: {name}", page.opening(finding, inputs, omissions), *sections)
        results.create_named(f"{name}.report.html").write(document)
        if is_study:
            results.create_named(f"{name}.answers.csv").write(answers_csv(answers))
        written, displaced = commit(results)
    about = [line for text in (finding, f"From {inputs}.", *omissions) for line in wrap(printable(text), _LINE_LENGTH)]
    moved = [f"The file that it replaces is kept as {path}" for path in displaced]
    tables = [line for part in parts for line in _printed(part)]
    return [*about, *tables, "", *moved, *(f"Wrote {path}" for path in written)]


def _groups(answers: list[StudyAnswer], conditions: list[str]) -> Groups:
    chosen = Counter((answer.participant, answer.choice) for answer in answers)
    people = {answer.participant: answer.expertise for answer in answers}
    counts = np.array([[chosen[person, condition] for condition in conditions] for person in people])
    levels = np.array(list(people.values()))
    return {title: counts[levels == key] for key, title in _GROUPS.items() if key in levels} | {_EVERYONE: counts}


def _read_study(folder: Path) -> tuple[list[StudyAnswer], list[str]]:
    """The answers, and what is missing from them."""
    load_design(folder)
    trials = read_trials(folder)
    answered = [trial for trial in trials if trial["choice"] is not None]
    due, given = (Counter(trial["participant"] for trial in each) for each in (trials, answered))
    omissions = []
    if silent := len(due) - len(given):
        omissions.append(f"Consented and never answered, so in no table: {silent} of {len(due)}.")
        if not answered:
            raise KinepatchError(f"{folder} has no answers yet. People who have consented: {silent}.")
    if short := sum(count < due[person] for person, count in given.items()):
        omissions.append(f"Began and did not finish, with their answers so far included: {short} of {len(due)}.")
    return checked(answered, folder), omissions


def _table_omissions(answers: list[StudyAnswer]) -> Iterator[str]:
    yield "A table of answers does not show who consented and never answered, or whose rows were deleted."
    given = Counter(answer.participant for answer in answers)
    most = max(given.values())
    if short := sum(count < most for count in given.values()):
        yield f"Participants with fewer than {most} answers, who are included: {short}."
    if repeats := len(answers) - len({(answer.participant, answer.stimulus) for answer in answers}):
        yield f"Answers that repeat a participant's stimulus, which are all counted: {repeats}."


def _finding(counts: np.ndarray, titles: list[str]) -> str:
    """The shares, and a preference only where the tests by participant show one."""
    means, _ = percentages(counts)
    shares = [f"{titles[place]} in {means[place]:.0f}%" for place in np.argsort(-means, kind="stable")]
    shares[0] += " of their answers"
    rivals: dict[str, list[str]] = {}
    for rival in range(1, len(titles)):
        test = sign_test(counts[:, 0], counts[:, rival])
        side = "more often" if test.more > test.fewer else "less often"
        verdict = f"clearly {side}" if test.p < _SIGNIFICANT else "not clearly more or less often"
        rivals.setdefault(verdict, []).append(titles[rival])
    verdicts = ", and ".join(f"{verdict} than {page.listed(names)}" for verdict, names in rivals.items())
    return f"On average, participants chose {page.listed(shares)}. {titles[0]} was chosen {verdicts}."


def _choices(groups: Groups, titles: list[str]) -> Part:
    figures = {group: percentages(counts) for group, counts in groups.items()}
    rows: list[list[page.Cell]] = [[group, len(groups[group]), *map(_share, *figures[group])] for group in groups]
    colours = CLUSTER_COLOURS[: len(titles)]
    draw = partial(bars, {group: means.tolist() for group, (means, _) in figures.items()}, colours)
    return Part(
        "Choices",
        "The mean of the participants' percentages, with their standard deviation. "
        "This is a preference among the videos shown, and no measure of accuracy.",
        ["Group", "Participants", *titles],
        rows,
        [
            page.chart("Participants' choices", draw, _CHART_WIDTH),
            page.colour_key(dict(zip(titles, colours, strict=True))),
        ],
    )


def _totals(groups: Groups, titles: list[str]) -> Part:
    rows = [[group, *counts.sum(axis=0).tolist()] for group, counts in groups.items()]
    return Part("Answers", "How often each condition was chosen.", ["Group", *titles], rows)


def _by_answer(groups: Groups) -> Part:
    rows: list[list[page.Cell]] = []
    for group, counts in groups.items():
        test = chi_squared(totals := counts.sum(axis=0))
        p = _p(test.p) if totals.mean() >= _LEAST_EXPECTED else "too few answers"
        rows.append([group, int(totals.sum()), f"{test.value:.1f}", test.freedom, p])
    remark = (
        "Were all conditions chosen equally often? The test takes every answer as independent, but one participant's "
        "answers are not, so its p can be far too small. Report the test by participant beside it."
    )
    return Part("Chi-squared tests", remark, ["Group", "Answers", "χ²", "df", "p"], rows)


def _by_participant(groups: Groups, titles: list[str]) -> Part:
    rows: list[list[page.Cell]] = []
    for group, counts in groups.items():
        for rival in range(1, len(titles)):
            test = sign_test(counts[:, 0], counts[:, rival])
            rows.append([group, titles[rival], test.more, test.fewer, test.tied, _p(test.p)])
    remark = (
        f"How many participants chose {titles[0]} more often than each other condition? Each counts once. "
        "The p is that of an exact two-sided sign test, not corrected for the number of tests. "
        f"The finding calls a difference clear where p is below {_SIGNIFICANT} for all participants."
    )
    return Part("Tests by participant", remark, ["Group", "Against", "More often", "Less often", "Tied", "p"], rows)


def _confidence(answers: list[StudyAnswer]) -> Part:
    counts = np.bincount([answer.confidence - 1 for answer in answers], minlength=len(CONFIDENCE)).tolist()
    shares = {level: [100 * count / len(answers)] for level, count in zip(CONFIDENCE, counts, strict=True)}
    rows: list[list[page.Cell]] = [
        [level, n, f"{shares[level][0]:.2f}%"] for level, n in zip(shares, counts, strict=True)
    ]
    chart = page.chart("Confidence levels", partial(bars, shares, CLUSTER_COLOURS[:1]), _CHART_WIDTH)
    return Part(
        "Confidence", "How sure participants were of their choices.", ["Level", "Answers", "Share"], rows, [chart]
    )


def _share(mean: float, deviation: float) -> str:
    return f"{mean:.2f}" if isnan(deviation) else f"{mean:.2f} (±{deviation:.2f})"


def _p(value: float) -> str:
    return "< 0.0001" if value < 1e-4 else f"{value:.4f}"


def _printed(part: Part) -> list[str]:
    rows: list[Sequence[page.Cell]] = [part.titles, *part.rows]
    lines = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    table = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
    return ["", part.heading, *wrap(printable(part.remark), _LINE_LENGTH), *(f"  {line}" for line in table)]
