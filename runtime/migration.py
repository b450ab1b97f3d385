"""Bringing a patch of format 1 up to date. This is the only place that knows the old names."""

from typing import Any, NamedTuple

Document = dict[str, Any]


class _Change(NamedTuple):
    """What became of a node type. Each mapping is from an old name to the new."""

    inputs: dict[str, str] = {}  # noqa: RUF012
    outputs: dict[str, str] = {}  # noqa: RUF012
    params: dict[str, str] = {}  # noqa: RUF012
    type: str = ""
    defaults: Document = {}  # noqa: RUF012
    """The parameters that make the new type behave as the old one did."""


_TO_VALUES = {"motion": "values"}
_FILTER = _Change(_TO_VALUES, _TO_VALUES)
_GEOMETRY = _Change({"clips": "motion"}, {"series": "signals"})
_SENDER = _Change({"block": "stream1", "second": "stream2", "third": "stream3", "fourth": "stream4"})
_CHANGES = {
    **dict.fromkeys(["fill_gaps", "low_pass", "one_euro", "resample", "select_performer", "trim"], _FILTER),
    **dict.fromkeys(["velocity", "acceleration", "jerk"], _Change(_TO_VALUES)),
    **dict.fromkeys(["joint_distances", "joint_angles", "bone_angles", "body_height"], _GEOMETRY),
    **dict.fromkeys(["osc_out", "websocket_out"], _SENDER),
    "combine": _Change({letter: f"values{number}" for number, letter in enumerate("abcdef", 1)}),
    "select_points": _Change(_TO_VALUES, _TO_VALUES, {"points": "joints"}, "select_joints"),
    "edges_csv": _Change({"graphs": "rows"}, type="table_csv", defaults={"suffix": ".edges.csv"}),
    "paths_csv": _Change({"paths": "rows"}, type="table_csv", defaults={"suffix": ".paths.csv"}),
}


def upgraded(patch: Document, version: int) -> Document:
    """A sound patch of format 1, as plain JSON, in the present format."""
    nodes = patch.get("nodes", {})

    def renamed(text: str, part: str) -> str:
        node, _, name = text.rpartition(".")
        return f"{node}.{getattr(_change_of(nodes, node), part).get(name, name)}" if node else text

    def settings(groups: Document) -> Document:
        return {name: {renamed(key, "params"): value for key, value in of.items()} for name, of in groups.items()}

    wires = (wire.split(" -> ") for wire in patch.get("wires", ()))
    return patch | {
        "kinepatch": version,
        "nodes": {name: _upgraded_node(entry, version) for name, entry in nodes.items()},
        "wires": [f"{renamed(source, 'outputs')} -> {renamed(target, 'inputs')}" for source, target in wires],
        "inputs": {name: [renamed(text, "inputs") for text in of] for name, of in patch.get("inputs", {}).items()},
        "outputs": {name: renamed(text, "outputs") for name, text in patch.get("outputs", {}).items()},
        "views": [view | {"port": renamed(view["port"], "outputs")} for view in patch.get("views", ())],
        "controls": settings(patch.get("controls", {})),
        "presets": settings(patch.get("presets", {})),
    }


def _change_of(nodes: Document, node: str) -> _Change:
    name, _, inner = node.partition("/")
    entry = nodes.get(name, {})
    if inner:
        return _change_of(entry.get("patch", {}).get("nodes", {}), inner)
    return _CHANGES.get(entry.get("type"), _Change())


def _upgraded_node(entry: Document, version: int) -> Document:
    change = _CHANGES.get(entry["type"], _Change())
    params = change.defaults | {change.params.get(key, key): value for key, value in entry.get("params", {}).items()}
    inner = {"patch": upgraded(entry["patch"], version)} if "patch" in entry else {}
    return entry | {"type": change.type or entry["type"], "params": params} | inner
