"""Marker sets and rigs: tables, kept as data, of the points that make up each body20 joint."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from ...runtime.blocks import Layout
from ...runtime.documents import parse_json, read_text, structured
from ...runtime.errors import KinepatchError, suggestion
from ...runtime.files import user_folder, write_whole
from .skeleton import JOINTS, SIDES, derivation, needed
from .unknown import ADVICE, first_few, why_unknown


class _RigFile(msgspec.Struct, forbid_unknown_fields=True):
    kinepatch_rig: Literal[1]
    joints: dict[str, list[str] | str]
    about: str = ""
    sides: tuple[str, str] = SIDES
    needs: list[str] = []
    mixes: bool = False


@dataclass(frozen=True, eq=False)
class Rig:
    """For each joint its points, and for each point the plain names that it may have."""

    name: str
    joints: Mapping[str, tuple[tuple[str, ...], ...]]
    needs: tuple[str, ...] = ()
    """Points that tell it from a rig with much the same names."""
    mixes: bool = False
    """Its points are markers on the skin, which a laboratory may combine with those of another such set."""


@dataclass(frozen=True)
class Body:
    """A rig as found among a file's points."""

    rig: str
    prefix: str
    members: Mapping[str, tuple[int, ...]]
    """For each joint that has any, the indices of its points."""
    completeness: float = 1.0
    """The share of the rig's points that were found."""
    misread: bool = False
    """Its absent joints may be there under other names, or it may be no human."""
    borrowed: tuple[int, ...] = ()
    """The points that are named as in another marker set."""

    @cached_property
    def points(self) -> set[int]:
        return {point for points in self.members.values() for point in points}

    @cached_property
    def absent(self) -> list[str]:
        """The joints that have no point, and cannot be derived from their neighbours."""
        return derivation(self.members.keys())[1]

    @cached_property
    def lacking(self) -> list[str]:
        """The absent joints that keep it from being used."""
        return self.absent if self.misread else needed(self.absent)

    @cached_property
    def _mixture(self) -> tuple[np.ndarray, np.ndarray]:
        """Points (20, most) and their weights. A joint with fewer repeats its first, with no weight."""
        mixtures = [
            [
                (p, share / len(self.members[j]))
                for j, share in zip(JOINTS, row, strict=True)
                if share
                for p in self.members[j]
            ]
            or [(0, np.nan)]
            for row in derivation(self.members.keys())[0]
        ]
        most = max(map(len, mixtures))
        table = np.array([mixture + [(mixture[0][0], 0.0)] * (most - len(mixture)) for mixture in mixtures])
        return table[..., 0].astype(np.int64), table[..., 1]

    def joints(self, positions: np.ndarray) -> np.ndarray:
        """Plain means (frames, 20, 3), missing wherever one of their points is."""
        points, weights = self._mixture
        return np.einsum("tjmc,jm->tjc", positions[:, points], weights)

    def seen_in(self, positions: np.ndarray) -> "Body":
        """The body without the points that these frames mostly lack."""
        counts = np.isfinite(positions[..., 0]).sum(axis=0)
        enough = max(1, max(counts[list(points)].max() for points in self.members.values()) / 2)
        members = {joint: tuple(p for p in points if counts[p] >= enough) for joint, points in self.members.items()}
        return Body(self.rig, self.prefix, {joint: points for joint, points in members.items() if points})


def plain(name: str) -> str:
    """A name without its letter case and separators."""
    return "".join(filter(str.isalnum, name.casefold()))


def load_rig(path: Path) -> Rig:
    text = read_text(path, "marker mapping")
    try:
        table = structured(parse_json(text), _RigFile)
        joints = {}
        for key, points in table.joints.items():
            for side, mark in zip(SIDES, table.sides, strict=True):
                joint = key.strip().lower().replace(" ", "_").replace("*", side)
                if joint not in JOINTS:
                    raise KinepatchError(f"'{key}' is not a body20 joint.{suggestion(joint, JOINTS)}")
                names = [points] if isinstance(points, str) else points
                marks = mark.split("|") if "*" in key else ["*"]
                sided = ["|".join(name.replace("*", spelling) for spelling in marks) for name in names]
                joints[joint] = tuple(tuple(map(plain, name.split("|"))) for name in sided)
    except KinepatchError as error:
        raise KinepatchError(f"{path} cannot be read as a marker mapping: {error}") from None
    return Rig(path.stem, joints, tuple(map(plain, table.needs)), table.mixes)


def save_rig(path: Path, joints: Mapping[str, Sequence[str]]) -> None:
    """Write a mapping from joints to point names."""
    rows = ",\n".join(f'    "{j}": {json.dumps(list(joints[j]), ensure_ascii=False)}' for j in JOINTS if joints.get(j))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, f'{{\n  "kinepatch_rig": 1,\n  "joints": {{\n{rows}\n  }}\n}}\n'.encode())


def user_rig_folder() -> Path:
    return user_folder() / "rigs"


@cache
def _shipped_rigs() -> list[Rig]:
    return [load_rig(path) for path in sorted(Path(__file__).with_name("rig_tables").glob("*.json"))]


def user_rig_files() -> list[Path]:
    return sorted(user_rig_folder().glob("[!.]*.json"))


