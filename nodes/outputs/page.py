"""Building a report: one HTML file with no script, that needs no other file.

Every function takes plain text, which it escapes, or the `Html` that another has made.
"""

from collections.abc import Iterable, Sequence
from html import escape
from math import isnan

from .picture import FAINT, INK, RULE, Picture
from .scene import printable
from .svg import svg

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
.scroll {{ margin: 1em 0; overflow-x: auto; }}
table {{ border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums; overflow-wrap: normal; }}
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
.key {{ margin-right: 1em; white-space: nowrap; display: inline-block; }}
@page {{ margin: 15mm; }}
@media print {{ body {{ padding: 0; zoom: .68; }} .scroll {{ overflow: visible; }}
  ::details-content {{ content-visibility: visible; }} }}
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


def section(heading: str, *parts: str) -> Html:
    return Html(_tag("section", _tag("h2", heading), *parts) + "\n")


def paragraph(*parts: str) -> Html:
    return _tag("p", *parts)


def bullets(lines: Iterable[str]) -> Html:
    return _tag("ul", *(_tag("li", line) for line in lines))


def folded(summary: str, *parts: str, opened: bool = False) -> Html:
    """Something long, which the reader opens with a click."""
    return _tag("details", _tag("summary", summary), *parts, attributes=" open" if opened else "")


def colour_key(colours: dict[str, str]) -> Html:
    """What each colour stands for."""
    dots = {name: _tag("span", "● ", attributes=f' style="color:{escape(colour)}"') for name, colour in colours.items()}
    return paragraph(*(_tag("span", dot, name, attributes=' class="key"') for name, dot in dots.items()))


def table(titles: Sequence[str], rows: Sequence[Sequence[Cell]], caption: str = "") -> Html:
    """Columns with numbers go to the right. A float gets three decimals, and NaN a dash."""
    sides = [' class="number"' * any(not isinstance(row[c], str) for row in rows) for c in range(len(titles))]

    def line(name: str, cells: Sequence[Cell]) -> Html:
        return _tag("tr", *(_tag(name, _text(cell), attributes=side) for cell, side in zip(cells, sides, strict=True)))

    head, body = _tag("thead", line("th", titles)), _tag("tbody", *(line("td", row) for row in rows))
    scrolled = _tag("div", _tag("table", head, body), attributes=' class="scroll"')
    return _tag("div", caption and _tag("h3", caption), scrolled)


def _text(cell: Cell) -> str:
    if isinstance(cell, float):
        return "–" if isnan(cell) else f"{cell:.3f}"
    return str(cell)


def figure(caption: str, *pictures: Picture) -> Html:
    """Pictures side by side at one scale, or below each other where they would get too small."""
    sizes = (f' style="flex:{p.width:.0f} 1 {0.68 * p.width:.0f}px;max-width:{1.3 * p.width:.0f}px"' for p in pictures)
    boxes = (_tag("div", Html(svg(p, caption)), attributes=size) for p, size in zip(pictures, sizes, strict=True))
    return _tag("figure", _tag("figcaption", caption), _tag("div", *boxes))


def grid(figures: Iterable[Html], least: int) -> Html:
    """As many columns as fit, each at least so many pixels wide."""
    return _tag("div", *figures, attributes=f' class="grid" style="--least:{least:d}px"')
