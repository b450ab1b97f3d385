"""Result files: written whole or not at all, and never over an input."""

import math
from collections.abc import Collection
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from .blocks import Header, Recording
from .errors import KinepatchError
from .files import StagedFile

Identity = tuple[int, int]


def file_identity(path: Path) -> Identity | None:
    """What is the same for every path and link to one file, or None if there is no file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def safe_name(text: str) -> str:
    """A user's text as a part of a file name on any system."""
    return "".join(letter if letter.isalnum() or letter in "-_ " else "_" for letter in text)


class Results:
    """The files of one piece of work. They appear together on `commit`; leaving the `with` block drops the rest."""

    def __init__(self, folder: Path, protected: Collection[Identity | None] = ()) -> None:
        self.folder = folder
        self.inputs: list[Recording] = []
        """The recordings that these results are made from."""
        self.failures: dict[str, str] = {}
        """For results over a data set: why each of its other recordings could not be used, by name."""
        self.tallies: dict[str, dict[str, Any]] = {}
        self._protected = protected
        self._staged: dict[Path, StagedFile] = {}
        self._lasting: dict[Path, BinaryIO] = {}
        self._new_folders: list[Path] = []

    def __enter__(self) -> "Results":
        return self

    def __exit__(self, *_: object) -> None:
        for file in self._lasting.values():
            file.close()
        for staged in self._staged.values():
            with suppress(OSError):
                staged.discard()
        for folder in reversed(self._new_folders):
            with suppress(OSError):  # It stays if it holds results.
                folder.rmdir()

    @property
    def paths(self) -> list[Path]:
        return [*self._staged, *self._lasting]

    def create(self, header: Header, suffix: str) -> BinaryIO:
        """Open `<recording><suffix>`, or `<recording>.<performer><suffix>` for one of several performers."""
        performer = f".{safe_name(header.performer)}" if header.performer else ""
        return self.create_named(header.recording.name + performer + suffix)

    def create_named(self, name: str) -> BinaryIO:
        """Open a file of this name in the results folder."""
        path = self.folder / name
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise KinepatchError(f"the result '{name}' would lie outside the results folder.")
        if path in self._staged:
            raise KinepatchError(f"two nodes write {path}. Give one of them another name.")
        if (identity := file_identity(path)) and identity in self._protected:
            raise KinepatchError(f"{path} is an input of this run, and is not overwritten. Choose another place.")
        self._new_folders += [folder for folder in reversed(path.parents) if not folder.exists()]
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise KinepatchError(f"the folder {path.parent} cannot be made: {error.strerror}.") from error
        try:
            self._staged[path] = StagedFile(path)
        except KinepatchError:  # Another process may just have removed the folder, as its own work failed.
            path.parent.mkdir(parents=True, exist_ok=True)
            self._staged[path] = StagedFile(path)
        return self._staged[path].file

    def create_lasting(self, stem: str, suffix: str) -> BinaryIO:
        """Open a file that is in place at once, so that a kill loses nothing. Its name is numbered until it is new."""
        self.folder.mkdir(parents=True, exist_ok=True)
        for number in count(1):
            path = self.folder / f"{safe_name(stem)}{f'-{number}' if number > 1 else ''}{suffix}"
            with suppress(FileExistsError):
                self._lasting[path] = path.open("xb", buffering=0)
                return self._lasting[path]
        raise AssertionError

    def tally(self, header: Header, suffix: str, figures: dict[str, float]) -> None:
        """Add figures to this take's row in the corpus table. Titles that are taken get the suffix before them."""
        row = self.tallies.setdefault(header.performer, {})
        prefix = f"{suffix.strip('.').rpartition('.')[0]}_" if row.keys() & figures.keys() else ""
        row |= {
            prefix + title: float(f"{value:.7g}") if math.isfinite(value) else None for title, value in figures.items()
        }

    def settled(self, path: Path) -> Path:
        """Close one of the files, and say where its bytes are until the commit."""
        if path not in self._staged:
            return path
        self._staged[path].file.close()
        return self._staged[path].hidden

    def commit(self) -> list[Path]:
        for staged in self._staged.values():
            staged.file.close()  # A full disk shows here, before any file is in place.
        for staged in self._staged.values():
            staged.commit()
        return self.paths
