"""Finding the recordings among files and folders, and naming them so that their results never collide."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from ...runtime.blocks import Recording
from ...runtime.errors import KinepatchError
from ...runtime.results import safe_name
from .readers import is_recording, takes_in


def find_recordings(inputs: Sequence[Path]) -> list[Recording]:
    """A recording's name is its path below the given folder, without the suffix. Its label is its folder's name."""
    found: dict[Path, tuple[Path, PurePosixPath]] = {}
    for given in inputs:
        inside = list(_walk(given, {given.resolve()})) if given.is_dir() and not is_recording(given) else None
        if inside == []:
            raise KinepatchError(f"{given}: the folder holds no recording.")
        for path in inside or [given]:
            name = path.relative_to(given).as_posix() if inside else _absolute(path).name
            found.setdefault(_absolute(path), (path, PurePosixPath(name)))
    shared = Path(os.path.commonpath(list(found))) if len({path.anchor for path in found}) == 1 else None
    # Each name is as short as it can be: without its suffix, with it, or with the folders that tell it apart.
    options = [
        [
            str(name.with_suffix("")),
            str(name),
            "/".join(full.relative_to(shared or full.anchor).parts),
            f"{name}-{number}",
        ]
        for number, (full, (_, name)) in enumerate(found.items(), 1)
    ]
    while True:
        counts = Counter(names[0].casefold() for names in options)
        clashing = [names for names in options if counts[names[0].casefold()] > 1 and len(names) > 1]
        if not clashing:
            break
        for names in clashing:
            del names[0]
    return [
        Recording(
            f"{names[0]}.{safe_name(take)}" if take else names[0],
            path,
            full.parent.name,
            facts={"take": take} if take else {},
        )
        for names, (full, (path, _)) in zip(options, found.items(), strict=True)
        for take in _takes(path)
    ]


def _takes(path: Path) -> list[str]:
    try:
        return takes_in(path) or [""]
    except (KinepatchError, OSError):
        return [""]  # Opening it will say what is wrong, and the other recordings go on.


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _walk(folder: Path, searched: set[Path]) -> Iterator[Path]:
    """A link into a folder that is searched anyway is not followed, so that no take counts twice."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if is_recording(path):
            yield path
        elif path.is_dir():
            if path.is_symlink():
                target = path.resolve()
                if any(target.is_relative_to(other) or other.is_relative_to(target) for other in searched):
                    continue
                searched.add(target)
            yield from _walk(path, searched)
