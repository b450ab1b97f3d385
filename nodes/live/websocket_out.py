"""Sending any wire to browsers as JSON."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import numpy as np

from ...runtime.blocks import Block
from ...runtime.declare import node
from ...runtime.node import Sender
from ...runtime.notices import announce
from ...runtime.parameters import Param
from ..ports import Motion
from ..signal.channels import channels
from .origin_signals import INDEX, NAME, joint_names
from .osc_out import LostAfter, form_of, gone_at, wired


def _plain(array: np.ndarray) -> list[Any]:
    return (array.astype(float).round(5) if array.dtype.kind == "f" else array).tolist()


@dataclass(eq=False, slots=True)
class _Latest:
    inputs: Mapping[str, Block]
    titles: Mapping[str, dict[str, list[str]]]
    gone_at: float

    def described(self) -> dict[str, Any]:
        """The last frame: the first Motion as `body`, and all else as `signals`."""
        first = self.inputs["block"]
        signals: dict[str, Any] = {}
        body = None
        for port, block in self.inputs.items():
            if isinstance(block, Motion) and body is None:
                links = block.header.layout.links
                body = {"joints": block.names, "bones": links, "positions": _plain(block.positions[-1])}
                continue
            values: dict[str, Any] = {}
            for field, titles in self.titles[port].items():
                values.update(zip(titles, _plain(getattr(block, field)[-1:].ravel()), strict=True))
            if INDEX in values:
                joints, index = joint_names(block.names), values[INDEX]
                values[NAME] = joints[int(index)] if 0 <= index < len(joints) else ""
            prefix = f"{port}/" if values.keys() & signals.keys() else ""
            signals.update((prefix + title, value) for title, value in values.items())
        return {"name": first.header.performer, "time": float(first.times[-1]), "signals": signals, "body": body}


@node
class WebsocketOut(Sender):
    """Stream whatever is wired to it to browsers, and serve a page that draws the body and its origin.

    Open http://127.0.0.1:8765 while the patch runs. For the page, wire origin_signals and the joint_reducer's motion.
    A browser gets the latest frame as JSON, and skips frames if it is slow. Up to 16 may be connected.
    """

    host: Annotated[
        str, Param("127.0.0.1 serves this computer only. 0.0.0.0 serves everyone on the network.", pattern=r"^\S+$")
    ] = "127.0.0.1"
    port: Annotated[int, Param("The port of the page and of the stream. 0 takes any free one.", "", 0, 65535)] = 8765
    pages: Annotated[
        tuple[str, ...], Param("The origins of your own pages that may connect, such as http://localhost:5173.")
    ] = ()
    rate: Annotated[float, Param("The most messages a second to each browser.", "Hz", 1, 240)] = 60.0
    lost_after: LostAfter = 0.5

    def open(self) -> None:
        from .websocket_server import PageServer

        self._latest: dict[str, _Latest] = {}
        self._titles: dict[str, tuple[list[Any], dict[str, dict[str, list[str]]]]] = {}
        self._shown: list[_Latest] | None = None
        self._message = ""
        self._server = PageServer(self.host, self.port, self.pages, self.rate, self._current_message)
        self.url = self._server.url
        announce(f"The page is at {self.url}")

    def process(self, *stream: Block | None) -> None:
        inputs = wired(stream)
        block = inputs["block"]
        name = block.header.performer
        form = form_of(inputs)
        if name not in self._titles or self._titles[name][0] != form:
            self._titles[name] = form, {port: channels(each) for port, each in inputs.items()}
        self._latest[name] = _Latest(inputs, self._titles[name][1], gone_at(block, self.lost_after))

    def close(self) -> None:
        self._server.close()

    def _current_message(self) -> str:
        """Called on the server's thread, so that nothing is encoded unless a browser is ready for it."""
        now = time.monotonic()
        present = [latest for latest in self._latest.copy().values() if latest.gone_at > now]
        if present != self._shown:
            document = {"performers": [latest.described() for latest in present]}
            self._shown, self._message = present, msgspec.json.encode(document, enc_hook=str).decode()
        return self._message
