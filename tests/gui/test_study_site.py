import http.client
import random
import re
import shutil
import signal
import socket
import sqlite3
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from study_site import CONDITIONS, Visitor, edit_texts, hidden_fields, make_study, read_answers, running

from kinepatch.gui.study import store
from kinepatch.gui.study.assignment import assign
from kinepatch.gui.study.design import ANSWER_COLUMNS, load_design
from kinepatch.gui.study.site import open_site
from kinepatch.gui.study.store import DATABASE
from kinepatch.gui.study.texts import write_default_texts
from kinepatch.runtime.errors import KinepatchError
from support import command

MARKUP = "=1+1<script>alert(1)</script>{{7*7}}'); DROP TABLE trials;--"


@pytest.fixture
def folder(tmp_path):
    return make_study(tmp_path / "a study #1")


@pytest.fixture
def app(folder):
    with open_site(folder) as app:
        yield app


def send(client, path, **form):
    return client.post(path, data=hidden_fields(client.get("/").text) | form)


def joined(app):
    client = app.test_client()
    assert send(client, "/start", consent="yes", expertise="novice").status_code == 303
    return client


def sql(folder, script):
    with closing(sqlite3.connect(folder / DATABASE)) as database:
        database.executescript(script)


@given(st.integers(1, 45), st.integers(1, 12), st.integers(0, 3))
@example(100, 10, 0)
@example(25, 10, 1)
def test_a_full_square_shows_every_stimulus_once_at_each_place(count, length, square):
    names = [f"take{n}" for n in range(count)]
    rows = [assign(square * count + row, names, CONDITIONS, length, "secret") for row in range(count)]
    shown = Counter(dict.fromkeys(names, 0))
    for row in rows:
        assert len({trial.stimulus for trial in row}) == len(row) == min(length, count)
        assert all(sorted(trial.order) == sorted(CONDITIONS) for trial in row)
        shown.update(trial.stimulus for trial in row)
        assert max(shown.values()) - min(shown.values()) <= 1
    for column in zip(*rows, strict=True):
        assert sorted(trial.stimulus for trial in column) == sorted(names)


def test_positions_are_shuffled():
    assert len({assign(0, ["take"], CONDITIONS, 1, "secret")[0].order for _ in range(300)}) == 6


@pytest.mark.parametrize(("stimuli", "conditions", "trials"), [(12, CONDITIONS, 10), (3, (*CONDITIONS, "mine"), 3)])
def test_what_is_stored_is_what_was_seen_and_nothing_tells_the_condition(tmp_path, stimuli, conditions, trials):
    folder, expected, told = make_study(tmp_path, stimuli, conditions), [], ""
    assert read_answers(folder) == []
    with open_site(folder) as app:
        client = joined(app)
        for number in range(trials):
            page = client.get("/")
            videos = [client.get(url, buffered=True) for url in re.findall(r'<video src="(.*?)"', page.text)]
            for video in videos:
                assert not {"ETag", "Last-Modified", "Content-Disposition"} & set(video.headers.keys())
                assert "no-store" in video.headers["Cache-Control"]
            told += page.text + "".join(str(each.headers) for each in [page, *videos])
            names, order = zip(*(video.text.split("|") for video in videos), strict=True)
            position, confidence = number % len(conditions), number % 5 + 1
            assert send(client, "/answer", position=position + 1, confidence=confidence).status_code == 303
            row = "P0001", "novice", names[0], " ".join(order), order[position], confidence
            expected.append(dict(zip(ANSWER_COLUMNS, row, strict=True)))
            assert read_answers(folder) == expected
        assert "Thank you" in client.get("/").text
        extra = hidden_fields(page.text) | {"trial": trials + 1, "position": 1, "confidence": 1}
        assert client.post("/answer", data=extra).location == f"./?not_due={trials + 1}"
    assert not re.search("|".join([*conditions, r"take\d", load_design(folder).secret]), told)


