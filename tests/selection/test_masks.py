"""Masks in other views, and the tools that make them."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from lfviewer.bench.objects import corner_scores
from lfviewer.formats.masks import read_mask
from lfviewer.geometry.masks import SurfaceMask, grown
from lfviewer.geometry.planes import dominant_plane
from lfviewer.geometry.resampling import interpolate_gaps
from lfviewer.selection.combining import Combine
from lfviewer.selection.objects import snapped
from lfviewer.selection.surfaces import Stroke, background_planes, surface_at
from tests.synthetic import card_mask, card_scene

SCENE = card_scene((5, 5), (48, 64))
CARD = card_mask(SCENE).astype(np.float32)
views = st.tuples(st.integers(0, 4), st.integers(0, 4))
masks = arrays(np.float32, (6, 7), elements=st.sampled_from([0, 0.25, 1]))


@given(views, st.integers(-1, 3), st.booleans())
def test_a_mask_and_its_inverse_follow_the_card_though_depth_misses_its_edge(view, error, inverse):
    disparity = np.where(grown(CARD > 0, error), 1, -1).astype(np.float32)
    seen = SurfaceMask(abs(inverse - CARD), disparity, 2.8).seen_from(SCENE.offset(view))
    np.testing.assert_allclose(seen, card_mask(SCENE, view) ^ inverse, atol=1e-5)


def test_a_soft_outline_moves_by_fractions_of_a_pixel():
    soft = cv2.GaussianBlur(CARD, (3, 3), 0.7)
    seen = SurfaceMask(soft, SCENE.ground_truth, 2.8).seen_from((0, 1.5))
    np.testing.assert_allclose(seen[24, :-2], (soft[24, 1:-1] + soft[24, 2:]) / 2, atol=0.02)


def test_what_the_centre_cannot_see_continues_its_own_surface():
    upper_wall = (1 - CARD) * (np.arange(48) < 24)[:, None].astype(np.float32)
    seen = SurfaceMask(upper_wall, SCENE.ground_truth, 2.8).seen_from((0, 2))
    np.testing.assert_array_equal(seen[16:20, 46:50], 1)
    np.testing.assert_array_equal(seen[28:32, 46:50], 0)


def test_generated_objects_keep_their_masks_in_the_corners():
    moved, unmoved = np.mean(corner_scores(101), axis=0)
    assert moved > 0.94 > unmoved


@given(masks, masks)
def test_combinations_are_bounded_by_their_parts(one, other):
    assert (Combine.ADD(one, other) >= np.maximum(one, other)).all()
    assert (Combine.INTERSECT(one, other) <= np.minimum(one, other)).all()
    assert (Combine.SUBTRACT(one, other) <= np.minimum(one, 1 - other)).all()
    np.testing.assert_array_equal(Combine.ADD(one, 0 * one), one)
    np.testing.assert_array_equal(Combine.SUBTRACT(one, 0 * one), one)


def test_no_sliver_is_left_between_two_outlines_of_one_edge():
    smaller = grown(CARD > 0, -1).astype(np.float32)
    assert not Combine.SUBTRACT(CARD, smaller).any()
    assert Combine.ADD(1 - CARD, smaller).all()


@pytest.mark.parametrize("error", [-2, 2])
def test_a_rough_outline_snaps_to_the_edge(error):
    found = snapped(
        grown(CARD > 0, error), SCENE.views[2, 2] / np.float32(255), 3 * SCENE.ground_truth
    )
    assert np.count_nonzero((found > 0.5) != CARD) <= 8


def test_a_click_takes_an_object_without_the_floor_that_it_stands_on():
    rows = np.arange(120, dtype=np.float32)[:, None]
    parallax = np.tile(np.maximum(rows - 50, 0) / 8, (1, 160))
    parallax[30:100, 60:90] = parallax[100, 0]
    planes, anywhere = background_planes(parallax), np.ones(parallax.shape, bool)
    found = surface_at(parallax, planes, (70, 60), anywhere)
    assert found[32:95, 62:88].all()
    assert found.sum() < 1.1 * 70 * 30
    assert surface_at(parallax, planes, (20, 100), anywhere)[105:, 10:150].all()


def test_a_brush_stays_on_its_first_surface_and_takes_it_up_again():
    across = [(4, 24), (60, 24)]
    wall = Stroke((48, 64), 6, 3 * SCENE.ground_truth).extend(across)
    assert wall[24, [6, 56]].tolist() == [1, 1]
    assert not wall[:, 19:46].any()
    card = Stroke((48, 64), 6, 3 * SCENE.ground_truth).extend([(30, 24), *across])
    assert not card[~grown(CARD > 0, 1)].any()
    assert Stroke((48, 64), 6, None).extend(across)[24, 4:61].all()


@given(st.floats(-0.02, 0.02), st.floats(-0.02, 0.02))
def test_a_plane_is_found_among_outliers_and_runs_on_through_a_gap(down, right):
    y, x = np.indices(CARD.shape)
    plane = (down * y + right * x).astype(np.float32)
    np.testing.assert_allclose(dominant_plane(plane + 3 * CARD, CARD < 2, 0.02), plane, atol=2e-3)
    np.testing.assert_allclose(interpolate_gaps(plane + CARD, CARD == 0), plane, atol=0.03)


def saved(kind):
    card, photo = CARD > 0, SCENE.views[2, 2]
    white = (255 * card).astype(np.uint8)
    return {
        "grey": lambda: Image.fromarray(white),
        "one bit": lambda: Image.fromarray(card),
        "16 bits": lambda: Image.fromarray(white * np.uint16(257)),
        "labels": lambda: Image.fromarray(card.astype(np.uint8)),
        "palette": lambda: Image.fromarray(white).convert("P"),
        "opaque": lambda: Image.fromarray(white).convert("RGBA"),
        "cut-out": lambda: Image.fromarray(np.dstack([photo, white])),
        "black on clear": lambda: Image.fromarray(np.dstack([0 * white, white])),
        "white and black on clear": lambda: Image.fromarray(
            np.dstack([white, 255 * grown(card, 6).astype(np.uint8)])
        ),
    }[kind]()


@pytest.mark.parametrize(
    "kind",
    [
        *("grey", "one bit", "16 bits", "labels", "palette", "opaque", "cut-out"),
        *("black on clear", "white and black on clear"),
    ],
)
def test_a_mask_is_read_however_it_was_saved(tmp_path, kind):
    saved(kind).save(tmp_path / "Mask.PNG")
    np.testing.assert_allclose(read_mask(tmp_path / "Mask.PNG"), CARD, atol=1e-4)
