"""From the sensor's counts to a mosaic of the light: balanced, devignetted and repaired."""

from dataclasses import dataclass

import cv2
import numpy as np

from lfviewer.formats.lytro.colour import Colour
from lfviewer.formats.lytro.raw_picture import Sensor, spread
from lfviewer.formats.lytro.vignetting import Vignetting

BAND_ROWS = 64

_OVERLAP = 6
# Shares of the sensor's range. Between them a pixel counts as ever more clipped, so no edge shows.
_NEARLY_FULL, _FULL = 0.78, 0.95
# A pixel that gets this share of the light counts as much as its neighbours' estimate of it.
_DIM = 0.05
_DISTANCES = np.hypot(*np.ogrid[-2:3, -2:3])
_NEIGHBOURS = ((_DISTANCES > 0) & (_DISTANCES <= 2)).astype(np.uint8)
_SAME_COLOUR = (_DISTANCES == 2).astype(np.float32) / 4
_BESIDE = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]], np.float32) / 4
_DIAGONAL = np.array([[1, 0, 1], [0, 0, 0], [1, 0, 1]], np.float32) / 4
_HOT_RATIO, _HOT_MARGIN = 1.5, 0.01


@dataclass(frozen=True, eq=False)
class Leveller:
    """Works in bands of rows, which stay in the processor's cache and can run side by side."""

    mosaic: np.ndarray
    sensor: Sensor
    colour: Colour
    vignetting: Vignetting

    def band(self, top: int) -> np.ndarray:
        """float32 light, 1 being white, for up to `BAND_ROWS` rows from `top`, which is even."""
        rows = slice(max(top - _OVERLAP, 0), min(top + BAND_ROWS + _OVERLAP, len(self.mosaic)))
        counts, full = self.mosaic[rows], self.sensor.white - self.sensor.black
        light = counts * spread(self.colour.gains / full, counts.shape)
        shading = self.vignetting.shading(rows)
        if self.vignetting.calibrated:
            light = _weighted_by_white(light, shading)
        else:
            light /= np.maximum(shading, _DIM)
        if counts.max() > _NEARLY_FULL * full.min():
            filled = counts / spread(full, counts.shape)
            clipped = np.clip((filled - _NEARLY_FULL) / (_FULL - _NEARLY_FULL), 0, 1)
            _raise_clipped(light, clipped, spread(self.sensor.channels == 1, counts.shape))
        # Twice the brightest that shows is kept, for views whose gain is below 1.
        np.minimum(light, 2 * self.colour.ceiling, out=light)
        return _without_hot_pixels(light)[top - rows.start :][:BAND_ROWS]


def _weighted_by_white(light: np.ndarray, white: np.ndarray) -> np.ndarray:
    """`light / white`, but a pixel that is dead or in deep shade leans on its neighbours.

    Dividing enlarges the noise, so each pixel counts by the square of its `white`.
    """
    sums, weights = light * white, white * white
    around, total = (cv2.filter2D(part, -1, _SAME_COLOUR) for part in (sums, weights))
    total += 1e-6
    sums += cv2.divide(around, total, scale=_DIM**2)
    weights += _DIM**2
    return np.divide(sums, weights, out=sums)


def _raise_clipped(light: np.ndarray, clipped: np.ndarray, is_green: np.ndarray) -> None:
    """A full pixel gives only a lower bound, so it takes what the other colours beside it show.

    White balance stretches red and blue past green's limit, which would turn highlights pink.
    """
    others = np.maximum(*(cv2.filter2D(light, -1, kernel) for kernel in (_BESIDE, _DIAGONAL)))
    light += clipped * ~is_green * np.maximum(others - light, 0)
    light += clipped * is_green * np.maximum(cv2.filter2D(light, -1, _BESIDE) - light, 0)


def _without_hot_pixels(light: np.ndarray) -> np.ndarray:
    """Optics never light one pixel alone, so one that outshines all its neighbours is faulty."""
    hot = light > _HOT_RATIO * cv2.dilate(light, _NEIGHBOURS) + _HOT_MARGIN
    if hot.any():
        np.copyto(light, cv2.filter2D(light, -1, _SAME_COLOUR), where=hot)
    return light
