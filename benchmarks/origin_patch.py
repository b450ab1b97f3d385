"""The origin patches beside the plain script: the whole command, and one frame at a time."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from harness import BASELINES, DATA, baseline, best_times, carried, long_tsv, read_motion, report
from kinepatch.runtime.engine.executor import Executor
from kinepatch.runtime.patch import Port
from kinepatch.runtime.plan import Plan


def whole_command():
    with tempfile.TemporaryDirectory() as folder:
        take = long_tsv(Path(folder, "long.tsv"), 10)
        commands = (
            [sys.executable, "-m", "kinepatch.runtime", "run", "origin-paper", take, "-o", folder],
            [sys.executable, BASELINES / "origin_numpy.py", take, Path(folder, "peer.csv")],
        )
        jobs = [lambda words=words: subprocess.run(words, check=True, capture_output=True) for words in commands]
        report("origin-paper on a 10-minute TSV", *best_times(*jobs, rounds=2), goal=8)


def frame_by_frame():
    take = read_motion(next(DATA.glob("origin-reference/*.tsv")))
    frames = [take[row : row + 1] for row in range(len(take))]
    speeds, peer = np.nan_to_num(carried("origin", "speed.values", take).values), baseline("origin_numpy")
    plan = Plan.open("origin")

    def ours():
        executor, port = Executor(plan), Port("source", "motion")
        for frame in frames:
            executor.push(port, frame)
        executor.finish()

    times = best_times(ours, lambda: [peer.shapley(row) for row in speeds])
    report("origin, reducer to filter, a frame at a time", *(1e6 * t / len(take) for t in times), "µs", goal=1)


if __name__ == "__main__":
    frame_by_frame()
    whole_command()
