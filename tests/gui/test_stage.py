import os
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
from PySide6.QtCore import Qt

from kinepatch.gui.stage.show import Show
from kinepatch.gui.stage.window import StageWindow
from kinepatch.nodes.live.stage import Stage
from support import motion


@pytest.fixture
def listener():
    with socket.socket(type=socket.SOCK_DGRAM) as taken:
        taken.bind(("127.0.0.1", 0))
        yield taken


def perform(folder, *arguments):
    return subprocess.Popen(
        [sys.executable, "-m", "kinepatch.runtime", "perform", *arguments],
        cwd=folder,
        env=os.environ | {"QT_QPA_PLATFORM": "offscreen"},
        stderr=subprocess.PIPE,
        text=True,
    )


def ending(process):
    try:
        errors = process.communicate(timeout=120)[1]
    finally:
        process.kill()
    return process.returncode, errors


def test_the_window_shows_the_dancer_and_obeys_its_keys(qtbot, qapp):
    show, look = Show(), Stage()
    window = StageWindow(show, lambda: look)
    qtbot.addWidget(window)
    window.open_on(qapp.primaryScreen(), full=True)
    window.timer.stop()
    show.receive(motion(np.random.default_rng(0).random((1, 20, 3))), 0)

    def brightest(now):
        window.advance(now)
        image = window.grab().toImage()
        return np.frombuffer(image.constBits(), np.uint8).reshape(-1, 4)[:, :3].max()

    assert brightest(0) > 100
    look.brightness = 0
    assert brightest(0.02) == 0
    assert window.isFullScreen()
    assert window.cursor().shape() == Qt.CursorShape.BlankCursor
    qtbot.keyClick(window, Qt.Key.Key_F)
    assert not window.isFullScreen()
    qtbot.keyClick(window, Qt.Key.Key_Escape)
    assert not window.isVisible()


def test_a_patch_without_a_stage_node_plays_and_keeps_its_results(tmp_path):
    status, errors = ending(perform(tmp_path, "origin", "--seconds", "0.7", "-o", "kept"))
    assert status == 0, errors
    assert list((tmp_path / "kept").glob("*.csv"))


def test_a_port_in_use_is_one_message(tmp_path, listener):
    port = listener.getsockname()[1]
    status, errors = ending(perform(tmp_path, "stage", "--set", f"control.port={port}"))
    assert (status, errors.count("Error"), "Traceback" in errors) == (1, 1, False)
    assert str(port) in errors


def test_a_missing_display_lists_the_others(tmp_path):
    status, errors = ending(perform(tmp_path, "stage", "--display", "9"))
    assert status == 1
    assert "no display 9. This computer has: 1 (" in errors


@pytest.mark.skipif(sys.platform != "linux", reason="a closed port answers differently elsewhere")
def test_a_polite_kill_closes_cleanly(tmp_path, listener):
    address = listener.getsockname()
    listener.close()
    process = perform(tmp_path, "stage", "--seconds", "600", "--set", f"control.port={address[1]}")
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect(address)
        while process.poll() is None:
            probe.send(b"")
            time.sleep(0.1)
            if not probe.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
                break
    process.send_signal(signal.SIGTERM)
    status, errors = ending(process)
    assert (status, "Traceback" in errors) == (0, False)
