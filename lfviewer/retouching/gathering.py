"""The colours of scene points, from the nearest views that see them."""

import numba
import numpy as np

from lfviewer.kernels import kernel

COVERED = np.iinfo(np.int16).max
"""In a view's map of what it sees: the object that is being removed."""

_BLENDED = 4
_STRICTNESS = np.float32(1 / 0.25**2)  # colours this far apart do not agree at all
_BATCH = 2048


@kernel
def gather(
    views: np.ndarray,
    seen: np.ndarray,
    unit: float,
    indices: np.ndarray,
    numbers: np.ndarray,
    shifts: np.ndarray,
    gains: np.ndarray,
    rows: np.ndarray,
    cols: np.ndarray,
    disparity: np.ndarray,
    colours: np.ndarray,
) -> np.ndarray:
    """A robust mean of the first donors that see each point. Returns how many of them agree.

    Each donor has its `indices` in the grid, its `numbers` in `seen` (disparities in `unit`s), its
    `shifts` for a unit of disparity, and its `gains`.
    """
    _, height, width = seen.shape
    distances, agreeing = np.hypot(shifts[:, 0], shifts[:, 1]), np.zeros(len(rows), np.float32)
    counts = np.empty(_BATCH, np.int32)
    samples = np.empty((_BATCH, _BLENDED, 4), np.float32)
    waiting = np.empty(_BATCH, np.int32)
    for start in range(0, len(rows), _BATCH):
        # Donor by donor, so that one view stays in the processor's cache.
        left = size = min(_BATCH, len(rows) - start)
        counts[:], waiting[:] = 0, np.arange(_BATCH)
        for donor in range(len(numbers)):
            view, sees = views[indices[donor, 0], indices[donor, 1]], seen[numbers[donor]]
            down, right = shifts[donor]
            of_red, of_green, of_blue = gains[donor]
            slack, weight = 1 / (distances[donor] + 1e-6), 1 / (1 + distances[donor] ** 2)
            kept = 0
            for turn in range(left):
                at = waiting[turn]
                own = disparity[start + at]
                y, x = rows[start + at] + own * down, cols[start + at] + own * right
                if 0 <= y <= height - 1 and 0 <= x <= width - 1:
                    there = sees[np.uint64(y + 0.5), np.uint64(x + 0.5)]
                    if there != COVERED and abs(there * unit - own) <= slack:
                        red, green, blue = _bicubic(view, y, x)
                        n = counts[at]
                        samples[at, n, 0], samples[at, n, 1] = red * of_red, green * of_green
                        samples[at, n, 2], samples[at, n, 3] = blue * of_blue, weight
                        counts[at] = n + 1
                waiting[kept] = at
                kept += counts[at] < _BLENDED
            left = kept
        for at in range(size):
            total = most = red = green = blue = np.float32(1e-12)
            for one in range(counts[at]):
                support = np.float32(0)
                for other in range(counts[at]):
                    apart = np.float32(0)
                    for channel in range(3):
                        apart += (samples[at, one, channel] - samples[at, other, channel]) ** 2
                    support += max(np.float32(1) - apart * _STRICTNESS, np.float32(0))
                share = samples[at, one, 3] * support**4
                total, most, red = (
                    total + share,
                    max(most, support),
                    red + share * samples[at, one, 0],
                )
                green, blue = (
                    green + share * samples[at, one, 1],
                    blue + share * samples[at, one, 2],
                )
            colours[start + at, 0], colours[start + at, 1] = red / total, green / total
            colours[start + at, 2], agreeing[start + at] = blue / total, most * (counts[at] > 0)
    return agreeing


@numba.njit(inline="always", fastmath=True)
def _bicubic(picture: np.ndarray, y: float, x: float) -> tuple[np.float32, np.float32, np.float32]:
    height, width, _ = picture.shape
    top, left = int(y), int(x)
    down, across = _taps(np.float32(y - top)), _taps(np.float32(x - left))
    red = green = blue = np.float32(0)
    for i in range(4):
        row = np.uint64(min(max(top + i - 1, 0), height - 1))
        for j in range(4):
            col, weight = np.uint64(min(max(left + j - 1, 0), width - 1)), down[i] * across[j]
            red += weight * picture[row, col, 0]
            green += weight * picture[row, col, 1]
            blue += weight * picture[row, col, 2]
    return red, green, blue


@kernel
def _taps(t: np.float32) -> tuple[np.float32, np.float32, np.float32, np.float32]:
    """Keys' cubic with a = −0.75, as OpenCV has it."""
    a, s = np.float32(-0.75), np.float32(1) - t
    first, last = a * t * s * s, a * s * t * t
    second = ((a + np.float32(2)) * t - (a + np.float32(3))) * t * t + np.float32(1)
    return first, second, np.float32(1) - first - second - last, last
