from functools import cache

import numpy as np
import pytest
import torch

import lfviewer
from lfviewer.geometry.visibility import visibility
from lfviewer.pixels import to_float
from lfviewer.scores import consistency
from lfviewer.style.objective import PixelTarget
from lfviewer.style.painter import PyramidAdam
from lfviewer.style.view_by_view import warp_by_flow
from tests.synthetic import card_scene


@pytest.fixture(scope="module")
def lfec(tiny, vgg_file):
    @cache
    def score(method, passes=1):
        result = lfviewer.stylize(tiny, "nocturne", method, evaluations=8, passes=passes)
        return consistency(result, tiny.ground_truth).lfec

    return score


@pytest.mark.parametrize(
    ("method", "passes"), [("centre-out-full", 1), ("snake", 2), ("spiral", 1)]
)
def test_guided_methods_flicker_less_than_independent_views(lfec, method, passes):
    assert lfec(method, passes) > lfec("independent") + 3


def test_flow_carries_paint_and_masks_what_is_hidden():
    lf = card_scene((1, 3), (96, 96), near=3, far=-3)
    warped, sound = warp_by_flow(to_float(lf.views[0, 2]), lf.views[0, 2], lf.views[0, 1])
    visible = visibility(lf.ground_truth, (0, 1))
    assert np.median(np.abs(warped - to_float(lf.views[0, 1]))[sound]) < 0.01
    assert sound[visible].mean() > 0.75
    assert sound[~visible].mean() < 0.35


class Brighter:
    """An objective that wants white."""

    patches = (None,)

    def add_gradient(self, patch, images, gradient, shift):
        gradient += 2 * (images - 1) / images.numel()
        return (images - 1).square().mean().item()


def test_the_angular_loss_holds_only_masked_pixels_and_the_optimiser_stops_at_convergence():
    start, mask = torch.full((1, 3, 16, 32), 0.2), torch.zeros(1, 1, 16, 32)
    mask[..., :16] = 1
    optimiser = PyramidAdam(
        Brighter(), start, 2000, 0.01, np.random.default_rng(0), PixelTarget(start, mask)
    )
    evaluations = 0
    while optimiser.steps_left:
        evaluations += len(list(optimiser.step()))
    assert optimiser.images[..., :12].max() < 0.3
    assert optimiser.images[..., 20:].min() > 0.9
    assert evaluations < 300
