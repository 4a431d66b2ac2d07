"""What lies under a pixel of the picture."""

import numpy as np

from lfviewer.focus.camera import Camera
from lfviewer.geometry.warping import Offset, displacement
from lfviewer.gui.model.viewport import Size

_CANDIDATES = 128


def disparity_at(
    disparity: np.ndarray,
    pixel: tuple[int, int],
    seen_from: Offset,
    span: tuple[float, float],
    pivot: float = 0.0,
) -> float:
    """The disparity at (x, y) of the view at `seen_from`, given the centre view's map.

    That view may be shifted to hold disparity `pivot` still. The pixel's ray is
    followed from near to far until it meets a surface.
    """
    x, y = pixel
    if not any(seen_from):
        return float(disparity[y, x])
    along = np.linspace(span[1], span[0], _CANDIDATES)
    dy, dx = displacement(along - pivot, seen_from)
    rows = np.rint(y - dy).astype(int).clip(0, disparity.shape[0] - 1)
    cols = np.rint(x - dx).astype(int).clip(0, disparity.shape[1] - 1)
    found = disparity[rows, cols]
    met = abs(found - along) <= max(along[0] - along[1], 0.5 / np.hypot(*seen_from))
    return float(found[met.argmax()] if met.any() else found.min())


def tilt_at(camera: Camera, pixel: tuple[int, int], size: Size) -> float:
    """How much nearer the focus plane is at (x, y) than in the middle of the picture."""
    across, down = (
        2 * (place + 0.5) / length - 1 for place, length in zip(pixel, size, strict=True)
    )
    return camera.tilt[0] * down + camera.tilt[1] * across
