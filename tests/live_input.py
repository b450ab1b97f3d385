"""Helpers for the tests of live sources."""

import socket
import time
from contextlib import closing, contextmanager

from pythonosc.osc_bundle_builder import OscBundleBuilder
from pythonosc.osc_message_builder import OscMessageBuilder

from kinepatch.nodes.ports import Motion


def free_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def message(address, *values, kind=None):
    builder = OscMessageBuilder(address)
    for value in values:
        builder.add_arg(value.item() if hasattr(value, "item") else value, kind)
    return builder.build()


def bundle(contents, when=0):
    builder = OscBundleBuilder(when)
    for content in contents:
        builder.add_content(content)
    return builder.build()


class Playing:
    """A live source, read on the test's own thread."""

    def __init__(self, source, frames):
        self.port, self.recording = source.port, source.recordings([])[0]
        self.stream = source.read(self.recording, frames)

    def send(self, *packets):
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            for packet in packets:
                sender.sendto(getattr(packet, "dgram", packet), ("127.0.0.1", self.port))

    def until(self, enough):
        items, deadline = [], time.monotonic() + 20
        while not enough(items):
            assert time.monotonic() < deadline, f"only {len(items)} items came"
            if (item := next(self.stream)) is not None:
                items.append(item)
        return items

    def blocks(self, frames):
        return self.until(lambda items: sum(map(len, items)) >= frames)

    def take(self, frames):
        return Motion.join(self.blocks(frames))


@contextmanager
def playing(source, frames=64):
    live = Playing(source, frames)
    with closing(live.stream):
        assert next(live.stream) is None
        yield live
