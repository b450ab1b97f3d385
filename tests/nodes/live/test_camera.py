"""The camera node and its patch, with a video in the camera's place."""

import os
import socket
import subprocess
import sys
from itertools import islice

import av
import numpy as np
import pytest
from live_input import free_port
from pythonosc.osc_packet import OscPacket

from kinepatch.nodes.live.camera import Camera
from kinepatch.nodes.live.picture_feed import PictureFeed, TimedFrame
from kinepatch.nodes.ports import Motion
from kinepatch.nodes.video.model import QUESTION
from support import DATA, carried, needs_video

pytestmark = needs_video
KINEPATCH = [sys.executable, "-m", "kinepatch.runtime"]
WAIST = 270
"""The row of the dancer's waist."""


@pytest.fixture
def dancer():
    with av.open(DATA / "video/dancer.avi") as video:
        return [frame.to_ndarray(format="rgb24") for frame in islice(video.decode(video=0), 150, 210)]


def followed(monkeypatch, pixels, **parameters):
    """What the node makes of these pictures at 25 Hz, with none dropped."""
    frames = (av.VideoFrame.from_ndarray(np.ascontiguousarray(each), format="rgb24") for each in pixels)
    timed = (TimedFrame(frame, number / 25, number / 25) for number, frame in enumerate(frames))
    monkeypatch.setattr(PictureFeed, "_run", lambda _: None)
    monkeypatch.setattr(PictureFeed, "pictures", lambda *_: timed)
    camera = Camera(**parameters)
    return [block for block in camera.read(camera.recordings([])[0], 64) if block]


def test_mirror_gives_what_a_mirrored_picture_would(monkeypatch, dancer):
    aside = [each[:, 60:] for each in dancer[-15:]]
    plain, mirrored = (followed(monkeypatch, aside, mirror=mirror)[-1].positions for mirror in (False, True))
    flipped = followed(monkeypatch, [each[:, ::-1] for each in aside])[-1].positions
    assert np.nanmean(abs(mirrored - flipped)) < 0.4 * np.nanmean(abs(plain - flipped))


def test_an_upper_body_has_an_origin_in_its_arms_and_no_legs(monkeypatch, dancer):
    body = Motion.join(followed(monkeypatch, [each[:WAIST] for each in dancer])[1:])
    assert (body.header.performer, body.header.rate) == ("", 25)
    assert np.isnan(body.positions[:, body.names.index("left_knee")]).all()
    origins = carried("installation-camera", "filter.origins", body)
    named = [origins.names[joint] for joint in origins.origin if joint >= 0]
    assert len(named) > len(body) / 3
    assert all(name.endswith(("shoulder", "shoulder_center", "elbow", "wrist")) for name in named)


def test_a_video_goes_to_the_stage_and_to_osc_and_leaves_no_file(tmp_path, dancer):
    with av.open(video := tmp_path / "dance.mp4", "w") as container:
        stream = container.add_stream("mpeg4", 25, width=518, height=496)
        for pixels in dancer[:25]:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        container.mux(stream.encode())
    heard = {}
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(120)
        ports = "--set", f"osc_out.port={receiver.getsockname()[1]}", "--set", f"control.port={free_port()}"
        with subprocess.Popen([*KINEPATCH, "perform", "installation-camera", video, *ports], cwd=tmp_path) as show:
            try:
                while heard.get("/tracking") != [1]:
                    heard = {m.message.address: m.message.params for m in OscPacket(receiver.recv(65536)).messages}
            finally:
                show.terminate()
    assert heard.keys() >= {"/origin/name", "/origin/x", "/origin/region", "/origin/certainty", "/weight/head"}
    assert list(tmp_path.iterdir()) == [video]
    assert not [path for _, _, files in os.walk(os.environ["KINEPATCH_HOME"]) for path in files]


@pytest.mark.parametrize("command", ["run", "perform"])
def test_without_a_model_or_a_terminal_it_says_how_to_get_one(monkeypatch, tmp_path, command):
    monkeypatch.setenv("KINEPATCH_MODELS", str(tmp_path))
    line = [*KINEPATCH, command, "installation-camera"]
    ended = subprocess.run(line, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stderr.count("Error"), ended.stdout) == (1, 1, "")
    assert "`kinepatch model`" in ended.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="it has no pseudo-terminals")
@pytest.mark.parametrize(("answer", "status"), [(b"y\n", 0), (b"\n", 1)])
def test_perform_asks_in_a_terminal_and_goes_on_after_the_download(tmp_path, answer, status):
    program = f"""
import os
from kinepatch.nodes.video import model
from kinepatch.runtime.cli import main
found, os.environ["KINEPATCH_MODELS"] = str(model.model_folder()), {str(tmp_path)!r}
model.download_model = lambda _: os.environ.update(KINEPATCH_MODELS=found)
main()
"""
    settings = [f"--set={node}.port={free_port()}" for node in ("osc_out", "control")]
    line = [sys.executable, "-c", program, "perform", "installation-camera", DATA / "video/dancer.avi", *settings]
    keyboard, terminal = os.openpty()
    os.write(keyboard, answer)
    ended = subprocess.run([*line, "--seconds=0.1"], cwd=tmp_path, stdin=terminal, stderr=terminal, timeout=120)
    shown = os.read(keyboard, 1 << 16)
    for each in keyboard, terminal:
        os.close(each)
    assert ended.returncode == status, shown
    assert QUESTION.encode() in shown
