"""Bit depths and floats, in every reader."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lfviewer.formats import load, save, thumbnail
from lfviewer.lightfield import LightField
from lfviewer.pixels import to_float, to_integer
from tests.formats.helpers import WRITERS, scene, write_views

every_reader = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)


def exposed():
    """Floats that peak at 1."""
    views = to_float(scene(dtype=np.uint16))
    return views / views.max()


@every_reader
@pytest.mark.parametrize("bits", [8, 10, 12, 14])
def test_fewer_bits_in_sixteen_fill_the_range(tmp_path, write, bits):
    views = exposed()
    stored = np.rint(views * (2**bits - 1)).astype(np.uint16)
    path = write(tmp_path, stored)
    lf = load(path)
    assert_allclose(lf.views, stored / (2**bits - 1) * 65535, atol=0.51)
    assert lf.valid.all()
    assert_allclose(thumbnail(path), views[2, 2] * 255, atol=1)


@pytest.mark.parametrize("white", [4095, 1.0, 255.0, 4095.0, 65535.0])
def test_a_dim_view_shares_the_scale_of_the_others(tmp_path, white):
    views = exposed()
    views[0, 1] *= 0.2
    stored = (views * white).astype(np.float32 if isinstance(white, float) else np.uint16)
    lf = load(write_views(tmp_path, stored, "{r}_{c}.tif"))
    assert_allclose(to_float(lf.views), views, atol=3e-4)


@every_reader
@pytest.mark.parametrize("kind", ["a tenth", "a fifth", "one glint", "widened bytes"])
def test_a_dark_sixteen_bit_field_is_kept(tmp_path, write, kind):
    views = scene(dtype=np.uint16) // {"a tenth": 10, "a fifth": 5}.get(kind, 20)
    if kind == "one glint":
        views[4, 3, 21, 33] = 65535
    if kind == "widened bytes":
        views = views // 257 * 257
    assert_array_equal(load(write(tmp_path, views)).views, views)


@pytest.mark.parametrize("name", ["views", "a.png", "a_eslf.png", "a.mat", "a.npz"])
def test_a_saved_field_is_kept_however_dark(tmp_path, name):
    views = scene(dtype=np.uint16) >> 4
    save(LightField(views), tmp_path / name)
    assert_array_equal(load(tmp_path / name).views, views)


@pytest.mark.parametrize("dtype", [np.int16, np.int32, ">u2", np.float32])
def test_twelve_bits_in_other_types(tmp_path, dtype):
    np.save(tmp_path / "a.npy", np.rint(exposed() * 4095).astype(dtype))
    assert_allclose(to_float(load(tmp_path / "a.npy").views), exposed(), atol=2e-4)


@every_reader
@pytest.mark.parametrize("value", [50, 1e30, np.inf, np.nan])
def test_one_odd_float_leaves_the_rest_alone(tmp_path, write, value):
    views = to_float(scene())
    views[:, :, 0, 0] = views[1, 1, 20, 20] = value
    lf = load(write(tmp_path, views))
    assert_array_equal(to_integer(lf.views), to_integer(np.nan_to_num(views)))
    assert lf.valid.all()


def test_a_small_bright_object_in_floats_that_run_to_255(tmp_path):
    views = np.ones_like(scene())
    views[:, :, 20:25, 20:25] = 200
    np.save(tmp_path / "a.npy", views.astype(np.float32))
    assert_array_equal(load(tmp_path / "a.npy").views, views)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("channels", [1, [0, 1, 2], [0, 1, 2, 0]], ids=["grey", "rgb", "rgba"])
def test_float_tiffs(tmp_path, dtype, channels):
    lf = load(write_views(tmp_path, (scene()[..., channels] / 255).astype(dtype), "{n}.tif"))
    expected = scene()[..., [1, 1, 1]] if channels == 1 else scene()
    assert_array_equal(lf.views, expected * np.uint16(257))


def test_a_microscopes_twelve_bits_with_underflow_in_the_corners(real):
    lf = real("cases/microscope_12_bits.png")
    assert lf.grid == (16, 16)
    assert np.median(lf.views[8, 8]) == pytest.approx(364 * 16, rel=0.05)
    radius = np.hypot(*(np.indices(lf.grid) - 7.5))
    assert lf.valid[radius < 4.5].all()
    assert not lf.valid[radius > 8].any()
