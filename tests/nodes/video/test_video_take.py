"""From real pictures to performers."""

import os
import shutil

import numpy as np
import pytest
from PIL import Image
from videos import VIDEOS, in_red, on_stage, performers, real_frames, write_video

from kinepatch.nodes.formats.source import FileSource
from kinepatch.nodes.video import sightings
from kinepatch.nodes.video.networks import Networks
from kinepatch.nodes.video.pictures import in_picture
from kinepatch.nodes.video.points import MAIN_JOINTS, POINT_NAMES, both
from kinepatch.runtime.blocks import Recording
from support import carried, command, needs_video

pytestmark = needs_video
HIPS, LEFT_WRIST = both("hip"), POINT_NAMES.index("left_wrist")


def dance():
    return real_frames("dancer.avi", 25, 125)


def hips_in_pixels(recording, name, motion):
    return 1100 * in_picture(recording, name, motion.times, motion.positions)[:, HIPS, 0].mean(axis=1)


def test_a_run_says_that_it_saw_through_one_camera(tmp_path):
    video = write_video(tmp_path / "solo.mp4", dance()[:30])
    result = command("run", "qualities", video, "-o", tmp_path / "out")
    assert result.exit_code == 0
    for text in (result.output, (tmp_path / "out/qualities.methods.txt").read_text(encoding="utf-8")):
        assert "one camera's picture" in text
        assert "depend on the point of view" in text


def test_a_converted_video_keeps_its_lengths(tmp_path):
    video = write_video(tmp_path / "a.mp4", real_frames("balance-cam1.mp4", stop=30, shrink=4), 60)
    assert command("convert", video, tmp_path / "a.csv").exit_code == 0
    again, recording = performers(tmp_path / "a.csv")
    np.testing.assert_allclose(again[""].positions, performers(video)[0][""].positions, atol=1e-6)
    assert "flat picture" in recording.guesses[0]


def test_the_left_wrist_is_at_the_red_glove_also_in_a_mirror(tmp_path):
    frames = dance()[:12]
    rows, columns = np.nonzero((frames[-1][..., 0] > 60) & (frames[-1][..., 1] < 15) & (frames[-1][..., 2] < 60))
    glove = np.array([np.median(columns) / 518, np.median(rows) / 496])
    for flip in (False, True):
        video = write_video(tmp_path / f"{flip}.mp4", [frame[:, ::-1] if flip else frame for frame in frames])
        found, recording = performers(video, mirror="yes" if flip else "auto", height=1.2)
        wrist = in_picture(recording, "", found[""].times, found[""].positions)[-1, LEFT_WRIST]
        assert wrist == pytest.approx((1 - glove[0], glove[1]) if flip else glove, abs=0.04)
        assert found[""].positions[-1, LEFT_WRIST, 0] > 0.05
        assert 0.9 < np.ptp(found[""].positions[-1, :, 1]) < 1.15  # from the eyes to the soles


def test_sides_do_not_flip_where_the_network_flips_them():
    positions = performers(VIDEOS / "balance-cam2.mp4")[0][""].positions
    left, right = positions[:, both("shoulder"), 0].T
    assert np.mean(left > right) >= 0.97
    assert np.isfinite(positions[:, MAIN_JOINTS]).mean() > 0.95


@pytest.mark.parametrize("dress", [in_red, np.asarray])
def test_two_who_cross_keep_their_identities_and_their_travel(tmp_path, dress):
    frames = dance()[:70]
    stage = (on_stage((frame, 60 + 7 * n), (dress(frames[-n - 1]), 550 - 7 * n)) for n, frame in enumerate(frames))
    found, recording = performers(write_video(tmp_path / "a.mp4", stage))
    assert list(found) == ["person1", "person2"]
    paths = sorted((hips_in_pixels(recording, *each) for each in found.items()), key=lambda path: path[-1])
    for path, truth in zip(paths, (812 - 7 * np.arange(70), 322 + 7 * np.arange(70)), strict=True):
        assert np.mean(np.abs(path - truth) < 25) > 0.6
        assert np.nanmax(np.abs(path - truth)) < 70
    travel = np.nanmax(found["person1"].positions[:, HIPS[0], 0]) - np.nanmin(found["person1"].positions[:, HIPS[0], 0])
    assert travel == pytest.approx(7 * 69 * 1.7 / 370, rel=0.2)  # She is 370 pixels tall.


def test_both_of_a_duet_are_found_in_its_first_frame(tmp_path):
    frames = (on_stage((frame, 0), (in_red(frame), 500)) for frame in real_frames("dancer.avi", 180, 200))
    found, _ = performers(write_video(tmp_path / "duet.mp4", frames))
    assert [np.isfinite(motion.positions[:, HIPS]).all() for motion in found.values()] == [True, True]


