"""Paint a take's overview for a paper: key poses, the origin over time, and the Shapley heat map."""

from typing import Any, BinaryIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator

from ...runtime.blocks import Layout
from ..body.skeleton import REGION_OF
from . import scene
from .abridging import Cuts, mark_cuts, time_title, true_time
from .course import BAR, BONE_GREY, BONE_LINE, HOLLOW, strip_height, strip_rows
from .overview import BINS, KEY_POSES, KeyPose, Overview, Summary
from .paper import DPI, FAINT, WIDTH, save_figure
from .picture import shortened

# The page, in inches.
_LEFT, _RIGHT = 1.05, 6.5
_TITLE, _POSES, _CAPTIONS, _LEADERS, _GAP, _FOOT = 0.4, 1.3, 0.44, 0.22, 0.3, 0.42
_ROW, _SHORTEST_PANEL, _TALLEST_PANEL = 0.105, 1.0, 4.2
_SMALLEST_FONT = 4.5
_KEY_INK = scene.REGION_COLOURS["trunk"]


def draw_origin_figure(overview: Overview, title: str, file: BinaryIO, format: str, cuts: Cuts = ()) -> None:
    """Write the figure to a binary file as "png", "svg" or "pdf". The same input gives the same bytes."""
    save_figure(lambda: _figure(overview, title, cuts), file, format)


def _figure(overview: Overview, title: str, cuts: Cuts) -> Figure:
    summary, layout = overview.summary(), overview.layout
    panel = float(np.clip(_ROW * len(layout.names), _SHORTEST_PANEL, _TALLEST_PANEL))
    strip = panel * strip_rows(layout) / len(layout.names)
    top = _FOOT + 2 * panel + strip + _GAP
    height = top + _LEADERS + _CAPTIONS + _POSES + _TITLE
    figure = Figure(figsize=(WIDTH, height), dpi=DPI)

    def axes(left: float, bottom: float, right: float, tall: float) -> Axes:
        return figure.add_axes((left / WIDTH, bottom / height, (right - left) / WIDTH, tall / height))

    timeline, heat = axes(_LEFT, top - panel - strip, _RIGHT, panel + strip), axes(_LEFT, _FOOT, _RIGHT, panel)
    _text(figure, WIDTH / 2, height - 0.22, shortened(title, 76), size=10, weight="bold", ha="center")
    _draw_poses(figure, summary, layout, top, cuts)
    _draw_timeline(timeline, summary, layout)
    _draw_heat(heat, axes(_RIGHT + 0.08, _FOOT, _RIGHT + 0.18, panel), summary, layout)
    for panel_axes, bottom in ((timeline, top - panel), (heat, _FOOT)):
        _draw_rows(figure, summary, layout, bottom, panel)
        panel_axes.set_yticks([])
        panel_axes.set_xlim(*_period(summary))
        mark_cuts(panel_axes, cuts)
    timeline.set_xticks([])
    _name_regions(figure, layout, top, panel)
    _text(figure, _LEFT - 0.05, top - panel - strip / 2, "certainty", size=6.5, ha="right")
    sure = top - panel * strip_height(scene.SURE, layout) / len(layout.names)
    _text(figure, _RIGHT + 0.04, sure, f"{scene.SURE}", size=6.5)
    _draw_key(figure, _FOOT + panel + 0.6 * _GAP)
    unit = f" ({overview.unit})" if overview.unit else ""
    _text(figure, WIDTH - 0.1, _FOOT + panel / 2, f"Shapley value{unit}", rotation=90, ha="center")
    _text(figure, WIDTH - 0.1, top - panel / 2, "Origin of movement", rotation=90, ha="center")
    _text(figure, (_LEFT + _RIGHT) / 2, 0.12, time_title(cuts), ha="center")
    return figure


def _text(figure: Figure, x: float, y: float, text: str, **style: Any) -> None:
    figure.text(x, y, text, transform=figure.dpi_scale_trans, va="center", **style)


def _period(summary: Summary) -> tuple[float, float]:
    start, end = float(summary.edges[0]), float(summary.edges[-1])
    return start, end if end > start else start + 1


