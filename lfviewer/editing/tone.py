"""Tone and colour: one look-up table and one colour matrix a picture."""

from functools import lru_cache

import cv2
import numpy as np

from lfviewer.editing.edits import Tone, Zone
from lfviewer.pixels import LUMA, linear_to_srgb, srgb_to_linear, to_integer

_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])  # of linear sRGB
CV_DEPTHS = {np.dtype(np.uint8): cv2.CV_8U, np.dtype(np.uint16): cv2.CV_16U}


def apply_tone(picture: np.ndarray, tone: Tone) -> np.ndarray:
    """`picture` is uint8 or uint16, and is returned as it is by a neutral tone."""
    if tone.exposure or tone.temperature or tone.tint or tone.contrast:
        picture = cv2.LUT(picture, _curves(tone, picture.dtype))
    if tone.saturation:
        colour = 1 + tone.saturation
        picture = cv2.transform(picture, colour * np.eye(3) + (1 - colour) * LUMA)
    return picture


def apply_zone(picture: np.ndarray, zone: Zone, disparity: np.ndarray) -> np.ndarray:
    """`disparity` belongs to this very picture, in the source's units."""
    middle, reach = (zone.near + zone.far) / 2, (zone.near - zone.far) / 2
    softness = max(zone.softness, 1e-4)
    weight = np.abs(disparity - np.float32(middle))
    weight *= -1 / softness
    weight += 1 + reach / softness
    # An outline's pixels mix both surfaces, so a hard mask would look jagged.
    weight = cv2.GaussianBlur(weight.clip(0, 1, out=weight), (3, 3), 0.6)
    change = cv2.subtract(apply_tone(picture, zone.tone), picture, dtype=cv2.CV_32F)
    cv2.multiply(change, cv2.cvtColor(weight, cv2.COLOR_GRAY2RGB), dst=change)
    return cv2.add(picture, change, dtype=CV_DEPTHS[picture.dtype])


@lru_cache(maxsize=16)
def _curves(tone: Tone, dtype: np.dtype) -> np.ndarray:
    stops = np.array([tone.temperature, -tone.tint, -tone.temperature], float)
    gains = 2**tone.exposure * 2**stops / (_LUMINANCE @ 2**stops)
    light = _linear_levels(np.iinfo(dtype).max) * gains.astype(np.float32)[:, None]
    levels = linear_to_srgb(light).clip(0, 1)
    if tone.contrast:
        # An S-curve through black, middle grey and white: it never clips.
        slope = 2**tone.contrast
        rising = levels**slope
        levels = rising / (rising + (1 - levels) ** slope)
    return np.ascontiguousarray(to_integer(levels, dtype).T)[:, None]


@lru_cache
def _linear_levels(white: int) -> np.ndarray:
    return srgb_to_linear(np.linspace(0, 1, white + 1, dtype=np.float32))
