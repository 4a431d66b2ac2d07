"""Choosing the focus from the scene's depth."""

import numpy as np

from lfviewer.errors import InputError
from lfviewer.focus.renderer import disparity_job
from lfviewer.jobs import Job
from lfviewer.lightfield import LightField

Pixel = tuple[int, int]
"""(x, y)"""

_SPOT_RADIUS = 2


def subject_disparity(disparity: np.ndarray, at: Pixel | None = None) -> float:
    """The disparity around pixel `at`, or else in the middle third of the picture."""
    height, width = disparity.shape
    x, y = at or (width // 2, height // 2)
    wide, tall = (_SPOT_RADIUS, _SPOT_RADIUS) if at else (width // 6, height // 6)
    spot = disparity[max(y - tall, 0) : y + tall + 1, max(x - wide, 0) : x + wide + 1]
    # Never the mean of two surfaces, at which neither would be sharp.
    return float(np.quantile(spot, 0.5, method="higher"))


def autofocus_job(lf: LightField, at: Pixel | None = None, device: str | None = None) -> Job[float]:
    """`subject_disparity` of the estimated depth."""
    height, width = lf.view_shape
    if at and not (0 <= at[0] < width and 0 <= at[1] < height):
        raise InputError(f"pixel {at} lies outside the picture of {width}×{height}")
    return subject_disparity((yield from disparity_job(lf, device=device)), at)
