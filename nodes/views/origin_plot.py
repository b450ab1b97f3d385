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
from . import scene
from .abridging import Cuts, mark_cuts, time_title, true_time
from .overview import BINS, KEY_POSES, Overview, Summary
from .paper import DPI, FAINT, WIDTH, save_figure
from .picture import shortened

# The page, in inches.
_LEFT, _RIGHT = 1.05, 6.5
_TITLE, _POSES, _CAPTIONS, _LEADERS, _GAP, _FOOT = 0.4, 1.3, 0.32, 0.22, 0.14, 0.42
_ROW, _SHORTEST_PANEL, _TALLEST_PANEL = 0.105, 1.0, 4.2
_SMALLEST_FONT = 4.5


def draw_origin_figure(overview: Overview, title: str, file: BinaryIO, format: str, cuts: Cuts = ()) -> None:
    """Write the figure to a binary file as "png", "svg" or "pdf". The same input gives the same bytes."""
    save_figure(lambda: _figure(overview, title, cuts), file, format)


def _figure(overview: Overview, title: str, cuts: Cuts) -> Figure:
    summary, layout = overview.summary(), overview.layout
    panel = float(np.clip(_ROW * len(layout.names), _SHORTEST_PANEL, _TALLEST_PANEL))
    top = _FOOT + 2 * panel + _GAP
    height = top + _LEADERS + _CAPTIONS + _POSES + _TITLE
    figure = Figure(figsize=(WIDTH, height), dpi=DPI)

    def axes(left: float, bottom: float, right: float, tall: float) -> Axes:
        return figure.add_axes((left / WIDTH, bottom / height, (right - left) / WIDTH, tall / height))

    timeline, heat = axes(_LEFT, top - panel, _RIGHT, panel), axes(_LEFT, _FOOT, _RIGHT, panel)
    _text(figure, WIDTH / 2, height - 0.22, shortened(title, 76), size=10, weight="bold", ha="center")
    _draw_poses(figure, summary, layout, top, cuts)
    _draw_timeline(timeline, summary, layout)
    _draw_heat(heat, axes(_RIGHT + 0.08, _FOOT, _RIGHT + 0.18, panel), summary, layout)
    for panel_axes, bottom in ((timeline, top - panel), (heat, _FOOT)):
        _draw_rows(figure, panel_axes, layout, bottom, panel)
        panel_axes.set_xlim(*_period(summary))
        mark_cuts(panel_axes, cuts)
    timeline.set_xticks([])
    unit = f" ({overview.unit})" if overview.unit else ""
    _text(figure, WIDTH - 0.1, _FOOT + panel / 2, f"Shapley value{unit}", rotation=90, ha="center")
    _text(figure, _RIGHT + 0.13, top - panel / 2, "Origin of movement", rotation=90, ha="center")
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
    origins = np.reshape([at[pose.joint] for at, pose in zip(points, poses, strict=True) if pose.joint >= 0], (-1, 2))
    _dots(figure, origins, "white", 8)
    _dots(figure, origins, scene.ORIGIN_RED, 6.5)
    leaders = []
    for pose, middle in zip(poses, middles, strict=True):
        name, colour = (layout.names[pose.joint], scene.ORIGIN_RED) if pose.joint >= 0 else ("no origin", FAINT)
        _text(figure, middle, floor - 0.13, shortened(name, 18), color=colour, ha="center")
        _text(figure, middle, floor - 0.25, f"{true_time(pose.time, cuts):.2f} s", ha="center")
        x = np.interp(pose.time, _period(summary), (_LEFT, _RIGHT))
        leaders.append([(middle, top + _LEADERS), (middle, top + _LEADERS - 0.03), (x, top + 0.04), (x, top)])
    _lines(figure, leaders, colors=FAINT, linewidths=0.5)


def _lines(figure: Figure, lines: Any, **style: Any) -> None:
    figure.add_artist(LineCollection(lines, transform=figure.dpi_scale_trans, zorder=1, **style))


def _dots(figure: Figure, points: np.ndarray, colours: Any, size: float) -> None:
    """Discs at points given in inches, with a diameter in typographic points."""
    discs = [Path.circle(point, size / 144) for point in points]
    figure.add_artist(PathCollection(discs, facecolors=colours, linewidths=0, transform=figure.dpi_scale_trans))


def _draw_timeline(axes: Axes, summary: Summary, layout: Layout) -> None:
    """A row for each joint, with a bar as thick as its share of the frames."""
    order, colours = scene.display_order(layout), scene.joint_colours(layout)
    bars = []
    for row, joint in enumerate(order):
        start, end, share = summary.spans(joint).T
        low, high = row - 0.4 * share, row + 0.4 * share
        corners = np.array([(start, low), (end, low), (end, high), (start, high)]).transpose(2, 0, 1)
        bars.append(Path.make_compound_path_from_polys(corners))
    fills = [colours[joint] for joint in order]
    # Snapping to pixels would drop the narrow bars of a long take.
    axes.add_collection(PathCollection(bars, facecolors=fills, linewidths=0, snap=False), autolim=False)
    marked = [(pose.time, order.index(pose.joint)) for pose in summary.key_poses if pose.joint >= 0]
    drops = [[(time, -0.5), (time, row)] for time, row in marked]
    axes.add_collection(LineCollection(drops, colors=FAINT, linewidths=0.5, linestyles=":"), autolim=False)
    axes.plot(*np.reshape(marked, (-1, 2)).T, "o", color=scene.ORIGIN_RED, ms=4, mec="white", mew=0.5, clip_on=False)
    if not summary.shares.any():
        axes.text(0.5, 0.5, "No origin found", color=FAINT, ha="center", va="center", transform=axes.transAxes)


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


def _draw_rows(figure: Figure, axes: Axes, layout: Layout, bottom: float, height: float) -> None:
    """The joints' names, as plain text because ticks are slow, and a rule between limbs."""
    order, regions = scene.display_order(layout), scene.regions(layout)
    axes.set_ylim(len(order) - 0.5, -0.5)
    axes.set_yticks([])
    pitch = height / len(order)
    every = int(np.ceil(_SMALLEST_FONT / (72 * pitch)))
    size = min(6.5, 72 * pitch * every)
    for row in range(0, len(order), every):
        name = shortened(layout.names[order[row]], 18)
        _text(figure, _LEFT - 0.05, bottom + height - (row + 0.5) * pitch, name, size=size, ha="right")
    breaks = [row for row in range(1, len(order)) if regions[order[row]] != regions[order[row - 1]]]
    rules = [[(_LEFT, y), (_RIGHT, y)] for y in bottom + height - pitch * np.array(breaks)]
    _lines(figure, rules, colors="#bfbfbf", linewidths=0.4)
