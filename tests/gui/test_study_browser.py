"""The study in real Chromium. Screenshots of each page are left in the test's temporary folder."""

import io
import shutil
import threading
from contextlib import contextmanager
from functools import cache

import av
import numpy as np
import pytest
from study_site import CONDITIONS, make_study, running
from werkzeug.exceptions import NotFound
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.serving import make_server

from kinepatch.gui.study.site import open_site
from kinepatch.gui.study.store import read_answers

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")

TIMES = "[...document.querySelectorAll('video')].map(video => video.currentTime)"
PLAYING = "() => [...document.querySelectorAll('video')].every(video => video.currentTime > 0 && video.videoWidth)"
STRONGEST_COLOUR = """video => {
    const context = new OffscreenCanvas(1, 1).getContext('2d');
    context.drawImage(video, 0, 0, 1, 1);
    const colour = [...context.getImageData(0, 0, 1, 1).data.slice(0, 3)];
    return colour.indexOf(Math.max(...colour));
}"""


@cache
def coloured_video(condition):
    """Red, green or blue, so that the test can see which condition is playing."""
    picture, file = np.zeros((36, 64, 3), np.uint8), io.BytesIO()
    picture[..., CONDITIONS.index(condition)] = 160
    with av.open(file, "w", "mp4") as container:
        stream = container.add_stream("libx264", 10, width=64, height=36)
        for _ in range(300):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
        container.mux(stream.encode())
    return file.getvalue()


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@contextmanager
def under_sub_path(folder):
    """As behind a proxy: the site is told nothing of the prefix."""
    with open_site(folder) as app:
        mounts = {"/lab/dance": lambda environ, respond: app(environ | {"SCRIPT_NAME": ""}, respond)}
        server = make_server("127.0.0.1", 0, DispatcherMiddleware(NotFound(), mounts), threaded=True)
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"http://127.0.0.1:{server.port}/lab/dance/"
        finally:
            server.shutdown()


def sign_up(page):
    page.get_by_label("I agree").check()
    page.get_by_label("Semi-professional").check()
    page.get_by_role("button", name="Start").click()


@pytest.mark.parametrize(("width", "height"), [(1280, 800), (360, 740)], ids=["desktop", "phone"])
def test_a_whole_study(browser, tmp_path, width, height):
    folder, complaints, seen = make_study(tmp_path / "study", video=coloured_video), [], []

    def look(name):
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        page.screenshot(path=tmp_path / f"{name}.png", full_page=True)

    size = {"width": width, "height": height}
    with running(folder) as (_, address), browser.new_context(viewport=size, is_mobile=width < 500) as context:
        page = context.new_page()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.goto(address)
        look("welcome")
        sign_up(page)
        for number in range(1, 11):
            page.get_by_role("heading", name=f"Movement {number} of 10").wait_for()
            if number == 3:
                page.reload()
            if number == 4:
                page.go_back()
                page.get_by_role("heading", name="Movement 4 of 10").wait_for()
            page.wait_for_function(PLAYING)
            order = [CONDITIONS[video.evaluate(STRONGEST_COLOUR)] for video in page.locator("video").all()]
            page.locator("video").nth(number % 3).click()
            page.get_by_label("Very confident").check()
            seen.append((" ".join(order), order[number % 3], 5))
            if number == 2:
                look("trial")
                page.get_by_role("button", name="Send").dblclick()
            else:
                page.get_by_role("button", name="Send").click()
        page.get_by_role("heading", name="Thank you").wait_for()
        look("thanks")
    assert [(row["order"], row["choice"], row["confidence"]) for row in read_answers(folder)] == seen
    assert complaints == []


def test_videos_keep_in_step_and_replay_together(browser, tmp_path):
    with under_sub_path(make_study(tmp_path, 1, video=coloured_video)) as address, browser.new_context() as context:
        page = context.new_page()
        page.goto(address)
        sign_up(page)
        page.get_by_role("heading", name="Movement 1 of 1").wait_for()
        page.wait_for_function(PLAYING)
        page.evaluate("document.querySelector('video').currentTime += 0.5")
        page.wait_for_function(f"() => Math.max(...{TIMES}) - Math.min(...{TIMES}) < 0.05")
        page.get_by_role("button", name="Pause").click()
        assert min(page.evaluate(TIMES)) > 0.4
        assert page.evaluate(f"document.getElementById('replay').click(), {TIMES}") == [0, 0, 0]
        page.wait_for_function(PLAYING)


def test_plain_forms_work_under_a_sub_path(browser, tmp_path):
    folder = make_study(tmp_path, 1, video=coloured_video)
    with under_sub_path(folder) as address, browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(address + "no/such/page")
        page.get_by_role("link", name="Back to the study").click()
        sign_up(page)
        page.get_by_role("radio", name="Video 2").check()
        assert page.locator("video[controls]").count() == 3
        page.get_by_label("Neutral").check()
        page.keyboard.press("Enter")
        page.get_by_role("heading", name="Thank you").wait_for()
        assert page.url == address and [cookie["path"] for cookie in context.cookies()] == ["/lab/dance"]
    (row,) = read_answers(folder)
    assert (row["expertise"], row["choice"], row["confidence"]) == ("semi-professional", row["order"].split()[1], 3)
