"""Whole folders: the table, reruns, sweeps, processes and a cluster."""

import json
import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest

from kinepatch.nodes.body.rigs import save_rig, user_rig_folder
from kinepatch.nodes.body.skeleton import JOINTS
from kinepatch.nodes.body.synthetic import dance
from kinepatch.nodes.body.walkers import walk
from kinepatch.runtime.blocks import Layout, Recording
from kinepatch.runtime.runs.outcome import Outcome
from kinepatch.runtime.runs.summary import details
from support import command, motion, write_motion_table

DANCE = dance(30)


def corpus(folder, count=4):
    for number in range(count):
        write_motion_table(folder / f"day{number % 2}/take{number // 2}.csv", motion(DANCE[number : number + 120], 30))
    (folder / "day0/take0.mp4").write_bytes(b"video")
    return folder


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "sheet",
    [
        "file,dancer,frames\nday0/take0,=A1,x\nday1/take1.csv,Zoë,y\ngone,C,z\n",
        "\ufeffOur takes\r\n\r\nFile ;dancer;frames;\r\n"
        "DAY0\\take0;=A1;x;\r\n;;;\r\nday1/take1.csv;Zoë;y;\r\ngone;C;z;\r\n",
    ],
)
def test_the_corpus_table_has_a_row_for_each_take_with_the_users_columns(tmp_path, sheet):
    (tmp_path / "sheet.csv").write_bytes(sheet.encode())
    (corpus(tmp_path / "in") / "broken.bvh").write_text("HIERARCHY")
    result = command(
        "run",
        "origin-paper",
        tmp_path / "in",
        "-o",
        tmp_path,
        "--sheet",
        tmp_path / "sheet.csv",
        "--set",
        "filter.rule=phrases",
    )
    assert (result.exit_code, "gone" in result.stdout, "source.videos" in result.output) == (1, True, True)
    table = pd.read_csv(tmp_path / "origin-paper.corpus.csv", index_col="recording")
    assert table.dancer.dropna().to_dict() == {"day0/take0": "'=A1", "day1/take1": "Zoë"}
    assert table.error.notna().tolist() == [True, False, False, False, False]
    row, origins = table.loc["day1/take0"], pd.read_csv(tmp_path / "day1/take0.origin.csv")
    assert (row.frames, row.gap_share) == (120, pytest.approx(1 / 120))
    assert row[list(JOINTS)].tolist() == pytest.approx([(origins.origin == joint).mean() for joint in JOINTS])
    assert row.filter(like="region_").sum() == pytest.approx(row.origin_share)
    methods = (tmp_path / "origin-paper.methods.txt").read_text(encoding="utf-8")
    assert all(words in methods for words in ("4 recordings", "rule: phrases", "Kolykhalova", "Known limits"))


def test_what_holds_for_every_take_is_said_once():
    takes = [Outcome(Recording(name, notes=["Of all.", f"Of {name}."])) for name in "ab"]
    assert list(details(takes)) == ["each of 2 recordings", "  Of all.", "a", "  Of a.", "b", "  Of b."]
    assert list(details(takes[:1])) == ["a", "  Of all.", "  Of a."]


def test_an_ambiguous_sheet_is_refused_before_any_work(tmp_path):
    (tmp_path / "sheet.csv").write_text("take,dancer\ntake0,A\n")
    result = command(
        "run", "origin", corpus(tmp_path / "in"), "-o", tmp_path / "out", "--sheet", tmp_path / "sheet.csv"
    )
    assert "could be day0/take0 or day1/take0" in result.stderr
    assert not (tmp_path / "out").exists()


