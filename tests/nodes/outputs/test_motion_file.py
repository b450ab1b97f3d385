import json

import c3d
import ezc3d
import numpy as np
import pytest
from numpy.testing import assert_allclose

from kinepatch.nodes.body.synthetic import dance
from kinepatch.nodes.formats.c3d_writer import C3dWriter
from kinepatch.runtime.blocks import Layout
from kinepatch.runtime.errors import KinepatchError
from support import command, motion, read_motion, write_motion_table


def cloud(frames, points, rate=59.94, first=0):
    positions = np.random.default_rng(0).uniform(0.1, 1.5, (frames, points, 3))
    positions[3:6, 1] = np.nan
    take = motion(positions, rate, Layout(tuple(f"Épaule{point}" for point in range(points))))
    take.times += first / rate
    return take


def written(path, take):
    with path.open("wb") as file:
        writer = C3dWriter(file, take.header)
        writer.add(take[:4])
        writer.add(take[4:])
        writer.finish()
    return path


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("frames", "points", "first"), [(20, 300, 41), (66_000, 2, 0), (20, 3, 65_530)])
def test_other_libraries_read_our_c3d(tmp_path, frames, points, first):
    take = cloud(frames, points, first=first)
    path = written(tmp_path / "a.c3d", take)
    ours = read_motion(path)
    assert ours.names == take.names
    assert_allclose(ours.times, take.times, rtol=1e-5)
    assert_allclose(ours.positions, take.positions, atol=1e-6)
    other = ezc3d.c3d(str(path))
    assert other["parameters"]["POINT"]["LABELS"]["value"] == list(take.names[:255])
    assert other["header"]["points"]["frame_rate"] == pytest.approx(59.94)
    assert_allclose(other["data"]["points"][:3].T[:65_535] / 1000, take.positions[:65_535], atol=1e-6)
    with path.open("rb") as file:
        reader = c3d.Reader(file)
        assert (reader.first_frame, reader.frame_count) == (first + 1, frames)
        for expected, (_, found, _) in zip(take.positions[:20], reader.read_frames(), strict=False):
            assert_allclose(np.where(found[:, 3:4] < 0, np.nan, found[:, :3] / 1000), expected, atol=1e-6)


def test_c3d_fills_skipped_frames_and_refuses_uneven_ones(tmp_path):
    take = cloud(20, 3)
    kept = take[np.r_[:10, 13:20]]
    take.positions[10:13] = np.nan
    assert_allclose(read_motion(written(tmp_path / "a.c3d", kept)).positions, take.positions, atol=1e-6)
    take.times[8] += 0.007
    with pytest.raises(KinepatchError, match="steady rate"):
        written(tmp_path / "b.c3d", take)


@pytest.mark.parametrize("suffix", [".c3d", ".trc"])
def test_convert_keeps_the_movement(tmp_path, suffix):
    take = motion(dance(100)[:150])
    take.positions[20:30, -1] = np.nan
    out = tmp_path / f"b{suffix}"
    assert command("convert", write_motion_table(tmp_path / "a.csv", take), out).exit_code == 0
    if suffix == ".trc":
        assert out.read_text().splitlines()[2] == "100\t100\t150\t20\tmm\t100\t1\t150"
    assert_allclose(read_motion(out).positions, take.positions, atol=1e-6)


def test_info_counts_gaps_and_jumps_and_takes_settings(tmp_path):
    take = motion(np.tile(dance(100)[:1], (2200, 1, 1)))
    take.positions[2040:2060, 3] = take.positions[10:12, 3] = np.nan
    take.positions[100, 5] += 0.3
    path = write_motion_table(tmp_path / "a.csv", take)
    found = json.loads(command("info", path, "--json", "--set", "source.up=y").stdout)
    assert found["gaps"] == {take.names[3]: {"count": 2, "frames": 22, "longest": pytest.approx(0.2)}}
    assert found["jumps"] == {take.names[5]: {"count": 1, "first": 1.0}}
    assert "up" not in found["assumed"]
    assert f"{take.names[5]}: 1 (first at 1.00 s)" in command("info", path).stdout
