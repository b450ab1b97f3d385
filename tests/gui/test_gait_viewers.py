from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from gait_views import all_outputs, gait_plan
from PySide6.QtCore import QPoint
from PySide6.QtGui import QImage

from kinepatch.gui.playhead import Playhead
from kinepatch.gui.viewers.base import viewers_for
from kinepatch.gui.viewers.drawing import TOP
from kinepatch.gui.viewers.export import export_data, export_picture
from kinepatch.nodes.learning.ports import FeatureSeries
from kinepatch.nodes.learning.score_ports import Identities
from kinepatch.runtime.patch import Port

PORTS = {
    "lasso.graphs": "circle",
    "short.clips": "stretch",
    "features": "stretch",
    "lags.regressions": "table",
    "both.scores": "table",
    "checks.checks": "table",
    "identities": "table",
    "classifier.predictions": "result_matrix",
    "distance.distances": "result_matrix",
    "ablation.ablation": "result_matrix",
}


@pytest.fixture(scope="module")
def blocks():
    found = {port: streams[0] for port, streams in all_outputs(gait_plan(), 7).items()}
    clips = found["short.clips"]
    found["features"] = FeatureSeries(clips.header, clips.times, clips.spans, clips.labels, clips.values[..., 0])
    likeness = np.zeros((1, len(clips.names)))
    found["identities"] = Identities(clips.header, np.zeros(1), np.array([2]), np.array([4]), likeness, 0.5)
    return found


@pytest.fixture
def opened(qtbot, blocks):
    playhead = Playhead()
    playhead.set_range(0, blocks["source.motion"].times[-1], 100)
    playhead.seek(blocks["lasso.graphs"].times[0])

    def open_viewer(name, port="lasso.graphs"):
        viewer = viewers_for(type(blocks[port]))[name](playhead)
        qtbot.addWidget(viewer)
        others = viewer.related_ports(gait_plan(), Port.parse(port)) if "." in port else {}
        viewer.show_block(blocks[port], {key: blocks[".".join(other)] for key, other in others.items()})
        viewer.resize(420, 300)
        with qtbot.waitExposed(viewer):
            viewer.show()
        return viewer

    return open_viewer


@pytest.mark.parametrize("port", PORTS)
def test_every_port_opens_and_exports(port, blocks, opened, tmp_path):
    names = list(viewers_for(type(blocks[port])))
    assert names[0] == PORTS[port]
    for name in names:
        viewer = opened(name, port)
        for suffix in ("png", "svg"):
            export_picture(viewer, tmp_path / f"view.{suffix}")
        assert len(set(bytes(QImage(tmp_path / "view.png").constBits()))) > 20
        assert any(text.strip() for text in ElementTree.parse(tmp_path / "view.svg").getroot().itertext())
    export_data(blocks[port], tmp_path / "data.csv")
    assert len(pd.read_csv(tmp_path / "data.csv"))


def test_columns_are_named_for_what_they_hold(blocks, tmp_path):
    def exported(port):
        export_data(blocks[port], tmp_path / "data.csv")
        return pd.read_csv(tmp_path / "data.csv")

    graphs, clips = blocks["lasso.graphs"], blocks["short.clips"]
    one, other = graphs.names[3], graphs.names[5]
    assert exported("lasso.graphs")[f"{one} to {other}"].tolist() == pytest.approx(graphs.values[:, 3, 5])
    assert exported("short.clips")[f"{one}_y 3"].tolist() == pytest.approx(clips.values[:, 2, 3, 1])
    assert exported("both.scores")["Dunn"].tolist() == pytest.approx([row.dunn for row in blocks["both.scores"].rows])
    assert exported("identities")["walker"].tolist() == [clips.names[2]]


@pytest.mark.parametrize("name", ["circle", "body_arrows", "graph_matrix"])
def test_a_graph_follows_the_playhead_or_shows_the_mean(name, blocks, opened):
    viewer = opened(name)
    first = viewer.grab().toImage()
    viewer.playhead.seek(blocks["lasso.graphs"].times[1])
    second = viewer.grab().toImage()
    assert (viewer.row, first != second) == (1, True)
    viewer.choice.setCurrentText("Mean")
    assert viewer.row is None
    assert viewer.grab().toImage().copy(0, TOP, 420, 270) != second.copy(0, TOP, 420, 270)


def test_pointing_at_a_joint_changes_the_circle(opened, qtbot):
    viewer = opened("circle")
    before = viewer.grab().toImage().copy(0, TOP, 420, 270)
    x, y = viewer.circle.web.points[4]
    qtbot.mouseMove(viewer, QPoint(round(x), round(y) + TOP))
    qtbot.waitUntil(lambda: viewer.grab().toImage().copy(0, TOP, 420, 270) != before)


def test_the_body_has_the_joints_that_the_graph_lacks(blocks, opened):
    assert "hip_center" in set(opened("body_arrows").frame().names) - set(blocks["lasso.graphs"].names)


def test_a_result_over_the_data_set_leaves_the_playhead_alone(opened):
    viewer = opened("table", "ablation.ablation")
    time = viewer.playhead.time
    viewer.follow_playhead()
    for row in (3, 5):
        viewer.table.selectRow(row)
    assert viewer.playhead.time == time > 0
