from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from lfviewer.errors import FileError, InputError
from lfviewer.formats import fit_disparity, is_depth_file, load, read_disparity, scale_to
from lfviewer.formats.pfm import write_pfm
from lfviewer.geometry.resampling import resize_map
from lfviewer.lightfield import Calibration, LightField, Orientation
from tests.formats.helpers import write_picture, write_views
from tests.synthetic import card_scene

LF = card_scene((5, 5), (96, 96), near=1.5)
TRUTH = LF.ground_truth
LEVELS = np.where(TRUTH > 0, 65535, 0).astype(np.uint16)


def write_scaled_png(file, black="-1.0", white="1.5"):
    notes = PngInfo()
    notes.add_text("disparity_black", black)
    notes.add_text("disparity_white", white)
    Image.fromarray(LEVELS).save(file, pnginfo=notes)
    return file


def write_colour_pfm(file, pixels):
    file.write_bytes(b"PF\n96 96\n-1\n" + pixels[::-1].astype("<f4").tobytes())


def test_files_of_numbers_keep_their_values_and_mark_holes(tmp_path):
    stored, expected = TRUTH.copy(), TRUTH.copy()
    stored[0, :5], expected[0, :5] = [np.nan, -np.inf, 1e10, np.finfo("f4").max, -9999], np.nan
    write_pfm(tmp_path / "a.pfm", stored)
    write_colour_pfm(tmp_path / "b.pfm", np.dstack([stored] * 3))
    np.save(tmp_path / "c.npy", stored[None].astype(">f8"))
    for file in tmp_path.iterdir():
        found = read_disparity(file)
        assert_array_equal(found.values, expected, strict=True)
        assert found.has_scale


def test_a_png_has_a_scale_only_if_it_states_one(tmp_path):
    own = read_disparity(write_scaled_png(tmp_path / "own.png"))
    assert own.has_scale
    assert_allclose(own.values, TRUTH, atol=1e-6)
    for levels in (LEVELS, LEVELS.astype(np.uint8)):
        other = read_disparity(write_picture(tmp_path / "other.png", levels))
        assert not other.has_scale
        assert_array_equal(other.values, np.where(levels, levels, np.nan))


def test_other_files_are_refused_with_the_cause(tmp_path):
    write_picture(tmp_path / "colour.png", LF.views[0, 0])
    write_colour_pfm(tmp_path / "colour.pfm", LF.views[0, 0])
    write_picture(tmp_path / "black.png", 0 * LEVELS)
    write_scaled_png(tmp_path / "scale.png", white="nan")
    np.save(tmp_path / "views.npy", LF.views)
    np.save(tmp_path / "pickled.npy", np.full((9, 9), {}))
    np.save(cut := tmp_path / "cut.npy", TRUTH)
    cut.write_bytes(cut.read_bytes()[:999])
    for name, cause in {
        "colour.png": "colour picture",
        "colour.pfm": "colour picture",
        "black.png": "all its pixels are holes",
        "scale.png": "is damaged",
        "views.npy": r"shape \(5, 5, 96, 96, 3\)",
        "pickled.npy": "holds object",
        "cut.npy": "cut short",
        "gone.pfm": "does not exist",
        "a.exr": "one of .pfm, .npy, .png",
    }.items():
        with pytest.raises(FileError, match=f"{name}: .*{cause}"):
            read_disparity(tmp_path / name)


def test_depth_maps_are_told_from_light_fields(tmp_path):
    write_views(tmp_path, np.broadcast_to(LEVELS, (3, 3, 96, 96)))
    write_scaled_png(tmp_path / "own.png")
    for name in ("map.png", "depth_1.png", "depth_2.png"):
        write_picture(tmp_path / name, LEVELS)
    write_picture(tmp_path / "mosaic.png", np.tile(LEVELS, (1, 2)))
    write_picture(tmp_path / "colour.png", np.dstack([LEVELS] * 3))
    write_picture(tmp_path / "shallow.png", LEVELS.astype(np.uint8))
    np.save(tmp_path / "map.npy", TRUTH)
    np.save(tmp_path / "views.npy", LF.views)
    for name in ("any.pfm", "empty.png", "empty.npy"):
        (tmp_path / name).touch()
    files = [*tmp_path.iterdir(), tmp_path, tmp_path / "gone.png"]
    found = {file.name for file in files if is_depth_file(file, (96, 96))}
    assert found == {"own.png", "map.png", "depth_1.png", "depth_2.png", "map.npy", "any.pfm"}


@pytest.mark.parametrize("name", ["a.pfm", "a.npy", "a1.png"])
@pytest.mark.parametrize("others", [["photo.png"], ["IMG_1.png", "IMG_2.png"], []])
def test_a_depth_map_opened_alone_says_what_it_is(tmp_path, name, others):
    write_pfm(tmp_path / "a.pfm", TRUTH)
    np.save(tmp_path / "a.npy", TRUTH)
    write_scaled_png(tmp_path / "a1.png")
    if not others:
        write_scaled_png(tmp_path / "a2.png")
        write_views(tmp_path / "below", LF.views)
    for index, other in enumerate(others):
        write_picture(tmp_path / other, LF.views[0, 0, index:])
    with pytest.raises(FileError, match=r"is a depth map.*Load Depth Map.*--depth") as refusal:
        load(tmp_path / name)
    assert refusal.value.path == tmp_path / name


