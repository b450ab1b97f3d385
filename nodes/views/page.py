"""Building a report: one HTML file with no script, that needs no other file.

Every function takes plain text, which it escapes, or the `Html` that another has made.
"""

import sys
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from functools import cache
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from ...runtime.results import Results
from ...runtime.spreadsheets import printable
from ...runtime.wording import MOST_NAMED
from ...runtime.wording import capitalised as capitalised
from ...runtime.wording import counted as counted
from ...runtime.wording import listed as listed
from . import picture
from .svg import svg

if TYPE_CHECKING:
    from jinja2 import Environment

Html = Markup
Cell = str | int | float

_PHONE = 358
"""Pixels between the margins of a phone's screen."""
_MOST_PHONE_COLUMNS = 3
_LONG_WORD = 16
"""A table may break a word of more letters."""
_MOST_OPEN_LINES = 8


def _shown(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Html) else value


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    templates = Environment(autoescape=True, finalize=_shown, undefined=StrictUndefined, trim_blocks=True)
    templates.loader = FileSystemLoader(Path(__file__).parents[1])
    templates.globals |= {"page": sys.modules[__name__], "picture": picture}
    return templates


def _parts() -> Any:
    """The macros of parts.html."""
    return _templates().get_template("views/parts.html").module


def render(template: str, title: str, **values: Any) -> bytes:
    """A page from a template that extends views/page.html. It has this module as `page`, and the macros as `parts`."""
    return _templates().get_template(template).render(title=title, parts=_parts(), **values).encode()


def document(title: str, *parts: str) -> bytes:
    return render("views/page.html", title, body=parts)


def opening(finding: str, inputs: str, omissions: Iterable[str] = (), names: Sequence[str] = ()) -> Html:
    """How every page starts: what was found, from what, on which day, and what failed, was left out or was guessed.

    `inputs` completes "Made from", and `names` lists them. There is no hour, so that a rerun gives the same file.
    """
    return _parts().opening(finding, inputs, list(omissions), names, date.today())


def run_opening(finding: str, results: Results, omissions: Iterable[str] = ()) -> Html:
    """The opening of a writer's page. To its own omissions it adds the run's failures, guesses and notes."""
    used, failures = results.inputs, results.failures
    names = [each.name + (f" ({each.path.name})" if each.path else " (synthetic)") for each in used]
    inputs = names[0] if len(names) == 1 else counted(len(names), "recording")
    inputs += f", without {len(failures):,} that failed," if failures else ""
    lines = _by_remark([(name, f"Failed: {error}") for name, error in failures.items()], "Errors")
    lines += omissions
    if len(used) == 1 and not failures:
        lines += dict.fromkeys([*used[0].guesses, *used[0].notes])
    else:
        lines += [text for each in used for text in each.search_notes]
        lines += _by_remark([(each.name, text) for each in used for text in each.guesses], "Guesses")
        lines += _by_remark([(each.name, text) for each in used for text in each.notes], "Notes")
    return opening(finding, inputs, lines, names if len(names) > 1 else ())


def _by_remark(remarks: Sequence[tuple[str, str]], kind: str) -> list[str]:
    """Each remark once, with the recordings that it is about. Many are folded, so that they hide no other kind."""
    subjects: dict[str, list[str]] = {}
    for name, text in remarks:
        subjects.setdefault(text, []).append(name)
    lines = [about(text, names, "recording") for text, names in subjects.items()]
    if len(lines) <= _MOST_OPEN_LINES:
        return lines
    whole = _parts().folded("All of them", _parts().bullets(lines))
    return [_joined(f"{kind} for {counted(len(dict(remarks)), 'recording')}, such as: ", lines[0], whole)]


def about(text: str, names: Sequence[str], noun: str, plural: str = "") -> str:
    """A remark with all whom it is about. Many names are folded away."""
    if len(names) <= MOST_NAMED:
        return f"{text} ({', '.join(names)})"
    return _joined(text, _parts().folded(counted(len(names), noun, plural), ", ".join(names)))


def _joined(*parts: str) -> Html:
    return Html().join(map(_shown, parts))


def section(heading: str, *parts: str) -> Html:
    return Html("<section><h2>{}</h2>{}</section>\n").format(_shown(heading), _joined(*parts))


def paragraph(*parts: str) -> Html:
    return Html("<p>{}</p>").format(_joined(*parts))


def folded(summary: str, content: Html) -> Html:
    return _parts().folded(summary, content)


def colour_key(colours: dict[str, str]) -> Html:
    """What each colour stands for."""
    return _parts().colour_key(colours)


def table(titles: Sequence[str], rows: Sequence[Sequence[Cell]], caption: str = "") -> Html:
    """Columns with numbers go to the right. A float gets three decimals, and NaN a dash.

    On a narrow screen, each row of a wide table becomes a list of its cells, so that no column is hidden.
    """
    styles = ["" if all(isinstance(row[column], str) for row in rows) else "number" for column in range(len(titles))]
    texts = [list(map(_text, row)) for row in rows]
    return _parts().table(titles, texts, styles, caption, len(titles) > _MOST_PHONE_COLUMNS)


def has_long_word(text: str) -> bool:
    return any(len(word) > _LONG_WORD for word in text.split())


def _text(cell: Cell) -> str:
    if isinstance(cell, float):
        return "–" if isnan(cell) else f"{cell:.3f}"
    return str(cell)


def figure(caption: str, *pictures: picture.Picture) -> Html:
    """Pictures side by side at one scale, or below each other where they would get too small."""
    return _parts().figure(caption, [(each.width, Html(svg(each, caption))) for each in pictures])


def chart(caption: str, draw: Callable[[int], picture.Picture], width: int) -> Html:
    """A wide figure, drawn a second time for a phone so that its labels keep their size. `draw` takes the width."""
    desk, phone = figure(caption, draw(width)), figure(caption, draw(_PHONE))
    return Html('<div><div class="desk">{}</div><div class="phone">{}</div></div>').format(desk, phone)
