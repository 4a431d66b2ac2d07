import numpy as np
import pytest

import lfviewer
from lfviewer.devices import available_devices
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.orders import rings
from lfviewer.jobs import finish
from lfviewer.lightfield import LightField
from lfviewer.scores import consistency, hidden_scores, psnr
from lfviewer.style import objective, stylize_job
from lfviewer.style.estimate import estimate_seconds
from lfviewer.style.options import StyleOptions
from lfviewer.style.progress import StyleProgress
from tests.style.judging import corner_style_loss
from tests.synthetic import card_scene

pytestmark = pytest.mark.usefixtures("vgg_file")

DRAFT = StyleOptions(quality="draft")


def test_views_are_painted_sharp_and_alike(scene, painted):
    assert corner_style_loss(painted) < 0.6 * corner_style_loss(scene)
    scores = consistency(painted, scene.ground_truth)
    assert scores.median_deviation < 4
    assert scores.detail.min() > 0.85
    hidden = hidden_scores(painted, DepthMap(scene.ground_truth))
    assert hidden.detail > 0.6
    assert hidden.agreement > 28


def test_records_tell_of_every_change_and_finish_ring_after_ring(scene, painted, device):
    shown, finishing_order, records = scene.views.copy(), [], []

    def watch(record):
        assert isinstance(record, StyleProgress)
        for view in record.changed:
            assert view not in finishing_order
            shown[view] = record.field.views[view]
        finishing_order.extend(view for view in record.changed if record.finished[view])
        assert np.array_equal(shown, record.field.views)
        if not record.finished.any():
            assert record.fraction < 1
        records.append(record)

    result = finish(stylize_job(scene, "nocturne", DRAFT, scene.ground_truth, device), watch)
    assert finishing_order == [view for ring in rings(scene) for view in ring]
    fractions = [record.fraction for record in records]
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1
    losses = [r.loss for r in records if r.loss and "centre" in r.stage]
    assert losses[-1] < 0.8 * losses[0]
    before_the_centre = [view for r in records if r.stage == "Sketching" for view in r.changed]
    assert set(before_the_centre) == set(scene.valid_views())
    if available_devices() == [device]:
        assert np.array_equal(result.views, painted.views)


def test_the_seed_changes_the_strokes(scene, painted):
    other = lfviewer.stylize(
        scene, "nocturne", quality="draft", seed=5, disparity=scene.ground_truth
    )
    assert psnr(other.views[2, 2], painted.views[2, 2]) < 30


def test_sparse_sixteen_bit_grids_use_estimated_depth():
    whole = card_scene((3, 4), (33, 47), dtype=np.uint16)
    valid = whole.valid.copy()
    valid[whole.centre] = valid[0, 0] = False
    result = lfviewer.stylize(LightField(whole.views, valid), "meadow", quality="draft")
    assert result.views.dtype == np.uint16
    assert np.array_equal((result.views != whole.views).any(axis=(2, 3, 4)), valid)
    assert consistency(result, whole.ground_truth).lfec > 22


def test_one_black_view_of_a_few_pixels_is_painted():
    speck = LightField(np.zeros((1, 1, 2, 3, 3), np.uint8))
    assert (
        lfviewer.stylize(speck, np.full((1, 1), 200, np.uint8), quality="draft").views.min() > 150
    )


def test_a_picture_painted_in_tiles_is_as_good(monkeypatch):
    lf = card_scene((1, 1), (80, 120))
    whole = lfviewer.stylize(lf, "nocturne", quality="draft")
    monkeypatch.setattr(objective, "_LARGEST_TILE_AREA", 90**2)
    tiled = lfviewer.stylize(lf, "nocturne", quality="draft")
    assert not np.array_equal(tiled.views, whole.views)
    assert corner_style_loss(tiled) < 1.3 * corner_style_loss(whole)


def test_estimates_grow_with_the_work(scene):
    choices = [DRAFT, StyleOptions(), StyleOptions(quality="best"), StyleOptions("snake")]
    estimates = [estimate_seconds(scene, options) for options in choices]
    assert 0 < estimates[0] < estimates[1] < estimates[2] < estimates[3]


def test_a_real_painting_on_cotton_does_not_flicker(real, data):
    cotton, crop = real("hci/cotton"), np.s_[60:156, 340:436]
    piece = LightField(cotton.views[:, :, *crop].copy())
    result = lfviewer.stylize(piece, data / "styles/starry-night.jpg", quality="draft")
    scores = consistency(result, cotton.ground_truth[crop])
    assert psnr(result.views[0, 0], piece.views[0, 0]) < 20
    assert scores.median_deviation <= 4
    assert scores.detail.min() >= 0.85
