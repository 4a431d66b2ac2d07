import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lfviewer.depth.filling import fill_doubts
from lfviewer.depth.stacks import SLOTS, choose_stars
from lfviewer.geometry.range import disparity_range
from lfviewer.geometry.shifting import BilinearStack, ShiftablePlane
from lfviewer.geometry.tiles import cover
from lfviewer.geometry.warping import shift_view
from tests.synthetic import card_scene

steps = st.tuples(st.integers(-8, 8), st.integers(-8, 8)).filter(any)


@given(
    st.integers(1, 960), st.integers(1, 960), st.integers(1000, 200_000), st.sampled_from([1, 8])
)
def test_tiles_cover_every_pixel(height, width, pixels, multiple):
    total = np.zeros((height + -height % multiple, width + -width % multiple))
    for tile in cover(total.shape, pixels, multiple):
        assert tile.pixels <= max(pixels, 96 * 96)
        assert not any(span.start % multiple or span.stop % multiple for span in tile.window)
        total[tile.window] += tile.weight()
    assert total.min() > 0.5


@given(st.sets(steps, min_size=1))
def test_a_star_holds_only_views_that_exist(available):
    stars = choose_stars(available)
    assert {len(star.steps) for star in stars} == {32}
    assert all(set(star.steps) <= available for star in stars)


@pytest.mark.parametrize(("radius", "stride"), [(4, 1), (6, 1), (8, 2)])
def test_full_grids_fill_the_slots_exactly(radius, stride):
    span = range(-radius, radius + 1)
    available = [(r, c) for r in span for c in span if r or c]
    star = choose_stars(available)[0]
    assert star.steps == tuple((r * stride, c * stride) for r, c in SLOTS)


@given(steps, st.floats(-30, 30))
def test_torch_shifts_agree_with_opencv(step, focus):
    view = np.random.default_rng(0).random((20, 26, 3), np.float32)
    stack = BilinearStack(torch.from_numpy(view).permute(2, 0, 1)[None], [step], (20, 28))
    ours = stack.aligned(focus, torch.empty(1, 3, 20, 28))[0, :, :, :26].permute(1, 2, 0)
    assert np.abs(ours.numpy() - shift_view(view, step, focus)).max() < 0.04


@given(steps, st.integers(-4, 4))
def test_lanczos_shears_move_a_wave_exactly(step, shear):
    y, x = np.indices((80, 80), np.float32)
    plane = ShiftablePlane(torch.from_numpy(np.sin(0.5 * y + 0.7 * x)), step, 2)
    inside = np.s_[22:58, 22:58]
    wanted = np.sin(0.5 * (y - shear / 2 * step[0]) + 0.7 * (x - shear / 2 * step[1]))
    assert np.abs(plane.aligned(shear / 2, inside).numpy() - wanted[inside]).max() < 0.04


@pytest.mark.parametrize("grid", [(9, 9), (2, 2), (1, 5)])
@pytest.mark.parametrize("span", [(-0.4, 0.3), (-2, 3), (4, 9)])
def test_the_range_is_the_scenes(grid, span):
    found = disparity_range(card_scene(grid, (120, 160), far=span[0], near=span[1]))
    assert found == pytest.approx(span, abs=0.6 if grid == (2, 2) else 0.35)


def test_doubts_are_filled_from_their_own_side_of_an_edge():
    left = np.indices((60, 80))[1] < 40
    truth = np.where(left, 2, -1).astype(np.float32)
    colour = np.repeat(np.where(left, 0.2, 0.7)[..., None], 3, 2).astype(np.float32)
    noisy, belief = truth.copy(), np.ones_like(truth)
    noisy[15:45, 20:60], belief[15:45, 20:60] = 9, 0.2
    assert (np.abs(fill_doubts(noisy, belief, colour) - truth) < 0.05).mean() > 0.98
