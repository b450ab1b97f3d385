"""A study's report: the same tables in the terminal and on a page."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import isnan
from pathlib import Path
from textwrap import wrap
from typing import NamedTuple

import numpy as np

from ...nodes.outputs import page
from ...nodes.outputs.scene import CLUSTER_COLOURS, printable
from ...runtime.results import Results, file_identity
from .design import CONFIDENCE, EXPERTISE, load_design
from .report_answers import Answer, answers_csv, checked, read_answers_csv
from .report_bars import bars
from .statistics import chi_squared, percentages, sign_test

_GROUPS = dict(zip(EXPERTISE, ("Professionals", "Semi-professionals", "Novices/non-dancers"), strict=True))
_TITLES = {"shapley": "Shapley value", "speed": "Speed", "random": "Random"}
_LEAST_EXPECTED = 5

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
        from .store import read_answers

        load_design(source)
        answers, name = checked(read_answers(source), source), source.resolve().name
    else:
        answers, name = read_answers_csv(source), source.stem
    conditions = sorted(answers[0].order, key=lambda c: (list(_TITLES).index(c) if c in _TITLES else len(_TITLES), c))
    groups, titles = _groups(answers, conditions), [_TITLES.get(c, c) for c in conditions]
    parts = [
        _choices(groups, titles),
        _by_answer(groups, titles),
        _by_participant(groups, titles),
        _confidence(answers),
    ]
    about = list(_about(answers, source.resolve().name))
    sections = (
        page.section(p.heading, page.paragraph(p.remark), page.table(p.titles, p.rows), *p.figure) for p in parts
    )
    with Results(folder, {file_identity(source)}) as results:
        document = page.document(f"Viewer study: {name}", page.paragraph(" ".join(about)), *sections)
        results.create_named(f"{name}.report.html").write(document)
        if is_study:
            results.create_named(f"{name}.answers.csv").write(answers_csv(answers))
        written = results.commit()
    return [*about, *(line for part in parts for line in _printed(part)), "", *(f"Wrote {path}" for path in written)]


def _groups(answers: list[Answer], conditions: list[str]) -> Groups:
    chosen = Counter((answer.participant, answer.choice) for answer in answers)
    people = {answer.participant: answer.expertise for answer in answers}
    counts = np.array([[chosen[person, condition] for condition in conditions] for person in people])
    levels = np.array(list(people.values()))
    return {title: counts[levels == key] for key, title in _GROUPS.items() if key in levels} | {
        "All participants": counts
    }


def _about(answers: list[Answer], source: str) -> Iterator[str]:
    given = Counter(answer.participant for answer in answers)
    yield f"From {source}. Participants: {len(given)}. Answers: {len(answers)}."
    most = max(given.values())
    if short := sum(count < most for count in given.values()):
        yield f"Participants with fewer than {most} answers, who are included: {short}."
    if repeats := len(answers) - len({(answer.participant, answer.stimulus) for answer in answers}):
        yield f"Answers that repeat a participant's stimulus, which are all counted: {repeats}."


def _choices(groups: Groups, titles: list[str]) -> Part:
    figures = {group: percentages(counts) for group, counts in groups.items()}
    rows: list[list[page.Cell]] = [
        [
            group,
            len(groups[group]),
            *(f"{m:.2f}" if isnan(sd) else f"{m:.2f} (±{sd:.2f})" for m, sd in zip(*both, strict=True)),
        ]
        for group, both in figures.items()
    ]
    colours = CLUSTER_COLOURS[: len(titles)]
    chart = bars({group: means.tolist() for group, (means, _) in figures.items()}, colours)
    return Part(
        "Choices",
        "The mean of the participants' percentages, with their standard deviation. "
        "This is a preference among the videos shown, and no measure of accuracy.",
        ["Group", "Participants", *titles],
        rows,
        [page.figure("Participants' choices", chart), page.colour_key(dict(zip(titles, colours, strict=True)))],
    )


def _by_answer(groups: Groups, titles: list[str]) -> Part:
    rows: list[list[page.Cell]] = []
    for group, counts in groups.items():
        test = chi_squared(totals := counts.sum(axis=0))
        p = _p(test.p) if totals.mean() >= _LEAST_EXPECTED else "too few answers"
        rows.append([group, int(totals.sum()), *totals.tolist(), f"{test.value:.1f}", test.freedom, p])
    remark = (
        "Were all conditions chosen equally often? The test takes every answer as independent, but one participant's "
        "answers are not, so its p can be far too small. Report the test by participant beside it."
    )
    return Part("Chi-squared tests", remark, ["Group", "Answers", *titles, "χ²", "df", "p"], rows)


def _by_participant(groups: Groups, titles: list[str]) -> Part:
    rows: list[list[page.Cell]] = []
    for group, counts in groups.items():
        for rival in range(1, len(titles)):
            test = sign_test(counts[:, 0], counts[:, rival])
            rows.append([group, titles[rival], test.more, test.fewer, test.tied, _p(test.p)])
    remark = (
        f"How many participants chose {titles[0]} more often than each other condition? Each counts once. "
        "The p is that of an exact two-sided sign test, not corrected for the number of tests."
    )
    return Part("Tests by participant", remark, ["Group", "Against", "More often", "Less often", "Tied", "p"], rows)


def _confidence(answers: list[Answer]) -> Part:
    counts = np.bincount([answer.confidence - 1 for answer in answers], minlength=len(CONFIDENCE)).tolist()
    shares = {level: [100 * count / len(answers)] for level, count in zip(CONFIDENCE, counts, strict=True)}
    rows: list[list[page.Cell]] = [
        [level, n, f"{shares[level][0]:.2f}%"] for level, n in zip(shares, counts, strict=True)
    ]
    chart = page.figure("Confidence levels", bars(shares, CLUSTER_COLOURS[:1]))
    return Part(
        "Confidence", "How sure participants were of their choices.", ["Level", "Answers", "Share"], rows, [chart]
    )


def _p(value: float) -> str:
    return "< 0.0001" if value < 1e-4 else f"{value:.4f}"


def _printed(part: Part) -> list[str]:
    rows: list[Sequence[page.Cell]] = [part.titles, *part.rows]
    lines = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    table = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
    return ["", part.heading, *wrap(printable(part.remark), 100), *(f"  {line}" for line in table)]
