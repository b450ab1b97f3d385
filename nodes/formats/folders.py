"""Finding the recordings among files and folders, and naming them so that their results never collide."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ...runtime.blocks import Facts, Recording
from ...runtime.errors import KinepatchError
from ...runtime.results import dotted
from ...runtime.runs.folder import holds_displaced
from ...runtime.runs.record import SUFFIX, read_record
from ...runtime.wording import counted, named
from .readers import accompanies, is_recording, takes_in, why_passed_over

_OVERVIEWS = (".corpus.csv", ".sweep.csv", ".methods.txt")
_RECORDED_LIVE = ".recorded.csv"


class _Found(NamedTuple):
    path: Path
    name: PurePosixPath
    """Its path below the folder that was given."""
    outer_folder: str = ""
    """If there are two levels of folders that could name people, the outer one."""


def find_recordings(inputs: Sequence[Path], person_folder: str = "auto", videos: bool = False) -> list[Recording]:
    """A recording's name is its path below the given folder, without the suffix.

    Its label is its folder's name or, with `person_folder` "outer", that of the outermost folder that sets it apart.
    """
    found: dict[Path, _Found] = {}
    notes: list[str] = []
    for given in inputs:
        is_folder = given.is_dir() and not is_recording(given)
        alone = _Found(given, PurePosixPath(_absolute(given).name))
        for each in _search(given, notes, videos) if is_folder else [alone]:
            found.setdefault(_absolute(each.path), each)
    recordings = []
    for name, (full, each) in zip(_distinct_names(found), found.items(), strict=True):
        label = each.outer_folder if person_folder == "outer" and each.outer_folder else full.parent.name
        rival = each.outer_folder if person_folder == "auto" else ""
        for take in takes_in(each.path) or [""]:
            own = name + dotted(take)
            recordings.append(Recording(own, each.path, label, facts=Facts(take, rival)))
    recordings[0].search_notes = notes
    return recordings


def _search(folder: Path, notes: list[str], videos: bool) -> list[_Found]:
    """The recordings in a folder. Our own results count only where there is nothing that they were made from."""
    originals: list[Path] = []
    results: dict[Path, set[str | None]] = {}
    unread: list[str] = []
    for path, made_from in _walk(folder, {folder.resolve()}):
        if made_from is not None:
            results |= {path: made_from} if is_recording(path) and not accompanies(path) else {}
        elif path.is_dir() or is_recording(path):
            originals.append(path)
        elif reason := why_passed_over(path):
            unread.append(reason)
    films = [path.name for path in originals if accompanies(path)]
    if 0 < len(films) < len(originals) and not videos:
        originals = [path for path in originals if not accompanies(path)]
        notes.append(
            f"Passed over {counted(len(films), 'video')} beside the other recordings: {named(films)}. "
            "To include them, tick the source's videos in the editor, or add --set source.videos=true."
        )
    places = {_absolute(path).as_posix() for path in results}
    paths = originals or [path for path, made_from in results.items() if not made_from & places]
    if not paths:
        raise KinepatchError(" ".join([f"{folder}: the folder holds no recording.", *unread[:1]]))
    if skipped := [path.name for path in sorted(results.keys() - set(paths))]:
        notes.append(f"Passed over {counted(len(skipped), 'result')} of earlier runs: {named(skipped)}.")
    notes += [f"Passed over {reason}" for reason in unread]
    shared = os.path.commonpath([path.parent for path in paths])
    levels = [path.parent.relative_to(shared).parts for path in paths]
    return [
        _Found(path, PurePosixPath(path.relative_to(folder).as_posix()), folders[0] if len(folders) > 1 else "")
        for path, folders in zip(paths, levels, strict=True)
    ]


def _walk(folder: Path, searched: set[Path]) -> Iterator[tuple[Path, set[str | None] | None]]:
    """Each file or folder of OpenPose frames and, if it is a result, the recordings that it was made from.

    A link into a folder that is searched anyway is not followed, so that no take counts twice.
    """
    paths = sorted(path for path in folder.iterdir() if path.name[0] != "." and not path.name.endswith(_OVERVIEWS))
    made_from = {
        PurePosixPath(name).name: {each.path for each in record.recordings}
        for path in paths
        if path.name.endswith(SUFFIX) and (record := read_record(path))
        for name in record.results
        if not name.endswith(_RECORDED_LIVE)
    }
    for path in paths:
        if not path.is_dir() or is_recording(path):
            yield path, made_from.get(path.name)
        elif not holds_displaced(path):
            if path.is_symlink():
                target = path.resolve()
                if any(target.is_relative_to(other) or other.is_relative_to(target) for other in searched):
                    continue
                searched.add(target)
            yield from _walk(path, searched)


def _distinct_names(found: dict[Path, _Found]) -> list[str]:
    """Each name is as short as it can be: without its suffix, with it, or with the folders that tell it apart."""
    shared = Path(os.path.commonpath(list(found))) if len({path.anchor for path in found}) == 1 else None
    options = [
        [
            str(each.name.with_suffix("")),
            str(each.name),
            "/".join(full.relative_to(shared or full.anchor).parts),
            f"{each.name}-{number}",
        ]
        for number, (full, each) in enumerate(found.items(), 1)
    ]
    while True:
        counts = Counter(names[0].casefold() for names in options)
        clashing = [names for names in options if counts[names[0].casefold()] > 1 and len(names) > 1]
        if not clashing:
            return [names[0] for names in options]
        for names in clashing:
            del names[0]


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))
