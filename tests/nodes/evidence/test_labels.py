"""Label files as people and ELAN write them."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from kinepatch.nodes.body.skeleton import BODY20, JOINTS
from kinepatch.nodes.body.synthetic import dance
from kinepatch.nodes.evidence.labels import Label, in_order
from kinepatch.nodes.evidence.labels_file import labels_bytes, read_labels
from kinepatch.nodes.formats.folders import find_recordings
from kinepatch.runtime.engine.playback import arrivals, capture, list_recordings
from kinepatch.runtime.errors import KinepatchError
from kinepatch.runtime.patch import Port
from kinepatch.runtime.plan import Plan
from kinepatch.runtime.runs.batch import Batch
from support import chain, motion, write_motion_table

WANTED = (Label(1.5, 2.25, ("left_elbow",)), Label(61.0, 62.5, ("right_hip", "right_knee")))
FILES = {
    "plain.csv": "start,end,joint\n1.5,2.25,left_elbow\n61,62.5,right_hip+right_knee\n",
    "typed.csv": "Solo\r\nJoint;Start (s);End\r\nRight Knee - right hip;1:01;62,5\r\n\r\n LeftElbow ;1,5;2,25 s\r\n",
    "two.csv": "start,end,joint,bone\n1.5,2.25,left-elbow,\n61,62.5,,right-hip-right-knee\n",
    "formats.txt": "lead\tA\t00:00:01.500\t1.5\t00:00:02.250\t2.25\t00:00:00.750\t0.75\tleft elbow\n"
    "lead\tA\t00:01:01.000\t61.0\t00:01:02.500\t62.5\t00:00:01.500\t1.5\tright_hip/right_knee\n"
    'words\t\t00:00:01.000\t1.0\t00:00:02.000\t2.0\t00:00:01.000\t1.0\t"Go\n',
    "msec.txt": '"#file:///solo.mp4 -- offset: 0, duration: 00:01:05.000 / 65.000 / 65000, ms per sample: 40.0"\n\n'
    "lead\t07\t1500\t2250\t750\tleft_elbow\nlead\t07\t61000\t62500\t1500\tright_hip+right_knee\n",
    "columns.txt": "Begin Time - ss.msec\tBegin Time - PAL\tEnd Time - ss.msec\tEnd Time - PAL\twords\tlead\n"
    "1.5\t00:00:01:12\t2.25\t00:00:02:06\tGo\tleft_elbow\n61.0\t00:01:01:00\t62.5\t00:01:02:12\t\tright_hip+right_knee\n",
    "commas.csv": '"Begin Time - msec","Duration - msec","lead"\n1500,750,"left_elbow"\n'
    '61000,1500,"right_hip, right_knee"',
}


def read(folder, name, text, **options):
    (folder / name).write_bytes(text.encode())
    return read_labels(folder / name, BODY20, **options)


@pytest.mark.parametrize("name", FILES)
def test_every_layout_gives_the_same_labels_and_is_no_recording(name, tmp_path):
    assert read(tmp_path, f"solo.labels.{name}", FILES[name]) == WANTED
    take = write_motion_table(tmp_path / "solo.csv", motion(dance()[:5]))
    assert [each.path for each in find_recordings([tmp_path])] == [take]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("1,2,left_elbo", "Did you mean 'left_elbow'"),
        ("1,2,spine+hip centr", "Did you mean 'hip_center'"),
        ("1,2,head+left_foot", "no bone joins"),
        ("1,3,head\n2,4,spine", "head from 1 to 3 s and spine from 2 to 4 s overlap"),
        ("2,1,head", "must end after"),
        ("nan,1,head", "not a time"),
        ("1,5,2,5,head", "more cells"),
        ("1,2,", "name one joint"),
    ],
)
def test_bad_labels_are_refused_with_the_cause(rows, cause, tmp_path):
    with pytest.raises(KinepatchError, match=cause):
        read(tmp_path, "a.csv", "start,end,joint\n" + rows)


def test_two_labellers_tiers_need_a_choice(tmp_path):
    text = "one\t\t1.0\t2.0\thead\ntwo\t\t1.0\t2.0\tspine\n"
    with pytest.raises(KinepatchError, match="one, two"):
        read(tmp_path, "a.txt", text)
    assert read(tmp_path, "a.txt", text, tier="Two") == (Label(1, 2, ("spine",)),)


def test_the_computed_origin_is_not_taken_for_labels(tmp_path):
    computed = "computed origin\t\t1.0\t2.0\thead\n"
    assert read(tmp_path, "a.txt", computed + "labels\t\t1.0\t2.0\tspine\n") == (Label(1, 2, ("spine",)),)
    with pytest.raises(KinepatchError, match="only tier"):
        read(tmp_path, "a.txt", computed)
    assert read(tmp_path, "a.txt", computed, tier="computed origin") == (Label(1, 2, ("head",)),)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.integers(-(10**8), 10**11), unique=True, max_size=8), st.randoms())
def test_what_is_written_is_read(tmp_path_factory, micros, random):
    names = [(name,) for name in JOINTS] + [(JOINTS[a], JOINTS[b]) for a, b in BODY20.links]
    times = np.sort(micros) / 1e6
    labels = in_order(Label(a, b, random.choice(names), (("note", "a; b"),)) for a, b in pairwise(times))
    assert read(tmp_path_factory.mktemp("labels"), "a.csv", labels_bytes(labels).decode()) == labels


@pytest.fixture
def late_take(tmp_path):
    block = motion(dance()[:400])
    block.times += 100
    return write_motion_table(tmp_path / "late.csv", block)


def test_elan_counts_from_the_first_frame_even_behind_a_trim(late_take):
    late_take.with_suffix(".labels.txt").write_text("lead\t\t2.0\t2.5\thead\n")
    wires = "s.motion -> t.motion", "t.motion -> l.motion"
    plan = chain(*wires, s="source", t=("trim", {"start_time": 101}), l="read_labels")
    port, takes = Port("l", "labels"), list_recordings(plan, [late_take])
    labels = capture(plan, [port], arrivals(plan, takes, 64))[port][""]
    assert labels.times[labels.stretch == 0][[0, -1]] == pytest.approx([102, 102.49])
    assert takes[0].files[-1].name == "late.labels.txt"


def test_another_library_reads_the_segments_for_elan(late_take, tmp_path):
    pympi = pytest.importorskip("pympi")
    wires = "s.motion -> v.motion", "v.values -> f.values", "f.origins -> a.origins", "f.origins -> b.origins"
    plan = chain(
        *wires,
        s="source",
        v="speed",
        f=("frame_filter", {"window": 0.1}),
        a="origin_segments",
        b=("origin_segments", {"suffix": ".eaf"}),
    )
    Batch(plan, tmp_path / "out").run([late_take])
    table = pd.read_csv(tmp_path / "out/late.segments.csv")
    wanted = [(round(1000 * (a - 100)), round(1000 * (b - 100)), joint) for joint, a, b, *_ in table.values]
    assert len(wanted) > 1
    assert sorted(pympi.Eaf(str(tmp_path / "out/late.eaf")).get_annotation_data_for_tier("computed origin")) == wanted


def test_origin_score_exports_the_labels_in_the_time_of_the_editors_video(late_take, tmp_path):
    pympi = pytest.importorskip("pympi")
    late_take.with_suffix(".labels.csv").write_text("start,end,joint\n101,102,head\n")
    (tmp_path / "late.mp4").touch()
    for offset, start in ((-98, 3000), (-97.5, 3500)):
        patch = replace(Plan.open("origin-score").patch, editor={"video_offsets": {"late": offset}})
        Batch(Plan(patch), tmp_path / "out").run([late_take])
        document = pympi.Eaf(str(tmp_path / "out/late.origin.eaf"))
        assert document.get_annotation_data_for_tier("labels") == [(start, start + 1000, "head")]
        assert document.media_descriptors[0]["RELATIVE_MEDIA_URL"] == "../late.mp4"
