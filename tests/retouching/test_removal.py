import numpy as np
import pytest

import lfviewer
from lfviewer.bench import objects
from lfviewer.editing.layers import Removal
from lfviewer.errors import InputError
from lfviewer.geometry.masks import grown
from lfviewer.lightfield import LightField
from lfviewer.retouching.inpainting import inpainted
from lfviewer.scores import psnr
from tests.synthetic import card_mask, card_scene


def with_pole(lf, disparity=2, columns=(30, 34)):
    """A white pole in front, its mask, and the true depth."""
    views, mask = lf.views.copy(), np.zeros(lf.view_shape, bool)
    mask[:, slice(*columns)] = True
    for view in np.ndindex(lf.grid):
        views[view][np.roll(mask, -disparity * lf.offset(view)[1], 1)] = np.iinfo(views.dtype).max
    return LightField(views, lf.valid), mask, np.where(mask, disparity, lf.ground_truth)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_pole_gives_way_to_what_other_views_see_and_depth_follows(dtype):
    clean = card_scene((7, 7), (48, 64), near=-0.5, far=-1, dtype=dtype)
    poled, mask, disparity = with_pole(clean)
    before = poled.views.copy()
    cleared = lfviewer.edit(poled, Removal(), mask, disparity=disparity)
    np.testing.assert_array_equal(poled.views, before)
    assert min(psnr(cleared.views[v], clean.views[v], 4) for v in clean.valid_views()) > 42
    np.testing.assert_array_equal(cleared.views[..., :16, :], poled.views[..., :16, :])
    assert np.percentile(abs(lfviewer.estimate_depth(cleared) - clean.ground_truth)[mask], 90) < 0.1
    assert psnr(lfviewer.refocus(cleared, 2), lfviewer.refocus(clean, 2), 8) > 40


@pytest.mark.parametrize("grid", [(1, 1), (1, 2), (1, 5), (2, 2), (3, 3)])
def test_any_grid_loses_the_object(grid):
    poled, mask, disparity = with_pole(card_scene(grid, (48, 64)))
    cleared = lfviewer.edit(poled, Removal(), mask, disparity=disparity)
    assert (poled.views.min(axis=-1) == 255).any()
    assert cleared.views.min(axis=-1).max() < 240


def test_a_grid_without_its_centre_keeps_its_invalid_views():
    scene = card_scene((5, 5), (48, 64))
    valid = np.ones((5, 5), bool)
    valid[2, 2] = valid[0, 0] = False
    poled, mask, disparity = with_pole(LightField(scene.views, valid, None, scene.ground_truth))
    cleared = lfviewer.edit(poled, Removal(), mask, disparity=disparity)
    assert cleared.views[valid].min(axis=-1).max() < 240
    np.testing.assert_array_equal(cleared.views[~valid], poled.views[~valid])


def test_what_no_view_sees_is_the_same_in_all_and_lies_on_the_wall():
    scene = card_scene((5, 5), (64, 80))
    cleared = lfviewer.edit(scene, Removal(), card_mask(scene), disparity=scene.ground_truth)
    middle = grown(card_mask(scene), -2)
    assert abs(lfviewer.estimate_depth(cleared) + 1).max() < 0.15
    for view in scene.valid_views():
        aligned = np.roll(cleared.views[view], np.negative(scene.offset(view)), (0, 1))
        assert abs(aligned.astype(int) - cleared.views[2, 2])[middle].mean() < 2
    wall, card = (scene.views[2, 2][where].mean(axis=0) for where in (~card_mask(scene), middle))
    filled = cleared.views[2, 2][middle]
    assert np.linalg.norm(filled.mean(axis=0) - wall) < np.linalg.norm(filled.mean(axis=0) - card)
    assert filled.std(axis=0).mean() > 10


def test_what_stands_in_front_of_the_object_stays():
    scene = card_scene((5, 5), (48, 64), near=0.2)
    poled, pole, disparity = with_pole(scene, 2, (26, 36))
    cleared = lfviewer.edit(poled, Removal(), (scene.ground_truth > 0) & ~pole, disparity=disparity)
    for view in scene.valid_views():
        core = np.roll(grown(pole, -2), -2 * scene.offset(view)[1], 1)
        assert cleared.views[view][core].min() == 255


def test_stripes_run_on_through_a_hole():
    stripes = np.tile((np.arange(96) // 8 % 2).astype(np.float32)[:, None, None], (1, 128, 3))
    hole = np.zeros((96, 128), bool)
    hole[20:70, 50:84] = True
    filled = inpainted(stripes * ~hole[..., None], hole, np.zeros(hole.shape, np.float32))
    assert abs(filled - stripes)[hole].mean() < 0.03


def test_nothing_selected_changes_nothing_and_everything_is_refused():
    scene = card_scene((3, 3), (32, 40))
    nothing = np.zeros(scene.view_shape, bool)
    same = lfviewer.edit(scene, Removal(), nothing, disparity=scene.ground_truth)
    np.testing.assert_array_equal(same.views, scene.views)
    with pytest.raises(InputError, match="too little of the picture"):
        lfviewer.edit(scene, Removal(), ~nothing, disparity=scene.ground_truth)


@pytest.mark.parametrize(("name", "least"), [("hci/cotton", 48), ("lytro/illum_dinosaur", 38.5)])
def test_a_fence_is_removed_from_a_real_scene(real, name, least):
    figures = objects.fence_figures(real(name), 3)
    centre, outer = next(figures).value, next(figures).value
    assert centre > least
    assert outer > centre - 2


def test_a_mask_that_grazes_something_nearer_leaves_it_whole():
    scene = card_scene((5, 5), (48, 64))
    mask = np.zeros(scene.view_shape, bool)
    mask[18:30, 4:18] = True
    cleared = lfviewer.edit(scene, Removal(), mask, disparity=scene.ground_truth)
    core = grown(card_mask(scene), -1)
    np.testing.assert_array_equal(cleared.views[2, 2][core], scene.views[2, 2][core])
    assert lfviewer.estimate_depth(cleared)[core].min() == 1
