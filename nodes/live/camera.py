"""Bodies in a camera's picture."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from time import perf_counter
from typing import Annotated, Literal

from ...runtime.blocks import Layout, Recording
from ...runtime.declare import Purpose, node
from ...runtime.parameters import Param
from ..ports import Motion
from ..video.model import require_model
from ..video.points import OPPOSITE, POINT_LINKS, POINT_NAMES
from .dancers import Dancers, TrackerSource
from .listening import REPORT_EVERY, TICK

_LAYOUT = Layout(POINT_NAMES, POINT_LINKS)


@node("Camera", Purpose.LIVE, "webcam live tracking realtime mediapipe pose iphone phone video")
class Camera(TrackerSource):
    """Follow dancers with a webcam.

    `kinepatch cameras` lists the cameras.

    It waits for the camera, and takes it up again after it was unplugged. When the patch is behind, pictures are
    dropped. No picture is stored or sent. An upper body is enough.
    """

    device: Annotated[str, Param("Part of the camera's name, or its address. Empty takes the first.")] = ""
    path: Annotated[Path | None, Param("A video that stands in for the camera.", empty="the camera")] = None
    mirror: Annotated[bool, Param("Mirror the picture: X is reversed, and left and right change places.")] = False
    dancers: Annotated[int, Param("The most dancers that are followed. Each takes time.", least=1, most=4)] = 1
    size: Annotated[Literal["640x480", "1280x720", "1920x1080"], Param("The picture to ask the camera for.")] = (
        "1280x720"
    )
    rate: Annotated[float, Param("The pictures a second to ask for. A faster video is thinned.", "Hz", 5, 120)] = 30.0
    loop: Annotated[bool, Param("Start the video again at its end.")] = True

    def recordings(self, inputs: Sequence[Path]) -> list[Recording]:
        require_model()
        path = inputs[0] if inputs else self.path
        return [Recording(path.stem if path else "live", path)]

    def read(self, recording: Recording, frames: int) -> Iterator[Motion | None]:
        from ..video.following import BodyFollower
        from .picture_feed import CameraFeed, VideoFeed

        follower, recording.facts.flat = BodyFollower(self.dancers), True
        dancers = Dancers(recording, _LAYOUT, frames, None, self.dancers, lock=self.dancers == 1)
        path, reported = recording.path, perf_counter()
        with VideoFeed(path, self.rate, self.loop) if path else CameraFeed(self.device, self.size, self.rate) as feed:
            for picture in feed.pictures(TICK):
                if picture:
                    for identity, points in follower.bodies(picture.frame, picture.time).items():
                        pose = points[OPPOSITE] * (-1, 1, 1) if self.mirror else points
                        dancers.add(str(identity), pose.flatten(), picture.arrival, picture.time)
                yield from dancers.blocks() or (None,)
                if (now := perf_counter()) - reported >= REPORT_EVERY:
                    reported, recording.traffic.malformed = now, feed.damaged
                    dancers.report(now)
                    recording.traffic.dropped += feed.dropped
