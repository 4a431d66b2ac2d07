import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lfviewer.editing.cropping import CropBox
from lfviewer.editing.edits import WHOLE_PICTURE, Edits
from lfviewer.editing.framing import Framing
from lfviewer.errors import InputError

SIZE = 541, 376
WHOLE = CropBox(WHOLE_PICTURE, SIZE)

ratios = st.sampled_from([1, 3 / 2, 2 / 3, 16 / 9, 4 / 5])
boxes = st.builds(
    lambda *crop: CropBox(crop, SIZE), *[st.floats(0, 0.4)] * 2, *[st.floats(0.6, 1)] * 2
)
grips = st.tuples(*[st.integers(-1, 1)] * 2).filter(any)
points = st.tuples(*[st.floats(-100, 700)] * 2).map(np.array)


def cut(crop):
    """The (width, height) that the pipeline makes of it."""
    return Framing.nominal(Edits(crop=crop), (1, 1, *SIZE[::-1])).view_shape[::-1]


@given(boxes, ratios, grips, points)
def test_every_change_gives_a_valid_crop_of_the_ratio(box, ratio, grip, point):
    shaped = CropBox(box.trimmed(ratio), SIZE)
    crops = shaped.crop, box.reshaped(ratio), box.corrected(ratio), shaped.moved(point - 300)
    for crop in (*crops, shaped.dragged(grip, point, ratio)):
        width, height = cut(crop)
        assert abs(width - ratio * height) <= (ratio != 1) * max(ratio, 1)
        assert CropBox(crop, SIZE).has_ratio(ratio)


@given(boxes, ratios)
def test_trimming_keeps_the_most_that_it_can_about_the_middle(box, ratio):
    trimmed = CropBox(box.trimmed(ratio), SIZE)
    assert (box.sides - trimmed.sides).min() == 0
    assert abs(trimmed.corners.mean(axis=0) - box.corners.mean(axis=0)).max() <= 1.01


def test_a_dragged_corner_leaves_the_opposite_one_and_stops_at_the_frame():
    box = CropBox((0.25, 0.25, 0.5, 0.5), (400, 200))
    assert box.dragged((1, 1), np.array([300, 120])) == (0.25, 0.25, 0.75, 0.6)
    assert box.dragged((1, 1), np.array([390, 60]), 1) == (0.25, 0.25, 0.625, 1)
    assert box.dragged((1, 1), np.array([60, 20])) == (0.15, 0.1, 0.25, 0.25)
    assert box.dragged((-1, 0), np.array([0, 0]), 2) == (0, 0.125, 0.5, 0.625)


@pytest.mark.parametrize("crop", [WHOLE.trimmed(4 / 3), (0.4, 0.4, 0.6, 0.6)])
def test_swapping_twice_loses_nothing(crop):
    width, height = cut(crop)
    upright = CropBox(CropBox(crop, SIZE).swapped(width / height), SIZE)
    assert upright.has_ratio(height / width)
    assert cut(upright.swapped(height / width)) == (width, height)


def test_trying_ratios_loses_nothing():
    box = WHOLE
    for ratio in (16 / 9, 1, 1 / 2, WHOLE.ratio("original")):
        box = CropBox(box.reshaped(ratio), SIZE)
    assert box == WHOLE


def test_ratios_are_read_in_three_forms():
    assert [*map(WHOLE.ratio, ("3:2", "2.5", "Original"))] == [1.5, 2.5, 541 / 376]


@pytest.mark.parametrize("text", ["", "wide", "3:", "1:0", "-3:-2", "1:2:3", "nan", "inf:inf"])
def test_what_is_no_ratio_is_refused(text):
    with pytest.raises(InputError, match="WIDTH:HEIGHT"):
        WHOLE.ratio(text)
