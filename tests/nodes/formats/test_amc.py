import numpy as np
import pytest
from numpy.testing import assert_allclose
from recordings import AMC, ASF, load, refusal, write

from kinepatch.nodes.formats import text
from support import DATA, needs_data

# The shin's own y axis is the world's -x, so its turn in the third frame swings it forward.
POSES = [
    [[0, 0, 0], [2, 0, 0], [2, -3, 0]],
    [[1, 2, 3], [1, 4, 3], [4, 4, 3]],
    [[0, 0, 0], [2, 0, 0], [2, 0, 3]],
]


@pytest.fixture
def motion(tmp_path):
    write(tmp_path / "07.asf", ASF)
    return tmp_path / "07_01.amc"


@pytest.mark.parametrize(
    "content",
    [
        AMC,
        "\ufeff" + AMC.upper().replace("\n", " \r\n\r\n"),
        "\ufeff" + AMC[AMC.index("1\n") :].rstrip(),
        AMC.replace("\n", "\r"),
        AMC.replace(".0", ",0"),
        AMC.replace("\n2\n", "\n# a remark\n2\n").replace("\n3\n", "\n3\n# another remark\n") + "# end\n",
        AMC.replace("shin 0.0 0.0\n3\n", "3\n").replace("\n2\n", "\n2\nshin 0 0\n"),
        AMC.replace(":DEGREES", ":RADIANS").replace("90.0", str(np.pi / 2)),
    ],
    ids=range(8),
)
@pytest.mark.parametrize("block", [20, 1 << 20])
def test_points_are_the_ends_of_the_bones(motion, monkeypatch, content, block):
    monkeypatch.setattr(text, "BLOCK_BYTES", block)
    take, times, positions = load(motion, content)
    assert (take.names, take.links, take.notes) == (("root", "hip", "shin"), ((0, 1), (1, 2)), [])
    assert take.metres_per_unit == 0.0508
    assert_allclose(times, np.arange(3) / 120)
    assert_allclose(positions, POSES, atol=1e-12)


def test_the_root_position_offsets_the_motion(motion):
    write(motion.with_name("07.asf"), ASF.replace("position 0 0 0", "position 0, 7, 0"))
    assert_allclose(load(motion, AMC)[2] - [0, 7, 0], POSES, atol=1e-12)


def test_the_skeleton_is_found_by_name(tmp_path):
    motion = write(tmp_path / "07_01.amc", AMC)
    assert "no .asf file" in refusal(motion)
    assert [write(tmp_path / "one.asf", ASF)] == load(motion)[0].other_files
    write(tmp_path / "two.asf", ASF)
    assert "2 .asf skeletons" in refusal(motion)
    for name in ("dancer.asf", "07.ASF", "07_01.asf"):
        assert [write(tmp_path / name, ASF)] == load(motion)[0].other_files


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("2.0", "two", "line 8 has 'two'"),
        ("2.0 ", "", "line 8 has 5 values for 'root', where 07.asf has 6"),
        ("shin", "tail", "'tail'"),
        ("\n3\n", "\n2\n", "line 10 has frame 2 after 2"),
        ("shin 0.0 0.0\n3", "3", "line 7 starts a frame that differs"),
    ],
)
def test_a_fault_is_named(motion, old, new, cause):
    assert cause in refusal(motion, AMC.replace(old, new))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("hip shin\n  end", "hip", "cut off"), ("hip shin", "hip shin hip", "twice"), ("length 3", "", "length of bone")],
)
def test_a_fault_in_the_skeleton_is_named(motion, old, new, cause):
    write(motion.with_name("07.asf"), ASF.replace(old, new))
    message = refusal(motion, AMC)
    assert "07.asf" in message and cause in message


def test_a_cut_file_keeps_its_whole_frames(motion):
    header, frame = AMC[: AMC.index("1\n")], "root 1 2 3 4 5 6\nshin 1.25 2.25\n"
    whole = header + "".join(f"{number}\n{frame}" for number in range(1, 21))
    for missing in range(2, len(frame) + 3):
        take, times, _ = load(motion, whole[:-missing])
        assert len(times) == 19 and "last whole row" in take.notes[0]


@needs_data
@pytest.mark.parametrize("name", ["02_01", "05_13", "49_18"])
def test_a_take_agrees_with_its_bvh(name):
    amc, _, ends = load(DATA / "cmu-dance" / f"{name}.amc")
    bvh, _, starts = load(DATA / "cmu-dance" / f"{name}.bvh")
    point, joint = amc.names.index, bvh.names.index
    # The conversion starts with a rest pose and leaves out the thorax bone, which lowers all that it carries.
    starts, thorax = starts[1:], ends[:, point("thorax")] - ends[:, point("upperback")]
    for bone, same in {"root": "Hips", "lfemur": "LeftLeg", "rfoot": "RightToeBase", "upperback": "Spine1"}.items():
        assert_allclose(ends[:, point(bone)], starts[:, joint(same)], atol=0.01)
    for bone, same in {"lhumerus": "LeftForeArm", "rradius": "RightHand", "upperneck": "Head"}.items():
        assert_allclose(ends[:, point(bone)] - thorax, starts[:, joint(same)], atol=0.01)
