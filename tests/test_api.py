import numpy as np
import pandas as pd
import pytest

import kinepatch as kp
from kinepatch.nodes.body.synthetic import dance
from support import command, motion, write_motion_table

POSES = dance()[:400]


def test_a_file_an_array_and_pushed_frames_give_what_the_command_writes(tmp_path):
    take, patch = write_motion_table(tmp_path / "a.csv", motion(POSES)), kp.load("origin")
    command("run", "origin", take, "-o", tmp_path)
    written = pd.read_csv(tmp_path / "a.origin.csv", index_col="time")
    for results in (patch.run(take), patch.run(1000 * POSES, rate=100)):
        assert results["filter.origins"].to_pandas().origin.fillna("").tolist() == written.origin.fillna("").tolist()
        assert np.allclose(results["shapley.origins"], written.iloc[:, 1:])
        assert np.allclose(results["shapley.origins"].times, written.index)
    stream = patch.stream(100)
    answers = [*map(stream.push, POSES), stream.finish()]
    pushed = np.concatenate([answer["shapley.origins"] for answer in answers if "shapley.origins" in answer])
    assert np.allclose(pushed, written.iloc[:, 1:])


def test_a_built_patch_is_saved_for_the_command_line(tmp_path):
    take = write_motion_table(tmp_path / "takes/a.csv", motion(POSES))
    patch = kp.Patcher().add("a", "source", path=take).add("b", "speed", window=np.float64(0.1)).add("c", "values_csv")
    patch.wire("a.motion", "b.motion").wire("b.values", "c.values").save(tmp_path / "p.json")
    assert '"takes/a.csv"' in (tmp_path / "p.json").read_text()
    command("run", tmp_path / "p.json", "-o", tmp_path / "one")
    assert patch.write(folder=tmp_path / "two")[0].read_bytes() == (tmp_path / "one/a.values.csv").read_bytes()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: kp.load("origin").run(POSES), "rate"),
        (lambda: kp.load("origin").run(POSES[0], rate=30), "shape"),
        (lambda: kp.load("origin").set("speed", windw=1).run(), "Did you mean 'window'"),
        (lambda: kp.load("origin").run(keep=["speed.value"]), "Did you mean 'speed.values'"),
        (lambda: kp.load("origin").stream(30).push(POSES[0], np.nan), "must rise"),
        (lambda: kp.load("installation").run(), "live source"),
        (lambda: kp.load("gait-enrol").run()["lasso.graphs"], "choose one"),
    ],
)
def test_mistakes_are_explained(mistake, message):
    with pytest.raises(kp.KinepatchError, match=message):
        mistake()
