"""From the sensor's colours to sRGB."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from lfviewer.formats.lytro.raw_picture import RawPicture, per_colour
from lfviewer.pixels import linear_to_srgb

_ILLUM_MATRIX, _F01_MATRIX = "image.color.ccm", "image.color.ccmRgbToSrgbArray"


@dataclass(frozen=True, eq=False)
class Colour:
    """`gains` balance and expose the 2×2 Bayer tile, and `matrix` gives linear sRGB."""

    gains: np.ndarray
    matrix: np.ndarray

    @classmethod
    def of(cls, picture: RawPicture) -> "Colour":
        metadata = picture.metadata
        gains = per_colour(picture.sensor.tile, metadata, "image.color.whiteBalanceGain", 0.1, 10)
        key = _ILLUM_MATRIX if metadata.parts(_ILLUM_MATRIX) else _F01_MATRIX
        matrix = [metadata.number(f"{key}.{index}", -10, 10) for index in range(9)]
        # Above ISO 640 an Illum's analogue gain stops rising, and this bias records the rest.
        exposure = 2 ** -metadata.number("image.limitExposureBias", -8, 8, default=0)
        # With no gain below 1, a pixel that is full in every colour comes out neutral.
        gains *= max(exposure, 1) / gains.min()
        return cls(gains, np.reshape(matrix, (3, 3)) * min(exposure, 1))

    def to_srgb(self, balanced: np.ndarray) -> np.ndarray:
        """uint16 linear RGB, clipped at white, as float32 sRGB in 0..1."""
        return _srgb_curve().take(cv2.transform(balanced, self.matrix))


@cache
def _srgb_curve() -> np.ndarray:
    return linear_to_srgb(np.linspace(0, 1, 2**16)).astype(np.float32)
