import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lfviewer.errors import InputError
from lfviewer.formats.pfm import read_pfm
from lfviewer.pixels import to_integer
from lfviewer.scores import depth_scores, detail, psnr, ssim

PICTURE = np.random.default_rng(0).integers(40, 200, (40, 50, 3), np.uint8)


@given(st.integers(1, 50))
def test_psnr_of_a_known_error_at_any_bit_depth(error):
    deep = to_integer(PICTURE + np.uint8(error), np.uint16)
    assert psnr(deep, PICTURE) == pytest.approx(20 * math.log10(255 / error), abs=1e-3)


def test_psnr_leaves_out_the_border():
    framed = cv2.copyMakeBorder(PICTURE[3:-3, 3:-3], 3, 3, 3, 3, cv2.BORDER_CONSTANT)
    assert psnr(framed, PICTURE, border=3) == math.inf
    assert psnr(framed, PICTURE, border=2) < 20


def test_ssim_of_flat_pictures_is_its_luminance_term():
    dark, light = np.full((20, 20), 0.2, np.float32), np.full((20, 20), 0.4, np.float32)
    assert ssim(dark, light) == pytest.approx((0.16 + 1e-4) / (0.2 + 1e-4), abs=1e-3)


def test_blur_lowers_ssim_and_detail():
    blurred = cv2.blur(PICTURE, (3, 3))
    assert ssim(PICTURE, PICTURE) == pytest.approx(1, abs=1e-4)
    assert ssim(blurred, PICTURE) < 0.5
    assert detail(blurred) < 0.3 * detail(PICTURE)


def test_pictures_of_different_sizes_are_refused():
    with pytest.raises(InputError, match="cannot be compared"):
        psnr(PICTURE, PICTURE[1:])


def test_depth_scores_follow_the_benchmark():
    truth = np.zeros((130, 130), np.float32)
    estimate = truth + 0.05
    estimate[:15] = 9
    estimate[15:25] = 0.5
    assert depth_scores(estimate, truth) == pytest.approx((100 * (0.1 * 0.25 + 0.9 * 0.0025), 10))


def test_an_estimate_of_nan_is_bad_and_unknown_truth_is_skipped():
    known, unknown = np.zeros((80, 80), np.float32), np.zeros((80, 80), np.float32)
    unknown[:40] = np.nan
    assert depth_scores(unknown, known).bad_percent == 50
    assert depth_scores(known, unknown) == (0, 0)


def test_the_published_scores_of_oacc_net_come_out(data):
    estimate = read_pfm(data / "peers/oacc_net_cotton.pfm")
    truth = read_pfm(data / "hci/cotton/gt_disp_lowres.pfm")
    assert depth_scores(estimate, truth) == pytest.approx((0.16, 0.31), abs=0.01)
