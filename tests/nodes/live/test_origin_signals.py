import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from live_output import led_by, signals_of

from kinepatch.nodes.live.origin_signals import OriginSignals
from kinepatch.nodes.ports import Signals


def test_the_place_glides_to_the_joint_and_is_held_without_one():
    origins, body = led_by([-1, 4, *[7] * 10, -1, -1])
    body.positions[:] = body.positions[0]
    values = signals_of(origins, body, glide=0.1, fade=0.1).values
    first, second = body.positions[0, [4, 7]]
    np.testing.assert_allclose(values[:2, 2:5], [[0, 0, 0], first])
    np.testing.assert_allclose(values[11:, 2:5], [second + (first - second) / np.e] * 3)
    np.testing.assert_allclose(values[11:13, 5 + 7], (1 - 1 / np.e) * np.exp([0, -0.1]))
    assert values[:, 0].tolist() == origins.origin.tolist()


@given(st.lists(st.tuples(st.integers(-1, 19), st.integers(0, 20)), min_size=1, max_size=20), st.integers(1, 5))
def test_lost_joints_never_give_nan_and_the_block_size_does_not_matter(frames, size):
    origins, body = led_by([joint for joint, _ in frames])
    origins.values = origins.values.copy()
    for row, (_, lost) in enumerate(frames):
        body.positions[row, :lost] = origins.values[row, :lost] = np.nan
    whole = signals_of(origins, body).values
    assert np.isfinite(whole).all() and (whole[:, 5:25] >= 0).all() and (whole[:, 5:25] <= 1).all()
    assert whole[:, 25].tolist() == [lost < 20 for _, lost in frames]
    assert (whole[whole[:, 0] < 0, 26:] == (-1, 0, -1)).all()
    node = OriginSignals()
    node.start(origins.header)
    cut = [node.process(origins[row : row + size], body[row : row + size]) for row in range(0, len(body), size)]
    np.testing.assert_array_equal(Signals.join(cut).values, whole)