def test_repeated_and_out_of_order_answers_are_refused(app, folder):
    client = joined(app)
    assert send(client, "/answer", position=1, confidence=5).status_code == 303
    first = read_answers(folder)
    for trial in (1, 3, 0, -1, 11, 10**30, "x"):
        refusal = send(client, "/answer", trial=trial, position=2, confidence=1)
        page = client.get(refusal.location[1:]).text
        assert refusal.status_code == 303 and "Movement 2 of 10" in page and "not counted" in page
    assert send(client, "/start", consent="yes", expertise="professional").status_code == 303
    assert send(app.test_client(), "/answer", trial=1, position=1, confidence=1).location == "./?not_due=0"
    assert send(client, "/answer", trial=1, position=1, confidence=5).location == "./"
    assert read_answers(folder) == first and "Movement 2 of 10" in client.get("/").text
    assert "not counted" not in client.get("/?not_due=1").text


def test_expertise_can_be_corrected_until_the_first_answer(app, folder):
    client = joined(app)
    send(client, "/start", consent="yes", expertise="professional")
    send(client, "/answer", position=1, confidence=5)
    assert [(row["participant"], row["expertise"]) for row in read_answers(folder)] == [("P0001", "professional")]


def test_half_a_form_from_an_earlier_page_ticks_nothing_on_this_one(app):
    client = joined(app)
    send(client, "/answer", position=1, confidence=5)
    assert "checked" in send(client, "/answer", position=2).text
    for path in ("/answer", "/start"):
        form = hidden_fields(client.get("/").text) | {"trial": 1, "position": 2}
        page = client.get(client.post(path, data=form).location[1:])
        assert page.status_code == 200 and "checked" not in page.text


@pytest.mark.parametrize("bad", [MARKUP, "", "0", "6", "-1"])
def test_a_field_takes_only_its_own_choices(app, folder, bad):
    forms = [
        (app.test_client(), "/start", {"consent": "yes", "expertise": "novice"}),
        (joined(app), "/answer", {"position": 1, "confidence": 1}),
    ]
    for client, path, form in forms:
        for field in [*form, "token"]:
            refusal = send(client, path, **form | {field: bad})
            assert refusal.status_code == (403 if field == "token" else 400)
            assert "alert(1)" not in refusal.text
    assert read_answers(folder) == []


def test_markup_in_texts_and_stimulus_names_stays_text(tmp_path):
    folder = make_study(tmp_path / "study", [MARKUP])
    write_default_texts(folder)
    path, marked = folder / "texts.toml", r"""\1<b>'{{ 7*7 }}"""
    path.write_text(re.sub(r'(?m)^((?!lang|direction)[\w-]+ = \[?"+)', marked, path.read_text("utf-8")), "utf-8")
    with open_site(folder) as app:
        client = joined(app)
        pages = [app.test_client().get("/"), client.get("/"), client.get("/nowhere")]
        send(client, "/answer", position=1, confidence=1)
        for page in [*pages, client.get("/")]:
            assert "<b>" not in page.text and "&lt;b&gt;&#39;{{ 7*7 }}" in page.text
    assert command("study", "report", folder, "-o", tmp_path / "results").exit_code == 0
    (table,), (report,) = (list((tmp_path / "results").rglob(name)) for name in ("*answers.csv", "*.html"))
    assert f",'{MARKUP}," in table.read_text("utf-8") and "<script>alert" not in report.read_text("utf-8")


def test_a_form_needs_its_own_browsers_token(app, folder):
    form = hidden_fields(joined(app).get("/").text) | {"position": 1, "confidence": 1}
    for other in (joined(app), app.test_client()):
        assert other.post("/answer", data=form).status_code == 403
    assert read_answers(folder) == []
    headers = app.test_client().get("/", headers={"X-Forwarded-Proto": "https"}).headers
    assert all(word in headers["Set-Cookie"] for word in ("Secure", "HttpOnly", "SameSite=Lax"))
    assert "default-src 'none'" in headers["Content-Security-Policy"]


