import json
import shutil
import socket
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import numpy as np
import pytest
from live_output import eventually, led_by, opened, signals_of
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from kinepatch.nodes.live.websocket_out import WebsocketOut
from kinepatch.nodes.live.websocket_server import MOST_CLIENTS
from kinepatch.nodes.origin.method import graph_weighting
from kinepatch.runtime.errors import KinepatchError


@pytest.fixture
def out():
    with opened(WebsocketOut(port=0, pages=("http://localhost:5173/",), lost_after=60, rate=240)) as sender:
        yield sender


def port_of(out):
    return int(out.url.rpartition(":")[2])


def client(out, **options):
    return connect(out.url.replace("http", "ws"), sock=socket.create_connection(("127.0.0.1", port_of(out))), **options)


def test_the_latest_frame_comes_as_json_until_the_dancer_is_gone(out):
    origins, body = led_by([4, 6])
    body.positions[1, 0] = np.nan
    out.process(signals_of(origins, body), body)
    with client(out) as browser:
        (performer,) = json.loads(browser.recv(10))["performers"]
        assert (performer["time"], performer["signals"]["origin/name"]) == (0.01, "left_elbow")
        assert [performer["signals"][f"origin/{part}"] for part in ("region", "certainty")] == [1, 1]
        assert performer["signals"]["origin/region_name"] == performer["body"]["regions"][6] == "left_arm"
        assert performer["body"]["positions"][0] == [None] * 3
        np.testing.assert_allclose(performer["body"]["positions"][1:], body.positions[1, 1:], atol=1e-5)
        out.lost_after = 0.01
        out.process(body)
        eventually(lambda: json.loads(browser.recv(10)) == {"performers": []})


def test_only_allowed_pages_and_hosts_are_served(out):
    for origin in (out.url, "http://localhost:5173"):
        with client(out, origin=origin) as browser:
            assert browser.recv(10) == '{"performers":[]}'
    for origin in ("http://example.org", "null", "http://127.0.0.1:1"):
        with pytest.raises(InvalidStatus, match="403"), client(out, origin=origin):
            pass
    for host, path, status in (("localhost", "/", 200), ("example.org", "/", 403), ("localhost", "/other", 404)):
        with closing(HTTPConnection("127.0.0.1", port_of(out))) as http:
            http.request("GET", path, headers={"Host": host})
            assert http.getresponse().status == status


def test_browsers_that_do_not_read_hold_up_no_other_and_their_number_is_bounded(out):
    graph = graph_weighting(led_by([*range(20)] * 3)[0])
    with ExitStack() as stack:
        for _ in range(MOST_CLIENTS - 1):
            stack.enter_context(client(out, max_queue=1, close_timeout=0))
        browser = stack.enter_context(client(out))
        browser.recv(10)
        for row in range(len(graph)):
            out.process(graph[row : row + 1])
            assert json.loads(browser.recv(10))["performers"][0]["time"] == graph.times[row]
        with pytest.raises(InvalidStatus, match="503"), client(out):
            pass


def test_a_port_in_use_is_named(out):
    with pytest.raises(KinepatchError, match=f"port {port_of(out)} is in use"):
        WebsocketOut(port=port_of(out)).open()


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not on the PATH")
def test_chromium_draws_the_origin_and_reconnects():
    playwright = pytest.importorskip("playwright.sync_api")
    warm = """() => {
        const {data} = pen.getImageData(0, 0, canvas.width, canvas.height);
        return data.filter((red, i) => i % 4 == 0 && red > data[i + 2] + 80 && data[i + 3] > 50).length > 200;
    }"""
    with playwright.sync_playwright() as driver:
        page, errors, port = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page(), [], 0
        page.on("pageerror", errors.append)
        caption = playwright.expect(page.get_by_role("status"))
        for joint, name in ((6, "left elbow, left arm"), (15, "right knee, right leg")):
            with opened(WebsocketOut(port=port, lost_after=60)) as out:
                if not port:
                    page.goto(out.url)
                port, (origins, body) = port_of(out), led_by([joint])
                out.process(signals_of(origins, body), body)
                caption.to_have_text(name, timeout=20_000)
                eventually(lambda: page.evaluate(warm))
            caption.to_have_text("waiting for Kinepatch", timeout=20_000)
    assert errors == []
