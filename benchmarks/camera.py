"""`installation-camera` with a 30 Hz video in the camera's place: the stage's pace, and the time from frame to OSC.

KINEPATCH_MODELS=... xvfb-run -s "-screen 0 1920x1080x24" python benchmarks/camera.py [SECONDS]
"""

import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import av
import numpy as np
from live_rig import ANSWER, free_port
from stage import TimedWindow

from harness import DATA
from kinepatch.gui.stage import performance
from kinepatch.nodes.live.dancers import Dancers
from kinepatch.runtime.plan import Plan
from kinepatch.runtime.runs.batch import Batch

RATE, WARM_UP = 30, 2.0
# A process of its own, as a real receiver is. All processes share the clock of perf_counter.
RECEIVER = f"""
import socket, time
peer = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
peer.bind(("127.0.0.1", 0))
peer.settimeout(60)
print(peer.getsockname()[1], flush=True)
while True:
    if {ANSWER!r} in peer.recv(65536):
        print(time.perf_counter(), flush=True)
"""


def webcam_video(path, seconds):
    """The dancer as a webcam sends her: Motion JPEG at 1280x720."""
    with av.open(DATA / "video/dancer.avi") as source, av.open(path, "w") as video:
        stream = video.add_stream("mjpeg", RATE, width=1280, height=720, pix_fmt="yuvj422p", bit_rate=20_000_000)
        for frame in islice(source.decode(video=0), round(seconds * RATE)):
            pixels = np.pad(frame.to_ndarray(width=752, height=720, format="rgb24"), [(0,), (264,), (0,)], "edge")
            video.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        video.mux(stream.encode())


def perform(video, folder):
    """When each answered frame was due from the camera, and when its OSC was received."""
    poses, add = [], Dancers.add

    def timed_add(self, dancer, pose, arrival, *rest):
        add(self, dancer, pose, arrival, *rest)
        if self.waiting:
            poses.append((arrival, time.perf_counter()))

    Dancers.add, performance.StageWindow = timed_add, TimedWindow
    with subprocess.Popen([sys.executable, "-c", RECEIVER], stdout=subprocess.PIPE) as receiver:
        try:
            ports = {"osc_out.port": int(receiver.stdout.readline()), "control.port": free_port()}
            plan = Plan.open("installation-camera", ports | {"camera.loop": False})
            performance.Performance(Batch(plan, folder)).give([video], 1, full=False)
        finally:
            receiver.kill()
        answers = np.array(receiver.stdout.read().split(), float)
    due, found = np.array(poses).T
    return due, answers[np.searchsorted(answers, found)]


def main(seconds=40.0):
    with tempfile.TemporaryDirectory() as folder:
        webcam_video(video := Path(folder, "webcam.avi"), seconds + WARM_UP)
        due, answered = perform(video, Path(folder))
    start = due[0] + WARM_UP
    delays = 1000 * (answered - due)[due > start]
    median, most, longest = np.percentile(delays, [50, 99, 100])
    print(f"frame to OSC (goal: 40 ms at 99%): median {median:.1f} ms, 99% {most:.1f} ms, longest {longest:.1f} ms")
    print(f"{len(delays)} of {round((due[-1] - start) * RATE)} frames answered")
    clock, processor = np.diff([each for each in TimedWindow.painted if each[0] > start], axis=0).T
    print(
        f"the stage (goal: 30 a second): {1 / clock.mean():.1f} frames a second, "
        f"99% within {1000 * np.quantile(clock, 0.99):.1f} ms; {processor.sum() / clock.sum():.0%} of a core in all"
    )


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
