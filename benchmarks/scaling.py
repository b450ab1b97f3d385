"""Start-up, long takes and large corpora, through the command line. Name parts to run only those."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path
from subprocess import DEVNULL

import numpy as np
import psutil
from scipy.ndimage import gaussian_filter1d

from harness import DATA, best_times, hour_inputs, long_bvh, long_tsv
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
    on_two_cores("origin-paper", folder, rounds=3)
    on_two_cores("origin", folder, rounds=1)  # It also draws a figure of each take, and so takes minutes.


def on_two_cores(patch, folder, rounds):
    run = [*KINEPATCH, "run", patch, folder / "in", "-o"]
    (folder := folder / patch).mkdir()
    cores = psutil.Process().cpu_affinity()

    def on(*runs):
        """Start a run on each of these lists of cores, and wait for all."""
        started = []
        for allowed in runs:
            psutil.Process().cpu_affinity(allowed)  # The command inherits it.
            started.append(subprocess.Popen([*run, tempfile.mkdtemp(dir=folder)], stdout=DEVNULL, stderr=DEVNULL))
        psutil.Process().cpu_affinity(cores)
        for each in started:
            each.wait()

    one, two, twins = best_times(
        lambda: on(cores[:1]), lambda: on(cores[:2]), lambda: on(cores[:1], cores[1:2]), rounds=rounds
    )
    print(f"{patch} on 1,000 recordings: {one:.1f} s on one core, {two:.1f} s on two, {one / two:.2f}x (goal 1.8)")
    print(f"  two separate runs, one a core, show what this computer can give: {2 * one / twins:.2f}x")
    finish(*run, folder / "one")
    with subprocess.Popen([*run, folder / "killed"], stderr=subprocess.DEVNULL) as killed:
        time.sleep(two / 2)
        killed.kill()
    finish(*run, folder / "killed")
    trees = [{p.relative_to(folder / n): p.read_bytes() for p in (folder / n).rglob("*.*")} for n in ("one", "killed")]
    print(f"killed half-way and rerun: {len(trees[1])} files, {'the same' if trees[0] == trees[1] else 'NOT the same'}")


def every_patch(folder):
    """Each patch over one take, against `info`, which only reads it. They take turns, and the best time counts."""
    plans = {name: Plan.open(name) for name in shipped_patches()}
    solos = [
        n for n, plan in plans.items() if not (plan.is_live or plan.after_data_set() or n in ("duet", "origin-video"))
    ]
    for make in (long_bvh, long_tsv):
        short, hour = (
            make(folder / f"{name}.{make.__name__[-3:]}", minutes) for name, minutes in (("s", 1 / 6), ("h", 60))
        )
        found = {name: [] for name in ("info", *solos)}
        for name, take in [(name, take) for take in (short, short, hour, hour) for name in found]:
            found[name].append(
                measured(*(("run", name, take, "-o", folder / "out") if name in plans else (name, take)))
            )
            shutil.rmtree(folder / "out", ignore_errors=True)
        reading = min(found["info"][2:])[0]
        for name, runs in found.items():
            (brief, _), (seconds, peak) = min(runs[:2]), min(runs[2:])
            print(
                f"{hour.suffix} {name}: 10 seconds in {brief:.1f} s, an hour in {seconds:.1f} s and {peak:.0f} MB",
                end="",
            )
            print(f", {seconds / reading:.1f}x reading (goal 3)", flush=True)


def other_patches(folder):
    """The duet and the patches over a data set, each on an hour. Only the first process's memory is counted."""
    inputs = hour_inputs(folder)
    (reads := folder / "read.json").write_text('{"kinepatch": 2, "nodes": {"source": {"type": "source"}}}')
    reading = {given: measured("run", reads, given, "-o", folder / "read")[0] for given in set(inputs.values())}
    for name, given in inputs.items():
        seconds, peak = min(measured("run", name, given, "-o", tempfile.mkdtemp(dir=folder)) for _ in range(2))
        print(f"{name}: {seconds:.1f} s and {peak:.0f} MB, {seconds / reading[given]:.1f}x reading", flush=True)


def many_walkers(folder):
    """200 people: each Kinect walker ten times, with other proportions and with noise of their own."""
    random = np.random.default_rng(0)
    for person, number in product(sorted(DATA.glob("kinect-walks/*/")), range(10)):
        scale, build = random.normal(1, 0.05, 3), random.normal(0, 0.015, (20, 3))
        (place := folder / "in" / f"{person.name}-{number}").mkdir(parents=True)
        for walk in sorted(person.glob("*.txt")):
            rows = [line.split(";") for line in walk.read_text().splitlines() if line.count(";") == 3]
            poses = np.array([row[1:] for row in rows], float).reshape(-1, 20, 3) * scale + build
            poses += gaussian_filter1d(random.normal(0, 0.045, poses.shape), 2, axis=0)
            lines = (
                f"{row[0]};{x:.5f};{y:.5f};{z:.5f}\n" for row, (x, y, z) in zip(rows, poses.reshape(-1, 3), strict=True)
            )
            (place / walk.name).write_text("".join(lines))
    for walks in (5, 3, 2):
        for person in folder.glob("in/*"):
            for spare in sorted(person.iterdir())[walks:]:
                spare.unlink()
        seconds, peak = measured("run", "gait-compare", folder / "in", "-o", folder / f"out{walks}")
        print(
            f"gait-compare on 200 people with {walks} walks each: {seconds:.0f} s (goal 60), {peak:.0f} MB", flush=True
        )


def first_run(folder):
    """With nothing compiled: the time that set-up spends on that, and the run after it."""
    os.environ |= {"NUMBA_CACHE_DIR": str(folder / "compiled"), "MPLCONFIGDIR": str(folder / "fonts")}
    compiling, running = measured("compile"), measured("run", "origin", DATA / "cmu-dance/05_13.c3d", "-o", folder)
    print(f"compile: {compiling[0]:.0f} s, and then the first run origin: {running[0]:.1f} s (goal 2)")


if __name__ == "__main__":
    for part in (start_up, long_takes, corpus, every_patch, other_patches, many_walkers, first_run):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