def test_a_rerun_does_only_what_is_missing_or_out_of_date(tmp_path):
    arguments = "run", "origin-paper", corpus(tmp_path / "in"), "-o", tmp_path / "out"
    command(*arguments)
    first = files(tmp_path / "out")
    assert "4 were up to date" in command(*arguments).stdout
    (tmp_path / "out/day0/take0.origin.csv").write_text("damaged")
    (tmp_path / "out/day0/take1.origin.record.json").write_text("{")
    assert "2 were up to date" in command(*arguments).stdout
    assert {path: data for path, data in files(tmp_path / "out").items() if "earlier" not in path.parts} == first
    write_motion_table(tmp_path / "in/day1/take0.csv", motion(DANCE[:50], 30))
    assert "3 were up to date" in command(*arguments).stdout
    assert "up to date" not in command(*arguments, "--force").stdout
    assert "up to date" not in command(*arguments, "--set", "speed.window=0.4").stdout


def test_a_new_or_changed_rig_table_outdates_the_results(tmp_path):
    arguments = "run", "origin-paper", corpus(tmp_path / "in", 2), "-o", tmp_path / "out"
    command(*arguments)
    for head in ("head", "spine"):
        save_rig(user_rig_folder() / "mine.json", {joint: [joint] for joint in JOINTS} | {"head": [head]})
        assert "up to date" not in command(*arguments).stdout
        assert "2 were up to date" in command(*arguments).stdout


@pytest.mark.parametrize("folder", ["", "results"])
def test_results_among_the_inputs_are_not_taken_for_recordings(tmp_path, folder):
    arguments = "run", "clean", corpus(tmp_path, 2), "-o", tmp_path / folder
    command(*arguments)
    assert "2 of 2 recordings (2 were up to date)" in command(*arguments).stdout
    if folder:
        assert "2 of 2 recordings" in command("run", "origin-paper", arguments[-1], "-o", arguments[-1]).stdout


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_folders_that_link_to_each_other_are_searched_once(tmp_path):
    (corpus(tmp_path / "in", 2) / "day0/next").symlink_to("../day1")
    (tmp_path / "in/day1/previous").symlink_to("../day0")
    (tmp_path / "in/more").symlink_to(corpus(tmp_path / "elsewhere", 1))
    assert "3 of 3 recordings" in command("run", "origin-paper", tmp_path / "in", "-o", tmp_path / "out").stdout


def test_recordings_whose_results_get_one_name_are_refused(tmp_path):
    layout = Layout(tuple(f"{who}:{joint}" for who in "AB" for joint in JOINTS))
    write_motion_table(tmp_path / "in/duet.csv", motion(np.tile(DANCE[:30], (1, 2, 1)), 30, layout))
    write_motion_table(tmp_path / "in/duet.B.csv", motion(DANCE[30:60], 30))
    result = command("run", "origin-paper", tmp_path / "in", "-o", tmp_path / "out")
    assert (result.exit_code, "duet.B.origin.csv. Rename one" in result.stderr) == (1, True)
    assert [path.name for path in (tmp_path / "out").glob("*.origin.csv")] == ["duet.B.origin.csv"]


def test_settings_are_read_as_people_type_them_and_none_is_dropped(tmp_path):
    run = "run", "origin-paper", corpus(tmp_path / "in", 1), "-o", tmp_path
    assert command(*run, "--sweep", "filter.window=.3, 1").exit_code == 0
    assert pd.read_csv(tmp_path / "origin-paper.sweep.csv")["filter.window"].tolist() == [0.3, 1]
    assert "named twice" in command(*run, "--sweep", "filter.window=1,2", "--sweep", "filter.window=3").stderr
    assert "cannot be swept" in command(*run, "--sweep", "source.path=a,b").stderr
    assert "cannot be read" in command(*run, "--set", "reducer.mapping=~no-such-user/a.json").stderr


def test_a_killed_run_and_its_rerun_give_the_files_of_a_clean_run(tmp_path):
    arguments = "run", "origin-paper", corpus(tmp_path / "in", 120), "-o"
    (tmp_path / "in/day0/take7.csv").write_text("time,a_x,a_y,a_z\n0,1,2,oops\n")
    command(*arguments, tmp_path / "clean", "--jobs", 1)
    with subprocess.Popen(
        [sys.executable, "-m", "kinepatch.runtime", *arguments, tmp_path / "out", "--jobs", "2"]
    ) as run:
        while run.poll() is None and len(list(tmp_path.glob("out/*/*.record.json"))) < 30:
            time.sleep(0.01)
        run.kill()
    assert not (tmp_path / "out/origin-paper.corpus.csv").exists()
    assert "were up to date" in command(*arguments, tmp_path / "out", "--jobs", 2).stdout
    assert files(tmp_path / "out") == files(tmp_path / "clean")


