"""Focus peaking: colouring the edges that are sharp."""

import cv2
import numpy as np

from lfviewer.pixels import to_float

PEAKING_COLOUR = (1.0, 0.15, 0.4)

# A sharp edge loses much of its gradient when blurred again; a defocused one loses little.
_REBLUR_SIGMA = 1.2
_SHARP_RATIO = 1.45
# The least slope that counts as an edge follows the picture's contrast, but stays above noise.
_SLOPE_PER_CONTRAST = 0.2
_LEAST_SLOPE_RANGE = (0.015, 0.03)


def peaking_mask(image: np.ndarray) -> np.ndarray:
    """(height, width) mask of the sharp edges in an RGB picture."""
    grey = cv2.cvtColor(to_float(image), cv2.COLOR_RGB2GRAY)
    slope = _slope(grey)
    softened = _slope(cv2.GaussianBlur(grey, (0, 0), _REBLUR_SIGMA))
    least = np.clip(_SLOPE_PER_CONTRAST * grey.std(), *_LEAST_SLOPE_RANGE)
    return (slope > least) & (slope > _SHARP_RATIO * softened)


def with_peaking(image: np.ndarray) -> np.ndarray:
    """A float32 copy of `image` with its sharp edges coloured."""
    marked = to_float(image).copy()
    marked[peaking_mask(image)] = PEAKING_COLOUR
    return marked


def _slope(grey: np.ndarray) -> np.ndarray:
    return cv2.magnitude(
        cv2.Sobel(grey, -1, 1, 0, scale=1 / 8), cv2.Sobel(grey, -1, 0, 1, scale=1 / 8)
    )
