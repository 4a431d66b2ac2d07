import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from lfviewer.pixels import linear_to_srgb, to_float
from tests.formats.lytro.camera import Camera
from tests.formats.lytro.containers import MODELS
from tests.formats.lytro.scores import RampCamera, decoded, mid_tone_scores


class EvenCamera(RampCamera):
    def scene(self, along, across, d_col, d_row):
        return linear_to_srgb(np.broadcast_to(np.float32(self.tint), (*along.shape, 3)))


class StripedCamera(Camera):
    """Its rows of lenslets are by turns orange and dark blue, in every view."""

    def scene(self, along, across, d_col, d_row):
        is_odd = np.rint(across / (self.pitch * np.sqrt(3) / 2)) % 2 == 1
        return np.float32(np.where(is_odd[..., None], (0.75, 0.5, 0.2), (0.15, 0.2, 0.4)))


# Bilinear interpolation with smoothed hue scores under 38.5 and 31.5 dB with no photon noise.
@pytest.mark.parametrize(
    ("model", "has_white", "photons", "least"),
    [
        ("F01", True, np.inf, (40.5, 38)),
        ("F01", False, np.inf, (40.3, 37)),
        ("ILLUM", True, np.inf, (38.7, 36.8)),
        ("ILLUM", False, np.inf, (37.3, 34.7)),
        ("F01", False, 500, (32.7, 30.1)),
        ("ILLUM", True, 500, (32, 29.4)),
    ],
)
def test_central_and_outer_views_are_close_to_the_truth(model, has_white, photons, least):
    assert np.all(np.greater(mid_tone_scores(model, has_white, photons=photons), least))


@settings(max_examples=6, phases=[Phase.generate])
@given(
    st.sampled_from(list(MODELS)),
    st.tuples(*[st.floats(0.05, 0.55)] * 3),
    st.floats(-0.02, 0.02),
    st.tuples(st.floats(-8, 8), st.floats(-8, 8)),
)
def test_an_even_mid_tone_comes_back_in_every_view_up_to_the_border(model, tint, rotation, shift):
    camera = EvenCamera(model, (256, 320), rotation, shift, falloff=0, tint=tint)
    lf = decoded(camera, True)
    errors = 255 * (to_float(lf.views[lf.valid]) - linear_to_srgb(np.array(tint)))
    assert abs(errors.mean(axis=(1, 2))).max() < 1.5
    assert abs(errors).max() < 10


@pytest.mark.parametrize("model", MODELS)
def test_the_outermost_views_borrow_nothing_from_the_next_lenslet(model):
    lf = decoded(StripedCamera(model, (360, 400), falloff=0), True)
    rows = to_float(lf.views[lf.valid]).mean(axis=2)
    assert 255 * abs(rows - to_float(lf.views[lf.centre]).mean(axis=1)).max() < 5


def test_pixels_that_the_white_image_shows_dead_leave_no_specks():
    whole, flawed = (decoded(Camera(shape=(360, 400), dead=dead), True) for dead in (0, 0.002))
    errors = 255 * abs(to_float(whole.views) - to_float(flawed.views))[whole.disc(5)]
    assert np.percentile(errors, 99.9) < 8  # dividing by the white image alone gives 70
