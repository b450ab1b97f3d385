"""The features of each joint and of the whole body."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyeyesweb.low_level.contraction_expansion import EllipsoidSphericity, PointsDensity
from pyeyesweb.low_level.equilibrium import Equilibrium
from pyeyesweb.low_level.geometric_symmetry import GeometricSymmetry
from pyeyesweb.low_level.kinetic_energy import KineticEnergy
from scipy.signal import savgol_filter
from scipy.spatial.transform import Rotation

from kinepatch.nodes.body.axes import in_own_axes, leftward
from kinepatch.nodes.body.skeleton import JOINTS
from kinepatch.nodes.body.synthetic import dance
from kinepatch.nodes.qualities.masses import mass_shares
from kinepatch.nodes.signal.derivatives import derivative
from kinepatch.runtime.blocks import Layout
from kinepatch.runtime.errors import KinepatchError
from support import DATA, carried, chain, motion, needs_data, read_motion

J = JOINTS.index
TIMES = np.arange(100) / 100
MIDDLE = slice(13, -13)
DANCE = dance(100)[200:300] + np.random.default_rng(0).normal(0, 0.002, (100, 20, 3))
SHARES = mass_shares(JOINTS)
OF_VELOCITY = ("kinetic_energy", "quantity_of_motion")
MOVING = ("velocity", "acceleration", "jerk", "curvature", "turning_rate", "angular_momentum", *OF_VELOCITY)
OF_POSE = ("joint_flexion", "contraction", "symmetry", "equilibrium")
WHOLE_BODY = ("quantity_of_motion", "contraction", "symmetry", "equilibrium")


def feature(name, positions, size=None, **params):
    wires = ["a.motion -> v.motion", "v.values -> f.values"] if name in OF_VELOCITY else ["a.motion -> f.motion"]
    plan = chain(*wires, a="source", f=(name, params), **({"v": "velocity"} if name in OF_VELOCITY else {}))
    block = motion(positions) if isinstance(positions, np.ndarray) else positions
    return carried(plan, "f.signals" if name in WHOLE_BODY else "f.values", block, size).values


def close(actual, expected, tolerance=1e-7):
    np.testing.assert_allclose(actual, np.broadcast_to(expected, np.shape(actual)), rtol=tolerance, atol=tolerance)


def standing():
    """A flat, symmetric pose with level arms, and feet 0.4 m apart."""
    trunk = {"head": 1.7, "shoulder_center": 1.5, "spine": 1.25, "hip_center": 1.0}
    limbs = {"shoulder": (0.2, 1.5), "elbow": (0.5, 1.5), "wrist": (0.7, 1.5), "hand": (0.8, 1.5)}
    limbs |= {"hip": (0.2, 1.0), "knee": (0.2, 0.5), "ankle": (0.2, 0.1), "foot": (0.2, 0.0)}
    pose = np.zeros((20, 3))
    for joint, height in trunk.items():
        pose[J(joint), 1] = height
    for joint, (x, y) in limbs.items():
        pose[[J(f"left_{joint}"), J(f"right_{joint}")], :2] = (x, y), (-x, y)
    return pose


def spinning(rate):
    return np.array([Rotation.from_rotvec([0, rate * t, 0]).apply(standing()) for t in TIMES])


@pytest.mark.parametrize(("name", "order"), [("velocity", 1), ("acceleration", 2), ("jerk", 3)])
def test_derivatives_are_savitzky_golay(name, order):
    for degree in (order, order + 1):
        close(feature(name, DANCE)[MIDDLE], savgol_filter(DANCE, 25, degree, order, 0.01, axis=0)[MIDDLE], 1e-6)
    trailing = feature(name, DANCE, look_ahead=0)
    close(trailing[24:], savgol_filter(DANCE, 25, order, order, 0.01, axis=0)[12:-12], 1e-6)


@pytest.mark.parametrize(("order", "answer"), [(1, 1), (2, 2), (3, 6)])
def test_a_power_of_time_is_exact_across_gaps_and_uneven_times(order, answer):
    times = TIMES + np.random.default_rng(1).uniform(0, 0.004, 100)
    values = times[:, None] ** order
    values[40:44] = np.nan
    close(derivative(values, times, 100, 0, 100, 12, 12, order), answer + 0 * values)


@pytest.mark.parametrize("reach", [(3, 3), (12, 12), (24, 0)])
@pytest.mark.parametrize("order", [1, 2, 3])
def test_a_gap_makes_no_derivative_much_noisier(order, reach):
    noise, times = np.random.default_rng(2).normal(size=(130, 2000)), np.arange(130) / 100
    noise[50:90] = np.nan
    spread = derivative(noise, times, 100, 30, 118, *reach, order).std(axis=1)
    assert np.nanmax(spread) < 3 * spread[0]
    assert np.isfinite(spread[[0, -1]]).all()


def test_a_spinning_body():
    poses, radii = spinning(2.0), np.abs(standing()[:, 0])
    close(feature("curvature", poses, window=0)[MIDDLE, J("left_hand")], 1 / 0.8, 1e-3)
    close(feature("turning_rate", poses, window=0)[MIDDLE, J("left_elbow")], [0, 2, 0], 1e-3)
    close(feature("turning_rate", poses, window=0)[MIDDLE, J("left_knee")], 0)
    for ahead in (None, 0):
        total = feature("angular_momentum", poses, mass=60, window=0, look_ahead=ahead)[MIDDLE].sum(axis=1)
        close(total, [0, 2 * 60 * SHARES @ radii**2, 0], 1e-3)


def test_a_travelling_body():
    poses = standing() + TIMES[:, None, None] * [3, 0, 4]
    close(feature("kinetic_energy", poses, mass=60).sum(axis=1), 0.5 * 60 * 25)
    close(feature("quantity_of_motion", poses), 5)
    close(feature("angular_momentum", poses), 0)
    close(feature("curvature", poses), 0)


def test_poses_with_known_answers():
    pose = standing()
    close(feature("symmetry", pose[None]), 1)
    close(feature("equilibrium", pose[None]), 1)
    close(feature("contraction", pose[None])[0, :2], 0, 1e-6)
    pose[[J("left_wrist"), J("left_hand")]] = (0.5, 1.5, 0.2), (0.5, 1.5, 0.3)
    close(feature("joint_flexion", pose[None])[0, [J("left_elbow"), J("right_elbow"), J("head")]], [np.pi / 2, 0, 0])
    close(feature("contraction", pose[None])[0, 0], 1.3 * 1.7 * 0.3)
    close(feature("symmetry", pose[None], joints=["hand"]), 1 - np.sqrt(0.18) / (np.sqrt(0.59) + np.sqrt(0.89)))
    ahead = 0.2 * SHARES[J("left_wrist")] + 0.3 * SHARES[J("left_hand")]
    aside = 0.2 * SHARES[J("left_wrist")] + 0.3 * SHARES[J("left_hand")]
    close(feature("equilibrium", pose[None]), 1 - np.hypot(aside / 0.3, ahead / 0.125))


def test_an_ellipsoid_of_joints():
    pose = np.zeros((20, 3))
    pose[4:10] = np.repeat(np.diag([4.0, 2, 1]), 2, axis=0) * np.tile([1, -1], 3)[:, None]
    close(feature("contraction", pose[None]), [8 * 4 * 2, 1 / 4, 14 / 20])


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.floats(-np.pi, np.pi), st.tuples(*[st.floats(-20, 20)] * 3))
@pytest.mark.parametrize("name", MOVING + OF_POSE)
def test_place_and_facing_do_not_matter(name, angle, shift):
    turn = Rotation.from_rotvec([0, angle, 0]).as_matrix().T
    here = feature(name, DANCE)
    close(feature(name, DANCE @ turn + shift), here @ turn if here.ndim == 3 else here, 1e-6)


@pytest.mark.parametrize("name", MOVING + OF_POSE)
def test_still_collapsed_and_missing_bodies(name):
    for pose in (standing(), np.zeros((20, 3))):
        still = feature(name, np.tile(pose, (40, 1, 1)))
        assert np.isfinite(still).all()
        assert name in OF_POSE or not still.any()
    assert np.isnan(feature(name, np.full((40, 20, 3), np.nan))).all()


@pytest.mark.parametrize("name", MOVING + OF_POSE)
def test_frame_by_frame_is_the_same(name):
    poses = DANCE.copy()
    poses[30:34, 8] = poses[50:75, 14] = np.nan
    close(feature(name, poses, 1), feature(name, poses), 1e-9)


def test_agreement_with_pyeyesweb():
    shape = feature("contraction", DANCE)
    close(shape[:, 1], [EllipsoidSphericity().compute(pose).sphericity for pose in DANCE])
    close(shape[:, 2], [PointsDensity().compute(pose).points_density for pose in DANCE])
    energies = [KineticEnergy(70 * SHARES).compute(frame).total_energy for frame in feature("velocity", DANCE)]
    close(feature("kinetic_energy", DANCE).sum(axis=1), energies)
    mirror = GeometricSymmetry([(J(f"left_{n}"), J(f"right_{n}")) for n in ("elbow", "hand", "knee", "foot")], 3)
    facing = in_own_axes(DANCE, DANCE[:, 3], leftward(DANCE))
    close(feature("symmetry", DANCE)[:, 0], [np.mean([*mirror.compute(pose).pairs.values()]) for pose in facing])
    feet = [DANCE[:, [J(f"{side}_ankle"), J(f"{side}_foot")]].mean(axis=1) for side in ("left", "right")]
    peer = [
        Equilibrium(y_weight=1.25, axes=(0, 2)).compute(1000 * p).value for p in np.stack([*feet, SHARES @ DANCE], 1)
    ]
    assert max(peer) > 0.1
    close(feature("equilibrium", DANCE)[:, 0], peer)


@pytest.mark.parametrize("name", ["turning_rate", "angular_momentum", *OF_VELOCITY, *OF_POSE])
def test_loose_markers_are_refused(name):
    with pytest.raises(KinepatchError, match="joint_reducer"):
        feature(name, motion(DANCE[:, :2], layout=Layout(("a", "b"))))


def test_energy_needs_a_speed():
    plan = chain("a.motion -> b.motion", "b.values -> c.values", a="source", b="jerk", c="kinetic_energy")
    with pytest.raises(KinepatchError, match="needs m/s"):
        carried(plan, "c.values", motion(DANCE))


@cache
def take(number):
    plan = chain("a.motion -> b.motion", a="source", b="joint_reducer")
    return carried(plan, "b.motion", read_motion(DATA / "qualities" / f"trial{number}.tsv"))


@needs_data
def test_contraction_swings_most_while_hiding_and_opening():
    def swing(number):
        return np.ptp(np.nanpercentile(feature("contraction", take(number)), [5, 95], axis=0), axis=0)

    assert all((swing(17)[1:] > swing(other)[1:]).all() for other in (5, 6, 11, 12, 19))


@needs_data
def test_equilibrium_dips_while_balance_is_lost():
    def lowest(number):
        return np.nanpercentile(feature("equilibrium", take(number)), 5)

    assert all(lowest(19) < lowest(other) for other in (5, 6, 11, 12))
