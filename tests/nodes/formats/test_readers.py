import json
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
import recordings as made
from hypothesis import given, settings
from hypothesis import strategies as st
from recordings import AMC, ASF, BVH, c3d, load, motion_table, qualisys, refusal, write
from scipy.io import savemat

from kinepatch.nodes.formats.readers import is_recording, open_take
from kinepatch.runtime.errors import KinepatchError
from support import DATA, needs_data

pytestmark = pytest.mark.filterwarnings("error")

SAMPLES = {
    "a.tsv": qualisys().encode(),
    "a.csv": motion_table().encode(),
    "a.bvh": BVH.encode(),
    "a.amc": AMC.encode(),
    "a.c3d": c3d(),
}
FORMATS = dict(zip(SAMPLES, ("qualisys-tsv", "motion-table", "bvh", "amc", "c3d"), strict=True))


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "a.asf", ASF)
    return tmp_path


@pytest.mark.parametrize("name", SAMPLES)
def test_the_content_decides_the_format(folder, name):
    assert load(folder / "misnamed.bvh", SAMPLES[name])[0].format == FORMATS[name]
    assert is_recording(write(folder / name.upper(), SAMPLES[name]))


@pytest.mark.parametrize(
    ("name", "content", "cause", "claims"),
    [
        ("gone.bvh", None, "no such file", False),
        ("", None, "a folder", False),
        ("a.c3d", b"", "empty", True),
        ("a.tsv", " \n\n", "empty", True),
        ("a.c3d", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "an image", True),
        ("a.mp4", b"\0\0\0 ftypisom", "the video is cut off", True),
        ("a.bvh", "Dear all,\nsee you on Monday.\n", "header of BVH", True),
        ("LICENSE.txt", "Permission is granted", "not a motion recording", False),
        ("b.asf", ASF, "Give the .amc", False),
        ("a.qtm", b"\xd0\xcf\x11\xe0", "export it", False),
        ("a.origin.csv", "time,origin,head\n0,head,1\n", "table of results", False),
        ("a.tsv", qualisys().encode("utf-16"), "UTF-16", True),
        ("a.csv", "time,a_x,a_y,a_z\n0,1,2," + "3" * 6_000_000, "longer than 1 MB", True),
    ],
    ids=range(13),
)
def test_a_wrong_file_is_named_for_what_it_is(tmp_path, name, content, cause, claims):
    assert cause in refusal(tmp_path / name, content)
    assert is_recording(tmp_path / name) == claims


@pytest.mark.parametrize(
    ("name", "header"), [("a.tsv", 200), ("a.csv", 90), ("a.bvh", 350), ("a.amc", 50), ("a.c3d", 1500)]
)
def test_a_file_cut_in_its_header_says_so(folder, name, header):
    for end in range(5, header, 3):
        message = refusal(folder / name, SAMPLES[name][:end])
        assert "cut off in its header" in message or "no frames" in message, end


JUNK = st.binary(max_size=4) | st.sampled_from([b"\n", b"\r", b'"', b"-", b"e9", b"e-99", b"\t", b",", b"nan", b"}"])


FUZZED = SAMPLES | {
    "a.trc": made.trc().encode(),
    "motive.csv": made.motive().encode(),
    "nexus.csv": made.nexus().encode(),
    "wide.csv": made.landmarks().encode(),
    "tidy.csv": made.tidy().encode(),
    "rows.txt": made.kinect_rows(lead=lambda i: [str(i)]).encode(),
    "joints.txt": made.kinect_rows(made.standing(made.KINECT_V1, 4).reshape(-1, 3)).encode(),
    "a_1.json": made.openpose(np.arange(75.0)).encode(),
    "a.mat": made.saved(savemat, {"a": made.toolbox()}),
    "packed.mat": made.saved(savemat, {"a": made.toolbox()}, do_compression=True),
    "a.npy": made.saved(np.save, made.POINTS),
    "a.npz": made.saved(np.savez_compressed, a=made.POINTS[:2], names=made.NAMES, times=[0, 0.1]),
}
BINARY = (".c3d", ".mat", ".npy", ".npz")


@pytest.mark.parametrize("name", [*FUZZED, "a.asf"])
@settings(max_examples=60)
@given(edits=st.lists(st.tuples(st.integers(0, 24) | st.integers(0, 700), st.integers(0, 6), JUNK), max_size=4))
def test_damage_gives_a_sound_take_or_a_message(folder, name, edits):
    data = bytearray(FUZZED.get(name, ASF.encode()))
    for at, length, junk in edits:
        data[at : at + (len(junk) if name.endswith(BINARY) else length)] = junk
    path = write(folder / name, data)
    with suppress(KinepatchError):
        take, times, positions = load(path) if name in FUZZED else load(folder / "a.amc", AMC)
        assert positions.shape == (len(times), len(set(take.names)), 3)
        assert (np.diff(times) > 0).all() and not np.isinf(positions).any()
        assert (np.isnan(positions).any(axis=2) == np.isnan(positions).all(axis=2)).all()


@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_that_vanishes_is_no_traceback(folder, name):
    take = open_take(write(folder / name, SAMPLES[name]))
    (folder / name).unlink()  # on Windows, also proof that it is not held open
    with suppress(KinepatchError):
        list(take.chunks)


def test_a_reader_imports_what_is_slow_only_when_it_reads(folder):
    script = (
        "import sys, pathlib; from kinepatch.nodes.formats.readers import open_take;"
        "list(open_take(pathlib.Path(sys.argv[1])).chunks); "
        "assert not {'polars', 'numba', 'scipy', 'av'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, write(folder / "a.c3d", c3d())], check=True)


PLUGIN = """
import numpy as np
from kinepatch.nodes.formats.raw import RawTake
from kinepatch.nodes.formats.registry import Reader

@Reader("dots", own_suffixes=(".dots",), signature=b"DOTS")
def read(path):
    return RawTake("dots", ("a",), 10.0, iter([(np.arange(2) / 10, np.ones((2, 1, 3)))]))
"""


def test_a_plugin_adds_a_reader_with_one_entry_point(tmp_path):
    write(tmp_path / "dots.py", PLUGIN)
    (installed := tmp_path / "dots-1.dist-info").mkdir()
    write(installed / "METADATA", "Name: dots\nVersion: 1\n")
    write(installed / "entry_points.txt", "[kinepatch.readers]\ndots = dots\n")
    script = (
        "import pathlib; from kinepatch.nodes.formats.readers import is_recording, open_take;"
        "path = pathlib.Path('a.dots'); print(is_recording(path), open_take(path).format)"
    )
    write(tmp_path / "a.dots", "DOTS")
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.split() == ["True", "dots"], done.stderr


@needs_data
def test_real_files_match_independent_readers():
    cases = json.loads((DATA / "formats" / "expected.json").read_text())
    for name, expected in cases.items():
        if name == "_about" or "position" not in expected:
            continue
        take, times, positions = load(DATA / "formats" / name)
        assert (len(times), take.rate) == (expected["frames"], pytest.approx(expected["rate"], rel=1e-4)), name
        assert times[0] == pytest.approx((expected.get("first_frame_number", 1) - 1) / take.rate), name
        found = positions[expected["frame_index"], take.names.index(expected["point"])]
        assert found == pytest.approx(expected["position"], abs=1e-3), name
        if not take.notes:
            assert len(take.names) == expected["points"], name
            assert np.isnan(positions[..., 0]).sum() == expected.get("missing_samples", 0), name
