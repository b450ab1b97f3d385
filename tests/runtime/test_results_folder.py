"""A results folder loses nothing, and its table and methods text describe what lies in it."""

import json
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kinepatch.nodes.body.synthetic import dance
from kinepatch.runtime.notices import listening
from kinepatch.runtime.plan import Plan
from kinepatch.runtime.runs.batch import Batch
from kinepatch.runtime.runs.code_digest import code_digest
from kinepatch.runtime.runs.folder import hold_folder
from kinepatch.runtime.runs.methods import Methods
from support import chain, command, motion, write_motion_table

DANCE = dance(30)


def takes(folder, *names, start=0):
    for number, name in enumerate(names, start):
        write_motion_table(folder / f"{name}.csv", motion(DANCE[20 * number : 20 * number + 60], 30))
    return folder


def visible(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path.as_posix(): (folder / path).read_bytes() for path in paths if ".kinepatch" not in str(path)}


def current(folder):
    return {name: data for name, data in visible(folder).items() if not name.startswith("earlier/")}


def test_convert_replaces_a_file_only_when_forced(tmp_path):
    take, original = takes(tmp_path, "a") / "a.csv", tmp_path / "a.c3d"
    original.write_bytes(b"41 markers")
    assert "--force" in command("convert", take, original).stderr
    assert visible(tmp_path).keys() == {"a.csv", "a.c3d"}
    assert original.read_bytes() == b"41 markers"
    assert command("convert", take, original, "--force").exit_code == 0
    assert "c3d" in command("info", original).stdout.lower()


def test_another_methods_results_make_way_together(tmp_path):
    out = tmp_path / "r"
    command("run", "origin", takes(tmp_path / "mon", "a", "b"), "-o", out)
    before = visible(out)
    said = command("run", "origin-paper", tmp_path / "mon/a.csv", "-o", out).stdout
    (earlier,) = (out / "earlier").iterdir()
    assert str(earlier) in said
    assert visible(earlier) == {name: data for name, data in before.items() if not name.startswith("b.")}
    assert not (out / "a.segments.csv").exists()
    assert "One recording" in (out / "origin.methods.txt").read_text()


def test_the_table_and_text_cover_several_runs_with_their_sheets_settings_and_failures(tmp_path):
    out, sheet = tmp_path / "r", tmp_path / "sheet.csv"
    sheet.write_text("take,dancer\na,Ada\nb,Bo\n")
    (takes(tmp_path / "mon", "a", "b") / "bad.bvh").write_text("HIERARCHY")
    command("run", "origin-paper", tmp_path / "mon", "-o", out, "--sheet", sheet)
    command("run", "origin-paper", takes(tmp_path / "tue", "c", "d"), "-o", out)
    command("run", "origin-paper", tmp_path / "mon/b.csv", "-o", out, "--set", "filter.window=0.35")
    table = pd.read_csv(out / "origin-paper.corpus.csv", index_col="recording")
    assert table.settings.fillna(0).to_dict() == {"a": 1, "b": 2, "bad": 0, "c": 1, "d": 1}
    assert table.dancer.dropna().to_dict() == {"a": "Ada", "b": "Bo"}
    assert table.error.dropna().index.tolist() == ["bad"]
    first, second, third, *_ = (out / "origin-paper.methods.txt").read_text().split("\n\n")
    assert first.startswith("Settings 1 (a, c, d). 3 recordings")
    assert ("window: 0.35 s" in first, "window: 0.35 s" in second, "bad" in third) == (False, True, True)


def test_a_failed_rerun_says_that_the_results_are_earlier_ones(tmp_path):
    arguments = "run", "origin-paper", takes(tmp_path / "in", "a", "b"), "-o", tmp_path / "r"
    command(*arguments)
    (tmp_path / "in/a.csv").write_text("time,a_x,a_y,a_z\n0,1,2,oops\n")
    assert command(*arguments).exit_code == 1
    row = pd.read_csv(tmp_path / "r/origin-paper.corpus.csv").iloc[0]
    assert (row.frames, row.error.startswith("These are earlier results")) == (60, True)


