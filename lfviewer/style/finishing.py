"""The controls that combine a painted view with the photograph."""

import numpy as np

from lfviewer.pixels import to_float, to_grey, to_integer
from lfviewer.style.options import StyleOptions

# Paint fades out over this much disparity beyond the depth range.
_DEPTH_FADE = 0.05


def finish_view(
    original: np.ndarray, painted: np.ndarray, disparity: np.ndarray | None, options: StyleOptions
) -> np.ndarray:
    """The view as the result holds it. `disparity` is the view's own, if it is known yet."""
    cover: float | np.ndarray = min(options.strength, 1)
    if options.depth_range and disparity is not None:
        far, near = options.depth_range
        beyond = np.maximum(far - disparity, disparity - near)
        cover = cover * (1 - beyond / _DEPTH_FADE).clip(0, 1)[..., None]
    elif cover == 1 and not options.keep_colours:
        return to_integer(painted, original.dtype)
    photograph = to_float(original)
    change = to_float(painted) - photograph
    if options.keep_colours:
        change = to_grey(change)[..., None]
    return to_integer(photograph + cover * change, original.dtype)


def recover_paint(original: np.ndarray, finished: np.ndarray, options: StyleOptions) -> np.ndarray:
    """Paint from which `finish_view` makes `finished` again."""
    photograph = to_float(original)
    cover = min(max(options.strength, 1e-3), 1)
    return (photograph + (to_float(finished) - photograph) / cover).clip(0, 1)
