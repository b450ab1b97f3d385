"""How the body keeps the beat, in words and as a picture."""

from collections.abc import Iterator
from math import isnan

import numpy as np

from ...runtime.wording import listed
from ..music.keeping import FEWEST_GROUPS, GROUP, STEPS, Part, Rhythm
from . import scene
from .picture import FAINT, INK, RULE, Disc, Line, Picture, Shape, Text, fitted, only_text, text_room

PULSE_WORDS = {0.5: "every second beat", 1: "every beat", 2: "twice a beat", 4: "four times a beat"}
_MOST_NAMED, _TOP, _FOOT, _PALE = 4, 24, 36, "#aab2bd"


def spoken(part: Part) -> str:
    return part.part.replace("_", " ")


def timing(part: Part) -> str:
    if not part.keeps_beat:
        return "too few beats" if isnan(part.p_adjusted) else "no clear beat"
    milliseconds = round(1000 * part.lag)
    if abs(milliseconds) < 5:  # Nearer than the music's beats are known.
        return "on the beat"
    return f"{abs(milliseconds)} ms {'ahead' if milliseconds < 0 else 'behind'}"


def finding(rhythm: Rhythm) -> str:
    own = "has no steady tempo of its own"
    if not isnan(rhythm.movement_tempo):
        own = f"repeats {rhythm.movement_tempo:.0f} times a minute"
    if isnan(rhythm.music_tempo):
        return f"There is no beat to keep, and the movement {own}."
    tempi = f"The music has {rhythm.music_tempo:.0f} beats a minute, and the movement {own}."
    if all(isnan(part.p_adjusted) for part in rhythm.parts):
        return f"{tempi} No part is seen for the {FEWEST_GROUPS * GROUP} beats that it takes to judge it."
    keepers = sorted((part for part in rhythm.parts if part.keeps_beat), key=lambda part: -part.locking)
    if not keepers:
        return f"{tempi} No part keeps the beat more than chance would explain."
    named = []
    for part in keepers[:_MOST_NAMED]:
        pulse = "" if part.pulses_per_beat == 1 else f", {PULSE_WORDS[part.pulses_per_beat]}"
        named.append(f"{spoken(part)} ({timing(part)}{pulse})")
    if len(keepers) > _MOST_NAMED:
        named.append(f"{len(keepers) - _MOST_NAMED} more")
    return f"{tempi} The beat is kept by: {listed(named)}."


def rhythm_picture(rhythm: Rhythm, width: float, height: float) -> Picture:
    """A row for each part: its speed from a beat before to a beat after, with a dot where its own beat falls."""
    if isnan(rhythm.music_tempo):
        return only_text("There is no music with a steady beat.", width, height)
    layout, period = rhythm.header.layout, 60 / rhythm.music_tempo
    left = 10 + min(max(text_room(name, 11) for name in layout.names), 0.25 * width)
    right, bottom = width - 12 - text_room("250 ms behind", 11), height - _FOOT
    pitch, colours = (bottom - _TOP) / len(layout.names), scene.joint_colours(layout)
    xs, beats = np.linspace(left, right, 2 * STEPS + 1), np.linspace(-period, period, 2 * STEPS + 1)
    swing = max(0.25, *(np.abs(profile - 1).max() for profile in rhythm.profiles))
    shapes = list(_axis(left, right, bottom, period))
    for row, index in enumerate(scene.display_order(layout)):
        part, middle = rhythm.parts[index], _TOP + (row + 0.5) * pitch
        colour, ink = (colours[index], INK) if part.keeps_beat else (_PALE, FAINT)
        profile = rhythm.profiles[index]
        slower = STEPS * int(profile[STEPS] < profile[0])  # Of two beats, a part may mark only the second.
        ys = middle - 0.45 * pitch * (profile.take(slower + np.arange(-STEPS, STEPS + 1), mode="wrap") - 1) / swing
        shapes.append(Line(np.column_stack([xs, ys]).tolist(), colour, 1.4))
        shapes.append(Text(left - 6, middle, fitted(spoken(part), 11, left - 10), 11, ink, "end"))
        shapes.append(Text(right + 8, middle, timing(part), 11, ink))
        if part.keeps_beat:
            low, x, high = np.interp([part.low, part.lag, part.high], beats, xs).tolist()
            y = float(np.interp(x, xs, ys))
            shapes += [Line([(low, y), (high, y)], INK, 1.5), Disc(x, y, 3.5, colour)]
    return Picture(width, height, shapes)


def _axis(left: float, right: float, bottom: float, period: float) -> Iterator[Shape]:
    middle = (left + right) / 2
    for share in (-1, -0.5, 0, 0.5, 1):
        x = middle + share * (right - middle)
        yield Line([(x, _TOP - 4), (x, bottom + 3)], RULE if share else INK)
        if share % 1 == 0:
            yield Text(x, bottom + 12, f"{1000 * share * period:+.0f} ms" if share else "0", 10, FAINT, "middle")
    yield Text(middle, _TOP - 13, "the beat", 11, INK, "middle")
    yield Text(middle - 32, _TOP - 13, "← ahead", 10, FAINT, "end")
    yield Text(middle + 32, _TOP - 13, "behind →", 10, FAINT)
    yield Text(middle, bottom + 27, "Typical speed, with a dot where it is slowest", 10, FAINT, "middle")
