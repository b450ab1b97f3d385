"""Each reader on a small and a large file, beside the best library for its format.

The BVH peer is not a dependency: `pip install --no-deps upc-pymotion`.
"""

import json
import tempfile
import warnings
from functools import partial
from pathlib import Path

import c3d
import ezc3d
import numpy as np
import pandas as pd
from scipy.io import loadmat, savemat

from harness import DATA, best_times, report
from kinepatch.nodes.formats.readers import open_take

TSV = DATA / "origin-reference" / "2016-03-22_t002_300-1800.tsv"
BVH = DATA / "cmu-dance" / "05_02.bvh"
C3D = DATA / "formats" / "c3d" / "qualisys_walk.c3d"


def read(path):
    return sum(len(times) for times, _ in open_take(path).chunks)


def compare(path, peer_name, *peers, goal=1):
    ours, *others = best_times(lambda: read(path), *(lambda peer=peer: peer(path) for peer in peers), rounds=3)
    size = sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))
    what = f"{path.name} ({size / 1e6:.1f} MB) against {peer_name}"
    report(what, ours * 1e3, min(others) * 1e3, "ms", goal)


def positions(path, copies):
    take = open_take(path)
    return take, np.concatenate([block for _, block in take.chunks] * copies)


def tables(folder):
    lines = TSV.read_bytes().splitlines(keepends=True)
    rows = [line.split(b"\t", 2)[2] for line in lines[11:]] * 40
    long = folder / "long.tsv"
    long.write_bytes(b"".join(lines[:11] + [b"%d\t%.5f\t%b" % (i + 1, i / 100, row) for i, row in enumerate(rows)]))
    for path in (TSV, long):
        compare(path, "pandas", lambda path: pd.read_csv(path, sep="\t", skiprows=10))
    for name, copies in (("short.csv", 1), ("long.csv", 10)):
        take, points = positions(TSV, copies)
        header = ",".join(["time", *(f"{point}_{axis}" for point in take.names for axis in "xyz")])
        table = np.column_stack([np.arange(len(points)) / 100, points.reshape(len(points), -1) / 1000])
        np.savetxt(folder / name, table, "%.7g", ",", header=header, comments="")
        compare(folder / name, "pandas", pd.read_csv)


def bvh(folder):
    try:
        from pymotion.io.bvh import BVH as Peer
        from pymotion.ops.skeleton import fk
    except ImportError:
        print("BVH: skipped, because upc-pymotion is not installed")
        return

    def with_pymotion(path):
        peer = Peer()
        peer.load(str(path))
        rotations, local, parents, offsets, *_ = peer.get_data()
        return fk(rotations, local[:, 0], offsets, parents)

    header, motion = BVH.read_text().split("MOTION")
    _, step, *rows = motion.strip().splitlines()
    long = folder / "long.bvh"
    long.write_text("\n".join([header + "MOTION", f"Frames: {20 * len(rows)}", step, *rows * 20, ""]))
    for path in (DATA / "formats" / "bvh" / "mixed_orders_60joints.bvh", BVH, long):
        compare(path, "upc-pymotion", with_pymotion, goal=2)


def c3d_files(folder):
    def with_c3d(path):
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            return [points for _, points, _ in c3d.Reader(file).read_frames()]

    take, points = positions(C3D, 60)
    long = ezc3d.c3d()
    long["parameters"]["POINT"]["RATE"]["value"] = [take.rate]
    long["parameters"]["POINT"]["LABELS"]["value"] = take.names
    long["data"]["points"] = points.T
    long.write(str(folder / "long.c3d"))
    for path in (C3D, folder / "long.c3d"):
        compare(path, "the faster of c3d and ezc3d", with_c3d, lambda path: ezc3d.c3d(str(path)))


def exports(folder):
    """Each real file, and the same with its rows repeated and numbered on."""
    for name, header, separator, numbered, options in (
        ("trc/pose2sim_balancing.trc", 5, b"\t", True, {"sep": "\t"}),
        ("motive_csv/v1.25_gaga_skeleton.csv", 8, b",", True, {}),
        ("vicon_csv/nexus1_static_trajectories.csv", 11, b",", True, {}),
        ("kinect/v2_decimal_comma.txt", 0, b" ", False, {"sep": " ", "decimal": ","}),
        ("kinect/utkinect_joints_s01_e01.txt", 0, b" ", True, {"sep": r"\s+"}),
        ("kinect/msr_a01_s01_e01_skeleton3D.txt", 0, b" ", False, {"sep": " "}),
        ("freemocap/freemocap_squat.csv", 1, b",", False, {}),
    ):
        small = DATA / "formats" / name
        lines = small.read_bytes().splitlines()
        rows = lines[header:] * (25_000_000 // small.stat().st_size)
        if numbered:
            rows = [b"%d%b%b" % (i + 1, separator, row.partition(separator)[2]) for i, row in enumerate(rows)]
        if small.suffix == ".trc":
            rows = [b"%d\t%.4f\t%b" % (i, i / 60, row.split(b"\t", 2)[2]) for i, row in enumerate(rows, 1)]
        (long := folder / f"long-{small.name}").write_bytes(b"\n".join([*lines[:header], *rows, b""]))
        for path in (small, long):
            compare(path, "pandas", partial(pd.read_csv, header=None, skiprows=header, **options))
    for copies in (1, 40):
        take, points = positions(DATA / "formats" / "freemocap" / "freemocap_squat.csv", copies)
        index = pd.MultiIndex.from_product([range(len(points)), take.names], names=["frame", "keypoint"])
        pd.DataFrame(points.reshape(-1, 3), index, list("xyz")).to_csv(folder / "tidy.csv")
        compare(folder / "tidy.csv", "pandas", pd.read_csv)


def arrays(folder):
    small = DATA / "formats" / "openpose" / "treadmill_27"
    (long := folder / "long-openpose").mkdir()
    for frame, file in enumerate(sorted(small.iterdir()) * 40):
        (long / f"{frame}.json").write_bytes(file.read_bytes())
    for path in (small, long):
        compare(path, "json", lambda path: [json.loads(file.read_bytes()) for file in sorted(path.iterdir())])
    small = DATA / "formats" / "mocaptoolbox_mat" / "mcdemodata.mat"
    take = loadmat(small, simplify_cells=True)["dance1"]
    savemat(folder / "long.mat", {"dance1": take | {"data": np.tile(take["data"], (30, 1))}}, do_compression=True)
    for path in (small, folder / "long.mat"):
        compare(path, "scipy.io", partial(loadmat, variable_names=["dance1"]))
    for copies in (1, 30):
        np.save(folder / "points.npy", positions(small, copies)[1])
        compare(folder / "points.npy", "numpy.load, which checks nothing", np.load)


def walks():
    paths = sorted((DATA / "cmu-walks").rglob("*.amc"))
    (taken,) = best_times(lambda: [read(path) for path in paths], rounds=3)
    print(f"{len(paths)} AMC walks ({sum(map(read, paths))} frames): {taken * 1e3:.0f} ms, no peer")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for benchmark in (tables, bvh, c3d_files, exports, arrays):
            benchmark(Path(scratch))
    walks()
