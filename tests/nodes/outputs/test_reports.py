import io
import json
import re
from base64 import b64decode
from datetime import date
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from gait_views import causality_plan, gait_plan
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.image import imread
from simulated_samples import walks as simulated_walks

from kinepatch.nodes.body.skeleton import BODY20
from kinepatch.nodes.body.synthetic import dance
from kinepatch.nodes.body.walkers import walk
from kinepatch.nodes.learning.classifiers import classifier
from kinepatch.nodes.learning.evaluation import evaluation
from kinepatch.nodes.learning.ports import GrangerGraphs
from kinepatch.nodes.outputs.causality_report import CausalityReport
from kinepatch.nodes.outputs.gait_report import GaitReport
from kinepatch.nodes.views import page, scene, score_page
from kinepatch.nodes.views.charts import Heatmap
from kinepatch.nodes.views.graph_view import Circle, drawn_edges, limb_of
from kinepatch.nodes.views.limb_lead import LimbLead
from kinepatch.nodes.views.picture import Arrow
from kinepatch.nodes.views.svg import svg
from kinepatch.runtime.blocks import Header, Layout, Recording, Settled
from kinepatch.runtime.results import Results
from kinepatch.runtime.runs.batch import Batch
from kinepatch.runtime.runs.folder import commit
from kinepatch.runtime.spreadsheets import printable
from support import DATA, command, motion, needs_data, write_motion_table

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
        self.texts += [text] if text.strip() else []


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
    assert printable(MARKUP + text) in parsed.texts


def test_graphs_alone_make_a_bounded_page(tmp_path):
    layout = Layout((MARKUP, "other"))
    with Results(tmp_path) as results:
        report = GaitReport(people=3, results=results)
        report.process([graphs_of(np.ones((2, 2, 2)), layout, f"{MARKUP}{n}") for n in range(300)])
        data = commit(results)[0][0].read_bytes()
    assert data.count(b"<svg") == 3
    assert "b" not in Parsed(data).tags
    assert {"297 people", "No graph is drawn past the first 3 people: see 'people'."} <= set(Parsed(data).texts)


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
    assert "No whole gait cycle was found. (p0/standing)" in parsed.texts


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
        text = commit(results)[0][0].read_text("utf-8")
    assert '<td>head</td><td>shoulder_center</td><td class="number">0.500</td>' in text
    starts = [float(start) for start in re.findall(r"<figcaption>([\d.]+) to", text)]
    assert starts == pytest.approx((np.arange(6) + 0.5) * 1000 / 6, abs=20)


def test_the_opening_has_its_parts_in_order_and_many_notes_hide_no_guess(tmp_path):
    results = Results(tmp_path)
    results.inputs = [Recording(f"take{n}", tmp_path / f"{n}.npy", notes=[f"Note {n}."]) for n in range(30)]
    results.inputs[29].settled = {"rate": Settled("30 Hz", "default", "30 Hz is a guess.")}
    results.failures = {MARKUP: "it is empty."}
    before, opening = date.today(), page.run_opening("Found.", results, ["Dropped."])
    texts = Parsed(opening.encode()).texts
    assert texts[0] == "Found."
    assert texts[1] in {f"Made from 30 recordings, without 1 that failed, on {day}." for day in (before, date.today())}
    assert "take7 (7.npy)" in texts[3]
    assert texts[5:8] == [f"Failed: it is empty. ({MARKUP})", "Dropped.", "30 Hz is a guess. (take29)"]
    assert texts[-30:] == [f"Note {n}. (take{n})" for n in range(30)]


def test_the_gait_page_says_who_was_scored_and_who_was_lost(tmp_path):
    for person, take in [(0, 0), (0, 1), (1, 0), (1, 1), (2, 0)]:
        write_motion_table(tmp_path / f"in/p{person}/{take}.csv", motion(walk(person, take, 30.0), 30.0))
    write_motion_table(tmp_path / "in/stands/0.csv", motion(np.repeat(walk(0, 0)[:1], 60, axis=0), 30.0))
    (tmp_path / "in/broken").mkdir()
    (tmp_path / "in/broken/0.c3d").write_bytes(b"cut")
    command("run", "gait", tmp_path / "in", "-o", tmp_path / "out")
    graph, plain = json.loads((tmp_path / "out/metrics.json").read_text())["methods"]
    opening, _, rest = (tmp_path / "out/report.html").read_text("utf-8").partition("</header>")
    assert f"among 3, in {graph['ccr']:.1%} of {graph['scored']} gait cycles from 2 people" in opening
    assert re.search(f"same classifier, “Plain trajectories” scored .*: {plain['ccr']:.1%}", opening)
    assert "gave a gait cycle. (broken, stands)" in opening
    assert "taken for them. (p2)" in opening
    assert re.search("broken/0</td>.*?failed", rest)