def is_users_own(body: Body) -> bool:
    return any(path.stem == body.rig for path in user_rig_files())


def known_rigs() -> list[Rig]:
    """The user's own rigs, which win a tie, and then the shipped ones."""
    return [*map(load_rig, user_rig_files()), *_shipped_rigs()]


def find_bodies(names: Sequence[str], rigs: Sequence[Rig] | None = None) -> list[Body]:
    """The best-fitting body for each prefix that the names have, best first. Some may lack joints."""
    return _find_bodies(tuple(names), tuple(known_rigs() if rigs is None else rigs))


@lru_cache(32)  # The recordings of a corpus mostly have the same names.
def _find_bodies(names: tuple[str, ...], rigs: tuple[Rig, ...]) -> list[Body]:
    plains = [plain(name) for name in names]
    index = {name: place for place, name in reversed(list(enumerate(plains)))}
    found = []
    for rig in rigs:
        wanted = {name for points in rig.joints.values() for point in points for name in point}
        prefixes = Counter(name[:cut] for name in index for cut in range(len(name)) if name[cut:] in wanted)
        likely = (prefix for prefix, count in prefixes.items() if count >= min(5, len(wanted)))
        found += [_fit(rig, prefix, index) for prefix in likely if all(prefix + name in index for name in rig.needs)]
    found.sort(key=lambda body: (len(body.absent), -len(body.members), -body.completeness))
    mixing = {rig.name for rig in rigs if rig.mixes}
    found = [_mixed(body, rigs, index) if body.rig in mixing and body.completeness < 1 else body for body in found]
    bodies: list[Body] = []
    taken: set[int] = set()
    for body in sorted(found, key=lambda body: len(body.absent)):
        if taken.isdisjoint(body.points) and all(body.prefix != other.prefix for other in bodies):
            bodies.append(body)
            taken |= body.points
    return bodies


def _fit(rig: Rig, prefix: str, index: Mapping[str, int]) -> Body:
    places = {
        joint: [next((index[prefix + name] for name in point if prefix + name in index), None) for point in points]
        for joint, points in rig.joints.items()
    }
    members = {joint: tuple(place for place in found if place is not None) for joint, found in places.items()}
    completeness = sum(map(len, members.values())) / sum(map(len, places.values()))
    return Body(rig.name, prefix, {joint: points for joint, points in members.items() if points}, completeness)


@lru_cache(4)
def _shared_names(rigs: tuple[Rig, ...]) -> dict[str, frozenset[str]]:
    """The joints of each marker name that lies on one side at most, and means the same in every table that has it."""
    meanings: dict[str, set[frozenset[str]]] = {}
    for rig in (rig for rig in rigs if rig.mixes or not rig.needs):  # The others are told apart by what they need.
        uses = [(name, joint) for joint, points in rig.joints.items() for point in points for name in point]
        for name in dict(uses):
            meanings.setdefault(name, set()).add(frozenset(joint for used, joint in uses if used == name))
    markers = {
        name for rig in rigs if rig.mixes for points in rig.joints.values() for point in points for name in point
    }
    return {
        name: joints
        for name, (joints, *others) in meanings.items()
        if name in markers and not others and sum(joint.startswith(SIDES) for joint in joints) < 2
    }


def _mixed(body: Body, rigs: tuple[Rig, ...], index: Mapping[str, int]) -> Body:
    """The body, in which each joint that is short of markers also has those that other marker sets put there."""
    own = next(rig for rig in rigs if rig.name == body.rig).joints
    short = {joint for joint in JOINTS if len(body.members.get(joint, ())) < len(own.get(joint, [()]))}
    members, borrowed = dict(body.members), []
    for name, joints in _shared_names(rigs).items():
        if (point := index.get(body.prefix + name)) is not None and point not in body.points and joints & short:
            members |= {joint: (*members.get(joint, ()), point) for joint in sorted(joints & short)}
            borrowed.append(point)
    return replace(body, members=members, borrowed=tuple(sorted(borrowed)))


class UnknownBodyError(KinepatchError):
    """The points' names fit no rig. The user can supply a mapping."""


def refusal(body: Body, reason: str = "") -> UnknownBodyError:
    lacking = ", ".join(body.lacking or body.absent)
    return UnknownBodyError(
        f"the points fit the marker set '{body.rig}', but have none for {lacking}{reason}. {ADVICE}"
    )


def recognise(layout: Layout, mapping: Path | None = None) -> Body:
    """The one body among these points, whole if possible: by a mapping, by the tables, or as the source found it."""
    names = layout.names
    bodies = find_bodies(names, [load_rig(mapping)] if mapping else None)
    worked_out = [Body(layout.kind, "", dict(layout.groups))] if layout.groups and not mapping else []
    if usable := [body for body in (*bodies, *worked_out) if not body.lacking]:
        return min(usable, key=lambda body: len(body.absent))
    if bodies and (mapping or len(bodies[0].members) >= 6):
        raise refusal(bodies[0])
    if mapping:
        raise UnknownBodyError(f"the mapping {mapping} does not name these points ({first_few(names)}).")
    raise UnknownBodyError(why_unknown(names))
