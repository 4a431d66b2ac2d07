"""How a picture's 8-bit levels are spread, and which of its pixels are clipped."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum

import cv2
import numpy as np

_MOST_PIXELS = 2**19
_SLACK = 1  # refocusing leaves a clipped area a level short here and there


class Clipping(Enum):
    """Each with the colour that marks it."""

    SHADOWS = (64, 132, 255)
    HIGHLIGHTS = (255, 64, 56)

    def mask(self, pixels: np.ndarray) -> np.ndarray:
        """Shadows clip in all channels, since a vivid colour lacks one. Highlights clip in any."""
        if self is Clipping.SHADOWS:
            return cv2.inRange(pixels, (0,) * 3, (_SLACK,) * 3) > 0
        return cv2.inRange(pixels, (0,) * 3, (254 - _SLACK,) * 3) == 0


@dataclass(frozen=True, eq=False)
class Levels:
    counts: np.ndarray
    """(3, 256), for red, green and blue."""
    clipped: dict[Clipping, float]
    """Shares of the pixels."""

    @classmethod
    def of(cls, pixels: np.ndarray) -> "Levels":
        """A large picture is sampled, so that this keeps pace with a slider."""
        step = math.ceil(math.sqrt(pixels.size / 3 / _MOST_PIXELS))
        pixels = np.ascontiguousarray(pixels[::step, ::step])
        counts = [cv2.calcHist([pixels], [n], None, [256], [0, 256]).ravel() for n in range(3)]
        shares = {end: np.count_nonzero(end.mask(pixels)) / (pixels.size / 3) for end in Clipping}
        return cls(np.array(counts), {end: float(share) for end, share in shares.items()})


def with_clipping(
    pixels: np.ndarray, ends: Collection[Clipping], unmarked: np.ndarray | None = None
) -> np.ndarray:
    """`pixels` with the clipped ones coloured. Those with other marks are judged `unmarked`."""
    marked = pixels.copy() if ends else pixels
    for end in ends:
        marked[end.mask(pixels if unmarked is None else unmarked)] = end.value
    return marked