def test_a_guess_is_in_the_summary_the_table_and_the_text(tmp_path):
    takes(tmp_path / "in", "timed")
    np.save(tmp_path / "in/bare.npy", DANCE[:60])
    for _ in ("computed", "up to date"):
        said = command("run", "origin-paper", tmp_path / "in", "-o", tmp_path / "r").stdout
        guesses = pd.read_csv(tmp_path / "r/origin-paper.corpus.csv", index_col="recording").guesses
        assert guesses.dropna().index.tolist() == ["bare"]
        for text in (said, guesses["bare"], (tmp_path / "r/origin-paper.methods.txt").read_text()):
            assert ("30 Hz" in text, "source.rate" in text) == (True, True)


def test_a_data_sets_edited_or_deleted_part_is_kept_and_restored(tmp_path):
    for name in "ab":
        (takes(tmp_path / "in", name) / f"{name}.labels.csv").write_text("start,end,joint\n0.2,1,head\n")
    arguments = "run", "origin-score", tmp_path / "in", "-o", tmp_path / "r"
    assert command(*arguments).exit_code == 0
    first = visible(tmp_path / "r")
    assert "2 were up to date" in command(*arguments).stdout
    (tmp_path / "r/a.origin.eaf").unlink()
    command(*arguments)
    assert current(tmp_path / "r") == first
    (tmp_path / "r/b.origin.eaf").write_text("my edit")
    command(*arguments)
    assert current(tmp_path / "r") == first
    assert b"my edit" in visible(tmp_path / "r/earlier").values()


def test_a_locked_file_leaves_a_recordings_results_as_they_were(tmp_path):
    arguments = "run", "origin", takes(tmp_path, "a") / "a.csv", "-o", tmp_path / "r"
    command(*arguments)
    before, rename = current(tmp_path / "r"), Path.rename
    for locked in ("a.segments.csv", "origin.methods.txt"):

        def as_on_windows(source, target, locked=tmp_path / "r" / locked):
            if source == locked:
                raise PermissionError(13, "Permission denied")
            return rename(source, target)

        with patch.object(Path, "rename", as_on_windows):
            result = command(*arguments, "--set", "speed.window=0.1")
        assert (result.exit_code, f"{locked} cannot be replaced" in result.stderr) == (1, True)
        assert {name: current(tmp_path / "r")[name] for name in before} == before


def test_an_input_that_changes_during_the_run_gives_no_result(tmp_path):
    take = takes(tmp_path, "a") / "a.csv"
    (outcome,) = Batch(Plan.open("origin-paper"), tmp_path / "r").run([take], lambda _: takes(tmp_path, "a", start=3))
    assert "changed while it was being read" in outcome.error
    assert not (tmp_path / "r").exists()


def test_a_second_run_waits_for_the_folder(tmp_path):
    waits, outcomes = threading.Event(), []
    batch = Batch(Plan.open("origin-paper"), tmp_path / "r")
    second = threading.Thread(target=lambda: outcomes.extend(batch.run([takes(tmp_path / "in", "a")])))
    with listening(lambda text: "another run" in text and waits.set()), hold_folder(tmp_path / "r"):
        second.start()
        assert waits.wait(30)
        assert not visible(tmp_path / "r")
    second.join()
    assert [path.name for path in outcomes[0].written] == ["a.origin.csv", "a.origin.record.json"]


def test_up_to_date_covers_what_a_node_imports(tmp_path):
    (tmp_path / "node.py").write_text("import numpy\ndef late():\n    from tools import scale\n")
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/__init__.py").write_text("from .deep import scale")
    digests = set()
    for scale in (1, 2, 1):
        (tmp_path / "tools/deep.py").write_text(f"scale = {scale}")
        (tmp_path / "unrelated.py").write_text(str(len(digests)))
        digests.add(code_digest([tmp_path / "node.py"]))
    assert len(digests) == 2


