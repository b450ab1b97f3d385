"""What a view of a Granger graph shows: arrows between joints on a circle, or on a body."""

import re
from collections.abc import Iterator, Sequence
from math import degrees
from typing import NamedTuple

import numpy as np

from ...runtime.blocks import Layout
from ...runtime.wording import counted
from . import scene
from .picture import FAINT, GOLDEN, INK, RULE, Arrow, Disc, Line, Picture, Shape, Text, fitted, only_text, text_room
from .scene import limb_of

MOST_ARROWS = 40
MOST_BODY_ARROWS = 20
PALE_BONE = "#c9ced6"
_AROUND = ("left leg", "right leg", "trunk", "left arm", "right arm")
"""Anticlockwise from three o'clock, as in Figure 1 of Balazia et al."""


def limb_colours(names: Sequence[str]) -> list[str]:
    return [scene.REGION_COLOURS[limb_of(name)] for name in names]


def limb_order(names: Sequence[str], limbs: Sequence[str] = tuple(scene.REGION_COLOURS)) -> list[int]:
    return sorted(range(len(names)), key=lambda joint: limbs.index(limb_of(names[joint])))


def ranked(strength: np.ndarray) -> np.ndarray:
    """A graph's edges as (edges, 2) sources and targets, strongest first."""
    edges = np.argwhere(strength > 0)
    # Ties, as in a graph of 0 and 1, are broken in a way that favours no limb.
    scatter = edges @ (len(strength), 1) * GOLDEN % 1
    return edges[np.lexsort((scatter, -strength[strength > 0].round(9)))]


def drawn_edges(strength: np.ndarray, names: Sequence[str], most: int, joint: int = -1) -> np.ndarray:
    """The edges to draw, weakest first: of all joints, or to and from one.

    Neighbours within a limb move almost as one, and would take every place. So the strongest edges within limbs and
    the strongest between them take turns.
    """
    edges, limbs = ranked(strength), np.array([limb_of(name) for name in names])
    edges = edges if joint < 0 else edges[(edges == joint).any(axis=1)]
    within = limbs[edges[:, 0]] == limbs[edges[:, 1]]
    turns = np.where(within, within.cumsum(), (~within).cumsum())
    return edges[np.sort(turns.argsort(kind="stable")[:most])[::-1]]


def arrow_count(strength: np.ndarray, most: int) -> str:
    """How much of a graph is drawn, in words."""
    count = int(np.count_nonzero(strength > 0))
    return f"{most} of {count} arrows" if count > most else counted(count, "arrow")


def span_text(span: np.ndarray) -> str:
    return f"{span[0]:.2f} to {span[1]:.2f} s"


class Web(NamedTuple):
    """Joints placed in a picture, between which arrows can be drawn."""

    names: Sequence[str]
    points: np.ndarray
    """(joints, 2), NaN for a joint that cannot be shown."""
    scale: float
    """The width of the strongest arrow."""
    hub: np.ndarray | None = None
    """A point towards which arrows bend. Without one they bend to their own left."""

    def arrows(self, strength: np.ndarray, most: int, joint: int = -1) -> list[Shape]:
        """Each has the colour of the limb that drives, and is wider and darker the stronger it is."""
        seen = np.isfinite(self.points[:, 0])
        sources, targets = drawn_edges(strength * seen * seen[:, None], self.names, most, joint).T
        start, end = self.points[sources], self.points[targets]
        # Bending to one side keeps an arrow apart from the one that comes back.
        middle, aside = (start + end) / 2, (end - start)[:, ::-1] * (1, -1)
        control = middle + (0.22 if self.hub is None else 0.04) * aside
        if self.hub is None:
            control += 2.5 * self.scale * _unit(aside)
        else:
            reach = np.linalg.norm(end - start, axis=1) / np.linalg.norm(start - self.hub, axis=1)
            control += (self.hub - middle) * np.minimum(0.3 + 0.4 * reach, 0.8)[:, None]
        share = (strength[sources, targets] / (strength[strength > 0].max(initial=0) or 1))[:, None]
        widths, along = self.scale * (0.2 + 0.8 * share), _unit(end - control)
        tip, length = end - 1.2 * self.scale * along, 1.7 * self.scale + 1.8 * widths
        base, wing = tip - length * along, 0.42 * length * along[:, ::-1] * (1, -1)
        curves, heads = np.stack([start, control, base], 1), np.stack([tip, base + wing, base - wing], 1)
        colours, opacities = limb_colours(self.names), 0.45 + 0.45 * share
        columns = curves, heads, sources, widths[:, 0], opacities[:, 0]
        return [
            Arrow(curve, head, colours[source], width, opacity)
            for curve, head, source, width, opacity in zip(*(column.tolist() for column in columns), strict=True)
        ]

    def discs(self) -> list[Shape]:
        placed = zip(self.points.tolist(), limb_colours(self.names), strict=True)
        return [Disc(x, y, 1.1 * self.scale, colour) for (x, y), colour in placed if np.isfinite(x)]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


