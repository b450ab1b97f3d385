import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from OneEuroFilter import OneEuroFilter
from scipy import signal

from kinepatch.nodes.body.synthetic import dance
from support import DATA, carried, chain, motion, needs_data, read_motion

DANCE = dance(100)[:400]
TIMES = np.arange(400) / 100


def through(kind, block, size=None, **parameters):
    return carried(
        chain("a.motion -> b.motion", a="source", b=(kind, parameters)),
        "b.motion" if kind == "remove_spikes" else "b.values",
        block,
        size,
    )


def everywhere(values):
    return motion(np.broadcast_to(values[:, None, None], (len(values), 20, 3)))


def test_short_gaps_in_a_cubic_are_filled_exactly():
    take = everywhere(TIMES**3)
    expected = take.positions.copy()
    take.positions[50:70, 0] = take.positions[100:121, 1] = expected[100:121, 1] = np.nan
    assert_allclose(through("fill_gaps", take).positions, expected, atol=1e-9)


@pytest.mark.parametrize("look_ahead", [None, 0])
def test_spikes_go_and_swaps_are_undone(look_ahead):
    take, expected = motion(DANCE), DANCE.copy()
    take.positions[50, 3] += 0.2
    take.positions[90:95, 7] -= 0.3
    take.positions[200:300, [8, 14]] = DANCE[200:300, [14, 8]]
    expected[50, 3] = expected[90:95, 7] = np.nan
    assert_array_equal(through("remove_spikes", take, look_ahead=look_ahead).positions, expected)
    assert f"{take.names[8]} 100" in take.header.recording.notes[1]


def test_a_rest_pose_goes_and_a_lasting_step_stays():
    take = motion(DANCE)
    take.positions[0] += 1
    take.positions[100:, 4] += 0.3
    cleaned = through("remove_spikes", take, 1).positions
    assert np.isnan(cleaned[0]).all()
    assert_array_equal(cleaned[1:], take.positions[1:])


@needs_data
def test_real_dance_is_untouched():
    take = read_motion(DATA / "cmu-dance/02_01.c3d")
    assert_array_equal(through("remove_spikes", take).positions, take.positions)


def test_low_pass_is_scipys_butterworth():
    b, a = signal.butter(2, 6, fs=100)
    both = signal.filtfilt(b, a, DANCE, axis=0, padlen=100)
    assert_allclose(through("low_pass", motion(DANCE), cutoff=6).positions, both, atol=1e-5)
    forwards = signal.lfilter(b, a, DANCE, axis=0)
    assert_allclose(through("low_pass", motion(DANCE), cutoff=6, look_ahead=0).positions[80:], forwards[80:], atol=1e-4)


def test_one_euro_is_the_authors():
    take = motion(DANCE)
    take.times += 1 + np.random.default_rng(0).uniform(0, 0.005, 400)
    reference = OneEuroFilter(100, 1.0, 10.0, 1.0)
    expected = [reference(x, t) for x, t in zip(DANCE[:, 8, 0], take.times, strict=True)]
    assert_allclose(through("one_euro", take).positions[:, 8, 0], expected, atol=1e-12)


def test_lowering_the_rate_does_not_alias():
    slow = np.sin(2 * np.pi * TIMES)
    lowered = through("resample", everywhere(slow + np.sin(2 * np.pi * 22 * TIMES)), rate=30)
    assert_allclose(lowered.times, np.arange(120) / 30)
    assert_allclose(lowered.positions[10:-10, 0, 0], np.sin(2 * np.pi * lowered.times[10:-10]), atol=0.01)


def test_uneven_times_are_steadied_but_not_across_a_gap():
    times = np.delete(TIMES + np.random.default_rng(0).uniform(0.001, 0.008, 400), np.s_[100:150])
    take = everywhere(times)
    take.times = times
    steady = through("resample", take)
    assert_allclose(steady.positions[:, 0, 0], np.where((TIMES > 0.995) & (TIMES < 1.505), np.nan, TIMES)[1:])


def test_trim_keeps_both_ends():
    assert_array_equal(through("trim", motion(DANCE), 7, start_time=1, end_time=2).positions, DANCE[100:201])


@pytest.mark.parametrize("kind", ["fill_gaps", "remove_spikes", "low_pass", "resample", "one_euro"])
@settings(max_examples=10, deadline=None, derandomize=True)
@given(seed=st.integers(0, 999), size=st.integers(1, 9), look_ahead=st.sampled_from([None, 0, 0.03]))
def test_damaged_takes_do_not_depend_on_the_block_size(kind, seed, size, look_ahead):
    random, take = np.random.default_rng(seed), motion(DANCE[:120])
    take.positions[30:60, [8, 14]] = DANCE[30:60, [14, 8]]
    take.positions[random.random((120, 20)) < 0.03] += 0.4
    take.positions[random.random((120, 20)) < 0.05] = np.nan
    take.times[80:] += random.choice([0, 0.5, 100])
    parameters = {} if kind == "one_euro" else {"look_ahead": look_ahead}
    parameters |= {"rate": int(random.choice([30, 100, 144]))} if kind == "resample" else {}
    whole, cut = through(kind, take, **parameters), through(kind, take, size, **parameters)
    assert_array_equal(cut.times, whole.times)
    assert_allclose(cut.positions, whole.positions, atol=1e-9, rtol=0)


@pytest.mark.parametrize("kind", ["fill_gaps", "remove_spikes"])
def test_a_note_of_cleaning_names_the_performer(kind):
    take = motion(DANCE.copy(), performer="Ada")
    take.positions[50, 3] += 0.2
    take.positions[70, 0] = np.nan
    through(kind, take)
    assert [note[:5] for note in take.header.recording.notes] == ["Ada: "]
