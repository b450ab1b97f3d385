"""OpenPose folders, MoCap Toolbox files and NumPy arrays, and the limits of every reader."""

import struct
import subprocess
import sys

import numpy as np
import pytest
import recordings as made
from recordings import NAMES, POINTS, load, openpose, refusal, saved, standing, toolbox, write
from scipy.io import loadmat, savemat

from kinepatch.nodes.formats.joint_orders import BODY_25
from kinepatch.nodes.formats.readers import is_recording, open_take, takes_in
from support import DATA, needs_data, read_motion

pytestmark = pytest.mark.filterwarnings("error")


def test_openpose_people_keep_their_names_when_they_swap_places(tmp_path):
    pose = standing(BODY_25.names, 1)[0] * [0.2, -0.2, 0] + [300, 400, 0.9]
    pose[17] = 0
    for frame in range(20):
        people = [pose + np.outer(pose[:, 2] > 0, [x, 0, 0]) for x in (2 * frame, 120 - frame, 900)]
        write(tmp_path / f"solo_{frame}_keypoints.json", openpose(*people[: 2 + (frame < 2)][:: (-1) ** frame]))
    take, _, positions = load(tmp_path / "solo_3_keypoints.json")
    assert take.flat and len(take.other_files) == 20 and "briefly" in take.notes[0]
    assert take.names[::25] == ("person1:Nose", "person2:Nose")
    np.testing.assert_allclose(np.diff(positions[:, ::25, 0], axis=0), [[2, -1]] * 19)
    assert positions[0, 0, 1:].tolist() == [-pose[0, 1], 0] and np.isnan(positions[:, 17]).all()
    assert is_recording(tmp_path) and not is_recording(take.other_files[0]) and not takes_in(tmp_path)
    write(tmp_path / "duo_0_keypoints.json", openpose(pose))
    assert takes_in(tmp_path) == ["duo", "solo"]


@pytest.mark.parametrize("compressed", [False, True])
def test_a_mat_file_holds_several_takes(tmp_path, compressed):
    variables = {"one": toolbox(), "x": 3, "speed": toolbox(timederOrder=1), "two": toolbox(POINTS[:5])}
    take, times, positions = load(path := tmp_path / "a.mat", saved(savemat, variables, do_compression=compressed))
    assert takes_in(path) == ["one", "two"] and "'two'" in take.notes[0]
    assert (take.names, times[1], open_take(path, "two").frames) == (NAMES, 1 / 60, 5)
    np.testing.assert_array_equal(positions, POINTS)
    assert "no MoCap Toolbox" in refusal(path, saved(savemat, {"x": 3})) and not is_recording(path)


@needs_data
def test_the_demo_markers_are_named_as_the_toolbox_names_them(tmp_path):
    demo = loadmat(DATA / "formats" / "mocaptoolbox_mat" / "mcdemodata.mat", simplify_cells=True)
    points = demo["dance2"]["data"].reshape(-1, 28, 3)
    joints = np.stack([points[:, np.atleast_1d(n) - 1].mean(axis=1) for n in demo["m2jpar"]["markerNum"]], axis=1)
    for bare, names in ((points, demo["dance2"]["markerName"]), (joints, demo["m2jpar"]["markerName"])):
        path = write(tmp_path / "a.mat", saved(savemat, {"a": toolbox(bare, markerName=[])}))
        assert read_motion(path).names == tuple(names)


def test_an_npz_states_names_and_rate_and_is_never_unpickled(tmp_path):
    take, times, positions = load(path := tmp_path / "a.npz", saved(np.savez, a=POINTS[..., :2], names=NAMES, rate=50))
    assert (take.names, times[1], take.flat, take.rate_assumed) == (NAMES, 0.02, True, False)
    np.testing.assert_array_equal(positions, POINTS * [1, -1, 0])
    assert "pickled" in refusal(path, saved(np.savez, a=POINTS, names=np.array(NAMES, object)))


def npy(shape):
    header = f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + bytes(72)


CAPPED = """
import pathlib, resource, sys
from kinepatch.nodes.formats import readers, bvh, c3d_file, trc
import scipy.io
used = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (300 << 20),) * 2)
for path in sys.argv[1:]:
    try:
        print(sum(len(times) for times, _ in readers.open_take(pathlib.Path(path)).chunks), "frames")
    except readers.KinepatchError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_absurd_sizes_and_nesting_are_refused_under_a_memory_cap(tmp_path):
    nested = {"a": 1}
    for _ in range(30):
        nested = {"a": nested}
    mat, huge = saved(savemat, {"a": toolbox()}), struct.pack("<4I", 5, 8, 40_000, 40_000)
    cases = {
        "deep_1.json": ('{"people":[],"a":' + "[" * 500_000, "nested too deeply"),
        "huge.npy": (npy((10**9, 25, 3)), "more than it holds"),
        "deep.npy": (npy("(" * 4000 + ")" * 4000), "damaged"),
        "deep.mat": (saved(savemat, {"a": toolbox(other=nested)}), "nested more than"),
        "cells.mat": (mat.replace(struct.pack("<4I", 5, 8, 1, 3), huge), "damaged"),
        "data.mat": (mat.replace(struct.pack("<4I", 5, 8, 30, 9), huge), "damaged"),
        "deep.bvh": ("HIERARCHY\nROOT a\n{\n" + "OFFSET 0 0 0\nCHANNELS 0\nJOINT b\n{\n" * 20_000, "limit"),
        "channels.bvh": (made.BVH.replace("CHANNELS 3", "CHANNELS 999999999999"), "CHANNELS"),
        "huge.c3d": (made.c3d()[:2] + b"\xff\xff" + made.c3d()[4:], "limit"),
        "wide.trc": (made.trc().replace("head", "a\t\t\t" * 100_000), "limit"),
    }
    paths = [write(tmp_path / name, content) for name, (content, _) in cases.items()]
    done = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True, timeout=60)
    assert not done.stderr
    for line, (_, cause) in zip(done.stdout.splitlines(), cases.values(), strict=True):
        assert cause in line
