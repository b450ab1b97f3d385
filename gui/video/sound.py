"""Carrying a video's sound over to another."""

from collections.abc import Generator
from contextlib import suppress
from itertools import chain
from pathlib import Path

import av
from av.container import OutputContainer

from ...runtime.blocks import Recording
from ..model.timing import video_timing

_RATE = 48_000


class Sound:
    """The main sound track, if there is one, as stereo AAC. Its time 0 is that of the video's first picture."""

    def __init__(self, original: Recording, target: OutputContainer) -> None:
        assert original.path
        self._target, self._frames = target, _decoded(original.path, video_timing(original).offset)
        self._next = next(self._frames, None)
        self._stream = target.add_stream("aac", _RATE, layout="stereo") if self._next else None

    def copy_until(self, time: float) -> None:
        while self._stream and self._next and (self._next.time or 0.0) < time:
            self._target.mux(self._stream.encode(self._next))
            self._next = next(self._frames, None)

    def close(self) -> None:
        self._frames.close()
        if self._stream:
            self._target.mux(self._stream.encode(None))


def _decoded(source: Path, offset: float) -> Generator[av.AudioFrame, None, None]:
    with av.open(str(source.absolute()), metadata_errors="replace") as container:
        track = container.streams.best("audio")
        if not (isinstance(track, av.AudioStream) and track.codec_context):
            return
        start = offset + (container.start_time or 0) / av.time_base
        graph = av.filter.Graph()
        graph.link_nodes(
            graph.add_abuffer(template=track),
            graph.add("asetpts", f"PTS-({start:f})/TB"),
            # Silence fills a late start or a gap, and what comes before time 0 is cut.
            graph.add("aresample", f"{_RATE}:async=1:first_pts=0:min_hard_comp=0.02"),
            graph.add("abuffersink"),
        ).configure()
        for frame in chain(container.decode(track), [None]):
            graph.push(frame)
            with suppress(av.BlockingIOError, av.EOFError):
                while isinstance(filtered := graph.pull(), av.AudioFrame):
                    yield filtered
