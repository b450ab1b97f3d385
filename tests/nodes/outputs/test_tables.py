"""The writer that takes any output."""

import csv
import json
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from shipped import from_files, inputs_for

import kinepatch as kp
from kinepatch.nodes.body.synthetic import dance
from kinepatch.nodes.learning.ports import GrangerGraphs
from kinepatch.nodes.origin.phrases import OriginPaths
from kinepatch.nodes.outputs.tables import TableCsv
from kinepatch.nodes.signal.table import Listed, Table
from kinepatch.nodes.views.columns import Columns
from kinepatch.runtime.blocks import Header, Layout, Recording
from kinepatch.runtime.declare import PortType
from kinepatch.runtime.engine.align import stream_key
from kinepatch.runtime.engine.executor import Executor
from kinepatch.runtime.engine.playback import arrivals, companions, list_recordings
from kinepatch.runtime.patch import Port
from kinepatch.runtime.registry import shipped_patches
from kinepatch.runtime.results import Results
from kinepatch.runtime.runs.folder import commit
from support import motion, write_motion_table

HEADER = Header(Recording("take"), Layout(("a", "=b")), 4.0)


def written(block, folder):
    with Results(folder) as results:
        writer = TableCsv(results=results)
        writer.start(block.header)
        writer.process(block)
        writer.flush()
        return commit(results)[0][0]


def assert_holds(path, block):
    with path.open(encoding="utf-8", newline="") as file:
        titles, *rows = csv.reader(file)
    columns = Columns(block.listed() if isinstance(block, Listed) else block)
    assert titles == columns.titles
    assert len(rows) == columns.rows
    for cells, wanted in zip(zip(*rows, strict=True), columns.arrays(), strict=False):
        if wanted.dtype.kind in "UO":
            assert list(cells) == [cell or "" for cell in wanted]
        elif wanted.dtype.kind == "b":
            assert list(cells) == ["true" if cell else "false" for cell in wanted]
        else:
            assert np.allclose([float(cell or "nan") for cell in cells], wanted, 1e-6, 1e-9, equal_nan=True)


@pytest.mark.parametrize("name", shipped_patches())
def test_every_output_of_every_shipped_patch_can_be_written(name, tmp_path):
    plan = from_files(name)
    recordings = list_recordings(plan, inputs_for(plan, tmp_path / "takes"))
    executor, streams = Executor(plan), defaultdict(lambda: defaultdict(list))
    ports = {Port(node, output.name) for node, step in plan.steps.items() for output in step.outputs}
    for port in ports:
        executor.watch(port, lambda block, port=port: streams[port][stream_key(block)].append(block))
    for recording in recordings:
        executor.feed(arrivals(plan, [recording, *companions(plan)], 1000))
    executor.finish()
    assert streams.keys() == ports
    for number, (first, *_) in enumerate(each.values() for each in streams.values()):
        block = first[0].join(first)[:20]
        assert TableCsv.node_type.inputs[0].accepts(PortType("any", (type(block),)))
        assert_holds(written(block, tmp_path / str(number)), block)


def test_a_run_writes_clusters_and_a_data_sets_results(tmp_path):
    patch = kp.load("origin").add("table", "table_csv").wire("cluster.clusters", "table.rows")
    take = write_motion_table(tmp_path / "take.csv", motion(dance()[:100]))
    patch.write(take, folder=tmp_path / "origin")
    labels = patch.run(take)["cluster.clusters"].labels
    assert pd.read_csv(tmp_path / "origin/take.table.csv", index_col="time").to_numpy().tolist() == labels.tolist()
    patch = kp.load("gait").add("table", "table_csv").wire("baseline.scores", "table.rows")
    patch.write(*inputs_for(patch.plan(), tmp_path / "walks"), folder=tmp_path)
    table = pd.read_csv(tmp_path / "all recordings.table.csv")
    methods = pd.DataFrame(json.loads((tmp_path / "metrics.json").read_text())["methods"])
    assert table["method"].tolist() == ["Granger graph", "Plain trajectories"]
    np.testing.assert_allclose(table[["CCR, recording left out", "Dunn"]], methods[["ccr", "dunn"]], rtol=1e-6)


def test_edges_paths_and_tables_have_rows_of_their_own(tmp_path):
    times, one = np.array([3600.123456789]), np.ones(1)
    graphs = GrangerGraphs(HEADER, times, np.zeros((1, 2)), np.array([""], object), np.array([[[0, 1 / 3], [0, 0]]]))
    wanted = {
        "time,from,to,weight\n3600.123456789,a,'=b,0.3333333\n": graphs,
        "time,from,to,weight\n": graphs.with_arrays({"values": 0 * graphs.values}),
        "start,end,path,bones,outward\n1.0,3600.123456789,a > =b,1,-1\n": OriginPaths(
            HEADER, times, one, np.array(["a > =b"], object), one, -one
        ),
        "'=x,p\n\"'@a,b\",\n,0.5\n": Table.of(HEADER, {"=x": ["@a,b", ""], "p": [np.nan, 0.5]}),
    }
    assert [written(block, tmp_path / str(n)).read_text() for n, block in enumerate(wanted.values())] == list(wanted)
