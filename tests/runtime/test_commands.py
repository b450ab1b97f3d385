"""The command line, from a user's side."""

import hashlib
import json
import time

import numpy as np
import pandas as pd
import pytest

from kinepatch.nodes.body.skeleton import JOINTS
from kinepatch.nodes.body.synthetic import dance
from support import command, motion, write_motion_table

TAKE = motion(dance()[:300])


def test_a_run_writes_its_results_and_their_record(tmp_path):
    take = write_motion_table(tmp_path / "sólo 1.csv", TAKE)
    result = command("run", "origin", take, "-o", tmp_path / "out", "--set", "filter.window=0.3")
    written = sorted(path.name for path in (tmp_path / "out").iterdir())
    ends = "origin.csv", "origin.png", "origin.record.json", "segments.csv"
    assert written == ["origin.methods.txt", *(f"sólo 1.{end}" for end in ends)]
    assert all(name in result.stdout for name in written)
    table = pd.read_csv(tmp_path / "out/sólo 1.origin.csv")
    assert list(table) == ["time", "origin", *JOINTS]
    assert np.allclose(table.time, TAKE.times)
    rebuilt = pd.Series(None, table.index, dtype=object)
    for joint, start, end, *_ in pd.read_csv(tmp_path / "out/sólo 1.segments.csv").itertuples(index=False):
        rebuilt[(table.time >= start) & (table.time < end)] = joint
    assert rebuilt.fillna("").tolist() == table.origin.fillna("").tolist()
    record = json.loads((tmp_path / "out/sólo 1.origin.record.json").read_text(encoding="utf-8"))
    assert record["parameters"]["filter"]["window"] == 0.3
    assert record["recordings"][0]["files"][0]["sha256"] == hashlib.sha256(take.read_bytes()).hexdigest()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("gone.tsv", None, "no such file"),
        ("empty.tsv", b"", "empty"),
        ("photo.c3d", b"\x89PNG\r\n\x1a\n" + bytes(600), "an image"),
        ("cut.tsv", b"NO_OF_FRAMES\t10\nNO_OF_CAMERAS\t3\nNO_OF_MA", "header"),
        ("other.csv", b"time,a_x,a_y,a_z\n0,1,2,3\n0.1,1,2,3\n", "is not known"),
    ],
)
def test_bad_input_gives_one_message_and_no_result(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    result = command("run", "origin", tmp_path / name, "-o", tmp_path / "out")
    assert result.exit_code == 1
    (line,) = result.output.splitlines()
    assert name in line
    assert message in line.replace(name, "")
    assert not (tmp_path / "out").exists()


def test_a_short_file_is_read_to_its_last_whole_row(tmp_path):
    rows = ["\t".join(f"{x:.3f}" for x in 1000 * pose.ravel()) for pose in TAKE.positions[:100]]
    head = ["NO_OF_FRAMES\t300", "NO_OF_MARKERS\t20", "FREQUENCY\t100", "MARKER_NAMES\t" + "\t".join(JOINTS)]
    (tmp_path / "cut.tsv").write_text("\n".join(head + rows)[:-50])
    result = command("run", "origin-paper", tmp_path / "cut.tsv", "-o", tmp_path)
    assert len(pd.read_csv(tmp_path / "cut.origin.csv")) == 99
    assert "300" in result.stdout


def test_an_input_is_never_overwritten(tmp_path):
    take = write_motion_table(tmp_path / "a.csv", TAKE)
    other = write_motion_table(tmp_path / "a.origin.csv", TAKE)
    assert "is an input" in command("run", "origin-paper", take, other, "-o", tmp_path).stderr
    assert "is an input" in command("convert", take, take).stderr
    assert other.read_bytes() == take.read_bytes()


@pytest.mark.parametrize("jobs", [1, 2])
def test_equal_names_do_not_collide_and_a_bad_file_does_not_stop_the_rest(tmp_path, jobs):
    takes = [write_motion_table(tmp_path / day / "take.csv", TAKE) for day in ("monday", "tuesday")]
    (tmp_path / "broken.bvh").write_text("HIERARCHY\n")
    result = command("run", "origin-paper", tmp_path / "broken.bvh", *takes, "-o", tmp_path / "out", "--jobs", jobs)
    assert result.exit_code == 1
    assert "2 of 3" in result.stdout
    assert {path.parent.name for path in (tmp_path / "out").rglob("*.origin.csv")} == {"monday", "tuesday"}


def test_replacing_another_files_results_is_said(tmp_path):
    first, second = (write_motion_table(tmp_path / day / "take.csv", TAKE) for day in ("monday", "tuesday"))
    said = [command("run", "origin-paper", take, "-o", tmp_path).stdout for take in (first, first, second)]
    assert ["replace those of" in text for text in said] == [False, False, True]


def test_two_performers_give_a_result_each(tmp_path):
    both = pd.read_csv(write_motion_table(tmp_path / "solo.csv", TAKE), index_col="time")
    pd.concat([both.add_prefix("Left one:"), (both * 0 + both.iloc[0]).add_prefix("B:")], axis=1).to_csv(
        tmp_path / "duet.csv"
    )
    command("run", "origin", tmp_path / "duet.csv", tmp_path / "solo.csv", "-o", tmp_path)
    solo, first, second = (pd.read_csv(tmp_path / f"{name}.origin.csv") for name in ("solo", "duet.Left one", "duet.B"))
    pd.testing.assert_frame_equal(solo, first)
    assert second.origin.isna().all()


def test_realtime_waits_for_each_frame(tmp_path, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])
    monkeypatch.setattr(time, "sleep", lambda seconds: clock.__setitem__(0, clock[0] + seconds))
    command("run", "origin-paper", write_motion_table(tmp_path / "a.csv", TAKE), "--realtime", "-o", tmp_path)
    assert clock[0] == pytest.approx(TAKE.times[-1])


def test_info_and_convert_settle_unit_and_up_axis(tmp_path):
    z_up = motion(TAKE.positions[..., [0, 2, 1]] * [1, -1, 1])
    take = write_motion_table(tmp_path / "a.csv", z_up, scale=1000)
    found = json.loads(command("info", take, "--json").stdout)
    assert [found[key] for key in ("frames", "rate", "skeleton", "up", "metres_per_unit")] == [
        300,
        100,
        "body20",
        "z",
        0.001,
    ]
    assert found["points"] == list(JOINTS)
    assert "mm (assumed" in command("info", take).stdout
    command("convert", take, tmp_path / "b.csv", "--skeleton", "body20")
    assert np.allclose(pd.read_csv(tmp_path / "b.csv").to_numpy()[:, 1:], TAKE.positions.reshape(300, -1))


def test_misspelt_names_get_a_suggestion():
    assert "Did you mean 'origin'?" in command("run", "orgin").stderr
    assert "Did you mean 'filter'?" in command("run", "origin", "--set", "filtr.window=1").stderr
    assert "Did you mean 'shapley'?" in command("nodes", "shapely").stderr
    assert "epsilon" in command("nodes", "graph_weighting").stdout
    assert "origin-paper" in command("nodes").stdout
