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
PIECE = 25  # frames that the slow jobs do in one timing


def ours(speeds):
    weights, differences = body_graph(speeds, BODY20.link_array)
    return shapley_values(differences, BODY20.link_array, spectral_clusters(weights))


def take_speeds(path):
    """The script's own joint speeds for a 64-marker take."""
    table = pd.read_csv(path, sep="\t", skiprows=10)
    joints = [
        np.mean([table[[f"{name} {axis}" for axis in "XYZ"]].to_numpy() for name in names], axis=0)
        for names in PEER.MARKERS.values()
    ]
    return PEER.speeds(np.stack(joints, axis=1) / 1000, 100)


def compare(name, speeds):
    speeds = np.ascontiguousarray(speeds[:4096])
    same = np.isclose(ours(speeds), [PEER.shapley(row) for row in speeds]).all(axis=1).mean()
    # A sample keeps the three timings about equally long, so that a busy machine favours none.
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
    for path in sorted((DATA / "qualities").glob("trial*.tsv")):
        try:
            speeds = take_speeds(path)
        except KeyError:
            print(f"{path.name}: skipped, as the script does not know its markers")
        else:
            compare(path.name, speeds)


if __name__ == "__main__":
    main()
