"""What the public functions add to the pure paint: compositing, and the fallback from a GPU."""

import numpy as np
import pytest
import torch

import lfviewer
from lfviewer.jobs import ON_THE_CPU, finish
from lfviewer.pixels import to_grey
from lfviewer.style import methods, stylize_job
from lfviewer.style.options import StyleOptions
from tests.style.judging import corner_style_loss


def stylized(scene, **look):
    return lfviewer.stylize(
        scene, "nocturne", quality="draft", disparity=scene.ground_truth, **look
    )


@pytest.mark.parametrize("strength", [0, 0.4])
def test_a_low_strength_lets_the_photograph_through(scene, painted, strength):
    wanted = (1 - strength) * scene.views + strength * painted.views.astype(float)
    assert np.abs(stylized(scene, strength=strength).views - wanted).max() <= 1


def test_keeping_colours_changes_the_brightness_only(scene, painted):
    views = stylized(scene, keep_colours=True).views
    unclipped = ((views > 0) & (views < 255)).all(axis=-1)
    assert unclipped.mean() > 0.5
    assert np.abs(to_grey(views) - to_grey(painted.views))[unclipped].max() < 0.004
    assert np.ptp(views.astype(int) - scene.views, axis=-1)[unclipped].max() <= 1


def test_a_depth_range_spares_the_background(scene, vgg_file):
    changed = (stylized(scene, depth_range=(0, 9)).views != scene.views).any(axis=-1)
    assert not changed[:, :, :6].any()
    assert changed[:, :, 18:30, 20:36].mean() > 0.99


def test_a_full_gpu_hands_the_painting_to_the_cpu(scene, vgg_file, monkeypatch):
    def pick_device(wanted):
        if str(wanted) != "cpu":
            raise torch.OutOfMemoryError("CUDA out of memory")
        return torch.device("cpu")

    monkeypatch.setattr(methods, "pick_device", pick_device)
    job = stylize_job(scene, "nocturne", StyleOptions(quality="draft"), scene.ground_truth, "cuda")
    records = []
    result = finish(job, records.append)
    assert ON_THE_CPU.stage in [record.stage for record in records]
    assert corner_style_loss(result) < 0.6 * corner_style_loss(scene)
