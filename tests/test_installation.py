"""`kinepatch run installation` as a process, with real peers on loopback."""

import runpy
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from pythonosc.osc_message_builder import OscMessageBuilder
from pythonosc.osc_packet import OscPacket

from kinepatch.nodes.body.skeleton import JOINTS
from kinepatch.nodes.body.synthetic import swing
from support import ROOT

RIG = runpy.run_path(str(ROOT / "benchmarks/live_rig.py"))
Installation, pose_packet, udp_socket = RIG["Installation"], RIG["pose_packet"], RIG["udp_socket"]

INTERFACE = {
    *(f"/origin/{part}" for part in ("index", "name", "strength", "x", "y", "z")),
    *(f"/origin/{part}" for part in ("region", "region_name", "certainty", "bone")),
    *(f"/weight/{joint}" for joint in JOINTS),
    "/tracking",
}
needs_signals = pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send these signals to a process")


def decoded(*packets):
    return {each.message.address: each.message.params[0] for p in packets for each in OscPacket(p).messages}


def play(patch, poses):
    """What the patch has said by its last word on each pose, at 60 Hz by their timestamps."""
    answers = []
    for frame, pose in enumerate(poses):
        patch.send(pose_packet(pose, seconds=frame / 60))
        answers.append(decoded(patch.answer()))
        while "/tracking" not in answers[-1]:
            answers[-1] |= decoded(patch.peer.recv(65536))
    return answers


def until_lost(patch):
    return decoded(patch.answer(), *patch.drain(0.1))


def command(patch, address, value):
    message = OscMessageBuilder(address)
    message.add_arg(value)
    patch.send(message.build().dgram)


def ends_cleanly(patch, number):
    patch.process.send_signal(number)
    assert patch.process.wait(30) == 0
    assert "Traceback" not in patch.log()


@needs_signals
def test_an_evening():
    with Installation() as patch:
        patch.peer.settimeout(10)
        assert decoded(patch.peer.recv(65536)) == {"/tracking": 0}

        poses = swing("left_elbow", 60, 2, noise=0.0003)
        answers = play(patch, poses)
        assert all(answer.keys() == INTERFACE and answer["/tracking"] == 1 for answer in answers)
        assert all(0 <= a[key] <= 1 for a in answers for key in a if "weight" in key or "strength" in key)
        assert (answers[0]["/origin/index"], answers[-1]["/origin/name"]) == (-1, "left_elbow")
        place = [answers[-1][f"/origin/{axis}"] for axis in "xyz"]
        np.testing.assert_allclose(place, poses[-1, answers[-1]["/origin/index"]], atol=0.01)

        lost = until_lost(patch)
        assert (lost["/origin/index"], lost["/tracking"]) == (-1, 0)
        assert play(patch, swing("right_knee", 60, 2))[-1]["/origin/name"] == "right_knee"

        waits = []
        for address, value in ("/preset", "quick"), ("/control/steadiness", 1.0):
            command(patch, address, value)
            until_lost(patch)
            names = [answer["/origin/name"] for answer in play(patch, swing("left_wrist", 60, 4))]
            waits.append(names.index("left_wrist"))
        assert waits[0] < waits[1]
        ends_cleanly(patch, signal.SIGINT)
        assert "ignored" not in patch.log()


@needs_signals
@pytest.mark.skipif(not shutil.which("oscdump"), reason="oscsend and oscdump are missing: install liblo-tools")
def test_liblo_as_sender_and_receiver(tmp_path):
    port, heard = RIG["free_port"](), tmp_path / "heard.txt"
    poses = swing("right_shoulder", 30, 1.5)
    with heard.open("w") as file, subprocess.Popen(["oscdump", "-L", str(port)], stdout=file) as dump:
        try:
            with Installation(port) as patch:
                for frame, pose in enumerate(poses):
                    numbers = [f"{number:.5f}" for number in (*pose.flat, frame / 30)]
                    subprocess.run(["oscsend", "127.0.0.1", str(patch.port), "/pose", "f" * 61, *numbers], check=True)
                deadline = time.monotonic() + 10
                while heard.read_text().count("/tracking i 1") < len(poses) and time.monotonic() < deadline:
                    time.sleep(0.05)
                ends_cleanly(patch, signal.SIGTERM)
        finally:
            dump.kill()
    text = heard.read_text()
    assert {line.split()[1] for line in text.splitlines()} == INTERFACE
    assert text.count("/tracking i 1") == len(poses)
    assert '/origin/name s "right_shoulder"' in text


def test_a_port_in_use_is_named(tmp_path):
    with udp_socket() as taken, udp_socket() as receiver:
        port = taken.getsockname()[1]
        arguments = RIG["run_command"](tmp_path, port, receiver.getsockname()[1])
        ended = subprocess.run(arguments, capture_output=True, text=True, timeout=300, check=False)
    (message,) = [line for line in ended.stderr.splitlines() if "Compiling" not in line]
    assert ended.returncode
    assert f"port {port}" in message
    assert "in use" in message


def test_a_short_soak():
    pytest.importorskip("psutil")
    arguments = [sys.executable, ROOT / "benchmarks/soak.py", "5000"]
    ended = subprocess.run(arguments, capture_output=True, text=True, timeout=600, check=False)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert "5000 poses" in ended.stdout
