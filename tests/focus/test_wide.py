"""Apertures wider than the captured one."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lfviewer import LightField, refocus
from lfviewer.bench.allviews import widening_figure
from lfviewer.focus import allviews, points
from lfviewer.focus.allviews import AllViews
from lfviewer.focus.aperture import lens_radius
from lfviewer.focus.bokeh import Opening
from lfviewer.focus.camera import Camera
from lfviewer.focus.reference import reference_refocus
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.warping import shift_view
from lfviewer.jobs import finish
from lfviewer.pipeline import Pipeline
from lfviewer.pixels import srgb_to_linear, to_float, to_integer
from lfviewer.scenes.generator import random_stage
from lfviewer.scores import psnr
from tests.focus.test_allviews import CARD, centre, point_light, with_depth
from tests.synthetic import card_scene, painted


@pytest.fixture(scope="module")
def dense():
    return card_scene((21, 21), near=0.8, far=-0.8)


@pytest.fixture(scope="module")
def scene(dense):
    return LightField(dense.views[8:13, 8:13].copy(), ground_truth=dense.ground_truth)


@pytest.fixture(scope="module")
def engine(scene):
    return with_depth(scene)


def views_within(lf, radius, viewpoint=(0, 0)):
    return [
        v for v in lf.valid_views() if np.hypot(*np.subtract(lf.offset(v), viewpoint)) <= radius
    ]


@pytest.mark.parametrize("focus", [-0.8, 0.1, 0.8, 1.5])
@pytest.mark.parametrize("aperture", [2, 4])
def test_it_comes_near_to_a_capture_that_is_as_wide(dense, engine, focus, aperture):
    truth = reference_refocus(dense, focus, views_within(dense, 2.2 * aperture))
    wide, captured = (engine.render(Camera(focus, aperture=a)) for a in (aperture, 1))
    # What is left is mostly the wall that none of the 5×5 views sees.
    assert psnr(wide, truth, 14) > psnr(captured, truth, 14) + 7


def test_a_generated_scene_comes_near_to_its_true_views_far_outside_the_grid():
    stage = random_stage(np.random.default_rng(3), (64, 64), (-0.7, 0.7), reach=7)
    steps = range(-6, 7)
    views = {(r, c): stage.render((r, c), 1) for r in steps for c in steps if r * r + c * c < 44}
    grid = [[views[r, c] for c in range(-2, 3)] for r in range(-2, 3)]
    engine = AllViews(LightField(to_integer(np.array(grid))), DepthMap(stage.disparity))
    for focus in (-0.6, 0.6):
        truth = np.mean([shift_view(view, at, focus) for at, view in views.items()], 0)
        wide, captured = (engine.render(Camera(focus, aperture=a)) for a in (3, 1))
        assert psnr(wide, truth, 8) > psnr(captured, truth, 8) + 8


@pytest.mark.parametrize(("name", "least"), [("hci/cotton", 56), ("lytro/illum_dinosaur", 50)])
def test_the_central_views_of_a_real_field_give_its_whole_aperture(real, name, least):
    assert widening_figure(real(name), "cpu").value > least


def test_a_moved_viewpoint_takes_the_lens_past_the_grid(dense, engine):
    truth = reference_refocus(dense, 0.8, views_within(dense, 4.4, (2, -1)))
    moved, centred = (
        engine.render(Camera(0.8, aperture=2, viewpoint=v)) for v in ((2, -1), (0, 0))
    )
    assert psnr(moved, truth, 10) > psnr(centred, truth, 10) + 7


@pytest.mark.parametrize("grid", [(9, 9), (1, 9), (9, 1)])
@pytest.mark.parametrize("focus", [-3.5, -0.5])
def test_a_highlight_is_an_even_round_disc_with_all_of_the_light(grid, focus):
    lf, camera = point_light(grid), Camera(focus, aperture=4, linear_light=True)
    disc = srgb_to_linear(with_depth(lf).render(camera))[..., 0]
    distances = np.hypot(*(np.indices(disc.shape) - 40))
    radius = 1.5 * lens_radius(lf, camera)
    inside, outside = disc[distances < 0.8 * radius], disc[distances > 1.25 * radius]
    assert inside.std() < 0.04 * inside.mean()
    assert outside.max() < 0.03 * inside.mean()
    assert disc.sum() == pytest.approx(1, abs=0.03)


def test_a_stereo_pair_blurs_as_far_down_as_across():
    disc = with_depth(point_light((1, 2))).render(Camera(3, aperture=3))[..., 0]
    lit = disc > disc.max() / 2
    assert lit[40].sum() == pytest.approx(30, abs=2)
    assert lit[:, 40].sum() == pytest.approx(30, abs=2)


@pytest.mark.parametrize(("focus", "wide_row", "narrow_row"), [(0, 49, 25), (-4, 31, 55)])
def test_blades_shape_the_bokeh_which_turns_over_at_the_focus(focus, wide_row, narrow_row):
    bokeh = with_depth(point_light()).render(Camera(focus, aperture=3, blades=3))[..., 0]
    widths = (bokeh > bokeh.max() / 2).sum(axis=1)
    assert widths[wide_row] > 2 * widths[narrow_row] > 0


def test_a_blurred_foreground_shows_the_very_wall_behind_its_edge():
    lf = card_scene(near=2, far=0)
    marked = lf.views.copy()
    # A dark spot on the wall, which the card hides from the centre.
    for row, col in lf.valid_views():
        top, left = np.subtract((17, 21), 2 * np.array(lf.offset((row, col))))
        wall = np.ones(lf.view_shape, bool)
        wall[top : top + 31, left : left + 39] = False
        marked[row, col, 30:34, 23:25][wall[30:34, 23:25]] = 0
    np.testing.assert_array_equal(marked[4, 4], lf.views[4, 4])
    plain, spotted = (
        with_depth(lf.with_views(views)).render(Camera(0, aperture=2))
        for views in (lf.views, marked)
    )
    darkening = 1 - spotted.mean(-1) / plain.mean(-1)
    assert darkening[30:34, 23:25].min() > 0.2
    assert abs(darkening[30:34, 28:]).max() < 0.03


def test_a_blurred_ball_stays_opaque():
    y, x = np.indices((128, 128)) - 64
    on_ball = np.hypot(y, x) < 50
    disparity = np.where(on_ball, 2 - (y * y + x * x) / 2500, 0)
    view = np.where(on_ball, 0, 255).astype(np.uint8)[..., None].repeat(3, -1)
    engine = AllViews(LightField(np.tile(view, (9, 9, 1, 1, 1))), DepthMap(disparity))
    assert engine.render(Camera(0, aperture=4), preview=True)[np.hypot(y, x) < 12].max() < 0.02


@pytest.mark.parametrize("preview", [False, True])
def test_nothing_jumps_as_the_aperture_passes_the_captured_one(engine, preview):
    apertures = np.linspace(0.9, 1.4, 26)
    pictures = np.array([engine.render(Camera(-0.8, aperture=a), preview) for a in apertures])
    steps = abs(np.diff(pictures, axis=0)).mean((1, 2, 3))
    assert 0 < steps.max() < 5 * np.median(steps)
    just_wider = engine.render(Camera(-0.8, aperture=1.0001), preview)
    np.testing.assert_allclose(just_wider, engine.render(Camera(-0.8), preview), atol=1e-3)


def test_what_is_in_focus_stays_sharp_and_loses_its_noise():
    clean = card_scene()
    noise = np.random.default_rng(0).normal(0, 0.04, clean.views.shape)
    noisy = clean.with_views(to_integer(to_float(clean.views) + noise))
    picture = with_depth(noisy).render(Camera(1, aperture=4))
    assert psnr(picture[CARD], centre(clean)[CARD]) > psnr(centre(noisy), centre(clean)) + 13


def test_a_dark_rim_does_not_darken_the_picture(scene, engine):
    views = scene.views // 2
    views[1:4, 1:4] = scene.views[1:4, 1:4]
    vignetted, camera = with_depth(scene.with_views(views)), Camera(0.8, aperture=3)
    assert psnr(vignetted.render(camera), engine.render(camera), 8) > 42
    assert vignetted.views_used(camera).sum() == 9


def test_a_widened_depth_of_field_is_sharp_within_its_range_only(scene, engine):
    assert psnr(engine.render(Camera(0, aperture=4, depth_of_field=1.7)), centre(scene)) > 50
    card_only = engine.render(Camera(0.4, aperture=4, depth_of_field=1))
    assert psnr(card_only[CARD], centre(scene)[CARD]) > 50
    wall = np.s_[3:6, 10:70]
    assert psnr(card_only[wall], engine.render(Camera(-0.1, aperture=4))[wall]) > 45


def test_each_line_of_a_tilted_plane_has_its_own_focus(engine):
    tilted = engine.render(Camera(0, aperture=3, tilt=(0, 0.8)))
    for column in (8, 40, 70):
        level = engine.render(Camera(0.8 * ((2 * column + 1) / 80 - 1), aperture=3))
        assert psnr(tilted[:, column], level[:, column]) > 44


def test_a_preview_is_a_smaller_copy(engine, monkeypatch):
    monkeypatch.setattr(allviews, "_PREVIEW_WIDE_PIXELS", 32 * 40)
    camera = Camera(0.8, aperture=3, viewpoint=(1, 0), linear_light=True)
    smaller = cv2.resize(engine.render(camera), (40, 32), interpolation=cv2.INTER_AREA)
    assert psnr(engine.render(camera, preview=True), smaller) > 36


def test_hidden_surfaces_of_large_views_are_found_at_a_smaller_size(monkeypatch):
    lf, camera = card_scene((5, 5), (97, 121), near=2, far=-2), Camera(2, aperture=2)
    whole = with_depth(lf).render(camera)
    monkeypatch.setattr(points, "_LAYERED_PIXELS", 50 * 62)
    reduced = with_depth(lf).render(camera)
    assert 40 < psnr(reduced, whole) < 80
    assert psnr(reduced[30:66, 36:84], centre(lf)[30:66, 36:84]) > 60


def test_a_grid_without_its_centre_is_widened_alike(scene, engine):
    valid = scene.valid.copy()
    valid[2, 2] = False
    hollow = replace(scene, views=scene.views * valid[..., None, None, None], valid=valid)
    picture = with_depth(hollow).render(Camera(0.8, aperture=2))
    aperture = 2 * lens_radius(hollow, Camera()) / lens_radius(scene, Camera())
    assert psnr(picture, engine.render(Camera(0.8, aperture=aperture)), 8) > 42


def test_cores_share_the_work_without_changing_it(engine, monkeypatch):
    pictures = []
    for threads in (1, 3):
        monkeypatch.setattr(cv2, "getNumThreads", lambda threads=threads: threads)
        pictures.append(engine.render(Camera(2, aperture=4, blades=5)))
    np.testing.assert_array_equal(*pictures)


def test_refocus_takes_the_aperture_and_without_depth_it_is_the_captured_one(scene, engine):
    camera = Camera(0.3, aperture=2.5)
    picture = refocus(scene, 0.3, aperture=2.5, disparity=scene.ground_truth)
    np.testing.assert_allclose(picture, engine.render(camera), atol=1e-5)
    bare = AllViews(scene)
    np.testing.assert_array_equal(bare.render(camera), bare.render(replace(camera, aperture=1)))


def test_a_painted_field_is_widened_by_its_sources_depth(scene, engine):
    pipeline = Pipeline.of(scene, scene.ground_truth, camera=Camera(0.8, aperture=3))
    negative = finish(Pipeline(scene, painted(pipeline.project, scene)).picture_job()).image
    assert psnr(1 - negative, engine.render(pipeline.camera)) > 50


def test_the_lens_radius_grows_with_the_aperture(scene):
    cameras = Camera(aperture=0.5), Camera(aperture=4), Camera(aperture=4, all_in_focus=True)
    assert [lens_radius(scene, camera) for camera in cameras] == pytest.approx([1.1, 8.8, 0])


@given(st.floats(0.5, 20), st.sampled_from([0, 3, 4, 7]), st.floats(-2, 2))
def test_a_spread_function_is_centred_and_the_sum_of_its_quadrants(radius, blades, defocus):
    lens = Opening.of_lens(radius, blades)
    whole = lens.spread_function(defocus)
    parts = sum(part.weights.sum() * part.spread_function(defocus) for part in lens.quadrants())
    np.testing.assert_allclose(parts / lens.weights.sum(), whole, atol=1e-9)
    assert whole.min() >= 0
    for axis in (0, 1):
        centroid = whole.sum(axis) @ np.arange(len(whole))
        assert centroid == pytest.approx(len(whole) // 2, abs=0.05)
