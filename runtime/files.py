"""Files that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath

import click

from .errors import KinepatchError

Identity = tuple[int, int]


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


def file_identity(path: Path) -> Identity | None:
    """What is the same for every path and link to one file, or None if there is no file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


@contextmanager
def temporary_folders(*folders: Path) -> Iterator[None]:
    """Make these folders, and afterwards remove those that are new and empty."""
    new = {each for folder in folders if not folder.exists() for each in (folder, *folder.parents) if not each.exists()}
    try:
        for folder in sorted(new):
            try:
                folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise KinepatchError(f"the folder {folder} cannot be made: {error.strerror}.") from error
        yield
    finally:
        for folder in sorted(new, reverse=True):
            with suppress(OSError):
                folder.rmdir()


def stays_inside(name: str) -> bool:
    """Whether a name leads to a place within the folder that it is joined to, on any system."""
    path = PureWindowsPath(name)
    return not path.anchor and ".." not in path.parts


def user_folder() -> Path:
    """Where a user's own things are kept: marker sets, recent files and autosaves."""
    return Path(os.environ.get("KINEPATCH_HOME") or click.get_app_dir("kinepatch"))
