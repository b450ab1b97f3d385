import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path

from kinepatch.gui.stage.dancer import distances_from
from kinepatch.gui.stage.light import LightFilm
from kinepatch.gui.stage.show import MOST_DANCERS, Show
from kinepatch.gui.stage.sparks import MOST_SPARKS
from kinepatch.nodes.body.skeleton import BODY20
from kinepatch.nodes.live.stage import Stage, look_of, shown_ports
from kinepatch.nodes.origin.ranking import ranked
from kinepatch.nodes.ports import Motion
from kinepatch.runtime.blocks import Layout
from kinepatch.runtime.controls import check_controls
from kinepatch.runtime.errors import KinepatchError
from kinepatch.runtime.patch import Port
from kinepatch.runtime.plan import Plan
from support import chain, motion

POSE = np.random.default_rng(1).uniform(0, 1.5, (20, 3))
ROD = Layout(tuple("abcde"), ((0, 1), (1, 2), (2, 3), (3, 4)))


def send(show, now, pose=POSE, origin=-1, rate=60.0, certainty=1.0, bone=-1, **about):
    block = motion([pose], rate, **about)
    block.times = block.times + now
    show.receive(block, now)
    origins = ranked(block.header, block.times, np.zeros((1, len(pose))), given=np.array([origin]))
    origins.certainty, origins.bone = np.array([certainty]), np.array([bone])
    show.receive(origins, now)


def play(show, start, end, look=None, present=True, **sent):
    for now in np.arange(start, end, 1 / 60):
        if present:
            send(show, now, **sent)
        rows = show.frame(now, look or Stage(), 640, 360)
    return rows


def channels(film):
    return np.stack([film.pixels >> shift & 255 for shift in (16, 8, 0)], axis=-1)


@pytest.mark.parametrize(("radius", "slack"), [(5.0, 3), (90.0, 8)])
def test_a_light_is_the_ellipse_of_its_formula(radius, slack):
    film, stretch, colour = LightFilm(301, 203), np.array([30.0, -18.0]), np.array([0.9, 0.5, 0.1])
    film.expose(np.array([[140.3, 99.6, *stretch, radius, *colour]]))
    away = np.stack(np.meshgrid(np.arange(301) - 140.3, np.arange(203) - 99.6), axis=-1)
    form = np.linalg.inv(np.outer(stretch, stretch) + radius**2 * np.eye(2))
    inside = np.maximum(0, 1 - np.einsum("...i,ij,...j", away, form, away))[..., None]
    haze = inside**4 * colour
    expected = inside**2 * colour if radius < 16 else haze / np.hypot(1, haze)
    assert np.abs(channels(film) - 255 * expected).max() <= slack


PLACES = st.floats(-150, 250) | st.sampled_from([np.nan, np.inf, -1e30])
LIGHTS = st.lists(st.tuples(*[PLACES] * 4, st.floats(0, 60), *[st.floats(0, 9)] * 3), max_size=4)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(LIGHTS, LIGHTS, st.integers(1, 130), st.integers(1, 90))
def test_a_frame_leaves_nothing_behind_and_changes_only_its_box(first, second, width, height):
    film, fresh = LightFilm(width, height), LightFilm(width, height)
    film.expose(np.reshape(first, (-1, 8)))
    screen = film.pixels.copy()
    left, top, right, bottom = film.expose(np.reshape(second, (-1, 8)))
    screen[top:bottom, left:right] = film.pixels[top:bottom, left:right]
    fresh.expose(np.reshape(second, (-1, 8)))
    assert (screen == fresh.pixels).all()


def test_distances_along_bones_agree_with_scipy():
    bones, graph = BODY20.link_array, np.zeros((20, 20))
    graph[tuple(bones.T)] = np.linalg.norm(POSE[bones[:, 0]] - POSE[bones[:, 1]], axis=1)
    assert np.allclose([distances_from(j, POSE, bones) for j in range(20)], shortest_path(graph, directed=False))


def test_a_wave_leaves_the_origin_both_ways_at_its_speed():
    show, rod = Show(), np.outer(np.arange(5), (0.5, 0, 0))
    play(show, 0, 0.51, Stage(wave_speed=1.2, wave_every=9), pose=rod, origin=2, layout=ROD)
    swell = show.dancers[""].swell().ravel()
    assert np.allclose(swell, swell[::-1])
    assert (swell[24:].argmax() + 0.5) / 24 == pytest.approx(0.6, abs=0.05)


def test_sparks_spring_from_the_origin_only_and_are_bounded():
    show = Show()
    play(show, 0, 0.2)
    assert not len(show.sparks.places)
    play(show, 0.2, 0.25, origin=7)
    assert np.median(show.sparks.places, axis=0) == pytest.approx(POSE[7], abs=0.02)
    play(show, 0.25, 2.5, Stage(particles=2000, particle_life=6, wave_every=0.1), origin=7)
    assert len(show.sparks.places) == MOST_SPARKS


def test_the_bone_and_its_region_are_warm_and_an_unsure_origin_is_faint():
    sure, unsure, forearm = Show(), Show(), BODY20.links.index((6, BODY20.names.index("left_wrist")))
    for show, certainty in ((sure, 0.9), (unsure, 0.3)):
        play(show, 0, 1.5, origin=6, bone=forearm, certainty=certainty)
    warmth = sure.dancers[""].warmth
    warm = {BODY20.names[BODY20.links[bone][1]] for bone in np.flatnonzero(warmth)}
    assert warmth.argmax() == forearm and warm == {"left_elbow", "left_wrist", "left_hand"}
    assert len(unsure.sparks.places) < 0.4 * len(sure.sparks.places)


