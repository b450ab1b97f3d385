"""What Qt needs from a Linux system, checked before Qt would abort for the lack of it. Imports no Qt."""

import ctypes
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from ..runtime.errors import KinepatchError

# Each library's package on Debian and Ubuntu, and on Fedora.
_PACKAGES = {
    "libEGL": ("libegl1", "libglvnd-egl"),
    "libGL": ("libgl1", "libglvnd-glx"),
    "libX11": ("libx11-6", "libX11"),
    "libX11-xcb": ("libx11-xcb1", "libX11-xcb"),
    "libXext": ("libxext6", "libXext"),
    "libXrandr": ("libxrandr2", "libXrandr"),
    "libbrotlicommon": ("libbrotli1", "libbrotli"),
    "libbrotlidec": ("libbrotli1", "libbrotli"),
    "libbz2": ("libbz2-1.0", "bzip2-libs"),
    "libdbus-1": ("libdbus-1-3", "dbus-libs"),
    "libdrm": ("libdrm2", "libdrm"),
    "libfontconfig": ("libfontconfig1", "fontconfig"),
    "libfreetype": ("libfreetype6", "freetype"),
    "libglib-2.0": ("libglib2.0-0", "glib2"),
    "libgssapi_krb5": ("libgssapi-krb5-2", "krb5-libs"),
    "libgthread-2.0": ("libglib2.0-0", "glib2"),
    "libpulse": ("libpulse0", "pulseaudio-libs"),
    "libva": ("libva2", "libva"),
    "libva-drm": ("libva-drm2", "libva"),
    "libwayland-client": ("libwayland-client0", "libwayland-client"),
    "libwayland-cursor": ("libwayland-cursor0", "libwayland-cursor"),
    "libxcb": ("libxcb1", "libxcb"),
    "libxcb-cursor": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-image": ("libxcb-image0", "xcb-util-image"),
    "libxcb-keysyms": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-randr": ("libxcb-randr0", "libxcb"),
    "libxcb-render": ("libxcb-render0", "libxcb"),
    "libxcb-render-util": ("libxcb-render-util0", "xcb-util-renderutil"),
    "libxcb-shape": ("libxcb-shape0", "libxcb"),
    "libxcb-shm": ("libxcb-shm0", "libxcb"),
    "libxcb-sync": ("libxcb-sync1", "libxcb"),
    "libxcb-util": ("libxcb-util1", "xcb-util"),
    "libxcb-xfixes": ("libxcb-xfixes0", "libxcb"),
    "libxcb-xkb": ("libxcb-xkb1", "libxcb"),
    "libxkbcommon": ("libxkbcommon0", "libxkbcommon"),
    "libxkbcommon-x11": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
    "libzstd": ("libzstd1", "libzstd"),
}
_INSTALLERS = ("On Debian or Ubuntu: sudo apt install", "On Fedora: sudo dnf install")
_WIDGETS = "lib/libQt6Widgets.so.6"
_PLUGINS = {"xcb": "plugins/platforms/libqxcb.so", "wayland": "plugins/platforms/libqwayland*.so"}
_VIDEO = ("lib/libQt6Multimedia.so.6", "plugins/multimedia/libffmpegmediaplugin.so")
_NO_DISPLAY = "A window needs a desktop, and {}. Without one, use 'kinepatch run'."


def require_qt() -> None:
    """Raise a KinepatchError that says what to do, if no window could be opened."""
    if sys.platform != "linux":
        return
    problems = [_problem(platform) for platform in _platforms()]
    if all(problems):  # Qt takes the first platform that works.
        raise KinepatchError(problems[0])


def require_video() -> None:
    """Raise a KinepatchError that names the packages, if Qt could not play a video."""
    if sys.platform == "linux" and (missing := _missing(*_VIDEO)):
        raise KinepatchError(_advice("Playing video", missing))


def _platforms() -> list[str]:
    if chosen := os.environ.get("QT_QPA_PLATFORM"):
        return [entry.partition(":")[0] for entry in chosen.split(";")]
    wayland = os.environ.get("WAYLAND_DISPLAY") or os.environ.get("XDG_SESSION_TYPE") == "wayland"
    return ["wayland", "xcb"] if wayland else ["xcb"]


def _problem(platform: str) -> str:
    missing = _missing(_WIDGETS, _PLUGINS.get(platform, _WIDGETS))
    problems = [_advice("The editor", missing)] if missing else []
    if platform == "xcb":
        if not (display := os.environ.get("DISPLAY")):
            problems.append(_NO_DISPLAY.format("there is no display (DISPLAY is not set)"))
        elif not missing and not _x_answers():
            problems.append(_NO_DISPLAY.format(f"the display '{display}' cannot be opened"))
    return "\n".join(problems)


def _x_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    # Left open, because an X server resets itself when its last client leaves.
    return not xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None)))


def _qt_folder() -> Path:
    spec = find_spec("PySide6")
    if spec is None or spec.origin is None:
        raise KinepatchError("The editor needs PySide6. Install it with: pip install PySide6-Essentials PySide6-Addons")
    return Path(spec.origin).with_name("Qt")


def _missing(*patterns: str) -> list[str]:
    """The libraries that these files of Qt lack. Loading them would name only the first."""
    files = [file for pattern in patterns for file in _qt_folder().glob(pattern)]
    if not files or not (ldd := shutil.which("ldd")):
        return []
    listing = subprocess.run([ldd, *files], capture_output=True, env=os.environ | {"LC_ALL": "C"}).stdout
    return sorted(set(re.findall(r"(\S+) => not found", os.fsdecode(listing))))


def _advice(subject: str, missing: list[str]) -> str:
    lines = [f"{subject} needs system libraries that are not installed: {', '.join(missing)}."]
    known = [_PACKAGES[stem] for name in missing if (stem := name.partition(".so")[0]) in _PACKAGES]
    for column, installer in enumerate(_INSTALLERS if known else ()):
        lines.append(f"{installer} {' '.join(sorted({packages[column] for packages in known}))}")
    return "\n".join(lines)
