"""What the editor remembers between uses: recent files, and unsaved work."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...runtime.documents import read_text
from ...runtime.errors import KinepatchError
from ...runtime.files import user_folder, write_whole
from ...runtime.patch import Patch, parse_patch, patch_text

_RECENT = 8


def recent_files() -> list[Path]:
    """The patches and recordings last opened that still exist, newest first."""
    try:
        lines = read_text(user_folder() / "recent.txt", "list").splitlines()
    except KinepatchError:
        return []
    return [Path(line) for line in lines if line and Path(line).exists()]


def remember(path: Path) -> None:
    paths = list(dict.fromkeys([path.absolute(), *recent_files()]))[:_RECENT]
    with suppress(OSError, KinepatchError, UnicodeError):  # A convenience, not worth an interruption.
        user_folder().mkdir(parents=True, exist_ok=True)
        write_whole(user_folder() / "recent.txt", "\n".join(map(str, paths)).encode())


class Unsaved(NamedTuple):
    """A patch with edits, and the file that they were made to."""

    patch: Patch
    path: Path | None


def recovery_folder() -> Path:
    return user_folder() / "recovery"


def write_unsaved(file: Path, work: Unsaved) -> None:
    """The first line names the patch's file, and the patch follows."""
    write_whole(file, (json.dumps(str(work.path or "")) + "\n" + patch_text(work.patch)).encode())


def read_unsaved(file: Path) -> Unsaved:
    first, _, text = read_text(file, "recovery file").partition("\n")
    try:
        path = json.loads(first)
        return Unsaved(parse_patch(text), Path(path) if path else None)
    except (ValueError, TypeError, KinepatchError) as error:
        raise KinepatchError(f"{file} cannot be recovered: {error}") from None
