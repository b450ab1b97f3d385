"""How far from upright `levelled` leaves a room, over every 2 s in which it finds a dancer standing still."""

from contextlib import suppress

import numpy as np
from scipy.spatial.transform import Rotation

from harness import DATA, carried, read_motion
from kinepatch.nodes.live.room import levelled
from kinepatch.runtime.errors import KinepatchError


def found_ups(take):
    for start in range(0, len(take) - 200, 50):
        with suppress(KinepatchError):
            room = levelled(take[start : start + 201])
            yield Rotation.from_euler("xz", [room["pitch"], room["roll"]], degrees=True).inv().apply([0, 1, 0])


def true_up(kinect, laboratory):
    """The laboratory's up as the Kinect sees it, from the turn that best lays the paths of one take on the other's."""
    count = min(len(kinect), len(laboratory))
    both = np.stack([kinect.positions[:count], laboratory.positions[:count]])
    both = both[:, np.isfinite(both).all(axis=(0, 2, 3))]
    paths = (both - both.mean(axis=1, keepdims=True)).reshape(2, -1, 3)
    return Rotation.align_vectors(*paths)[0].apply([0, 1, 0])


def degrees(ups, truth):
    return np.degrees(np.arccos(np.reshape(list(ups), (-1, 3)) @ truth))


if __name__ == "__main__":
    for twin in sorted(DATA.glob("*/trial*-kinect.tsv")):
        files = twin, DATA / "qualities" / twin.name.replace("-kinect", "")
        kinect, laboratory = (carried("origin", "reducer.motion", read_motion(file)) for file in files)
        for sensor, take, up in (("markers", laboratory, [0, 1, 0]), ("Kinect", kinect, true_up(kinect, laboratory))):
            if len(errors := degrees(found_ups(take), up)):
                print(f"{files[1].stem}, {sensor} tilted by {degrees([[0, 1, 0]], up)[0]:.0f}°:", end=" ")
                print(f"{len(errors)} stands, {np.median(errors):.1f}° off, {errors.max():.1f}° at most")
