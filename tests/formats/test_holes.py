import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from lfviewer.formats import load
from lfviewer.formats.holes import holed_views
from lfviewer.lightfield import LightField
from tests.formats.helpers import WRITERS, scene

OFFSETS = np.moveaxis(np.indices((7, 7)) - 3, 0, -1)


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
@pytest.mark.parametrize("alpha", [False, True])
def test_holed_views_are_not_valid_beside_black_scene_content(tmp_path, write, alpha):
    views = np.concatenate([scene((7, 7)), np.full((7, 7, 48, 64, 1), 255, np.uint8)], axis=-1)
    views[:, :, 5:15, 5:25, :3] = 0
    mesh = np.random.default_rng(0).random((48, 64)) < 0.08
    views[0, 0, mesh] = views[0, 1, mesh] = views[6, 5, 30:36, 40:46] = 0
    views[3, 6, 3::11, 4::13] = 0
    lf = load(write(tmp_path, views if alpha else views[..., :3]))
    assert np.argwhere(~lf.valid).tolist() == [[0, 0], [0, 1], [3, 6], [6, 5]]


@pytest.mark.parametrize("disparity", [0.4, 1, 3, 12])
@pytest.mark.parametrize("kind", ["card", "dots", "lines", "margins", "shadows"])
def test_black_scene_content_is_no_hole(kind, disparity):
    still = scene((1, 1), (96, 128))[0, 0].copy()
    if kind == "shadows":
        still = cv2.subtract(still, (90,) * 3)
    elif kind != "margins":
        still[
            {"card": np.s_[30:50, :40], "dots": np.s_[9::23, 9::23], "lines": np.s_[::31]}[kind]
        ] = 0
    border = cv2.BORDER_CONSTANT if kind == "margins" else cv2.BORDER_REPLICATE
    views = np.empty((7, 7, *still.shape), np.uint8)
    for view in np.ndindex(7, 7):
        shift = np.c_[np.eye(2), disparity * OFFSETS[view][::-1]]
        views[view] = cv2.warpAffine(still, shift, (128, 96), borderMode=border)
    assert not holed_views(LightField(views)).any()


def test_the_rim_of_a_real_eslf(real):
    lf = real("cases/holed_rim")
    # Two pixels of a clean view are black; the least holed has eighteen.
    assert_array_equal(lf.valid, (lf.views.max(axis=-1) == 0).sum(axis=(2, 3)) <= 2)


@pytest.mark.parametrize(
    "name", ["hci/antinous", "arrays/lego_knights", "arrays/toys_16x16", "cases/tsukuba"]
)
def test_real_shadows_are_no_holes(real, name):
    assert real(name).valid.all()
    assert not holed_views(LightField(np.maximum(real(name).views, 40) - 40)).any()
