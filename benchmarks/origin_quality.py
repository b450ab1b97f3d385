"""How far the default origin can be trusted: under noise, on a Kinect, with parts of the body missing, and live.

Settings were chosen on the first half of the takes. "Moving" means that the laboratory's fastest joint exceeds
0.25 m/s, and "at rest" that it is under 0.05 m/s, by a plain Savitzky–Golay derivative over 0.25 s.
"""

import warnings
from collections import defaultdict
from functools import cache

import numpy as np
from scipy.signal import savgol_filter

import kinepatch as kp
from harness import DATA, carried, read_motion
from kinepatch.nodes.body import synthetic
from kinepatch.nodes.body.skeleton import JOINTS
from kinepatch.runtime.blocks import Recording

HALVES = {
    "chosen on": ((5, 11, 17, 24), "2016-03-22_t002_300-1800.tsv 05_02.bvh 05_11.bvh 49_14.bvh", "02_01 05_13"),
    "held out": ((6, 12, 19), "05_03.bvh 05_16.bvh 05_13.c3d 49_18.bvh", "49_18"),
}
PIVOTS = [*(f"left_{j}" for j in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")), "shoulder_center", "spine"]
REGION = np.array([0 if joint < 4 else (1 if joint < 12 else 3) + joint % 2 for joint in range(20)] + [-1])
LONGEST_LAG = 0.3


@cache
def joints_of(name):
    return carried("origin", "reducer.motion", read_motion(next(DATA.glob(f"*/{name}"))))


def changed(take, positions, every=1):
    header = take.header._replace(rate=take.header.rate / every, recording=Recording("changed"))
    return kp.Motion(header, take.times[::every], positions[::every])


def made(positions, rate):
    return kp.Motion(read_motion(None).header._replace(rate=rate), np.arange(len(positions)) / rate, positions)


def noisy(take, metres, every=1):
    return changed(take, np.random.default_rng(0).normal(take.positions, metres), every)


def without(take, *parts):
    lost = np.array([joint.endswith(parts) for joint in JOINTS])
    return changed(take, np.where(lost[:, None], np.nan, take.positions))


def origin(take, patch="origin"):
    return carried(patch, "filter.origins", take).origin


def fastest(take):
    rate, positions = take.header.rate, take.positions
    velocity = savgol_filter(positions, int(rate / 8) * 2 + 1, 2, 1, 1 / rate, axis=0, mode="nearest")
    return np.linalg.norm(velocity, axis=2).max(axis=1)


def at_best_lag(live, offline, rows, rate):
    """Whether each of these rows agrees, at the lag that suits the take best."""
    lags = range(1, int(LONGEST_LAG * rate) + 1)
    return max(((live[lag:] == offline[:-lag])[rows[:-lag]] for lag in lags), key=np.mean)


def on_laboratory_take(name):
    take = joints_of(name)
    moving, whole, rate = fastest(take) > 0.25, origin(take), take.header.rate
    yield "an origin in moving frames", whole[moving] >= 0
    yield "changes a minute (not percent)", (np.diff(whole) != 0)[moving[1:]] * rate * 0.6
    yield "the same with 0.5 mm of noise", (origin(noisy(take, 0.0005)) == whole)[moving]
    yield "live names the offline joint", at_best_lag(origin(take, "installation"), whole, moving, rate)
    glitched = take.positions.copy()
    glitched[np.flatnonzero(moving)[50::200], JOINTS.index("left_knee"), 0] += 0.6
    for patch in ("origin", "installation"):
        yield f"the same with 60 cm glitches, {patch}", origin(changed(take, glitched), patch) == origin(take, patch)
    if name.endswith(".tsv"):
        yield "the same at 33 Hz with 1 cm of noise", (origin(noisy(take, 0.01, 3)) == whole[::3])[moving[::3]]
        for part in ("left_hand", "right_hand", "head"):
            yield f"the same without the {part.rpartition('_')[2]}", (origin(without(take, part)) == whole)[moving]
        in_arm = moving & np.isin(REGION[whole], (1, 2))
        yield (
            "the same without legs, if in an arm",
            (origin(without(take, "_hip", "knee", "ankle", "foot")) == whole)[in_arm],
        )


def on_kinect_twin(number):
    """Row i of one is row i of the other. Frames before the Kinect found the dancer are left out."""
    take, twin = joints_of(f"trial{number}.tsv"), joints_of(f"trial{number}-kinect.tsv")
    count = min(len(take), len(twin))
    tracked = np.isfinite(twin.positions[:count, 0, 0])
    moving, resting = tracked & (fastest(take)[:count] > 0.25), tracked & (fastest(take)[:count] < 0.05)
    found, live = carried("origin", "filter.origins", twin), origin(twin, "installation")[:count]
    ours, theirs = found.origin[:count], origin(take)[:count]
    same_region = (REGION[ours] == REGION[theirs]) & (ours >= 0)
    yield "Kinect: the laboratory's joint", ((ours == theirs) & (ours >= 0))[moving]
    yield "Kinect: the laboratory's region", same_region[moving]
    if hasattr(found, "certainty"):
        segment = np.cumsum(np.diff(ours, prepend=ours[0]) != 0)
        sure = (np.bincount(segment, found.certainty[:count]) / np.bincount(segment))[segment] >= 0.8
        yield "Kinect: in stretches with a certainty of 0.8", sure[moving]
        yield "Kinect: the laboratory's region in those", same_region[moving & sure]
    yield "Kinect at rest: an origin", ours[resting] >= 0
    yield "Kinect at rest: an origin, live", live[resting] >= 0
    yield "Kinect at rest: an origin, live, 0.3 s later", np.roll(live, -30)[resting] >= 0
    yield "Kinect: live names the offline joint", at_best_lag(live, ours, moving, 100)


def measured(trials, others, twins):
    figures = defaultdict(list)
    found = [on_laboratory_take(name) for name in (*(f"trial{number}.tsv" for number in trials), *others.split())]
    for title, frames in (pair for each in (*found, *map(on_kinect_twin, trials)) for pair in each):
        figures[title].append(frames)
    for name in twins.split():
        amc, bvh = (origin(joints_of(f"{name}.{kind}")) for kind in ("amc", "bvh"))
        figures["AMC and BVH agree"].append(amc == bvh[1:])
    return figures


def on_real_takes():
    first, second = (measured(*half) for half in HALVES.values())
    print(f"Percent of frames: all takes | {' | '.join(HALVES)} (each take)")
    for title in first:
        shares = [
            100 * np.concatenate(takes).mean() for takes in (first[title] + second[title], first[title], second[title])
        ]
        each = " ".join(f"{100 * frames.mean():.0f}" if len(frames) else "-" for frames in first[title] + second[title])
        print(f"  {title}: {' | '.join(f'{share:.1f}' for share in shares)} ({each})")


def on_synthetic_bodies():
    still = made(synthetic.still(30, 120, noise=0.01), 30)
    for patch in ("origin", "installation"):
        print(
            f"A still body with 1 cm of noise at 30 Hz, {patch}: an origin in {np.mean(origin(still, patch) >= 0):.1%}"
        )
    for joint in PIVOTS:
        found = origin(made(synthetic.swing(joint, noise=0.0005), 100))
        print(f"A swing about {joint}: found in {np.mean(found == JOINTS.index(joint)):.0%}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    on_real_takes()
    on_synthetic_bodies()
