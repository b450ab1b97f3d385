"""The node that holds the look of the stage, and the outputs of a patch that the stage shows."""

from typing import Annotated

from ...runtime.declare import Purpose, node
from ...runtime.errors import KinepatchError
from ...runtime.node import Sender
from ...runtime.parameters import Param
from ...runtime.patch import Port
from ...runtime.plan import Plan, Step
from ..origin.ports import Origins
from ..ports import Motion


@node(
    "Stage visuals", Purpose.LIVE, "projection projector particles trails screen installation beamer vj graphics show"
)
class Stage(Sender):
    """Project the body as light, with sparks and waves that spring from the origin.

    This is what `kinepatch perform` shows.
    """

    zone_size = 0.0, 0.0
    """The width and depth of the patch's zone, or 0 where it has no limit."""

    body_hue: Annotated[float, Param("The body's colour: 0 is red, 120 green and 240 blue.", "degrees", 0, 360)] = 215.0
    origin_hue: Annotated[float, Param("The colour of the origin, its sparks and its waves.", "degrees", 0, 360)] = 22.0
    variety: Annotated[float, Param("How far each further dancer's colour is from the first's.", "", 0, 1)] = 1.0
    saturation: Annotated[float, Param("0 is white light, and 1 is pure colour.", "", 0, 1)] = 0.88
    brightness: Annotated[float, Param("The master fader. 0 is a blackout.", "", 0, 2)] = 1.0
    body: Annotated[float, Param("How bright the body is between waves. At 0 only movement shows it.", "", 0, 3)] = 1.0
    glow: Annotated[float, Param("How bright the haze round the origin and the body is.", "", 0, 3)] = 1.0
    particles: Annotated[float, Param("How many sparks leave a fast origin.", "a second", 0, 2000)] = 900.0
    particle_life: Annotated[float, Param("How long a spark lasts at most.", "s", 0.1, 6)] = 3.2
    trail: Annotated[float, Param("How long the paths of the moving joints linger.", "s", 0, 2)] = 1.0
    wave_speed: Annotated[float, Param("How fast a wave runs along the bones.", "m/s", 0.1, 10)] = 1.5
    wave_every: Annotated[float, Param("The time between waves while the origin stays.", "s", 0.1, 10)] = 0.7
    angle: Annotated[float, Param("Where the camera stands, round the room.", "degrees", -180, 180)] = 15.0
    tilt: Annotated[float, Param("How far the camera looks down.", "degrees", -90, 90)] = 8.0
    zoom: Annotated[float, Param("At 1, a standing dancer fills about two thirds of the height.", "", 0.2, 3)] = 1.0
    follow: Annotated[float, Param("How closely the camera follows. At 0 it keeps its first view.", "", 0, 1)] = 0.4
    mirror: Annotated[bool, Param("Swap left and right, for a dancer who faces the screen.")] = False
    fade: Annotated[float, Param("How long a lost dancer takes to fade out.", "s", 0.05, 10)] = 1.0
    idle: Annotated[float, Param("How bright the picture of an empty room is. 0 is black.", "", 0, 3)] = 1.0
    zone: Annotated[float, Param("How bright the edge of the room's zone is, while someone dances.", "", 0, 3)] = 0.4

    def process(self, motion: Motion, origins: Origins) -> None:
        """The window watches what feeds these inputs, so that painting never holds up the patch."""


def look_of(plan: Plan) -> Stage:
    """The patch's first stage node, or the default one."""
    step, room = _first_step(plan, "stage"), _first_step(plan, "room")
    look = Stage(**step.parameters) if step else Stage()
    if room:
        look.zone_size = room.parameters["width"] or 0.0, room.parameters["depth"] or 0.0
    return look


def shown_ports(plan: Plan) -> tuple[Port, Port]:
    """The motion and the origins that feed the stage node. Without one, the last origins and the motion behind them."""
    if step := _first_step(plan, "stage"):
        return step.feeds["motion"], step.feeds["origins"]
    if origins := plan.outputs_of(Origins):
        behind = plan.upstream([origins[-1].node])
        if motions := [port for port in plan.outputs_of(Motion) if port.node in behind]:
            return motions[-1], origins[-1]
    raise KinepatchError(
        f"{plan.name}: the patch finds no origins, so there is nothing to show. Try the patch 'stage'."
    )


def _first_step(plan: Plan, kind: str) -> Step | None:
    return next(iter(plan.of_type(kind).values()), None)
