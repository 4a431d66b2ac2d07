from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import minimum_filter

from lfviewer.editing.apply import apply_edits, edit_disparity, edit_picture
from lfviewer.editing.edits import Edits
from lfviewer.editing.framing import Framing
from lfviewer.errors import InputError, LfviewerError
from lfviewer.geometry.visibility import visibility
from lfviewer.geometry.warping import warp_view
from lfviewer.lightfield import Calibration, LightField
from tests.synthetic import card_scene

SCENE = card_scene((5, 7), (64, 80), near=1.5, far=-1.0)
EVEN_SCENE = card_scene((4, 6), (63, 80), near=1.5, far=-1.0, dtype=np.uint16)

geometric_edits = st.builds(
    Edits,
    quarter_turns=st.integers(0, 3),
    straighten=st.just(0) | st.floats(-45, 45),
    grid=st.none() | st.tuples(st.integers(3, 9), st.integers(3, 9)),
    grid_shift=st.tuples(st.integers(-2, 2), st.integers(-2, 2)),
    zero_plane=st.just(0) | st.floats(-1.5, 1.5),
    crop=st.tuples(*[st.floats(0, 0.15)] * 2, *[st.floats(0.85, 1)] * 2),
    scale=st.just(1) | st.floats(0.6, 1.7),
)


def parallax_error(lf, disparity):
    """The worst view's mean difference from the centre, of 255, once warped by `disparity`."""
    views = lf.views.astype(np.float32) * 255 / np.iinfo(lf.views.dtype).max
    flat = cv2.morphologyEx(disparity, cv2.MORPH_GRADIENT, np.ones((7, 7))) == 0
    errors = []
    for view in lf.valid_views():
        # The warp's taps must not reach an occluder.
        seen = minimum_filter(visibility(disparity, lf.offset(view)), 5) & flat
        warped = warp_view(views[view], lf.offset(view), disparity, cv2.INTER_LANCZOS4)
        # Resizing aliases the finest detail, which says nothing about parallax.
        difference = cv2.GaussianBlur((warped - views[lf.centre]) * seen[..., None], (0, 0), 0.8)
        errors.append(abs(difference)[seen].mean())
    return max(errors)


@given(geometric_edits, st.booleans())
def test_edited_views_obey_the_parallax_convention(edits, even):
    scene = EVEN_SCENE if even else SCENE
    edited = apply_edits(scene, edits, scene.ground_truth)
    disparity = edit_disparity(scene.ground_truth, scene, edits)
    assert edited.views.dtype == scene.views.dtype
    if edited.valid[edited.centre]:
        assert parallax_error(edited, disparity) < 1
    if edited.ground_truth is not None:
        np.testing.assert_array_equal(edited.ground_truth, disparity)


def test_turning_only_the_pictures_would_fail_that_check():
    rotation = cv2.getRotationMatrix2D((39.5, 31.5), 10, 1)

    def turn(picture, flags=cv2.INTER_CUBIC):
        return cv2.warpAffine(picture, rotation, (80, 64), flags=flags)[10:-10, 10:-10]

    naive = LightField(np.array([[turn(view) for view in row] for row in SCENE.views]))
    assert parallax_error(naive, turn(SCENE.ground_truth, cv2.INTER_NEAREST)) > 5


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_quarter_turns_are_lossless_and_take_the_grid_along(quarters):
    valid = np.ones(SCENE.grid, bool)
    valid[0, 1] = False
    turned = apply_edits(replace(SCENE, valid=valid), Edits(quarter_turns=quarters))
    expected = np.rot90(np.rot90(SCENE.views, -quarters), -quarters, axes=(2, 3))
    np.testing.assert_array_equal(turned.views, expected)
    np.testing.assert_array_equal(turned.valid, np.rot90(valid, -quarters))
    np.testing.assert_array_equal(turned.ground_truth, np.rot90(SCENE.ground_truth, -quarters))


def test_straightening_turns_clockwise_like_a_quarter_turn():
    square = card_scene((3, 3), (65, 65))
    one_way = apply_edits(square, Edits(straighten=45), square.ground_truth)
    other_way = apply_edits(square, Edits(quarter_turns=1, straighten=-45), square.ground_truth)
    np.testing.assert_array_equal(one_way.views[1, 1], other_way.views[1, 1])


