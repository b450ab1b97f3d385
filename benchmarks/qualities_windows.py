"""The qualities over a window against PyEyesWeb: the same windows of the same take, at every frame."""

import time

import numpy as np

from harness import DATA, best_times, read_motion, report
from kinepatch.nodes.ports import JointValues, Motion
from kinepatch.nodes.qualities import complexity, effort, paths, smoothness
from kinepatch.runtime.blocks import Header, Layout, Recording
from kinepatch.runtime.engine.windows import History

PEER_WINDOWS = 40  # The peer's cost is the same for every window, so a few are timed.


def stream(kind, block, size, **parameters):
    """Feed a node with a block, in pieces."""
    node = kind(**parameters)
    node.start(block.header)
    history = History(node.reach(block.header.rate))
    for row in range(0, len(block), size):
        if window := history.push(block[row : row + size]):
            node.process(window)


def comparisons(positions, speeds, rate):
    """Name, node, its parameters, whether it takes motion, the peer's call, and the peer's input."""
    from pyeyesweb.analysis_primitives import clusterability, mse_dominance, rarity, statistical_moment
    from pyeyesweb.low_level import DirectionChange, Smoothness
    from pyeyesweb.mid_level import Impulsivity, Lightness, Suddenness

    def smooth(metric):
        return Smoothness(rate, use_filter=False, metrics=[metric], sparc_max_fc=10).compute

    def entropy(values):
        peer = mse_dominance.MultiScaleEntropyDominance()
        # Its own sum over the scales calls np.trapz, which NumPy no longer has.
        return [peer._sample_entropy(peer._coarse_grain(values, scale)) for scale in range(1, 7)]

    tracks, velocities = positions[:, :, None], np.gradient(positions, axis=0)[:, :, None] * rate
    moments = statistical_moment.StatisticalMoment(["mean", "std_dev", "skewness", "kurtosis"]).compute
    return [
        ("SPARC", smoothness.Smoothness, {}, smooth("sparc"), speeds),
        ("log dimensionless jerk", smoothness.Smoothness, {"method": "jerk"}, smooth("ldlj_v"), speeds),
        ("direction change", paths.DirectionChange, {}, DirectionChange(metrics=["cosine"]).compute, tracks),
        ("area", paths.DirectionChange, {"method": "area"}, DirectionChange(metrics=["polygon"]).compute, tracks),
        ("suddenness", effort.Suddenness, {}, Suddenness().compute, tracks),
        ("impulsivity", effort.Impulsivity, {}, Impulsivity().compute, tracks),
        ("lightness", effort.Lightness, {}, Lightness().compute, velocities),
        ("rarity", complexity.Rarity, {}, rarity.Rarity().compute, speeds),
        ("multiscale entropy", complexity.MultiscaleEntropy, {}, entropy, speeds),
        ("clusterability", complexity.Clusterability, {}, clusterability.Clusterability(2).compute, speeds),
        ("moments", complexity.Moments, {}, moments, speeds[:, :, None, None]),
    ]


def blocks(positions, rate):
    header = Header(Recording("take"), Layout(tuple(map(str, range(positions.shape[1])))), rate, "m")
    times, speeds = np.arange(len(positions)) / rate, np.linalg.norm(np.gradient(positions, axis=0), axis=2) * rate
    return Motion(header, times, positions), JointValues(header, times, speeds)


def compare(name, kind, parameters, peer, series, block):
    length, joints = sum(kind().reach(block.header.rate)) + 1, series.shape[1]
    costly = kind is complexity.MultiscaleEntropy
    block, windows = (block[: 2 * length], 4) if costly else (block, PEER_WINDOWS)
    live = block[: 2 * length]
    whole, framed, theirs = best_times(
        lambda: stream(kind, block, len(block), hop=0, **parameters),
        lambda: stream(kind, live, 1, hop=0, **parameters),
        lambda: [peer(series[row : row + length, row % joints]) for row in range(windows)],
        rounds=3,
    )
    theirs *= 1e6 * joints / windows
    ahead = kind().reach(block.header.rate).ahead  # The last frames are never described.
    report(f"{name}, whole take", 1e6 * whole / (len(block) - ahead), theirs, "µs a frame", goal=10)
    report(f"{name}, frame by frame", 1e6 * framed / (len(live) - ahead), theirs, "µs a frame", goal=1)


def main():
    take = read_motion(DATA / "qualities" / "trial12.tsv")
    positions = take.positions[:, np.isfinite(take.positions).all(axis=(0, 2))][:, :20]
    motion, speeds = blocks(np.ascontiguousarray(positions), take.header.rate)
    print(f"{len(motion)} frames of {len(motion.names)} points")
    cases = comparisons(motion.positions, speeds.values, take.header.rate)
    for name, kind, *rest in cases:
        compare(name, kind, *rest, speeds if issubclass(kind, complexity.ValueQuality) else motion)
    motion, speeds = blocks(motion.positions, 120.0)
    start = time.process_time()
    for kind in {paths.Directness, *(case[1] for case in cases)}:
        stream(kind, speeds if issubclass(kind, complexity.ValueQuality) else motion, 1, look_ahead=0)
    print(f"all ten, live at 120 Hz: {1e3 * (time.process_time() - start) / len(motion):.2f} ms of CPU a frame")


if __name__ == "__main__":
    main()
