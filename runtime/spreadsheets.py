"""Small tables that people open in, or save from, a spreadsheet."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .documents import read_text
from .errors import KinepatchError


def as_text(text: str) -> str:
    """A user's text, marked so that a spreadsheet does not run it as a formula."""
    return "'" + text if text.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")) else text


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.7g}" if math.isfinite(value) else ""
    text = "" if value is None else str(value)
    return text if text.removeprefix("-").replace(".", "", 1).isdecimal() else as_text(text)


def table_bytes(rows: Sequence[Mapping[str, Any]]) -> bytes:
    """CSV with a column for each key that any row has."""
    titles = list(dict.fromkeys(title for row in rows for title in row))
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [map(as_text, titles), *([_cell(row.get(t)) for t in titles] for row in rows)]
    )
    return text.getvalue().encode(errors="replace")


def read_rows(path: Path, what: str, keys: Iterable[str]) -> tuple[str, list[dict[str, str]]]:
    """The rows below the first line that has one of these column titles, in any letter case, and that title."""
    text, keys = read_text(path, what), tuple(keys)
    best: tuple[int, str, list[list[str]]] = 0, "", []
    for separator in ",;\t":
        try:
            lines = [
                [cell.strip() for cell in line]
                for line in csv.reader(io.StringIO(text, newline=None), delimiter=separator)
            ]
        except csv.Error as error:
            raise KinepatchError(f"{path} cannot be read as a {what}: {error}.") from None
        for place, line in enumerate(lines[:50]):
            title = next((cell for key in keys for cell in line if cell.lower() == key), "")
            if title and sum(map(bool, line)) > best[0]:
                best = sum(map(bool, line)), title, lines[place:]
    _, title, lines = best
    if not title:
        raise KinepatchError(f"{path}: the {what} needs a column called {' or '.join(keys)}. Save it as CSV.")
    titles, *rows = lines
    if repeated := next((each for each in titles if each and titles.count(each) > 1), None):
        raise KinepatchError(f"{path}: two columns are called '{repeated}'.")
    if long := next((row for row in rows if any(row[len(titles) :])), None):
        raise KinepatchError(f"{path}: the row '{long[0]}' has more cells than there are column titles.")
    return title, [
        {name: cell for name, cell in zip(titles, row + [""] * len(titles), strict=False) if name}
        for row in rows
        if any(row)
    ]
