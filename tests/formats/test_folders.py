import shutil
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image

from lfviewer.formats import CentreView, load, load_job
from lfviewer.formats.grid_layout import rearrange
from lfviewer.formats.pfm import write_pfm
from lfviewer.lightfield import Calibration, Orientation
from tests.formats.helpers import scene, write_picture, write_views

NAMES = [
    "input_Cam{n:03}.png",
    "{n}.png",
    "dragons-{N:02}.PNG",
    "Bild ä 光 ({N}).bmp",
    "{r}_{c}.png",
    "{R}-{C}.tif",
    "{r}.{c}.png",
    "lf_{C}_{R}.TIFF",
    "2067_{R:02}_{C:02}.png",
    "{c:03}_{r:03}.ppm",
    "{r:02}{c:02}.png",
    "view{R}{C}.png",
    "shot v1.5 x{c} y{r}.png",
    "IMG_0001_{N:03}_{R:02}_{C:02}.png",
    "mask_{r}_{c}.png",
    "IMG_7_eslf_{r}_{c}.png",
    lambda r, c: f"out_{r:02}_{c:02}_{-380.1 - 8.3 * r + c / 7:f}_{20 - 8.7 * c + r / 9:f}_.png",
    lambda r, c: f"u{r - 1}_v{c - 2}.png",
    lambda r, c: f"cam_{(r - 1) / 4}_{(c - 2) / 4}.png",
    lambda r, c: f"DSC{4711 + 5 * r + c}.png",
    lambda r, c: f"frame{10 * (5 * r + c)}.png",
    lambda r, c: f"{3 * r:02}_{4 * c:02}.png",
    lambda r, c: f"2020-05-01 {120000 + (5 * r + c) ** 2 * 7}.png",
    lambda r, c: f"{5 * r + (4 - c if r % 2 else c)}.png",
    lambda r, c: f"{r}_{4 - c if r % 2 else c}.png",
    lambda r, c: f"{3 * c + r}.png",
    lambda r, c: f"View_{r}_{c}.png" if c % 2 else f"view_{r}_{c}.BMP",
]


@pytest.mark.parametrize("name", NAMES, ids=lambda name: name(2, 3) if callable(name) else name)
def test_any_ordinary_naming_gives_the_same_array(tmp_path, name):
    views = scene((3, 5))
    lf = load(write_views(tmp_path / "my scène", views, name))
    assert_array_equal(lf.views, views)
    assert lf.valid.all()


@pytest.mark.parametrize("name", ["{n}.png", "{R}_{C}.png"])
@pytest.mark.parametrize(
    "grid",
    [(2, 2), (1, 2), (1, 4), (1, 7), (1, 9), (1, 16), (4, 4), (2, 8), (6, 4), (9, 2), (4, 9)],
)
def test_any_grid(tmp_path, grid, name):
    assert_array_equal(load(write_views(tmp_path, scene(grid), name)).views, scene(grid))


def mask(*views):
    valid = np.zeros((9, 9), bool)
    valid[tuple(np.transpose(views))] = True
    return valid


ROWS, COLS = np.indices((9, 9)) - 4
SPARSE = {
    "rhombus": mask((4, 2), (2, 4), (4, 6), (6, 4)),
    "star": (ROWS * COLS == 0) | (abs(ROWS) == abs(COLS)),
    "no centre": ~mask((4, 4)),
    "no first": ~mask((0, 0)),
    "no last": ~mask((8, 8)),
    "a few lost": ~mask((1, 3), (6, 0), (6, 1)),
}


@pytest.mark.parametrize("name", ["input_Cam{n:03}.png", "{N}.png", "{R}_{C}.png"])
@pytest.mark.parametrize("kind", SPARSE)
def test_missing_views_keep_their_places(tmp_path, kind, name):
    views, valid = scene((9, 9)), SPARSE[kind]
    lf = load(write_views(tmp_path, views, name, valid))
    assert_array_equal(lf.valid, valid)
    assert_array_equal(lf.views, views * valid[..., None, None, None])


def test_dark_outer_views_are_marked_and_kept(tmp_path):
    views, lit = scene((9, 9)).copy(), np.hypot(ROWS, COLS) < 4.5
    views[~lit] //= 5
    lf = load(write_views(tmp_path, views))
    assert_array_equal(lf.valid, lit)
    assert_array_equal(lf.views, views)


@pytest.mark.parametrize("grid", [(2, 2), (3, 3), (5, 5)])
def test_views_that_show_no_scene_keep_the_order_of_their_names(tmp_path, grid):
    noise = np.random.default_rng(0).integers(0, 256, (*grid, 20, 24, 3), np.uint8)
    plain = np.zeros_like(noise) + np.arange(
        100, 100 + noise[..., 0, 0, 0].size, dtype=np.uint8
    ).reshape(*grid, 1, 1, 1)
    for name, views in (("noise", noise), ("plain", plain)):
        assert_array_equal(load(write_views(tmp_path / name, views)).views, views)


def test_what_lies_beside_the_views_is_ignored(tmp_path):
    views = scene()
    write_views(tmp_path, views)
    for name in (
        "depth_{n:03}.png",
        "input_Cam{n:03}_mask.png",
        "input_Cam{n:03}.jpg",
        "thumb{n}.png",
    ):
        write_views(tmp_path, views[:, :, :20, :20], name)
    write_views(tmp_path / "stylised", 255 - views)
    for name in ("overview.png", "Screenshot 1.png", "Screenshot 2.png", "input_Cam003 (1).png"):
        write_picture(tmp_path / name, views[0, 0, :9])
    for name in ("Thumbs.db", "._input_Cam000.png", ".DS_Store", "disparity_5_5.npy"):
        (tmp_path / name).write_bytes(b"\0\5\26\7")
    assert_array_equal(load(tmp_path).views, views)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".ppm"])
