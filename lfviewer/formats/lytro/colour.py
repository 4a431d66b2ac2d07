"""From the sensor's colours to sRGB."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from lfviewer.formats.lytro.raw_picture import RawPicture, per_colour
from lfviewer.pixels import linear_to_srgb

KNEE = 0.6
"""The linear light above which highlights roll off."""

_MAX_CEILING = 3.0
_ILLUM_MATRIX, _F01_MATRIX = "image.color.ccm", "image.color.ccmRgbToSrgbArray"


@dataclass(frozen=True, eq=False)
class Colour:
    """`gains` balance and expose the 2×2 Bayer tile, and `matrix` gives linear sRGB.

    `ceiling` is the balanced light that comes out white.
    """

    gains: np.ndarray
    matrix: np.ndarray
    ceiling: float

    @classmethod
    def of(cls, picture: RawPicture) -> "Colour":
        metadata = picture.metadata
        gains = per_colour(picture.sensor.tile, metadata, "image.color.whiteBalanceGain", 0.1, 10)
        key = _ILLUM_MATRIX if metadata.parts(_ILLUM_MATRIX) else _F01_MATRIX
        matrix = [metadata.number(f"{key}.{index}", -10, 10) for index in range(9)]
        # Above ISO 640 an Illum's analogue gain stops rising, and this bias records the rest.
        exposure = 2 ** -metadata.number("image.limitExposureBias", -8, 8, default=0)
        gains *= exposure / gains.min()
        # Dim outer views see further into the highlights than the centre view, whose last colour
        # fills at the largest gain. All end there, so that they agree.
        return cls(gains, np.reshape(matrix, (3, 3)), float(np.clip(gains.max(), 1, _MAX_CEILING)))

    def to_srgb(self, balanced: np.ndarray) -> np.ndarray:
        """uint16 linear RGB, clipped at the ceiling, as float32 sRGB in 0..1."""
        return self._curve.take(cv2.transform(balanced, self.matrix))

    @cached_property
    def _curve(self) -> np.ndarray:
        light = np.linspace(0, self.ceiling, 2**16)
        return linear_to_srgb(rolled_off(light, self.ceiling)).astype(np.float32)


def rolled_off(light: np.ndarray, ceiling: float) -> np.ndarray:
    """Linear light with a shoulder that leaves `KNEE` at slope 1 and levels out at `ceiling`."""
    left = np.clip((ceiling - light) / (ceiling - KNEE), 0, 1)
    return np.where(light > KNEE, 1 - (1 - KNEE) * left ** ((ceiling - KNEE) / (1 - KNEE)), light)
