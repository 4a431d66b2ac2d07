import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from lfviewer.errors import FileError
from lfviewer.formats import load
from lfviewer.formats.eslf import find_pitch
from lfviewer.formats.images import read_image, write_image
from lfviewer.formats.pfm import read_pfm, write_pfm
from lfviewer.pixels import srgb_to_linear, to_float, to_integer
from tests.formats.helpers import interleaved, scene, tiled, write_picture
from tests.synthetic import card_scene


@pytest.mark.parametrize("grid", [(14, 14), (15, 15), (8, 8), (5, 7)])
def test_the_pitch_of_an_eslf_is_found(tmp_path, grid):
    lf = load(write_picture(tmp_path / "picture.png", interleaved(scene(grid))))
    assert_array_equal(lf.views, scene(grid))
    assert lf.origin.format == "ESLF picture"


def test_a_jpeg_eslf_that_ends_in_part_of_a_block(tmp_path):
    views = scene((14, 14))
    lf = load(write_picture(tmp_path / "a.jpg", interleaved(views)[:-3, :-5]))
    assert np.abs(lf.views - views[:, :, :-1, :-1].astype(int)).mean() < 8


def test_a_lytro_eslf_is_linear_and_its_alpha_marks_the_empty_views(tmp_path):
    views = scene((14, 14))
    lit = np.hypot(*(np.indices((14, 14)) - 6.5)) < 6.5
    linear = to_integer(srgb_to_linear(to_float(views)), np.uint16)
    rgba = np.concatenate([linear, np.full_like(linear[..., :1], 65535)], axis=-1)
    rgba[~lit] = 0
    lf = load(write_picture(tmp_path / "IMG_1_eslf.png", interleaved(rgba)))
    assert_array_equal(lf.valid, lit)
    assert_array_equal(to_integer(lf.views)[lit], views[lit])


def test_an_eslf_that_has_its_tone_curve_does_not_get_another(tmp_path):
    views = scene((14, 14), dtype=np.uint16)
    assert_array_equal(
        load(write_picture(tmp_path / "a_eslf.png", interleaved(views))).views, views
    )


@pytest.mark.parametrize("grid", [(9, 9), (4, 6), (2, 2), (1, 7)])
def test_the_tiles_of_a_mosaic_are_found(tmp_path, grid):
    lf = load(write_picture(tmp_path / "picture.png", tiled(scene(grid))))
    assert_array_equal(lf.views, scene(grid))
    assert lf.origin.format == "mosaic"


def test_a_resized_mosaic(tmp_path):
    lf = load(write_picture(tmp_path / "a.jpg", cv2.resize(tiled(scene((9, 9))), (500, 400))))
    assert lf.views.shape == (9, 9, 44, 55, 3)


def test_a_quilt_starts_at_the_bottom_left(tmp_path):
    views = scene((1, 12))
    quilt = tiled(views.reshape(3, 4, *views.shape[2:])[::-1])
    assert_array_equal(load(write_picture(tmp_path / "a_qs4x3a1.33.png", quilt)).views, views)


@pytest.mark.parametrize("tiles", [(3, 4), (4, 4), (6, 2)])
def test_an_unnamed_quilt_is_known_by_its_parallax(tmp_path, tiles):
    views = card_scene((1, tiles[0] * tiles[1]), near=0.5, far=-0.5).views
    quilt = tiled(views.reshape(*tiles, *views.shape[2:])[::-1])
    lf = load(write_picture(tmp_path / "a.png", quilt))
    assert_array_equal(lf.views, views)
    assert lf.origin.format == "quilt"


def test_a_real_unnamed_quilt(data):
    lf = load(data / "cases/quilt_unnamed.png")
    assert lf.grid == (1, 32)
    assert_array_equal(lf.views[0, 0], read_image(data / "cases/quilt_unnamed.png")[-256:, :512])


@pytest.mark.parametrize(("aspect", "shape"), [("2", (48, 96)), ("0.8", (80, 64))])
def test_a_quilts_views_get_the_aspect_in_its_name(tmp_path, aspect, shape):
    views = scene((1, 12))
    quilt = tiled(views.reshape(3, 4, *views.shape[2:])[::-1])
    lf = load(write_picture(tmp_path / f"a_qs4x3a{aspect}.png", quilt))
    assert lf.views.shape == (1, 12, *shape, 3)
    assert np.abs(cv2.resize(lf.views[0, 0], (64, 48)) - views[0, 0].astype(int)).mean() < 2


def test_a_faint_pitch_is_borne_out_by_parallax(tmp_path):
    views = card_scene((4, 4), (96, 128), near=0.7, far=0.5).views
    noisy = np.random.default_rng(0).normal(views, 8).clip(0, 255).astype(np.uint8)
    assert find_pitch(interleaved(noisy)) is None
    assert_array_equal(load(write_picture(tmp_path / "a.png", interleaved(noisy))).views, noisy)


@pytest.mark.parametrize("quality", [20, 95])
def test_an_ordinary_picture_is_no_light_field(tmp_path, quality):
    photo = scene((1, 1), (320, 448))[0, 0]
    with pytest.raises(FileError, match=r"photo\.jpg: is an ordinary picture"):
        load(write_picture(tmp_path / "photo.jpg", photo, cv2.IMWRITE_JPEG_QUALITY, quality))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("suffix", [".png", ".TIF", ".ppm"])
def test_pictures_read_back(tmp_path, suffix, dtype):
    pixels = scene((1, 1), dtype=dtype)[0, 0]
    write_image(tmp_path / f"ü{suffix}", pixels)
    assert_array_equal(read_image(tmp_path / f"ü{suffix}"), pixels, strict=True)


def test_pfm_is_stored_bottom_row_first_in_either_byte_order(tmp_path):
    (tmp_path / "big.pfm").write_bytes(b"Pf\n# c\n1 2\n2.0\n" + np.array([1, 3], ">f4").tobytes())
    assert read_pfm(tmp_path / "big.pfm").tolist() == [[6], [2]]
    write_pfm(tmp_path / "little.pfm", np.array([[6], [2]]))
    assert (tmp_path / "little.pfm").read_bytes().endswith(np.array([2, 6], "<f4").tobytes())
