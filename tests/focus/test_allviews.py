import threading
import weakref
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lfviewer import LightField, refocus
from lfviewer.focus import allviews
from lfviewer.focus.allviews import AllViews
from lfviewer.focus.camera import Camera
from lfviewer.focus.reference import reference_refocus
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.kernels import WORKER_NAME, parallel_rows
from lfviewer.pixels import linear_to_srgb, srgb_to_linear, to_float
from lfviewer.scores import psnr
from tests.synthetic import card_scene

CARD, WALL = np.s_[24:40, 28:52], np.s_[5:8, 10:70]
RHOMBUS = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]], bool)


@pytest.fixture(scope="module")
def scene():
    return card_scene()


def with_depth(lf):
    return AllViews(lf, DepthMap(lf.ground_truth))


def centre(lf):
    return to_float(lf.views[lf.centre])


def point_light(grid=(9, 9), disparity=-2):
    views = np.zeros((*grid, 80, 80, 3), np.uint8)
    for row, col in np.ndindex(grid):
        views[
            row, col, 40 - disparity * (row - grid[0] // 2), 40 - disparity * (col - grid[1] // 2)
        ] = 255
    return LightField(views, ground_truth=np.full((80, 80), disparity, np.float32))


def test_the_reference_is_the_mean_of_61_views_shifted_by_hand(scene):
    offsets = [(r, c) for r in range(-4, 5) for c in range(-4, 5) if r * r + c * c <= 18]
    shifted = [np.roll(scene.views[4 + r, 4 + c], (r, c), (0, 1)) for r, c in offsets]
    assert len(offsets) == 61
    assert psnr(reference_refocus(scene, 1.0), np.mean(shifted, 0) / 255, 4) > 90


@pytest.mark.parametrize("grid", [(2, 2), (1, 7), (5, 1), (3, 3), (4, 6), (9, 9), (17, 17)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_moderate_defocus_equals_the_reference(grid, dtype):
    lf = card_scene(grid, (40, 48), near=0.6, far=-0.6, dtype=dtype)
    for focus in (-0.65, 0.0, 0.37):
        picture = refocus(lf, focus, engine="all-views")
        assert picture.dtype == np.float32
        np.testing.assert_allclose(
            picture[6:-6, 6:-6], reference_refocus(lf, focus)[6:-6, 6:-6], atol=1e-5
        )


@pytest.mark.parametrize("name", ["hci/cotton", "lytro/illum_dinosaur"])
def test_real_fields_equal_the_reference(real, name):
    lf = real(name)
    assert psnr(refocus(lf, 0.4, engine="all-views"), reference_refocus(lf, 0.4), 6) > 90


def test_the_focused_surface_is_the_sharp_one(scene):
    on_card, on_wall = (AllViews(scene).render(Camera(focus)) for focus in (1, -1))
    assert (
        psnr(on_card[CARD], centre(scene)[CARD])
        > 50
        > 35
        > psnr(on_wall[CARD], centre(scene)[CARD])
    )
    assert psnr(on_wall[WALL], centre(scene)[WALL]) > 50


def test_views_that_are_slices_of_another_array_render_alike(scene):
    sliced = scene.views[::-1, ::-1, 4:-4, 8:-8]
    pictures = [AllViews(LightField(v)).render(Camera(0.3)) for v in (sliced, sliced.copy())]
    np.testing.assert_allclose(*pictures, atol=1e-6)


def test_cores_share_the_rows_without_a_seam(scene, monkeypatch):
    cameras = Camera(0.3), Camera(3, tilt=(1, 0))
    results = []
    for threads in (1, 2):
        monkeypatch.setattr(cv2, "getNumThreads", lambda threads=threads: threads)
        results.append([with_depth(scene).render(camera) for camera in cameras])
    np.testing.assert_array_equal(*results)


def test_a_failure_in_any_band_reaches_the_caller(monkeypatch):
    monkeypatch.setattr(cv2, "getNumThreads", lambda: 3)
    with pytest.raises(ZeroDivisionError):
        parallel_rows(lambda top, bottom: 1 / (100 - bottom), 100)


def test_workers_are_reused_and_keep_no_picture_alive(monkeypatch):
    monkeypatch.setattr(cv2, "getNumThreads", lambda: 2)

    def threads_used():
        both, used, freed = threading.Barrier(2, timeout=30), set(), threading.Event()

        def work(top, bottom):
            used.add(threading.current_thread())
            both.wait()

        weakref.finalize(work, freed.set)
        parallel_rows(work, 32)
        del work
        assert freed.wait(30)
        return used

    (worker,) = threads_used() - {threading.current_thread()}
    assert (worker.name, worker.daemon) == (WORKER_NAME, True)
    running = set(threading.enumerate())
    assert threads_used() <= running


cameras = st.builds(
    Camera,
    focus=st.floats(-40, 40),
    aperture=st.sampled_from([0, 0.1, 0.5, 1, 1.1, 2.5, 4]),
    blades=st.sampled_from([0, 3, 6]),
    viewpoint=st.tuples(st.floats(-5, 5), st.floats(-5, 5)),
    tilt=st.sampled_from([(0, 0), (3, -2)]),
    depth_of_field=st.sampled_from([0, 2]),
    linear_light=st.booleans(),
)


@given(cameras, st.integers(1, 6), st.integers(1, 6), st.integers(0, 99), st.booleans())
def test_no_camera_darkens_a_border_or_shows_an_invalid_view(camera, rows, cols, seed, preview):
    rng = np.random.default_rng(seed)
    valid = rng.random((rows, cols)) < rng.choice([0.5, 1])
    valid.flat[rng.integers(valid.size)] = True
    shape = rng.integers(1, 24, 2)
    views = np.zeros((rows, cols, *shape, 3), np.uint8)
    views[valid] = 180
    depth = DepthMap(rng.uniform(-3, 3, shape)) if seed % 3 else None
    engine = AllViews(LightField(views, valid), depth)
    picture = engine.render(camera, preview)
    assert picture.shape == (*shape, 3)
    np.testing.assert_allclose(picture, 180 / 255, atol=2e-3)
    assert not (engine.views_used(camera) & ~valid).any()


@given(
    st.floats(-9, 9), st.integers(1, 50), st.integers(1, 20), st.integers(1, 5), st.integers(1, 5)
)
def test_shifting_and_tracing_agree_up_to_the_borders(focus, height, width, rows, cols):
    views = np.random.default_rng(0).integers(0, 256, (rows, cols, height, width, 3), np.uint8)
    engine = AllViews(LightField(views))
    traced = engine.render(Camera(focus, tilt=(1e-12, 0)))
    np.testing.assert_allclose(engine.render(Camera(focus)), traced, atol=1e-4)


def test_strong_defocus_is_an_even_disc_with_all_of_the_light():
    lf = point_light()
    banded, filled = (engine.render(Camera(3))[..., 0] for engine in (AllViews(lf), with_depth(lf)))
    middle = np.s_[32:49, 32:49]
    assert banded[middle].std() > banded[middle].mean()
    assert filled[middle].std() < 0.03 * filled[middle].mean()
    assert filled.sum() == pytest.approx(1, abs=0.02)


def test_one_row_of_views_blurs_only_sideways():
    streak = with_depth(point_light((1, 9))).render(Camera(3))[..., 0]
    assert streak[40].sum() == pytest.approx(1, abs=0.02)
    assert streak[40, 28:53].std() < 0.03 * streak[40, 28:53].mean()


@pytest.mark.parametrize("focus", [3.0, -3.0])
def test_filling_in_comes_near_to_a_capture_with_three_times_the_views(focus):
    dense = card_scene((15, 15), (96, 112))
    sparse = LightField(dense.views[1::3, 1::3].copy(), ground_truth=3 * dense.ground_truth)
    cells = np.kron(sparse.disc(2), np.ones((3, 3)))
    truth = reference_refocus(dense, focus / 3, [tuple(view) for view in np.argwhere(cells)])
    plain, filled = (e.render(Camera(focus)) for e in (AllViews(sparse), with_depth(sparse)))
    assert psnr(filled, truth, 12) > psnr(plain, truth, 12) + 5


def test_a_smaller_aperture_is_sharper_down_to_the_centre_view(scene):
    pictures = [with_depth(scene).render(Camera(-1, aperture=a)) for a in (1, 0.6, 0.3, 0.1, 0)]
    errors = [abs(picture - centre(scene)).mean() for picture in pictures]
    assert errors == sorted(set(errors), reverse=True)
    assert errors[-1] < 1e-6


def test_blades_shape_the_bokeh():
    bokeh = with_depth(point_light()).render(Camera(3, blades=3))[..., 0]
    widths = (bokeh > bokeh.max() / 2).sum(axis=1)
    assert widths[45] > 2 * widths[30] > 0


def test_a_viewpoint_between_views_matches_a_view_that_was_left_out():
    dense = card_scene((5, 5), near=2, far=-1)
    sparse = LightField(dense.views[::2, ::2].copy(), ground_truth=2 * dense.ground_truth)
    camera, truth = Camera(aperture=0, viewpoint=(0.5, -0.5)), to_float(dense.views[3, 1])
    assert psnr(with_depth(sparse).render(camera), truth, 4) > 36
    assert psnr(AllViews(sparse).render(camera), truth, 4) < 28


@pytest.mark.parametrize("aperture", [0, 0.5, 1])
def test_the_viewpoint_moves_smoothly_about_the_focus(scene, aperture):
    engine = with_depth(scene)
    path = [Camera(1, aperture=aperture, viewpoint=(0, x)) for x in np.linspace(0, 2, 21)]
    pictures = np.array([engine.render(camera) for camera in path])
    steps = abs(np.diff(pictures, axis=0)).mean((1, 2, 3))
    assert 0 < steps.max() < 2.5 * steps.min()
    assert psnr(pictures[-1][CARD], pictures[0][CARD]) > 45


def test_a_margin_comes_from_a_view_that_has_it_rather_than_from_a_mirrored_border():
    views = np.full((1, 5, 8, 40, 3), 50, np.uint8)
    views[0, 2] = 200
    picture = AllViews(LightField(views)).render(Camera(5, aperture=0, viewpoint=(0, 2)))
    np.testing.assert_allclose(picture[:, :9], 200 / 255, atol=1e-4)
    np.testing.assert_allclose(picture[:, 9:], 50 / 255, atol=1e-4)


def test_the_rhombus_gets_the_centre_that_it_lacks():
    full = card_scene((3, 3), near=2, far=-2)
    rhombus = replace(full, views=full.views * RHOMBUS[..., None, None, None], valid=RHOMBUS)
    assert psnr(with_depth(rhombus).render(Camera(all_in_focus=True)), centre(full), 3) > 38


@pytest.mark.parametrize(("tilt", "axis"), [((1.5, 0), 0), ((0, -1.5), 1)])
def test_each_line_of_a_tilted_plane_has_its_own_focus(scene, tilt, axis):
    engine = AllViews(scene)
    tilted = engine.render(Camera(0.2, tilt=tilt))
    size = scene.view_shape[axis]
    for line in (10, size - 20):
        level = engine.render(Camera(0.2 + tilt[axis] * ((2 * line + 1) / size - 1)))
        np.testing.assert_allclose(tilted.take(line, axis), level.take(line, axis), atol=1e-4)


def test_a_widened_depth_of_field_is_sharp_within_its_range_only(scene):
    engine = with_depth(scene)
    assert psnr(engine.render(Camera(0, depth_of_field=2.1)), centre(scene)) > 60
    card_only = engine.render(Camera(0.6, depth_of_field=1))
    assert psnr(card_only[CARD], centre(scene)[CARD]) > 60
    assert psnr(card_only[WALL], engine.render(Camera(0.1))[WALL]) > 60


def test_a_widened_depth_of_field_leaves_no_halo():
    lf = card_scene(near=2, far=-2)
    for view in lf.valid_views():
        top, left = np.subtract((17, 21), 2 * np.array(lf.offset(view)))
        lf.views[view] = 0
        lf.views[view][top : top + 31, left : left + 39] = 255
    picture = with_depth(lf).render(Camera(0.6, depth_of_field=3))
    assert picture[lf.ground_truth < 0].max() < 0.02
    assert picture[lf.ground_truth > 0].min() > 0.98


@pytest.mark.parametrize("tilt", [(0, 0), (1e-6, 0)], ids=["shifted", "traced"])
def test_linear_light_averages_light(scene, tilt):
    light = srgb_to_linear(to_float(scene.views[scene.disc(4)])).mean(0)
    picture = AllViews(scene).render(Camera(0, tilt=tilt, linear_light=True))
    np.testing.assert_allclose(picture, linear_to_srgb(light), atol=1e-4)


def test_a_preview_over_its_budget_is_a_smaller_copy(monkeypatch):
    monkeypatch.setattr(allviews, "_PREVIEW_TRACED_SAMPLES", 20 * 64 * 80)
    engine, camera = with_depth(card_scene((17, 17), near=0.5, far=-0.5)), Camera(tilt=(0.4, 0))
    preview = engine.render(camera, preview=True)
    assert preview.shape == (32, 40, 3)
    assert (
        psnr(preview, cv2.resize(engine.render(camera), (40, 32), interpolation=cv2.INTER_AREA))
        > 38
    )
