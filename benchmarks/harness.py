"""What the benchmarks share: the peers, the data, and side-by-side timing."""

import importlib.util
import os
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("KINEPATCH_DATA", ROOT.parent / "shared" / "data"))
BASELINES = DATA.parent / "baselines"


def baseline(name):
    """Import one of the plain scripts that the product is measured against."""
    spec = importlib.util.spec_from_file_location(name, BASELINES / f"{name}.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def best_times(*jobs, rounds=5):
    """Each job's shortest time. The jobs take turns, so that a busy moment hits all alike."""
    times = [[] for _ in jobs]
    for _ in range(rounds):
        for job, taken in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            taken.append(time.perf_counter() - start)
    return [min(taken) for taken in times]


def report(what, ours, peer, unit="s", goal=None):
    """Print one comparison."""
    aim = f" (goal {goal}x)" if goal else ""
    print(f"{what}: {ours:.3g} {unit}, peer {peer:.3g} {unit}, {peer / ours:.1f}x{aim}", flush=True)
