"""The parts of a page that show a Granger graph."""

from collections.abc import Iterable, Sequence

import numpy as np

from ...runtime.blocks import Layout
from . import page, scene
from .graph_view import MOST_ARROWS, MOST_BODY_ARROWS, Circle, arrow_count, body_picture, ranked


def how_to_read() -> list[page.Html]:
    about = (
        "An arrow from one joint to another means that the first one's recent past helps to predict where the second "
        "goes next. That is called Granger causality. It shows what comes first, and does not prove that one joint "
        "moves the other. An arrow has the colour of the limb that it leaves, and is wider the stronger it is within "
        f"its own picture. Where there are too many, the circle shows {MOST_ARROWS} and the body {MOST_BODY_ARROWS}: "
        "half are the strongest within a limb, and half the strongest between limbs."
    )
    return [page.paragraph(about), page.colour_key(scene.REGION_COLOURS)]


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


def strongest_table(strength: np.ndarray, names: Sequence[str]) -> str:
    edges = ranked(strength)[:8]
    rows: list[list[page.Cell]] = [[names[one], names[other], float(strength[one, other])] for one, other in edges]
    return page.table(["Drives", "Follows", "Strength"], rows, "The strongest arrows") if rows else ""
