"""Each shipped patch through Python, the editor's engine and frame by frame. scaling.py has the command line."""

import os
import tempfile
import time
from functools import partial
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As the command sets it.

import kinepatch as kp
from harness import best_times, hour_inputs, long_tsv, read_motion
from kinepatch.gui.model.preview import Preview
from kinepatch.runtime.patch import Port
from kinepatch.runtime.registry import shipped_patches


def in_editor(patch, take):
    plan = patch.set(patch.plan().sources[0], **({"path": take} if take else {})).plan()
    assert not Preview().look(plan, [Port.parse(view.port) for view in plan.patch.views]).errors


def frame_by_frame(patch, take):
    stream, poses = patch.stream(100, take.names), take.positions
    for pose in poses[:700]:
        stream.push(pose)
    start = time.perf_counter()
    for pose in poses[700:]:
        stream.push(pose)
    return f"{1000 * (time.perf_counter() - start) / len(poses[700:]):.2f} ms a frame"


def main(folder):
    takes = [long_tsv(folder / f"{name}.tsv", minutes) for name, minutes in (("short", 1 / 6), ("hour", 60))]
    short, others = read_motion(takes[0]), hour_inputs(folder)
    for name in shipped_patches():
        patch, found = kp.load(name), []
        plan = patch.plan()
        solo = name not in others
        for take in [] if plan.is_live else takes if solo else [None, others[name]]:
            jobs = partial(patch.run, take), partial(in_editor, kp.load(name), take)
            python, editor = best_times(*jobs, rounds=2 if take in (takes[0], None) else 1)
            found.append(f"{take.stem if take else 'synthetic'}: Python {python:.2f} s, editor {editor:.2f} s")
        print(name, *found, *([frame_by_frame(patch, short)] if solo else []), sep=" | ", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
