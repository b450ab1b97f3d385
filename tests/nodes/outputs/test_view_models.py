import io
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinepatch.nodes.body.synthetic import dance
from kinepatch.nodes.origin.ports import Origins
from kinepatch.nodes.ports import JointValues
from kinepatch.nodes.signal.channels import Meaning
from kinepatch.nodes.views import scene
from kinepatch.nodes.views.body_view import BodyView, body_ports
from kinepatch.nodes.views.columns import Columns
from kinepatch.nodes.views.series import Curves, Heat, Leads, Period, row_at, ticks
from kinepatch.nodes.views.steady_colours import SteadyColours
from kinepatch.runtime.blocks import Block, Header, Layout, Recording
from kinepatch.runtime.patch import Port
from kinepatch.runtime.plan import Plan
from support import carried, motion

HEADER = Header(Recording("take"), Layout(("a", "=b", "c"), ((0, 1), (1, 2))), 100.0)
seeds = st.integers(0, 999)


def joint_values(values):
    return JointValues(HEADER, np.arange(len(values)) / 100, values)


@given(seeds, st.integers(1, 30_000), st.integers(1, 400))
def test_decimation_keeps_the_extremes_in_few_points(seed, frames, columns):
    values = np.random.default_rng(seed).normal(size=(frames, 3))
    values[frames // 2 + 1 : frames * 3 // 4] = np.nan
    block = joint_values(values)
    times, points = Curves(block, [2, 0]).points(Period.of(block), columns)
    assert len(times) <= 3 * columns + 4
    assert np.all(np.diff(times) > 0)
    np.testing.assert_array_equal(np.nanmax(points, axis=0), np.nanmax(values[:, [2, 0]], axis=0))
    np.testing.assert_array_equal(np.nanmin(points, axis=0), np.nanmin(values[:, [2, 0]], axis=0))


@given(st.integers(5000, 15_000), st.integers(10, 4000), st.integers(10, 4000))
def test_a_spike_stays_at_its_time_at_any_zoom(row, before, after):
    values = np.zeros((20_000, 3))
    values[row] = 1
    period = Period((row - before) / 100, (row + after) / 100)
    times, points = Curves(joint_values(values), [0]).points(period, 100)
    assert abs(times[points.argmax()] - row / 100) <= 1.5 * period.length / 100


@pytest.mark.parametrize("step", [1, 7, 64])
def test_heat_is_the_mean_length_in_each_column(step):
    values = np.random.default_rng(0).normal(size=(50 * step, 3, 3))
    values[10 * step : 12 * step + step // 2, 1] = np.nan
    block = joint_values(values)
    expected = pd.DataFrame(np.linalg.norm(values, axis=2)).groupby(np.arange(len(values)) // step).mean()
    np.testing.assert_allclose(Heat(block).means(Period.of(block), 50), expected.T, rtol=1e-5)


def test_heat_colours_mark_the_ends_and_what_is_missing():
    pixels = scene.heat_pixels(np.array([-1, 9, np.inf, np.nan]), 0, 1)
    assert [f"#{pixel & 0xFFFFFF:06x}" for pixel in pixels] == ["#fdfdf5", "#120e3a", "#120e3a", scene.MISSING_GREY]


def test_bars_are_the_stretches_of_each_origin():
    origin = np.repeat([0, -1, 2, 0], 10)
    bone, certainty = np.repeat([0, -1, 1, 0], 10), np.repeat([1, 0.7, 0, 0, 0.9, 0.6, 1, 1], 5)
    block = Origins(HEADER, np.arange(40) / 100, np.zeros((40, 3)), origin, origin, bone, certainty, origin, certainty)
    course = Leads(block).course(Period.of(block), 100)
    a, b, c = map(course.spans, course.shares.T)
    # A stretch is sure or not as a whole, by its mean.
    np.testing.assert_allclose(np.vstack(list(map(course.spans, course.unsure.T))), [[0.2, 0.3, 1]])
    np.testing.assert_allclose(course.spans(course.bone_ends[:, 1]), [[0, 0.1, 1], [0.2, 0.4, 1]])
    np.testing.assert_allclose(course.certainty, certainty)
    np.testing.assert_allclose(np.vstack([a, b, c]), [[0, 0.1, 1], [0.3, 0.4, 1], [0.2, 0.3, 1]])
    assert [row_at(block, time) for time in (-5, 0.07 - 1e-9, 0.075, 99)] == [0, 7, 7, 39]


@given(st.floats(-1e4, 1e4), st.floats(1e-2, 1e4))
def test_ticks_say_where_they_are(low, length):
    marks = ticks(low, low + length, 6)
    assert 2 <= len(marks) <= 7
    assert all(float(text) == pytest.approx(value, abs=length * 1e-6) for value, text in marks)


@given(seeds)
def test_colours_follow_the_joints_however_clusters_are_numbered(seed):
    random = np.random.default_rng(seed)
    groups = np.tile(np.repeat(np.arange(4), 5), (5000, 1))
    groups[np.arange(5000), random.integers(20, size=5000)] = random.integers(4, size=5000)
    labels = np.take_along_axis(random.random((5000, 4)).argsort(axis=1), groups, axis=1).astype(np.int8)
    labels[2000:4200] = -1
    steady = SteadyColours(labels)
    colours = {row: steady.at(row) for row in (4999, 3000, 0, 1999, 4200)}
    assert (colours.pop(3000) == -1).all()
    pairs = {pair for row in colours for pair in zip(groups[row], colours[row], strict=True)}
    assert len(pairs) == len({colour for _, colour in pairs}) == 4


def test_the_larger_part_of_a_split_keeps_its_colour():
    steady = SteadyColours(np.array([[0, 0, 0, 0, 1, 1], [0, 2, 2, 2, 1, 1]], np.int8))
    assert steady.at(1).tolist() == [2, 0, 0, 0, 1, 1]


@pytest.mark.parametrize(
    ("port", "expected"),
    [
        ("filter.origins", {"motion": "reducer", "clusters": "cluster", "values": "shapley"}),
        ("shapley.origins", {"motion": "reducer", "clusters": "cluster"}),
        ("cluster.clusters", {"motion": "reducer", "values": "shapley", "origins": "filter"}),
        ("speed.values", {"motion": "reducer"}),
        ("reducer.motion", {}),
    ],
)
def test_companions_in_the_origin_patch(port, expected):
    assert {name: found.node for name, found in body_ports(Plan.open("origin"), Port.parse(port)).items()} == expected


def test_a_running_dancer_stays_in_view_and_near_joints_are_painted_last():
    positions = dance()
    positions[..., 0] += 5 * np.arange(len(positions))[:, None] / 100
    block = motion(positions)
    view = BodyView(block, {})
    for time in [*block.times[::50], block.times[-1]]:
        frame = view.frame(time, view.home._replace(azimuth=0, elevation=0), 420, 300)
        assert (frame.points > 0).all() and (frame.points < (420, 300)).all()
        joints = [a for a, b in frame.strokes if a == b]
        assert np.all(np.diff(positions[row_at(block, time), joints, 2]) >= -1e-12)


def test_joints_grow_with_their_value_and_the_origin_is_marked():
    block = motion(dance())
    origins = carried("origin", "shapley.origins", block)
    view, row = BodyView(origins, {"motion": block}), int(np.nanargmax(origins.strength))
    frame = view.frame(block.times[row], view.home, 420, 300)
    assert frame.origin == origins.origin[row]
    assert frame.origin in frame.trails
    assert np.all(np.diff(frame.radii[origins.values[row].argsort()]) >= 0)
    assert frame.radii[frame.origin] > frame.radii.min()
    assert BodyView(joint_values(np.ones((5, 3))), {"motion": block}).motion is None


def test_a_new_port_type_becomes_a_table_with_no_formulas():
    @dataclass(slots=True, eq=False)
    class Events(Block):
        text: np.ndarray
        leader: Annotated[np.ndarray, Meaning.JOINT]
        weights: np.ndarray

    weights = np.arange(18.0).reshape(2, 3, 3)
    columns, file = (
        Columns(Events(HEADER, np.arange(2.0), np.array(["=1", "x"]), np.array([1, -1]), weights)),
        io.BytesIO(),
    )
    columns.write(file)
    table = pd.read_csv(io.BytesIO(file.getvalue()), keep_default_na=False)
    assert table["text"].tolist() == ["'=1", "x"]
    assert table["leader"].tolist() == ["'=b", ""]
    assert table["weights c-a"].tolist() == weights[:, 2, 0].tolist()
    assert [columns.text(0, column) for column in (1, 2, 4)] == ["=1", "=b", "1.0000"]


def test_a_joint_in_no_cluster_leaves_the_others_their_colours():
    colours = SteadyColours(np.array([[0, 0, 1, 1], [1, -1, 0, 0], [-1, -1, -1, -1], [0, 0, 1, 1]], np.int8))
    assert [colours.at(row).tolist() for row in (1, 2, 3)] == [[0, -1, 1, 1], [-1] * 4, [0, 0, 1, 1]]


def test_an_upper_body_has_no_floor_and_room_to_raise_its_arms():
    positions = np.repeat(dance()[:1], 200, axis=0)
    whole = BodyView(motion(positions.copy()), {})
    positions[:, ["leg" in region for region in scene.regions(whole.motion.header.layout)]] = np.nan
    head, hand = map(whole.motion.names.index, ("head", "left_hand"))
    positions[-3:, hand] = positions[0, head] + (0, 0.45, 0)
    frame = (view := BodyView(motion(positions), {})).frame(1.99, view.home, 400, 300)
    seen = frame.points[np.isfinite(frame.points).all(axis=1)]
    assert len(seen) == 12 and ((seen > 0) & (seen < (400, 300))).all() and np.ptp(seen[:, 1]) > 200
    assert not len(frame.grid) and len(whole.frame(1, whole.home, 400, 300).grid)
