"""The stream model, on small nodes made for the purpose."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.typing import NDArray

from kinepatch.nodes.body.synthetic import dance
from kinepatch.nodes.ports import JointValues, Motion
from kinepatch.runtime.blocks import Block, Header, Layout, Recording
from kinepatch.runtime.declare import node
from kinepatch.runtime.engine.executor import Executor
from kinepatch.runtime.engine.playback import capture
from kinepatch.runtime.engine.station import NodeError
from kinepatch.runtime.engine.windows import Reach, Window
from kinepatch.runtime.node import Node, Source, Whole, Writer
from kinepatch.runtime.patch import Port
from kinepatch.runtime.registry import register
from kinepatch.runtime.runs.batch import Batch
from support import chain, motion, write_motion_table

OUT = Port("a", "numbers")


@dataclass(slots=True, eq=False)
class Numbers(Block):
    x: np.ndarray


def numbers(x, times=None, name="take", performer=""):
    header = Header(Recording(name), Layout(("x",)), 10.0, "", performer)
    return Numbers(header, np.arange(len(x)) / 10 if times is None else np.array(times, float), np.array(x, float))


@node
class Counter(Source):
    step: float = 1.0

    def recordings(self, inputs):
        return [Recording(path.name) for path in inputs] or [Recording("own")]

    def read(self, recording, frames) -> Iterator[Numbers]:
        whole = numbers(self.step * np.arange(5))
        whole.header = whole.header._replace(recording=recording)
        yield from (whole[row : row + frames] for row in range(0, 5, frames))


@node
class LiveCounter(Counter):
    live = True


@node
class Sum(Node):
    back: int = 2
    ahead: int = 3

    def reach(self, rate):
        return Reach(self.back, self.ahead)

    def process(self, numbers: Window[Numbers]) -> Numbers:
        x, rows = numbers.block.x, range(numbers.start, numbers.stop)
        sums = [x[max(0, row - self.back) : row + self.ahead + 1].sum() for row in rows]
        return Numbers(numbers.block.header, numbers.times, np.array(sums))


@node
class Running(Node):
    def start(self, header):
        self.total = 0.0

    def process(self, numbers: Numbers) -> Numbers:
        sums = self.total + np.cumsum(numbers.x)
        self.total, self.header = sums[-1], numbers.header
        return Numbers(numbers.header, numbers.times, sums)

    def tick(self, now):
        return Numbers(self.header, np.array([now]), np.array([np.nan]))


@node
def minus(first: Numbers, second: Numbers) -> Numbers:
    return Numbers(first.header, first.times, first.x - second.x)


@node
def centre(numbers: Whole[Numbers]) -> Numbers:
    return Numbers(numbers.header, numbers.times, numbers.x - numbers.x.mean())


@node
def over_total(takes: list[Numbers]) -> list[Numbers]:
    return [Numbers(take.header, take.times, take.x / sum(other.x.sum() for other in takes)) for take in takes]


class Signs(NamedTuple):
    negative: Numbers
    positive: Numbers


@node
def signs(numbers: Numbers) -> Signs:
    return Signs(numbers[numbers.x < 0], numbers[numbers.x > 0])


@node
def fragile(numbers: Numbers) -> Numbers:
    if (numbers.x == 3).any():
        raise ValueError("three")
    return numbers


@node
class Save(Writer):
    def start(self, header):
        self.file = self.results.create(header, ".txt")

    def process(self, numbers: Numbers) -> None:
        self.file.write(b"".join(b"%g " % x for x in numbers.x))


@pytest.fixture(autouse=True)
def _nodes(declare):
    declare(counter=Counter, live=LiveCounter, sum=Sum, running=Running, minus=minus, centre=centre)
    declare(over_total=over_total, signs=signs, fragile=fragile, save=Save)


def watched(plan, port, **options):
    executor, seen = Executor(plan.require_sound(), **options), []
    executor.watch(Port.parse(port), seen.append)
    return executor, seen


@given(st.lists(st.integers(1, 90), min_size=1, max_size=12), st.integers(0, 70), st.integers(0, 70))
def test_a_window_and_its_join_do_not_depend_on_the_blocks(sizes, back, ahead):
    wires = "a.numbers -> s.numbers", "a.numbers -> m.first", "s.numbers -> m.second"
    executor, seen = watched(
        chain(*wires, a="counter", s=("sum", {"back": back, "ahead": ahead}), m="minus"), "m.numbers"
    )
    take = numbers(np.random.default_rng(1).integers(0, 99, sum(sizes)))
    for end, size in zip(np.cumsum(sizes), sizes, strict=True):
        executor.push(OUT, take[end - size : end])
        assert sum(map(len, seen)) == max(0, end - ahead)
    executor.finish()
    sums = np.convolve(take.x, np.ones(back + ahead + 1))[ahead : ahead + len(take)]
    assert np.array_equal(Block.join(seen).x, take.x - sums)
    assert np.array_equal(Block.join(seen).times, take.times)


def two_sources():
    return watched(
        chain("a.numbers -> m.first", "b.numbers -> m.second", a="counter", b="counter", m="minus"), "m.numbers"
    )


def test_a_slower_input_is_held_and_is_missing_before_it_starts():
    executor, seen = two_sources()
    executor.push(OUT, numbers([0] * 6))
    executor.push(Port("b", "numbers"), numbers([-1, -2], [0.15, 0.3]))
    assert len(Block.join(seen)) == 4
    executor.finish()
    np.testing.assert_array_equal(Block.join(seen).x, [np.nan, np.nan, 1, 2, 2, 2])


@pytest.mark.parametrize("order", [("3", ""), ("", "3")])
def test_a_dancer_without_a_name_neither_waits_for_a_named_one_nor_serves_them(order):
    executor, seen = two_sources()
    for time, performer in enumerate(order * 2):
        executor.push(Port("b", "numbers"), numbers([time], [time / 10], performer=performer))
        executor.push(OUT, numbers([3 * time], [time / 10], performer=performer))
    assert [(block.header.performer, *block.x) for block in seen] == list(zip(order * 2, [0, 2, 4, 6], strict=True))


def test_a_silent_input_holds_a_live_patch_up_only_briefly():
    executor, seen = two_sources()
    executor.push(Port("b", "numbers"), numbers([1]))
    executor.push(OUT, numbers([5, 6, 7]))
    executor.tick(0.21)
    assert Block.join(seen).x.tolist() == [4]
    executor.tick(1.0)
    assert Block.join(seen).x.tolist() == [4, 5, 6]


def test_performers_keep_their_own_history_and_hear_ticks():
    executor, seen = watched(chain("a.numbers -> r.numbers", a="counter", r="running"), "r.numbers")
    for performer, x in (("one", 1), ("two", 10), ("one", 1)):
        executor.push(OUT, numbers([x], performer=performer))
    assert [block.x[0] for block in seen] == [1, 10, 2]
    executor.tick(4.0)
    assert [(block.header.performer, block.times[0]) for block in seen[3:]] == [("one", 4.0), ("two", 4.0)]


def test_a_node_can_have_a_whole_recording_and_several_outputs():
    plan = chain("a.numbers -> c.numbers", "c.numbers -> s.numbers", a="counter", c="centre", s="signs")
    executor, seen = watched(plan, "s.positive")
    take = numbers([1, 2, 6])
    for row in range(3):
        executor.push(OUT, take[row : row + 1])
    executor.finish()
    assert [block.x.tolist() for block in seen] == [[3]]


def test_a_data_set_node_sees_every_recording(tmp_path):
    plan = chain("a.numbers -> t.takes", "t.numbers -> w.numbers", a="counter", t="over_total", w="save")
    Batch(plan, tmp_path, frames=2).run([tmp_path / "one", tmp_path / "two"])
    assert (tmp_path / "one.txt").read_text() == (tmp_path / "two.txt").read_text() == "0 0.05 0.1 0.15 0.2 "


def test_a_second_source_accompanies_every_recording(tmp_path):
    wires = "a.numbers -> m.first", "b.numbers -> m.second", "m.numbers -> w.numbers"
    plan = chain(*wires, a="counter", b=("counter", {"step": 3}), m="minus", w="save")
    Batch(plan, tmp_path, frames=1).run([tmp_path / "one", tmp_path / "two"])
    assert (tmp_path / "two.txt").read_text() == "0 -2 -4 -6 -8 "


def test_a_whole_data_node_is_refused_behind_a_live_source():
    plan = chain("a.numbers -> s.numbers", "s.numbers -> c.numbers", a="live", s="sum", c="centre")
    assert [str(problem) for problem in plan.problems] == [
        "node 'c': it needs a whole recording, which a live source never completes."
    ]


def test_starting_anywhere_gives_what_a_full_run_gives():
    plan = chain("a.numbers -> s.numbers", "s.numbers -> t.numbers", a="counter", s="sum", t="sum")
    assert plan.spans(10.0)["t"] == pytest.approx((0.4, 0.6, 10))
    take, port = numbers(np.arange(100) ** 2), Port("t", "numbers")
    whole, part = (capture(plan, [port], [(OUT, take)], *span)[port][""] for span in ((), (4.0, 5.0)))
    assert np.array_equal(part.x, whole.x[40:51])


def test_a_failure_names_the_node_the_recording_and_the_time():
    executor, _ = watched(chain("a.numbers -> f.numbers", a="counter", f="fragile"), "f.numbers")
    with pytest.raises(NodeError, match=r"node 'f' failed on solo at 1\.50 s: ValueError: three"):
        executor.push(OUT, numbers([3], [1.5], "solo"))


def test_a_failing_branch_can_leave_the_others_running():
    wires, failures = ("a.numbers -> f.numbers", "f.numbers -> s.numbers", "a.numbers -> r.numbers"), []
    executor, seen = watched(
        chain(*wires, a="counter", f="fragile", s="sum", r="running"), "r.numbers", on_error=failures.append
    )
    for x in (3, 3, 1):
        executor.push(OUT, numbers([x]))
    assert [failure.node for failure in failures] == ["f"]
    assert seen[-1].x[0] == 7


def test_a_failure_leaves_no_partial_result(tmp_path):
    plan = chain("a.numbers -> w.numbers", "a.numbers -> f.numbers", a="counter", w="save", f="fragile")
    (outcome,) = Batch(plan, tmp_path / "out", frames=1).run()
    assert "three" in outcome.error
    assert not list(tmp_path.iterdir())


def test_a_very_long_chain_runs_to_its_end():
    names = ["a", *(f"n{number}" for number in range(1500))]
    wires = [f"{names[place]}.numbers -> {name}.numbers" for place, name in enumerate(names[1:])]
    executor, seen = watched(chain(*wires, a="counter", **dict.fromkeys(names[1:], "running")), "n1499.numbers")
    executor.push(OUT, numbers([7]))
    assert seen[0].x[0] == 7


def test_an_array_field_is_sliced_however_it_is_annotated():
    @dataclass
    class Spelt(Block):
        plain: NDArray[np.float64]
        optional: np.ndarray | None

    block = Spelt(numbers([1]).header, np.arange(10.0), np.ones(10), np.ones(10))
    assert [len(array) for array in block[:3].arrays().values()] == [3, 3, 3]


def test_a_data_set_node_refuses_many_recordings_at_an_input_for_one(tmp_path):
    @node
    def against(takes: list[Numbers], one: Numbers) -> Numbers:
        """Give the one."""
        return one

    register("against", against)
    plan = chain("a.numbers -> t.takes", "a.numbers -> t.one", a="counter", t="against")
    assert "takes one result, and got 2" in Batch(plan, tmp_path).run([tmp_path / "one", tmp_path / "two"])[-1].error


def test_an_input_is_not_held_across_a_pause():
    plan = chain("a.numbers -> m.first", "b.numbers -> m.second", a="counter", b="counter", m="minus")
    executor, seen = watched(plan, "m.numbers")
    executor.push(Port("b", "numbers"), numbers([1, 2], [0.0, 60.1]))
    executor.push(OUT, numbers([5, 5, 5, 5], [0.0, 0.1, 60.0, 60.1]))
    np.testing.assert_array_equal(seen[0].x, [4, 4, np.nan, 3])


def test_a_column_that_a_node_reads_outdates_its_results(tmp_path):
    @node
    def weighed(motion: Motion) -> JointValues:
        """Give the dancer's weight."""
        weight = float(motion.header.recording.column("weight"))
        return JointValues(motion.header, motion.times, np.full(motion.positions.shape[:2], weight))

    register("weighed", weighed)
    plan = chain("a.motion -> b.motion", "b.values -> c.values", a="source", b="weighed", c="values_csv")
    takes = [write_motion_table(tmp_path / f"{name}.csv", motion(dance(30)[:20], 30)) for name in "ab"]
    reused = []
    for rows in ("a,50,x\nb,60,x", "a,50,y\nb,70,y"):
        (tmp_path / "sheet.csv").write_text(f"take,weight,mood\n{rows}")
        reused = [each.reused for each in Batch(plan, tmp_path / "out", sheet=tmp_path / "sheet.csv").run(takes)]
    assert reused[:2] == [True, False]
    assert ",70.0," in (tmp_path / "out/b.values.csv").read_text()
