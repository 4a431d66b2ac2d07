"""How noisy a light field's views are."""

import cv2
import numpy as np

from lfviewer.geometry.warping import Offset, shift_view
from lfviewer.pixels import to_float

_BLOCK = 16
_LONGEST_SIDE = 512
_REACH_PX = 24
_CALM_PERCENT = 30
_NOISY = 0.02  # below it, the network for clean views does better
_CALM_BIAS = 0.92  # what that percentile measures on pure noise


def noise_level(first: np.ndarray, second: np.ndarray, offset: Offset) -> float:
    """The deviation, of 0..1, of the pixel noise in two views `offset` apart; 0 if slight.

    Each block of the picture bounds it twice: by its finest detail, and by how much of that the
    other view does not share. The calmer blocks decide.
    """
    top, left = (max(0, (side - _LONGEST_SIDE) // 2) for side in first.shape[:2])
    middle = np.s_[top : top + _LONGEST_SIDE, left : left + _LONGEST_SIDE]
    picture = to_float(first[middle])
    detail, other = _finest_detail(picture), _finest_detail(to_float(second[middle]))
    power = _block_means(detail * detail)
    # Clipping hides the noise near black and white.
    room = 0.5 - np.abs(_block_means(picture) - 0.5)
    unclipped = room >= min(0.12, np.median(room))

    def calm(powers: np.ndarray) -> float:
        return float(np.sqrt(np.percentile(powers[unclipped], _CALM_PERCENT))) / _CALM_BIAS

    if calm(power) < _NOISY:
        return 0.0
    longest = max(map(abs, offset))
    unshared = np.full(power.shape[:2], np.inf)
    for pixels in range(-_REACH_PX, _REACH_PX + 1):
        rest = detail - shift_view(other, offset, pixels / longest, cv2.INTER_NEAREST)
        unshared = np.minimum(unshared, _block_means(rest * rest).mean(2) / 2)
    # The least of many noisy figures runs low, so it counts only where it is far lower.
    level = calm(np.minimum(power, 2 * unshared[..., None]))
    return level if level >= _NOISY else 0.0


def _finest_detail(picture: np.ndarray) -> np.ndarray:
    """Edges and shading cancel in this filter, and white noise keeps its strength."""
    second_difference = np.array([1, -2, 1], np.float32) / np.sqrt(6)
    return cv2.sepFilter2D(picture, -1, second_difference, second_difference)


def _block_means(picture: np.ndarray) -> np.ndarray:
    size = max(1, picture.shape[1] // _BLOCK), max(1, picture.shape[0] // _BLOCK)
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
