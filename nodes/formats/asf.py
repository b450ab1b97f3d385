"""Acclaim skeleton files: finding the one that an AMC belongs to, and reading it."""

import math
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PureWindowsPath

import numpy as np

from ...runtime.errors import KinepatchError
from .kinematics import Joint
from .limits import check_points, quoted
from .text import MAX_LINE, TextFile, lines_of, setting

INCH = 0.0254

Fields = dict[str, list[str]]


@dataclass(frozen=True)
class Skeleton:
    joints: list[Joint]
    """The root, then each bone with its end as the tip. Parents come first."""
    columns: dict[str, range]
    """The channels of each bone that has any, by its name in lower case."""
    position: np.ndarray
    """An offset to the whole motion."""
    metres_per_unit: float
    radians_per_unit: float


def find_skeleton(motion: Path, mentioned: str) -> Path:
    """The ASF beside an AMC: of the same name, of its subject, the one that its header mentions, or the only one."""
    beside = {path.stem.lower(): path for path in motion.parent.glob("*.[aA][sS][fF]") if path.name[0] != "."}
    stem = motion.stem.lower()
    subjects = [stem[:end] for end in reversed(range(len(stem))) if stem[end] in "_- ."]
    for name in (stem, *subjects, PureWindowsPath(mentioned).stem.lower()):
        if name in beside:
            return beside[name]
    if len(beside) == 1:
        return beside.popitem()[1]
    if not beside:
        raise KinepatchError("an AMC file needs its skeleton, but there is no .asf file in its folder.")
    raise KinepatchError(
        f"its folder has {len(beside)} .asf skeletons and none is named after it. Name the right one {motion.stem}.asf."
    )


def read_skeleton(path: Path) -> Skeleton:
    try:
        text = TextFile(path)
        if text.size > MAX_LINE:
            raise KinepatchError(f"it is larger than {MAX_LINE >> 20} MB, which is the limit.")
        return _parse(text.head)
    except KinepatchError as error:
        raise KinepatchError(f"its skeleton {path.name} cannot be read: {error}") from None


@lru_cache(maxsize=8)  # one subject's takes share a skeleton
def _parse(data: bytes) -> Skeleton:
    units, root, bones, children = _sections(data)
    check_points(len(bones) + 1)
    radians = 1.0 if "".join(units.get("angle", [])).lower().startswith("rad") else math.pi / 180
    scale = _numbers(units, "length", 1, "the units")[0] if "length" in units else 1.0
    if scale < 1e-9:
        raise KinepatchError("its length unit must be above zero.")
    root = {"position": ["0"] * 3, "orientation": ["0"] * 3, **root}
    axes = [_rotation(_numbers(root, "orientation", 3, "the root") * radians, root.get("axis", []))]
    joints = [Joint("root", -1, rest=axes[0])]
    freedoms = [root.get("order", [])]
    # A bone turns about its own axes, which are given in the world's: so each frame here is those axes, carried along.
    for parent, joint in enumerate(joints):
        for key in children.get(joint.name.lower(), []):
            if (bone := bones.pop(key, None)) is None:
                raise KinepatchError(f"its hierarchy names {quoted(key)} twice, or with no such bone.")
            owner = f"bone {quoted(key)}"
            own = _rotation(_numbers(bone, "axis", 3, owner) * radians, bone["axis"][3:])
            tip = own.T @ _numbers(bone, "direction", 3, owner) * _numbers(bone, "length", 1, owner)
            joints.append(Joint(bone["name"][0], parent, joint.tip, axes[parent].T @ own, tip))
            axes.append(own)
            freedoms.append(bone.get("dof", []))
    if bones:
        raise KinepatchError(f"its hierarchy does not reach the bone {quoted(next(iter(bones)))}.")
    position = _numbers(root, "position", 3, "the root")
    return Skeleton(joints, _assign_channels(joints, freedoms), position, INCH / float(scale), radians)


def _sections(data: bytes) -> tuple[Fields, Fields, dict[str, Fields], Fields]:
    """The units, the root, the bones by name, and each bone's children."""
    fields: dict[str, Fields] = {":units": {}, ":root": {}, ":hierarchy": {}}
    bones: list[Fields] = []
    section, closed = "", False
    for line in lines_of(data):
        if not (words := line.text.partition("#")[0].replace(", ", " ").split()):
            continue
        key = words[0].lower()
        if key.startswith(":"):
            section = key
        elif section == ":bonedata":
            if key == "begin":
                bones.append({})
            elif bones:
                bones[-1][key] = words[1:]
        elif section == ":hierarchy":
            closed = key == "end"
            fields[section].setdefault(key, []).extend(word.lower() for word in words[1:])
        elif section in fields:
            fields[section][key] = words[1:]
    if not closed:
        raise KinepatchError("it is cut off before the end of its :hierarchy, or is not an ASF file.")
    named = {bone["name"][0].lower(): bone for bone in bones if bone.get("name")}
    if len(named) < len(bones) or "root" in named:
        raise KinepatchError("each bone needs a name of its own.")
    return fields[":units"], fields[":root"], named, fields[":hierarchy"]


def _assign_channels(joints: list[Joint], freedoms: list[list[str]]) -> dict[str, range]:
    columns = {}
    width = 0
    for joint, words in zip(joints, freedoms, strict=True):
        allowed = {"rx", "ry", "rz"} | ({"tx", "ty", "tz"} if joint.parent < 0 else set())
        for column, word in enumerate(map(str.lower, words), width):
            if word not in allowed:
                raise KinepatchError(f"{quoted(joint.name)} has the channel {quoted(word)}, which is not supported.")
            allowed.remove(word)
            # The rotation that is listed first is applied first, so it is the innermost.
            (joint.turns if word[0] == "r" else joint.shifts).insert(0, ("xyz".index(word[1]), column))
        if words:
            columns[joint.name.lower()] = range(width, width + len(words))
        width += len(words)
    return columns


def _numbers(fields: Fields, key: str, count: int, owner: str) -> np.ndarray:
    if len(words := fields.get(key, [])) < count:
        raise KinepatchError(f"the {key} of {owner} is missing or incomplete.")
    return np.array([setting(word, f"the {key} of {owner}") for word in words[:count]])


def _rotation(angles: np.ndarray, order: list[str]) -> np.ndarray:
    """Turns about the fixed axes, in the order given. The angles are those about x, y and z."""
    letters = "".join(order).lower() or "xyz"
    if sorted(letters) != ["x", "y", "z"]:
        raise KinepatchError(f"{quoted(letters)} is not an order of the three axes.")
    matrix = np.eye(3)
    for axis in map("xyz".index, letters):
        u, v = (axis + 1) % 3, (axis + 2) % 3
        cos, sin = math.cos(angles[axis]), math.sin(angles[axis])
        matrix[u], matrix[v] = cos * matrix[u] - sin * matrix[v], sin * matrix[u] + cos * matrix[v]
    return matrix
