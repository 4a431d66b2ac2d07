"""Filling in between views, so that strong defocus is smooth instead of banded.

The views missing between two neighbours would show the same surfaces, moved by a part of the
gap that their disparity gives. Their sum is therefore the known rays blurred across that gap.
"""

from math import ceil, erfc, hypot

import cv2
import numpy as np

from lfviewer.focus.rays import BEHIND, FRONT, GAP, SHARP, WEIGHT
from lfviewer.kernels import kernel

Spread = tuple[bool, bool]
"""Whether the views lie apart vertically, and horizontally."""

_EDGE_SHARE = 0.4
_LEVEL_RATIO = 1.4
_CLOSE_ENOUGH = 1.02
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
    size, widest, *_ = cv2.minMaxLoc(gap / (shrink * weight + _TINY), present.view(np.uint8))
    widest = min(widest, max(weight.shape) / 4)
    size = min(max(size, 1), widest)
    window = (2 * int(widest) + 1,) * 2
    wanted = cv2.blur(gap, window) / (shrink * cv2.blur(weight, window) + 1e-9)
    smooth = _blurred(sums, size, spread)
    while size * _CLOSE_ENOUGH < widest:
        share = ((wanted / size - 1) / (_LEVEL_RATIO - 1)).clip(0, 1)
        size *= _LEVEL_RATIO
        cv2.blendLinear(smooth, _blurred(sums, size, spread), 1 - share, share, dst=smooth)
    return smooth


def _blurred(image: np.ndarray, size: float, spread: Spread) -> np.ndarray:
    """A box of `size` closes the gaps exactly.

    Its soft edge forgives errors in the depth, and rounds off the steps in a highlight's outline.
    """
    softness = hypot(_EDGE_SHARE * size, 0.4)
    reach = ceil(size / 2 + 2 * softness)
    taps = [erfc((abs(x) - size / 2) / softness) for x in range(-reach, reach + 1)]
    down, across = (np.divide(taps, sum(taps)) if along else np.ones(1) for along in spread)
    return cv2.sepFilter2D(image, -1, across, down)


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
