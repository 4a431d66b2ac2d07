import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

from lfviewer.errors import FileError
from lfviewer.formats import load
from lfviewer.pixels import srgb_to_linear, to_float, to_integer
from tests.formats.helpers import scene
from tests.synthetic import card_scene


def save_mat73(file, arrays):
    with h5py.File(file, "w", userblock_size=512) as root:
        for name, array in arrays.items():
            if isinstance(array, dict):
                root.create_group(name).update({key: np.atleast_2d(v) for key, v in array.items()})
            else:
                root.create_dataset(name, data=array.T, compression=1)
    with file.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file")


def save_mat5(file, arrays):
    savemat(file, arrays, do_compression=True)


@pytest.mark.parametrize(
    "axes", [(0, 1, 2, 3, 4), (2, 3, 4, 0, 1), (2, 3, 0, 1, 4), (0, 1, 4, 2, 3), (4, 0, 1, 2, 3)]
)
@pytest.mark.parametrize("grid", [(5, 7), (4, 4), (1, 9)])
def test_the_axes_may_come_in_any_usual_order(tmp_path, axes, grid):
    np.save(tmp_path / "a.npy", scene(grid).transpose(axes))
    lf = load(tmp_path / "a.npy")
    assert_array_equal(lf.views, scene(grid))
    assert lf.views.flags.c_contiguous


@pytest.mark.parametrize(
    "stored",
    [
        lambda views: views / 255,
        lambda views: views.astype(np.float32),
        lambda views: views.astype(np.int64),
        lambda views: (views * np.uint16(257)).astype(">u2"),
        lambda views: views.reshape(-1, *views.shape[2:]),
        lambda views: views.reshape(-1, *views.shape[2:]).transpose(0, 3, 1, 2),
    ],
    ids=["0..1", "0..255", "int64", "big-endian", "stack", "channels first"],
)
def test_numbers_of_any_type_and_plain_stacks(tmp_path, stored):
    views = scene((3, 5))
    np.savez_compressed(tmp_path / "a.npz", data=stored(views), depth=np.ones((3, 5, 99, 99, 3)))
    assert_array_equal(to_integer(load(tmp_path / "a.npz").views), views)


@pytest.mark.parametrize("axes", [(0, 2, 1, 3, 4), (2, 0, 3, 1, 4)], ids=["mosaic", "eslf"])
@pytest.mark.parametrize("grid", [(5, 7), (3, 3), (17, 17)])
def test_grid_and_picture_axes_may_alternate(tmp_path, axes, grid):
    np.save(tmp_path / "a.npy", scene(grid).transpose(axes))
    assert_array_equal(load(tmp_path / "a.npy").views, scene(grid))


@pytest.mark.parametrize("axes", [(1, 2, 3, 0), (0, 3, 1, 2)], ids=["h w 3 N", "N 3 h w"])
@pytest.mark.parametrize("grid", [(1, 3), (2, 2), (1, 7), (5, 5), (9, 9)])
def test_a_stack_may_have_its_views_last_or_its_colours_first(tmp_path, axes, grid):
    np.save(tmp_path / "a.npy", scene(grid).reshape(-1, 48, 64, 3).transpose(axes))
    assert_array_equal(load(tmp_path / "a.npy").views, scene(grid))


@pytest.mark.parametrize(
    "axes", [(2, 3, 0, 1, 4), (2, 3, 4, 0, 1), (0, 1, 4, 2, 3), (4, 0, 1, 2, 3)]
)
@pytest.mark.parametrize("grid", [(3, 3), (3, 4)])
def test_parallax_tells_a_grid_axis_of_three_from_the_colours(tmp_path, axes, grid):
    np.save(tmp_path / "a.npy", scene(grid).transpose(axes))
    assert_array_equal(load(tmp_path / "a.npy").views, scene(grid))


@pytest.mark.parametrize("axes", [(0, 1, 2, 3), (2, 3, 0, 1)])
@pytest.mark.parametrize("grid", [(3, 3), (5, 3), (3, 5)])
def test_a_grey_grid_with_an_axis_of_three_is_no_stack(tmp_path, axes, grid):
    np.save(tmp_path / "a.npy", scene(grid)[..., 0].transpose(axes))
    assert_array_equal(load(tmp_path / "a.npy").views, scene(grid)[..., [0, 0, 0]])


def test_a_row_of_more_views_than_pixels_keeps_the_usual_axes(tmp_path):
    views = card_scene((1, 60), (40, 48), near=0.1, far=-0.1).views
    np.save(tmp_path / "a.npy", views)
    assert_array_equal(load(tmp_path / "a.npy").views, views)


def test_grey_arrays(tmp_path):
    np.save(tmp_path / "a.npy", scene()[..., 0])
    assert_array_equal(load(tmp_path / "a.npy").views, scene()[..., [0, 0, 0]])


