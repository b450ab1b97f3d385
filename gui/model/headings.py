"""The words over a view: what it shows, of which take, and why it may have nothing."""

import textwrap
from collections.abc import Iterator

from ...runtime.patch import Port
from ...runtime.plan import Plan
from ...runtime.wording import capitalised
from .preview import Snapshot


def node_title(plan: Plan, name: str) -> str:
    """What people call a node or a subpatch. Several of one title are told apart by their names."""
    outer, _, own = name.rpartition("/")

    def title(name: str) -> str:
        step, inner = plan.steps.get(name), plan.inner(name)
        return step.type.title if step else inner.patch.title if inner else ""

    level = plan.inner(outer)
    siblings = [f"{outer}/{other}".lstrip("/") for other in level.patch.nodes] if level else []
    words, mine = own.replace("_", " "), title(name)
    if mine and any(title(other) == mine for other in siblings if other != name):
        if (step := plan.steps.get(name)) and own.rstrip("0123456789") == step.type_name:
            return f"{mine} {own.removeprefix(step.type_name)}".strip()
        return f"{words.capitalize()}: {mine}"
    return mine or words.capitalize()


def port_title(plan: Plan, port: Port) -> str:
    """The same for an output, with its name where the node has several."""
    several = len(plan.ports(port.node, "output") or ()) > 1
    return node_title(plan, port.node) + (f": {port.name.replace('_', ' ')}" if several else "")


def takes_behind(plan: Plan, port: Port, snapshot: Snapshot) -> str:
    """The take and performer that an output comes from. It may be that of a further source, or of several."""
    node, block = plan.output(port).node, snapshot.blocks.get(port)
    if node in plan.after_data_set() and len(snapshot.takes) > 1 and (not block or block.header.recording.shared):
        return f"All {len(snapshot.takes)} takes"
    feeding = plan.upstream([node])
    names = source_takes(plan, snapshot, feeding)
    performer = block.header.performer if block else ""
    return ", ".join(filter(None, [" and ".join(names), performer]))


def source_takes(plan: Plan, snapshot: Snapshot, among: set[str]) -> list[str]:
    """What the sources among these nodes play."""

    def names() -> Iterator[str]:
        for source in filter(among.__contains__, plan.sources):
            played = (blocks[0].header.recording for port, blocks in snapshot.glimpses.items() if port.node == source)
            if recording := snapshot.recording if source == plan.sources[0] else next(played, None):
                yield recording.name
            elif path := plan.steps[source].parameters.get("path"):
                yield path.stem

    return list(dict.fromkeys(names()))


def why_empty(plan: Plan, port: Port, snapshot: Snapshot) -> tuple[str, str]:
    """A short sentence, and the cause in full."""
    node, cause = plan.output(port).node, ""
    if node not in plan.steps:
        return "This node cannot run yet: see the marked nodes.", ""
    feeding = plan.upstream([node])
    # The first failure along the wires is the cause of the later ones.
    if failed := next((name for name in plan.steps if name in feeding and name in snapshot.errors), None):
        why, cause = f"Nothing to show: “{node_title(plan, failed)}” stopped.", snapshot.errors[failed]
    elif snapshot.unfinished:
        return "Computing…", ""
    elif not plan.is_live:
        why = "Nothing to show for this take."
    elif snapshot.blocks:
        why = "Frames are arriving. Waiting for this node's first result…"
    else:
        why = "Waiting for frames. The monitor shows what arrives."
    parts = filter(None, [cause.partition("\n")[0], *snapshot.notes[-2:]])
    return why, "\n\n".join(textwrap.shorten(capitalised(part), 240, placeholder="…") for part in parts)
