"""Carrying paint from one view to another by optical flow."""

import cv2
import numpy as np

from lfviewer.pixels import to_grey, to_integer

_LEAST_SIDE = 64  # DIS builds a pyramid, and fails on pictures too small for one


def carry(
    paint: np.ndarray, source: np.ndarray, target: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Warp the `paint` of the view `source` onto `target`, with a mask of where that is sound.

    The mask is the forward-backward check of Sundaram et al.: followed there and back, the flow
    returns to its start unless the point is hidden in `source`.
    """
    there, back = _flow(target, source), _flow(source, target)
    height, width = target.shape[:2]
    y, x = np.indices((height, width), np.float32) + there.transpose(2, 0, 1)[::-1]
    back = cv2.remap(back, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    returns = _squared(there + back) <= 0.01 * (_squared(there) + _squared(back)) + 0.5
    in_frame = (y > -0.5) & (y < height - 0.5) & (x > -0.5) & (x < width - 0.5)
    warped = cv2.remap(paint, x, y, cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT)
    return warped, returns & in_frame


def _flow(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """(height, width, 2): the (dx, dy) that takes each pixel of `start` to `end`."""
    height, width = start.shape[:2]
    padding = ((0, max(_LEAST_SIDE - height, 0)), (0, max(_LEAST_SIDE - width, 0)))
    first, second = (np.pad(to_integer(to_grey(view)), padding, "edge") for view in (start, end))
    dis = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    dis.setFinestScale(0)
    return dis.calc(first, second, None)[:height, :width]


def _squared(flow: np.ndarray) -> np.ndarray:
    return flow[..., 0] ** 2 + flow[..., 1] ** 2
