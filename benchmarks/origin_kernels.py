"""Weighting, clustering and Shapley values on one core, beside the plain NumPy script."""

import os

# The libraries read these once, on import.
os.environ.update(NUMBA_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")

import numpy as np
import pandas as pd

from harness import DATA, baseline, best_times, report
from kinepatch.nodes.body.skeleton import BODY20
from kinepatch.nodes.origin.clustering import spectral_clusters
from kinepatch.nodes.origin.game import shapley_values
from kinepatch.nodes.origin.weights import body_graph

PEER = baseline("origin_numpy")
MARKERS = ["HeadFront", "Chest", "SpineThoracic12", "WaistBack"] + [
    name.format(side)
    for name in (
        "{}ShoulderTop",
        "{}ElbowOut",
        "{}WristOut",
        "{}Hand2",
        "Waist{}Front",
        "{}KneeOut",
        "{}AnkleOut",
        "{}Forefoot2",
    )
    for side in "LR"
]
PIECE = 25  # frames that the slow jobs do in one timing


def ours(speeds):
    weights, differences = body_graph(speeds, BODY20.link_array)
    return shapley_values(differences, BODY20.link_array, spectral_clusters(weights))


def take_speeds(path):
    """Speeds as the script computes them, with one marker standing for each joint."""
    table = pd.read_csv(path, sep="\t", skiprows=10).rename(columns=str.lower)
    positions = np.stack([table[[f"{name.lower()} {axis}" for axis in "xyz"]].to_numpy() for name in MARKERS], axis=1)
    speeds = PEER.speeds(positions / 1000, 100)
    return speeds[np.isfinite(speeds).all(axis=1)]


def compare(name, speeds):
    speeds = np.ascontiguousarray(speeds[:4096])
    same = np.isclose(ours(speeds), [PEER.shapley(row) for row in speeds]).all(axis=1).mean()
    # Short timings are more likely to escape a busy moment, so the slow jobs take a sample.
    sample = speeds[np.linspace(0, len(speeds) - 1, PIECE).astype(int)]
    block, single, peer = best_times(
        lambda: ours(speeds),
        lambda: [ours(row[None]) for row in sample],
        lambda: [PEER.shapley(row) for row in sample],
        rounds=40,
    )
    print(f"{name}: the same values on {same:.2%} of {len(speeds)} frames")
    report("  a frame in one block", block / len(speeds) * 1e6, peer / PIECE * 1e6, "us", goal=40)
    report("  a frame on its own", single / PIECE * 1e6, peer / PIECE * 1e6, "us")


def main():
    compare("reference.csv", pd.read_csv(DATA / "origin-reference" / "reference.csv").filter(like="speed.").to_numpy())
    for name in ("trial5.tsv", "trial12.tsv", "trial24.tsv"):
        compare(name, take_speeds(DATA / "qualities" / name))


if __name__ == "__main__":
    main()
