"""Epipolar pictures of all views at once, in which flicker shows as noise."""

import numpy as np

from lfviewer.errors import InputError
from lfviewer.geometry.orders import snake
from lfviewer.lightfield import LightField


def snake_epi(lf: LightField, *, y: int | None = None, x: int | None = None) -> np.ndarray:
    """Pixel row `y` of every valid view, stacked in snake order: (views, width, 3).

    Or pixel column `x`, with the snake running down the grid's columns: (height, views, 3).
    """
    if y is not None and x is None:
        return np.stack([lf.views[view][y] for view in snake(lf)])
    if x is not None and y is None:
        return np.stack([lf.views[view][:, x] for view in reversed(snake(lf, back=True))], axis=1)
    raise InputError("an EPI needs either a pixel row y or a pixel column x")
