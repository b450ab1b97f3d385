"""What a file leaves open is read rightly, reported as a guess, or refused."""

import itertools
import json
import warnings
from typing import get_args, get_type_hints

import numpy as np
import pytest
import recordings as made
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

import kinepatch as kp
from kinepatch.nodes.body.puppet import FORWARD, INDEX, OUTWARD, minimum_jerk, on_floor, pose, with_noise
from kinepatch.nodes.body.rigs import find_bodies
from kinepatch.nodes.body.skeleton import JOINTS
from kinepatch.nodes.body.synthetic import dance
from kinepatch.nodes.formats import joint_orders, sampling
from kinepatch.nodes.formats.joint_orders import KINECT_V1, MSR_ACTION, ORDERS, UTD_MHAD
from kinepatch.nodes.formats.numpy_file import from_arrays
from kinepatch.nodes.formats.opening import Choices, OpenTake
from kinepatch.nodes.formats.readers import open_take
from kinepatch.nodes.formats.source import FileSource
from kinepatch.nodes.ports import Motion
from kinepatch.runtime.blocks import Recording
from kinepatch.runtime.errors import KinepatchError
from support import DATA, command, motion, needs_data, write_motion_table

DANCE = dance()[::4]
TURNS = Rotation.create_group("O").as_matrix().round()
"""The 24 ways to turn one set of axes into another."""


def opened(source, names=JOINTS, rate=25, **choices):
    """The recording, and each performer's movement, from a file or an array."""
    if isinstance(source, np.ndarray):
        arrays = {"points": source.copy(), "names": names, "rate": rate}
        raw = from_arrays({key: np.array(value) for key, value in arrays.items() if value is not None})
    else:
        raw = open_take(source)
    recording, streams = Recording("take"), {}
    for block in OpenTake(recording, raw, Choices(**choices)).blocks(37):
        streams.setdefault(block.header.performer, []).append(block)
    return recording, *map(Motion.join, streams.values())


def performer(posture, rng, frames=60):
    """Someone who moves random joints, standing, lying, or rising at a random time. Y is up, and the floor at 0."""
    time, angles = np.linspace(0, 1, frames), np.zeros((20, 3, frames))
    for side in ("left", "right"):
        swings = {"shoulder": 60, "elbow": 80, "hip": 25 * (rng.random() < 0.5), "knee": -30 * (rng.random() < 0.5)}
        for joint, degrees in swings.items():
            wave = (1 + np.sin(rng.uniform(2, 15) * time + rng.uniform(0, 7))) / 2
            angles[INDEX[f"{side}_{joint}"], FORWARD] = rng.random() * degrees * wave
        angles[INDEX[f"{side}_shoulder"], OUTWARD] = rng.uniform(5, 50)
    risen = {"stands": 1, "lies": 0, "gets up": minimum_jerk((time - rng.uniform(0.1, 0.8)) / 0.15)}[posture]
    tilt = rng.choice([-90, 90]) * (1 - risen) * np.ones(frames)
    heading = rng.choice([rng.uniform(0, 360), 90 * rng.integers(4)]) + rng.choice([0, 90]) * time * risen
    turns = Rotation.from_euler("xy", np.column_stack([tilt, heading]), degrees=True).as_matrix()
    return with_noise(on_floor(np.einsum("fab,fjb->fja", turns, pose(angles))), 0.002, 0)


def in_order(order, joints):
    members = find_bodies(order.names)[0].members
    return joints[:, np.argsort([members[joint][0] for joint in JOINTS])]


