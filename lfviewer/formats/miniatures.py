"""Small copies of views, on which layout and orientation are measured."""

import math

import cv2
import numpy as np

from lfviewer.pixels import to_float

_SIGNATURE_SIDE = 48
_DARK = 0.6


def shrink(picture: np.ndarray, max_pixels: int) -> np.ndarray:
    """Reduce by the least whole factor that leaves `max_pixels`. Whole factors are the quick ones."""
    height, width = picture.shape[:2]
    factor = min(math.ceil(math.sqrt(height * width / max_pixels)), height, width)
    height, width = height // factor, width // factor
    whole = picture[: height * factor, : width * factor]
    return cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)


def miniature(view: np.ndarray, max_pixels: int) -> np.ndarray:
    """A small float32 copy whose channels each average 1, so that vignetting does not count."""
    small = to_float(shrink(view, max_pixels))
    return cv2.divide(small, tuple(max(level, 1e-4) for level in cv2.mean(small)))


def signatures(views: np.ndarray) -> np.ndarray:
    """(count, side, side) float32 grey samples of a stack of views: enough to compare them."""
    side = min(_SIGNATURE_SIDE, *views.shape[1:3])
    sampled = (cv2.resize(view, (2 * side, 2 * side)) for view in views)
    greys = (to_float(cv2.cvtColor(view, cv2.COLOR_RGB2GRAY)) for view in sampled)
    return np.array([cv2.resize(grey, (side, side)) for grey in greys])


def lit_views(views: np.ndarray) -> np.ndarray:
    """Which of (..., height, width, 3) views are not dark, as a plenoptic camera's outer ones are."""
    height, width = views.shape[-3:-1]
    levels = views[..., :: -(-height // 32), :: -(-width // 32), :].mean(axis=(-3, -2, -1))
    return levels >= _DARK * np.percentile(levels[levels > 0], 60) if levels.any() else levels == 0
