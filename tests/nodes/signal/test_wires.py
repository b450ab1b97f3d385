"""Wires that make sense fit, and give on a file what they give live."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

import kinepatch as kp
from kinepatch.nodes.body.duet import duet
from kinepatch.nodes.body.skeleton import JOINTS
from kinepatch.nodes.body.synthetic import dance
from kinepatch.nodes.signal import units
from kinepatch.runtime.engine.executor import Executor
from kinepatch.runtime.engine.live import LiveRun
from kinepatch.runtime.errors import KinepatchError
from kinepatch.runtime.patch import Port
from kinepatch.runtime.runs.batch import Batch
from support import carried, chain, motion

DANCE = dance(50)[:500]
LEFT, RIGHT = JOINTS.index("left_hand"), JOINTS.index("right_hand")


def built(*nodes):
    """A source, and these nodes one after the other. The last port's name comes with it."""
    patch, port = kp.Patcher().add("source", "source"), "source.motion"
    for number, (kind, parameters, wired, output) in enumerate(nodes):
        patch.add(f"n{number}", kind, **parameters).wire(port, f"n{number}.{wired}")
        port = f"n{number}.{output}"
    return patch, port


def on_a_file_and_live(patch, port):
    whole, stream = patch.run(DANCE, rate=50)[port], patch.stream(50)
    answers = [*map(stream.push, DANCE), stream.finish()]
    assert_allclose(np.concatenate([answer[port].values for answer in answers if port in answer]), whole.values)
    return whole


def test_the_left_hand_above_a_height():
    height = "coordinates", {"joints": ["left_hand"], "axes": "y"}, "values", "signals"
    level = float(np.median(DANCE[:, LEFT, 1]) + 0.05)
    above = "threshold", {"level": level, "hysteresis": 0, "hold": 0}, "values", "signals"
    found = on_a_file_and_live(*built(height, above))
    assert (found.names, set(found.values.flat)) == (("left_hand/y",), {0, 1})
    assert_array_equal(found.values[:, 0], DANCE[:, LEFT, 1] > level)


def test_the_distance_between_the_hands_smoothed():
    apart = "joint_distances", {"pairs": ["left_hand-right_hand"]}, "motion", "signals"
    found = on_a_file_and_live(*built(apart, ("low_pass", {"cutoff": 3}, "values", "values")))
    expected = signal.filtfilt(*signal.butter(2, 3, fs=50), np.linalg.norm(DANCE[:, LEFT] - DANCE[:, RIGHT], axis=1))
    assert (type(found.block), found.unit) == (kp.Signals, "m")
    assert_allclose(found.values[60:-60, 0], expected[60:-60], atol=1e-4)


def test_a_speed_is_filled_low_passed_resampled_and_differentiated():
    general = [("fill_gaps", {}), ("low_pass", {"cutoff": 2}), ("resample", {"rate": 10}), ("velocity", {})]
    patch, port = built(("speed", {}, "motion", "values"), *((*node, "values", "values") for node in general))
    found = on_a_file_and_live(patch, port)
    assert (found.values.shape, found.unit, found.header.rate) == ((100, 20), "m/s²", 10)
    spans = patch.plan().spans(50)
    assert spans["n4"].delay - spans["n3"].delay == pytest.approx(0.2)


DUET = {
    "one": ("select_performer", {"performer": "1"}),
    "two": ("select_performer", {"performer": "2"}),
    "less": ("arithmetic", {"operation": "subtract"}),
    "all": "speed",
}
SELECTING = "s.motion -> all.motion", "all.values -> one.values", "all.values -> two.values"


def duet_speeds(rate):
    both = duet(rate).reshape(-1, 2, 20, 3)
    return [
        carried(chain("a.motion -> b.motion", a="source", b="speed"), "b.values", motion(both[:, who], rate)).values
        for who in (0, 1)
    ]


