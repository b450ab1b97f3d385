import re
import shutil
import subprocess
import sys

import pytest

from kinepatch.gui import system
from kinepatch.runtime.errors import KinepatchError

pytestmark = pytest.mark.skipif(sys.platform != "linux" or not shutil.which("ldd"), reason="concerns Linux")


@pytest.fixture
def desktop(monkeypatch):
    for name in ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE"):
        monkeypatch.delenv(name, raising=False)
    return monkeypatch


@pytest.fixture
def lacking(tmp_path, desktop):
    """Qt's real X11 plugin, altered to ask for versions of two libraries that no system has."""
    plugin = "plugins/platforms/libqxcb.so"
    code = (system._qt_folder() / plugin).read_bytes()
    for name in (b"libxcb-cursor.so.0", b"libxcb-icccm.so.4"):
        code = code.replace(name, name[:-1] + b"9")
    (tmp_path / plugin).parent.mkdir(parents=True)
    (tmp_path / plugin).write_bytes(code)
    (tmp_path / "lib").symlink_to(system._qt_folder() / "lib")
    desktop.setattr(system, "_qt_folder", lambda: tmp_path)
    return desktop


def test_all_that_is_missing_is_named_at_once(lacking):
    with pytest.raises(KinepatchError) as caught:
        system.require_qt()
    assert re.search("apt install.* libxcb-cursor0 libxcb-icccm4", str(caught.value))
    assert re.search("dnf install.* xcb-util-cursor .*xcb-util-wm", str(caught.value))
    assert "no display" in str(caught.value)


@pytest.mark.parametrize("platforms", ["offscreen", "xcb;offscreen:configfile=x"])
def test_one_working_platform_is_enough(lacking, platforms):
    lacking.setenv("QT_QPA_PLATFORM", platforms)
    assert system.require_qt() is None


def test_a_display_that_cannot_be_opened(desktop):
    desktop.setenv("DISPLAY", "nonsense")
    desktop.setattr(system, "_missing", lambda *files: [])
    with pytest.raises(KinepatchError, match="'nonsense' cannot be opened"):
        system.require_qt()


def test_the_check_imports_no_qt():
    job = "import sys; from kinepatch.gui.system import require_qt; require_qt(); print('PySide6' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", job], text=True).strip() == "False"
