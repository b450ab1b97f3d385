"""Start-up, long takes and large corpora, through the command line. Name parts to run only those."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from harness import DATA, best_times, long_tsv
from kinepatch.runtime.plan import Plan
from kinepatch.runtime.registry import shipped_patches

KINEPATCH = [sys.executable, "-m", "kinepatch.runtime"]
LIBRARIES = "import c3d, click, matplotlib.figure, matplotlib.backends.backend_agg, msgspec, numba, polars, ryvencore"


def finish(*words):
    subprocess.run(list(map(str, words)), capture_output=True)


def measured(*words):
    """A command's seconds and peak megabytes, or its error."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen(
        [*KINEPATCH, *map(str, words)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as run:
        while run.poll() is None:
            peak = max(peak, run.memory_info().rss)
            time.sleep(0.02)
        if run.returncode:
            raise RuntimeError(run.stderr.read())
    return time.perf_counter() - start, peak / 1e6


def start_up(folder):
    jobs = (
        lambda: finish(*KINEPATCH, "--help"),
        lambda: finish(*KINEPATCH, "run", "origin", DATA / "cmu-dance/05_13.c3d", "-o", folder),
        lambda: finish(sys.executable, "-c", LIBRARIES),
    )
    helping, running, importing = best_times(*jobs, rounds=3)
    print(f"--help: {helping:.2f} s (goal 0.3)")
    print(f"run origin on 9 s: {running:.2f} s, its imports {importing:.2f} s, {running / importing:.2f}x (goal 2)")


def long_takes(folder):
    short, long = (
        measured("run", "origin", long_tsv(folder / "take.tsv", minutes), "-o", folder) for minutes in (5, 50)
    )
    print(f"origin on 5 and 50 minutes: {short[0]:.1f} and {long[0]:.1f} s", end=", ")
    print(f"{short[1]:.0f} and {long[1]:.0f} MB, {long[1] / short[1]:.2f}x (goal 1.5)")


def corpus(folder):
    takes = sorted(DATA.glob("cmu-walks/*/*.amc"))
    for number in range(1000):
        take, place = takes[number % len(takes)], folder / "in" / f"day{number // len(takes)}"
        place.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(take.with_name(f"{take.parent.name}.asf"), place / f"{take.parent.name}.asf")
        (place / take.name).write_bytes(take.read_bytes()[: 40 if number % 97 == 0 else None])
    run = [*KINEPATCH, "run", "origin-paper", folder / "in", "-o"]
    cores, times = psutil.Process().cpu_affinity(), []
    for name, allowed in (("one", cores[:1]), ("two", cores[:2])):
        psutil.Process().cpu_affinity(allowed)  # The command inherits it.
        times += best_times(lambda name=name: finish(*run, folder / name), rounds=1)
    one, two = times
    print(f"1,000 recordings: {one:.1f} s on one core, {two:.1f} s on two, {one / two:.2f}x (goal 1.7)")
    with subprocess.Popen([*run, folder / "killed"], stderr=subprocess.DEVNULL) as killed:
        time.sleep(two / 2)
        killed.kill()
    finish(*run, folder / "killed")
    trees = [{p.relative_to(folder / n): p.read_bytes() for p in (folder / n).rglob("*.*")} for n in ("one", "killed")]
    print(f"killed half-way and rerun: {len(trees[1])} files, {'the same' if trees[0] == trees[1] else 'NOT the same'}")


def every_patch(folder):
    takes = [long_tsv(folder / f"{name}.tsv", minutes) for name, minutes in (("short", 1 / 6), ("hour", 60))]
    plans = {name: Plan.open(name) for name in shipped_patches()}
    solos = [
        name
        for name, plan in plans.items()
        if not (plan.is_live or plan.after_data_set() or name in ("duet", "origin-video"))
    ]
    for name in ("reading alone", *solos):
        words = [("info", take) if name not in plans else ("run", name, take, "-o", folder / name) for take in takes]
        (short, _), (hour, peak) = (measured(*each) for each in words)
        print(f"{name}: 10 seconds in {short:.1f} s, an hour in {hour:.1f} s and {peak:.0f} MB", flush=True)
        shutil.rmtree(folder / name, ignore_errors=True)


if __name__ == "__main__":
    for part in (start_up, long_takes, corpus, every_patch):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
