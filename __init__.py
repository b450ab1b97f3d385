"""Kinepatch: patches of nodes that analyse human movement. Each name is imported when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import Patcher, load
    from .nodes.gait.transformer import GrangerFeatures
    from .nodes.ports import JointValues, Motion, Series, Signals
    from .runtime.declare import node
    from .runtime.errors import KinepatchError
    from .runtime.node import Node
    from .runtime.parameters import Param
    from .runtime.registry import register

_HOMES = {
    "nodes.gait.transformer": ["GrangerFeatures"],
    "api": ["Patcher", "load"],
    "nodes.ports": ["JointValues", "Motion", "Series", "Signals"],
    "runtime.declare": ["node"],
    "runtime.errors": ["KinepatchError"],
    "runtime.node": ["Node"],
    "runtime.parameters": ["Param"],
    "runtime.registry": ["register"],
}

__all__ = [
    "GrangerFeatures",
    "JointValues",
    "KinepatchError",
    "Motion",
    "Node",
    "Param",
    "Patcher",
    "Series",
    "Signals",
    "load",
    "node",
    "register",
]


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f".{home}", __name__), name)
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
