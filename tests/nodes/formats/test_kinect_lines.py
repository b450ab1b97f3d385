import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kinepatch.nodes.body.rigs import recognise
from kinepatch.nodes.body.skeleton import BODY20, JOINTS
from kinepatch.nodes.formats import text
from kinepatch.nodes.formats.readers import is_recording, open_take
from kinepatch.runtime.blocks import Layout
from kinepatch.runtime.errors import KinepatchError
from support import DATA, needs_data

NAMES = ["-".join(joint.split("_")[:: 1 if "center" in joint else -1]).title() for joint in JOINTS]
POSITIONS = np.random.default_rng(0).normal(size=(6, 20, 3)).round(5)
LINES = [f"{name};{x:.5f};{y:.5f};{z:.5f}\n" for row in POSITIONS for name, (x, y, z) in zip(NAMES, row, strict=True)]
TEXT = "".join(LINES)
SAVED = {
    "plain": TEXT,
    "Windows": "\ufeff" + TEXT.replace("\n", "\r\n"),
    "old Mac": TEXT.replace("\n", "\r"),
    "decimal commas": TEXT.replace(".", ","),
    "commas": TEXT.replace(";", ","),
    "tabs": TEXT.replace(";", "\t"),
    "titles": "Walk 1\nJoint;x;y;z\n" + TEXT,
    "blank lines": TEXT.replace("Head", "\nHead"),
    "quoted": "".join('"' + line[:-1].replace(";", '";"') + '"\n' for line in LINES),
    "padded": TEXT.replace("\n", ";;\n"),
    "no last line break": TEXT[:-1],
}


def read(folder, content):
    (path := folder / "walk.txt").write_bytes(content.encode())
    assert is_recording(path)
    take = open_take(path)
    return take, *map(np.concatenate, zip(*take.chunks, strict=True))


@pytest.mark.parametrize("block_bytes", [500, 1 << 20])
@pytest.mark.parametrize("way", SAVED)
def test_as_people_save_it(way, block_bytes, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
    take, times, positions = read(tmp_path, SAVED[way])
    assert (take.format, take.notes, set(take.links)) == ("kinect-text", [], set(BODY20.links))
    np.testing.assert_array_equal(times, np.arange(6) / 30)
    np.testing.assert_allclose(recognise(Layout(take.names)).joints(positions), POSITIONS)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(cut=st.integers(len("".join(LINES[:20])), len(TEXT)))
def test_a_cut_file_gives_its_whole_frames(cut, tmp_path_factory):
    take, _, positions = read(tmp_path_factory.mktemp("cut"), TEXT[:cut])
    frames, spare = divmod(TEXT[: cut + 1].count("\n"), 20)
    np.testing.assert_allclose(positions, POSITIONS[:frames])
    assert bool(take.notes) == bool(spare or "\n" not in TEXT[cut - 1 : cut + 1])


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (LINES[:45] + LINES[46:], "line 46 has 'Elbow-Left' where 'Shoulder-Right' is due"),
        (["Head;oops;1.0;2.0\n", *LINES[1:]], "line 1 has 'oops'"),
    ],
)
def test_a_damaged_line_is_named(lines, message, tmp_path):
    with pytest.raises(KinepatchError, match=message):
        read(tmp_path, "".join(lines))


@needs_data
def test_a_real_walk_matches_pandas():
    path = DATA / "kinect-walks" / "Person001" / "1.txt"
    take = open_take(path)
    expected = pd.read_csv(path, sep=";", header=None, index_col=0).to_numpy().reshape(-1, 20, 3)
    np.testing.assert_allclose(np.concatenate([positions for _, positions in take.chunks]), expected)
    assert (recognise(Layout(take.names)).rig, len(take.links)) == ("kinect-v1", 19)
