"""Tone and colour: one curve for each channel, then saturation.

Float pictures keep what lies above white, so that a later tone can bring it back.
"""

from collections.abc import Iterable
from functools import lru_cache, reduce

import numpy as np

from lfviewer.editing.edits import NEUTRAL, Tone
from lfviewer.kernels import kernel
from lfviewer.pixels import LUMA, linear_to_srgb, srgb_to_linear

_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])  # of linear sRGB
# Floats are read from a table of so many steps to white, and of so many whites.
_STEPS, _WHITES = 4096, 4


def apply_tone(
    picture: np.ndarray, tone: Tone, ceiling: np.ndarray | None = None, as_float: bool = False
) -> np.ndarray:
    """`picture` in its own type, or `as_float`. A neutral tone may return it as it is.

    Each pixel of a float result clips at its `ceiling`, by default at white.
    """
    is_float = picture.dtype.kind == "f"
    if tone == NEUTRAL and (is_float or not as_float):
        return picture
    steps = _STEPS if is_float else np.iinfo(picture.dtype).max
    curves = _curves(tone, steps, _WHITES if is_float else 1)
    result = np.empty(picture.shape, np.float32 if as_float else picture.dtype)
    white = np.float32(0 if result.dtype.kind == "f" else steps)
    colour = np.float32(1 + tone.saturation)
    _tone(np.ascontiguousarray(picture), curves, colour, ceiling, white, result)
    return result


def highlight_ceiling(tones: Iterable[tuple[Tone, np.ndarray]]) -> np.ndarray | None:
    """The level that `tones`, each under its map of weights, bring down to white, if any do."""
    factors = [(float(_gains(tone).min()) ** (-1 / 2.4), weights) for tone, weights in tones]
    lifts = [1 + (factor - 1) * weights for factor, weights in factors if factor > 1]
    # Above its toe the sRGB curve is a power, so a gain in light is a gain about its offset.
    return 1.055 * reduce(np.multiply, lifts) - 0.055 if lifts else None


@lru_cache(maxsize=16)
def _gains(tone: Tone) -> np.ndarray:
    """What the red, green and blue light are multiplied by."""
    stops = np.array([tone.temperature, -tone.tint, -tone.temperature], float)
    return (2**tone.exposure * 2**stops / (_LUMINANCE @ 2**stops)).astype(np.float32)


@lru_cache(maxsize=16)
def _curves(tone: Tone, steps: int, whites: int) -> np.ndarray:
    levels = linear_to_srgb(_linear_levels(steps, whites) * _gains(tone)[:, None])
    if tone.contrast:
        # An S-curve through black, middle grey and white: it never clips.
        slope, below = 2**tone.contrast, levels.clip(0, 1)
        rising = below**slope
        levels += rising / (rising + (1 - below) ** slope) - below
    return levels


@lru_cache
def _linear_levels(steps: int, whites: int) -> np.ndarray:
    return srgb_to_linear(np.linspace(0, whites, steps * whites + 1, dtype=np.float32))


@kernel
def _read(curve: np.ndarray, value: np.float32 | np.integer, top: np.float32) -> np.float32:
    if isinstance(value, np.float32):
        # Past the table's end the curve is a straight line, as sRGB's is under a gain.
        place = max(value, np.float32(0)) * np.float32(_STEPS)
        below = np.uint32(min(place, np.float32(len(curve) - 2)))
        low, high = curve[below], curve[below + np.uint32(1)]
        level = low + (place - np.float32(below)) * (high - low)
    else:
        level = curve[value]
    return _clipped(level, top)


@kernel
def _clipped(level: np.float32, top: np.float32) -> np.float32:
    return min(max(level, np.float32(0)), top)


@kernel
def _tone(
    picture: np.ndarray,
    curves: np.ndarray,
    colour: np.float32,
    ceiling: np.ndarray | None,
    white: np.float32,
    result: np.ndarray,
) -> None:
    reds, greens, blues = curves[0], curves[1], curves[2]
    grey = (np.float32(1) - colour) * LUMA
    line = np.empty(picture.shape[1:], np.float32)
    for y in range(len(picture)):
        for x in range(len(line)):
            top = np.float32(1) if ceiling is None else ceiling[y, x]
            red = _read(reds, picture[y, x, 0], top)
            green = _read(greens, picture[y, x, 1], top)
            blue = _read(blues, picture[y, x, 2], top)
            luma = grey[0] * red + grey[1] * green + grey[2] * blue
            line[x, 0] = _clipped(colour * red + luma, top)
            line[x, 1] = _clipped(colour * green + luma, top)
            line[x, 2] = _clipped(colour * blue + luma, top)
        levels, row = line.reshape(-1), result[y].reshape(-1)
        for x in range(len(row) if white else 0):
            row[x] = np.int32(levels[x] * white + np.float32(0.5))
        for x in range(0 if white else len(row)):
            row[x] = levels[x]