def test_a_certainty_that_jumps_in_every_frame_does_not_flicker():
    show, shown = Show(), []
    for frame in range(120):
        send(show, frame / 60, origin=6, certainty=float(frame % 2))
        show.frame(frame / 60, Stage(), 640, 360)
        shown.append(show.dancers[""].sureness)
    assert 0.4 < min(shown[60:]) < max(shown[60:]) < min(shown[60:]) + 0.06


def test_a_slow_tracker_moves_evenly():
    show, seen = Show(), []
    for frame in range(60):
        if frame % 2 == 0:
            send(show, frame / 60, POSE + frame / 60, rate=30.0)
        show.frame(frame / 60, Stage(), 640, 360)
        seen.append(show.dancers[""].pose[0, 0])
    assert np.diff(seen[5:]) == pytest.approx(1 / 60)


@pytest.mark.parametrize("loss", [{"present": False}, {"pose": POSE * np.nan}])
def test_a_lost_dancer_fades_out_and_returns(loss):
    show = Show()
    full = np.nansum(play(show, 0, 0.5)[:, 5:])
    assert 0.2 * full < np.nansum(play(show, 0.5, 1.3, **loss)[:, 5:]) < 0.8 * full
    assert not len(play(show, 1.3, 2, Stage(idle=0), **loss))
    assert np.nansum(play(show, 2, 2.6)[:, 5:]) == pytest.approx(full, rel=0.05)


def test_the_camera_holds_a_crowd_of_bounded_size():
    show = Show()
    for dancer in range(20):
        send(show, 0, np.add(POSE, (2 * dancer, 0, 0)), performer=str(dancer))
    rows = show.frame(0, Stage(), 640, 360)
    assert len(show.dancers) == MOST_DANCERS
    assert ((rows[:, :2] > 0) & (rows[:, :2] < (640, 360))).all()


@pytest.mark.parametrize("absurd", [POSE * 1000, POSE + 40])
@pytest.mark.parametrize("before", [0, 1])
def test_the_camera_is_back_at_once_from_an_absurd_position(absurd, before):
    show, usual = Show(), play(Show(), 0, 0.5)
    send(show, -1, POSE if before else absurd)
    show.frame(-1, Stage(), 640, 360)
    play(show, 0, 1, pose=absurd)
    assert play(show, 1, 1.1, Stage(trail=0))[:, :2].mean(axis=0) == pytest.approx(usual[:, :2].mean(axis=0), abs=5)


def test_each_dancer_has_a_colour_and_keeps_it_when_another_leaves():
    def colours(*present, start):
        for now in np.arange(start, start + 2, 0.1):
            for name in present:
                send(show, now, performer=name)
            show.frame(now, Stage(), 640, 360)
        lit = {name: each.lights(lambda places: places[..., :2], Stage(), 1)[0] for name, each in show.dancers.items()}
        return {name: tuple((rows[0, 5:] / rows[0, 5:].max()).round(1)) for name, rows in lit.items()}

    show = Show()
    four = colours("", "2", "3", "4", start=0)
    assert len(set(four.values())) == 4
    assert colours("3", start=2) == {"3": four["3"]}


def test_an_empty_room_has_a_picture_that_leaves_no_pixel_lit_and_can_be_black():
    show, film, pictures = Show(), LightFilm(640, 360), []
    play(show, 0, 3, present=False)
    for now in range(10, 600, 7):
        film.expose(show.frame(now, Stage(), 640, 360))
        pictures.append(np.maximum.reduce([(film.pixels >> shift).astype(np.uint8) for shift in (16, 8, 0)]))
    assert np.max(pictures, axis=(1, 2)).min() > 100
    assert np.mean(pictures, axis=0).max() < 40
    assert not len(show.frame(600, Stage(idle=0), 640, 360))
    assert not len(show.frame(601, Stage(brightness=0), 640, 360))


def test_the_zone_of_the_patch_is_drawn_to_scale():
    patch = chain("a.motion -> b.motion", a="source", b="room")
    look = look_of(patch.edited(patch.patch, {"b.width": 3.0}))
    look.angle, look.follow = 0, 0
    dashes = play(Show(), 0, 0.1, look)[len(play(Show(), 0, 0.1, Stage(angle=0))) :]
    assert np.ptp(dashes[:, 0]) == pytest.approx(3 * 360 / 2.4)


def test_the_show_is_seeded_and_the_mirror_swaps_sides():
    plain, mirrored = (play(Show(), 0, 0.3, Stage(mirror=mirror), origin=3) for mirror in (False, True))
    assert np.allclose(plain[:, 0], 640 - mirrored[:, 0])
    assert (plain[:, 4:] == mirrored[:, 4:]).all()


@pytest.mark.parametrize("layout", [BODY20, Layout(BODY20.names)])
def test_missing_joints_and_missing_bones_leave_the_rest_lit(layout):
    pose, film = POSE.copy(), LightFilm(640, 360)
    pose[[3, 9]] = np.nan, np.inf, 1e300
    film.expose(play(Show(), 0, 0.4, pose=pose, origin=5, layout=layout))
    assert channels(film).max() == 255


def test_what_is_shown_and_how():
    assert shown_ports(Plan.open("origin")) == (Port("reducer", "motion"), Port("filter", "origins"))
    assert look_of(Plan.open("origin")).zoom == Stage.zoom
    assert look_of(Plan.open("stage", {"stage.zoom": "2"})).zoom == 2
    check_controls(Plan.open("stage"))
    filtered = chain("a.motion -> b.motion", a="source", b="low_pass")
    assert filtered.outputs_of(Motion) == [Port("a", "motion"), Port("b", "values")]
    with pytest.raises(KinepatchError, match="finds no origins"):
        shown_ports(chain(source="source"))
