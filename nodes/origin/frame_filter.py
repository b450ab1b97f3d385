"""The filter that steadies the origin over time."""

from typing import Annotated, Literal

from ...runtime.blocks import Header
from ...runtime.declare import node
from ...runtime.engine.windows import LookAhead, Reach, Window
from ...runtime.node import Node
from ...runtime.parameters import Param
from ..ports import JointValues
from ..signal.moving import moving_mean
from .holding import UNREST_SECONDS, Holder
from .ports import Origins
from .ranking import ranked, run_lengths


@node
class FrameFilter(Node):
    """Steady the origin over a window: by default the paper's 51 frames at 100 Hz.

    `sliding` names the joint with the largest mean value over the window, and gives a tie to the joint nearer the
    hips. `consecutive` is the paper's rule: a frame keeps its winner only within a whole window of wins in a row.
    `holding` is for the stage: like `sliding`, but an origin stays until another joint has built up a lead over it.
    """

    rule: Annotated[Literal["sliding", "consecutive", "holding"], Param("How the window decides.")] = "sliding"
    window: Annotated[float, Param("Longer is steadier, and shorter is quicker.", "s", 0, 30)] = 0.51
    threshold: Annotated[
        float,
        Param("There is no origin unless the best value exceeds this: in m/s, if the feature is speed.", "", 0, 1e6),
    ] = 0.04
    settle: Annotated[
        float, Param("How long earlier values take to fade by two thirds.", "s", 0, 10, when="rule=holding")
    ] = 0.15
    lead: Annotated[
        float, Param("The lead, in speed × time, with which a joint takes over.", "m", 0, 10, when="rule=holding")
    ] = 0.005
    hold: Annotated[float, Param("The shortest time that an origin lasts.", "s", 0, 30, when="rule=holding")] = 0.15
    release: Annotated[float, Param("How long an origin outlasts the movement.", "s", 0, 30, when="rule=holding")] = 0.4
    look_ahead: LookAhead = None

    def reach(self, rate: float) -> Reach:
        reach = Reach.of_window(self.window, self.look_ahead, rate)
        if self.rule == "sliding":
            return reach
        if self.rule == "holding":
            # An origin can be held for any time, but its past rarely matters beyond this.
            return Reach(reach.back + round((self.hold + self.release + UNREST_SECONDS) * rate), reach.ahead)
        # The frame may be the first of its run, or the last.
        others = reach.back + reach.ahead
        return Reach(others, others if self.look_ahead is None else reach.ahead)

    def memory(self) -> str:
        return "an origin is held until another takes over" if self.rule == "holding" else ""

    def start(self, header: Header) -> None:
        self._reach, self._holder = self.reach(header.rate), None
        if self.rule == "holding":
            self._reach = Reach.of_window(self.window, self.look_ahead, header.rate)
            body = len(header.layout.names), header.layout.link_array, header.rate
            self._holder = Holder(
                *body, least=self.threshold, settle=self.settle, lead=self.lead, hold=self.hold, release=self.release
            )

    def process(self, values: Window[JointValues]) -> Origins:
        return values.between_pauses(self._steadied)

    def _steadied(self, values: Window[JointValues]) -> Origins:
        block = values.block
        if self._holder and not values.start:
            self._holder.forget()
        if self.rule != "consecutive":
            rows = values.start, values.stop
            means = moving_mean(block.values, *rows, *self._reach) if any(self._reach) else block.values[slice(*rows)]
            return ranked(block.header, values.times, means, self.threshold, inward=True, choose=self._holder)
        origins = ranked(block.header, block.times, block.values, self.threshold)
        brief = run_lengths(origins.origin, *self._reach) <= self._reach.back
        origins.origin[brief] = origins.runner_up[brief] = origins.bone[brief] = -1
        origins.strength[brief] = 0
        return origins[values.start : values.stop]