def test_only_the_current_videos_are_served_and_in_ranges(app):
    client = joined(app)
    whole = client.get("/video/1/2", buffered=True).data
    part = client.get("/video/1/2", headers={"Range": "bytes=2-5"}, buffered=True)
    assert (part.status_code, part.data, part.headers["Content-Range"]) == (206, whole[2:6], f"bytes 2-5/{len(whole)}")
    assert client.get("/video/1/2", headers={"Range": "bytes=999-"}).status_code == 416
    assert app.test_client().get("/video/1/2").status_code == 404
    private = ["study.json", DATABASE, "texts.toml", "videos/0-speed.mp4", "static/../store.py", "report.html"]
    for path in [*private, "video/2/1", "video/1/0", "video/1/4"]:
        assert client.get(f"/{path}").status_code == 404


def test_a_full_study_lets_its_participants_finish(app, monkeypatch):
    monkeypatch.setattr(store, "MAX_PARTICIPANTS", 1)
    client = joined(app)
    assert "all the participants" in send(app.test_client(), "/start", consent="yes", expertise="novice").text
    assert send(client, "/answer", position=1, confidence=1).status_code == 303


def test_an_answer_that_cannot_be_stored_is_not_confirmed(app, folder):
    client = joined(app)
    sql(folder, "CREATE TRIGGER broken BEFORE UPDATE ON trials BEGIN SELECT RAISE(ABORT, 'disk full'); END")
    refusal = send(client, "/answer", position=1, confidence=1)
    assert refusal.status_code == 500 and "nothing new was saved" in refusal.text
    sql(folder, "DROP TRIGGER broken")
    assert send(client, "/answer", position=1, confidence=1).status_code == 303
    assert len(read_answers(folder)) == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"Start"', '"Start', r"not valid TOML.*line \d+"),
        ("replay =", "repaly =", r"'repaly' under \[trial\]. Did you mean 'replay'"),
        ('pause = "Pause"', "", r"'pause' is missing under \[trial\]"),
        ('"Neutral", ', "", "list of 5"),
        ('"Start"', "3", "'welcome.start' must be some text"),
        ("{total}", "{totale}", "Did you mean 'total'"),
        ("Video {number}", "Video", "'trial.video' needs {number}"),
        ('"Very confident"', '"Confident"', "two choices in 'trial.confidence'"),
        ('"Semi-professional"', '"Professional"', "two choices in 'expertise'"),
        ('= "ltr"', '= "left"', "'direction' must be"),
        ('= "en"', '= "English (UK)"', "language tag"),
    ],
)
def test_a_mistake_in_the_texts_is_named_at_start(folder, old, new, message):
    edit_texts(folder, old, new)
    with pytest.raises(KinepatchError, match=f"texts.toml.*{message}"), open_site(folder):
        pass


def test_translated_texts_are_kept_and_used(folder):
    edit_texts(folder, 'lang = "en".*\n.*\n.*', 'lang = "ar"\ndirection = "rtl"\ntitle = "حركة"')
    with open_site(folder) as app:
        page = app.test_client().get("/").text
    assert '<html lang="ar" dir="rtl">' in page and "<h1>حركة</h1>" in page