def test_a_passer_by_is_left_out_with_a_note(tmp_path):
    stage = (on_stage((frame, 300), (in_red(frame), 1300 - 24 * n)) for n, frame in enumerate(dance()))
    found, recording = performers(write_video(tmp_path / "a.mp4", stage))
    assert np.mean(np.abs(hips_in_pixels(recording, "", found[""]) - 562) < 25) > 0.8
    assert any("Passers-by" in note for note in recording.notes)


def test_a_somersault_is_followed(tmp_path):
    turned = (
        Image.fromarray(frame).rotate(12 * max(0, n - 5), fillcolor="blue") for n, frame in enumerate(dance()[:40])
    )
    positions = performers(write_video(tmp_path / "a.mp4", map(np.asarray, turned)))[0][""].positions
    trunk = positions[:, both("shoulder")].mean(axis=1) - positions[:, HIPS].mean(axis=1)
    angles = np.degrees(np.unwrap(np.arctan2(-trunk[:, 0], trunk[:, 1])))
    assert angles == pytest.approx(12 * np.maximum(0, np.arange(40) - 5), abs=15)


def test_legs_out_of_the_picture_are_missing(tmp_path):
    positions = performers(write_video(tmp_path / "a.mp4", [frame[:300] for frame in dance()[:10]]))[0][""].positions
    assert np.isnan(positions[:, both("knee", "ankle", "heel", "foot_index")]).all()
    assert np.isfinite(positions[:, both("shoulder", "elbow")]).all()


def test_a_frozen_picture_has_no_origin_even_across_cuts(tmp_path):
    one, other = (real_frames(f"balance-cam{n}.mp4", stop=1, shrink=4)[0][:, :270] for n in (1, 3))
    shots = [one] * 40 + [other] * 40 + [np.roll(other, 80, axis=1)] * 40
    grain = np.random.default_rng(0).standard_normal((len(shots), *one.shape), np.float32)
    frames = (np.clip(shot + 3 * own, 0, 255).astype(np.uint8) for shot, own in zip(shots, grain, strict=True))
    found, recording = performers(write_video(tmp_path / "a.mp4", frames))
    assert recording.notes == ["It has 2 cuts, not counted as movement: at 1.6 s, 3.2 s."]
    assert "background" not in recording.settled
    assert np.isfinite(found[""].positions[:, 0, 0]).mean() > 0.8
    assert np.mean(carried("origin", "filter.origins", found[""]).origin >= 0) <= 0.01


def test_a_pan_is_reported(tmp_path):
    (still,) = real_frames("balance-cam1.mp4", stop=1, shrink=4)
    _, recording = performers(write_video(tmp_path / "a.mp4", [still[n : n + 440] for n in range(30)]))
    assert "The camera or the background moves" in recording.guesses[-1]


def test_nobody_gives_one_message_and_no_file(tmp_path):
    (still,) = real_frames("balance-cam1.mp4", stop=1, shrink=4)
    result = command("run", "origin", write_video(tmp_path / "a.mp4", [still[300:]] * 20), "-o", tmp_path / "out")
    assert result.exit_code == 1
    assert len(result.output.splitlines()) == 1
    assert "a.mp4: nobody is seen" in result.output
    assert not (tmp_path / "out").exists()
    assert not list(sightings.cache_folder().iterdir())


def test_poses_are_cached_by_content_and_a_damaged_cache_is_redone(tmp_path, monkeypatch):
    video = write_video(tmp_path / "a.mp4", dance()[:20])
    first = performers(video)[0][""].positions
    (cached,) = sightings.cache_folder().iterdir()
    assert cached.stat().st_size == 20 * sightings.SIGHTING.itemsize
    with monkeypatch.context() as patch:
        patch.setattr(Networks, "__init__", None)
        np.testing.assert_array_equal(performers(shutil.copy(video, tmp_path / "b.mp4"))[0][""].positions, first)
        assert np.nanstd(performers(video, depth="yes")[0][""].positions[..., 2]) > 0.01
    cached.write_bytes(cached.read_bytes()[:1000])
    np.testing.assert_array_equal(performers(video)[0][""].positions, first)


def test_the_cache_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(sightings, "MOST_CACHE_BYTES", 12 * sightings.SIGHTING.itemsize)
    performers(write_video(tmp_path / "a.mp4", dance()[:5]))
    os.utime(next(sightings.cache_folder().iterdir()), (0, 0))
    performers(write_video(tmp_path / "b.mp4", dance()[:10]))
    assert [file.stat().st_size for file in sightings.cache_folder().iterdir()] == [10 * sightings.SIGHTING.itemsize]


def test_blocks_come_during_the_analysis_and_a_cancel_leaves_nothing(tmp_path):
    video = write_video(tmp_path / "a.mp4", dance()[:30], rate=2)
    recording = Recording("a", video)
    blocks = FileSource().read(recording, 4)
    first = next(blocks)
    assert not list(sightings.cache_folder().glob("*.poses"))
    assert np.isfinite(in_picture(recording, "", first.times, first.positions)[:, 0]).all()
    blocks.close()
    assert not list(sightings.cache_folder().iterdir())
