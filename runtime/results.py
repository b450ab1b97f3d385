"""The files that writers make. They are staged out of sight until they are committed."""

import math
import os
import re
import shutil
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from .blocks import Header, Recording
from .errors import KinepatchError
from .files import Identity, file_identity, stays_inside, temporary_folders


def safe_name(text: str) -> str:
    """A user's text as a part of a file name on any system."""
    return "".join(letter if letter.isalnum() or letter in "-_ " else "_" for letter in text)


def dotted(text: str) -> str:
    """A performer's or a take's name as a further part of a file name, if there is one."""
    return f".{safe_name(text)}" if text else ""


def tabled(number: float) -> float | None:
    """A figure as the corpus table has it."""
    return float(f"{number:.7g}") if math.isfinite(number) else None


class Results:
    """The files of one piece of work. Leaving the `with` block drops those that were not committed.

    A run that holds the folder gives its `staging` place, and commits or drops the files itself.
    """

    def __init__(self, folder: Path, protected: Collection[Identity | None] = (), staging: Path | None = None) -> None:
        self.folder = folder
        self.inputs: list[Recording] = []
        """The recordings that these results are made from."""
        self.failures: dict[str, str] = {}
        """For results over a data set: why each of its other recordings could not be used, by name."""
        self.tallies: dict[str, dict[str, Any]] = {}
        self.lasting: dict[str, Path] = {}
        """The files that were in place from the start, by name. No later run displaces them."""
        self.lost = Counter[str]()
        """The frames that could not be written to those, by cause."""
        self.protected, self._token = protected, os.urandom(6).hex()
        self._staging, self._owns_staging = staging or folder / f".kinepatch-{self._token}", staging is None
        self._files: dict[str, BinaryIO] = {}
        self._ending = ExitStack()

    def __enter__(self) -> "Results":
        return self

    def __exit__(self, *_: object) -> None:
        for file in self._files.values():
            with suppress(OSError):
                file.close()
        if self._owns_staging:
            shutil.rmtree(self._staging, ignore_errors=True)
        self._ending.close()

    def create(self, header: Header, suffix: str) -> BinaryIO:
        """Open `<recording><suffix>`, or `<recording>.<performer><suffix>` for one of several performers."""
        return self.create_named(header.recording.name + dotted(header.performer) + suffix)

    def create_named(self, name: str) -> BinaryIO:
        """Open a file of this name in the results folder."""
        path, name = self.folder / name, Path(name).as_posix()
        if not stays_inside(name):
            raise KinepatchError(f"the result '{name}' would lie outside the results folder.")
        if name in self._files:
            raise KinepatchError(f"two nodes write {path}. Give one of them another suffix or name.")
        if (identity := file_identity(path)) and identity in self.protected:
            raise KinepatchError(f"{path} is an input of this run, and is not overwritten. Choose another place.")
        if path.is_dir():
            raise KinepatchError(f"{path} is a folder, so no file can be written there.")
        if self._owns_staging:
            self._ending.enter_context(temporary_folders(self._staging))
        try:
            self._staging.mkdir(exist_ok=True)
            self._files[name] = (self._staging / f"{self._token}-{len(self._files)}").open("xb")
        except OSError as error:
            raise KinepatchError(f"{path} cannot be written: {error.strerror}.") from error
        return self._files[name]

    def create_lasting(self, stem: str, suffix: str) -> Path:
        """Make a file that is in place at once, so that a kill loses nothing. It is numbered after any earlier one."""
        stem = safe_name(stem)
        numbered = re.compile(rf"{re.escape(stem)}(?:-(\d+))?{re.escape(suffix)}")
        taken = [int(found[1] or 1) for path in self.folder.iterdir() if (found := numbered.fullmatch(path.name))]
        for number in count(max(taken, default=0) + 1):
            path = self.folder / f"{stem}{f'-{number}' if number > 1 else ''}{suffix}"
            with suppress(FileExistsError):
                path.touch(exist_ok=False)
                self.lasting[path.name] = path
                return path
        raise AssertionError

    def tally(self, header: Header, suffix: str, figures: Mapping[str, float | str]) -> None:
        """Add figures to this take's row in the corpus table. Titles that are taken get the suffix before them."""
        row = self.tallies.setdefault(header.performer, {})
        prefix = f"{suffix.strip('.').rpartition('.')[0]}_" if row.keys() & figures.keys() else ""
        row |= {prefix + title: each if isinstance(each, str) else tabled(each) for title, each in figures.items()}

    def staged(self) -> dict[str, Path]:
        """Close the files, and say where each one is, by name. A full disk shows here, before any is in place."""
        for file in self._files.values():
            file.close()
        lasting = {name: path for name, path in self.lasting.items() if path.exists()}
        return lasting | {name: Path(file.name) for name, file in self._files.items()}
