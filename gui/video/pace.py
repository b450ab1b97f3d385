"""How a take's time relates to that of the video that it was read from."""

from functools import lru_cache
from pathlib import Path

from ...runtime.blocks import Recording


def video_pace(recording: Recording) -> float:
    """The video's seconds for each of the take's: 1, unless the source was given a rate, as for slow motion."""
    assert recording.path and recording.facts.rate
    return recording.facts.rate / _own_rate(recording.path, recording.path.stat().st_mtime_ns)


@lru_cache(4)
def _own_rate(path: Path, _changed: int) -> float:
    from ...nodes.formats.source import FileSource

    return FileSource().open(Recording("", path)).rate
