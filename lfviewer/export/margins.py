"""Cutting off the margin that a moving viewpoint uncovers and no view has seen."""

import numpy as np

from lfviewer.focus.renderer import scene_range
from lfviewer.geometry.warping import Offset
from lfviewer.lightfield import LightField


def covered_window(lf: LightField, focus: float, viewpoints: list[Offset]) -> tuple[slice, slice]:
    """The part of the picture, at least half each way, that the views fill from every viewpoint."""
    far, near = scene_range(lf)
    # The nearest view runs out by the focus at each step, and the centre view by the defocus.
    per_step = np.clip(focus - far if focus > 0 else near - focus, 0, abs(focus))
    height, width = lf.view_shape
    margins = np.minimum(per_step * np.abs(viewpoints).max(axis=0), (height // 4, width // 4))
    top, left = np.rint(margins).astype(int).tolist()
    return slice(top, height - top), slice(left, width - left)
