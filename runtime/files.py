"""Files that appear whole or not at all."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

import click

from .errors import KinepatchError


class StagedFile:
    """Written under a hidden name beside its target, which it replaces on `commit`."""

    def __init__(self, target: Path) -> None:
        self.target = target
        if target.is_dir():
            raise KinepatchError(f"{target} is a folder, so no file can be written there.")
        self.hidden = target.with_name(f".{target.name[:80]}.{os.urandom(4).hex()}.part")
        try:
            self.file = self.hidden.open("xb")
        except OSError as error:
            raise KinepatchError(f"{target} cannot be written: {error.strerror}.") from error

    def commit(self) -> None:
        self.file.close()
        self.hidden.replace(self.target)

    def discard(self) -> None:
        try:
            self.file.close()
        finally:
            self.hidden.unlink(missing_ok=True)


def write_whole(path: Path, data: bytes) -> None:
    """Replace a file's content, so that a crash or a power cut leaves either the old or the new."""
    staged = StagedFile(path.resolve())
    try:
        staged.file.write(data)
        staged.file.flush()
        os.fsync(staged.file.fileno())
        staged.commit()
    finally:
        staged.discard()


def remove_leftovers(written: Iterable[Path]) -> None:
    """Delete what a killed run had staged for these files."""
    targets = {(path.parent, path.name[:80]) for path in written}
    for folder in {folder for folder, _ in targets}:
        for path in folder.glob(".*.part"):
            if (staged := re.fullmatch(r"\.(.*)\.[0-9a-f]{8}\.part", path.name)) and (folder, staged[1]) in targets:
                path.unlink(missing_ok=True)


def user_folder() -> Path:
    """Where a user's own things are kept: marker sets, recent files and autosaves."""
    return Path(os.environ.get("KINEPATCH_HOME") or click.get_app_dir("kinepatch"))