def outcome(posture, seed):
    """Whether a turned, lifted, rescaled and reordered performer is read rightly, unsurely or not at all."""
    rng = np.random.default_rng(seed)
    truth = performer(posture, rng) * rng.uniform(0.8, 1.15)
    turn = TURNS[rng.integers(len(TURNS))] * [rng.choice([1, 1, 1, -1]), 1, 1]
    moved = truth + np.array([rng.uniform(-4, 4), rng.choice([0, rng.uniform(-2, 2)]), rng.uniform(-4, 4)])
    # Within a child's and a giant's size, no body tells an odd scale from a known unit.
    metres = rng.choice([1, 0.01, 0.001, 0.0254, 0.1, 0.0035, 4])
    stored, names = moved @ turn.T / metres, None
    match rng.integers(4):
        case 0:
            shuffle = rng.permutation(20)
            stored, names = stored[:, shuffle], np.array(JOINTS)[shuffle]
        case 1 | 2:
            stored = in_order(rng.choice([KINECT_V1, MSR_ACTION, UTD_MHAD]), stored)
        case 3:
            stored = stored[:, rng.permutation(20)]
    try:
        recording, take = opened(stored, names, keep_rest_pose=True)
    except KinepatchError:
        return "refused"
    if not recording.facts.skeleton:
        return "refused"
    unsure = {key for key, each in recording.settled.items() if each.basis in ("unsure", "default")}
    if unsure & {"depth", "joint_order"}:
        return "unsure"
    joints = find_bodies(take.names)[0].joints(take.positions)
    scale = recording.facts.metres_per_unit / metres
    apart = [np.linalg.norm(body[:, :, None] - body[:, None], axis=3) for body in (joints / scale, truth)]
    volumes = [np.linalg.det(body[0, [0, 12, 18]] - body[0, 3]) for body in (joints, truth)]
    right = {
        "unit": np.isclose(scale, 1),
        "joint_order": np.allclose(*apart),
        "up": np.allclose(joints[..., 1] / scale, moved[..., 1]),
        "mirror": volumes[0] * volumes[1] > 0,
    }
    wrong = {key for key, sound in right.items() if not sound} - unsure
    # To lie with the soles at the zero of an axis is, in every number, to stand on a floor.
    if posture == "lies" and -0.03 <= np.median(joints[..., 1].min(axis=1)) <= 0.15:
        wrong -= {"up"}
    assert not wrong, (posture, seed, wrong)
    return "unsure" if unsure - {"unit", "mirror"} else "right"


@pytest.mark.parametrize(("posture", "least_right"), [("stands", 40), ("lies", 1), ("gets up", 30)])
def test_a_performer_is_never_quietly_misread(posture, least_right):
    assert [outcome(posture, seed) for seed in range(120)].count("right") >= least_right


def test_an_ordinary_take_has_no_guess_and_a_setting_is_declared():
    recording, take = opened(DANCE[..., [0, 2, 1]] * [1000, -1000, 1000], unit="mm")
    bases = {key: each.basis for key, each in recording.settled.items()}
    assert bases == {"unit": "declared", "up": "inferred", "mirror": "inferred", "rate": "declared"}
    assert_allclose(take.positions, DANCE)


@pytest.mark.parametrize("half", [("hip", "knee", "ankle", "foot"), ("head", "shoulder", "elbow", "wrist", "hip")])
def test_half_a_body_shows_its_unit_and_up_axis(half):
    kept = [place for place, joint in enumerate(JOINTS) if any(word in joint for word in half)]
    _, take = opened(DANCE[:, kept][..., [0, 2, 1]] * [100, -100, 100], np.array(JOINTS)[kept])
    assert_allclose(take.positions, DANCE[:, kept])


def test_a_riser_is_no_reason_to_lie_down_and_a_low_floor_none_to_stand_up(tmp_path):
    riser = DANCE[:40] + np.array([0, 0.2, 0.05])
    assert_allclose(opened(riser)[1].positions, riser)
    lying = DANCE[:10, :, [0, 2, 1]] * [1, 1, -1] + [0, -0.9, 3]
    command(
        "convert", write_motion_table(tmp_path / "a.csv", motion(lying)), tmp_path / "a.trc", "--set", "source.up=y"
    )
    recording, take = opened(tmp_path / "a.trc")
    assert_allclose(take.positions, lying, atol=1e-5)
    assert "stands with -z up" in recording.guesses[0] and "--set source.up=" in recording.guesses[0]


def test_a_walker_on_a_slope_is_not_quietly_laid_on_its_side():
    sloping = DANCE[:1] + np.linspace([2, 1, 0], [2, 1.5, 6], 100)[:, None]
    recording, _ = opened(sloping[..., [1, 0, 2]] * [1, 1, -1])
    assert recording.facts.up == "x" or "stands with x up" in recording.guesses[0]


def test_a_body_that_lies_on_the_formats_own_floor_stays_there():
    raw = from_arrays({"points": DANCE[:10] + np.array([0, 2, 0.08]), "names": np.array(JOINTS)})
    raw.up = "z"
    assert OpenTake(Recording("supine"), raw, Choices()).recording.facts.up == "z"


@pytest.mark.parametrize("suffix", ["csv", "trc", "c3d"])
def test_the_end_of_a_long_take_counts_as_much_as_its_start(tmp_path, monkeypatch, suffix):
    lying = np.tile(DANCE[:1, :, [0, 2, 1]] * [1, 1, -1] + [0, 0.3, 0], (600, 1, 1))
    whole = np.concatenate([lying, dance()[:1400] + np.array([0, 0.3, 0])])[..., [0, 2, 1]] * [1, -1, 1]
    table, path = write_motion_table(tmp_path / "z.csv", motion(whole)), tmp_path / f"a.{suffix}"
    command("convert", table, path, "--set", "source.up=y")
    monkeypatch.setattr(sampling, "_HELD_BYTES", 1)
    monkeypatch.setattr("kinepatch.nodes.formats.text.BLOCK_BYTES", 1 << 16)
    monkeypatch.setattr("kinepatch.nodes.formats.c3d_file.CHUNK_BYTES", 1 << 16)
    recording, take = opened(path)
    assert (recording.facts.up, recording.guesses, len(take)) == ("z", [], 2000)


