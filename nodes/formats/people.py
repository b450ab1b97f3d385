"""Finding the bodies among a recording's points, and which points are each performer's."""

from collections.abc import Sequence

import numpy as np

from ...runtime.blocks import Layout, Recording
from ..body import human
from ..body.hierarchy import body_from_hierarchy
from ..body.rigs import Body, find_bodies, plain
from ..body.skeleton import BODY20

SMALLEST_BODY, _HALF_BODY = 10, 6


def bodies_in(layout: Layout, sample: np.ndarray, recording: Recording) -> tuple[Layout, list[Body]]:
    """The whole bodies or, for want of any, the halves."""
    found = find_bodies(layout.names)
    whole = [body for body in found if not body.lacking]
    for partial in found:
        if whole and partial.lacking and len(partial.members) >= SMALLEST_BODY:
            name, lacking = _written_prefix(layout.names, partial), ", ".join(partial.lacking)
            recording.note(f"The performer '{name}' is left out, for lack of points for {lacking}.")
    if not whole and (body := body_from_hierarchy(layout, sample)):
        return Layout(layout.names, layout.links, body.rig, tuple(body.members.items())), [body]
    bodies = whole or [body for body in found if len(body.members) >= _HALF_BODY]
    return BODY20 if layout.names == BODY20.names else layout, bodies


def best_seen(bodies: list[Body], sample: np.ndarray) -> np.ndarray | None:
    """The joints of the body that these frames show most of."""
    seen = (joints for body in bodies if human.size(joints := body.seen_in(sample).joints(sample)) > 0)
    return max(seen, key=lambda joints: np.isfinite(joints).sum(), default=None)


def _written_prefix(names: Sequence[str], body: Body) -> str:
    name = names[min(map(min, body.members.values()))]
    return next(name[:cut] for cut in range(len(name) + 1) if plain(name[:cut]) == body.prefix) or "unnamed"


def performers_points(names: Sequence[str], bodies: list[Body]) -> dict[str, list[int] | None]:
    """Each performer's points, told apart by the prefix of their names. A lone performer has no name and all points."""
    groups: dict[str, list[int] | None] = {}
    if len(bodies) > 1:
        by_prefix = {body.prefix: body for body in sorted(bodies, key=lambda body: -len(body.prefix))}
        # A body's own points come first: `Michel:LeftHip` also starts with the letters of `Michelle`.
        own = {point: body.prefix for body in bodies for points in body.members.values() for point in points}
        owners = [
            own.get(point, next((prefix for prefix in by_prefix if plain(name).startswith(prefix)), None))
            for point, name in enumerate(names)
        ]
        for prefix in dict.fromkeys(owner for owner in owners if owner is not None):
            groups[_written_prefix(names, by_prefix[prefix])] = [p for p, owner in enumerate(owners) if owner == prefix]
    elif not bodies:
        subjects = [name.rpartition(":")[0] for name in names]
        for subject in dict.fromkeys(subjects):
            if subject and subjects.count(subject) >= SMALLEST_BODY:
                groups[subject] = [point for point, other in enumerate(subjects) if other == subject]
    return groups if len(groups) > 1 else {"": None}
