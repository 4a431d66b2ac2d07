"""Evening out the views' brightness, which vignetting and separate cameras upset."""

import cv2
import numpy as np

from lfviewer.geometry.warping import Offset, warp_view

_CELLS = 6  # across the picture: vignetting is smooth
_TOLERANCE = 0.008  # smaller differences are as likely to come from a rough disparity map


def gain_map(
    view: np.ndarray, offset: Offset, reference: np.ndarray, disparity: np.ndarray
) -> np.ndarray:
    """A small, smooth map of what to multiply the grey `view` by to match `reference`."""
    dark = 0.01
    ratio = np.log((reference + dark) / (warp_view(view, offset, disparity) + dark))
    overall = float(np.median(ratio[::2, ::2]))
    ratio -= overall
    # Occluded and mismatched pixels stand out from the rest, and count for little.
    trust = (reference + dark) / (1 + (ratio / 0.08) ** 2) ** 2

    def pooled(values: np.ndarray) -> np.ndarray:
        cells = cv2.resize(values, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
        return cv2.GaussianBlur(cells, (3, 3), 0.7)

    gain = overall + pooled(trust * ratio) / (pooled(trust) + 1e-9)
    return np.exp(gain * np.clip(np.abs(gain).max() / _TOLERANCE - 1, 0, 1))


def with_gain(view: np.ndarray, gain: np.ndarray) -> np.ndarray:
    if (gain == 1).all():
        return view
    return view * cv2.resize(gain, view.shape[::-1], interpolation=cv2.INTER_LINEAR)
