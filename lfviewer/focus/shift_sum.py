"""The weighted mean of views shifted to one focus plane, in one pass over their stored rows."""

from functools import partial

import numpy as np

from lfviewer.focus.bands import in_bands
from lfviewer.focus.sampling import bracket, kernel, light_table, pixel_rows
from lfviewer.geometry.warping import displacement
from lfviewer.lightfield import LightField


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
    in_bands(partial(_mean_rows, pixel_rows(lf), table, white, weights, *shifts, mean), height)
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
    # The views of one grid column share their sideways shift, so it is made once, on their sum.
    rows, cols, height, length = views.shape
    column, counted = np.empty(length, np.float32), np.empty(length, np.float32)
    for y in range(top, bottom):
        total = mean[y]
        counted[:] = 0
        for col in range(cols):
            column[:] = 0
            column_weight = np.float32(0)
            for row in range(rows):
                if weights[row, col] > 0:
                    above, below, share, presence = bracket(np.float32(y) + down[row], height)
                    weight = weights[row, col] * presence
                    view = views[row, col]
                    _add_blend(column, view[above], view[below], weight, share, table)
                    column_weight += weight
            if column_weight > 0:
                _add_shifted(total, counted, column, column_weight, across[col])
        for i in range(length):
            total[i] = min(total[i] / (counted[i] * white), np.float32(1))


@kernel
def _add_blend(
    total: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    weight: np.float32,
    share: np.float32,
    table: np.ndarray | None,
) -> None:
    of_first, of_second = weight - weight * share, weight * share
    # Arrays of unknown layout, as cropped views are, would not vectorise.
    first, second = np.ascontiguousarray(first), np.ascontiguousarray(second)
    for i in range(len(total)):
        if table is None:
            total[i] += of_first * np.float32(first[i]) + of_second * np.float32(second[i])
        else:
            total[i] += of_first * table[first[i]] + of_second * table[second[i]]


@kernel
def _add_shifted(
    total: np.ndarray,
    counted: np.ndarray,
    column: np.ndarray,
    weight: np.float32,
    shift: np.float32,
) -> None:
    width = len(total) // 3
    whole = int(np.floor(shift))
    start = min(max(-whole, 0), width)
    stop = max(min(width - 1 - whole, width), start)
    first, second = column[3 * (start + whole) :], column[3 * (start + whole + 1) :]
    inner, inner_count = total[3 * start : 3 * stop], counted[3 * start : 3 * stop]
    _add_blend(inner, first, second, np.float32(1), np.float32(shift - whole), None)
    for i in range(len(inner_count)):
        inner_count[i] += weight
    for margin in (range(start), range(stop, width)):
        for x in margin:
            edge, _, _, presence = bracket(np.float32(x) + shift, width)
            for channel in range(3):
                total[3 * x + channel] += presence * column[3 * edge + channel]
                counted[3 * x + channel] += presence * weight