class Circle:
    """The joints on a circle, limb by limb, with their names around it."""

    def __init__(self, names: Sequence[str], width: float, height: float) -> None:
        self._size, order = (width, height), limb_order(names, _AROUND)
        limbs = np.array([_AROUND.index(limb_of(names[joint])) for joint in order])
        places = np.arange(len(names)) + 0.8 * np.cumsum(np.diff(limbs, prepend=limbs[:1]) > 0) + 0.9
        self._angles = np.empty(len(names))
        self._angles[order] = 2 * np.pi * places / (places[-1] + 0.9)
        half = min(width, height) / 2
        self._text = float(np.clip(round(min(half / 15, 3.6 * half / len(names))), 7, 12))
        roomy = 3.6 * half / len(names) > 2.3 * self._text
        self._lines = [re.split("[-_ ]", name, maxsplit=1) if roomy else [name] for name in names]
        longest = max(text_room(line or " ", 1) for lines in self._lines for line in lines)
        self._text = min(self._text, max(8, 0.45 * half // longest))
        self._room = min(longest * self._text, 0.45 * half)
        scale = float(np.clip(half / 55, 2, 5))
        self._hub, self._radius = np.array([width, height]) / 2, max(half - self._room - 2 * scale - 3, 1)
        self._outwards = np.column_stack([np.cos(self._angles), -np.sin(self._angles)])
        self.web = Web(names, self._hub + self._radius * self._outwards, scale, self._hub)

    def joint_at(self, x: float, y: float) -> int:
        """The joint whose dot or name is under a pointer, or −1."""
        offset = np.array([x, y]) - self._hub
        near = -12 <= np.hypot(*offset) - self._radius <= self._room + 12
        return int((self._outwards @ offset).argmax()) if near else -1

    def picture(self, strength: np.ndarray, joint: int = -1) -> Picture:
        """A graph's strongest edges, or those of one joint."""
        web = self.web
        shapes = [*web.arrows(strength, MOST_ARROWS, joint), *web.discs()]
        linked = np.ones(len(strength), bool) if joint < 0 else strength[joint] + strength[:, joint] > 0
        for number in range(len(strength)):
            shapes += self._name(number, INK if number == joint else FAINT if linked[number] else RULE)
        return Picture(*self._size, shapes)

    def _name(self, joint: int, colour: str) -> Iterator[Text]:
        """A name that points away from the circle, and is never upside down."""
        (x, y), (across, down) = self.web.points[joint].tolist(), self._outwards[joint].tolist()
        gap, lines, size, flipped = 2 * self.web.scale + 1, self._lines[joint], self._text, across < 0
        angle = 180 * flipped - degrees(self._angles[joint])
        for number, line in enumerate(lines):
            drop = (number - (len(lines) - 1) / 2) * size * (-1 if flipped else 1)
            place = x + gap * across - drop * down, y + gap * down + drop * across
            yield Text(*place, fitted(line, size, self._room), size, colour, "end" if flipped else "start", angle)


def body_web(names: Sequence[str], body: Sequence[str], points: np.ndarray, scale: float) -> Web:
    """A graph's joints among the points of a body, which may have more of them or fewer."""
    rows = [body.index(name) if name in body else -1 for name in names]
    return Web(names, np.vstack([points, [np.nan, np.nan]])[rows], scale)


def body_picture(
    strength: np.ndarray, names: Sequence[str], pose: np.ndarray, layout: Layout, width: float, height: float
) -> Picture:
    """A graph's strongest edges on a pose (points, 3) of this layout, seen from the front and a little aside."""
    seen = np.isfinite(pose).all(axis=1)
    if not seen.any():
        return only_text("No pose", width, height)
    flat = scene.project(np.where(seen[:, None], pose, np.nan), _front(pose[seen], np.array(layout.names)[seen]), 8.0)
    low, high = flat[seen].min(axis=0), flat[seen].max(axis=0)
    zoom = (np.array([0.8 * width, 0.84 * height]) / np.maximum(high - low, 1e-9)).min()
    points = (flat - (low + high) / 2) * (zoom, -zoom) + (width / 2, height / 2)
    web = body_web(names, layout.names, points, max(2.2, height / 130))
    bones = points[layout.link_array[seen[layout.link_array].all(axis=1)]].tolist()
    shapes: list[Shape] = [Line(bone, PALE_BONE, 1.2 * web.scale) for bone in bones]
    shapes += [Disc(x, y, 0.6 * web.scale, PALE_BONE) for x, y in points[seen].tolist()]
    return Picture(width, height, [*shapes, *web.discs(), *web.arrows(strength, MOST_BODY_ARROWS)])


def _front(pose: np.ndarray, names: np.ndarray) -> float:
    """An azimuth from the front and to the body's right, so that a stride with the left foot opens out."""
    limbs = np.array([limb_of(name) for name in names])
    left, right = (pose[limbs == f"{side} arm"][:2] for side in ("left", "right"))
    if not len(left) or not len(right):
        return scene.facing(pose, Layout(tuple(names)))
    x, _, z = left.mean(axis=0) - right.mean(axis=0)
    return float(np.degrees(np.arctan2(-z, x))) - 20.0
