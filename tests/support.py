"""Helpers that several test files share."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from kinepatch.nodes.body.skeleton import BODY20
from kinepatch.nodes.formats.source import FileSource
from kinepatch.nodes.ports import Motion
from kinepatch.nodes.video.model import require_model
from kinepatch.runtime.blocks import Header, Recording
from kinepatch.runtime.cli import kinepatch
from kinepatch.runtime.engine.playback import capture
from kinepatch.runtime.errors import KinepatchError
from kinepatch.runtime.patch import Port, parse_patch
from kinepatch.runtime.plan import Plan

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("KINEPATCH_DATA", ROOT.parent / "shared" / "data"))

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="no real recordings: set KINEPATCH_DATA to their folder")


def _video_problem():
    try:
        require_model()
    except KinepatchError as error:
        return str(error)
    return "" if (DATA / "video").is_dir() else "no real videos: set KINEPATCH_DATA to their folder"


needs_video = pytest.mark.skipif(bool(_video_problem()), reason=_video_problem())


def motion(positions, rate=100.0, layout=BODY20, name="take", performer="", label=""):
    """An array (frames, points, 3) as a block."""
    header = Header(Recording(name, label=label), layout, rate, "m", performer)
    return Motion(header, np.arange(len(positions)) / rate, np.array(positions, dtype=float))


def read_motion(path):
    """A whole recording of one performer, as the source gives it."""
    return Motion.join(list(FileSource().read(Recording(path.stem, path), 10_000)))


def chain(*wires, **nodes):
    """A plan from wires and `id="type"` or `id=("type", params)`."""
    entries = {
        name: dict(zip(("type", "params"), [e] if isinstance(e, str) else e, strict=False)) for name, e in nodes.items()
    }
    return Plan(parse_patch(json.dumps({"kinepatch": 1, "nodes": entries, "wires": wires})))


def carried(plan, port, block, size=None):
    """What a port carries when the source sends this block, cut into pieces of this size."""
    plan = Plan.open(plan) if isinstance(plan, str) else plan.require_sound()
    size = size or len(block)
    pieces = [(Port(plan.sources[0], "motion"), block[row : row + size]) for row in range(0, len(block), size)]
    return capture(plan, [Port.parse(port)], pieces)[Port.parse(port)][block.header.performer]


def command(*arguments):
    """Run the command line in this process."""
    return CliRunner().invoke(kinepatch, list(map(str, arguments)), catch_exceptions=False)


def write_motion_table(path, block, scale=1.0):
    titles = ["time", *(f"{name}_{axis}" for name in block.names for axis in "xyz")]
    rows = np.column_stack([block.times, scale * block.positions.reshape(len(block), -1)])
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(rows, columns=titles).to_csv(path, index=False)
    return path
