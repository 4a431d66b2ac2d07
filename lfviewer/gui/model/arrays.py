"""The whole light field as one picture, drawn only where and as finely as the screen shows it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from lfviewer.focus.peaking import with_peaking
from lfviewer.geometry.resampling import resize
from lfviewer.gui.model.viewport import Size, Viewport
from lfviewer.lightfield import LightField
from lfviewer.pixels import to_integer

_INVALID_GREY = 24
_SMALLEST_LENSLET = 14


@dataclass(frozen=True, eq=False)
class Picture:
    """What the canvas shows: `pixels` cover `region`, or all, of a picture of `size`."""

    pixels: np.ndarray
    size: Size
    region: tuple[int, int, int, int] | None = None
    """(left, top, right, bottom)"""
    cells: tuple[int, int] = (1, 1)
    """The (rows, cols) of views or lenslets in `pixels`."""
    before: np.ndarray | None = None
    """What lies left of the divider."""
    unmarked: np.ndarray | None = None
    """`pixels` without focus peaking, if they have it."""


def view_size(lf: LightField) -> Size:
    return lf.view_shape[1], lf.view_shape[0]


def photograph(
    pixels: np.ndarray, lf: LightField, before: np.ndarray | None, peaking: bool
) -> Picture:
    """The camera's 8-bit picture of `lf`, at any size."""
    if not peaking:
        return Picture(pixels, view_size(lf), before=before)
    return Picture(to_integer(with_peaking(pixels)), view_size(lf), before=before, unmarked=pixels)


def shrink(pixels: np.ndarray, scale: float) -> np.ndarray:
    """An 8-bit copy, never enlarged. Skipping pixels first keeps the cost to that of the copy."""
    if scale >= 1:
        return to_integer(pixels)
    width, height = (max(1, round(length * scale)) for length in pixels.shape[1::-1])
    if scale < 1 / 3:
        pixels = cv2.resize(pixels, (3 * width, 3 * height), interpolation=cv2.INTER_NEAREST)
    return to_integer(resize(pixels, (height, width)))


def mosaic(lf: LightField, scale: float, rows: range, cols: range) -> np.ndarray:
    """Some rows and columns of views, side by side."""
    tiles = np.array([[shrink(lf.views[row, col], scale) for col in cols] for row in rows])
    tiles[~lf.valid[np.ix_(rows, cols)]] = _INVALID_GREY
    return tiles.swapaxes(1, 2).reshape(len(rows) * tiles.shape[2], -1, 3)


def st_array(lf: LightField, viewport: Viewport, pixel_ratio: float) -> Picture:
    """The grid of views."""
    (rows, cols), (width, height) = lf.grid, view_size(lf)
    size = cols * width, rows * height
    left, top, right, bottom = viewport.visible(size)
    across = range(left // width, math.ceil(right / width))
    down = range(top // height, math.ceil(bottom / height))
    region = across.start * width, down.start * height, across.stop * width, down.stop * height
    return Picture(
        mosaic(lf, viewport.place(size).scale * pixel_ratio, down, across),
        size,
        region,
        (len(down), len(across)),
    )


def uv_array(lf: LightField, viewport: Viewport) -> Picture:
    """The lenslets: each pixel as all the views see it. From afar, only every so many of them."""
    size = view_size(lf)
    step = math.ceil(max(*lf.grid, _SMALLEST_LENSLET) / viewport.place(size).scale)
    left, top, right, bottom = viewport.visible(size)
    left, top = left - left % step, top - top % step
    lenslets = to_integer(lf.views[:, :, top:bottom:step, left:right:step].copy())
    lenslets[~lf.valid] = _INVALID_GREY
    rows, _, down, across, _ = lenslets.shape
    pixels = lenslets.transpose(2, 0, 3, 1, 4).reshape(down * rows, -1, 3)
    return Picture(
        pixels, size, (left, top, left + across * step, top + down * step), (down, across)
    )
