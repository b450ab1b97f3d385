"""Finding a body in a cloud of unnamed points, by its proportions and by which distances stay fixed.

Lengths are shares of the body's height. A beam search gives each of the main joints one point.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from ..signal.missing import gaps_allowed
from .skeleton import SIDES

_FRAMES, _MOST_POINTS, _BEAM = 120, 200, 1500
_SHORTEST_BODY = 0.7
_WORST_FIT = 100.0
_OTHER_UP = 30.0
"""How much better a body must fit to be believed, if its up is not Y."""
_UNSEEN = 9.0
"""A length that fits nothing."""
_LIMBS = ("shoulder", "hip", "knee", "ankle", "elbow", "wrist")
_SLOTS = ("head", *(f"{side}_{joint}" for joint in _LIMBS for side in SIDES))
# Each is a usual value and its tolerance.
_HEIGHTS = {
    "head": (0.95, 0.04),
    "shoulder": (0.83, 0.04),
    "hip": (0.54, 0.05),
    "knee": (0.28, 0.04),
    "ankle": (0.04, 0.03),
}
_WIDTHS = {"shoulder": (0.2, 0.035), "hip": (0.14, 0.04)}
# A joint's parent, the bone's length and its tolerance, and how much that length may vary over time.
_BONES = {
    "shoulder": ("head", 0.17, 0.04, 0.02),
    "hip": ("shoulder", 0.3, 0.05, 0.015),
    "knee": ("hip", 0.255, 0.04, 0.008),
    "ankle": ("knee", 0.245, 0.025, 0.005),
    "elbow": ("shoulder", 0.18, 0.025, 0.008),
    "wrist": ("elbow", 0.145, 0.025, 0.005),
}


class _Cloud:
    """The statistics of some frames, in shares of the height that a body would have if it stood along `up`."""

    def __init__(self, frames: np.ndarray, up: np.ndarray, links: Sequence[tuple[int, int]]) -> None:
        heights = frames @ up
        heights -= np.nanmin(heights, axis=1, keepdims=True)
        tallness = np.nanmean(heights, axis=1)
        height = np.nanmedian(heights[tallness >= np.nanquantile(tallness, 0.3)], axis=0)
        self.handicap = 0.0 if up[1] > 0 else _OTHER_UP
        self.stature = np.nanmax(height) / _HEIGHTS["head"][0]
        self.frames, self.height = frames / self.stature, np.nan_to_num(height / self.stature, nan=_UNSEEN)
        distances = np.array([np.linalg.norm(frame[:, None] - frame, axis=2) for frame in self.frames], np.float32)
        self.apart = np.nan_to_num(np.nanmean(distances, axis=0), nan=_UNSEEN)
        self.play = np.nan_to_num(np.nanstd(distances, axis=0), nan=_UNSEEN)
        self.linked = np.zeros(self.apart.shape, bool)
        for parent, child in links:
            self.linked[parent, child] = self.linked[child, parent] = True


def joints_by_shape(
    positions: np.ndarray, links: Sequence[tuple[int, int]], known: Mapping[str, Sequence[int]]
) -> dict[str, list[int]]:
    """Points for the head and the limbs, in agreement with those known. Nothing, if the cloud is no whole body."""
    with gaps_allowed():
        frames = positions[:: max(1, len(positions) // (10 * _FRAMES))]
        frames = frames[np.isfinite(frames).all(axis=2).sum(axis=1) >= len(_SLOTS)]
        frames = frames[:: max(1, len(frames) // _FRAMES)]
        seen = np.isfinite(frames).all(axis=2)
        # A point that never moves is a rig's origin or part of the room, unless all are still.
        moves = np.nanstd(frames, axis=0).sum(axis=1) > 1e-9
        points = np.flatnonzero((seen.mean(axis=0) > 0.3) & (moves | ~moves.any()))[:_MOST_POINTS]
        if len(points) < len(_SLOTS):
            return {}
        place = {int(point): index for index, point in enumerate(points)}
        kept = [(place[a], place[b]) for a, b in links if a in place and b in place]
        fixed = {joint: own for joint, found in known.items() if (own := [place[p] for p in found if p in place])}
        # The up axis of unknown markers is itself a guess, so the longest one is tried too, both ways.
        frames = frames[:, points]
        longest = np.eye(3)[np.argmax(np.nanmedian(np.nanmax(frames, axis=1) - np.nanmin(frames, axis=1), axis=0))]
        ups = [np.array([0.0, 1.0, 0.0]), *([] if longest[1] else [longest]), -longest]
        clouds = [cloud for up in ups if (cloud := _Cloud(frames, up, kept)).stature > _SHORTEST_BODY]
        fits = [(*_search(cloud, fixed), cloud) for cloud in clouds]
        if not (fits := [fit for fit in fits if fit[0] < _WORST_FIT]):
            return {}
        _, chosen, cloud = min(fits, key=lambda fit: fit[0])
        members = _with_neighbours(cloud, chosen)
        if not any(joint in fixed for joint in _SLOTS[1:]) and _is_mirrored(cloud, members):
            members = {other_side(joint): found for joint, found in members.items()}
    return {joint: points[found].tolist() for joint, found in members.items()}


def other_side(joint: str) -> str:
    """The joint's twin, or the joint itself if it has none."""
    side, _, part = joint.partition("_")
    return {"left": f"right_{part}", "right": f"left_{part}"}.get(side, joint)


def _misfit(value: np.ndarray, usual: float | np.ndarray, tolerance: float) -> np.ndarray:
    """Quadratic when near and linear when far, so that one odd marker does not decide."""
    return 2 * np.hypot(1, (value - usual) / tolerance) - 2


