"""The examples in the docs, run as they stand, and the links between the pages."""

import re
import shlex
import shutil
import subprocess
import sys

import click
import pytest
from study_site import Visitor, hidden_fields, running

from kinepatch.nodes.body.synthetic import dance
from kinepatch.runtime.cli import kinepatch
from kinepatch.runtime.patch import parse_patch
from kinepatch.runtime.plan import Plan
from support import DATA, ROOT, command, motion, needs_video, write_motion_table

SIMULATED_ANSWER = "participant,expertise,stimulus,order,choice,confidence\nx,novice,a,shapley speed random,speed,3\n"
PAGES = {path.name: path for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text(encoding="utf-8"), re.S | re.M)


def commands(page):
    text = PAGES[page].read_text(encoding="utf-8")
    lines = re.findall(r"^(?: {4})?(?:kinepatch|python start\.py) (.*)", text, re.M)
    return [words for line in lines if (words := shlex.split(line, comments=True))[0] != "test"]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_python_examples(page, tmp_path):
    (tmp_path / "example.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    done = subprocess.run([sys.executable, "example.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def answer_once(study):
    with running(study) as (_, address):
        visitor = Visitor(address)
        visitor.ask("start", **hidden_fields(visitor.ask()[1]), consent="yes", expertise="novice")
        visitor.ask("answer", **hidden_fields(visitor.ask()[1]), position=1, confidence=3)


def runs_until_stopped(words):
    return (
        words[0] in ("edit", "perform")
        or words[:2] == ["study", "serve"]
        or (words[0] == "run" and Plan.open(words[1]).is_live)
    )


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_command_examples(page, tmp_path, monkeypatch):
    """Each runs beside the takes that it names. One that would not end has its options and its patch checked."""
    monkeypatch.chdir(tmp_path)
    take = write_motion_table(tmp_path / "takes/monday/solo.csv", motion(dance(30)[:270], 30))
    for name in ("takes/tuesday/solo.csv", "take.c3d", "take.csv"):
        command("convert", take, name)
    for day in ("monday", "tuesday"):
        (tmp_path / f"takes/{day}/solo.labels.csv").write_text(
            "start,end,joint\n1,2,right_shoulder\n2.2,3,right_elbow\n"
        )
    (tmp_path / "answers.csv").write_text(SIMULATED_ANSWER)
    (tmp_path / "dancers.csv").write_text(blocks("corpora.md", "csv")[0])
    if not needs_video.args[0]:
        shutil.copy(DATA / "video/balance-cam1.mp4", "dance.mp4")
    for words in commands(page):
        if runs_until_stopped(words) or ("dance.mp4" in words and needs_video.args[0]):
            found, rest = kinepatch, list(words)
            while isinstance(found, click.Group):
                found = found.get_command(click.Context(found), rest.pop(0))
            named = found.make_context("kinepatch", rest).params
            assert not named.get("patch") or Plan.open(named["patch"], named.get("settings")).steps
        else:
            result = command(*words)
            assert result.exit_code == 0, f"{words}: {result.output}"
            if words[:2] == ["study", "build"]:
                answer_once(tmp_path / words[-1])


@pytest.mark.parametrize("page", PAGES)
def test_patches_are_sound_and_links_lead_somewhere(page):
    for text in (text for text in blocks(page, "json") if '"kinepatch":' in text):
        Plan(parse_patch(text)).require_sound()
    for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", PAGES[page].read_text(encoding="utf-8")):
        assert (PAGES[page].parent / target).exists(), target
    assert page == "README.md" or any(f"{page}" in other.read_text(encoding="utf-8") for other in PAGES.values())