def test_a_sweep_compares_settings(tmp_path):
    sweeps = "--sweep", "filter.window=0.1,1.5", "--sweep", "filter.rule=phrases,consecutive"
    assert command("run", "origin-paper", corpus(tmp_path / "in", 2), "-o", tmp_path, *sweeps).exit_code == 0
    shares = (
        pd.read_csv(tmp_path / "origin-paper.sweep.csv").groupby(["filter.rule", "filter.window"]).origin_share.mean()
    )
    assert shares["consecutive", 1.5] < shares["consecutive", 0.1] < shares["phrases", 0.1]
    assert (tmp_path / "filter.window=1.5,filter.rule=phrases/day1/take0.origin.csv").exists()
    assert "must be a number" in command("run", "origin", "--sweep", "filter.window=1,x", "-o", tmp_path / "no").stderr


OWN_NODE = '''
from kinepatch.nodes.ports import JointValues, Motion
from kinepatch.runtime.declare import node

@node
def height(motion: Motion) -> JointValues:
    """Give each joint's height."""
    return JointValues(motion.header, motion.times, motion.positions[..., 1])
'''


def test_own_nodes_are_loaded_only_when_named_and_reach_other_processes(tmp_path):
    (tmp_path / "mine.py").write_text(OWN_NODE)
    nodes = {"a": {"type": "source"}, "b": {"type": "height"}, "c": {"type": "values_csv"}}
    (tmp_path / "p.json").write_text(
        json.dumps({"kinepatch": 1, "nodes": nodes, "wires": ["a.motion -> b.motion", "b.values -> c.values"]})
    )
    words = [sys.executable, "-m", "kinepatch.runtime", "run", "p.json", corpus(tmp_path / "in", 120), "--jobs", "2"]
    assert "no node type 'height'" in subprocess.run(words, cwd=tmp_path, capture_output=True, text=True).stderr
    subprocess.run([*words, "--nodes", "mine.py"], cwd=tmp_path, check=True)
    assert pd.read_csv(tmp_path / "results/p.corpus.csv").mean_head.between(1.4, 1.8).sum() == 120
    (tmp_path / "bad.py").write_text("\nraise ValueError('no')")
    assert "bad.py, line 2: ValueError: no" in command("nodes", "--nodes", tmp_path / "bad.py").stderr


def test_a_cluster_gives_the_local_results_even_if_a_worker_is_killed(tmp_path, monkeypatch):
    from distributed import Client, LocalCluster

    for person in range(3):
        for take in range(8):
            write_motion_table(tmp_path / f"in/p{person}/{take}.csv", motion(walk(person, take, 30), 30))
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        monkeypatch.chdir(tmp_path)
        with Client(cluster, set_as_default=False) as client:
            victim = next(iter(client.run(os.getpid).values()))

        def kill():
            while not list(tmp_path.glob("cluster/*/*.record.json")):
                time.sleep(0.005)
            os.kill(victim, getattr(signal, "SIGKILL", signal.SIGTERM))

        killer = threading.Thread(target=kill, daemon=True)
        killer.start()
        for patch in ("origin-paper", "gait"):
            assert command("run", patch, "in", "-o", "cluster", "--scheduler", cluster.scheduler_address).exit_code == 0
            command("run", patch, "in", "-o", "local", "--jobs", 1)
        assert not killer.is_alive()
    assert files(tmp_path / "cluster") == files(tmp_path / "local")
    assert "24 were up to date" in command("run", "gait", "in", "-o", "local").stdout
