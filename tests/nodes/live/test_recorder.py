import subprocess
import sys

import numpy as np
import pytest
from live_output import eventually, opened

from kinepatch.nodes.body.skeleton import BODY20
from kinepatch.nodes.body.synthetic import dance
from kinepatch.nodes.live.recorder import Recorder
from kinepatch.runtime.engine.executor import Executor
from kinepatch.runtime.errors import KinepatchError
from kinepatch.runtime.patch import Port
from kinepatch.runtime.results import Results
from kinepatch.runtime.runs.folder import commit
from support import chain, motion, read_motion


def record(folder, *blocks):
    with Results(folder) as results:
        executor = Executor(chain("a.motion -> b.motion", a="source", b="recorder"), results=results)
        for block in blocks:
            executor.push(Port("a", "motion"), block)
        executor.finish()
        executor.close()
        return commit(results)[0]


def test_the_source_reads_it_back_and_an_earlier_show_is_kept(tmp_path):
    take = motion(dance(100)[:50])
    take.positions[3, 19] = take.positions[9] = np.nan
    (first,), (second,) = record(tmp_path, take), record(tmp_path, *(take[row : row + 1] for row in range(50)))
    assert (first.name, second.name) == ("take.recorded.csv", "take-2.recorded.csv")
    assert first.read_bytes() == second.read_bytes()
    back = read_motion(first)
    assert (back.names, back.header.rate) == (take.names, 100)
    np.testing.assert_allclose(back.positions, take.positions, atol=1e-8)


def test_other_points_a_clock_that_restarts_and_another_performer_each_begin_a_file(tmp_path):
    positions = dance(100)[:10]
    fewer = motion(positions[:, :4], layout=BODY20.subset(range(4)))
    paths = record(tmp_path, motion(positions)[:5], fewer[5:], fewer, motion(positions, performer="2"))
    assert [read_motion(path).positions.shape[:2] for path in paths] == [(5, 20), (5, 4), (10, 4), (10, 20)]


def test_a_failed_write_is_reported(tmp_path):
    with Results(tmp_path) as results, opened(Recorder(results=results)) as recorder:
        take = motion(dance(100)[:2])
        recorder.process(take[:1])
        with next(tmp_path.iterdir()).open("rb") as unwritable:
            recorder._tables[0]._table._file = unwritable
            recorder.process(take[1:])
            with pytest.raises(KinepatchError, match="recording has stopped"):
                recorder.flush()


def test_the_file_is_readable_after_a_kill(tmp_path):
    patch = tmp_path / "show.json"
    nodes = '"a": {"type": "replay"}, "b": {"type": "recorder", "params": {"name": "show"}}'
    patch.write_text(f'{{"kinepatch": 1, "nodes": {{{nodes}}}, "wires": ["a.motion -> b.motion"]}}')
    start, file = "from kinepatch.runtime.cli import main; main()", tmp_path / "show.recorded.csv"
    with subprocess.Popen([sys.executable, "-c", start, "run", patch, "-o", tmp_path]) as show:
        try:
            eventually(lambda: file.exists() and file.read_bytes().count(b"\n") > 40)
        finally:
            show.kill()
    back = read_motion(file)
    assert len(back) >= 40
    np.testing.assert_allclose(back.positions, dance(back.header.rate)[: len(back)], atol=1e-8)
