"""Highlights and shadows: one gain for a pixel's three channels, so that its hue stays.

The gain depends on that pixel alone. So there are no halos, and a surface changes alike in all
views. It multiplies the odds m / (1 − m) of the brightest channel, which keeps black and white and
clips nothing. Before that, a shoulder brings down what the exposure has lifted above white.
"""

from functools import lru_cache

import numpy as np

from lfviewer.kernels import kernel
from lfviewer.pixels import LUMA

_STEPS = 1024
# Each setting fades out over this much of the scale, from its own end.
_REACH = 0.7
# The log of the slope at black and at white. Twice these, as `Tone.since` may ask, still rise.
_SHADOW_STRENGTH, _HIGHLIGHT_STRENGTH = 1.2, 1.0
_KNEE = 0.5
_BRIGHTEST_RECOVERED = 2.0  # about 2.3 stops above white


@lru_cache(maxsize=16)
def odds_table(highlights: float, shadows: float) -> np.ndarray:
    """What the odds are multiplied by, at even steps of luma."""
    luma = np.linspace(0, 1, _STEPS + 1)
    dark, light = (np.maximum(1 - away / _REACH, 0) ** 2 for away in (luma, 1 - luma))
    logs = _SHADOW_STRENGTH * shadows * dark + _HIGHLIGHT_STRENGTH * highlights * light
    return np.exp(logs).astype(np.float32)


def shoulder_bend(highlights: float, peak: float) -> float:
    """0 is a straight line. Highlights of −1 bend it so far that the level `peak` becomes white."""
    peak = min(max(peak, 1), _BRIGHTEST_RECOVERED)
    return min(max(-highlights, 0), 1) * (1 / (1 - _KNEE) - 1 / (peak - _KNEE))


def through_shoulder(level: float, bend: float) -> float:
    """What becomes of a level above the knee."""
    return _KNEE + (level - _KNEE) / (1 + bend * (level - _KNEE))


def recovered_level(bend: float) -> float:
    """The level that the shoulder brings down to white."""
    return _KNEE + (1 - _KNEE) / (1 - bend * (1 - _KNEE))


@kernel
def relight(planes: np.ndarray, odds: np.ndarray, bend: np.float32) -> None:
    """In place, on the red, green and blue planes of one row."""
    zero, one, knee = np.float32(0), np.float32(1), np.float32(_KNEE)
    reds, greens, blues = planes[0], planes[1], planes[2]
    for x in range(len(reds)):
        r, g, b = reds[x], greens[x], blues[x]
        brightest = max(r, g, b)
        above = max(brightest - knee, zero)
        gain = (knee + above / (one + bend * above)) / (knee + above)
        place = min(max(gain * (LUMA[0] * r + LUMA[1] * g + LUMA[2] * b), zero), one)
        place *= np.float32(_STEPS)
        below = min(np.uint32(place), np.uint32(_STEPS - 1))
        low, high = odds[below], odds[below + np.uint32(1)]
        factor = low + (place - np.float32(below)) * (high - low)
        gain *= factor / (one + (factor - one) * min(gain * brightest, one))
        reds[x], greens[x], blues[x] = gain * r, gain * g, gain * b
