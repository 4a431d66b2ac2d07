"""The weighted mean of views shifted to one focus plane, in one pass over their stored rows.

The views of one grid column share their sideways shift, so it is made once, on their sum.
Indices are unsigned, since numba's check for negative ones would stop the loops vectorising.
"""

from functools import cache, partial
from typing import Any

import numpy as np

from lfviewer.geometry.warping import displacement
from lfviewer.kernels import kernel, parallel_rows
from lfviewer.lightfield import LightField
from lfviewer.pixels import srgb_to_linear, to_float

# Lines added in one pass. Fewer would spend the time on reading and writing the sum.
FUSED = 6
# Away from the top and bottom, this many rows are read as one line, which streams faster.
_BLOCK = 8

# A ray that misses its view counts only where no other ray is left, so borders never darken.
MISS_WEIGHT = np.float32(1e-7)


def shifted_mean(lf: LightField, weights: np.ndarray, focus: float, linear: bool) -> np.ndarray:
    """float32 (height, width, 3), bilinear, in linear light if `linear`."""
    height, width = lf.view_shape
    down = np.array([displacement(focus, lf.offset((row, 0)))[0] for row in range(lf.grid[0])])
    across = np.array([displacement(focus, lf.offset((0, col)))[1] for col in range(lf.grid[1])])
    table = light_table(lf.views.dtype, linear=True) if linear else None
    white = np.float32(1 if linear else np.iinfo(lf.views.dtype).max)
    mean = np.zeros((height, 3 * width), np.float32)
    shifts = down.astype(np.float32), across.astype(np.float32)
    weights = weights.astype(np.float32)
    parallel_rows(partial(_mean_rows, pixel_rows(lf), table, white, weights, *shifts, mean), height)
    return mean.reshape(height, width, 3)


@kernel
def _mean_rows(
    views: np.ndarray,
    table: np.ndarray | None,
    white: np.float32,
    weights: np.ndarray,
    down: np.ndarray,
    across: np.ndarray,
    mean: np.ndarray,
    top: int,
    bottom: int,
) -> None:
    rows, cols, height, length = views.shape
    stored = views.reshape(-1)
    sums = np.zeros(_BLOCK * length, np.float32)
    counted = np.empty((_BLOCK, length // 3), np.float32)
    starts, shares = np.zeros(2 * rows + FUSED, np.uint64), np.zeros(2 * rows + FUSED, np.float32)
    margin, y = max(abs(down[0]), abs(down[-1])) + 1, top
    while y < bottom:
        lines = min(_BLOCK, bottom - y) if margin <= y <= height - _BLOCK - margin else 1
        counted[:] = 0
        for col in range(cols):
            count, weight = _list_lines(starts, shares, views.shape, weights, down, y, col)
            if count:
                sum_lines(sums[: lines * length], stored, starts, shares, count, table)
                for line in range(lines):
                    column = sums[line * length :]
                    _add_shifted(mean[y + line], counted[line], column, weight, across[col])
        for line in range(lines):
            _divide(mean[y + line], counted[line], white)
        y += lines


@kernel
def _list_lines(
    starts: np.ndarray,
    shares: np.ndarray,
    shape: tuple[int, int, int, int],
    weights: np.ndarray,
    down: np.ndarray,
    y: int,
    col: int,
) -> tuple[int, np.float32]:
    """Note where one grid column's lines for row `y` start. Returns their number and weight."""
    rows, cols, height, length = shape
    count, total = 0, np.float32(0)
    for row in range(rows):
        if weights[row, col] > 0:
            above, below, share, presence = bracket(np.float32(y) + down[row], height)
            weight, first = weights[row, col] * presence, (row * cols + col) * height
            starts[count], shares[count] = (first + above) * length, weight - weight * share
            starts[count + 1], shares[count + 1] = (first + below) * length, weight * share
            count, total = count + 2, total + weight
    starts[count:], shares[count:] = starts[0], 0
    return count, total


@kernel
def _divide(total: np.ndarray, counted: np.ndarray, white: np.float32) -> None:
    for x in range(len(counted)):
        scale = np.float32(1) / (counted[x] * white)
        for channel in range(3):
            total[3 * x + channel] *= scale


@kernel
def sum_lines(
    total: np.ndarray,
    stored: np.ndarray,
    starts: np.ndarray,
    shares: np.ndarray,
    count: int,
    table: np.ndarray | None,
) -> None:
    """Set `total` to the weighted sum of the lines at `starts`, which are padded to `FUSED`."""
    for first in range(0, count, FUSED):
        kept = np.float32(first > 0)
        at, share = _fused_tuple(starts[first:]), _fused_tuple(shares[first:])
        for i in range(np.uint64(len(total))):
            value = kept * total[i]
            for tap in range(FUSED):
                pixel = stored[at[tap] + i]
                value += share[tap] * (np.float32(pixel) if table is None else table[pixel])
            total[i] = value


@kernel
def _fused_tuple(values: np.ndarray) -> tuple[Any, ...]:
    """The first `FUSED` values. A tuple stays in registers, where an array would be read again."""
    return values[0], values[1], values[2], values[3], values[4], values[5]


@kernel
def _add_shifted(
    total: np.ndarray,
    counted: np.ndarray,
    column: np.ndarray,
    weight: np.float32,
    shift: np.float32,
) -> None:
    width, whole = len(counted), int(np.floor(shift))
    start = min(max(-whole, 0), width)
    stop = max(min(width - 1 - whole, width), start)
    share = np.float32(shift - whole)
    for i in range(np.uint64(3 * start), np.uint64(3 * stop)):
        left, right = column[i + np.uint64(3 * whole)], column[i + np.uint64(3 * whole + 3)]
        total[i] += left + share * (right - left)
    for x in range(np.uint64(start), np.uint64(stop)):
        counted[x] += weight
    for margin in (range(start), range(stop, width)):
        for x in margin:
            edge, _, _, presence = bracket(np.float32(x) + shift, width)
            counted[x] += presence * weight
            for channel in range(3):
                total[3 * x + channel] += presence * column[3 * edge + channel]


def pixel_rows(lf: LightField) -> np.ndarray:
    """Contiguous views as (rows, cols, height, 3·width), which loops read as flat rows."""
    return lf.views.reshape(*lf.views.shape[:3], -1)


@cache
def light_table(dtype: np.dtype, linear: bool) -> np.ndarray:
    """The float32 value in 0..1 of every stored one, in sRGB or in linear light."""
    encoded = to_float(np.arange(np.iinfo(dtype).max + 1, dtype=dtype))
    return srgb_to_linear(encoded) if linear else encoded


@kernel
def bracket(place: np.float32, size: int) -> tuple[np.uint32, np.uint32, np.float32, np.float32]:
    """The pixels on each side of `place`, the second's share, and how far in frame it lies."""
    last = np.float32(size - 1)
    inside = min(max(place, np.float32(0)), last)
    before = np.floor(inside)
    after = min(before + np.float32(1), last)
    presence = max(np.float32(1) - abs(place - inside), MISS_WEIGHT)
    return np.uint32(before), np.uint32(after), inside - before, presence
