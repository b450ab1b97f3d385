"""A study's answers, checked, from its database or from a CSV."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...runtime.errors import KinepatchError, suggestion
from ...runtime.spreadsheets import as_text, read_rows, table_bytes
from .design import ANSWER_COLUMNS, CONFIDENCE, EXPERTISE, MOST_CONDITIONS

_LEVELS = {float(level): level for level in range(1, len(CONFIDENCE) + 1)}
_PROBLEMS_SHOWN = 10


class StudyAnswer(NamedTuple):
    participant: str
    expertise: str
    stimulus: str
    order: tuple[str, ...]
    choice: str
    confidence: int


def answers_csv(answers: Sequence[StudyAnswer]) -> bytes:
    return table_bytes([answer._asdict() | {"order": " ".join(answer.order)} for answer in answers])


def read_answers_csv(path: Path) -> list[StudyAnswer]:
    _, rows = read_rows(path, "table of answers", ["participant"])
    rows = [{title.lower(): _unmarked(cell) for title, cell in row.items()} for row in rows]
    if rows and (missing := [title for title in ANSWER_COLUMNS if title not in rows[0]]):
        raise KinepatchError(
            f"{path} has no column called {' or '.join(missing)}. It needs: {', '.join(ANSWER_COLUMNS)}."
        )
    return checked(rows, path)


def _unmarked(cell: str) -> str:
    """Without the mark that keeps a spreadsheet from running it."""
    return cell[1:] if cell and as_text(cell[1:]) == cell else cell


def checked(rows: Sequence[Mapping[str, Any]], source: Path) -> list[StudyAnswer]:
    """All the rows, or else a message that names those at fault."""
    if not rows:
        raise KinepatchError(f"{source} has no answers yet.")
    answers: list[StudyAnswer] = []
    groups: dict[str, str] = {}
    problems = []
    for number, row in enumerate(rows, 1):
        try:
            answer = _answer({title: str(row[title]) for title in ANSWER_COLUMNS})
            if (earlier := groups.setdefault(answer.participant, answer.expertise)) != answer.expertise:
                raise KinepatchError(f"the expertise is '{answer.expertise}', but was '{earlier}' before.")
            if answers and set(answer.order) != set(answers[0].order):
                raise KinepatchError(f"the order has other conditions than the first: {' '.join(answers[0].order)}.")
            answers.append(answer)
        except KinepatchError as error:
            problems.append(f"  answer {number} (participant {str(row['participant'])[:40]!r}): {error}")
    if problems:
        heading = f"{source}: {len(problems)} of {len(rows)} answers cannot be used."
        raise KinepatchError("\n".join([heading, *problems[:_PROBLEMS_SHOWN]]))
    return answers


def _answer(row: dict[str, str]) -> StudyAnswer:
    if empty := [title for title, cell in row.items() if not cell]:
        raise KinepatchError(f"the {empty[0]} is empty.")
    expertise, choice, order = row["expertise"].lower(), row["choice"].lower(), tuple(row["order"].lower().split())
    if expertise not in EXPERTISE:
        raise KinepatchError(f"the expertise {expertise[:40]!r} is unknown.{suggestion(expertise[:40], EXPERTISE)}")
    if not 2 <= len(set(order)) == len(order) <= MOST_CONDITIONS:
        raise KinepatchError(f"the order must name 2 to {MOST_CONDITIONS} different conditions, with spaces between.")
    if choice not in order:
        raise KinepatchError(f"the choice {choice[:40]!r} is not in the order.{suggestion(choice[:40], order)}")
    return StudyAnswer(row["participant"], expertise, row["stimulus"], order, choice, _level(row["confidence"]))


def _level(cell: str) -> int:
    try:
        return _LEVELS[float(cell.replace(",", "."))]
    except (KeyError, ValueError):
        raise KinepatchError(f"the confidence {cell[:40]!r} is not a whole number from 1 to 5.") from None
