import math

import cv2
import numpy as np
import pytest

from lfviewer.errors import InputError
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.visibility import project_disparity
from lfviewer.lightfield import LightField
from lfviewer.scores import consistency, hidden_scores, snake_epi
from tests.synthetic import card_scene


@pytest.fixture(scope="module")
def scene():
    return card_scene((5, 5), near=2, far=-2)


def test_a_perfect_field_does_not_flicker_even_at_occlusions(scene):
    scores = consistency(scene, scene.ground_truth)
    assert min(scores.lfec, scores.lfac) > 70
    assert scores.flicker.max() < 0.1
    assert consistency(scene, -scene.ground_truth).lfec < 25


def test_noise_scores_as_the_definitions_say():
    views = np.random.default_rng(0).normal(128, 8, (5, 5, 40, 40, 3)).round().astype(np.uint8)
    scores = consistency(LightField(views), np.zeros((40, 40), np.float32))
    assert scores.lfec == pytest.approx(10 * math.log10(255**2 / (64 * 24 / 25)), abs=0.1)
    assert scores.lfac == pytest.approx(10 * math.log10(255**2 / (64 * 8 / 9)), abs=0.1)
    assert scores.median_deviation == pytest.approx(8, rel=0.05)


def test_the_maps_point_at_the_faulty_view_and_skip_invalid_ones(scene):
    views, valid = scene.views.copy(), scene.valid.copy()
    views[1, 3] = cv2.blur(views[1, 3], (5, 5))
    views[4, 4], valid[4, 4] = 0, False
    scores = consistency(LightField(views, valid), scene.ground_truth)
    assert np.nanargmax(scores.flicker) == np.nanargmin(scores.detail) == 8
    assert np.isnan(scores.flicker[4, 4])


@pytest.mark.parametrize("spoil", [lambda truth: truth[1:], lambda truth: truth * np.nan])
def test_an_unusable_disparity_map_is_refused(scene, spoil):
    with pytest.raises(InputError, match="disparity must"):
        consistency(scene, spoil(scene.ground_truth))


def test_one_row_has_no_lfac():
    row = card_scene((1, 5))
    assert consistency(row, row.ground_truth).lfac is None


def test_hidden_scores_notice_flat_and_disagreeing_fills(scene):
    depth = DepthMap(scene.ground_truth)

    def filled(fill):
        views = scene.views.copy()
        for view in scene.valid_views():
            views[view][np.isnan(project_disparity(scene.ground_truth, scene.offset(view)))] = fill(
                view
            )
        return hidden_scores(scene.with_views(views), depth)

    true = hidden_scores(scene, depth)
    assert 0.8 < true.detail < 1.25
    assert true.agreement > 60
    assert filled(lambda view: 128).detail == 0
    assert filled(lambda view: 30 * sum(view)).agreement < 20


def test_snake_epis_visit_the_views_in_snake_order():
    numbers = np.arange(6, dtype=np.uint8).reshape(2, 3, 1, 1, 1)
    lf = LightField(np.tile(numbers, (1, 1, 4, 5, 3)))
    assert snake_epi(lf, y=1)[:, 0, 0].tolist() == [0, 1, 2, 5, 4, 3]
    assert snake_epi(lf, x=1)[0, :, 0].tolist() == [0, 3, 4, 1, 2, 5]
