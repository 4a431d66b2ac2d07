"""The plain bilinear mean over the round aperture, against which both engines are scored."""

import cv2
import numpy as np

from lfviewer.focus.aperture import full_aperture
from lfviewer.geometry.warping import shift_view
from lfviewer.lightfield import LightField, ViewIndex
from lfviewer.pixels import to_float


def reference_refocus(
    lf: LightField, focus: float, views: list[ViewIndex] | None = None
) -> np.ndarray:
    """The float32 mean of `views`, by default the full aperture's, shifted to `focus`."""
    views = views or [(row, col) for row, col in np.argwhere(full_aperture(lf)).tolist()]
    total = np.zeros(lf.views.shape[2:], np.float32)
    for view in views:
        cv2.accumulate(shift_view(to_float(lf.views[view]), lf.offset(view), focus), total)
    return total / len(views)
