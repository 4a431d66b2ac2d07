"""The scores of the HCI 4D light field benchmark."""

from typing import NamedTuple

import numpy as np

from lfviewer.errors import InputError
from lfviewer.scores.images import inner_pair

BAD_DISPARITY = 0.07
"""A pixel whose disparity is further than this from the truth is bad."""

_BORDER = 15


class DepthScores(NamedTuple):
    mse100: float
    bad_percent: float


def depth_scores(
    disparity: np.ndarray, truth: np.ndarray, border: int | None = None
) -> DepthScores:
    """100 × the mean squared error, and the percentage of bad pixels. An estimate of NaN is bad.

    The benchmark's border of 15 pixels is left out, or a quarter of a map too small for that,
    and so are pixels whose truth is not known.
    """
    if border is None:
        border = min(_BORDER, min(truth.shape) // 4)
    estimated, true = inner_pair(disparity, truth, border)
    known = np.isfinite(true)
    if not known.any():
        raise InputError("the ground truth holds no finite disparity")
    error = np.abs(estimated[known].astype(np.float64) - true[known])
    bad = ~(error <= BAD_DISPARITY)
    return DepthScores(100 * float(np.mean(error**2)), 100 * float(bad.mean()))
