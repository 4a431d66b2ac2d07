"""A user's corrections of the depth map, within a mask."""

import cv2
import numpy as np

from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.masks import grown, steepness
from lfviewer.geometry.planes import dominant_plane

_OUTLINE_STEP = 0.5
_LEAST_TOLERANCE = 0.01


def corrected(
    depth: DepthMap, mask: np.ndarray, method: str, amount: float, opacity: float = 1.0
) -> DepthMap:
    """See `DepthCorrection`. A feathered mask blends, but an outline leaves no flying pixels."""
    inside, disparity = mask > 0.5, depth.disparity
    if not inside.any():
        return depth
    weights = np.where(steepness(mask) > _OUTLINE_STEP, inside, mask) * np.float32(opacity)
    # The rim may hold the depth of what lies beside the selection.
    core = core if (core := grown(inside, -1)).any() else inside
    wanted: np.ndarray | float
    if method == "plane":
        tolerance = np.ptp(np.percentile(disparity[core], [25, 75])) / 2
        wanted = dominant_plane(disparity, core, max(tolerance, _LEAST_TOLERANCE))
    elif method == "smooth":
        wanted = _smoothed(disparity, core, amount)
    else:
        wanted = amount if method == "set" else disparity + amount
    confidence = depth.confidence + weights * (1 - depth.confidence)
    return DepthMap(disparity + weights * (wanted - disparity), confidence, depth.final)


def _smoothed(disparity: np.ndarray, within: np.ndarray, radius: float) -> np.ndarray:
    """Nothing leaks in from outside. Three box filters cost the same at any radius."""
    weights, size = within.astype(np.float32), (2 * round(radius / 2) + 1,) * 2
    sums = cv2.merge([disparity * weights, weights])
    for _ in range(3):
        sums = cv2.blur(sums, size)
    return np.divide(sums[..., 0], sums[..., 1], out=disparity.copy(), where=sums[..., 1] > 1e-3)
