"""The computer's cameras, through FFmpeg's devices, and the subcommand that lists them."""

import re
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import click

if TYPE_CHECKING:
    from av.container import InputContainer


class Driver(NamedTuple):
    """FFmpeg's device format on one system."""

    format: str
    url: str
    advice: str


class Device(NamedTuple):
    name: str
    address: str
    """What the system calls it. It tells two cameras of one make apart, but may change when one is plugged in."""


_DRIVERS = {
    "darwin": Driver("avfoundation", "{}:none", "Allow the terminal under Privacy & Security, Camera."),
    "win32": Driver("dshow", "video={}", "Allow desktop apps under Privacy & security, Camera."),
    "linux": Driver("v4l2", "{}", "You may need to be in the group 'video'."),
}
_SCREEN = re.compile(r"Capture screen \d+")
"""AVFoundation lists the screens among the cameras."""


def driver() -> Driver:
    return _DRIVERS.get(sys.platform, _DRIVERS["linux"])


def devices() -> list[Device]:
    """The cameras that are plugged in. Linux may list one twice, with an address that gives no pictures."""
    import av.device

    try:
        listed = av.device.enumerate_input_devices(driver().format)
    except av.FFmpegError:  # DirectShow fails where it finds none.
        return []
    # Video4Linux states no media types, and lists in no order.
    found = [Device(each.description, each.name) for each in listed if "video" in (each.media_types or ["video"])]
    if driver().format == "v4l2":
        found.sort(key=lambda device: (len(device.address), device.address))
    return [device for device in found if not _SCREEN.fullmatch(device.name)]


def matching(wanted: str, present: list[Device]) -> list[Device]:
    """The devices at this address, or else of this name, or else of the first name that holds this text."""
    if exact := [each for each in present if wanted == each.address]:
        return exact
    names = [each.name for each in present if wanted.casefold() in each.name.casefold()]
    return [each for each in present if each.name == (wanted if wanted in names else next(iter(names), None))]


def choice_text(present: list[Device]) -> str:
    if not present:
        return f"No camera is found. Is one plugged in? {driver().advice}"
    return f"This computer has: {', '.join(dict.fromkeys(repr(each.name) for each in present))}."


def open_camera(candidates: list[Device], size: str, rate: float) -> tuple[Device, "InputContainer"]:
    """Open the first of these that works, as near to this size and rate as it offers. Raises the last failure."""
    import av

    # AVFoundation and DirectShow refuse a mode that the camera lacks. Few cameras have AVFoundation's own 29.97 Hz.
    paced = {"framerate": f"{rate:g}"}
    modes = [paced | {"video_size": size}, paced, {"framerate": "30"}, {}]
    if driver().format == "v4l2":
        # It would choose raw pictures, of which USB 2 carries only a few large ones a second.
        modes.insert(0, modes[0] | {"input_format": "mjpeg"})

    def opened(device: Device, mode: dict[str, str]) -> tuple[Device, "InputContainer"]:
        return device, av.open(driver().url.format(device.address), "r", driver().format, container_options=mode)

    *attempts, last = [(device, mode) for device in candidates for mode in modes]
    for attempt in attempts:
        with suppress(av.FFmpegError):
            return opened(*attempt)
    return opened(*last)


@click.command()
def cameras() -> None:
    """List the cameras.

    Choose one by part of its name, or by its address: kinepatch perform installation-camera --set camera.device=NAME
    """
    present = devices()
    width = max((len(each.name) for each in present), default=0)
    click.echo("\n".join(f"{each.name:<{width}}  {each.address}" for each in present) or choice_text(present))
