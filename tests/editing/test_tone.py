"""Highlights, shadows and hue."""

import colorsys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lfviewer.editing.apply import apply_edits
from lfviewer.editing.edits import Edits, Tone, Zone
from lfviewer.editing.tone import apply_tone
from lfviewer.errors import InputError
from lfviewer.pixels import to_float, to_grey, to_integer
from tests.synthetic import card_scene

SCENE = card_scene((3, 3))
RAMP = np.linspace(0, 1, 1001, dtype=np.float32)[None, :, None].repeat(3, axis=2)
COLOURS = np.random.default_rng(0).random((20, 20, 3), np.float32)

signed = st.floats(-1, 1)
lights = st.builds(Tone, highlights=signed, shadows=signed)


def curve(tone):
    return apply_tone(RAMP, tone)[0, :, 0]


@pytest.mark.parametrize("sign", [-1, 1])
def test_each_setting_moves_its_own_end_of_the_scale(sign):
    shadows = sign * (curve(Tone(shadows=sign)) - RAMP[0, :, 0])
    highlights = sign * (curve(Tone(highlights=sign)) - RAMP[0, :, 0])
    for change in (shadows, highlights[::-1]):
        assert change[200] > 0.06
        assert abs(change[500]) < 0.03
        assert abs(change[[0, *range(700, 1001)]]).max() < 1e-4


@given(lights, st.floats(0, 2), st.tuples(*[st.floats(0, 1)] * 2))
def test_any_colour_rises_smoothly_with_the_light(tone, stops, others):
    tone = Tone(stops, highlights=tone.highlights, shadows=tone.shadows)
    levels = apply_tone(RAMP * np.float32([*others, 1]), tone)[0, :, 2]
    slopes = np.diff(levels) * 1000
    assert slopes.min() > -1e-3
    if not stops:
        assert slopes.min() > 0.2
        assert abs(np.diff(slopes)).max() < 0.06


@given(lights, lights)
def test_the_change_since_a_painting_still_rises(now, then):
    assert np.diff(curve(now.since(then))).min() > 0


@given(lights)
def test_hue_and_saturation_stay_and_nothing_clips(tone):
    toned = apply_tone(COLOURS, tone)
    shares = [one / one.max(axis=-1, keepdims=True) for one in (toned, COLOURS)]
    np.testing.assert_allclose(*shares, atol=1e-3)
    assert toned.max() < 1


@given(st.builds(Tone, highlights=signed, shadows=signed, hue=st.floats(-180, 180)))
def test_a_colour_changes_alike_wherever_it_is(tone):
    """Which rules out halos, and flicker between views."""
    order = np.random.default_rng(1).permutation(400)
    shuffled = apply_tone(COLOURS.reshape(-1, 3)[order].reshape(8, 50, 3), tone)
    expected = apply_tone(COLOURS, tone).reshape(-1, 3)[order]
    np.testing.assert_allclose(shuffled.reshape(-1, 3), expected, atol=1e-5)


@pytest.mark.parametrize("stops", [0.5, 2])
def test_highlights_bring_back_what_the_exposure_blew_out(stops):
    assert (curve(Tone(stops))[-100:] == 1).all()
    recovered = curve(Tone(stops, highlights=-1))
    assert np.diff(recovered).min() > 0
    assert recovered[-1] == pytest.approx(1, abs=1e-3)
    np.testing.assert_allclose(recovered[:100], curve(Tone(stops))[:100], atol=1e-4)


def test_a_zone_brings_back_highlights_too_and_only_in_its_range():
    blown = Edits(tone=Tone(2))
    zoned = Edits(tone=Tone(2), zones=(Zone(0.5, 2, Tone(highlights=-1)),))
    whole = Edits(tone=Tone(2, highlights=-1))
    blown, zoned, whole = (
        apply_edits(SCENE, one, SCENE.ground_truth).views[1, 1].astype(int)
        for one in (blown, zoned, whole)
    )
    card, wall = np.s_[24:40, 30:50], np.s_[:8]
    assert (blown[card] == 255).mean() > 0.2
    assert abs(zoned - whole)[card].max() <= 1
    assert abs(zoned - blown)[wall].max() <= 1


def test_contrast_is_the_same_beside_a_slight_shadow_lift():
    np.testing.assert_allclose(
        curve(Tone(0.3, contrast=0.7, shadows=1e-6)), curve(Tone(0.3, contrast=0.7)), atol=1e-4
    )


@given(st.floats(-180, 180))
def test_hue_turns_by_its_angle_and_keeps_luma_and_greys(degrees):
    pale_red = np.float32([[[0.6, 0.4, 0.4]]])
    turned = apply_tone(pale_red, Tone(hue=degrees))
    angle = 360 * colorsys.rgb_to_hsv(*turned[0, 0].tolist())[0]
    assert abs((angle - degrees + 180) % 360 - 180) < 1.5  # the hexagon is not quite a circle
    np.testing.assert_allclose(to_grey(turned), to_grey(pale_red), atol=1e-4)
    np.testing.assert_allclose(apply_tone(RAMP, Tone(hue=degrees)), RAMP, atol=1e-4)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_whole_numbers_agree_with_floats(dtype):
    tone, pixels = Tone(0.7, 0.2, -0.1, 0.4, 0.2, -0.8, 0.6, 40), to_integer(COLOURS, dtype)
    exact = apply_tone(to_float(pixels), tone)
    np.testing.assert_allclose(to_float(apply_tone(pixels, tone)), exact, atol=0.6 / 255)


@pytest.mark.parametrize("bad", [{"highlights": -1.1}, {"shadows": np.nan}, {"hue": 181}])
def test_a_value_out_of_range_is_named(bad):
    with pytest.raises(InputError, match=f"{next(iter(bad))} must be from"):
        Tone(**bad)
