"""Sharpening: an unsharp mask on luma, with its overshoot limited so that edges get no halo.

It acts on the camera's picture. Sharpened views would lose it again to refocusing, and would
mislead whatever fuses them.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from lfviewer.errors import check_range
from lfviewer.pixels import to_float, to_integer

LIMITS = {"amount": (0.0, 1.5), "radius": (0.5, 3.0), "masking": (0.0, 1.0)}

_GAIN = 3.0  # of the detail, at an amount of 1
# Levels, in fractions of white.
_OVERSHOOT = 0.02
_FAINTEST_DETAIL, _FAINTEST_MASKED = 0.002, 0.04


@dataclass(frozen=True)
class Sharpening:
    amount: float = 0.0
    """0 is off."""
    radius: float = 0.8
    """The size of the detail that gains: a Gaussian's σ, in pixels of a view."""
    masking: float = 0.0
    """Towards 1, ever stronger texture and noise are left alone, and only edges gain."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            check_range(f"sharpening {name}", value, *LIMITS[name])


def sharpen(picture: np.ndarray, settings: Sharpening, magnification: float = 1.0) -> np.ndarray:
    """`picture` in its own type. It has `magnification` pixels across each pixel of a view."""
    if not settings.amount:
        return picture
    colours, sigma = to_float(picture), settings.radius * magnification
    luma = cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)
    detail = luma - _blurred(luma, sigma)

    # A Wiener gain, so that what is smooth or out of focus does not turn grainy.
    faintest = _FAINTEST_DETAIL + _FAINTEST_MASKED * settings.masking**2
    power = _blurred(detail * detail, sigma)
    detail *= power
    power += faintest**2
    change = cv2.divide(detail, power, detail, _GAIN * settings.amount)

    # A halo is a level beyond those of both sides of an edge. A little of it keeps texture crisp.
    around = np.ones((2 * math.ceil(sigma) + 1,) * 2, np.uint8)
    within = cv2.max(change, cv2.erode(luma, around) - luma, power)
    cv2.min(within, cv2.dilate(luma, around) - luma, within)
    change -= within
    cv2.divide(change, abs(change) + _OVERSHOOT, change, _OVERSHOOT)
    change += within

    result = cv2.cvtColor(change, cv2.COLOR_GRAY2RGB)
    result += colours
    np.clip(result, 0, 1, out=result)
    return result if picture.dtype.kind == "f" else to_integer(result, picture.dtype)


def _blurred(values: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(values, (2 * math.ceil(2.5 * sigma) + 1,) * 2, sigma)