def test_depth_maps_beside_views_lead_to_the_views(tmp_path):
    pair = LF.views[2:3, 1:3]
    write_views(tmp_path, pair, "im{n}.png")
    write_pfm(tmp_path / "a.pfm", TRUTH)
    np.save(tmp_path / "a.npy", TRUTH)
    for path in (tmp_path, tmp_path / "a.pfm", write_scaled_png(tmp_path / "depth.png")):
        assert_array_equal(load(path, Orientation()).views, pair)


def test_a_map_that_fits_is_not_changed():
    values = np.random.default_rng(0).uniform(1, 5, LF.view_shape).astype(np.float32)
    assert_array_equal(fit_disparity(values, LF), values, strict=True)


@pytest.mark.parametrize("borders", [(6, 6), (16, 16), (2, 5)])
def test_a_cropped_border_is_continued(borders):
    y, x = borders
    assert_array_equal(fit_disparity(TRUTH[y:-y, x:-x], LF), TRUTH, strict=True)


@pytest.mark.parametrize("side", [48, 84, 192])
@pytest.mark.parametrize("in_own_pixels", [True, False])
def test_another_size_is_resized_in_either_unit(side, in_own_pixels):
    values = resize_map(TRUTH, (side, side)) * (side / 96 if in_own_pixels else 1)
    fitted = fit_disparity(values, LF)
    assert_allclose(np.unique(fitted), [-1, 1.5], atol=1e-6)
    assert (abs(fitted - TRUTH) > 0.1).mean() < 0.025


def test_where_pixels_cannot_tell_a_small_border_is_a_crop_and_other_maps_are_reductions():
    blank = LightField(np.full_like(LF.views, 99))
    assert_array_equal(fit_disparity(TRUTH[6:-6, 6:-6], blank), TRUTH)
    assert fit_disparity(np.full((64, 64), 2), blank).max() == 3
    levels = fit_disparity(np.full((64, 64), 60000), LF, has_scale=False)
    assert_array_equal(levels, np.full((96, 96), 60000))


def test_holes_take_the_slope_around_them_or_the_farther_surface():
    truth = TRUTH + np.linspace(0, 0.5, 96, dtype=np.float32)
    values = truth.copy()
    values[30:66, 15:25] = np.nan  # beside the card
    values[40:50, 45:55] = np.inf
    values[:3], values[:, -1] = 1e10, np.nan
    fitted = fit_disparity(values, LF)
    assert_allclose(fitted, truth, atol=0.06)
    assert_allclose(fitted[40:50, 45:55], truth[40:50, 45:55], atol=1e-5)
    assert_array_equal(fitted[values == truth], truth[values == truth])
    assert np.isnan(values[30, 15])


def test_metres_are_converted_only_from_files_and_only_if_they_fit_better():
    camera = Calibration(200, 0.05, 4)
    lf, metres = replace(LF, calibration=camera), camera.metres(TRUTH)
    assert_allclose(fit_disparity(metres, lf, from_file=True), TRUTH, atol=1e-5)
    assert_array_equal(fit_disparity(metres, lf), metres)
    close = replace(card_scene((5, 5), near=2, far=1), calibration=camera)
    assert_array_equal(fit_disparity(close.ground_truth, close, from_file=True), close.ground_truth)


@pytest.mark.parametrize(
    ("values", "size"),
    [
        (np.ones((40, 90)), "90×40"),
        (np.ones((100, 104)), "104×100"),
        (np.ones((3, 3)), "3×3"),
        (np.full((96, 96), np.nan), "96×96"),
        (np.ones((96, 96, 3)), r"\(96, 96, 3\)"),
        (np.full((96, 96), "a"), r"\(96, 96\)"),
    ],
)
def test_a_misfit_names_both_sizes(values, size):
    with pytest.raises(InputError, match=f"{size} does not fit views of 96×96"):
        fit_disparity(values, LF)


@pytest.mark.parametrize("gain", [9000, -9000])
def test_levels_are_scaled_to_an_estimate_with_gross_errors(gain):
    rng = np.random.default_rng(0)
    estimate = TRUTH + rng.normal(0, 0.03, TRUTH.shape)
    estimate[:30] = rng.uniform(0, 3, (30, 96))
    assert_allclose(scale_to(30000 + gain * TRUTH, estimate), TRUTH, atol=0.02)
    for unrelated in (rng.random(TRUTH.shape), np.ones_like(TRUTH), np.roll(TRUTH, 48, 1)):
        with pytest.raises(InputError, match="does not resemble"):
            scale_to(unrelated, estimate)


@pytest.mark.parametrize(
    ("name", "error"),
    [("peers/epinet_cotton.pfm", 0.016), ("hci/cotton/gt_depth_lowres.pfm", 1e-3)],
)
def test_published_maps_of_cotton(data, real, name, error):
    lf = real("hci/cotton")
    fitted = fit_disparity(read_disparity(data / name).values, lf, from_file=True)
    assert abs(fitted - lf.ground_truth).mean() < error
