import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lfviewer.formats.lytro import thumbnail
from lfviewer.formats.lytro.colour import KNEE, rolled_off
from lfviewer.pixels import to_float
from tests.formats.lytro.camera import Camera
from tests.formats.lytro.containers import GAINS, describe, raw_picture
from tests.formats.lytro.scores import RampCamera, central_and_outer_psnr, decoded, developed


def levels_along(view):
    return 255 * to_float(view)[2:-2, 2:-2].mean(axis=0)


@given(st.floats(1, 3))
def test_the_shoulder_keeps_mid_tones_and_rises_smoothly_to_white(ceiling):
    light = np.linspace(0, ceiling, 2001)
    curve = rolled_off(light, ceiling)
    slopes = np.diff(curve) / np.diff(light)
    assert np.array_equal(curve[light <= KNEE], light[light <= KNEE])
    assert curve[-1] == 1
    assert slopes.min() >= 0
    assert np.diff(slopes).max() < 1e-9
    assert slopes[np.searchsorted(light, KNEE)] > 0.99


def test_grey_keeps_its_steps_past_the_level_at_which_green_fills():
    camera = RampCamera(shape=(720, 1280), falloff=0, exposure=2)
    lf = decoded(camera, True)
    truth = levels_along(developed(camera.true_view(0, 0)))[8:]
    for view in [(7, 7), (7, 12), (2, 7)]:
        assert abs(levels_along(lf.views[view])[8:] - truth).max() < 3


@pytest.mark.parametrize("tint", [(1, 1, 1), (1, 0.7, 0.45), (0.45, 0.7, 1), (0.4, 1, 0.3)])
@pytest.mark.parametrize("has_white", [True, False])
def test_no_colour_turns_pink_on_its_way_to_white(tint, has_white):
    lf = decoded(RampCamera(shape=(720, 1280), falloff=0, exposure=4, tint=tint), has_white)
    for view in lf.views[lf.valid]:
        red, green, blue = levels_along(view)[8:].T
        assert (np.minimum(red, blue) - green).max() < 5  # 25 if clipped pixels stay


def test_no_edge_shows_where_the_last_colour_fills():
    lf = decoded(RampCamera(shape=(960, 1920), falloff=0, exposure=3, tint=(1, 0.7, 0.45)), True)
    levels = levels_along(lf.views[lf.centre])
    assert np.diff(levels[len(levels) // 3 :], axis=0).max() < 6.5


@pytest.mark.parametrize("has_white", [True, False])
@pytest.mark.parametrize("gains", [(1.5, 1, 1.2), (1, 1.12, 1.72), (1, 1, 1), (4, 1, 1.1)])
def test_blown_highlights_are_white_under_any_balance(decode, small_camera, gains, has_white):
    metadata = describe("ILLUM", small_camera.shape)
    metadata["image"]["color"]["whiteBalanceGain"] = {c: gains["rgb".index(c[0])] for c in GAINS}
    packed = small_camera.pack(small_camera.photograph(lit=(30, 30, 30)))
    lf = decode(raw_picture(metadata, packed, small_camera.packed_white if has_white else None))
    assert lf.views[lf.valid].min() > 64_000
    assert thumbnail(lf.origin.path).min() > 250


def test_a_scene_two_stops_too_bright_keeps_its_texture():
    camera = Camera(exposure=4, photons=4000)
    lf = decoded(camera, True)
    assert np.all(np.greater(central_and_outer_psnr(lf, camera), (29, 27)))
    assert (lf.views[lf.centre] > 65400).mean() < 0.25
