import struct
import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms

from lfviewer.formats import load, read_disparity
from lfviewer.pixels import linear_to_srgb, srgb_to_linear, to_float, to_integer
from tests.formats.helpers import WRITERS, scene, write_picture, write_views

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
SRGB_TO_XYZ = np.array(
    [[0.43607, 0.38515, 0.14307], [0.22249, 0.71687, 0.06061], [0.01392, 0.09708, 0.7141]]
)
WIDE_TO_SRGB = np.array([[1.3, -0.25, -0.05], [-0.1, 1.15, -0.05], [0, -0.1, 1.1]])
PICTURES = {name: write for name, write in WRITERS.items() if name != "array"}


def fixed(numbers):
    return np.rint(np.multiply(numbers, 65536)).astype(">i4").tobytes()


def icc(space, tags):
    at, table = 132 + 12 * len(tags), b""
    for name, body in tags.items():
        table, at = table + name + struct.pack(">II", at, len(body)), at + len(body)
    header = struct.pack(">I4x4s4s4s", at, b"\2\0\0\0", b"mntr", space) + SRGB[20:128]
    return header + struct.pack(">I", len(tags)) + table + b"".join(tags.values())


def curve(exponent):
    return b"curv" + struct.pack(">4xIH2x", 1, int(256 * exponent))


def matrix_profile(exponents):
    tags = {}
    for name, exponent, xyz in zip(b"rgb", exponents, (SRGB_TO_XYZ @ WIDE_TO_SRGB).T, strict=True):
        tags |= {b"%cTRC" % name: curve(exponent), b"%cXYZ" % name: b"XYZ \0\0\0\0" + fixed(xyz)}
    return icc(b"RGB ", tags)


def table_profile():
    """The wide primaries and an exponent of 2, as a table of XYZ at the cube's corners."""
    corners = np.indices((2, 2, 2)).reshape(3, -1).T @ (SRGB_TO_XYZ @ WIDE_TO_SRGB).T
    tables = [*[np.linspace(0, 1, 256) ** 2 * 65535] * 3, corners.ravel() * 32768, [0, 65535] * 3]
    head = b"mft2" + struct.pack(">4x3Bx", 3, 3, 2) + fixed(np.eye(3)) + struct.pack(">HH", 256, 2)
    return icc(b"RGB ", {b"A2B0": head + np.rint(np.hstack(tables)).astype(">u2").tobytes()})


def tagged(path, kind, body):
    """Add a chunk to the PNG at `path`, or to all in that folder."""
    body = b"profile\0\0" + zlib.compress(body) if kind == b"iCCP" else body
    chunk = struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
    for file in path.iterdir() if path.is_dir() else [path]:
        file.write_bytes(file.read_bytes()[:33] + chunk + file.read_bytes()[33:])
    return path


def wide(exponents, dtype):
    """The scene in the wide primaries, and the sRGB that those samples stand for."""
    linear = srgb_to_linear(to_float(scene(dtype=np.uint16))) @ np.linalg.inv(WIDE_TO_SRGB).T
    stored = to_integer(linear ** np.divide(1, exponents), dtype)
    return stored, linear_to_srgb(to_float(stored) ** exponents @ WIDE_TO_SRGB.T).clip(0, 1)


@pytest.mark.parametrize("write", PICTURES.values(), ids=PICTURES)
@pytest.mark.parametrize(("dtype", "error"), [(np.uint8, 1.1 / 255), (np.uint16, 0.1 / 255)])
@pytest.mark.parametrize("exponents", [(1, 1, 1), (1.75, 2, 2.25)])
def test_a_matrix_profile_is_applied(tmp_path, write, dtype, error, exponents):
    stored, expected = wide(exponents, dtype)
    lf = load(tagged(write(tmp_path, stored), b"iCCP", matrix_profile(exponents)))
    assert lf.views.dtype == dtype
    assert_allclose(to_float(lf.views), expected, atol=error)


def test_a_table_profile_keeps_sixteen_bits(tmp_path):
    stored, expected = wide((2, 2, 2), np.uint16)
    lf = load(tagged(write_views(tmp_path, stored), b"iCCP", table_profile()))
    assert abs(to_float(lf.views) - expected).mean() < 0.5 / 255
    assert len(np.unique(lf.views)) > 2**12


@pytest.mark.parametrize("suffix", [".jpg", ".tif", ".webp"])
def test_profiles_in_other_formats(tmp_path, suffix):
    stored, expected = wide((1.5,) * 3, np.uint8)
    options = {".jpg": {"quality": 100, "subsampling": 0}, ".webp": {"lossless": True}}
    for row, col in np.ndindex(5, 5):
        file, view = tmp_path / f"{row}_{col}{suffix}", Image.fromarray(stored[row, col])
        view.save(file, icc_profile=matrix_profile((1.5,) * 3), **options.get(suffix, {}))
    assert abs(to_float(load(tmp_path).views) - expected).mean() < 1.5 / 255


@pytest.mark.parametrize(("dtype", "error"), [(np.uint8, 1.1 / 255), (np.uint16, 0.1 / 255)])
def test_a_grey_profile_is_applied(tmp_path, dtype, error):
    grey = scene(dtype=dtype)[..., 1]
    lf = load(tagged(write_views(tmp_path, grey), b"iCCP", icc(b"GRAY", {b"kTRC": curve(1.5)})))
    assert_allclose(to_float(lf.views[..., 0]), linear_to_srgb(to_float(grey) ** 1.5), atol=error)


@pytest.mark.parametrize("write", PICTURES.values(), ids=PICTURES)
@pytest.mark.parametrize("gamma", [1, 0.55556])
def test_png_gamma_is_applied(tmp_path, write, gamma):
    stored = to_integer(srgb_to_linear(to_float(scene())) ** gamma, np.uint16)
    lf = load(tagged(write(tmp_path, stored), b"gAMA", struct.pack(">I", round(gamma * 1e5))))
    assert_array_equal(to_integer(lf.views), scene())


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(
    "chunks",
    [
        {b"iCCP": SRGB},
        {b"iCCP": SRGB[:60]},
        {b"gAMA": struct.pack(">I", 45455)},
        {b"gAMA": struct.pack(">I", 100000), b"sRGB": b"\0"},
    ],
    ids=["sRGB profile", "damaged profile", "gamma 2.2", "sRGB overrules gamma"],
)
def test_srgb_views_are_kept(tmp_path, chunks, dtype):
    write_views(tmp_path, scene(dtype=dtype))
    for kind, body in chunks.items():
        tagged(tmp_path, kind, body)
    assert_array_equal(load(tmp_path).views, scene(dtype=dtype))


def test_a_depth_map_keeps_its_levels(tmp_path):
    levels = np.arange(1, 48 * 64 + 1, dtype=np.uint16).reshape(48, 64)
    file = tagged(write_picture(tmp_path / "depth.png", levels), b"gAMA", struct.pack(">I", 100000))
    assert_array_equal(read_disparity(file).values, levels)