def test_another_classifiers_score_is_not_set_beside_the_graphs(tmp_path):
    samples = simulated_walks()
    scores = evaluation(classifier(samples), evaluation(classifier(samples, method="lda")), name="Rival")
    assert "Rival" not in score_page.finding(scores.rows)
    with Results(tmp_path) as results:
        GaitReport(results=results).process(samples, scores)
        tables = re.findall("<table.*?</table>", commit(results)[0][0].read_text("utf-8"), re.DOTALL)
    assert [("Granger graph" in each, "Rival" in each) for each in tables[:2]] == [(True, False), (False, True)]


def test_with_many_people_each_has_a_graph_and_each_mistake_is_named(tmp_path):
    samples = simulated_walks(people=58, takes=2, cycles=2)
    scores = evaluation(classifier(samples))
    with Results(tmp_path) as results:
        GaitReport(results=results).process(samples, scores)
        text = commit(results)[0][0].read_text("utf-8")
    people, counts = scores.rows[0].people, scores.rows[0].confusion
    assert re.findall(r"<figcaption>(p\d+),", text) == list(people)
    named = np.zeros_like(counts)
    for person, others in re.findall(r"<td>(p\d+)</td><td>\d of 4</td><td>(.*?)</td>", text):
        for other, count in re.findall(r"(p\d+) \((\d)\)", others):
            named[people.index(person), people.index(other)] = count
    assert named.sum() > 58
    assert (named == counts - np.diag(counts.diagonal())).all()


@pytest.mark.parametrize("take", [[], pytest.param([DATA / "cmu-dance/05_02.bvh"], marks=needs_data)])
def test_the_leading_limb_is_that_of_the_table_of_leads(take, tmp_path):
    command("run", "causality", *take, "-o", tmp_path)
    lead = pd.read_csv(next(tmp_path.glob("*.lead.csv")), index_col="time")
    wanted = lead.T.groupby(np.array(scene.regions(Layout(tuple(lead))))).sum().idxmax()
    text = next(tmp_path.glob("*.causality.html")).read_text("utf-8")
    turns = re.findall(r'<td>([a-z ]+)</td><td>([\d.]+) to [\d.]+ s</td><td class="number">(\d+)', text)
    assert [limb for limb, _, count in turns for _ in range(int(count))] == wanted.tolist()
    assert [float(start) for _, start, _ in turns] == pytest.approx(wanted.index[wanted != wanted.shift()], abs=0.01)
    assert f"leads in {wanted.value_counts().max()} of {len(lead)} windows of 4 s" in text


def test_a_lane_is_filled_where_its_limb_leads_and_not_across_a_gap():
    limbs = LimbLead(["left_hand", "right_foot"], 1.0)
    for time, lead in {0: 1, 1: 1, 4: 1, 5: -1, 6: -1, 7: 0}.items():
        limbs.add(time, np.array([lead, -lead]))
    assert limbs.finding(4) == "The left arm leads in 3 of 6 windows of 4 s, the right leg in 2 and none in 1."
    wide = svg(limbs.picture(640), "")
    bars = re.findall(r'd="M([\d.]+) \S+ ([\d.]+) \S+ fill="none" stroke="(\S+)" stroke-width="16', wide)
    edges = np.array([bar[:2] for bar in bars], float)
    seconds = 8 * (edges - edges.min()) / np.ptp(edges) - 0.5
    np.testing.assert_allclose(seconds, [[-0.5, 1.5], [3.5, 4.5], [4.5, 6.5], [6.5, 7.5]], atol=0.3)
    assert [bar[2] for bar in bars[:3]] == [
        scene.REGION_COLOURS[limb] for limb in ("left arm", "left arm", "right leg")
    ]
