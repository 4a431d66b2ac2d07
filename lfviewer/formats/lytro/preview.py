"""A small picture of a raw file, without decoding its light field."""

from pathlib import Path

import cv2
import numpy as np

from lfviewer.formats.files import Entry
from lfviewer.formats.lytro.colour import Colour
from lfviewer.formats.lytro.picture import read_picture
from lfviewer.pixels import to_integer

_SIDE = 256
# The dark rims of the lenslets take this much of the light that their centres get.
_MEAN_SHADING = 0.7


def thumbnail(path: str | Entry) -> np.ndarray:
    """uint8 RGB, 256 pixels on its longer side."""
    picture = read_picture(Path(path) if isinstance(path, str) else path)
    sensor, colour = picture.sensor, Colour.of(picture)
    mosaic = sensor.unpack(picture.pixels.read())
    size = [round(side * _SIDE / max(sensor.shape)) for side in sensor.shape[::-1]]
    scales = colour.gains / (sensor.white - sensor.black) / _MEAN_SHADING
    planes = {
        name: scales[y, x] * _shrink(mosaic[y::2, x::2], size)
        for y, names in enumerate(sensor.tile)
        for x, name in enumerate(names)
    }
    balanced = to_integer(np.dstack([planes["r"], planes["gr"], planes["b"]]), np.uint16)
    return to_integer(np.rot90(colour.to_srgb(balanced), picture.quarter_turns).copy())


def _shrink(plane: np.ndarray, size: list[int]) -> np.ndarray:
    # Averaging boxes alone would beat against the lenslets.
    return cv2.resize(cv2.pyrDown(cv2.pyrDown(plane)), size, interpolation=cv2.INTER_AREA)