@pytest.mark.parametrize("save_mat", [save_mat5, save_mat73])
def test_lftoolbox_files_are_linear_and_weighted(tmp_path, save_mat):
    views = scene((15, 15), (32, 40))
    lit = np.hypot(*(np.indices((15, 15)) - 7)) < 7
    linear = to_integer(srgb_to_linear(to_float(views)), np.uint16)
    weight = np.broadcast_to(np.where(lit, 60000, 900)[..., None, None, None], linear.shape)
    weighted = np.concatenate([linear, weight[..., :1].astype(np.uint16)], axis=-1)
    save_mat(tmp_path / "a__Decoded.mat", {"LF": weighted, "DecodeOptions": {"Precision": 1}})
    lf = load(tmp_path / "a__Decoded.mat")
    assert_array_equal(lf.valid, lit)
    assert_array_equal(to_integer(lf.views), views)


@pytest.mark.parametrize("grid", [(5, 5), (13, 13)])
@pytest.mark.parametrize("alpha", ["opaque", "cut out"])
def test_an_rgba_mat_gets_no_second_curve(tmp_path, grid, alpha):
    views = scene(grid) // 2
    rgba = np.concatenate([views / 255, np.ones_like(views[..., :1])], axis=-1)
    rgba[:, :, :9, :, 3] = alpha == "opaque"
    save_mat5(tmp_path / "a.mat", {"LF": rgba.astype(np.float32)})
    assert_array_equal(to_integer(load(tmp_path / "a.mat").views), views)


@pytest.mark.parametrize(
    ("save_mat", "options", "linear"),
    [
        (save_mat5, {"DecodeOptions": {"Gamma": "sRGB"}}, False),
        (save_mat73, {"DecodeOptions": {"Gamma": np.array(list(b"sRGB"), np.uint16)}}, False),
        (save_mat73, {"DecodeOptions": {"Gamma": 1.0}}, True),
        (save_mat5, {}, True),
    ],
)
def test_a_weighted_mat_is_linear_unless_it_states_srgb(tmp_path, save_mat, options, linear):
    views = scene((13, 13), (32, 40))
    colours = srgb_to_linear(to_float(views)) if linear else to_float(views)
    weight = 1 - np.hypot(*(np.indices(views.shape[:4])[:2] - 6))[..., None] / 15
    weighted = to_integer(np.concatenate([colours, weight], axis=-1), np.uint16)
    save_mat(tmp_path / "a.mat", {"LF": weighted, **options})
    assert_array_equal(to_integer(load(tmp_path / "a.mat").views), views)


@pytest.mark.parametrize("save_mat", [save_mat5, save_mat73])
def test_basiclfsr_files_keep_their_tone(tmp_path, save_mat):
    save_mat(tmp_path / "a.mat", {"LF": scene() // 4 / 255})
    assert_array_equal(to_integer(load(tmp_path / "a.mat").views), scene() // 4)


def test_the_struct_of_hcis_converter(tmp_path):
    truth = np.full((48, 64), 0.5)
    save_mat5(tmp_path / "LF.mat", {"LF": {"LF": scene(), "disp_lowres": truth, "name": "x"}})
    lf = load(tmp_path / "LF.mat")
    assert_array_equal(lf.views, scene())
    assert_array_equal(lf.ground_truth, truth)


def test_old_hci_files_are_mirrored_and_hold_depth(tmp_path):
    with h5py.File(tmp_path / "lf.h5", "w") as root:
        root["LF"], root["GT_DEPTH"] = scene()[:, ::-1], np.full((5, 5, 48, 64), 4.0)
        root.attrs.update(dH=[0.5], focalLength=20.0, shift=[1.0], channels=3, author="x")
    lf = load(tmp_path / "lf.h5")
    assert_array_equal(lf.views, scene())
    assert_allclose(lf.ground_truth, 1.5)


def test_a_transposed_luma_mosaic(tmp_path):
    luma = scene()[..., 1]
    with h5py.File(tmp_path / "a.h5", "w") as root:
        root["Hr_SAI_y"] = np.vstack([np.hstack(list(row)) for row in luma]).T / 255
    assert_array_equal(to_integer(load(tmp_path / "a.h5").views)[..., 0], luma)


@pytest.mark.parametrize(
    "array",
    [
        np.zeros((40, 40)),
        np.zeros((5, 5, 40, 40, 7)),
        np.full((3, 3, 8, 8, 3), {}),
        np.random.default_rng(0).normal(size=(3, 3, 64, 64)),
    ],
    ids=["map", "spectra", "pickled", "network weights"],
)
def test_other_arrays_are_refused(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(FileError, match=r"a\.npy: holds no light field"):
        load(tmp_path / "a.npy")


def test_a_mat_file_with_an_unknown_type_code_is_refused(tmp_path):
    savemat(tmp_path / "a.mat", {"LF": scene(), "cells": np.array([[1, "x"]], object), "none": []})
    assert_array_equal(load(tmp_path / "a.mat").views, scene())
    data = bytearray((tmp_path / "a.mat").read_bytes())
    data[data.index(b"LF") + 4] = 200
    (tmp_path / "a.mat").write_bytes(data)
    with pytest.raises(FileError, match="is damaged"):
        load(tmp_path / "a.mat")