def test_straightening_leaves_no_empty_corner_and_marks_cameras_outside_the_grid():
    views = np.zeros((9, 9, 40, 60, 3), np.uint8)
    views[:, :, [0, -1]] = views[:, :, :, [0, -1]] = 255
    edited = apply_edits(LightField(views), Edits(straighten=30), np.zeros((40, 60), np.float32))
    assert edited.views[4, 4, 2:-2].max() == 0
    assert not edited.valid[0, 0]
    assert edited.aperture_radius == 4


def test_crops_are_slices():
    edited = apply_edits(SCENE, Edits(grid=(3, 99), crop=(0.25, 0.5, 0.75, 1)))
    np.testing.assert_array_equal(edited.views, SCENE.views[1:4, :, 32:, 20:60])
    np.testing.assert_array_equal(edited.ground_truth, SCENE.ground_truth[32:, 20:60])


def test_ground_truth_is_dropped_when_another_view_becomes_the_centre():
    edited = apply_edits(SCENE, Edits(grid=(3, 3), grid_shift=(0, 9)))
    np.testing.assert_array_equal(edited.views, SCENE.views[1:4, 4:])
    assert edited.ground_truth is None


def test_turning_keeps_what_both_crops_hold():
    edits = Edits(grid=(3, 1), grid_shift=(1, -2), crop=(0.1, 0.25, 0.5, 1.0))
    expected = apply_edits(apply_edits(SCENE, edits), Edits(quarter_turns=1))
    np.testing.assert_array_equal(apply_edits(SCENE, edits.turned(1)).views, expected.views)
    assert edits.turned(1).turned(-1) == edits


def test_the_zero_plane_stands_still_right_up_to_the_edge():
    wall = card_scene((5, 5), near=2.0, far=2.0)
    edited = apply_edits(wall, Edits(zero_plane=2.0))
    assert edited.view_shape == (64 - 8, 80 - 8)
    assert (edited.views == edited.views[2, 2]).all()


@pytest.mark.parametrize("zero_plane", [0.7, -1.0, -2.0])
def test_distances_in_metres_survive_resizing_and_a_new_zero_plane(zero_plane):
    scene = replace(SCENE, calibration=Calibration(400, 0.01, 2.0))
    edited = apply_edits(scene, Edits(zero_plane=zero_plane, scale=0.5))
    before, after = (np.unique(lf.calibration.metres(lf.ground_truth)) for lf in (scene, edited))
    np.testing.assert_allclose(after, before, rtol=1e-5)


@given(geometric_edits)
def test_the_preview_is_the_edited_view(edits):
    edits = replace(edits, grid_shift=(0, 0))
    framing, edited = Framing(SCENE, edits), apply_edits(SCENE, edits, SCENE.ground_truth)
    view = edited.centre if edits.straighten else (0, 0)
    picture = SCENE.views[framing.source_view(view)]
    preview = edit_picture(picture, SCENE, edits, viewpoint=framing.camera(view))
    np.testing.assert_array_equal(preview, edited.views[view])


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ({"scale": 0}, "scale must be from"),
        ({"straighten": float("nan")}, "straighten must be from"),
        ({"crop": (0.5, 0, 0.5, 1)}, "a crop is"),
        ({"grid": (0, 3)}, "at least one row"),
        ({"zero_plane": 30}, "share no area"),
        ({"crop": (0, 0, 0.1, 0.1), "scale": 0.01}, "less than a pixel"),
    ],
)
def test_impossible_edits_name_their_cause(edits, cause):
    with pytest.raises(InputError, match=cause):
        apply_edits(SCENE, Edits(**edits))


def test_an_enlargement_past_the_size_limit_is_refused_before_any_work():
    huge = LightField(np.broadcast_to(np.uint8(0), (17, 17, 2000, 2000, 3)))
    with pytest.raises(LfviewerError, match="limit"):
        apply_edits(huge, Edits(scale=4))


def test_a_fractional_zero_plane_keeps_the_outer_views_sharp():
    edited = apply_edits(SCENE, Edits(zero_plane=0.25))  # half a pixel in this view
    before, after = (cv2.Laplacian(lf.views[0, 1], cv2.CV_32F).std() for lf in (SCENE, edited))
    assert 0.8 < after / before < 1.05
