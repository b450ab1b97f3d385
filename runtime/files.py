"""Files that appear whole or not at all."""

import os
from pathlib import Path

import click

from .errors import KinepatchError


class StagedFile:
    """Written under a hidden name beside its target, which it replaces on `commit`."""

    def __init__(self, target: Path) -> None:
        self.target = target
        if target.is_dir():
            raise KinepatchError(f"{target} is a folder, so no file can be written there.")
        self._hidden = target.with_name(f".{target.name[:80]}.{os.urandom(4).hex()}.part")
        try:
            self.file = self._hidden.open("xb")
        except OSError as error:
            raise KinepatchError(f"{target} cannot be written: {error.strerror}.") from error

    def commit(self) -> None:
        self.file.close()
        self._hidden.replace(self.target)

    def discard(self) -> None:
        try:
            self.file.close()
        finally:
            self._hidden.unlink(missing_ok=True)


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


def user_folder() -> Path:
    """Where a user's own things are kept: marker sets, recent files and autosaves."""
    return Path(os.environ.get("KINEPATCH_HOME") or click.get_app_dir("kinepatch"))
