"""`kinepatch study build`."""

import json

import av
import numpy as np
import pytest

from kinepatch.gui.study import build
from kinepatch.gui.study.build_stimuli import cut_clips
from kinepatch.gui.study.design import load_design, video_path
from kinepatch.nodes.body.skeleton import JOINTS, REGION_OF
from kinepatch.nodes.body.synthetic import dance
from kinepatch.runtime.blocks import Recording
from kinepatch.runtime.errors import KinepatchError
from kinepatch.runtime.plan import Plan
from support import carried, command, motion, read_motion, write_motion_table


@pytest.fixture
def take(tmp_path):
    return write_motion_table(tmp_path / "take.csv", motion(dance(50)[:210], 50))


def clips(path, seed=0, **added):
    return list(cut_clips(Recording("take", path), Plan.open("origin"), added, 2, seed))


def test_the_files_say_nothing_of_their_condition(take, tmp_path):
    folder = tmp_path / "study"
    assert (
        command("study", "build", take, "-o", folder, "--seconds", 2, "--condition", "paper=origin-paper").exit_code
        == 0
    )
    design = load_design(folder)
    assert design.conditions == ("shapley", "speed", "random", "paper") and design.per_participant == 2
    for stimulus in design.stimuli:
        signs = set()
        for condition in design.conditions:
            path = video_path(folder, stimulus, condition)
            assert condition.encode() not in path.name.encode() + path.read_bytes()
            with av.open(path) as video:
                signs.add((path.stat().st_size, path.stat().st_mtime, video.duration, str(video.metadata)))
                frames = [frame.to_ndarray(format="yuv420p")[-135:] for frame in video.decode(video=0)]
            assert len(frames) == 60 and all((redness > 190).sum() > 30 for redness in frames)
        assert len(signs) == 1
    before = (folder / "study.json").read_bytes()
    assert "holds a study" in command("study", "build", take, "-o", folder).output
    assert (folder / "study.json").read_bytes() == before


def test_each_second_shows_its_condition(take):
    speed, shapley, origin = (
        carried("origin", port, read_motion(take)) for port in ("speed.values", "shapley.origins", "filter.origins")
    )
    found = clips(take, again=Plan.open("origin"))
    red = {name: np.concatenate([clip.red[name] for clip in found]) for name in found[0].red}
    for name, block in (("speed", speed), ("shapley", shapley)):
        means = np.nanmean(block.values[:200].reshape(4, 50, 20), axis=1)
        np.testing.assert_allclose(means[range(4), red[name]], means.max(axis=1))
    assert red["again"].tolist() == [np.bincount(s[s >= 0]).argmax() for s in origin.origin[:200].reshape(4, 50)]
    assert found[1].red_by_frame("speed").tolist() == np.repeat(red["speed"][2:], 50).tolist()
    draws = [[clip.red["random"].tolist() for clip in clips(take, seed)] for seed in (0, 0, 1)]
    assert draws[0] == draws[1] != draws[2]


def test_stillness_and_gaps_are_skipped(tmp_path):
    positions = dance(50)[:500]
    positions[:170] = positions[170]
    positions[305:345, 8] = np.nan
    path = write_motion_table(tmp_path / "take.csv", motion(positions, 50))
    assert [clip.id for clip in clips(path)] == ["take@3s", "take@7s"]


def test_a_failure_leaves_nothing(take, tmp_path, monkeypatch):
    def fail(_folder):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(build, "write_default_texts", fail)
    assert "No space" in command("study", "build", take, "-o", tmp_path / "s", "--seconds", 2, "--stimuli", 1).output
    assert list(tmp_path.iterdir()) == [take]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--condition=origin", "NAME=PATCH"),
        ("--condition=Speed=origin", "called 'speed' already"),
        ("--condition=x=clean", "none of its nodes gives origins"),
        ("--seconds=30", "no stretch of 30 s"),
    ],
)
def test_bad_options_are_explained(take, tmp_path, option, message):
    done = command("study", "build", take, "-o", tmp_path / "study", option)
    assert done.exit_code == 1 and message in done.output and list(tmp_path.iterdir()) == [take]


@pytest.mark.parametrize(
    "change",
    [{"version": 2}, {"conditions": ["a", "c"]}, {"stimuli": [{"id": "x", "videos": {"a": "../a.mp4", "b": "b.mp4"}}]}],
)
def test_an_unsound_design_is_refused(tmp_path, change):
    sound = {
        "conditions": ["a", "b"],
        "secret": "0" * 32,
        "stimuli": [{"id": "x", "videos": {"a": "a.mp4", "b": "b.mp4"}}],
    }
    (tmp_path / "study.json").write_text(json.dumps(sound))
    assert load_design(tmp_path).triplets == 10
    (tmp_path / "study.json").write_text(json.dumps(sound | change))
    with pytest.raises(KinepatchError, match="is not a study that"):
        load_design(tmp_path)


def test_an_upper_body_gives_stimuli_whose_red_joints_are_all_seen(tmp_path):
    positions = dance(50)[:210].copy()
    legs = [joint for joint, name in enumerate(JOINTS) if REGION_OF[name].endswith("leg")]
    positions[:, legs] = np.nan
    found = clips(write_motion_table(tmp_path / "upper.csv", motion(positions, 50)))
    assert found and not np.isin([list(clip.red.values()) for clip in found], legs).any()
