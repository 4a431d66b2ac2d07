"""Disparity as other views see it, and what each view can see."""

import numba
import numpy as np

from lfviewer.geometry.warping import Offset, displacement, positions

# Neighbours that drift further apart than this, in pixels, lie on different surfaces.
_TEAR = 1.0


def project_disparity(
    disparity: np.ndarray, offset: Offset, wanted: np.ndarray | None = None
) -> np.ndarray:
    """The reference view's surfaces as the view at `offset` sees them; NaN where it sees more.

    A mask of the `wanted` pixels spares the rest.
    """
    down, right = displacement(1.0, offset)
    return _nearest_surface(disparity.astype(np.float32, copy=False), down, right, wanted)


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
    disparity: np.ndarray, down: float, right: float, wanted: np.ndarray | None
) -> np.ndarray:
    height, width = disparity.shape
    nearest = np.full((height, width), np.nan, np.float32)
    tear = _TEAR / max(abs(down), abs(right), 1e-9)
    for i in range(height):
        for j in range(width):
            if wanted is not None and not wanted[i, j]:
                continue
            # A pixel stretches halfway to each neighbour on its surface, so slopes leave no cracks.
            own = low = high = disparity[i, j]
            for k, m in ((i, j + 1), (i + 1, j), (i, j - 1), (i - 1, j)):
                if 0 <= k < height and 0 <= m < width and abs(disparity[k, m] - own) <= tear:
                    low, high = min(low, disparity[k, m]), max(high, disparity[k, m])
            low, high = (own + low) / 2, (own + high) / 2
            top, bottom = _covered(i, low * down, high * down, height)
            first, last = _covered(j, low * right, high * right, width)
            for row in range(top, bottom):
                for col in range(first, last):
                    if not nearest[row, col] >= own:
                        nearest[row, col] = own
    return nearest


@numba.njit(cache=True, nogil=True)
def _covered(place: int, one: float, other: float, length: int) -> tuple[int, int]:
    """The range of pixels under one at `place`, which is drawn out between two shifts."""
    start, stop = place - 0.5 + min(one, other), place + 0.5 + max(one, other)
    return max(0, int(np.ceil(start))), min(length, int(np.ceil(stop)))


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
