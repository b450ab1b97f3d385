"""Classifying 10,000 cycles: the time and the process's peak memory, and leaving cycles out against refitting."""

import sys
import time

import numpy as np

from harness import best_times, report
from kinepatch.nodes.learning.classifiers import SHRINKAGE, classifier
from kinepatch.nodes.learning.distances import distance
from kinepatch.nodes.learning.evaluation import evaluation
from kinepatch.nodes.learning.ports import Clips, GrangerGraphs
from kinepatch.runtime.blocks import Header, Layout, Recording


def simulated(kind, shape, people, takes=10, cycles=10):
    random, times = np.random.default_rng(0), np.arange(cycles) + 0.5
    layout = Layout(tuple(map(str, range(28))))
    return [
        kind(
            Header(Recording(f"{who}/{take}"), layout, 1.0),
            times,
            times[:, None] + [-0.5, 0.5],
            np.full(cycles, str(who), object),
            own + random.normal(size=shape) + 2 * random.normal(size=(cycles, *shape)),
        )
        for who, own in enumerate(random.normal(size=(people, *shape)))
        for take in range(takes)
    ]


def large():
    """Graphs and the trajectory baseline, all held at once, as in a run."""
    held = []
    for kind, shape, method in ((GrangerGraphs, (28, 28), "lda"), (Clips, (14, 28, 3), "neighbours")):
        samples, start = simulated(kind, shape, people=100), time.perf_counter()
        predictions = classifier(samples, distance(samples), method=method)
        row = evaluation(predictions).rows[0]
        held.append((samples, predictions))
        print(f"{row.cycles:,} of {shape}, {method}: {time.perf_counter() - start:.1f} s, CCR {row.ccr:.2f}")
    if sys.platform != "win32":
        import resource

        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(f"peak memory: {peak / 1e6:.0f} MB (goal 1000)")


def against_refitting():
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

    samples = simulated(GrangerGraphs, (17, 17), people=10, takes=3, cycles=4)
    data, model = distance(samples).space.data, LinearDiscriminantAnalysis("lsqr", SHRINKAGE)
    times = best_times(
        lambda: classifier(samples, method="lda"),
        lambda: [
            cross_val_predict(model, data.flat, data.target, groups=fold, cv=LeaveOneGroupOut())
            for fold in data.protocols
        ],
        rounds=2,
    )
    report(f"LDA on {len(data)} cycles under both protocols", *times)


if __name__ == "__main__":
    large()
    against_refitting()