def test_a_search_skips_results_and_names_what_it_cannot_read(tmp_path):
    folder = takes(tmp_path / "takes", "a", "b")
    for gap in ("0.1", "0.2"):
        assert "2 of 2" in command("run", "clean", folder, "-o", folder, "--set", f"source.rate={gap}e3").stdout
    (folder / "empty.csv").touch()
    (folder / "wide.csv").write_text((folder / "a.csv").read_text(), encoding="utf-16")
    (folder / "avatar.fbx").write_bytes(b"Kaydara FBX Binary\0")
    (folder / "sheet.csv").write_text("take,weight\na,61.5\n")
    result = command("run", "origin-paper", folder, "-o", tmp_path / "r")
    assert "2 of 4 recordings" in result.stdout
    assert all(name in result.output for name in ("empty.csv", "wide.csv", "avatar.fbx", "2 results of earlier"))
    assert "sheet.csv" not in result.output


def test_the_methods_follow_each_branch_to_its_result_and_leave_out_the_rest():
    wires = ["s.motion -> idle.motion", "s.motion -> low.motion", "s.motion -> fill.motion"]
    wires += ["low.motion -> cut.motion", "cut.motion -> w1.motion", "fill.motion -> w2.motion"]
    nodes = {"s": "source", "idle": "speed", "low": "low_pass", "fill": "fill_gaps", "cut": "trim"}
    plan = chain(*wires, **nodes, w1="motion_file", w2=("motion_file", {"suffix": ".b.csv"})).require_sound()
    openings = [plan.steps[name].type.summary[:15] for name in ("s", "fill", "low", "cut")]
    assert [text[:15] for text in Methods.of(plan).steps] == openings


def test_the_methods_say_what_a_node_does_once():
    wires = "s.motion -> a.values", "a.values -> b.values", "b.values -> w.motion"
    plan = chain(*wires, s="source", a="low_pass", b=("low_pass", {"cutoff": 3}), w="motion_file").require_sound()
    assert Methods.of(plan).steps[2] == "As step 2 (cutoff: 3 Hz; look ahead: centred)."


def test_records_of_the_first_release_stay_in_the_table(tmp_path):
    command("run", "origin-paper", takes(tmp_path / "mon", "a"), "-o", tmp_path / "r")
    file = tmp_path / "r/a.origin.record.json"
    record = json.loads(file.read_text())
    del record["methods"], record["recordings"][0]["settled"]
    file.write_text(json.dumps(record | {"version": "0.1.0"}))
    command("run", "origin-paper", takes(tmp_path / "tue", "b"), "-o", tmp_path / "r")
    assert pd.read_csv(tmp_path / "r/origin-paper.corpus.csv").recording.tolist() == ["a", "b"]
    assert "Kinepatch 0.1.0" in (tmp_path / "r/origin-paper.methods.txt").read_text()


@pytest.mark.parametrize("name", ["../a.csv", "/a.csv", "C:/a.csv", "..\\a.csv"])
def test_a_record_cannot_move_files_outside_its_folder(tmp_path, name):
    arguments = "run", "origin-paper", takes(tmp_path, "a", "b") / "b.csv", "-o", tmp_path / "r"
    command(*arguments)
    file = tmp_path / "r/b.origin.record.json"
    record = json.loads(file.read_text())
    file.write_text(json.dumps(record | {"results": record["results"] | {name: ""}}))
    assert command(*arguments, "--set", "filter.window=0.1").exit_code == 0
    assert (tmp_path / "a.csv").exists()