def _search(cloud: _Cloud, fixed: Mapping[str, list[int]]) -> tuple[float, dict[str, int]]:
    beam, totals = np.zeros((1, 0), int), np.array([cloud.handicap])
    for slot in _SLOTS:
        costs = totals[:, None] + _costs(cloud, slot, dict(zip(_SLOTS, beam.T, strict=False)))
        np.put_along_axis(costs, beam, np.inf, axis=1)
        if slot in fixed:
            costs[:, np.setdiff1d(np.arange(costs.shape[1]), fixed[slot])] = np.inf
        best = np.argsort(costs, axis=None, kind="stable")[:_BEAM]
        rows, points = np.unravel_index(best, costs.shape)
        beam, totals = np.column_stack([beam[rows], points]), costs[rows, points]
    return totals[0], dict(zip(_SLOTS, beam[0].tolist(), strict=True))


def _costs(cloud: _Cloud, slot: str, placed: Mapping[str, np.ndarray]) -> np.ndarray:
    """How badly each point would serve as this joint, for each partial body: (bodies, points)."""
    side, _, joint = slot.rpartition("_")
    apart, play = cloud.apart, cloud.play
    cost = _misfit(cloud.height, *_HEIGHTS[joint])[None] if joint in _HEIGHTS else np.zeros((1, len(apart)))
    if joint == "head":
        return cost
    above, length, tolerance, slack = _BONES[joint]
    parent = placed.get(f"{side}_{above}", placed["head"])
    cost = cost + _misfit(apart, length, tolerance)[parent] + _misfit(play, 0, slack)[parent] - cloud.linked[parent]
    if joint in ("elbow", "wrist"):
        # Points of the trunk and the thighs keep their distance from the hips. Those of an arm do not.
        freedom = np.minimum(play[placed["left_hip"]], play[placed["right_hip"]])
        cost += 5 * np.exp(-freedom / 0.012)
    if joint not in _WIDTHS or joint == "hip":
        cost += _misfit(np.maximum(apart[parent] - apart[placed[other_side(f"{side}_{above}")]], 0), 0, 0.01)
    if side == "right":
        twin, twins_parent = placed[f"left_{joint}"], placed.get(f"left_{above}", placed["head"])
        cost += _misfit(apart[parent], apart[twin, twins_parent][:, None], 0.02)
        if joint in _WIDTHS:
            cost += (_misfit(apart, *_WIDTHS[joint]) + _misfit(play, 0, 0.008))[twin]
            cost += _misfit(cloud.height, cloud.height[twin][:, None], 0.025)
        else:  # Not a second point on the same limb.
            cost += 12 * np.exp(-((apart[twin] / 0.07) ** 2) - play[twin] / 0.01)
    return cost


def _with_neighbours(cloud: _Cloud, chosen: Mapping[str, int]) -> dict[str, list[int]]:
    """Add the rest of the head and the pelvis, and any points beyond the wrists and ankles as hands and feet."""
    members = {joint: [point] for joint, point in chosen.items()}
    free = np.ones(len(cloud.height), bool)
    free[list(chosen.values())] = False
    if not cloud.linked.any():
        head = chosen["head"]
        near = (cloud.apart[head] < 0.13) & (cloud.play[head] < 0.004) & (cloud.height > cloud.height[head] - 0.06)
        members["head"] += np.flatnonzero(free & near).tolist()
        hips = [chosen["left_hip"], chosen["right_hip"]]
        level = np.abs(cloud.height - cloud.height[hips].mean()) < 0.04
        pelvis = free & level & (cloud.play[hips].max(axis=0) < 0.008) & (cloud.apart[hips].min(axis=0) < 0.16)
        leftness = cloud.apart[hips[1]] - cloud.apart[hips[0]]
        sides = [np.flatnonzero(pelvis & (sign * leftness > 0.02)).tolist() for sign in (1, -1)]
        if len(sides[0]) == len(sides[1]):  # Or the pelvis would be skewed.
            members["left_hip"] += sides[0]
            members["right_hip"] += sides[1]
            free[sides[0] + sides[1]] = False
    for side in SIDES:
        for tip, joint, above, length in (("hand", "wrist", "elbow", 0.05), ("foot", "ankle", "knee", 0.09)):
            end, middle = chosen[f"{side}_{joint}"], chosen[f"{side}_{above}"]
            beyond = cloud.apart[middle] > cloud.apart[middle, end] + (0.015 if tip == "hand" else -0.01)
            near = np.flatnonzero(free & beyond & (cloud.apart[end] < 0.14) & (cloud.play[end] < 0.012))
            if len(near):
                point = int(near[np.argmin(np.abs(cloud.apart[end, near] - length))])
                members[f"{side}_{tip}"], free[point] = [point], False
    return members


def _is_mirrored(cloud: _Cloud, members: Mapping[str, list[int]]) -> bool:
    """Knees bend forwards, elbows backwards and feet point forwards, which tells left from right."""
    at = {joint: cloud.frames[:, points[0]] for joint, points in members.items()}
    leftwards = at["left_hip"] - at["right_hip"] + at["left_shoulder"] - at["right_shoulder"]
    votes = 0.0
    for side in SIDES:
        for top, middle, end, sign in (("hip", "knee", "ankle", 1), ("shoulder", "elbow", "wrist", -0.5)):
            upper, lower = at[f"{side}_{middle}"] - at[f"{side}_{top}"], at[f"{side}_{end}"] - at[f"{side}_{middle}"]
            votes += sign * np.nansum(np.cross(upper, lower) * leftwards)
        if f"{side}_foot" in at:
            shin, foot = at[f"{side}_ankle"] - at[f"{side}_knee"], at[f"{side}_foot"] - at[f"{side}_ankle"]
            votes -= 0.5 * np.nansum(np.cross(shin, foot) * leftwards)
    return votes < 0
