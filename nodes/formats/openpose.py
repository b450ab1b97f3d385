"""OpenPose's output: a folder with a JSON file for each frame, in which people come in any order."""

import os
import re
from functools import partial
from itertools import chain
from pathlib import Path

import msgspec
import numpy as np

from ...runtime.errors import KinepatchError
from .joint_orders import BODY_25, COCO, OPENPOSE_COCO
from .limits import MAX_VALUE, NOMINAL_RATE, check_points, check_size, flattened
from .raw import RawTake, Takes
from .registry import Reader
from .tracking import follow

MAX_FILE_BYTES = 4 << 20
MAX_PEOPLE = 100
_STAYING_SHARE, _STAYING_FRAMES = 0.25, 300
"""A person is kept if seen for this share of the longest stay, or for so many frames."""

_FILE_NAME = re.compile(r"(?!\.)(.*\D|)(\d{1,15})(?:_keypoints)?\.json", re.IGNORECASE)
_ORDERS = {3 * len(order.names): order for order in (BODY_25, OPENPOSE_COCO, COCO)}


class _Person(msgspec.Struct, gc=False):
    pose_keypoints_2d: list[float] = []
    pose_keypoints: list[float] = []
    """The name before OpenPose 1.3."""


class _Frame(msgspec.Struct, gc=False):
    people: list[_Person]


_DECODER = msgspec.json.Decoder(_Frame)


def first_frame(folder: Path) -> Path | None:
    """The first file in a folder that is named as a frame."""
    name = min((match[0] for match in _frames_in(folder)), default=None)
    return folder / name if name else None


@Reader(
    "OpenPose",
    signature=rb'(?:\xef\xbb\xbf)?\s*\{.*?"people"\s*:\s*\[\s*(?:\]|\{[^}]{0,200}"pose_keypoints)',
    several=True,
    first_file=first_frame,
)
def takes(path: Path) -> Takes:
    """The videos whose frames share the folder. A single file stands for its own video."""
    folder = path if path.is_dir() else path.parent
    own = None if folder is path else _FILE_NAME.fullmatch(path.name)
    if folder is not path and not own:
        raise KinepatchError("it is one OpenPose frame, with no frame number in its name. Give the whole folder.")
    videos: dict[str, list[tuple[int, str]]] = {}
    for match in _frames_in(folder):
        videos.setdefault(_video(match), []).append((int(match[2]), match[0]))
    return {
        name: partial(_read, folder, sorted(videos.get(name, [])))
        for name in ([_video(own)] if own else sorted(videos))
    }


def _read(folder: Path, files: list[tuple[int, str]]) -> RawTake:
    numbers = np.array([number for number, _ in files])
    if not (steps := np.diff(numbers)).all():
        raise KinepatchError(f"two of its files have the frame number {numbers[steps.argmin()]}.")
    paths = [folder / name for _, name in files]
    found = [(frame, pose) for frame, file in enumerate(paths) for pose in _poses(file)]
    sizes = {len(pose) for _, pose in found}
    if len(sizes) != 1 or not sizes <= _ORDERS.keys():
        counts = " and ".join(f"{size / 3:g}" for size in sorted(sizes)[:3])
        fault = f"its people have {counts} key points, not those of BODY_25 or COCO."
        raise KinepatchError(fault if sizes else "OpenPose found nobody in any of its frames.")
    order = _ORDERS[sizes.pop()]
    frames = np.array([frame for frame, _ in found])
    poses = np.fromiter(chain.from_iterable(pose for _, pose in found), float).reshape(len(found), -1, 3)
    if np.abs(poses).max() > MAX_VALUE:
        raise KinepatchError(f"it has a number above {MAX_VALUE:g}, which is the limit.")
    points = flattened(poses)
    points[poses[..., 2] <= 0] = np.nan
    people = follow(numbers[frames], points[..., :2])
    stays = np.bincount(people)
    kept = np.flatnonzero(stays >= min(_STAYING_SHARE * stays.max(), _STAYING_FRAMES))
    notes = [f"People seen only briefly were left out ({len(stays) - len(kept)})."] if len(kept) < len(stays) else []
    count = len(order.names)
    check_points(len(kept) * count)
    check_size(len(files) * len(kept) * count * 24)
    kept = kept[np.argsort(-stays[kept], kind="stable")]
    positions = np.full((len(files), len(kept), count, 3), np.nan)
    for place, person in enumerate(kept):
        positions[frames[people == person], place] = points[people == person]
    prefixes = [f"person{place + 1}:" for place in range(len(kept))] if len(kept) > 1 else [""]
    names = tuple(prefix + name for prefix in prefixes for name in order.names)
    links = tuple((a + place * count, b + place * count) for place in range(len(kept)) for a, b in order.links)
    rate = max(1.0, NOMINAL_RATE / float(np.median(steps))) if len(steps) else NOMINAL_RATE
    chunks = iter([(numbers / NOMINAL_RATE, positions.reshape(len(files), -1, 3))])
    return RawTake("openpose", names, rate, chunks, len(files), None, "y", links, paths, notes, True, True)


def _frames_in(folder: Path) -> list[re.Match[str]]:
    with os.scandir(folder) as entries:
        return [match for entry in entries if (match := _FILE_NAME.fullmatch(entry.name)) and entry.is_file()]


def _video(file_name: re.Match[str]) -> str:
    return file_name[1].rstrip("_-. ") or "frames"


def _poses(path: Path) -> list[list[float]]:
    with path.open("rb", buffering=0) as file:
        if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
            raise KinepatchError(f"{path.name} is larger than {MAX_FILE_BYTES >> 20} MB, which is the limit.")
        data = file.readall()
    try:
        people = _DECODER.decode(data.removeprefix(b"\xef\xbb\xbf")).people
    except RecursionError:
        raise KinepatchError(f"{path.name} is nested too deeply to be an OpenPose frame.") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise KinepatchError(f"{path.name} is not an OpenPose frame: {error}.") from None
    if len(people) > MAX_PEOPLE:
        raise KinepatchError(f"{path.name} has more than {MAX_PEOPLE} people, which is the limit.")
    poses = (person.pose_keypoints_2d or person.pose_keypoints for person in people)
    return [pose for pose in poses if max(pose[2::3], default=0) > 0]
