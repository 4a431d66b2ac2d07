import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lfviewer.depth.filling import fill_low_confidence
from lfviewer.depth.matching import Matcher
from lfviewer.depth.refiner import hypotheses
from lfviewer.depth.stacks import SLOTS, ReferenceViews, choose_selections
from lfviewer.geometry.range import disparity_range
from lfviewer.geometry.shifting import BilinearStack, ShiftablePlane
from lfviewer.geometry.tiles import cover
from lfviewer.geometry.warping import shift_view, warp_view
from tests.synthetic import card_scene

steps = st.tuples(st.integers(-8, 8), st.integers(-8, 8)).filter(any)


@given(
    st.integers(1, 960), st.integers(1, 960), st.integers(1000, 200_000), st.sampled_from([1, 8])
)
def test_tiles_cover_every_pixel(height, width, pixels, multiple):
    total = np.zeros((height, width))
    for tile in cover(total.shape, pixels, multiple):
        assert tile.pixels <= max(pixels, 96 * 96)
        assert not any(span.start % multiple for span in tile.window)
        total[tile.window] += tile.weight()
    assert total.min() > 0.5


@given(st.sets(steps, min_size=1))
def test_a_selection_holds_only_views_that_exist(available):
    selections = choose_selections(available)
    assert {len(selection.steps) for selection in selections} == {32}
    assert all(set(selection.steps) <= available for selection in selections)


@pytest.mark.parametrize(("radius", "stride"), [(4, 1), (6, 1), (8, 2)])
def test_full_grids_fill_the_slots_exactly(radius, stride):
    span = range(-radius, radius + 1)
    available = [(r, c) for r in span for c in span if r or c]
    selection = choose_selections(available)[0]
    assert selection.steps == tuple((r * stride, c * stride) for r, c in SLOTS)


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


def test_uncertain_areas_are_filled_from_their_own_side_of_an_edge():
    left = np.indices((60, 80))[1] < 40
    truth = np.where(left, 2, -1).astype(np.float32)
    colour = np.repeat(np.where(left, 0.2, 0.7)[..., None], 3, 2).astype(np.float32)
    noisy, probability = truth.copy(), np.ones_like(truth)
    noisy[15:45, 20:60], probability[15:45, 20:60] = 9, 0.2
    assert (
        np.abs(fill_low_confidence(noisy, probability, probability, colour) - truth) < 0.05
    ).mean() > 0.98


@given(st.floats(-0.05, 0.05), st.floats(-0.05, 0.05))
def test_a_doubtful_area_of_a_slanted_wall_is_put_on_its_plane(down, right):
    y, x = np.indices((50, 60), np.float32)
    truth = down * y + right * x
    noisy, chance = truth.copy(), np.ones_like(truth)
    noisy[15:35, 20:45], chance[15:35, 20:45] = truth.mean(), 0.2
    filled = fill_low_confidence(noisy, chance, chance, np.full((50, 60, 3), 0.5, np.float32))
    assert np.percentile(np.abs(filled - truth), 99) < 0.02


def test_specks_go_and_wires_stay():
    truth = np.zeros((30, 30), np.float32)
    truth[:, 20] = 4
    specked, sure = truth.copy(), np.ones_like(truth)
    specked[10, 5:7] = -6
    filled = fill_low_confidence(specked, sure, sure, np.zeros((30, 30, 3), np.float32))
    assert np.abs(filled - truth)[2:-2].max() < 0.01


def test_a_pixel_beside_an_outline_is_tried_on_both_surfaces():
    own = np.where(np.indices((8, 10))[1] < 5, 3, -1).astype(np.float32)
    maps = np.stack([own, own, own, own * 0 + 1, own * 0 + 1])
    far, same, near, _ = hypotheses(maps, (15, 19))  # from halved views
    assert (far[7, 8], same[7, 8]) == (-2, 6)
    assert (same[7, 11], near[7, 11]) == (-2, 6)
    assert 5.5 < far[7, 2] < 6 < near[7, 2] < 6.5


@given(steps, st.floats(-1, 1))
def test_matching_reads_the_view_where_opencv_does(step, disparity):
    y, x = np.indices((40, 44), np.float32)
    planes = {(0, 0): np.zeros_like(y), step: np.sin(0.3 * y + 0.4 * x)}
    matcher, window = Matcher(planes, choose_selections([step])[0]), np.s_[12:28, 12:32]
    tried = disparity + x / 400
    costs = matcher.costs(tried[None, *window], tried[window], window)
    expected = warp_view(planes[step], step, tried, cv2.INTER_LANCZOS4)[window]
    assert np.abs(costs[0, 2] - expected).max() < 0.03


def test_matching_leaves_out_the_views_that_a_nearer_surface_blocks():
    lf, window = card_scene(near=2, far=0), np.s_[0:64, 0:80]
    views = ReferenceViews(lf)
    matcher = Matcher(views.grey(views.selections[0], (64, 80)), views.selections[0])
    # The wall just left of the card, which the views to the right cannot see.
    every, seen, _, visible = matcher.costs(lf.ground_truth[None], lf.ground_truth, window)[0]
    left, right = np.s_[0, 24:40, 19], np.s_[1, 24:40, 19]
    assert visible[left].min() == 1
    assert seen[left].max() < 0.003
    assert visible[right].max() == 0
    assert every[right].mean() > 0.03


def test_a_doubtful_pit_is_levelled_unless_its_depth_is_seen_nearby():
    shears, confidence = np.zeros((60, 80), np.float32), np.full((60, 80), 0.95, np.float32)
    shears[20:23, 10:40], confidence[20:23, 10:40] = -4, 0.6

    def at_the_pit():
        colour = np.dstack([shears / 8] * 3)
        return fill_low_confidence(shears, np.full_like(shears, 0.95), confidence, colour)[21, 25]

    assert abs(at_the_pit()) < 0.1
    shears[:, 60:] = -4
    assert at_the_pit() < -3.5
