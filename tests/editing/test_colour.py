import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lfviewer.editing.apply import apply_edits, edit_picture
from lfviewer.editing.edits import Edits, Tone, Zone
from lfviewer.editing.tone import apply_tone
from lfviewer.geometry.visibility import view_disparity
from lfviewer.lightfield import LightField
from lfviewer.pipeline import Pipeline
from lfviewer.pixels import linear_to_srgb, srgb_to_linear, to_float, to_grey, to_integer
from tests.synthetic import card_scene

SCENE = card_scene((5, 5), near=2.0, far=-1.0)
PICTURE = SCENE.views[2, 2]
GREY = np.full((1, 1, 3), 128, np.uint8)

tones = st.builds(Tone, st.floats(-2, 2), *[st.floats(-1, 1)] * 4)


def difference(one, other):
    return abs(to_float(one) - to_float(other)) * 255


def test_no_edits_cost_nothing():
    assert apply_edits(SCENE, Edits()) is SCENE


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.uint8, 0.02), (np.uint16, 0.0002)])
def test_one_stop_doubles_the_light(dtype, tolerance):
    picture = to_integer(np.linspace(0.3, 0.7, 300).reshape(10, 10, 3), dtype)
    brighter = apply_tone(picture, Tone(exposure=1))
    ratio = srgb_to_linear(to_float(brighter)) / srgb_to_linear(to_float(picture))
    np.testing.assert_allclose(ratio, 2, rtol=tolerance)


def test_white_balance_changes_the_hue_and_keeps_the_luminance():
    red, green, blue = warm = apply_tone(GREY, Tone(temperature=0.5))[0, 0]
    assert red > green > blue
    red, green, blue = pink = apply_tone(GREY, Tone(temperature=0, tint=1))[0, 0]
    assert red == blue > green
    luminance = srgb_to_linear(to_float(np.array([warm, pink]))) @ [0.2126, 0.7152, 0.0722]
    np.testing.assert_allclose(luminance, srgb_to_linear(np.array(128 / 255)), rtol=0.015)


def test_contrast_pivots_on_middle_grey_and_keeps_black_and_white():
    ramp = np.repeat(np.uint8([0, 51, 102, 153, 204, 255]), 3).reshape(1, 6, 3)
    assert apply_tone(ramp, Tone(contrast=1))[0, :, 0].tolist() == [0, 15, 78, 177, 240, 255]


def test_no_saturation_is_the_luma():
    grey = apply_tone(PICTURE, Tone(saturation=-1))
    assert difference(grey, to_grey(PICTURE)[..., None]).max() < 0.6


@given(tones)
def test_a_float_preview_agrees_with_the_edited_view(tone):
    edits = Edits(tone=tone, zones=(Zone(1, 3, Tone(exposure=-1)),))
    preview = edit_picture(to_float(PICTURE), SCENE, edits, SCENE.ground_truth)
    edited = apply_edits(SCENE, edits, SCENE.ground_truth)
    assert preview.dtype == np.float32
    assert difference(preview, edited.views[2, 2]).max() < 2.5


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("stops", [3, -3, 5])
def test_a_zone_takes_back_what_the_tone_did(dtype, stops):
    scene = SCENE.with_views(to_integer(SCENE.views, dtype))
    edits = Edits(tone=Tone(exposure=stops), zones=(Zone(-9, 9, Tone(exposure=-stops)),))
    assert difference(apply_edits(scene, edits, scene.ground_truth).views, scene.views).max() < 0.1


def test_a_zone_leaves_clipped_highlights_elsewhere_alone():
    tone, wall = Tone(exposure=2, saturation=-0.5), np.s_[:, :, :8]
    edits = Edits(tone=tone, zones=(Zone(1, 3, Tone(exposure=-2)),))
    with_zone = apply_edits(SCENE, edits, SCENE.ground_truth).views[wall]
    assert difference(with_zone, apply_edits(SCENE, Edits(tone=tone)).views[wall]).max() < 1.01


