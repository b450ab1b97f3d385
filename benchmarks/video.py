"""A minute of 720p video through the patch `origin-video`, against the time that it takes to play."""

import tempfile
import time
from pathlib import Path

import numpy as np

from harness import best_times, read_motion, report
from kinepatch.runtime.engine.executor import Executor
from kinepatch.runtime.engine.playback import BLOCK_FRAMES
from kinepatch.runtime.patch import Port
from kinepatch.runtime.plan import Plan
from kinepatch.runtime.results import Results

SECONDS = 60


def render(take):
    with tempfile.TemporaryDirectory() as folder, Results(Path(folder)) as results:
        executor = Executor(Plan.open("origin-video"), results=results)
        for row in range(0, len(take), BLOCK_FRAMES):
            executor.push(Port("source", "motion"), take[row : row + BLOCK_FRAMES])
        executor.finish()


def main():
    dancer = read_motion(None)
    rows = np.arange(round(SECONDS * dancer.header.rate))
    take = dancer[rows % len(dancer)].with_arrays({"times": rows / dancer.header.rate})
    render(take[:100])
    start, own = time.process_time(), time.thread_time()
    (taken,) = best_times(lambda: render(take), rounds=1)
    report("a minute of 720p at 30 Hz, against playing it", taken, SECONDS, goal=4)
    print(
        f"CPU time: {time.process_time() - start:.1f} s, of which {time.thread_time() - own:.1f} s on the main thread"
    )


if __name__ == "__main__":
    main()
