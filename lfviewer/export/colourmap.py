"""The colours of disparity, in the window and in exported maps: dark is far, bright is near."""

from functools import cache

import cv2
import numpy as np

from lfviewer.geometry.depth_map import disparity_span


@cache
def colour_table() -> np.ndarray:
    """(256, 3) uint8 RGB from far to near. Its lightness rises evenly, so it reads in grey too."""
    bgr = cv2.applyColorMap(np.arange(256, dtype=np.uint8)[None], cv2.COLORMAP_MAGMA)
    return cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)[0]


def nearness(disparity: np.ndarray, span: tuple[float, float] | None = None) -> np.ndarray:
    """0 at the far end of `span` and 1 at its near end. It is the map's own by default."""
    far, near = span or disparity_span(disparity)
    return ((disparity - far) / max(near - far, 1e-6)).clip(0, 1)


def colourise(disparity: np.ndarray, span: tuple[float, float] | None = None) -> np.ndarray:
    """(height, width, 3) uint8 RGB."""
    return colour_table()[np.rint(255 * nearness(disparity, span)).astype(np.uint8)]
