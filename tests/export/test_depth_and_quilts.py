from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from lfviewer import LightField, load, save
from lfviewer.errors import FileError, InputError
from lfviewer.export import DISPLAYS, Display, quilt, quilt_path
from lfviewer.export.colourmap import colour_table
from lfviewer.export.depthfiles import depth_file_job
from lfviewer.export.quilt import quilt_job
from lfviewer.formats.images import read_image
from lfviewer.formats.pfm import read_pfm
from lfviewer.jobs import finish
from lfviewer.lightfield import Calibration
from lfviewer.pixels import to_grey
from lfviewer.scores import psnr
from tests.synthetic import card_scene

RAMP = np.linspace(-1.5, 2, 48 * 64, dtype=np.float32).reshape(48, 64)


@pytest.fixture(scope="module")
def scene():
    return card_scene((3, 3), (48, 64))


def written(lf, path, kind=None, disparity=RAMP, **options):
    return finish(depth_file_job(lf, path, kind, disparity=disparity, **options))


def read_ply(path):
    header, body = path.read_bytes().split(b"end_header\n")
    points = np.frombuffer(body, [("position", "<f4", 3), ("colour", "u1", 3)])
    assert f"element vertex {len(points)}\n".encode() in header
    return points


def test_pfm_is_exact(scene, tmp_path):
    np.testing.assert_array_equal(read_pfm(written(scene, tmp_path / "a.pfm")), RAMP)


def test_a_16_bit_png_says_how_to_get_the_disparity_back(scene, tmp_path):
    with Image.open(written(scene, tmp_path / "a.png")) as png:
        black, white = (float(png.text[f"disparity_{end}"]) for end in ("black", "white"))
        restored = black + (white - black) * np.asarray(png) / 65535
    np.testing.assert_allclose(restored, RAMP, atol=3e-5)


def test_the_coloured_map_brightens_towards_the_camera(scene, tmp_path):
    picture = read_image(written(scene, tmp_path / "a.png", "colour"))
    np.testing.assert_array_equal(picture[[0, -1], [0, -1]], colour_table()[[0, -1]])
    assert (np.diff(to_grey(picture).mean(axis=1)) > 0).all()


def test_rgbd_has_colour_on_the_left_and_white_for_near(scene, tmp_path):
    path = written(scene, tmp_path / "a.png", "rgbd", scene.ground_truth)
    colour, depth = np.hsplit(read_image(path), 2)
    np.testing.assert_array_equal(colour, scene.views[1, 1])
    np.testing.assert_array_equal(depth[..., 0], 255 * (scene.ground_truth > 0))


@pytest.mark.parametrize("name", ["a.pfm", "a.png", "a.jpg", "a.ply"])
def test_a_flat_scene_can_be_written(scene, tmp_path, name):
    assert written(scene, tmp_path / name, disparity=0 * RAMP).stat().st_size > 100


def test_a_calibrated_cloud_is_in_metres_without_the_points_at_infinity(scene, tmp_path):
    lf = replace(scene, calibration=Calibration(100, 0.01, 1.0))
    points = read_ply(written(lf, tmp_path / "a.ply", disparity=scene.ground_truth))
    np.testing.assert_array_equal(points["colour"], scene.views[1, 1][scene.ground_truth > 0])
    top_left = [(17 - 31.5) / 100 * 0.5, (23.5 - 13) / 100 * 0.5, -0.5]
    np.testing.assert_allclose(points["position"][0], top_left, rtol=1e-6)


def test_an_uncalibrated_cloud_has_the_card_in_front(scene, tmp_path):
    points = read_ply(written(scene, tmp_path / "a.ply", disparity=scene.ground_truth))
    z = points["position"][:, 2].reshape(48, 64)
    assert 0 > z[24, 32] > z[0, 0]


def test_a_kind_must_fit_the_name(scene, tmp_path):
    with pytest.raises(FileError, match=r"must end in .*\.ply"):
        written(scene, tmp_path / "a.png", "ply")


def test_no_consent_replaces_a_view_of_the_source(scene, tmp_path):
    save(scene, tmp_path / "lf")
    lf, view = load(tmp_path / "lf"), min((tmp_path / "lf").glob("*.png"))
    before = view.read_bytes()
    with pytest.raises(FileError, match="never replaced"):
        written(lf, view, overwrite=True)
    assert view.read_bytes() == before
    for _ in range(2):
        written(lf, tmp_path / "lf" / "result.png", overwrite=True)


def test_a_quilt_runs_from_the_leftmost_view_at_the_bottom_left(tmp_path, monkeypatch):
    monkeypatch.setitem(quilt.DISPLAYS, "go", Display(3, 3, 144, 1.0))
    dense = card_scene((1, 9), (48, 64))
    sparse = LightField(dense.views[:, ::2].copy())
    job = quilt_job(sparse, tmp_path / "a.png", "go", focus=0, disparity=2 * dense.ground_truth)
    tiles = (
        read_image(finish(job)).reshape(3, 48, 3, 48, 3)[::-1].swapaxes(1, 2).reshape(9, 48, 48, 3)
    )
    for tile, view in zip(tiles, dense.views[0], strict=True):
        assert psnr(tile, view[:, 8:56]) > 36


@pytest.mark.parametrize("display", DISPLAYS)
def test_tiles_fill_each_display_s_quilt(display):
    layout = DISPLAYS[display]
    assert layout.side % layout.columns == layout.side % layout.rows == 0


def test_a_quilt_s_name_gives_its_layout_once():
    assert quilt_path("a.png").name == quilt_path("a_qs5x9a1.6.png").name == "a_qs8x6a0.75.png"


def test_one_column_of_views_makes_no_quilt(tmp_path):
    with pytest.raises(InputError, match="side by side"):
        finish(quilt_job(card_scene((3, 1)), tmp_path / "a.png"))
