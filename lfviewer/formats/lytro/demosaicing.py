"""From the Bayer mosaic to a devignetted, white-balanced RGB picture of the lenslets."""

from dataclasses import dataclass

import cv2
import numpy as np

from lfviewer.formats.lytro.sensor import Sensor, spread
from lfviewer.formats.lytro.vignetting import Shading

WHITE = 2**14
"""The value of white. Twice as much is kept, for views that evening out will darken."""

BAND_ROWS = 96

_OVERLAP = 6
_DIMMEST_SHADING = 0.05
_CODES = {
    "r": cv2.COLOR_BayerRGGB2RGB,
    "gr": cv2.COLOR_BayerGRBG2RGB,
    "gb": cv2.COLOR_BayerGBRG2RGB,
    "b": cv2.COLOR_BayerBGGR2RGB,
}
_NEIGHBOURS = np.array(
    [[0, 0, 1, 0, 0], [0, 1, 1, 1, 0], [1, 1, 0, 1, 1], [0, 1, 1, 1, 0], [0, 0, 1, 0, 0]], np.uint8
)
_HOT_RATIO, _HOT_MARGIN = 1.5, 0.01 * WHITE
# Malvar, He and Cutler (2004): green between greens, corrected by the curvature of red or blue.
_GREEN_KERNEL = (
    np.array(
        [[0, 0, -1, 0, 0], [0, 0, 2, 0, 0], [-1, 2, 4, 2, -1], [0, 0, 2, 0, 0], [0, 0, -1, 0, 0]],
        np.float32,
    )
    / 8
)


@dataclass(frozen=True, eq=False)
class Demosaicer:
    """Works in bands of rows, which stay in the processor's cache and can run side by side."""

    mosaic: np.ndarray
    sensor: Sensor
    gains: np.ndarray
    shading: Shading

    def band(self, top: int) -> np.ndarray:
        """uint16 RGB for up to `BAND_ROWS` rows from `top`, which is even."""
        rows = slice(max(top - _OVERLAP, 0), min(top + BAND_ROWS + _OVERLAP, len(self.mosaic)))
        rgb = self._interpolate(_without_hot_pixels(self._levelled(rows)))
        return rgb[top - rows.start :][:BAND_ROWS]

    def _levelled(self, rows: slice) -> np.ndarray:
        # Dividing first matters: interpolating across a lenslet's dark rim would make colours up.
        pixels = self.mosaic[rows]
        scales = self.gains * WHITE / (self.sensor.white - self.sensor.black)
        levelled = pixels * spread(scales, pixels.shape)
        levelled /= np.maximum(self.shading(rows), _DIMMEST_SHADING)
        return np.minimum(levelled, 2 * WHITE - 1, out=levelled)

    def _interpolate(self, mosaic: np.ndarray) -> np.ndarray:
        """Green first, then red and blue as differences from it, which vary more slowly."""
        green = cv2.filter2D(mosaic, -1, _GREEN_KERNEL)
        for row, colours in enumerate(self.sensor.tile):
            column = int(colours[1].startswith("g"))
            green[row::2, column::2] = mosaic[row::2, column::2]
        # OpenCV demosaics unsigned integers only.
        differences = cv2.addWeighted(mosaic, 1, green, -1, 2 * WHITE, dtype=cv2.CV_16U)
        differences = cv2.cvtColor(differences, _CODES[self.sensor.tile[0][0]])
        base = cv2.addWeighted(green, -1, green, 0, 2 * WHITE, dtype=cv2.CV_16U)
        return cv2.subtract(differences, cv2.cvtColor(base, cv2.COLOR_GRAY2RGB))


def _without_hot_pixels(mosaic: np.ndarray) -> np.ndarray:
    """Optics never light one pixel alone, so one that outshines all its neighbours is faulty."""
    brightest = cv2.dilate(mosaic, _NEIGHBOURS)
    np.copyto(mosaic, brightest, where=mosaic > _HOT_RATIO * brightest + _HOT_MARGIN)
    return mosaic
