"""The parts of a page that show a Granger graph."""

from collections.abc import Iterable, Sequence

import numpy as np

from ...runtime.blocks import Layout
from . import page
from .graph_view import MOST_ARROWS, Circle, arrow_count, body_picture


def graph_figure(
    caption: str, strength: np.ndarray, names: Sequence[str], pose: np.ndarray | None, body: Layout, size: int = 340
) -> page.Html:
    """A graph as a circle and, given a pose, on the body."""
    pictures = [Circle(names, size, size).picture(strength)]
    if pose is not None:
        pictures.append(body_picture(strength, names, pose, body, 0.6 * size, size))
    return page.figure(f"{caption}: {arrow_count(strength, MOST_ARROWS)}", *pictures)


def clearest(poses: Iterable[np.ndarray]) -> np.ndarray:
    """The most complete pose, with the limbs most spread out."""

    def clarity(pose: np.ndarray) -> tuple[int, float]:
        seen = pose[np.isfinite(pose).all(axis=1)]
        return len(seen), round(float(seen.var(axis=0).sum()), 6) if len(seen) else 0.0

    return max(poses, key=clarity)
