"""Building a report: one HTML file with no script, that needs no other file.

Every function takes plain text, which it escapes, or the `Html` that another has made.
"""

from collections.abc import Callable, Iterable, Sequence
from datetime import date
from html import escape
from math import isnan

from ...runtime.results import Results
from ...runtime.spreadsheets import printable
from .picture import FAINT, INK, RULE, Picture
from .svg import svg

_PHONE = 358
"""Pixels between the margins of a phone's screen."""
_MOST_PHONE_COLUMNS = 3
_LONG_WORD = 16
"""A table may break a word of more letters."""
_MOST_OPEN_LINES, _MOST_NAMED = 8, 12
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = f"""
:root {{ color-scheme: only light; }}
body {{ margin: 0 auto; padding: 1.5rem 1rem 3rem; max-width: 66rem; background: #fff; color: {INK};
  font: 15px/1.5 system-ui, "Segoe UI", Helvetica, Arial, sans-serif; overflow-wrap: anywhere; }}
h1 {{ margin: 0 0 .3em; font-size: 1.7rem; line-height: 1.2; }}
h2 {{ margin: 2em 0 .4em; padding-bottom: .2em; font-size: 1.2rem; border-bottom: 1px solid {RULE}; }}
h2, h3, summary {{ break-after: avoid; }}
p, ul {{ max-width: 46rem; }}
summary {{ margin-top: 1em; font-weight: 600; cursor: pointer; }}
li summary {{ margin: 0; }}
.finding {{ font-size: 1.15rem; font-weight: 600; }}
table {{ margin: 1em 0; border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums;
  overflow-wrap: normal; }}
.long {{ overflow-wrap: anywhere; min-width: 6em; }}
h3 {{ margin: 1em 0 -.7em; font-size: .9rem; }}
th, td {{ padding: .25em .7em; text-align: left; vertical-align: top; border-bottom: 1px solid #e9ecf0; }}
th {{ color: {FAINT}; font-weight: 600; vertical-align: bottom; border-color: {RULE}; }}
.number {{ text-align: right; }}
.grid {{ display: grid; gap: 1.2rem 1.5rem; margin: 1rem 0;
  grid-template-columns: repeat(auto-fill, minmax(min(100%, var(--least)), 1fr)); }}
figure {{ margin: 1rem 0; }}
.grid > * {{ margin: 0; }}
figure, tr {{ break-inside: avoid; }}
figcaption {{ font-size: .9rem; font-weight: 600; }}
figure > div {{ display: flex; flex-wrap: wrap; justify-content: center; }}
svg {{ display: block; width: 100%; }}
.key {{ margin-right: 1em; display: inline-block; }}
.phone {{ display: none; }}
@page {{ margin: 15mm; }}
@media print {{ body {{ padding: 0; zoom: .68; }} summary {{ list-style: none; }} }}
@media screen {{ details:not([open]) + div {{ display: none; }} }}
@media screen and (max-width: 40rem) {{ .desk {{ display: none; }} .phone {{ display: block; }} }}
@media screen and (max-width: 52rem) {{
  .wide, .wide tbody, .wide tr {{ display: block; max-width: 30rem; overflow-wrap: anywhere; }}
  .wide thead, .wide td:empty {{ display: none; }}
  .wide tr {{ padding: .4em 0; border-bottom: 1px solid {RULE}; }}
  .wide td {{ display: flex; justify-content: space-between; gap: 1em; padding: 0; border: 0; text-align: right; }}
  .wide td::before {{ content: attr(data-title); flex: 1 0 40%; color: {FAINT}; text-align: left; font-weight: 400; }}
  .wide td:first-child {{ font-weight: 600; }}
}}
"""


class Html(str):
    """Markup that is safe to put in a page."""

    __slots__ = ()


Cell = str | int | float


def _joined(parts: Iterable[str]) -> str:
    return "".join(part if isinstance(part, Html) else escape(printable(part)) for part in parts)


def _tag(name: str, *parts: str, attributes: str = "") -> Html:
    return Html(f"<{name}{attributes}>{_joined(parts)}</{name}>")


def document(title: str, *parts: str) -> bytes:
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"{_tag('title', title)}<style>{_STYLE}</style></head>\n{_tag('body', _tag('h1', title), *parts)}</html>\n"
    ).encode()


