"""Playing the performers of a video as it is analysed, and saying what one camera cannot show."""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice

import numpy as np

from ...runtime.blocks import Header, Layout, Recording, Settled
from ...runtime.errors import KinepatchError
from ...runtime.wording import counted, named
from ..body.human import ADULT_STATURE
from ..ports import Motion
from ..video.casting import STAY_SECONDS, Cast
from ..video.footage import Footage
from ..video.model import require_model
from ..video.pictures import CENTRE
from ..video.points import OPPOSITE, POINT_LINKS, POINT_NAMES
from ..video.sightings import sightings
from .limits import snap_rate
from .probe import to_y_up
from .readers import blaming
from .settling import Choices

ONE_CAMERA = (
    "The body was estimated from one camera's picture by BlazePose (Bazarevsky et al. 2020, arXiv:2006.10204), {}. "
    "Lengths are estimates, and movement towards the camera is missed. So angles, turning, angular momentum, symmetry "
    "and energy depend on the point of view."
)
_LAYOUT = Layout(POINT_NAMES, POINT_LINKS)
_BLOCK_FRAMES = 64
"""Few, so that results appear and a cancel is heard while the networks work."""
_MOVING_SECONDS = 0.5
_TICK = 0.001
"""Seconds to which some containers round times."""


class OpenVideo:
    def __init__(self, footage: Footage, recording: Recording, choices: Choices) -> None:
        self._footage, self.recording, self._choices = footage, recording, choices
        own_rate = snap_rate(footage.rate, _TICK / footage.seconds)
        self.rate = choices.rate or own_rate
        self._stretch = own_rate / self.rate
        up, mirror = "y" if choices.up == "auto" else choices.up, choices.mirror == "yes"
        order, signs = to_y_up(up)
        size = (choices.height or ADULT_STATURE) / ADULT_STATURE
        self._axes = size * np.eye(3)[:, order] * signs * (-1 if mirror else 1, 1, 1)
        self._points = OPPOSITE if mirror else slice(None)
        self._deep = choices.depth == "yes"
        recording.frames, recording.files, recording.views = footage.frames, [footage.path, *require_model()], {}
        facts = recording.facts
        facts.format, facts.rate, facts.metres_per_unit, facts.skeleton = "video", self.rate, size, "mediapipe"
        facts.up, facts.mirror, facts.assumed, facts.flat = up, "yes" if mirror else "no", ["unit"], not self._deep
        depth = "with the model's guess at depth" if self._deep else "with no depth"
        recording.settled.clear()
        recording.settled["rate"] = Settled(f"{self.rate:g} Hz", "declared")
        recording.settled["unit"] = Settled("m", "declared" if choices.height else "inferred")
        recording.settled["camera"] = Settled(f"one, {depth}", "default", ONE_CAMERA.format(depth))

    def blocks(self, frames: int) -> Iterator[Motion]:
        recording, footage = self.recording, self._footage
        events: dict[str, list[float]] = {"cut": [], "leap": []}
        done, moving, onlookers, anyone = 0, 0, False, False
        with blaming(footage.path), closing(sightings(footage)) as seen:
            cast = Cast(seen, footage.rate, footage.frames, self._choices.people)
            names = [f"person{part + 1}" for part in range(len(cast.parts))] if cast.parts[1:] else [""]
            recording.facts.performers = list(filter(None, names))
            played = iter(cast)
            while batch := list(islice(played, min(frames, _BLOCK_FRAMES))):
                scenes = np.array([rows[0] for rows, _ in batch])
                times = scenes["time"] * self._stretch
                done, moving = done + len(times), moving + int(scenes["moving"].sum())
                onlookers = bool(scenes["onlookers"][-1])
                events["cut"] += times[scenes["cut"]].tolist()
                for part, name in enumerate(names):
                    own = [parts[part] for _, parts in batch]
                    anyone |= any(row is not None for row in own)
                    events["leap"] += [t for t, row in zip(times, own, strict=True) if row and row["leap"] > row["cut"]]
                    yield self._motion(name, times, own)
        if not anyone:
            briefly = f" for {STAY_SECONDS:g} s on end" if cast.passers_by else ""
            raise KinepatchError(
                f"{footage.path}: nobody is seen in this video{briefly}. A person's head and trunk must be in view, "
                "and they should fill a third of the picture's height or more."
            )
        recording.frames = done
        self._report_people(cast, onlookers)
        self._report_camera(events["cut"], events["leap"], moving / done if moving > _MOVING_SECONDS * self.rate else 0)

    def _motion(self, name: str, times: np.ndarray, own: list[np.void | None]) -> Motion:
        positions = np.full((len(times), len(POINT_NAMES), 3), np.nan)
        views, to_camera = self.recording.views.setdefault(name, []), np.linalg.inv(self._axes)
        for frame, row in enumerate(own):
            if row is not None:
                positions[frame] = row["positions"][self._points]
                to_shares = np.eye(3, 2) * (1, -1) / row["extent"]
                view = (*(to_camera @ to_shares).flat, *(0.5 - CENTRE @ to_shares))
                if not views or views[-1][1:] != view:
                    views.append((times[frame], *view))
        positions = (positions * (1, 1, self._deep)) @ self._axes
        return Motion(Header(self.recording, _LAYOUT, self.rate, "m", name), times, positions)

    def _report_people(self, cast: Cast, onlookers: bool) -> None:
        note = self.recording.note
        if cast.passers_by:
            note(f"Passers-by, who were seen only briefly, were left out ({len(cast.passers_by)}).")
        if onlookers:
            note("People in the background, under half the size of the nearest one, were left out.")
        if cast.without_part:
            note(
                f"Others who stayed a while were left out ({len(cast.without_part)}). To include them, "
                f"set the source's people, as in --set source.people={len(cast.parts) + 1}."
            )
        if cast.takeovers:
            note(f"A performer is replaced by someone who looks different, at {_listed(cast.takeovers)}.")

    def _report_camera(self, cuts: list[float], leaps: list[float], moving: float) -> None:
        if cuts:
            self.recording.note(f"It has {counted(len(cuts), 'cut')}, not counted as movement: at {_listed(cuts)}.")
        if leaps:
            self.recording.note(
                f"A body jumps, as at a cut or a slip of the pose model, at {_listed(sorted(leaps))}. "
                "That is not counted as movement."
            )
        if moving:
            warning = (
                f"The camera or the background moves during {moving:.0%} of the video. The camera's movement counts as "
                "the performer's, so speeds and the origin are then unsure. Film from a tripod if you can."
            )
            self.recording.settled["background"] = Settled("moving", "unsure", warning)


def _listed(times: list[float]) -> str:
    return named([f"{time:.1f} s" for time in times], 5)
