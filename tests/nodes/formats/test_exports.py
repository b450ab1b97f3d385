"""TRC, Motive, Nexus, Kinect rows and landmark tables."""

import re

import numpy as np
import pandas as pd
import pytest
import recordings as made
from recordings import KINECT_V1, NAMES, POINTS, load, refusal, standing, write

from kinepatch.nodes.formats.readers import is_recording
from support import DATA, needs_data, read_motion

pytestmark = pytest.mark.filterwarnings("error")

GAPPY = POINTS.copy()
GAPPY[4:7, 1] = GAPPY[9, 2] = np.nan
FRAMES = np.arange(30)
EXPORTS = {
    "trc": (made.trc(GAPPY), NAMES, FRAMES / 150),
    "motive": (made.motive(GAPPY), ("Zoé:Hip", "Zoé:LShin", "Zoé:LShin_marker"), FRAMES / 120),
    "nexus": (made.nexus(GAPPY), NAMES, (FRAMES + 10) / 100),
    "wide": (made.landmarks(GAPPY), NAMES, FRAMES / 30),
    "axis first": (made.landmarks(GAPPY, title="{axis}_{name}"), NAMES, FRAMES / 30),
    "tidy": (made.tidy(GAPPY), NAMES, FRAMES / 30),
}
SAVINGS = {
    "plain": lambda text: text,
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old Mac": lambda text: text.replace("\n", "\r"),
    "decimal commas": lambda text: re.sub("[,\t]", ";", text).replace(".", ","),
    "title and blank lines": lambda text: "Solo, take 2\n\n" + text.replace("\n", "\n\n"),
    "padded": lambda text: text.replace("\n", "\t\t\n" if "\t" in text else ",,\n"),
    "quoted": lambda text: re.sub(r"[^,\t\n]+", r'"\g<0>"', text),
    "capitals": str.upper,
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("export", EXPORTS)
def test_as_people_save_it(tmp_path, export, saving):
    text, names, expected = EXPORTS[export]
    take, times, positions = load(tmp_path / "a.csv", SAVINGS[saving](text))
    assert [name.lower() for name in take.names[:3]] == [name.lower() for name in names]
    assert times == pytest.approx(expected)
    assert take.rate_assumed == (take.rate == 30)
    np.testing.assert_allclose(positions[:, :3], GAPPY)


def test_trc_trusts_its_rows_over_its_header(tmp_path):
    take, times, positions = load(tmp_path / "a.trc", made.trc(frames=10**14, markers=10**14, rate=60))
    assert (take.rate, positions.shape, take.metres_per_unit) == (150, POINTS.shape, 0.001)
    assert times == pytest.approx(FRAMES / 150, abs=1e-3) and "DataRate" in take.notes[0]


def test_motive_links_bones_and_leaves_out_local_ones(tmp_path):
    assert load(tmp_path / "a.csv", made.motive())[0].links == ((0, 1),)
    take = load(tmp_path / "a.csv", made.motive(space="Local"))[0]
    assert take.names == ("Zoé:LShin",) and "local" in take.notes[0]


def test_nexus_finds_markers_below_a_long_section_and_names_the_line(tmp_path):
    text = made.nexus(device_rows=200_000)
    np.testing.assert_allclose(load(tmp_path / "a.csv", text)[2], POINTS)
    assert "line 200013 has frame 11 after 11" in refusal(tmp_path / "a.csv", text.replace("\n12,0,", "\n11,0,"))


def test_kinect_rows_in_each_layout(tmp_path):
    pose, path = standing(KINECT_V1), tmp_path / "a.txt"
    for text in (made.kinect_rows().replace(".", ","), made.kinect_rows(pose.reshape(-1, 3)).replace(" ", ",")):
        take, _, positions = load(path, text)
        assert read_motion(path).names == KINECT_V1 and take.rate_assumed and is_recording(path)
        np.testing.assert_allclose(positions, pose)
    _, times, positions = load(path, made.kinect_rows(lead=lambda i: [str(i // 2 * 2)]))
    assert times == pytest.approx(np.arange(15) / 30)
    np.testing.assert_allclose(positions, pose[::2])


def test_bare_numbers_that_are_no_body_are_refused(tmp_path):
    pose, path = standing(KINECT_V1), tmp_path / "a.txt"
    assert "fit no Kinect" in refusal(path, made.kinect_rows(np.random.default_rng(0).permutation(pose, axis=1)))
    assert not is_recording(path)
    assert "missing" in refusal(path, made.kinect_rows(np.delete(pose.reshape(-1, 3), 555, axis=0)))


def test_a_damaged_first_row_or_a_lost_column_is_not_misread(tmp_path):
    text = made.kinect_rows(lead=lambda i: [str(i)])
    assert "line 1 has 'x" in refusal(tmp_path / "a.txt", text.replace(" ", " x", 1))
    assert "no whole skeleton" in refusal(tmp_path / "a.txt", re.sub(r" \S+\n", "\n", text))


def test_a_tidy_name_in_another_case_is_the_same_point(tmp_path):
    np.testing.assert_allclose(load(tmp_path / "a.csv", made.tidy().replace("head", "HEAD ", 1))[2], POINTS)


def test_a_misspelt_tidy_name_gets_a_note(tmp_path):
    assert not any("misspelt" in note for note in load(tmp_path / "a.csv", made.tidy())[0].notes)
    take, _, _ = load(tmp_path / "a.csv", made.tidy().replace("head", "haed", 1))
    assert "'haed' in 1." in take.notes[0] and "misspelt" in take.notes[0]


def test_a_tidy_row_that_is_not_plain_keeps_its_name_and_a_short_one_is_refused(tmp_path):
    rows = "frame,joint,x,y,z\n0,a,1,2,3\n0,b,NA,2,3\n1,b,4,5,6\n1,a,−7,8,9\n"
    take, _, positions = load(tmp_path / "a.csv", rows)
    assert take.names == ("a", "b")
    np.testing.assert_array_equal(positions, [[[1, 2, 3], [np.nan] * 3], [[-7, 8, 9], [4, 5, 6]]])
    assert "line 4 has 4 values" in refusal(tmp_path / "a.csv", rows.replace("4,5", "4"))


def test_a_table_in_pixels_is_flat_and_timed_in_milliseconds(tmp_path):
    header = ",".join(["timestamp", *(f"p{n}_{part}" for n in range(8) for part in ("x", "y", "visibility"))])
    take, times, positions = load(tmp_path / "a.csv", header + "\n" + "".join(f"{t}{',3,4,1' * 8}\n" for t in (0, 40)))
    assert (take.flat, take.rate, times[1], positions[0, 0].tolist()) == (True, 25, 0.04, [3, -4, 0])


def test_a_tidy_table_of_two_people_is_refused(tmp_path):
    assert "'head' twice" in refusal(tmp_path / "a.csv", made.tidy() + "0,,mediapipe_body,head,1,2,3\n")
    assert not is_recording(write(tmp_path / "b.csv", "time,x,y\n0,1,2\n1,2,3\n"))


@needs_data
@pytest.mark.parametrize(
    ("name", "point", "column", "options"),
    [
        ("trc/cortex_walk.trc", "L.ASIS", 5, {"sep": "\t", "skiprows": 6}),
        ("trc/pose2sim_balancing.trc", "LWrist", 62, {"sep": "\t", "skiprows": 5}),
        ("motive_csv/v1.25_gaga_skeleton.csv", "763:Hip", 6, {"skiprows": 8}),
        ("motive_csv/v1.23_rigidbodies.csv", "device03", 14, {"skiprows": 7}),
        ("vicon_csv/nexus1_static_trajectories.csv", "RFHD", 4, {"skiprows": 11}),
        ("kinect/v2_decimal_comma.txt", "spine_shoulder", 60, {"sep": " ", "decimal": ","}),
        ("freemocap/freemocap_squat.csv", "body_left_eye", 6, {"skiprows": 1}),
    ],
)
def test_real_files_match_pandas(name, point, column, options):
    positions, names = load(path := DATA / "formats" / name)[2], read_motion(path).names
    expected = pd.read_csv(DATA / "formats" / name, header=None, **options).iloc[:, column : column + 3]
    np.testing.assert_allclose(positions[:, names.index(point)], expected)


@needs_data
def test_real_kinect_files_have_their_heads_up_and_short_bones():
    for path in (DATA / "formats" / "kinect").iterdir():
        take = read_motion(path)
        positions, (parents, children) = take.positions, take.header.layout.link_array.T
        bones = np.median(np.linalg.norm(positions[:, parents] - positions[:, children], axis=2), axis=0)
        head, foot = (positions[0, take.names.index(joint)] for joint in ("head", "foot_left"))
        assert bones.max() < 0.4 * np.linalg.norm(head - foot), path
    assert "only model outputs" in refusal(DATA / "formats" / "vicon_csv" / "nexus2_model_outputs.csv")
