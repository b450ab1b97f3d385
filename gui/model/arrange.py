"""Automatic layout: layers from left to right with few crossings, wrapped into rows to suit the view."""

from collections.abc import Collection, Mapping
from math import ceil
from statistics import fmean

from ...runtime.edits import Point, move
from ...runtime.flow import Graph
from ...runtime.patch import Patch
from ...runtime.plan import Plan

NODE_WIDTH = 140
NODE_HEIGHT = 70
"""Taken for a node whose height is not given."""
COLUMN = NODE_WIDTH + 40
GAP = 16
ROW_GAP = 36
VIEW = (950.0, 330.0)


def arranged(plan: Plan, heights: Mapping[str, float] | None = None, view: Point = VIEW) -> Patch:
    """The patch with every node placed anew, to be as large as can be in a view of this size. Notes go below."""
    patch = plan.patch
    places = _places(_layers(plan.graph, patch.nodes), heights or {}, view)
    below = _bottom(places, heights or {}) + ROW_GAP
    return move(patch, places, {index: (index * 1.25 * COLUMN, below) for index in range(len(patch.notes))})


def shown_places(plan: Plan, heights: Mapping[str, float]) -> dict[str, Point]:
    """Where each node is drawn. Those with no place of their own are laid out below the others."""
    placed = {name: entry.at for name, entry in plan.patch.nodes.items() if entry.at}
    unplaced = [name for name in plan.patch.nodes if name not in placed]
    left = min((x for x, _ in placed.values()), default=0)
    top = _bottom(placed, heights) + ROW_GAP if placed else 0
    found = _places(_layers(plan.graph, unplaced), heights, VIEW)
    return placed | {name: (left + x, top + y) for name, (x, y) in found.items()}


def _bottom(places: Mapping[str, Point], heights: Mapping[str, float]) -> float:
    return max((y + heights.get(name, NODE_HEIGHT) for name, (_, y) in places.items()), default=0)


def _places(layers: list[list[str]], heights: Mapping[str, float], view: Point) -> dict[str, Point]:
    if not layers:
        return {}
    tall = [sum(heights.get(name, NODE_HEIGHT) + GAP for name in layer) - GAP for layer in layers]

    def zoom(columns: int) -> float:
        height = sum(max(tall[start : start + columns]) + ROW_GAP for start in range(0, len(tall), columns)) - ROW_GAP
        return min(1, view[0] / (columns * COLUMN), view[1] / height)

    # Of equally legible choices, the one with the fewest rows wins.
    choices = sorted({ceil(len(layers) / rows) for rows in range(1, len(layers) + 1)}, reverse=True)
    columns = max(choices, key=zoom)
    places, top = {}, 0.0
    for start in range(0, len(layers), columns):
        row_height = max(tall[start : start + columns])
        for column, layer in enumerate(layers[start : start + columns]):
            y = top + (row_height - tall[start + column]) / 2
            for name in layer:
                places[name] = (float(column * COLUMN), float(round(y)))
                y += heights.get(name, NODE_HEIGHT) + GAP
        top += row_height + ROW_GAP
    return places


def _layers(graph: Graph, names: Collection[str]) -> list[list[str]]:
    depth = graph.depths(names)
    before = {name: [other for other in graph.neighbours(name, backwards=True) if other in depth] for name in names}
    after = {name: [other for other in graph.neighbours(name) if other in depth] for name in names}
    for name in depth:
        if after[name] and not before[name]:  # A source sits just before the first node that it feeds.
            depth[name] = max(0, min(depth[other] for other in after[name]) - 1)
    layers = [[name for name in names if depth[name] == level] for level in sorted(set(depth.values()))]
    rank = {name: index - len(layer) / 2 for layer in layers for index, name in enumerate(layer)}
    for sweep, neighbours in [(layers, before), (layers[::-1], after)] * 2 + [(layers, before)]:
        for layer in sweep:
            layer.sort(key=lambda name: fmean(rank[other] for other in neighbours[name] or [name]))
            rank.update({name: index - len(layer) / 2 for index, name in enumerate(layer)})
    return layers
