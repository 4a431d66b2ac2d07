import numpy as np
import pytest
from numpy.testing import assert_allclose

from lfviewer.focus.aperture import orbit, pinhole_weights
from lfviewer.focus.camera import Camera
from lfviewer.focus.renderer import FocusRenderer
from lfviewer.lightfield import LightField

ROWS, COLS = np.indices((9, 9)) - 4
RADIUS = np.hypot(ROWS, COLS)


def flat(levels, valid=None):
    levels = np.asarray(levels, np.uint8)[..., None, None, None]
    return LightField(levels * np.ones((8, 8, 3), np.uint8), valid)


def ellipse(middle, axes, steps=24):
    angles = 2 * np.pi * np.arange(steps) / steps
    return middle + axes * np.column_stack([np.sin(angles), np.cos(angles)])


def blended(lf, path):
    return np.any([pinhole_weights(lf, viewpoint) > 0 for viewpoint in path], axis=0)


@pytest.mark.parametrize("level", [0, 100])
@pytest.mark.parametrize(
    ("grid", "middle", "axes"),
    [
        ((9, 9), (0, 0), (4, 4)),
        ((4, 7), (-0.5, 0), (1.5, 3)),
        ((1, 5), (0, 0), (0, 2)),
        ((5, 1), (0, 0), (2, 0)),
        ((1, 2), (0, -0.5), (0, 0.5)),
        ((1, 1), (0, 0), (0, 0)),
    ],
)
def test_an_even_grid_is_circled_at_its_edge(grid, middle, axes, level):
    assert_allclose(orbit(flat(np.full(grid, level)), 24), ellipse(middle, axes), atol=1e-9)


@pytest.mark.parametrize(
    ("valid", "radius"),
    [
        ((ROWS * COLS == 0) | (abs(ROWS) == abs(COLS)), 4),
        (RADIUS == 2, 2),
        ((ROWS % 2 == 0) & (COLS % 2 == 0), 4),
        ((ROWS != 3) | (COLS != 2), 4),
        (RADIUS == 0, 0),
    ],
    ids=["star", "rhombus", "every second", "one lost", "centre alone"],
)
def test_gaps_between_views_do_not_narrow_the_path(valid, radius):
    assert_allclose(orbit(flat(100 * valid, valid), 24), ellipse(0, radius), atol=1e-9)


@pytest.mark.parametrize("rim", [0, 80, 120])
def test_the_path_keeps_just_inside_an_invalid_dim_or_bright_rim(rim):
    levels = np.where(RADIUS > 4, rim, 100)
    path = np.array(orbit(flat(levels, levels > 0), 360))
    whole = flat(levels)
    assert (levels[blended(whole, path)] == 100).all()
    assert (levels[blended(whole, 1.1 * path)] == rim).any()


def test_dim_rows_narrow_the_height_more_than_the_width():
    tall, wide = np.max(orbit(flat(np.where(abs(ROWS) > 2, 80, 100)), 24), axis=0)
    assert 2 <= tall <= 2.2
    assert 3.5 <= wide <= 4


@pytest.mark.parametrize("axis", [0, 1])
def test_one_line_of_views_stops_short_of_its_dim_ends(axis):
    levels = np.expand_dims([70, 100, 100, 100, 100, 100, 70], 1 - axis)
    reach = np.max(orbit(flat(levels), 24), axis=0)
    assert 2 <= reach[axis] <= 2.2
    assert reach[1 - axis] == 0


def test_views_that_all_differ_are_still_visited():
    assert_allclose(orbit(flat([[80, 100]]), 24), ellipse((0, -0.5), (0, 0.5)), atol=1e-9)
    assert_allclose(orbit(flat(np.where(RADIUS, 80, 100)), 24), ellipse(0, 4), atol=1e-9)


@pytest.mark.parametrize(
    ("name", "middle", "radius"), [("hci/cotton", 0, 4), ("arrays/toys_16x16", -0.5, 7.5)]
)
def test_evenly_exposed_real_grids_are_circled_at_their_edge(real, name, middle, radius):
    assert_allclose(orbit(real(name), 24), ellipse(middle, radius), atol=1e-9)


@pytest.mark.parametrize("name", ["cases/holed_rim", "lytro/illum_cactus_15x15"])
def test_frames_of_a_real_illum_are_evenly_bright_and_whole(real, name):
    lf = real(name)
    renderer, path = FocusRenderer(lf), orbit(lf, 48)
    frames = np.array([renderer.render(Camera(aperture=0, viewpoint=at)).image for at in path])
    assert_allclose(frames.mean(axis=(1, 2, 3)), lf.views[lf.centre].mean() / 255, rtol=0.05)
    assert (lf.views[blended(lf, path)].max(axis=-1) == 0).sum(axis=(1, 2)).max() <= 2
    assert np.ptp(path, axis=0).min() > 8
