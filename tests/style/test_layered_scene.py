from itertools import chain, pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from lfviewer.geometry import orders
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.layered_scene import LayeredScene
from lfviewer.jobs import finish
from lfviewer.lightfield import LightField
from tests.synthetic import card_scene


def redrawn(lf, disparity, view):
    scene = LayeredScene(lf, DepthMap(disparity))
    colours = finish(scene.gather(lf))
    return scene.render(colours, lf.offset(view))


@settings(max_examples=8)
@given(st.floats(0.5, 2.5), st.floats(-2.5, -0.5), st.sampled_from([(0, 0), (4, 1), (2, 4)]))
def test_any_view_is_drawn_again_from_the_layers(near, far, view):
    lf = card_scene((5, 5), (64, 80), near, far)
    error = np.abs(redrawn(lf, lf.ground_truth, view) - lf.views[view] / 255)
    assert np.percentile(error, 90) < 0.02  # the rest is the card's outline, which has no soft edge


def test_a_thin_occluder_moves_whole_and_leaves_no_ghost():
    views, disparity = np.zeros((1, 9, 20, 60, 3), np.uint8), np.full((20, 60), -1, np.float32)
    disparity[:, 29:31] = 2
    for col in range(9):
        views[0, col, :, 29 - 2 * (col - 4) : 31 - 2 * (col - 4)] = 255
    picture = redrawn(LightField(views), disparity, (0, 8))
    assert picture[:, 21:23].min() > 0.8
    assert np.abs(np.delete(picture, np.s_[20:24], axis=1)).max() < 0.01


@settings(max_examples=10)
@given(st.integers(1, 30), st.integers(1, 30), st.floats(0, 40))
def test_wild_depth_still_gives_a_whole_picture(height, width, spread):
    lf = LightField(np.full((3, 3, height, width, 3), 51, np.uint8))
    disparity = np.random.default_rng(0).normal(0, spread, (height, width)).astype(np.float32)
    assert np.allclose(redrawn(lf, disparity, (0, 2)), 0.2, atol=1e-3)


@given(st.integers(1, 8), st.integers(1, 8), st.booleans())
def test_orders_hold_each_view_once(rows, cols, back):
    lf = LightField(np.zeros((rows, cols, 1, 1, 3), np.uint8))
    snake, spiral = orders.snake(lf, back), orders.spiral(lf, back)
    assert sorted(snake) == sorted(spiral) == sorted(chain(*orders.rings(lf))) == lf.valid_views()
    unbroken = [snake, spiral] if rows == cols and rows % 2 else [snake]
    assert all(
        abs(a[0] - b[0]) + abs(a[1] - b[1]) == 1 for way in unbroken for a, b in pairwise(way)
    )