def test_a_half_size_preview_comes_out_at_full_size():
    half = to_float(PICTURE)[::2, ::2]
    assert edit_picture(half, SCENE, Edits(quarter_turns=1)).shape == (80, 64, 3)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_zone_follows_its_surface_through_the_views(dtype):
    scene, darker = SCENE.with_views(to_integer(SCENE.views, dtype)), Tone(exposure=-2)
    edited = apply_edits(scene, Edits(zones=(Zone(1, 3, darker),)), scene.ground_truth)
    for view in [(0, 0), (2, 2), (4, 1)]:
        on_card = view_disparity(scene.ground_truth, scene.offset(view))[..., None] > 0
        expected = np.where(on_card, apply_tone(scene.views[view], darker), scene.views[view])
        wrong = difference(edited.views[view], expected).max(axis=-1) > 1
        assert wrong.sum() <= 2 * 2 * (32 + 40)  # a pixel on each side of the outline


def test_a_zone_selects_the_same_surface_after_the_zero_plane_moves():
    edits = Edits(zero_plane=2, scale=0.5, zones=(Zone(1.9, 2.1, Tone(exposure=-5)),))
    edited = apply_edits(SCENE, edits, SCENE.ground_truth)
    brightness = to_grey(edited.views[2, 2])
    assert np.median(brightness[edited.ground_truth == 0]) < 0.12
    assert np.median(brightness[edited.ground_truth < 0]) > 0.3


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_evening_out_undoes_vignetting_and_colour_casts(dtype):
    gains = np.random.default_rng(0).uniform(0.3, 1.1, (5, 5, 1, 1, 3))
    gains[2, 2] = 1
    uneven = to_integer(linear_to_srgb(srgb_to_linear(to_float(SCENE.views)) * gains), dtype)
    evened = apply_edits(LightField(uneven), Edits(even_out=True), SCENE.ground_truth)
    assert difference(uneven, SCENE.views).mean() > 15
    assert difference(evened.views, SCENE.views).mean(axis=(2, 3, 4)).max() < 1


def test_evening_out_does_not_mistake_parallax_for_a_change_of_light():
    wide = card_scene((5, 5), (96, 96), near=9.0, far=-4.0, seed=3)
    evened = apply_edits(wide, Edits(even_out=True), wide.ground_truth)
    assert difference(evened.views, wide.views).max() < 1.5


@pytest.mark.parametrize("level", [0, 90, 255])
def test_evening_out_leaves_a_blank_scene_alone(level):
    blank = LightField(np.full((3, 3, 20, 20, 3), level, np.uint8))
    evened = apply_edits(blank, Edits(even_out=True), np.zeros((20, 20), np.float32))
    np.testing.assert_array_equal(evened.views, blank.views)


def test_a_cancelled_job_leaves_no_thread_and_the_source_as_it_was():
    before, threads = SCENE.views.copy(), threading.active_count()
    job = Pipeline.of(SCENE).changed(edits=Edits(tone=Tone(exposure=1))).views_job()
    next(job)
    job.close()
    assert threading.active_count() == threads
    np.testing.assert_array_equal(SCENE.views, before)


def test_a_slight_darkening_changes_clipped_highlights_only_slightly():
    tone = Tone(exposure=1.5, saturation=-1)
    edits = Edits(tone=tone, zones=(Zone(-9, 9, Tone(exposure=-0.01)),))
    with_zone = apply_edits(SCENE, edits, SCENE.ground_truth).views
    assert difference(with_zone, apply_edits(SCENE, Edits(tone=tone)).views).max() < 2.01


def test_a_preview_takes_doubles_and_any_pair_for_a_viewpoint():
    edits = Edits(zero_plane=0.3, scale=2, zones=(Zone(1, 3, Tone(exposure=1)),))
    preview = edit_picture(PICTURE / 255, SCENE, edits, SCENE.ground_truth, [1, 1])
    assert (
        difference(preview, edit_picture(PICTURE, SCENE, edits, SCENE.ground_truth, (1, 1))).max()
        < 2.5
    )