def _draw_poses(figure: Figure, summary: Summary, layout: Layout, top: float, cuts: Cuts) -> None:
    """The key poses at one scale, each with a caption and a line down to its time."""
    poses, floor = summary.key_poses, top + _LEADERS + _CAPTIONS
    if not poses:
        _text(figure, (_LEFT + _RIGHT) / 2, floor + _POSES / 2, "No pose to show", color=FAINT, ha="center")
        return
    left, right = _LEFT - 0.55, _RIGHT + 0.45
    middles = left + (right - left) * (np.arange(len(poses)) + 0.5) / len(poses)
    room = (0.9 * (right - left) / max(len(poses), KEY_POSES // 2), _POSES - 0.05)
    points = scene.line_up([pose.positions for pose in poses], layout, room)
    points += np.column_stack([middles, np.full(len(poses), floor)])[:, None]
    colours, links = np.array(scene.joint_colours(layout)), layout.link_array
    bones = points[:, links].reshape(-1, 2, 2)
    _lines(figure, bones, colors=np.tile(colours[links[:, 1]], len(poses)), linewidths=1.4, capstyle="round")
    _dots(figure, points.reshape(-1, 2), np.tile(colours, len(poses)), 2.6 if len(colours) <= 32 else 1.8)
    if "head" in layout.names:
        _dots(figure, points[:, layout.names.index("head")], scene.REGION_COLOURS["trunk"], 7.5)
    leaders = []
    for pose, at, middle in zip(poses, points, middles, strict=True):
        if pose.joint >= 0:
            _draw_origin(figure, pose, at)
        name, colour = (layout.names[pose.joint], scene.ORIGIN_RED) if pose.joint >= 0 else ("no origin", FAINT)
        _text(figure, middle, floor - 0.13, shortened(name, 18), color=colour, ha="center")
        if pose.joint >= 0:
            verdict = "sure" if pose.certainty >= scene.SURE else "unsure"
            _text(figure, middle, floor - 0.25, f"{verdict} ({scene.certainty_text(pose.certainty)})", ha="center")
        _text(figure, middle, floor - 0.37, f"{true_time(pose.time, cuts):.2f} s", ha="center")
        x = np.interp(pose.time, _period(summary), (_LEFT, _RIGHT))
        leaders.append([(middle, top + _LEADERS), (middle, top + _LEADERS - 0.03), (x, top + 0.04), (x, top)])
    _lines(figure, leaders, colors=FAINT, linewidths=0.5)


def _draw_origin(figure: Figure, pose: KeyPose, points: np.ndarray) -> None:
    """A disc on a thick bone or, if it is unsure, a ring on a hollow one."""
    origin, unsure = points[[pose.joint]], pose.certainty < scene.SURE
    bone = [points[[pose.joint, pose.bone_end]]] if pose.bone_end >= 0 else []
    _lines(figure, bone, colors=scene.ORIGIN_RED, linewidths=3, capstyle="round")
    _lines(figure, bone if unsure else [], colors="white", linewidths=1.6, capstyle="round")
    _dots(figure, origin, "white", 8.5)
    _dots(figure, origin, scene.ORIGIN_RED, 7)
    if unsure:
        _dots(figure, origin, "white", 4.6)


def _lines(figure: Figure, lines: Any, **style: Any) -> None:
    figure.add_artist(LineCollection(lines, transform=figure.dpi_scale_trans, zorder=1, **style))


def _dots(figure: Figure, points: np.ndarray, colours: Any, size: float) -> None:
    """Discs at points given in inches, with a diameter in typographic points."""
    discs = [Path.circle(point, size / 144) for point in points]
    figure.add_artist(PathCollection(discs, facecolors=colours, linewidths=0, transform=figure.dpi_scale_trans))


def _draw_timeline(axes: Axes, summary: Summary, layout: Layout) -> None:
    """A row for each joint, the certainty below them, and a mark at each key pose."""
    order, bars, fills = scene.display_order(layout), [], []
    for colour, boxes in summary.boxes(layout):
        start, end, top, bottom = boxes.T
        corners = np.array([(start, top), (end, top), (end, bottom), (start, bottom)]).transpose(2, 0, 1)
        bars.append(Path.make_compound_path_from_polys(corners))
        fills.append(colour)
    # Snapping to pixels would drop the narrow bars of a long take.
    axes.add_collection(PathCollection(bars, facecolors=fills, linewidths=0, snap=False), autolim=False)
    axes.set_ylim(len(order) + strip_rows(layout), 0)
    axes.axhline(len(order), color="black", linewidth=0.4)
    axes.axhline(float(strip_height(scene.SURE, layout)), color="black", linewidth=0.4, linestyle=":")
    marked = [(pose.time, order.index(pose.joint) + 0.5) for pose in summary.key_poses if pose.joint >= 0]
    drops = [[(time, 0), (time, row)] for time, row in marked]
    axes.add_collection(LineCollection(drops, colors=FAINT, linewidths=0.5, linestyles=":"), autolim=False)
    axes.plot(*np.reshape(marked, (-1, 2)).T, "o", color=scene.ORIGIN_RED, ms=4, mec="white", mew=0.5, clip_on=False)
    if not summary.shares.any():
        axes.text(0.5, 0.5, "No origin found", color=FAINT, ha="center", va="center", transform=axes.transAxes)


def _draw_key(figure: Figure, y: float) -> None:
    entries = (
        (f"sure: mean certainty {scene.SURE} or more", [(_KEY_INK, BAR)]),
        ("unsure", [(_KEY_INK, BAR), (scene.paled(_KEY_INK), HOLLOW)]),
        ("other end of the leading bone", [(BONE_GREY, BONE_LINE)]),
    )
    for x, (meaning, layers) in zip(_LEFT + np.array([0, 2.3, 3.4]), entries, strict=True):
        for colour, thickness in layers:
            _lines(figure, [[(x, y), (x + 0.25, y)]], colors=colour, linewidths=72 * _ROW * thickness, capstyle="butt")
        _text(figure, x + 0.3, y, meaning, size=6.5)


def _name_regions(figure: Figure, layout: Layout, top: float, height: float) -> None:
    regions = np.array(scene.regions(layout))[scene.display_order(layout)]
    if REGION_OF.keys() >= set(layout.names):
        for region in dict.fromkeys(regions.tolist()):
            middle = (np.flatnonzero(regions == region).mean() + 0.5) / len(regions)
            _text(figure, _RIGHT + 0.04, top - height * middle, region, size=6.5)


def _draw_heat(axes: Axes, bar: Axes, summary: Summary, layout: Layout) -> None:
    order, limit = scene.display_order(layout), scene.heat_limit(summary.heat)
    palette = ListedColormap(scene.HEAT_COLOURS / 255).with_extremes(bad=scene.MISSING_GREY)
    pixels = palette(summary.even_heat(BINS)[:, order].T / limit, bytes=True)
    axes.imshow(pixels, extent=(*_period(summary), len(order) - 0.5, -0.5), aspect="auto", interpolation="none")
    bar.imshow(scene.HEAT_COLOURS[::-1, None], extent=(0, 1, 0, limit), aspect="auto", interpolation="none")
    bar.set_xticks([])
    bar.yaxis.tick_right()
    bar.yaxis.set_major_locator(MaxNLocator(4))
    bar.tick_params(length=2, pad=1.5)


def _draw_rows(figure: Figure, summary: Summary, layout: Layout, bottom: float, height: float) -> None:
    """The joints' names, as plain text because ticks are slow and faint if never seen, and a rule between limbs."""
    order, regions = scene.display_order(layout), scene.regions(layout)
    pitch = height / len(order)
    every = int(np.ceil(_SMALLEST_FONT / (72 * pitch)))
    size = min(6.5, 72 * pitch * every)
    for row in range(0, len(order), every):
        name, ink = shortened(layout.names[order[row]], 18), "black" if summary.seen[order[row]] else FAINT
        _text(figure, _LEFT - 0.05, bottom + height - (row + 0.5) * pitch, name, size=size, color=ink, ha="right")
    breaks = [row for row in range(1, len(order)) if regions[order[row]] != regions[order[row - 1]]]
    rules = [[(_LEFT, y), (_RIGHT, y)] for y in bottom + height - pitch * np.array(breaks)]
    _lines(figure, rules, colors="#bfbfbf", linewidths=0.4)
