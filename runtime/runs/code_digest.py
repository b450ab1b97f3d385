"""A digest of all the code that a result may depend on."""

import ast
import hashlib
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path

_HOME = Path(__file__).resolve().parents[2]
_OWN_FOLDERS = ("runtime", "nodes", "gui")
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


@cache
def own_version() -> str:
    return version("kinepatch")


def code_digest(node_files: Iterable[Path]) -> str:
    """It covers Kinepatch, its libraries' versions, and the files of other nodes with all that they import."""
    own = [_HOME / folder for folder in _OWN_FOLDERS]
    found = {file.resolve() for file in node_files if not any(map(file.resolve().is_relative_to, own))}
    waiting = list(found)
    while waiting:
        file = waiting.pop()
        new = set(_imported_by(file)) - found
        found |= new
        # A library counts by its first file alone, as following its imports would take seconds.
        waiting += [other for other in new if _library_of(other) in (None, _library_of(file))]
    contents = sorted(hashlib.sha256(file.read_bytes()).digest() for file in found)
    return hashlib.sha256(_own_digest() + b"".join(contents)).hexdigest()


@cache
def _own_digest() -> bytes:
    digest = hashlib.sha256()
    for file in sorted(file for folder in _OWN_FOLDERS for file in (_HOME / folder).rglob("*.*")):
        if file.parent.name != "__pycache__" and not file.name.startswith("."):
            digest.update(file.read_bytes())
    for requirement in requires("kinepatch") or ():
        if "extra ==" not in requirement:
            digest.update(_version_of(re.split(r"[^\w.-]", requirement)[0]).encode())
    return digest.digest()


def _version_of(library: str) -> str:
    try:
        return version(library)
    except PackageNotFoundError:  # It is not needed on this system.
        return ""


def _library_of(file: Path) -> Path | None:
    """The installed package that a file belongs to."""
    return next((path for path in (file, *file.parents) if path.parent.name in _LIBRARY_FOLDERS), None)


def _imported_by(file: Path) -> Iterator[Path]:
    """The Python files that a file's import statements name, wherever they stand. Nothing is run."""
    try:
        statements = list(ast.walk(ast.parse(file.read_bytes())))
    except (SyntaxError, ValueError):
        return
    everywhere = [file.parent, *map(Path, sys.path)]
    for statement in statements:
        if isinstance(statement, ast.Import):
            yield from _files_of([alias.name for alias in statement.names], everywhere)
        elif isinstance(statement, ast.ImportFrom):
            names = [f"{statement.module or ''}.{alias.name}".strip(".") for alias in statement.names]
            yield from _files_of(names, [file.parents[statement.level - 1]] if statement.level else everywhere)


def _files_of(modules: list[str], folders: list[Path]) -> Iterator[Path]:
    for parts in (module.split(".") for module in modules):
        if parts[0] in sys.stdlib_module_names | {"kinepatch"} and len(folders) > 1:
            continue
        places = (folder.joinpath(*parts[: depth + 1]) for folder in folders for depth in range(len(parts)))
        files = (file for place in places for file in (place / "__init__.py", place.with_suffix(".py")))
        yield from (file.resolve() for file in files if file.is_file())