def opening(finding: str, inputs: str, omissions: Iterable[str] = (), names: Sequence[str] = ()) -> Html:
    """How every page starts: what was found, from what, on which day, and what failed, was left out or was guessed.

    `inputs` completes "Made from", and `names` lists them. There is no hour, so that a rerun gives the same file.
    """
    lines = list(omissions)
    return _tag(
        "header",
        _tag("p", finding, attributes=' class="finding"'),
        paragraph(f"Made from {inputs} on {date.today().isoformat()}."),
        folded("The inputs", paragraph(", ".join(names))) if names else "",
        paragraph("What failed, was left out or was assumed:" if lines else "Nothing failed or was left out."),
        bullets(lines) if lines else "",
    )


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
    count = counted(len(dict(remarks)), "recording")
    return [Html(_joined([f"{kind} for {count}, such as: ", lines[0], folded("All of them", bullets(lines))]))]


def about(text: str, names: Sequence[str], noun: str, plural: str = "") -> str:
    """A remark with all whom it is about. Many names are folded away."""
    if len(names) <= _MOST_NAMED:
        return f"{text} ({', '.join(names)})"
    return Html(_joined([text, folded(counted(len(names), noun, plural), ", ".join(names))]))


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def section(heading: str, *parts: str) -> Html:
    return Html(_tag("section", _tag("h2", heading), *parts) + "\n")


def paragraph(*parts: str) -> Html:
    return _tag("p", *parts)


def bullets(lines: Iterable[str]) -> Html:
    return _tag("ul", *(_tag("li", line) for line in lines))


def folded(summary: str, *parts: str, opened: bool = False) -> Html:
    """Something long, which the reader opens with a click. It is always printed."""
    # The content stands outside the element, as not every browser can print a closed one.
    return Html(_tag("details", _tag("summary", summary), attributes=" open" if opened else "") + _tag("div", *parts))


def colour_key(colours: dict[str, str]) -> Html:
    """What each colour stands for."""
    dots = {name: _tag("span", "● ", attributes=f' style="color:{escape(colour)}"') for name, colour in colours.items()}
    return paragraph(*(_tag("span", dot, name, attributes=' class="key"') for name, dot in dots.items()))


def table(titles: Sequence[str], rows: Sequence[Sequence[Cell]], caption: str = "") -> Html:
    """Columns with numbers go to the right. A float gets three decimals, and NaN a dash.

    On a narrow screen, each row of a wide table becomes a list of its cells, so that no column is hidden.
    """
    numeric = [any(not isinstance(row[column], str) for row in rows) for column in range(len(titles))]
    wide = len(titles) > _MOST_PHONE_COLUMNS

    def cell(name: str, text: str, title: str, number: bool) -> Html:
        long = max(map(len, text.split()), default=0) > _LONG_WORD
        style = ' class="long"' if long else ' class="number"' if number else ""
        return _tag(name, text, attributes=(f' data-title="{escape(printable(title))}"' if wide else "") + style)

    def line(name: str, cells: Sequence[Cell]) -> Html:
        return _tag("tr", *(cell(name, *each) for each in zip(map(_text, cells), titles, numeric, strict=True)))

    head, body = _tag("thead", line("th", titles)), _tag("tbody", *(line("td", row) for row in rows))
    whole = _tag("table", head, body, attributes=' class="wide"' if wide else "")
    return _tag("div", caption and _tag("h3", caption), whole)


def _text(cell: Cell) -> str:
    if isinstance(cell, float):
        return "–" if isnan(cell) else f"{cell:.3f}"
    return str(cell)


def figure(caption: str, *pictures: Picture) -> Html:
    """Pictures side by side at one scale, or below each other where they would get too small."""
    sizes = (f' style="flex:{p.width:.0f} 1 {0.85 * p.width:.0f}px;max-width:{1.3 * p.width:.0f}px"' for p in pictures)
    boxes = (_tag("div", Html(svg(p, caption)), attributes=size) for p, size in zip(pictures, sizes, strict=True))
    return _tag("figure", _tag("figcaption", caption), _tag("div", *boxes))


def chart(caption: str, draw: Callable[[int], Picture], width: int) -> Html:
    """A wide figure, drawn a second time for a phone so that its labels keep their size. `draw` takes the width."""
    desk, phone = figure(caption, draw(width)), figure(caption, draw(_PHONE))
    return _tag("div", _tag("div", desk, attributes=' class="desk"'), _tag("div", phone, attributes=' class="phone"'))


def grid(figures: Iterable[Html], least: int) -> Html:
    """As many columns as fit, each at least so many pixels wide."""
    return _tag("div", *figures, attributes=f' class="grid" style="--least:{least:d}px"')
