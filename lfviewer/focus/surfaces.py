"""The scene's disparity as each view sees it, kept small so that every view's map fits."""

from collections.abc import Iterable

import cv2
import numpy as np

from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.visibility import view_disparity
from lfviewer.lightfield import LightField, ViewIndex

_LONGEST_SIDE = 384
_LEVELS = 255


class Surfaces:
    """A view's pixel (y, x) shows disparity `far + step·levels[row, col, y/scale, x/scale]`."""

    def __init__(self, lf: LightField, depth: DepthMap) -> None:
        self.disparity = depth.disparity
        self.far, self.near = depth.span
        self.step = max(self.near - self.far, 1e-3) / _LEVELS
        self.scale = max(2, -(-max(lf.view_shape) // _LONGEST_SIDE))
        # Each cell takes its nearest surface, so that an outline stays with its object.
        cell = np.ones((self.scale + 2,) * 2, np.uint8)
        nearest = cv2.dilate(self.disparity, cell, anchor=(1, 1))[:: self.scale, :: self.scale]
        self._small = nearest.clip(self.far, self.near) / self.scale
        self._lf = lf
        self._levels = np.zeros((*lf.grid, *self._small.shape), np.uint8)
        self._ready = np.zeros(lf.grid, bool)

    def levels(self, wanted: Iterable[ViewIndex]) -> np.ndarray:
        """All views' maps, of which at least the `wanted` ones are filled in."""
        for row, col in wanted:
            if not self._ready[row, col]:
                seen = view_disparity(self._small, self._lf.offset((row, col))) * self.scale
                self._levels[row, col] = np.rint((seen - self.far) / self.step).clip(0, _LEVELS)
                self._ready[row, col] = True
        return self._levels

    def met(self, view: ViewIndex, y: np.ndarray, x: np.ndarray) -> np.ndarray:
        """The disparity that `view` shows at each of these float32 places."""
        cells = [(place + 0.5) / self.scale - 0.5 for place in (x, y)]
        levels = self.levels([view])[view]
        level = cv2.remap(levels, *cells, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
        return np.float32(self.far) + np.float32(self.step) * level
