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
_STEADINESS = 3.4
"""The filter's `window` that is as steady as the rule `holding` was with a `settle` of 1."""
_NEW_CHOICES = {("method", "savgol"): "adaptive", ("rule", "sliding"): "phrases", ("rule", "holding"): "phrases"}
_GONE = {"speed": {"doubt"}, "frame_filter": {"lead", "hold", "release"}}
_SIGNS_OF_THE_PAPER = [("method", "difference"), ("compare", "values"), ("rule", "consecutive")]
_AS_PUBLISHED = {"graph_weighting": {"missing": "skip"}, "shapley": {"credit": "ends"}}
"""What keeps a patch that has the paper's settings as it was. Other patches follow the defaults."""


def upgraded(patch: Document, version: int, as_published: bool = False) -> Document:
    """A sound patch of format 1, as plain JSON, in the present format."""
    nodes = patch.get("nodes", {})
    as_published |= any(pair in _SIGNS_OF_THE_PAPER for e in nodes.values() for pair in e.get("params", {}).items())

    def renamed(text: str, side: str) -> str:
        node, _, name = text.rpartition(".")
        return f"{node}.{getattr(_CHANGES.get(_type_of(nodes, node), _Change()), side).get(name, name)}"

    def settings(given: Document) -> Document:
        parts = ((*key.rpartition("."), value) for key, value in given.items())
        return {
            node + dot + new_name: new_value
            for node, dot, name, value in parts
            for new_name, new_value in _parameter(_type_of(nodes, node), name, value).items()
        }

    wires = (wire.split(" -> ") for wire in patch.get("wires", ()))
    return patch | {
        "kinepatch": version,
        "nodes": {name: _upgraded_node(entry, version, as_published) for name, entry in nodes.items()},
        "wires": [f"{renamed(source, 'outputs')} -> {renamed(target, 'inputs')}" for source, target in wires],
        "inputs": {name: [renamed(text, "inputs") for text in of] for name, of in patch.get("inputs", {}).items()},
        "outputs": {name: renamed(text, "outputs") for name, text in patch.get("outputs", {}).items()},
        "views": [view | {"port": renamed(view["port"], "outputs")} for view in patch.get("views", ())],
        "controls": {name: settings(of) for name, of in patch.get("controls", {}).items()},
        "presets": {name: settings(of) for name, of in patch.get("presets", {}).items()},
    }


def _type_of(nodes: Document, node: str) -> str:
    name, _, inner = node.partition("/")
    entry = nodes.get(name, {})
    return _type_of(entry.get("patch", {}).get("nodes", {}), inner) if inner else entry.get("type", "")


def _parameter(kind: str, name: str, value: Any) -> Document:
    """What takes the place of one parameter. Its value may be a control's range."""
    if name in _GONE.get(kind, ()):
        return {}
    if (kind, name) == ("frame_filter", "settle"):
        return {"window": _scaled(value)}
    if kind in _GONE and isinstance(value, str):
        return {name: _NEW_CHOICES.get((name, value.lower()), value)}
    return {_CHANGES.get(kind, _Change()).params.get(name, name): value}


def _scaled(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_scaled(end) for end in value]
    return round(_STEADINESS * value, 3) if isinstance(value, int | float) else value


def _upgraded_node(entry: Document, version: int, as_published: bool) -> Document:
    kind, old = entry["type"], dict(entry.get("params", {}))
    change = _CHANGES.get(kind, _Change())
    params = change.defaults | (_AS_PUBLISHED.get(kind, {}) if as_published else {})
    if kind in _GONE and (old.get("rule") == "holding" or old.get("method") == "adaptive"):
        old.pop("window", None)  # It meant something else to those two.
    elif kind == "frame_filter":
        old.pop("settle", None)
    if kind == "speed" and old.get("method") == "difference":
        params["window"] = 0.25  # The default until now.
    for name, value in old.items():
        params |= _parameter(kind, name, value)
    inner = {"patch": upgraded(entry["patch"], version, as_published)} if "patch" in entry else {}
    return entry | {"type": change.type or kind, "params": params} | inner
