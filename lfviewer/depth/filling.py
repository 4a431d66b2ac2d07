"""Depth where the views hold no evidence, as on a blank wall or a burnt-out sky."""

import cv2
import numpy as np
from scipy.linalg import solveh_banded

_FILL_BELOW, _KEEP_ABOVE = 0.55, 0.8
_EDGE_CONTRAST = 0.012
_SMOOTHNESS = (4000.0, 400.0, 40.0)


def fill_low_confidence(
    disparity: np.ndarray, probability: np.ndarray, colour: np.ndarray
) -> np.ndarray:
    """`disparity`, with improbable areas inpainted from the rest, without crossing colour edges."""
    # Occlusion edges are uncertain too, but they are thin, and the network places them best.
    area_probability = cv2.medianBlur(cv2.medianBlur(probability, 5), 5)
    kept = np.clip((area_probability - _FILL_BELOW) / (_KEEP_ABOVE - _FILL_BELOW), 0, 1)
    if kept.min() == 1 or kept.size == 1:
        return disparity
    weight = np.minimum(probability, area_probability).astype(np.float64) ** 12
    total, total_weight = _smoothed(
        np.stack([disparity * weight, weight]), cv2.GaussianBlur(colour, (3, 3), 0)
    )
    return (disparity + (1 - kept) * (total / total_weight - disparity)).astype(np.float32)


def _smoothed(planes: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """The fast global smoother of Min et al. 2014: least squares along rows and columns in turn."""
    couplings = [_coupling(colour), _coupling(cv2.transpose(colour))]
    for smoothness in _SMOOTHNESS:
        for coupling in couplings:
            bands = np.stack([np.ones_like(coupling), -smoothness * coupling])
            bands[0] -= bands[1]
            bands[0, 1:] -= bands[1, :-1]
            flat = solveh_banded(bands, planes.reshape(2, -1).T, lower=True, check_finite=False)
            planes = flat.T.reshape(planes.shape).swapaxes(1, 2)
    return planes


def _coupling(colour: np.ndarray) -> np.ndarray:
    """How strongly each pixel is tied to the next in its row, for all rows end to end."""
    coupling = np.zeros(colour.shape[:2])
    steps = np.diff(colour, axis=1)
    coupling[:, :-1] = np.exp(-np.sqrt(np.einsum("yxc,yxc->yx", steps, steps)) / _EDGE_CONTRAST)
    return coupling.ravel()