@pytest.mark.parametrize("size", [1, 7, 5000])
@pytest.mark.parametrize(("first", "second"), [("one", "two"), ("all", "one"), ("all", "two"), ("two", "all")])
def test_one_dancers_speed_less_the_others(tmp_path, first, second, size):
    wires = f"{first}.values -> less.first", f"{second}.values -> less.second", "less.values -> csv.values"
    source = "source", {"synthetic": "duet", "rate": 10}
    outcome, _ = Batch(chain(*SELECTING, *wires, s=source, csv="values_csv", **DUET), tmp_path, size).run()
    tables = [pd.read_csv(path).to_numpy()[:, 1:] for path in sorted(outcome.written) if path.suffix == ".csv"]
    speeds = duet_speeds(10)
    chosen = {"one": speeds[:1], "two": speeds[1:], "all": speeds}
    assert_allclose(tables, np.subtract(chosen[first], chosen[second]), atol=1e-6)


def test_one_dancers_speed_less_the_others_live():
    source = "replay", {"synthetic": "duet", "rate": 10}
    names = kp.Patcher().add("s", "source", synthetic="duet").run()._streams["s.motion"]
    named = {key: ("select_performer", {"performer": who}) for key, (_, who) in zip(("one", "two"), names, strict=True)}
    plan = chain(*SELECTING, "one.values -> less.first", "two.values -> less.second", s=source, **DUET | named)
    live, seen = LiveRun(plan.require_sound()), []
    live.watch({Port("less", "values"): lambda block: (seen.append(block), len(seen) > 3 and live.stop())})
    live.run()
    assert_allclose(seen[0].join(seen).values[:3], np.subtract(*duet_speeds(10))[:3], atol=1e-9)


def test_a_wired_input_that_gives_nothing_is_not_taken_for_an_unwired_one():
    wires = "s.motion -> less.first", "s.motion -> late.values", "late.values -> less.second"
    plan = chain(*wires, s="source", late=("trim", {"start_time": 1000}), less=DUET["less"]).require_sound()
    executor, seen, take = Executor(plan), [], motion(DANCE)
    executor.watch(Port("less", "values"), seen.append)
    executor.push(Port("s", "motion"), take)
    executor.finish()
    assert (seen, "'second' had nothing" in take.header.recording.notes[0]) == ([], True)


def test_an_output_keeps_its_inputs_type_where_that_holds():
    wires = ["s.motion -> v.motion", "v.values -> f.values", "s.motion -> smooth.values"]
    wires += [f"f.origins -> {name}.values" for name in ("late", "low")]
    plan = chain(*wires, s="source", v="speed", f="frame_filter", late="delay", low="low_pass", smooth="low_pass")
    titles = [plan.port_type(Port(name, "values"), "output").title for name in ("late", "low", "smooth")]
    assert titles == ["Origins", "JointValues", "Motion"]
    origins, late = (carried(plan, port, motion(DANCE, 50)).origin for port in ("f.origins", "late.values"))
    assert_array_equal(late, [*[-1] * 25, *origins[:-25]])
    wrong = chain(
        *wires,
        "low.values -> r.motion",
        s="source",
        v="speed",
        f="frame_filter",
        late="delay",
        low="low_pass",
        smooth="low_pass",
        r="speed",
    )
    assert "takes Motion, but 'low.values' gives JointValues" in str(wrong.problems[0])


def test_a_node_takes_any_number_of_inputs():
    wires = [f"s.motion -> all.values{number}" for number in (*range(2, 12), 40)]
    plan = chain(*wires, s="source", all="combine")
    assert list(plan.ports("all", "input"))[-2:] == ["values40", "values41"]
    assert carried(plan, "all.signals", motion(DANCE)).values.shape == (500, 11 * 20)


def test_different_units_are_not_added():
    wires = "s.motion -> v.values", "s.motion -> a.values", "v.values -> sum.first", "a.values -> sum.second"
    plan = chain(*wires, s="source", v="velocity", a="acceleration", sum=("arithmetic", {"operation": "add"}))
    with pytest.raises(KinepatchError, match="m/s and m/s²"):
        carried(plan, "sum.values", motion(DANCE))
    assert units.common("J", units.product("kg", "m/s", 2)) == "J"


UNITS = st.sampled_from(["m", "m/s", "m/s³", "1/m", "kg·m²/s", "rad/s", "J", "m^0.5"])


@given(UNITS, UNITS, st.sampled_from([1, 2, 0.5, -3]))
def test_dividing_by_a_unit_undoes_multiplying_by_it(first, second, power):
    assert units.common(first, units.product(units.product(first, second, power), second, -power) or "1") == first