def test_sixteen_bits_are_kept(tmp_path, suffix):
    views = scene((2, 3), dtype=np.uint16)
    lf = load(write_views(tmp_path, views, "v{r}_{c}" + suffix))
    assert lf.views.dtype == np.uint16
    assert_array_equal(lf.views, views)


def test_ten_bit_ppm_fills_the_range(tmp_path):
    ten_bits = scene((2, 3), dtype=np.uint16) >> 6
    for row, col in np.ndindex(2, 3):
        samples = ten_bits[row, col].astype(">u2").tobytes()
        (tmp_path / f"{col:03}_{row:03}.ppm").write_bytes(b"P6\n# pleno\n64 48\n1023\n" + samples)
    assert_array_equal(load(tmp_path).views, np.rint(ten_bits * (65535 / 1023)))


def test_grey_alpha_and_mixed_depths(tmp_path):
    views = scene((2, 3))
    grey, rgba = views[..., 1], np.concatenate([views, views[..., :1]], axis=-1)
    assert_array_equal(load(write_views(tmp_path / "grey", grey)).views, np.stack([grey] * 3, -1))
    assert_array_equal(load(write_views(tmp_path / "rgba", rgba)).views, views)
    write_picture(tmp_path / "rgba/input_Cam001.png", views[0, 1] * np.uint16(257))
    assert_array_equal(load(tmp_path / "rgba").views, views * np.uint16(257))


@pytest.mark.parametrize("suffix", [".jpg", ".webp"])
def test_views_from_a_camera_held_sideways_come_upright(tmp_path, suffix):
    views, exif = scene((2, 3)), Image.Exif()
    exif[0x0112] = 6
    for row, col in np.ndindex(2, 3):
        sideways = Image.fromarray(np.rot90(views[row, col]))
        sideways.save(tmp_path / f"{row}_{col}{suffix}", exif=exif, quality=98, subsampling=0)
    assert np.abs(load(tmp_path).views - views.astype(int)).mean() < 6


CFG = """[intrinsics]
focal_length_mm = 100.0
image_resolution_x_px = 64
image_resolution_y_px = 48
sensor_size_mm = 32.0

[extrinsics]
num_cams_x = 5
num_cams_y = 3
baseline_mm = 25.0
focus_distance_m = 4.25

[meta]
authors = Zoë, 100%
"""


@pytest.mark.parametrize(
    "cfg",
    [
        CFG.encode(),
        CFG.replace("\n", "\r\n").encode("utf-8-sig"),
        CFG.replace("\n", "\r\n").encode("utf-16"),
        CFG.replace("\n", "\r").encode("cp1252"),
        CFG.upper().replace(".", ",").replace(" = ", "\t=").encode(),
        CFG.replace("4.25", '"4.25"  ; measured').encode(),
    ],
    ids=["plain", "bom", "utf-16", "code page", "decimal commas", "quotes"],
)
def test_hci_parameters_and_ground_truth(tmp_path, cfg):
    truth = np.linspace(-1, 1, 48 * 64, dtype=np.float32).reshape(48, 64)
    write_pfm(write_views(tmp_path, scene((3, 5))) / "gt_disp_lowres.pfm", truth)
    (tmp_path / "Parameters.CFG").write_bytes(cfg)
    lf = load(tmp_path)
    assert lf.calibration == Calibration(200, 0.025, 4.25)
    assert_array_equal(lf.ground_truth, truth)


def test_sidecars_of_the_field_before_cropping_are_not_applied(tmp_path):
    views = scene((3, 3), (40, 40))
    write_pfm(write_views(tmp_path, views) / "gt_disp_lowres.pfm", np.zeros((48, 64)))
    (tmp_path / "parameters.cfg").write_text(CFG, "utf-8")
    lf = load(tmp_path)
    assert_array_equal(lf.views, views)
    assert (lf.calibration, lf.ground_truth) == (None, None)


def test_the_centre_view_comes_first_and_progress_rises(tmp_path):
    steps = list(load_job(write_views(tmp_path, scene())))
    assert isinstance(steps[0], CentreView)
    assert_array_equal(steps[0].image, scene()[2, 2])
    fractions = [step.fraction for step in steps]
    assert fractions == sorted(fractions)
    assert fractions[0] == 0 < 0.9 < fractions[-1] <= 1


def test_turning_the_grid_takes_no_second_copy(tmp_path):
    write_picture(tmp_path / "0_0.bmp", np.full((256, 256, 3), 99, np.uint8))
    for row, col in list(np.ndindex(7, 9))[1:]:
        shutil.copy(tmp_path / "0_0.bmp", tmp_path / f"{row}_{col}.bmp")
    tracemalloc.start()
    lf = load(tmp_path, Orientation(True, True, False))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert lf.grid == (9, 7)
    assert lf.views.flags.c_contiguous
    assert peak < 1.5 * lf.views.nbytes


@given(st.permutations(range(12)), st.integers(1, 12))
def test_rearranging_puts_each_view_in_its_place_and_leaves_the_rest_empty(places, count):
    stack, expected = np.zeros((2, 12, 1), int)
    stack[:count, 0] = expected[places[:count], 0] = np.arange(1, count + 1)
    rearrange(stack, np.array(places[:count]))
    assert_array_equal(stack, expected)
