"""Which file holds a take's sound, and how its time relates to the take's."""

import wave
from io import BytesIO
from pathlib import Path

from ...runtime.blocks import Recording
from ...runtime.files import user_folder, write_whole
from ..body.groove import drums
from ..evidence.videos import (
    SOUND_SUFFIXES,
    VIDEO_SUFFIXES,
    depend_on_absence,
    places_beside,
    sound_beside,
    video_beside,
)
from ..formats.performers import cast

_DRUM_RATE = 44_100


def find_sound(recording: Recording) -> Path | None:
    """A sound file beside the take, or else its video, which may be the take itself."""
    if not (take := recording.path):
        return _drums_file() if recording.name in cast("groove") else None
    return sound_beside(take) or (take if take.suffix.lower() in VIDEO_SUFFIXES else video_beside(take))


def depend_on_sound(recording: Recording, sound: Path | None) -> None:
    """Have a result outdated by a change to this file, or by a new one that would be used in its place."""
    if take := recording.path:
        depend_on_absence(recording, places_beside(take, SOUND_SUFFIXES + VIDEO_SUFFIXES))
        recording.depend_on(sound)


def _drums_file() -> Path:
    """A player needs a file."""
    data, path = BytesIO(), user_folder() / "synthetic-groove.wav"
    with wave.open(data, "wb") as file:
        file.setparams((1, 2, _DRUM_RATE, 0, "NONE", ""))
        file.writeframes((32767 * drums(_DRUM_RATE)).astype("int16").tobytes())
    if not path.exists() or path.read_bytes() != data.getvalue():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, data.getvalue())
    return path
