"""Swapping one kind of source for another, and telling whether a patch may start by itself."""

import ipaddress

from ...runtime import edits
from ...runtime.patch import Patch
from ...runtime.plan import Plan
from ...runtime.registry import node_names, node_type


def source_types() -> list[str]:
    return [name for name in node_names() if (kind := edits.known_type(name)) and kind.is_source and kind.outputs]


def with_source(patch: Patch, node: str, kind: str) -> Patch:
    """The patch with another type of source. Behind a live one, no node looks ahead, as that would only be delay."""
    was_live = (before := edits.known_type(patch.nodes[node].type)) is not None and before.is_live
    patch = edits.change_type(patch, node, kind)
    if node_type(kind).is_live != was_live:
        for name, step in Plan(patch).steps.items():
            if "look_ahead" in step.parameters:
                patch = edits.set_parameter(patch, name, "look_ahead", edits.DEFAULT if was_live else 0)
    return patch


def permissions_needed(plan: Plan) -> set[str]:
    """What the user must first allow the patch to do: reach a host beyond this computer, or switch a camera on."""
    named: list[str] = []
    for step in plan.steps.values():
        named += [step.parameters["host"]] if "host" in step.parameters else []
        receivers = (receiver for receiver in step.parameters.get("receivers", ()) if not receiver.isdigit())
        named += [receiver.rsplit(":", 1)[0] for receiver in receivers]
    hosts = {f"listens on, or sends movement to: {host or 'any address'}" for host in named if not _is_loopback(host)}
    films = any(not step.parameters["path"] for step in plan.of_type("camera").values())
    return hosts | {"switches the camera on"} if films else hosts


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False
