"""How noisy a light field's views are."""

from collections.abc import Sequence

import cv2
import numpy as np

from lfviewer.pixels import to_float

_BLOCK = 16
_CALM_PERCENT = 30
_LONGEST_SIDE = 768
_CALM_BIAS = 0.92  # what that percentile of the blocks measures on pure noise


def noise_level(views: Sequence[np.ndarray]) -> float:
    """The deviation, on a scale of 0..1, of the pixel noise in the calmer parts of `views`."""
    second_difference = np.array([1, -2, 1], np.float32) / np.sqrt(6)
    blocks = []
    for view in views:
        top, left = (max(0, (side - _LONGEST_SIDE) // 2) for side in view.shape[:2])
        picture = to_float(view[top : top + _LONGEST_SIDE, left : left + _LONGEST_SIDE])
        # Edges and shading cancel in this filter, and white noise passes unchanged.
        power = np.square(cv2.sepFilter2D(picture, -1, second_difference, second_difference))
        size = max(1, picture.shape[1] // _BLOCK), max(1, picture.shape[0] // _BLOCK)
        power, tone = (cv2.resize(x, size, interpolation=cv2.INTER_AREA) for x in (power, picture))
        # Clipping hides the noise near black and white.
        room = np.minimum(tone, 1 - tone)
        blocks.append(np.sqrt(power[room >= min(0.12, np.median(room))]))
    return float(np.percentile(np.concatenate(blocks), _CALM_PERCENT)) / _CALM_BIAS
