"""A small study, a real server for it, and a simulated participant."""

import http.cookiejar
import re
import subprocess
import sys
import urllib.error
import urllib.parse
import urllib.request
from contextlib import closing, contextmanager

from kinepatch.gui.study.assignment import Trial
from kinepatch.gui.study.design import EXPERTISE, VIDEO_FOLDER, Design, Stimulus, save_design
from kinepatch.gui.study.store import Store, read_trials
from kinepatch.gui.study.texts import write_default_texts

CONDITIONS = ("shapley", "speed", "random")


def read_answers(folder):
    return [trial for trial in read_trials(folder) if trial["choice"] is not None]


def make_study(folder, stimuli=12, conditions=CONDITIONS, video=None):
    """Unless `video` makes a condition's bytes, each video is a text that says what it is."""
    names = [f"take{n}" for n in range(stimuli)] if isinstance(stimuli, int) else stimuli
    (folder / VIDEO_FOLDER).mkdir(parents=True, exist_ok=True)
    made = [Stimulus(name, {c: f"{n}-{c}.mp4" for c in conditions}) for n, name in enumerate(names)]
    for stimulus in made:
        for condition, file in stimulus.videos.items():
            content = video(condition) if video else f"{stimulus.id}|{condition}".encode()
            (folder / VIDEO_FOLDER / file).write_bytes(content)
    save_design(Design(conditions=tuple(conditions), stimuli=tuple(made)), folder)
    return folder


def edit_texts(folder, old, new):
    write_default_texts(folder)
    path = folder / "texts.toml"
    path.write_text(re.sub(old, lambda _: new, path.read_text("utf-8")), "utf-8")


def simulate_answers(folder, people, conditions=CONDITIONS, trials=4):
    """Each of `people` is the conditions that they choose in turn, before they leave."""
    with closing(Store(folder, "simulated")) as store:
        for number, choices in enumerate(people):
            ticket = f"simulated {number}"
            store.sign_up(
                ticket, EXPERTISE[number % 3], lambda _: [Trial(f"take{n}", conditions) for n in range(trials)]
            )
            for trial, choice in enumerate(choices, 1):
                store.answer(ticket, trial, conditions.index(choice) + 1, 1 + (number + trial) % 5)


@contextmanager
def running(folder, port=0):
    """`kinepatch study serve` on loopback: its process and its address."""
    line = [sys.executable, "-m", "kinepatch.runtime", "study", "serve", str(folder), "--port", str(port)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())
            assert address, process.stderr.read()
            yield process, address[0]
        finally:
            process.kill()


def hidden_fields(page):
    return dict(re.findall(r'type="hidden" name="(\w+)" value="(\w+)"', page))


class _Stay(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_):
        return None


class Visitor:
    """A client with its own cookies, which follows no redirect."""

    def __init__(self, address):
        self.address = address
        cookies = urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar())
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), cookies, _Stay)

    def ask(self, path="", **form):
        data = urllib.parse.urlencode(form).encode() if form else None
        try:
            response = self.opener.open(self.address + path, data, timeout=60)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            return response.status, response.read().decode()
