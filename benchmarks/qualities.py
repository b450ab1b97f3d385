"""The movement qualities beside PyEyesWeb, and what the patch `qualities` costs live.

python benchmarks/qualities.py [body] [windows] [live]
"""

import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from pyeyesweb.low_level.contraction_expansion import BoundingBoxFilledArea, EllipsoidSphericity, PointsDensity
from pyeyesweb.low_level.equilibrium import Equilibrium
from pyeyesweb.low_level.geometric_symmetry import GeometricSymmetry
from pyeyesweb.low_level.kinetic_energy import KineticEnergy

from harness import DATA, best_times, carried, read_motion, report
from kinepatch.nodes.body.skeleton import BODY20, JOINTS
from kinepatch.nodes.body.synthetic import dance
from kinepatch.nodes.ports import JointValues, Motion
from kinepatch.nodes.qualities.balance import Equilibrium as OurEquilibrium
from kinepatch.nodes.qualities.dynamics import kinetic_energy
from kinepatch.nodes.qualities.masses import mass_shares
from kinepatch.nodes.qualities.shape import Contraction, Symmetry
from kinepatch.runtime.blocks import Header, Recording
from kinepatch.runtime.engine.executor import Executor
from kinepatch.runtime.patch import Port
from kinepatch.runtime.plan import Plan
from kinepatch.runtime.results import Results

RATE = 120


def take():
    poses = dance(RATE, noise=0.0003)
    return Motion(Header(Recording("take"), BODY20, float(RATE), "m"), np.arange(len(poses)) / RATE, poses)


def started(node, motion):
    node.start(motion.header)
    return node.process


def each(functions, frames):
    for function in functions:
        for frame in frames:
            function(frame)


def body():
    motion, shares = take(), mass_shares(JOINTS)
    poses = motion.positions
    velocity = JointValues(motion.header._replace(unit="m/s"), motion.times, np.gradient(poses, 1 / RATE, axis=0))
    pairs = [(JOINTS.index(f"left_{j}"), JOINTS.index(f"right_{j}")) for j in ("elbow", "hand", "knee", "foot")]
    # The peer is given its centre of mass ready made.
    support = 1000 * np.stack([poses[:, pairs[3][0]], poses[:, pairs[3][1]], shares @ poses], axis=1)
    shapes = [BoundingBoxFilledArea(), EllipsoidSphericity(), PointsDensity()]
    contraction, symmetry, equilibrium = (started(kind(), motion) for kind in (Contraction, Symmetry, OurEquilibrium))
    for name, ours, block, peers, frames in (
        ("kinetic energy", kinetic_energy, velocity, [KineticEnergy(70 * shares)], velocity.values),
        ("contraction", contraction, motion, shapes, poses),
        ("contraction, against point density alone", contraction, motion, shapes[2:], poses),
        ("symmetry", symmetry, motion, [GeometricSymmetry(pairs, JOINTS.index("hip_center"))], poses),
        ("equilibrium", equilibrium, motion, [Equilibrium(axes=(0, 2))], support),
    ):
        singles = [block[row : row + 1] for row in range(len(block))]
        jobs = partial(ours, block), partial(each, [ours], singles), partial(each, [p.compute for p in peers], frames)
        whole, single, peer = 1e6 * np.array(best_times(*jobs)) / len(block)
        report(f"{name}, whole take", whole, peer, "µs a frame", goal=10)
        report(f"{name}, frame by frame", single, peer, "µs a frame", goal=1)


def synchronisation():
    from pyeyesweb.analysis_primitives.synchronization import Synchronization

    from kinepatch.nodes.qualities.coupling import phase_locking_values

    speeds = carried("origin", "speed.values", read_motion(DATA / "qualities/trial5.tsv")).values[:1400, 8:10]
    windows, peer = np.lib.stride_tricks.sliding_window_view(speeds.T, 401, axis=1), Synchronization()
    jobs = (
        lambda: [phase_locking_values(windows[:, row : row + 40].copy()) for row in range(0, 1000, 40)],
        lambda: [phase_locking_values(windows[:, row : row + 1]) for row in range(1000)],
        lambda: [peer.compute(windows[:, row].T) for row in range(1000)],
    )
    whole, single, theirs = (1000 * seconds for seconds in best_times(*jobs, rounds=3))
    report("phase locking, every frame of a whole take", whole, theirs, "µs a frame", goal=10)
    report("phase locking, frame by frame", single, theirs, "µs a frame", goal=1)


def windows():
    from qualities_windows import main

    main()


def live():
    runs = []
    for _ in range(3):
        with TemporaryDirectory() as folder, Results(Path(folder)) as results:
            runs.append(play_live(results))
    costs, nodes = min(runs, key=lambda run: run[0].mean())
    print(f"live at {RATE} Hz: {costs.mean():.2f} ms a frame (goal 2), {costs.mean() * RATE / 10:.0f}% of a core")
    print(f"  99% of frames within {np.percentile(costs, 99):.1f} ms, and all within {costs.max():.1f} ms")
    for name, seconds in nodes.most_common(6):
        print(f"  {name}: {1000 * seconds / len(costs):.2f} ms")


def play_live(results):
    """Frame by frame and looking back only, with the table and the figure being gathered."""
    steps = Plan.open("qualities").steps
    plan = Plan.open(
        "qualities", {f"{n}.look_ahead": 0 for n, step in steps.items() if "look_ahead" in step.parameters}
    )
    executor, motion, costs = Executor(plan, results=results), take(), []
    frames = [motion[row : row + 1] for row in range(len(motion))]
    settled = 6 * RATE  # Until every window is full.
    for row, frame in enumerate(frames):
        if row == settled:
            before = Counter(executor.seconds())
        start = time.thread_time()
        executor.push(Port(plan.sources[0], "motion"), frame)
        costs.append(1000 * (time.thread_time() - start))
    return np.array(costs[settled:]), Counter(executor.seconds()) - before


if __name__ == "__main__":
    for part in sys.argv[1:] or ["body", "synchronisation", "windows", "live"]:
        {"body": body, "synchronisation": synchronisation, "windows": windows, "live": live}[part]()
