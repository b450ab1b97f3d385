"""What the benchmarks share: the peers, the data, and side-by-side timing."""

import importlib.util
import os
import shutil
import time
from itertools import cycle, product
from pathlib import Path

import numpy as np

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


def read_motion(path):
    """A whole recording of one performer, or the synthetic dancer for None."""
    from kinepatch.nodes.formats.source import FileSource
    from kinepatch.runtime.blocks import Recording

    blocks = list(FileSource().read(Recording("take", path), 10_000))
    return blocks[0].join(blocks)


def carried(patch, port, block, **settings):
    """What a port of a shipped patch carries when its source sends this block."""
    from kinepatch.runtime.engine.playback import capture
    from kinepatch.runtime.patch import Port
    from kinepatch.runtime.plan import Plan

    plan, port = Plan.open(patch, settings), Port.parse(port)
    return capture(plan, [port], [(Port(plan.sources[0], "motion"), block)])[port][""]


def long_tsv(path, minutes):
    """The 64-marker reference take, played forwards and backwards for so many minutes."""
    lines = next(DATA.glob("origin-reference/*.tsv")).read_text().splitlines()
    rows = [line.split("\t", 2)[2] for line in lines[11:]]
    rows += rows[-2:0:-1]
    frames = round(minutes * 6000)
    with path.open("w") as file:
        file.write("\n".join([f"NO_OF_FRAMES\t{frames}", *lines[1:11], ""]))
        file.writelines(f"{frame + 1}\t{frame / 100:.5f}\t{rows[frame % len(rows)]}\n" for frame in range(frames))
    return path


def long_bvh(path, minutes):
    """One of CMU's dances at 120 Hz, played forwards and backwards for so many minutes."""
    head, body = (DATA / "cmu-dance/05_02.bvh").read_text().split("Frames:")
    _, period, _, *rows = body.splitlines()  # The first row is a rest pose.
    rows += rows[-2:0:-1]
    frames = round(minutes * 7200)
    with path.open("w") as file:
        file.write(f"{head}Frames: {frames}\n{period}\n")
        file.writelines(f"{rows[frame % len(rows)]}\n" for frame in range(frames))
    return path


def long_duet(path, minutes):
    """Two dancers in one table at 100 Hz: the reference take's 64 markers, and the same 0.3 s later, 2 m aside."""
    take = read_motion(next(DATA.glob("origin-reference/*.tsv")))
    loop = np.concatenate([take.positions, take.positions[-2:0:-1]])
    poses = np.hstack([loop, np.roll(loop, 30, axis=0) + np.array([2, 0, 0])])
    rows = [",".join(f"{value:.4f}" for value in pose.flat).replace("nan", "") for pose in poses]
    titles = (f"{who}:{name}_{axis}" for who in ("Ann", "Bo") for name in take.names for axis in "xyz")
    with path.open("w") as file:
        file.write(f"time,{','.join(titles)}\n")
        file.writelines(f"{frame / 100:.2f},{rows[frame % len(rows)]}\n" for frame in range(round(minutes * 6000)))
    return path


def labelled_takes(folder, minutes):
    """Six long takes that share so many minutes. Every 3 s has a made-up joint, and every 10 s a condition."""
    folder.mkdir()
    for number in range(6):
        seconds, joints = round(10 * minutes), cycle(("left_elbow", "right_shoulder", "left_hip"))
        rows = [f"{start},{start + 2},joint,{next(joints)}" for start in range(0, seconds - 2, 3)]
        rows += [f"{start},{start + 9},condition,{'ab'[start // 10 % 2]}" for start in range(0, seconds - 9, 10)]
        long_tsv(folder / f"{number}.tsv", minutes / 6)
        (folder / f"{number}.labels.csv").write_text("\n".join(["start,end,tier,label", *rows]))
    return folder


def walks(folder):
    """About an hour of walking: the Kinect walks twice over, by 40 people."""
    for copy, person in product("ab", DATA.glob("kinect-walks/*/")):
        shutil.copytree(person, folder / f"{person.name}{copy}")
    return folder


def hour_inputs(folder):
    """An hour of input for each patch that needs more than one dancer's take."""
    labelled, walking = labelled_takes(folder / "labelled", 60), walks(folder / "walks")
    return (
        {"duet": long_duet(folder / "duet.csv", 60)}
        | dict.fromkeys(("origin-score", "origin-learn", "compare"), labelled)
        | dict.fromkeys(("gait", "gait-paper", "gait-enrol", "gait-identify", "gait-compare"), walking)
    )
