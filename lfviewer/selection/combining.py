"""Adding, subtracting and intersecting masks."""

from enum import Enum

import cv2
import numpy as np

_SEAM = np.ones((3, 3), np.uint8)


class Combine(Enum):
    ADD = "Add"
    SUBTRACT = "Subtract"
    INTERSECT = "Intersect"

    def __call__(self, mask: np.ndarray, region: np.ndarray) -> np.ndarray:
        """Two outlines of one edge never quite agree, so the sliver between them is left out."""
        if self is Combine.ADD:
            return _union(mask, region)
        return 1 - _union(1 - mask, region if self is Combine.SUBTRACT else 1 - region)


def _union(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    union = np.maximum(one, other)
    closed, *apart = (cv2.morphologyEx(m, cv2.MORPH_CLOSE, _SEAM) for m in (union, one, other))
    return np.where(closed > np.maximum(*apart), closed, union)
