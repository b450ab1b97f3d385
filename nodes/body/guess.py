"""A first guess at the points that make up each body20 joint, for a marker set or rig that is not known."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from .guess_shape import joints_by_shape
from .rigs import find_bodies
from .skeleton import JOINTS, derivation

_SIDES = {"l": "left", "left": "left", "lt": "left", "r": "right", "right": "right", "rt": "right"}
# Plain words, and the codes of the Plug-in Gait, Helen Hayes and anatomical landmark (CAST, IOR) conventions.
_TRUNK_WORDS = {
    "head": "head forehead skull fhd bhd hdf hdb temple ear",
    "shoulder_center": "neck c7 cv7 clav snj sjn manubrium",
    "spine": "spine t10 t8 tv8 tv7 strn sxs sternum",
    "hip_center": "hips pelvis",
}
_LIMB_WORDS = {
    "shoulder": "shoulder sho shld acromion acr saj sae",
    "elbow": "elbow elb hle hme",
    "wrist": "wrist wri wra wrb wr rsp usp uhe",
    "hand": "hand fin hm palm",
    "hip": "hip asis psis asi psi ias ips fwt bwt waist trochanter ftc",
    "knee": "knee kne fle fme",
    "ankle": "ankle ank malleolus fal tam",
    "foot": "foot toe toes toebase mt fm met",
}
# A rig names its joints after the segments that start at them.
_SEGMENT_WORDS = {
    "shoulder": "upperarm uparm arm humerus shldr",
    "elbow": "forearm lowerarm lowarm radius",
    "wrist": "hand",
    "hip": "upperleg upleg thigh femur",
    "knee": "lowerleg lowleg leg shin shank calf tibia",
    "ankle": "foot",
    "foot": "toe toes toebase ball",
}
_FINGERS = {"thumb", "index", "middle", "ring", "pinky", "little"}


def guess_mapping(
    names: Sequence[str], positions: np.ndarray, links: Sequence[tuple[int, int]] = ()
) -> dict[str, list[str]]:
    """Point names for the joints that can be told, from positions (frames, points, 3) in metres with Y up.

    What a known rig says comes first, then the words in the names, and then the shape of the cloud.
    """
    bodies = find_bodies(names)
    members = {joint: list(points) for joint, points in bodies[0].members.items()} if bodies else {}
    if derivation(members)[1]:
        _fill(members, _joints_by_words(names, bool(links)))
    if derivation(members)[1]:
        _fill(members, joints_by_shape(positions, links, members))
    return {joint: [names[point] for point in members[joint]] for joint in JOINTS if joint in members}


def _fill(members: dict[str, list[int]], more: dict[str, list[int]]) -> None:
    taken = {point for points in members.values() for point in points}
    for joint, points in more.items():
        if joint not in members and (free := [point for point in points if point not in taken]):
            members[joint] = free


def _joints_by_words(names: Sequence[str], linked: bool) -> dict[str, list[int]]:
    words = [side_and_words(name) for name in names]
    members = _matches(words, _LIMB_WORDS)
    if linked or not any(joint.endswith(("elbow", "knee")) for joint in members):
        segments = _matches(words, _SEGMENT_WORDS)
        if any(joint.endswith("elbow") for joint in segments):
            _fill(segments, members)
            members = segments
    return members


def side_and_words(name: str) -> tuple[str, list[str]]:
    """A name's side, if it has one, and its words: first those joined in pairs, as in "upper arm"."""
    parts = [part.lower() for part in re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*", name.rpartition(":")[2])]
    side = next((_SIDES[bare] for part in parts if (bare := part.rstrip("0123456789")) in _SIDES), "")
    parts = [part for part in parts if part not in _SIDES]
    if not side:
        known = {w for table in (_TRUNK_WORDS, _LIMB_WORDS, _SEGMENT_WORDS) for w in " ".join(table.values()).split()}
        for place, part in enumerate(parts):
            for mark, meaning in _SIDES.items():
                bare = part.rstrip("0123456789")
                if bare not in known and bare.startswith(mark) and bare[len(mark) :] in known:
                    side, parts[place] = meaning, bare[len(mark) :]
    bares = [part.rstrip("0123456789") for part in parts]
    pairs = [first + second for first, second in pairwise(bares)]
    return side, [] if _FINGERS & set(bares) else [*pairs, *parts, *bares]


def _matches(words: list[tuple[str, list[str]]], limbs: dict[str, str]) -> dict[str, list[int]]:
    members: dict[str, list[int]] = {}
    for point, (side, parts) in enumerate(words):
        table = _TRUNK_WORDS | {f"{side}_{joint}": text for joint, text in limbs.items() if side}
        if joint := next((joint for part in parts for joint, text in table.items() if part in text.split()), None):
            members.setdefault(joint, []).append(point)
    return members
