import numpy as np
import pytest

from lfviewer import LightField
from lfviewer.errors import InputError
from lfviewer.lightfield import Calibration
from tests.synthetic import card_scene


def blank(rows, cols, valid=None):
    return LightField(np.zeros((rows, cols, 2, 3, 3), np.uint8), valid)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([np.zeros((3, 3, 4, 4), np.uint8)], "rows, cols"),
        ([np.zeros((3, 0, 4, 4, 3), np.uint8)], "rows, cols"),
        ([np.zeros((3, 3, 4, 4, 3))], "uint8 or uint16"),
        ([blank(3, 3).views, np.ones((2, 3))], "grid's shape"),
        ([blank(3, 3).views, np.zeros((3, 3))], "one valid view"),
        ([blank(3, 3).views, None, None, np.zeros((3, 2))], "ground_truth"),
    ],
)
def test_arrays_that_are_no_light_field_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        LightField(*arguments)


def test_views_are_wrapped_not_copied_and_the_rest_carries_over():
    lf = card_scene((2, 2))
    other = lf.views[::-1]
    assert lf.with_views(other).views is other
    assert lf.with_views(other).ground_truth is lf.ground_truth


@pytest.mark.parametrize(
    ("grid", "centre", "radius", "views"),
    [
        ((9, 9), (4, 4), 4, 61),
        ((17, 17), (8, 8), 8, 241),
        ((10, 10), (5, 5), 4, 61),
        ((1, 5), (0, 2), 0, 1),
        ((2, 2), (1, 1), 0, 1),
    ],
)
def test_the_aperture_is_the_largest_disc_around_the_centre(grid, centre, radius, views):
    lf = blank(*grid)
    assert (lf.centre, lf.aperture_radius, lf.disc(radius).sum()) == (centre, radius, views)


def test_invalid_views_narrow_the_aperture_and_are_never_nearest():
    valid = np.ones((9, 9), bool)
    valid[0] = False
    assert blank(9, 9, valid).aperture_radius == 3
    assert blank(9, 9, valid).nearest_valid(0, 2.4) == (1, 2)


def test_near_points_slope_back_in_both_epis():
    lf = card_scene()
    across, down = lf.horizontal_epi(4, 32), lf.vertical_epi(4, 40)
    np.testing.assert_array_equal(across[6, 38], across[4, 40])
    np.testing.assert_array_equal(down[30, 6], down[32, 4])


def test_calibration_gives_the_published_distance_for_hci_boxes():
    boxes = Calibration(100 * 512 / 35, 0.006, 1.15)
    distances = boxes.metres(np.array([1, 0, -8], np.float32))
    np.testing.assert_allclose(distances, [1.0168, 1.15, np.inf], rtol=1e-4)