@needs_data
@pytest.mark.parametrize(
    "name",
    [
        "cmu-dance/05_02.bvh",
        "cmu-dance/05_13.amc",
        "kinect-walks/Person001/1.txt",
        "qualities/trial5.tsv",
        "formats/kinect/v2_decimal_comma.txt",
        "formats/freemocap/freemocap_squat.csv",
        "formats/motive_csv/v1.23_rigidbodies.csv",
        "formats/vicon_csv/nexus1_static_trajectories.csv",
    ],
)
def test_skimmed_frames_are_frames_of_the_take_from_start_to_end(name):
    take, _, positions = made.load(DATA / name)
    places = {frame.tobytes(): place for place, frame in enumerate(np.nan_to_num(positions))}
    found = [places[frame.tobytes()] for _, frames in take.skim for frame in np.nan_to_num(frames)]
    assert min(found) < 0.1 * len(positions) and max(found) > 0.9 * len(positions)


@needs_data
def test_real_bodies_leave_nothing_unsure_but_a_pictures_size():
    folders = ("cmu-dance", "formats", "kinect-twins", "qualities")
    unsure = set()
    for recording in FileSource().recordings([DATA / folder for folder in folders]):
        try:
            FileSource().open(recording)
        except KinepatchError:
            continue
        if recording.facts.skeleton:
            unsure |= {(recording.facts.format, k) for k, each in recording.settled.items() if each.basis == "unsure"}
    assert unsure == {("openpose", "unit")}


@pytest.mark.parametrize(
    ("title", "ticks"),
    [
        *itertools.product(["seconds", "t", "T [s]", "timestamp", "Time (sec)", "elapsed_time", "time", "ts"], [1]),
        *itertools.product(["ms", "time_ms", "Time (ms)", "millis", "timestamp", "t", "time", "timeMs"], [1e3]),
        ("time_us", 1e6),
    ],
)
@pytest.mark.parametrize("points", [2, 20])
def test_a_column_of_times_gives_the_rate(tmp_path, title, ticks, points):
    header = ",".join([title, *(f"{name}_{axis}" for name in JOINTS[:points] for axis in "xyz")])
    rows = np.column_stack([np.arange(50) / 120 * ticks, DANCE[:50, :points].reshape(50, -1)])
    np.savetxt(tmp_path / "a.csv", rows, delimiter=",", header=header, comments="")
    recording, take = opened(tmp_path / "a.csv")
    assert (take.header.rate, recording.settled["rate"].basis) == (120, "declared")
    assert_allclose(take.times, np.arange(50) / 120)


@pytest.mark.parametrize(
    ("times", "cause"), [(np.arange(200.0), "frame numbers"), (np.r_[0:12:0.01, 12:36:0.02], "another pace")]
)
def test_an_odd_clock_is_unsure(tmp_path, times, cause):
    take = motion(np.resize(DANCE, (len(times), 20, 3)))
    take.times = times
    (guess,) = opened(write_motion_table(tmp_path / "a.csv", take))[0].guesses
    assert cause in guess and not opened(tmp_path / "a.csv", rate=50)[0].guesses[1:]


def test_a_damaged_first_time_is_refused_and_not_replaced_by_a_default(tmp_path):
    assert "line 2 has no time" in made.refusal(tmp_path / "a.csv", "seconds,a_x,a_y,a_z\n,1,2,3\n0.01,1,2,3\n")


def test_a_default_rate_is_shown_by_info_and_in_python(tmp_path):
    np.save(path := tmp_path / "a.npy", DANCE)
    found = json.loads(command("info", path, "--json").stdout)
    assert found["settled"]["rate"] == {"value": "30 Hz", "basis": "default"} and "rate" in found["assumed"]
    assert "GUESSED    Its frame rate is taken as 30 Hz" in command("info", path).stdout
    patch = kp.Patcher().add("source", "source")
    with pytest.warns(UserWarning, match="a: Its frame rate is taken as 30 Hz"):
        assert patch.run(path).guesses == {"a": found["guesses"]}
    with pytest.warns(UserWarning, match="30 Hz"):
        kp.load("clean").write(path, folder=tmp_path / "results")
    with warnings.catch_warnings(action="error"):
        assert patch.set("source", rate=25).run(path).guesses == {"a": []}


