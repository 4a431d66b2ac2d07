"""Filling in between views, so that strong defocus is smooth instead of banded.

The views missing between two neighbours would show the same surfaces, moved by a part of the
gap that their disparity gives. Their sum is therefore the known rays blurred across that gap.
"""

import cv2
import numpy as np

from lfviewer.focus.rays import BEHIND, FRONT, GAP, SHARP, WEIGHT
from lfviewer.focus.sampling import kernel

Spread = tuple[bool, bool]
"""Whether the views lie apart vertically, and horizontally."""

# A Gaussian of half the gap leaves under 1 % of the bands.
_SIGMA_PER_GAP = 0.5
_LEVEL_RATIO = 1.5
_TINY = np.float32(1e-20)
_STAND_IN = np.float32(1e-3)


def compose(layers: np.ndarray, shrink: float, spread: Spread) -> np.ndarray:
    """The float32 (height, width, 3) picture of `layers` traced at 1/`shrink` of full size."""
    front, behind = (_smoothed(layers[layer], shrink, spread) for layer in (FRONT, BEHIND))
    return _stacked(layers, front, behind)


def _smoothed(layer: np.ndarray, shrink: float, spread: Spread) -> np.ndarray:
    """(height, width, 4) weighted colour and weight, each pixel blurred across the local gap."""
    sums, weight, gap = cv2.merge(list(layer[:GAP])), layer[WEIGHT], layer[GAP]
    present = weight > 0
    if not present.any():
        return sums
    scale = _SIGMA_PER_GAP / shrink
    sigma, widest, *_ = cv2.minMaxLoc(scale * gap / (weight + _TINY), present.view(np.uint8))
    widest = min(widest, max(weight.shape) / 8)
    sigma = min(max(sigma, 0.3), widest)
    window = (2 * int(2 * widest) + 1,) * 2
    wanted = scale * cv2.blur(gap, window) / (cv2.blur(weight, window) + 1e-9)
    smooth = _blurred(sums, sigma, spread)
    while sigma * _LEVEL_RATIO**0.3 < widest:
        share = ((wanted / sigma - 1) / (_LEVEL_RATIO - 1)).clip(0, 1)
        sigma *= _LEVEL_RATIO
        cv2.blendLinear(smooth, _blurred(sums, sigma, spread), 1 - share, share, dst=smooth)
    return smooth


def _blurred(image: np.ndarray, sigma: float, spread: Spread) -> np.ndarray:
    height, width = (2 * round(2.7 * sigma) + 1 if along else 1 for along in spread)
    return cv2.GaussianBlur(image, (width, height), sigma)


@kernel
def _stacked(layers: np.ndarray, front: np.ndarray, behind: np.ndarray) -> np.ndarray:
    """A blurred front veils the rest. What lies behind stays within its unblurred outline."""
    picture = np.empty((*front.shape[:2], 3), np.float32)
    for i, j in np.ndindex(*front.shape[:2]):
        behind_weight = layers[BEHIND, WEIGHT, i, j]
        rest_weight = layers[SHARP, WEIGHT, i, j] + behind_weight
        total = rest_weight + layers[FRONT, WEIGHT, i, j]
        veil = min(front[i, j, WEIGHT] / total, np.float32(1))
        # The veil's own colour stands in where no ray passes it.
        stand_in = _STAND_IN * total * veil
        for channel in range(3):
            veil_colour = front[i, j, channel] / (front[i, j, WEIGHT] + _TINY)
            behind_colour = behind[i, j, channel] / (behind[i, j, WEIGHT] + _TINY)
            rest = layers[SHARP, channel, i, j] + behind_weight * behind_colour
            rest = (rest + stand_in * veil_colour) / (rest_weight + stand_in)
            picture[i, j, channel] = rest + veil * (veil_colour - rest)
    return picture
