"""Edits of a patch's controls and of its scenes, which the patch calls presets."""

from collections.abc import Mapping
from typing import Any, TypeVar

from msgspec.structs import replace

from ...runtime import edits
from ...runtime.controls import PRESET, Command, parameter_at, settings_for, value_at
from ...runtime.errors import KinepatchError
from ...runtime.patch import Patch, PatchNode, Port
from ...runtime.plan import Plan

Value = TypeVar("Value")
Ends = tuple[float, float]
RECEIVER = "osc_control"


def controls_of(patch: Patch, target: str) -> list[str]:
    return [name for name, targets in patch.controls.items() if target in targets]


def add_control(target: str, plan: Plan) -> Patch:
    """A number gets a fader over all that it may be or, where it has no limit, from 0 to twice its present size."""
    patch, parameter, port, ends = plan.patch, parameter_at(plan, target), Port.parse(target), None
    if parameter and parameter.kind in (int, float):
        least, most, value = parameter.about.least, parameter.about.most, value_at(plan, target) or 0.5
        ends = min(0, 2 * value) if least is None else least, max(0, 2 * value) if most is None else most
    taken = [PRESET, *patch.controls]
    name = edits.free_name(f"{port.node}_{port.name}" if port.name in taken else port.name, taken)
    return replace(patch, controls=patch.controls | {name: {target: ends}})


def set_ends(control: str, ends: Ends, plan: Plan) -> Patch:
    """Of the first parameter that it turns, which is the one that its fader shows."""
    targets = plan.patch.controls[control]
    return replace(plan.patch, controls=plan.patch.controls | {control: targets | {next(iter(targets)): ends}})


def remove_control(control: str, plan: Plan) -> Patch:
    """The scenes let go of it too, except for the look of the stage."""
    patch = replace(plan.patch, controls=_without(plan.patch.controls, control))
    dropped = {control, *plan.patch.controls[control]} - set(_held(plan.edited(patch)))
    presets = {name: _without(settings, *dropped) for name, settings in patch.presets.items()}
    return replace(patch, addresses=_without(patch.addresses, control), presets=presets)


def rename_control(old: str, plan: Plan, wish: str) -> Patch:
    patch = plan.patch
    new = _name(wish, [PRESET, *_without(patch.controls, old)])
    return replace(
        patch,
        controls=_renamed(patch.controls, old, new),
        addresses=_renamed(patch.addresses, old, new),
        presets={name: _renamed(settings, old, new) for name, settings in patch.presets.items()},
    )


def set_address(control: str, address: str, plan: Plan) -> Patch:
    """The address leaves any other control. An empty one takes the control's away."""
    others = {name: each for name, each in plan.patch.addresses.items() if name != control and each != address}
    return replace(plan.patch, addresses=others | ({control: address} if address else {}))


def receiver(plan: Plan) -> dict[str, Any] | None:
    """The parameters of the node that hears faders."""
    return next((step.parameters for step in plan.of_type(RECEIVER).values()), None)


def with_receiver(plan: Plan) -> Patch:
    """With a node that hears faders, below the others."""
    if receiver(plan):
        return plan.patch
    places = [entry.at for entry in plan.patch.nodes.values() if entry.at]
    at = (min(x for x, _ in places), max(y for _, y in places) + 130) if places else None
    return edits.add(plan.patch, PatchNode(RECEIVER, at=at), "control")[0]


def add_scene(plan: Plan, wish: str) -> Patch:
    return update_scene(_name(wish, list(plan.patch.presets)), plan)


def update_scene(scene: str, plan: Plan) -> Patch:
    """A scene holds what the controls turn, the look of the stage, and whatever else it held before."""
    before = settings_for(plan, Command(PRESET, scene)) if scene in plan.patch.presets else {}
    running = (each for each in (*_held(plan), *before) if _runs(plan, each))
    settings = before | {target: value_at(plan, target) for target in running}
    if not settings:
        raise KinepatchError("A scene has nothing to hold yet. Select a node, and click 'control' beside a setting.")
    return replace(plan.patch, presets=plan.patch.presets | {scene: settings})


def rename_scene(old: str, plan: Plan, wish: str) -> Patch:
    presets = plan.patch.presets
    return replace(plan.patch, presets=_renamed(presets, old, _name(wish, list(_without(presets, old)))))


def remove_scene(scene: str, plan: Plan) -> Patch:
    return replace(plan.patch, presets=_without(plan.patch.presets, scene))


def _held(plan: Plan) -> list[str]:
    look = [f"{name}.{key}" for name, step in plan.of_type("stage").items() for key in step.parameters]
    return [*(target for targets in plan.patch.controls.values() for target in targets), *look]


def _runs(plan: Plan, target: str) -> bool:
    return any(node in plan.steps for node, _ in plan.behind(Port.parse(target)))


def _name(wish: str, taken: list[str]) -> str:
    """A name is part of an OSC message, so spaces and the like become "_"."""
    name = edits.free_name(wish.strip()[: edits.MAX_NAME], ())
    if name in taken:
        raise KinepatchError(f"The name '{name}' is taken.")
    return name


def _without(items: Mapping[str, Value], *keys: str) -> dict[str, Value]:
    return {key: value for key, value in items.items() if key not in keys}


def _renamed(items: Mapping[str, Value], old: str, new: str) -> dict[str, Value]:
    return {new if key == old else key: value for key, value in items.items()}
