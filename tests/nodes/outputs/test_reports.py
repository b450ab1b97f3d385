import io
import re
from base64 import b64decode
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from gait_views import causality_plan, gait_plan
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.image import imread

from kinepatch.nodes.body.skeleton import BODY20
from kinepatch.nodes.body.synthetic import dance
from kinepatch.nodes.body.walkers import walk
from kinepatch.nodes.gait.ports import GrangerGraphs
from kinepatch.nodes.outputs import page, scene
from kinepatch.nodes.outputs.causality_report import CausalityReport
from kinepatch.nodes.outputs.charts import Heatmap
from kinepatch.nodes.outputs.gait_report import GaitReport
from kinepatch.nodes.outputs.graph_view import Circle, drawn_edges, limb_of
from kinepatch.nodes.outputs.picture import Arrow
from kinepatch.nodes.outputs.svg import svg
from kinepatch.runtime.batch import Batch
from kinepatch.runtime.blocks import Header, Layout, Recording
from kinepatch.runtime.results import Results
from support import motion, write_motion_table

MARKUP = '<b x="1">&amp;'


class Parsed(HTMLParser):
    def __init__(self, data):
        super().__init__()
        self.tags, self.texts, self.addresses = set(), [], []
        self.feed(data.decode())
        for picture in re.findall("<svg.*?</svg>", data.decode()):
            ElementTree.fromstring(picture)
            assert not re.search(r"\b(nan|inf)\b", re.sub('href=".*?"', "", picture))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, text):
        self.texts.append(text)


def graphs_of(values, layout=BODY20, label="a"):
    times, header = np.arange(len(values)) / 4, Header(Recording(label, notes=[label]), layout, 4.0)
    return GrangerGraphs(header, times, times[:, None] + [-1, 1], np.full(len(values), label, object), values)


@pytest.mark.parametrize(
    ("limb", "names"),
    [
        ("left leg", "lfemur lhipjoint ltoes LeftUpLeg left_knee AnkleLeft thigh_l LKNE"),
        ("right arm", "rradius rclavicle rthumb mixamorig:RightForeArm right_hand RWRA"),
        ("trunk", "root lowerback lowerneck hip_center shoulder_center Hips head"),
    ],
)
def test_limbs_are_told_by_name(limb, names):
    assert {limb_of(name) for name in names.split()} == {limb}


def test_an_arrow_runs_from_the_row_to_the_column():
    strength, (knee, hand) = np.zeros((20, 20)), map(BODY20.names.index, ("left_knee", "right_hand"))
    strength[knee, hand] = 1
    circle = Circle(BODY20.names, 400, 400)
    (arrow,) = (shape for shape in circle.picture(strength).shapes if isinstance(shape, Arrow))
    assert (circle.joint_at(*arrow.curve[0]), circle.joint_at(*arrow.head[0])) == (knee, hand)
    # As in the paper, the legs are at the upper right and the right arm at the lower right.
    assert arrow.curve[0][1] < 200 < min(arrow.curve[0][0], *arrow.head[0])


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.floats(0, 1), st.integers(2, 60))
def test_no_edge_is_drawn_before_a_stronger_one_of_its_kind(seed, density, most):
    random, limbs = np.random.default_rng(seed), np.array(scene.regions(BODY20))
    strength = random.random((20, 20)) * (random.random((20, 20)) < density)
    drawn = np.zeros((20, 20), bool)
    drawn[*drawn_edges(strength, BODY20.names, most).T] = True
    assert drawn.sum() == min(most, np.count_nonzero(strength))
    for kind in (limbs == limbs[:, None], limbs != limbs[:, None]):
        assert strength[kind & drawn].min(initial=1) >= strength[kind & ~drawn].max(initial=0)


def test_a_matrix_is_a_png_that_others_can_read():
    text = svg(Heatmap("", np.array([[0, 1, np.nan]]), ["r"], list("abc"), (0, 1)).picture(300, 200), "")
    pixels = imread(io.BytesIO(b64decode(re.search('base64,(.*?)"', text)[1])))
    assert (pixels * 255).round().tolist() == [[*scene.HEAT_COLOURS[[0, 255]].tolist(), [0xD9] * 3]]


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.text())
def test_any_text_stays_text(text):
    picture = Heatmap(text, np.ones((1, 1)), [text], [text]).picture(300, 200)
    parsed = Parsed(page.document(text, page.table([text], [[MARKUP + text]]), page.figure(text, picture)))
    assert scene.printable(MARKUP + text) in parsed.texts


def test_graphs_alone_make_a_bounded_page(tmp_path):
    layout = Layout((MARKUP, "other"))
    with Results(tmp_path) as results:
        report = GaitReport(people=3, results=results)
        report.process([graphs_of(np.ones((2, 2, 2)), layout, f"{MARKUP}{n}") for n in range(300)])
        data = results.commit()[0].read_bytes()
    assert data.count(b"<svg") == 3
    assert "b" not in Parsed(data).tags
    assert b"The first 3 of 300 people" in data


@pytest.mark.parametrize("people", [1, 3])
def test_the_gait_report_is_whole_and_the_same_for_any_blocks(people, tmp_path):
    walks = tmp_path / "walks"
    for person, take in np.ndindex(people, 2):
        write_motion_table(walks / f"p{person}" / f"{take}.csv", motion(walk(person, take, 30.0), 30.0))
    write_motion_table(walks / "p0" / "standing.csv", motion(np.repeat(walk(0, 0)[:1], 60, axis=0), 30.0))
    for size in (17, 10_000):
        assert not Batch(gait_plan(), tmp_path / str(size), size).run([walks])[-1].error
    data = (tmp_path / "17" / "report.html").read_bytes()
    assert data == (tmp_path / "10000" / "report.html").read_bytes()
    parsed = Parsed(data)
    assert "script" not in parsed.tags
    assert all(address.startswith("data:image/png") for address in parsed.addresses)
    assert {"Plain trajectories", "Mahalanobis", "All joints", "Distances"} <= set(parsed.texts)
    assert re.search(r'standing</td><td class="number">0</td><td>\w', data.decode())


def test_the_causality_report_is_the_same_for_any_blocks(tmp_path):
    positions = dance()[:900]
    positions[400:420, 5] = np.nan
    take = write_motion_table(tmp_path / "take.csv", motion(positions))
    for size in (7, 10_000):
        assert not Batch(causality_plan(length=2.0, hop=0.05), tmp_path / str(size), size).run([take])[0].error
    data = (tmp_path / "7" / "take.causality.html").read_bytes()
    assert data == (tmp_path / "10000" / "take.causality.html").read_bytes()
    assert {"How much each joint drives", "How much each joint follows"} <= set(Parsed(data).texts)


def test_moments_span_a_long_take_and_the_mean_counts_every_window(tmp_path):
    values = np.zeros((4000, 20, 20))
    values[:1000, 0, 1] = -2
    graphs = graphs_of(values)
    with Results(tmp_path) as results:
        report = CausalityReport(results=results)
        report.start(graphs.header)
        report.process(graphs, motion(np.repeat(dance()[:1], 4000, axis=0), 4.0))
        report.flush()
        text = results.commit()[0].read_text("utf-8")
    assert '<td>head</td><td>shoulder_center</td><td class="number">0.500</td>' in text
    starts = [float(start) for start in re.findall(r"<figcaption>([\d.]+) to", text)]
    assert starts == pytest.approx((np.arange(6) + 0.5) * 1000 / 6, abs=20)
