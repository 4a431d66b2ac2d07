"""The scene's disparity as each view sees it, kept small so that every view's map fits."""

import cv2
import numpy as np

from lfviewer.geometry.extent import disparity_span
from lfviewer.geometry.visibility import view_disparity
from lfviewer.lightfield import LightField

_LONGEST_SIDE = 384
_LEVELS = 255


class Surfaces:
    """A view's pixel (y, x) shows disparity `far + step·levels[row, col, y/scale, x/scale]`."""

    def __init__(self, lf: LightField, disparity: np.ndarray) -> None:
        self.disparity = np.nan_to_num(disparity.astype(np.float32), posinf=0, neginf=0)
        self.far, self.near = disparity_span(self.disparity)
        self.step = max(self.near - self.far, 1e-3) / _LEVELS
        self.scale = max(2, -(-max(lf.view_shape) // _LONGEST_SIDE))
        # Each cell takes its nearest surface, so that an outline stays with its object.
        cell = np.ones((self.scale + 2,) * 2, np.uint8)
        nearest = cv2.dilate(self.disparity, cell, anchor=(1, 1))[:: self.scale, :: self.scale]
        self._small = nearest.clip(self.far, self.near) / self.scale
        self._lf = lf
        self._levels = np.zeros((*lf.grid, *self._small.shape), np.uint8)
        self._ready = np.zeros(lf.grid, bool)

    def levels(self, wanted: np.ndarray) -> np.ndarray:
        """All views' maps, of which those in the mask `wanted` are filled in."""
        for row, col in np.argwhere(wanted & ~self._ready).tolist():
            seen = view_disparity(self._small, self._lf.offset((row, col))) * self.scale
            self._levels[row, col] = np.rint((seen - self.far) / self.step).clip(0, _LEVELS)
        self._ready |= wanted
        return self._levels
