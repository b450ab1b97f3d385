"""Keeping a user's marker mappings, so that their marker sets are recognised."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...nodes.body.rigs import load_rig, plain, save_rig, user_rig_folder
from ...runtime.errors import KinepatchError

_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)$)\w[\w ()+-]{0,59}", re.IGNORECASE)


class NameTakenError(KinepatchError):
    """A different mapping has this name."""


def ambiguous(names: Sequence[str]) -> set[int]:
    """The points that a mapping cannot name, since it ignores letter case and separators, and takes the first."""
    first = {plain(name): point for point, name in reversed(list(enumerate(names)))}
    return {point for point, name in enumerate(names) if not plain(name) or first[plain(name)] != point}


def keep_mapping(name: str, mapping: Mapping[str, Sequence[str]], replace: bool = False) -> Path:
    """Save a mapping among the user's own. A performer's prefix, as in "Anna:LKNE", is left out."""
    if not _NAME.fullmatch(name):
        raise KinepatchError("Give the marker set a name of up to 60 letters, digits, spaces and dashes.")
    performers = {point.rpartition(":")[0] for points in mapping.values() for point in points}
    bare = {
        # In a mapping file, a bar separates alternative names.
        joint: [(point.rpartition(":")[2] if len(performers) == 1 else point).replace("|", "_") for point in points]
        for joint, points in mapping.items()
    }
    folder = user_rig_folder()
    path = next((p for p in folder.glob("*.json") if p.stem.casefold() == name.casefold()), folder / f"{name}.json")
    if path.exists() and not replace and not _holds(path, bare):
        raise NameTakenError(f"A different mapping is already called '{path.stem}'.")
    save_rig(path, bare)
    return path


def _holds(path: Path, mapping: Mapping[str, Sequence[str]]) -> bool:
    try:
        return load_rig(path).joints == {joint: tuple((plain(p),) for p in points) for joint, points in mapping.items()}
    except KinepatchError:
        return False
