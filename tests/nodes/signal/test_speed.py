import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import savgol_filter

from kinepatch.nodes.body.synthetic import dance
from kinepatch.nodes.signal.moving import moving_mean, moving_median
from support import carried, motion

DANCE = dance()[:400]


def test_savgol_speed_agrees_with_scipy():
    expected = np.linalg.norm(savgol_filter(DANCE, 25, 2, deriv=1, delta=0.01, axis=0), axis=2)
    assert np.allclose(carried("origin", "speed.values", motion(DANCE)).values[12:-12], expected[12:-12])


@given(st.integers(0, 999), st.integers(0, 6))
def test_moving_windows_agree_with_pandas(seed, half):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random((30, 3)) < 0.2, np.nan, rng.normal(size=(30, 3)))
    rolling = pd.DataFrame(values).rolling(2 * half + 1, center=True, min_periods=1)
    for ours, theirs in ((moving_mean, rolling.mean()), (moving_median, rolling.median())):
        np.testing.assert_allclose(ours(values, 0, 30, half, half), np.where(np.isnan(values), np.nan, theirs))


def test_rows_left_out_of_a_file_are_no_burst_of_speed():
    steady = motion(DANCE[:1] + np.arange(300)[:, None, None] * [0.01, 0, 0])
    for patch in ("origin", "origin-paper"):
        speeds = carried(patch, "speed.values", steady[np.r_[:100, 103:200, 250:300]]).values
        assert np.allclose(np.delete(speeds, [0, 197], axis=0), 1.0)  # A first frame has no backward difference.
