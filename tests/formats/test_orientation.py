import numpy as np
import pytest
from numpy.testing import assert_array_equal

from lfviewer.formats import CHOSEN, describe_orientation, inside_out, load, reoriented
from lfviewer.formats.arrangement import arrange
from lfviewer.formats.orientation import find_orientation, turn_grid
from lfviewer.formats.read_result import ReadResult
from lfviewer.lightfield import LightField, Orientation
from lfviewer.scenes import random_light_field
from tests.formats.helpers import ORIENTATIONS, scene, write_views
from tests.synthetic import card_scene

AS_STORED = Orientation()


def found(views, convention=AS_STORED):
    arranged = arrange("views", ReadResult(LightField(views.copy()), "array"))
    return find_orientation(arranged.lf, arranged.parallax, convention)


def restores(views, stored_as):
    """Whether the views, stored turned, are turned back."""
    numbers = np.arange(views.shape[0] * views.shape[1]).reshape(views.shape[:2])
    fix = found(turn_grid(views, stored_as)).orientation
    return np.array_equal(turn_grid(turn_grid(numbers, stored_as), fix), numbers)


@pytest.mark.parametrize("stored_as", ORIENTATIONS, ids=describe_orientation)
@pytest.mark.parametrize("grid", [(5, 7), (6, 6), (1, 9)])
def test_each_swap_and_mirroring_opens_to_the_same_array(tmp_path, grid, stored_as):
    views = scene(grid, (96, 128))
    lf = load(write_views(tmp_path, turn_grid(views, stored_as), "{r}_{c}.bmp"))
    assert_array_equal(lf.views, views)
    assert "occlusions tell" in lf.origin.orientation_reason
    assert not lf.origin.undecided


@pytest.mark.parametrize("seed", range(8))
def test_a_right_field_stays_right(seed):
    views = random_light_field(seed, (5, 5), (64, 80)).views
    noisy = np.random.default_rng(seed).normal(views, 6).clip(0, 255).astype(np.uint8)
    for version in (views, noisy, views // 16, views[2:3], views[1:3, 1:3]):
        assert found(version).orientation == AS_STORED


@pytest.mark.parametrize("disparity", [-2, -0.3, 0, 0.7])
@pytest.mark.parametrize("noise", [0, 10])
def test_a_flat_scene_keeps_the_convention(disparity, noise):
    views = card_scene((5, 5), near=disparity, far=disparity).views
    views = np.random.default_rng(0).normal(views, noise).clip(0, 255).astype(np.uint8)
    for convention in (AS_STORED, Orientation(False, True, True)):
        assert found(views, convention)[::2] == (convention, False)


def test_a_flat_scene_with_one_axis_mirrored_has_its_columns_reversed():
    views = card_scene((5, 5), near=1, far=1).views[:, ::-1]
    orientation, reason, _ = found(views)
    assert orientation == Orientation(reverse_columns=True)
    assert "no occlusion" in reason


def test_views_shifted_along_one_axis_are_not_taken_for_mirrored():
    views = card_scene((5, 5), (96, 128), near=1.5, far=0.5).views.copy()
    for col in range(5):
        views[:, col] = np.roll(views[:, col], 2 * (col - 2), axis=2)
    assert found(views).orientation == AS_STORED


def test_a_field_with_depth_but_no_occlusion_is_undecided_until_it_is_flipped(tmp_path):
    views = scene((1, 2), (96, 128))
    lf = load(write_views(tmp_path, views[:, ::-1]))
    assert lf.origin.undecided
    for flipped in (reoriented(lf, inside_out(lf)), load(tmp_path, inside_out(lf))):
        assert_array_equal(flipped.views, views)
        assert not flipped.origin.undecided


@pytest.mark.parametrize("first", ORIENTATIONS)
def test_inside_out_reverses_both_axes_of_the_loaded_grid(tmp_path, first):
    lf = load(write_views(tmp_path, scene((2, 3)), "v_{r}_{c}.bmp"), first)
    assert_array_equal(reoriented(lf, inside_out(lf)).views, lf.views[::-1, ::-1])


def test_a_small_real_field_stored_inside_out_is_turned_or_undecided(real):
    views = real("lytro/illum_cactus_15x15").views[5:10, 5:10, 20:140, 40:180]
    orientation, _, undecided = found(views[::-1, ::-1])
    assert undecided or orientation == Orientation(False, True, True)


def test_a_chosen_orientation_overrides_the_pixels(tmp_path):
    chosen = Orientation(swap_axes=True, reverse_rows=True)
    lf = load(write_views(tmp_path, scene((3, 5))), chosen)
    assert_array_equal(lf.views, scene((3, 5)).swapaxes(0, 1)[::-1])
    assert lf.origin.orientation == chosen


@pytest.mark.parametrize(
    ("name", "grid", "valid", "fix"),
    [
        ("hci/cotton", (9, 9), 81, AS_STORED),
        ("hci/antinous", (9, 9), 81, AS_STORED),
        ("lytro/illum_dinosaur", (9, 9), 81, AS_STORED),
        ("lytro/illum_cactus_15x15", (15, 15), 193, AS_STORED),
        ("lytro/f01_flowers", (10, 10), 100, Orientation(swap_axes=True)),
        ("arrays/lego_knights", (17, 17), 289, Orientation(False, True, True)),
        ("arrays/toys_16x16", (16, 16), 256, Orientation(reverse_columns=True)),
    ],
)
def test_real_light_fields(real, name, grid, valid, fix):
    lf = real(name)
    assert (lf.grid, lf.valid.sum(), lf.origin.orientation) == (grid, valid, fix)


@pytest.mark.parametrize("name", ["hci/cotton", "lytro/illum_dinosaur", "arrays/lego_knights"])
def test_real_light_fields_in_all_eight_orientations(real, name):
    assert [restores(real(name).views, stored_as) for stored_as in ORIENTATIONS] == [True] * 8


@pytest.mark.parametrize("first", ORIENTATIONS)
def test_reorienting_gives_what_loading_gives(tmp_path, first):
    valid = np.arange(6).reshape(2, 3) != 1
    lf = load(write_views(tmp_path, scene((2, 3)), "v_{r}_{c}.png", valid), first)
    before = lf.views.copy()
    for second in ORIENTATIONS:
        turned, loaded = reoriented(lf, second), load(tmp_path, second)
        assert np.array_equal(turned.views, loaded.views)
        assert np.array_equal(turned.valid, loaded.valid)
        assert turned.origin == loaded.origin
        assert turned.origin.orientation_reason == CHOSEN
        assert (turned is lf) == (second == first)
    assert np.array_equal(lf.views, before)