@pytest.mark.parametrize("y", [250, -250])
def test_a_table_with_no_depth_is_a_standing_picture(y):
    recording, take = opened(DANCE * [250, y, 0] + [900, 500, 0])
    assert np.ptp(take.positions[..., 2]) == 0 and take.positions[0, 0, 1] > take.positions[0, 16, 1] + 1
    assert "flat picture" in recording.guesses[0] and len(recording.guesses) == 1
    recording, child = opened(DANCE * [250, y, 0] + [900, 500, 0], height=0.875)
    assert not recording.guesses
    assert_allclose(child.positions, take.positions / 2)


@pytest.mark.parametrize("width", [1, 1000])
def test_a_score_is_no_depth_and_a_small_depth_no_score(width):
    solid = DANCE * [0.2, -0.2, 0.2] + 0.5
    scored = solid * width
    scored[..., 2] = np.random.default_rng(0).uniform(0.8, 1, solid.shape[:2])
    assert not opened(scored)[1].positions[..., 2].any()
    assert opened(scored, depth="yes")[1].positions[..., 2].any() and opened(solid)[1].positions[..., 2].any()


@pytest.mark.parametrize("people", [2, 3])
def test_people_in_turns_are_parted(people):
    each = [np.roll(DANCE, 50 * turn, axis=0)[110:200] + np.array([1.5 * turn, 0, 0]) for turn in range(people)]
    rows = np.stack(each, axis=1).reshape(-1, 20, 3)
    _, *takes = opened(rows, rate=None)
    assert_allclose([take.positions for take in takes], each)
    assert_allclose([take.times for take in takes], [np.arange(90) / 30] * people)
    with pytest.raises(KinepatchError, match=f"source.people={people} or --set source.people=1"):
        opened(np.delete(rows, 40, axis=0))
    assert len(opened(rows, people=1)) == 2


@pytest.mark.parametrize("steps", [1, 4, 12])
def test_a_blend_out_of_a_t_pose_is_no_movement(steps):
    angles = np.zeros((20, 3, 1))
    angles[[INDEX["left_shoulder"], INDEX["right_shoulder"]], OUTWARD] = 90
    take = dance()[:100]
    share = np.linspace(1, 0, steps + 1)[:-1, None, None]
    take[:steps] += share * (on_floor(pose(angles)) - take[:steps])
    lost = np.isnan(opened(take, rate=100)[1].positions).any(axis=(1, 2))
    assert_array_equal(np.flatnonzero(lost), np.arange(steps))


def test_a_marker_in_two_columns_is_one_unless_both_are_seen():
    split = DANCE[:, [*range(20), 8]]
    split[20:, 8] = split[:20, 20] = np.nan
    assert_allclose(opened(split, [*JOINTS, "left_wrist_2"])[1].positions[:, :20], DANCE)
    split[:10, 20] = DANCE[:10, 9]
    assert np.isnan(opened(split, [*JOINTS, "left_wrist_2"])[1].positions[20:, 8]).all()


def test_the_trunk_tells_utd_mhad_from_kinect():
    recording, take = opened(in_order(UTD_MHAD, DANCE), None)
    assert take.names[:4] == ("head", "shoulder_center", "spine", "hip_center") and not recording.guesses


def test_two_orders_that_fit_are_refused_by_name(monkeypatch):
    monkeypatch.setattr("kinepatch.nodes.formats.settling.CLOSE_FIT", 100)
    monkeypatch.setattr(joint_orders, "_LOOSE_FIT", 100)
    with pytest.raises(KinepatchError, match=r"joint_order=kinect_v1 or .*joint_order=utd_mhad"):
        opened(in_order(KINECT_V1, DANCE), None)
    assert opened(in_order(KINECT_V1, DANCE), None, joint_order="kinect_v1")[1].names == KINECT_V1.names


@pytest.mark.parametrize("order", ORDERS[:-1], ids=lambda order: order.title)
def test_bare_arrays_are_named_by_their_bones(order):
    assert opened(made.standing(order.names), None)[1].names == order.names
    noise = np.random.default_rng(0).normal(size=(30, len(order.names), 3))
    assert opened(noise, None)[0].facts.skeleton is None


@pytest.mark.parametrize("kind", get_args(get_type_hints(FileSource)["synthetic"]))
def test_no_synthetic_performer_needs_a_guess(kind):
    results = kp.Patcher().add("source", "source", synthetic=kind).run()
    assert results.guesses and not any(results.guesses.values())


def test_every_order_can_be_chosen():
    assert set(get_args(get_type_hints(FileSource)["joint_order"])) == {"auto", "none", *(o.key for o in ORDERS)}
