import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lfviewer.geometry.depth_map import disparity_span
from lfviewer.geometry.visibility import project_disparity, view_disparity, visibility
from lfviewer.geometry.warping import displacement, shift_view, warp_view
from tests.synthetic import card_scene

SCENE = card_scene()
TRUTH, CENTRE = SCENE.ground_truth, SCENE.views[4, 4]
offsets = st.tuples(st.integers(-4, 4), st.integers(-4, 4))


def view_at(offset):
    return SCENE.views[4 + offset[0], 4 + offset[1]]


def test_near_points_move_against_the_camera():
    assert displacement(1.5, (2, -1)) == (-3, 1.5)


@given(offsets)
def test_a_shift_lines_up_the_surface_at_its_disparity(offset):
    np.testing.assert_array_equal(
        shift_view(view_at(offset), offset, 1.0)[TRUTH > 0], CENTRE[TRUTH > 0]
    )


@given(offsets)
def test_a_warp_is_right_exactly_where_the_view_can_see(offset):
    same = (warp_view(view_at(offset), offset, TRUTH) == CENTRE).all(axis=-1)
    seen = visibility(TRUTH, offset)
    assert same[seen].all()
    assert same[~seen].sum() <= 0.02 * (~seen).sum()


@given(offsets)
def test_a_view_s_disparity_has_the_card_moved_and_the_wall_continued(offset):
    np.testing.assert_array_equal(
        view_disparity(TRUTH, offset), np.roll(TRUTH, np.negative(offset), (0, 1))
    )


def test_what_only_the_other_view_sees_is_marked_unknown():
    unknown = np.flatnonzero(np.isnan(project_disparity(TRUTH, (0, 2))[32]))
    assert unknown.tolist() == [0, 1, 58, 59, 60, 61]


@given(st.floats(-0.2, 0.2), offsets)
def test_a_slanted_plane_neither_cracks_nor_hides_itself(slope, offset):
    plane = np.broadcast_to(slope * np.arange(-12, 12, dtype=np.float32), (40, 24))
    assert not np.isnan(project_disparity(plane, offset)[12:-12, 10:-10]).any()
    assert visibility(plane, offset)[12:-12, 10:-10].all()


def test_a_stray_pixel_does_not_widen_the_span():
    stray = TRUTH.copy()
    stray[0, 0] = 50
    assert disparity_span(stray) == pytest.approx((-1, 1))