def test_the_first_format_opens_and_takes_more_answers(tmp_path):
    folder = make_study(tmp_path, 2)
    shutil.copy(Path(__file__).with_name("study_v1.json"), folder / "study.json")
    shutil.copy(Path(__file__).with_name("study_texts_v1.toml"), folder / "texts.toml")
    sql(folder, Path(__file__).with_name("study_answers_v1.sql").read_text())
    (first,) = read_answers(folder)
    assert list(first.values()) == ["simulated-1", "novice", "take1", "speed random shapley", "random", 2]
    with open_site(folder) as app:
        welcome = app.test_client().get("/").text
        send(joined(app), "/answer", position=1, confidence=1)
    assert "watch 2 sets" in welcome and "the answers you have sent" in welcome  # wrapped in that file
    assert [row["participant"] for row in read_answers(folder)] == ["simulated-1", "P0002"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: sql(folder, "PRAGMA user_version = 2"), "newer Kinepatch"),
        (lambda folder: (folder / DATABASE).write_text("not a database" * 20), "cannot be read"),
        (lambda folder: make_study(folder, 13), "other stimuli"),
        (lambda folder: (folder / "videos" / "3-speed.mp4").unlink(), "3-speed.mp4 is missing"),
    ],
)
def test_a_study_that_does_not_fit_is_refused_and_left_alone(folder, spoil, message):
    with open_site(folder) as app:
        joined(app)
    spoil(folder)
    before = (folder / DATABASE).read_bytes()
    with pytest.raises(KinepatchError, match=message):
        read_answers(folder)
        with open_site(folder):
            pass
    assert (folder / DATABASE).read_bytes() == before


def test_a_port_in_use_is_explained(folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = command("study", "serve", folder, "--port", taken.getsockname()[1])
    assert result.exit_code == 1 and "is in use" in result.output


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send these signals to a child")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_server_keeps_nothing_personal_and_ends_cleanly(folder, stop):
    with running(folder) as (process, address):
        visitor = Visitor(address)
        assert visitor.ask("start", **hidden_fields(visitor.ask()[1]), consent="yes", expertise="novice")[0] == 303
        assert visitor.ask("answer", padding="x" * 5000)[0] == 413
        process.send_signal(stop)
        output, errors = process.communicate(timeout=60)
    assert (process.returncode, errors) == (0, "") and output.startswith("Stopped")
    assert not re.search(rb"127\.0\.0\.1|urllib", (folder / DATABASE).read_bytes())


def test_fifty_participants_and_a_kill_lose_no_confirmed_answer(tmp_path):
    folder = make_study(tmp_path, 25)
    confirmed, interrupted = [], []
    part_way, restarted = threading.Event(), threading.Event()

    def take_part(seed):
        visitor, chance, sent = Visitor(address), random.Random(seed), []

        def ask(path="", **form):
            try:
                return visitor.ask(path, **form)
            except (OSError, http.client.HTTPException):
                interrupted.append(seed)
                assert restarted.wait(60)
                return visitor.ask(path, **form)  # as a reload sends the same form again

        assert ask("start", **hidden_fields(ask()[1]), consent="yes", expertise="novice")[0] == 303
        for number in range(1, 11):
            form, position, confidence = hidden_fields(ask()[1]), chance.randint(1, 3), chance.randint(1, 5)
            assert form["trial"] == str(number)
            sent.append((*ask(f"video/{number}/{position}")[1].split("|"), confidence))
            status, _ = ask("answer", **form, position=position, confidence=confidence)
            assert status == 303
            confirmed.append(sent[-1])
            if len(confirmed) >= 200:
                part_way.set()
        return sent

    with ThreadPoolExecutor(50) as pool:
        with running(folder) as (_, address):
            people = [pool.submit(take_part, seed) for seed in range(50)]
            assert part_way.wait(60)
        before = Counter(confirmed)
        assert not before - Counter((row["stimulus"], row["choice"], row["confidence"]) for row in read_answers(folder))
        with running(folder, urlsplit(address).port):
            restarted.set()
            sent = [person.result() for person in people]
    stored = {}
    for row in read_answers(folder):
        stored.setdefault(row["participant"], []).append((row["stimulus"], row["choice"], row["confidence"]))
    assert interrupted and sorted(stored.values()) == sorted(sent)
    assert Counter(row[0] for rows in sent for row in rows) == {f"take{n}": 20 for n in range(25)}
