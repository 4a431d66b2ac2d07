"""Disparity as other views see it, and what each view can see."""

import numba
import numpy as np

from lfviewer.geometry.warping import Offset, positions

# Neighbours that drift further apart than this, in pixels, lie on different surfaces.
_TEAR = 1.0


def project_disparity(disparity: np.ndarray, offset: Offset) -> np.ndarray:
    """The reference view's surfaces as the view at `offset` sees them; NaN where it sees more."""
    y, x = positions(disparity, offset)
    return _nearest_surface(disparity.astype(np.float32, copy=False), y, x, _TEAR)


def view_disparity(disparity: np.ndarray, offset: Offset) -> np.ndarray:
    """The whole disparity map of the view at `offset`, with the background continued into gaps."""
    projected = project_disparity(disparity, offset)
    longest = max(abs(offset[0]), abs(offset[1]))
    if longest:
        _fill_gaps(projected, offset[0] / longest, offset[1] / longest, float(disparity.min()))
    return projected


def visibility(disparity: np.ndarray, offset: Offset) -> np.ndarray:
    """Mask of the reference pixels that the view at `offset` sees: in frame and not covered."""
    height, width = disparity.shape
    y, x = (np.rint(place).astype(np.intp) for place in positions(disparity, offset))
    in_frame = (y >= 0) & (y < height) & (x >= 0) & (x < width)
    front = project_disparity(disparity, offset)[y.clip(0, height - 1), x.clip(0, width - 1)]
    covered = (front - disparity) * np.hypot(*offset) > _TEAR
    return in_frame & ~covered


@numba.njit(cache=True, nogil=True)
def _nearest_surface(
    disparity: np.ndarray, y: np.ndarray, x: np.ndarray, tear: float
) -> np.ndarray:
    height, width = disparity.shape
    nearest = np.full((height, width), np.nan, np.float32)
    for i in range(height):
        for j in range(width):
            # A pixel stretches halfway to each neighbour on its surface, so slopes leave no cracks.
            top, bottom, left, right = y[i, j] - 0.5, y[i, j] + 0.5, x[i, j] - 0.5, x[i, j] + 0.5
            for di, dj in ((0, 1), (1, 0), (0, -1), (-1, 0)):
                k, m = i + di, j + dj
                if 0 <= k < height and 0 <= m < width:
                    dy, dx = y[k, m] - y[i, j] - di, x[k, m] - x[i, j] - dj
                    if abs(dy) <= tear and abs(dx) <= tear:
                        top = min(top, y[i, j] - 0.5 + dy / 2)
                        bottom = max(bottom, y[i, j] + 0.5 + dy / 2)
                        left = min(left, x[i, j] - 0.5 + dx / 2)
                        right = max(right, x[i, j] + 0.5 + dx / 2)
            for row in range(max(0, int(np.ceil(top))), min(height, int(np.ceil(bottom)))):
                for col in range(max(0, int(np.ceil(left))), min(width, int(np.ceil(right)))):
                    if not nearest[row, col] >= disparity[i, j]:
                        nearest[row, col] = disparity[i, j]
    return nearest


@numba.njit(cache=True, nogil=True)
def _fill_gaps(projected: np.ndarray, step_y: float, step_x: float, fallback: float) -> None:
    """Give each NaN the farther of the two surfaces that bound its gap along the parallax."""
    height, width = projected.shape
    known = projected.copy()
    for i, j in np.argwhere(np.isnan(known)):
        farthest = np.inf
        for sign in (-1.0, 1.0):
            for distance in range(1, max(height, width)):
                row, col = round(i + sign * distance * step_y), round(j + sign * distance * step_x)
                if not (0 <= row < height and 0 <= col < width):
                    break
                if not np.isnan(known[row, col]):
                    farthest = min(farthest, known[row, col])
                    break
        projected[i, j] = farthest if np.isfinite(farthest) else fallback
