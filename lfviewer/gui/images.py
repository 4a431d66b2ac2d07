"""Arrays as Qt images."""

import cv2
import numpy as np
from PySide6.QtGui import QImage

from lfviewer.pixels import to_integer


def to_qimage(pixels: np.ndarray) -> QImage:
    """RGB pixels of any depth, in the layout that Qt paints fastest. Safe on any thread."""
    height, width = pixels.shape[:2]
    image = QImage(width, height, QImage.Format.Format_RGB32)
    memory = np.frombuffer(image.bits(), np.uint8).reshape(height, width, 4)
    cv2.cvtColor(to_integer(pixels), cv2.COLOR_RGB2BGRA, dst=memory)
    return image


def shrink(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    """A small 8-bit copy. Skipping pixels first keeps the cost to that of the copy."""
    step = max(1, min(pixels.shape[1] // width, pixels.shape[0] // height) // 2)
    if step > 1:
        size = pixels.shape[1] // step, pixels.shape[0] // step
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST_EXACT)
    return to_integer(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA))
