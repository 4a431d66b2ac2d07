import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lfviewer.geometry.visibility import visibility
from lfviewer.geometry.warping import warp_view
from lfviewer.jobs import finish
from lfviewer.pixels import to_float
from lfviewer.scenes import random_light_field, sample_job, shapes
from lfviewer.scenes.rasteriser import rasterise


def mismatch(lf, view, disparity):
    seen = visibility(lf.ground_truth, lf.offset(view))
    warped = warp_view(to_float(lf.views[view]), lf.offset(view), disparity)
    return np.abs(warped - to_float(lf.views[lf.centre]))[seen].mean()


def test_ground_truth_lines_the_views_up():
    fields = [random_light_field(seed, (3, 3), (64, 80), (-2, 3)) for seed in range(3)]
    for lf in [*fields, finish(sample_job())]:
        errors = [mismatch(lf, (0, 2), lf.ground_truth + error) for error in (0, -0.5, 0.5)]
        assert errors[0] < 0.8 * min(errors[1:])


def test_a_seed_gives_one_scene_that_spans_what_was_asked():
    first, second = (random_light_field(4, (1, 2), (40, 56), (-1, 2.5)) for _ in range(2))
    assert np.array_equal(first.views, second.views)
    assert np.allclose([first.ground_truth.min(), first.ground_truth.max()], [-1, 2.5])


@given(st.integers(0, 2**32 - 1))
def test_a_crumpled_sheet_has_no_cracks_and_the_right_depth(seed):
    rng = np.random.default_rng(seed)
    x, y, _ = (shapes.sheet(12, 12) * 30 + 16 + rng.normal(0, 1, (12, 12, 3))).reshape(-1, 3).T
    seen = rasterise(y, x, 2 * y - x, shapes.grid_faces(12, 12), (32, 32))
    rows, cols = np.indices((32, 32))
    assert np.allclose(seen.nearness, 2 * rows - cols, atol=1e-3)
