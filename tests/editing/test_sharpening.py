from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lfviewer.editing.edits import Edits, Tone
from lfviewer.editing.sharpening import Sharpening, sharpen
from lfviewer.errors import InputError
from lfviewer.focus.camera import Camera
from lfviewer.jobs import finish
from lfviewer.pipeline import Pipeline
from lfviewer.pixels import to_integer
from tests.synthetic import card_scene

PLAIN = Pipeline.of(card_scene((3, 3)), camera=Camera(1, "all-views"))
SHARP = PLAIN.changed(sharpening=Sharpening(0.6))


def edge(blur, width=64):
    step = np.where(np.arange(width) < width // 2, 0.2, 0.8).astype(np.float32)
    return cv2.GaussianBlur(np.tile(step[:, None], (8, 1, 3)), (0, 0), blur)


def steepness(picture):
    return np.diff(picture[4, :, 1]).max()


def test_it_is_off_by_default():
    picture = edge(1)
    assert sharpen(picture, PLAIN.project.sharpening) is picture


def test_more_of_it_steepens_an_edge_more():
    slopes = [steepness(sharpen(edge(1.2), Sharpening(amount))) for amount in (0, 0.3, 1)]
    assert slopes[0] * 1.1 < slopes[1] < slopes[2] / 1.1


@given(st.floats(0, 1.5), st.floats(0.5, 3), st.floats(0.3, 3))
def test_no_setting_gives_an_edge_a_halo(amount, radius, blur):
    sharpened = sharpen(edge(blur), Sharpening(amount, radius))
    assert 0.18 < sharpened.min() <= sharpened.max() < 0.82


def test_colours_get_no_fringe():
    picture = edge(1) * np.float32([0.6, 0.3, 0.1]) + np.float32(0.2)
    change = sharpen(picture, Sharpening(1)) - picture
    assert change.max() > 0.01
    assert np.ptp(change, axis=-1).max() < 1e-6


def test_masking_spares_noise_but_not_edges():
    noise = np.random.default_rng(0).normal(0.5, 0.01, (32, 32, 1)).repeat(3, 2).astype(np.float32)
    plain, masked = Sharpening(1), Sharpening(1, masking=0.8)
    assert sharpen(noise, plain).std() > 1.8 * noise.std()
    assert sharpen(noise, masked).std() < 1.25 * noise.std()
    assert steepness(sharpen(edge(0.8), masked)) > 1.2 * steepness(edge(0.8))


def test_a_larger_picture_of_the_frame_gains_as_much():
    small, large = edge(1.5, 80), edge(6, 320)
    gains = [steepness(SHARP.sharpened(one)) / steepness(one) for one in (small, large)]
    assert gains[0] > 1.2
    assert gains[1] == pytest.approx(gains[0], rel=0.08)
    enlarged = SHARP.edited(Edits(scale=4))
    np.testing.assert_array_equal(enlarged.sharpened(large), SHARP.sharpened(large))


def test_the_picture_has_it_and_the_views_do_not():
    plain, sharp = (finish(one.picture_job()).image for one in (PLAIN, SHARP))
    np.testing.assert_array_equal(sharp, sharpen(plain, Sharpening(0.6)))
    np.testing.assert_array_equal(SHARP.preview()[0], to_integer(sharp))
    assert SHARP.known_light_field is PLAIN.known_light_field
    assert SHARP.project.unedited() == PLAIN.project


def test_it_shows_while_the_views_catch_up():
    plain, sharp = (one.changed(edits=Edits(tone=Tone(0.1))) for one in (PLAIN, SHARP))
    assert sharp.known_light_field is None
    np.testing.assert_array_equal(sharp.preview()[0], sharpen(plain.preview()[0], Sharpening(0.6)))


@pytest.mark.parametrize("bad", [{"amount": -0.1}, {"radius": 0}, {"masking": np.nan}])
def test_a_value_out_of_range_is_named(bad):
    with pytest.raises(InputError, match=f"sharpening {next(iter(bad))} must be from"):
        replace(Sharpening(), **bad)
