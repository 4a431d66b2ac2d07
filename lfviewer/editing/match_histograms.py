"""Histogram matching, which evens out brightness and colour between views.

Each channel of a view gets the curve that matches its histogram to the centre view's. Only
surfaces that both views see are counted, so parallax is never mistaken for a change of light.
"""

import math

import cv2
import numpy as np

from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.resampling import rescale
from lfviewer.lightfield import LightField, ViewIndex
from lfviewer.pixels import to_float, to_integer

_THUMBNAIL_PIXELS = 160 * 160
_FEWEST_PIXELS = 64
_QUANTILES = np.linspace(0.02, 0.98, 49)
_LEVELS = np.linspace(0, 1, 65)
_SMOOTHING = 0.05  # in levels: wide enough that a flat scene's noise cannot kink the curve


class HistogramMatcher:
    def __init__(self, lf: LightField, depth: DepthMap) -> None:
        self._lf = lf
        self._scale = 1 / math.ceil(math.sqrt(depth.disparity.size / _THUMBNAIL_PIXELS))
        self._reference = lf.reference_view
        self._target = self._soften(self._thumbnail(self._reference))
        small = DepthMap(rescale(depth.disparity, self._scale) * self._scale)
        self._depth = DepthMap(small.seen_from(lf.offset(self._reference)))

    def view(self, view: ViewIndex) -> np.ndarray:
        picture = self._lf.views[view]
        if view == self._reference or not self._lf.valid[view]:
            return picture
        offset = view[0] - self._reference[0], view[1] - self._reference[1]
        aligned, seen = self._depth.align(self._thumbnail(view), offset)
        shared = cv2.erode(seen.astype(np.uint8), np.ones((5, 5), np.uint8)).astype(bool)
        if shared.sum() < _FEWEST_PIXELS:
            return picture
        curves = _matching_curves(self._soften(aligned)[shared], self._target[shared])
        return cv2.LUT(picture, _table(curves, picture.dtype))

    def _thumbnail(self, view: ViewIndex) -> np.ndarray:
        return to_float(rescale(self._lf.views[view], self._scale))

    @staticmethod
    def _soften(picture: np.ndarray) -> np.ndarray:
        # Outer views are noisier and blurrier, and either would pass for a change of contrast.
        return cv2.GaussianBlur(picture, (5, 5), 1.2)


def _matching_curves(colours: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """(3, levels): what each of `_LEVELS` becomes in each channel."""
    ranks = (_QUANTILES * (len(colours) - 1)).astype(int)
    have, want = (
        np.sort(pixels.T.copy())[:, None, ranks].clip(1e-3) for pixels in (colours, targets)
    )
    distance = ((_LEVELS[:, None] - have) / _SMOOTHING) ** 2 / 2
    weight = np.exp(distance.min(axis=-1, keepdims=True) - distance)
    gain = (weight * want).sum(axis=-1) / (weight * have).sum(axis=-1)
    return np.maximum.accumulate(_LEVELS * gain, axis=-1)


def _table(curves: np.ndarray, dtype: np.dtype) -> np.ndarray:
    levels = np.linspace(0, 1, np.iinfo(dtype).max + 1)
    table = np.stack([np.interp(levels, _LEVELS, curve) for curve in curves], axis=-1)
    return to_integer(table[:, None], dtype)
