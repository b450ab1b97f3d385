"""Finding nodes, subcommands and shipped patches through entry points. Each is imported only when it is used."""

from functools import cache
from importlib.metadata import EntryPoint, EntryPoints, entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .errors import KinepatchError, explain, suggestion

if TYPE_CHECKING:
    from .declare import NodeType

_registered: dict[str, "NodeType"] = {}


@cache
def _installed() -> EntryPoints:
    return entry_points()  # type: ignore[return-value]


@cache
def plugins(group: str) -> dict[str, EntryPoint]:
    """The entry points of the group `kinepatch.<group>`, by name."""
    return {point.name: point for point in _installed().select(group=f"kinepatch.{group}")}


def register(name: str, declared: Any) -> None:
    """Make a declared node available to patches in this process, without an entry point."""
    _registered[name] = declared.node_type


def node_names() -> list[str]:
    return sorted({*plugins("nodes"), *_registered})


def node_type(name: str) -> "NodeType":
    """The node type that patches call `name`."""
    if name not in _registered:
        if name not in plugins("nodes"):
            raise KinepatchError(f"there is no node type '{name}'.{suggestion(name, node_names())}")
        try:
            register(name, plugins("nodes")[name].load())
        except Exception as error:
            raise KinepatchError(f"the node type '{name}' failed to load: {explain(error)}") from error
    return _registered[name]


def shipped_patches() -> dict[str, Path]:
    """The patch files of every installed package, by name."""
    folders = [Path(folder) for point in plugins("patches").values() for folder in point.load().__path__]
    return dict(sorted((file.stem, file) for folder in folders for file in folder.glob("*.json")))
