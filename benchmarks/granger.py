"""A cycle's Granger graph, Gram matrix included, against the scikit-learn scripts, on one core."""

import os
import warnings

for variable in ("NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ[variable] = "1"

import numpy as np  # noqa: E402

from harness import DATA, baseline, best_times, read_motion, report  # noqa: E402
from kinepatch.nodes.gait.lasso import granger_graphs  # noqa: E402

FRAMES = 156


def walks():
    """A stretch of 156 frames from each walk, about the root, without the root and the hips."""
    takes = (read_motion(path) for path in sorted(DATA.glob("cmu-walks/*/*.amc")))
    return np.stack(
        [
            (take.positions - take.positions[:, :1])[20 : 20 + FRAMES, moving]
            for take in takes
            if len(take) >= 20 + FRAMES
            for moving in [[name not in ("root", "lhipjoint", "rhipjoint") for name in take.names]]
        ]
    )


def compare(name, clips, peer, sample, goal, **settings):
    """The peer is slow, so it fits only an even sample of the clips."""
    some = clips[:: len(clips) // sample]
    granger_graphs(clips, **settings)
    ours, alone, theirs = best_times(
        lambda: granger_graphs(clips, **settings),
        lambda: [granger_graphs(clip[None], **settings) for clip in some],
        lambda: [peer(clip) for clip in some],
    )
    report(f"{name}, a cycle of {len(clips)}", 1e3 * ours / len(clips), 1e3 * theirs / len(some), "ms", goal)
    report(f"{name}, a cycle alone", 1e3 * alone / len(some), 1e3 * theirs / len(some), "ms")


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # scikit-learn warns of each singular design.
    peers, clips = baseline("granger_sklearn"), walks()
    fitted = granger_graphs(clips, rule="fixed", edges="signed")
    worst = np.abs(fitted - [peers.with_ridge(clip) for clip in clips]).max()
    print(f"{clips.shape[1]} frames, {clips.shape[2]} joints; largest difference from with_ridge: {worst:.1e}")
    compare("with_ridge", clips, peers.with_ridge, 8, 100, rule="fixed", edges="signed")
    paper = {"rule": "cross_validated", "ridge": 0, "unit_rms": False, "edges": "signed"}
    compare("cross_validated", clips, peers.cross_validated, 3, 200, **paper)
