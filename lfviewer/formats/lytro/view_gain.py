"""Matching each view's brightness and tint to the centre view's."""

import cv2
import numpy as np
from numpy.polynomial.legendre import legvander2d

from lfviewer.formats.lytro.demosaicing import WHITE
from lfviewer.geometry.resampling import resize

_BLOCK = 12
_DEGREE = 4
_DARK = 0.002 * WHITE
# Each round of the fit calls a smaller difference an outlier.
_OUTLIERS = (0.3, 0.1, 0.05)
_RIDGE = 1
_MAX_LOG_GAIN = np.log(4)


class ViewGain:
    """Outer views dim towards one side, where the lens barrel cuts into the aperture.

    The gain is a low polynomial, fitted robustly, so parallax and highlights stay as they are.
    """

    def __init__(self, centre: np.ndarray) -> None:
        self._reference = _block_means(centre)
        y, x = np.meshgrid(
            *(np.linspace(-1, 1, n) for n in self._reference.shape[:2]), indexing="ij"
        )
        degrees = np.add.outer(*[np.arange(_DEGREE + 1)] * 2).ravel()
        self._terms = legvander2d(y.ravel(), x.ravel(), [_DEGREE] * 2)[:, degrees <= _DEGREE]
        self._ridge = np.diag(_RIDGE * degrees[degrees <= _DEGREE] + 1e-3)

    def fit(self, view: np.ndarray) -> np.ndarray:
        """The float32 factor for each sample of a linear uint16 `view`."""
        reference, means = self._reference.reshape(-1, 3).T, _block_means(view).reshape(-1, 3).T
        wanted = np.log((reference + 1) / (means + 1))
        dimmer, brighter = np.minimum(reference, means), np.maximum(reference, means)
        # Dark blocks are mostly noise, and white ones are clipped.
        trust = dimmer / (dimmer + _DARK) * (brighter < WHITE)
        fitted = np.median(wanted, axis=1, keepdims=True)
        for outlier in _OUTLIERS:
            weights = trust / (1 + ((wanted - fitted) / outlier) ** 2)
            weighted = self._terms.T * weights[:, None]
            normal = weighted @ self._terms + self._ridge
            fitted = (self._terms @ np.linalg.solve(normal, weighted @ wanted[..., None]))[..., 0]
        coarse = np.exp(np.clip(fitted.T, -_MAX_LOG_GAIN, _MAX_LOG_GAIN), dtype=np.float32)
        return cv2.resize(coarse.reshape(self._reference.shape), view.shape[1::-1])


def _block_means(view: np.ndarray) -> np.ndarray:
    return resize(view, tuple(-(-side // _BLOCK) for side in view.shape[:2])).astype(np.float32)