def test_two_processes_never_mix_their_settings(tmp_path):
    words = [sys.executable, "-m", "kinepatch.runtime", "run", "origin-paper", takes(tmp_path / "in", *"abcdefgh")]
    runs = [subprocess.Popen([*words, "-o", tmp_path / "r", "--set", f"filter.window={w}"]) for w in (0.1, 0.2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert len({parameters["filter"]["window"] for _, _, parameters in described(tmp_path / "r")}) == 1


def described(folder):
    """The patch, recording and parameters of each record beside which some result lies."""
    for name, data in sorted(current(folder).items()):
        if name.endswith(".record.json") and data.startswith(b"{"):
            record = json.loads(data)
            if any((folder / result).exists() for result in record["results"]):
                yield record["patch_name"], record["recordings"][0]["name"], record["parameters"]


def check_overviews(folder, killed):
    for patch_name in ("segments", "table"):
        mine = [(name, p["filter"]["window"]) for by, name, p in described(folder) if by == patch_name]
        text, table = (folder / f"{patch_name}{end}" for end in (".methods.txt", ".corpus.csv"))
        if mine and (text.exists() or not killed):
            paragraphs = re.findall(r"(One|\d+) recordings? w\w+ analysed.*window: ([\d.]+) s", text.read_text())
            said = [float(window) for count, window in paragraphs for _ in range(int(count.replace("One", "1")))]
            assert sorted(said) == sorted(window for _, window in mine)
        if table.exists() and mine:
            rows = pd.read_csv(table).dropna(subset="frames")
            assert sorted(rows.recording) == sorted(name for name, _ in mine)
        assert killed or table.exists() or len(mine) < 2


def run_until_killed(plan, inputs, folder, moment):
    """Leave the folder as it was before the run's nth move of a file, which is what a kill leaves."""
    moves, rename, frozen = iter(range(10**6)), Path.rename, folder.with_name("frozen")

    def counting(source, target):
        if next(moves) == moment:
            shutil.copytree(folder, frozen)
        return rename(source, target)

    with patch.object(Path, "rename", counting):
        Batch(plan, folder).run(inputs)
    if killed := frozen.exists():
        shutil.rmtree(folder)
        frozen.rename(folder)
    return killed


def small_plan(name, window):
    """Two patches that share the name of one result and of the record."""
    wires = ["s.motion -> speed.motion", "speed.values -> filter.values", "filter.origins -> csv.origins"]
    nodes = {"s": "source", "speed": "speed", "filter": ("frame_filter", {"window": window}), "csv": "origin_csv"}
    if name == "segments":
        wires, nodes = [*wires, "filter.origins -> more.origins"], nodes | {"more": "origin_segments"}
    return Plan(chain(*wires, **nodes).patch, Path(f"{name}.json")).require_sound()


RUNS = st.tuples(
    st.sampled_from(["segments", "table"]),
    st.sampled_from([0.1, 0.7]),
    st.sampled_from(["mon", "tue", "mon/a.csv", "tue/deep/c.csv"]),
    st.none() | st.integers(0, 12),
)
EDITS = st.tuples(st.sampled_from(["edit", "delete"]), st.integers(0, 50))


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(RUNS | EDITS, min_size=4, max_size=10))
def test_no_sequence_of_runs_edits_and_kills_loses_or_misdescribes_anything(actions):
    with TemporaryDirectory() as place:
        home, kept, by_hand = Path(place), set(), False
        out = home / "r"
        takes(home / "mon", "a", "b")
        takes(home / "tue", "a", "deep/c", start=2)
        out.mkdir()
        for number, (action, *details) in enumerate([*actions, ("table", 0.1, "mon/a.csv", None)]):
            if action in ("segments", "table"):
                window, given_input, moment = details
                killed = run_until_killed(small_plan(action, window), [home / given_input], out, moment)
                assert kept <= set(visible(out).values())
                if not (killed and by_hand):
                    check_overviews(out, killed)
                by_hand &= killed
            elif names := sorted(current(out)):
                file, by_hand = out / names[details[0] % len(names)], True
                file.write_text(f"edit {number}") if action == "edit" else file.unlink()
            kept = set(visible(out).values())


def test_results_that_differ_only_in_their_kind_lie_side_by_side(tmp_path):
    take = takes(tmp_path, "a") / "a.csv"
    for suffix in (".clean.csv", ".clean.c3d"):
        command("run", "clean", take, "-o", tmp_path / "r", "--set", f"file.suffix={suffix}")
    assert {"a.clean.csv", "a.clean.c3d"} <= current(tmp_path / "r").keys()
