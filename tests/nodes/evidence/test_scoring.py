"""Scoring an origin against labels."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from kinepatch.nodes.body.synthetic import dance
from kinepatch.nodes.evidence.scoring import allowing_for_unseen, estimates
from support import command, motion, write_motion_table


def test_the_interval_is_near_students_and_ignores_repeats_within_a_unit():
    scores = np.random.default_rng(1).normal(size=(15, 1))
    found = estimates(scores, np.arange(15), 0)[0]
    assert found[1:] == pytest.approx(stats.ttest_1samp(scores[:, 0], 0).confidence_interval(), abs=0.04)
    assert estimates(scores.repeat(50, axis=0), np.arange(15).repeat(50), 0)[0] == pytest.approx(found)
    assert np.isnan(estimates(scores, np.zeros(15, int), 0)[0].low)


@pytest.mark.parametrize("count", [2, 6, 25])
@pytest.mark.parametrize("score", [0, 1])
def test_equal_scores_give_the_exact_binomial_interval(count, score):
    found = allowing_for_unseen(estimates(np.full((count, 1), float(score)), np.arange(count), 0)[0], count, 0)
    assert found[1:] == pytest.approx(tuple(stats.binomtest(score * count, count).proportion_ci()))


def scored(folder, positions, rows):
    take = write_motion_table(folder / "takes/solo.csv", motion(positions))
    take.with_suffix(".labels.csv").write_text("start,end,joint\n" + rows)
    command("run", "origin-score", take.parent, "--output", folder)
    return json.loads((folder / "score.json").read_text()), (folder / "score.html").read_text("utf-8")


@pytest.mark.parametrize("lost", [slice(None), 0])
def test_a_label_in_a_tracking_gap_counts_for_no_answer(lost, tmp_path):
    positions, rows = dance()[:700], "0.5,1.5,right_shoulder\n5.5,6.5,spine\n"
    positions[250:450, lost] = np.nan
    wanted, _ = scored(tmp_path / "without", positions, rows)
    found, page = scored(tmp_path / "with", positions, rows + "3,4,head\n")
    assert found == wanted
    assert "mostly in a tracking gap: head from 3 to 4 s." in page


def test_the_frames_in_a_gap_are_no_misses(tmp_path):
    positions = dance()[:400]
    whole, _ = scored(tmp_path / "whole", positions, "0.6,1.6,right_shoulder\n")
    positions[140:300] = np.nan
    found, page = scored(tmp_path / "gap", positions, "0.6,1.6,right_shoulder\n")
    assert found["answered"] == pytest.approx(whole["answered"], abs=0.03)
    assert "scored without their frames in a tracking gap" in page


def test_two_labels_give_no_verdict_and_the_page_names_what_it_lacks(tmp_path):
    write_motion_table(tmp_path / "takes/bad.csv", motion(dance()[:50]))
    (tmp_path / "takes/bad.labels.csv").write_text("start,end,joint\n0,1,tail\n")
    _, page = scored(tmp_path, dance()[:400], "1,2,left_foot\n2,3,left_foot\n90,91,head\n")
    opening = page.partition("</header>")[0]
    assert "0% (0% to 85%)" in opening
    assert "too few labels to tell it from chance, the best constant answer and the fastest joint" in opening
    assert "behind" not in page
    assert all(text in opening for text in ("1 that failed", "tail", "cover no frame: head from 90 to 91 s"))


def test_the_score_is_what_the_origin_table_gives(tmp_path):
    for name in ("solo", "unlabelled"):
        take = write_motion_table(tmp_path / f"takes/{name}.csv", motion(dance()[:500]))
    labels = [(0.1, 2, "right_shoulder"), (2, 3, "right_shoulder+right_elbow"), (3, 4.5, "right_wrist")]
    pd.DataFrame(labels, columns=["start", "end", "joint"]).to_csv(take.with_name("solo.labels.csv"), index=False)
    said = command("run", "origin-score", take.parent, "--output", tmp_path).output
    command("run", "origin", take, "--output", tmp_path / "o")
    table, score = pd.read_csv(tmp_path / "o/unlabelled.origin.csv"), json.loads((tmp_path / "score.json").read_text())
    hits = [table.origin[table.time.between(a, b, "left")].isin(name.split("+")).mean() for a, b, name in labels]
    found = {key: each["value"] for key, each in score["agreement"].items()}
    assert [found["origin"], found["chance"], found["best_constant"]] == pytest.approx([np.mean(hits), 4 / 60, 2 / 3])
    assert (score["labels"], list(score["recordings"])) == ("files", ["solo"])
    assert "no labels" in said
    assert "synthetic" not in said


@pytest.mark.parametrize(("patch", "name"), [("origin-score", "score"), ("origin-learn", "learned")])
def test_the_synthetic_dancer_is_called_synthetic(patch, name, tmp_path):
    said = command("run", patch, "--output", tmp_path).output
    record = (tmp_path / f"{name}.json").read_text()
    for text in (" ".join(said.split()), record, (tmp_path / f"{name}.html").read_text(encoding="utf-8")):
        assert "no evidence about perception" in text
    assert all(json.loads(record)["lead_over"][key]["low"] > 0 for key in ("chance", "best_constant", "fastest_joint"))


def test_the_classifier_cannot_learn_from_the_recording_that_tests_it(tmp_path):
    for name, joints in {"a": ("head", "spine"), "b": ("spine", "head")}.items():
        take = write_motion_table(tmp_path / f"takes/{name}.csv", motion(dance()[:400]))
        rows = "".join(f"{t},{t + 0.2},{joints[t > 2]}\n" for t in (1, 1.3, 1.6, 3.1, 3.35))
        take.with_suffix(".labels.csv").write_text("start,end,joint\n" + rows)
    command("run", "origin-learn", take.parent, "--output", tmp_path)
    assert json.loads((tmp_path / "learned.json").read_text())["agreement"]["classifier"]["value"] == 0
    assert "two or more labelled recordings" in command("run", "origin-learn", take, "--output", tmp_path).output
