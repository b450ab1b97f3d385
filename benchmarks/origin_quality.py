"""How steady and how complete the default origin is, on the real takes."""

import numpy as np

from harness import DATA, carried, read_motion
from kinepatch.nodes.body import synthetic
from kinepatch.nodes.body.skeleton import JOINTS


def steadiness(path):
    joints = carried("origin", "reducer.motion", read_motion(path))
    noisy = joints.with_arrays(
        {"values": joints.positions + np.random.default_rng(0).normal(0, 0.0005, joints.positions.shape)}
    )
    moving = carried("origin", "speed.values", joints).values.max(axis=1) > 0.25
    clean, shaken = (carried("origin", "filter.origins", block).origin[moving] for block in (joints, noisy))
    print(f"{path.name}: keeps {np.mean(clean == shaken):.1%}, answers {np.mean(shaken >= 0):.1%}")


def pivots():
    dancer = read_motion(None)
    for joint in (
        *(f"left_{part}" for part in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")),
        "shoulder_center",
        "spine",
    ):
        positions = synthetic.swing(joint, noise=0.0005)
        origin = carried("origin", "filter.origins", dancer[: len(positions)].with_arrays({"values": positions})).origin
        print(f"swing about {joint}: found in {np.mean(origin == JOINTS.index(joint)):.0%} of frames")


def agreement(first, second, skipped=0):
    a, b = (carried("origin", "filter.origins", read_motion(DATA / name)).origin for name in (first, second))
    print(f"{first} and {second}: the same origin in {np.mean(a == b[skipped:]):.1%} of frames")


def across_systems():
    """One take from Qualisys and from Kinect. Their clocks differ, so they are lined up by the wrists' speed."""
    takes = [read_motion(DATA / f"qualities/trial11{end}.tsv") for end in ("", "-kinect")]
    fast, cheap = (np.nan_to_num(carried("origin", "speed.values", take).values[:, 8:10]) for take in takes)
    lag = max(
        range(-400, 400), key=lambda k: np.corrcoef(fast[500 + k : 3000 + k].ravel(), cheap[500:3000].ravel())[0, 1]
    )
    a, b = (carried("origin", "filter.origins", take).origin for take in takes)
    rows = np.arange(max(0, -lag), min(len(b), len(a) - lag))
    both = rows[(a[rows + lag] >= 0) & (b[rows] >= 0)]
    print(
        f"Qualisys and Kinect: the same origin in {np.mean(a[both + lag] == b[both]):.1%} of frames where both have one"
    )


if __name__ == "__main__":
    for take in sorted([*DATA.glob("origin-reference/*.tsv"), *DATA.glob("qualities/trial*[0-9].tsv")]):
        steadiness(take)
    for take in sorted(DATA.glob("cmu-dance/*.bvh")):
        steadiness(take)
    pivots()
    for take in ("02_01", "05_13", "49_18"):
        agreement(f"cmu-dance/{take}.amc", f"cmu-dance/{take}.bvh", skipped=1)
    for take in ("02_01", "05_13"):
        agreement(f"cmu-dance/{take}.amc", f"cmu-dance/{take}.c3d")
    across_systems()
