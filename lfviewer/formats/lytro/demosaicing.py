"""From the Bayer mosaic to a devignetted, white-balanced RGB picture of the lenslets."""

from dataclasses import dataclass

import cv2
import numpy as np

from lfviewer.formats.lytro.raw_picture import Sensor, spread
from lfviewer.formats.lytro.vignetting import Shading

WHITE = 2**14
"""The value of white. Twice as much is kept, for views whose gain is below 1."""

BAND_ROWS = 96

_OVERLAP = 6
_DIMMEST_SHADING = 0.05
_CODES = {
    "r": cv2.COLOR_BayerRGGB2RGB,
    "gr": cv2.COLOR_BayerGRBG2RGB,
    "gb": cv2.COLOR_BayerGBRG2RGB,
    "b": cv2.COLOR_BayerBGGR2RGB,
}
_DISTANCES = np.hypot(*np.ogrid[-2:3, -2:3])
_NEIGHBOURS = ((_DISTANCES > 0) & (_DISTANCES <= 2)).astype(np.uint8)
_SAME_COLOUR = (_DISTANCES == 2).astype(np.float32)
_HOT_RATIO, _HOT_MARGIN = 1.5, 0.01 * WHITE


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
        mosaic = _without_hot_pixels(self._levelled(rows)).astype(np.uint16)
        rgb = _with_smooth_colour(cv2.cvtColor(mosaic, _CODES[self.sensor.tile[0][0]]))
        return rgb[top - rows.start :][:BAND_ROWS]

    def _levelled(self, rows: slice) -> np.ndarray:
        # Dividing first matters: interpolating across a lenslet's dark rim would make colours up.
        pixels = self.mosaic[rows]
        scales = self.gains * WHITE / (self.sensor.white - self.sensor.black)
        levelled = pixels * spread(scales, pixels.shape)
        levelled /= np.maximum(self.shading(rows), _DIMMEST_SHADING)
        return np.minimum(levelled, 2 * WHITE - 1, out=levelled)


def _with_smooth_colour(rgb: np.ndarray) -> np.ndarray:
    """Blur the hue and keep the brightness, or the Bayer tile would beat against the lenslets."""
    blurred = cv2.GaussianBlur(rgb, (5, 5), 0)
    sharp_grey, blurred_grey = (
        cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        for picture in (rgb, blurred)
    )
    return cv2.subtract(cv2.add(blurred, sharp_grey), blurred_grey)


def _without_hot_pixels(mosaic: np.ndarray) -> np.ndarray:
    """Optics never light one pixel alone, so one that outshines all its neighbours is faulty."""
    hot = mosaic > _HOT_RATIO * cv2.dilate(mosaic, _NEIGHBOURS) + _HOT_MARGIN
    np.copyto(mosaic, cv2.filter2D(mosaic, -1, _SAME_COLOUR / 4), where=hot)
    return mosaic
