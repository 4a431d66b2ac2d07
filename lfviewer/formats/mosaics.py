"""Whole views tiled side by side: plain mosaics, and the quilts of Looking Glass displays."""

import math
import re

import numpy as np

from lfviewer.formats.miniatures import sample_lines

FORMAT = "mosaic"
QUILT_NAME = re.compile(r"_qs([1-9]\d{0,2})x([1-9]\d{0,2})", re.IGNORECASE)

_MIN_TILE = 16
_LINES = 128
_MAX_MISMATCH = 0.6


def find_tiles(picture: np.ndarray) -> tuple[int, int] | None:
    """The grid, from the distance at which the picture repeats. None if it does not."""
    grid = _repeats(picture.swapaxes(0, 1)), _repeats(picture)
    return grid if grid != (1, 1) else None


def split_mosaic(picture: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    """(rows, cols, height, width, channels) of the tiles."""
    (rows, cols), (full_height, full_width) = grid, picture.shape[:2]
    height, width = full_height // rows, full_width // cols
    # Tiles that are no whole number of pixels start at the nearest one.
    if full_height % rows:
        picture = picture[_tile_pixels(full_height, rows)]
    if full_width % cols:
        picture = picture[:, _tile_pixels(full_width, cols)]
    return picture.reshape(rows, height, cols, width, -1).swapaxes(1, 2)


def split_quilt(picture: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    """One row of views. A quilt starts at its bottom left tile and runs right, then up."""
    tiles = split_mosaic(picture, grid)[::-1]
    return tiles.reshape(1, -1, *tiles.shape[2:])


def join_mosaic(views: np.ndarray) -> np.ndarray:
    rows, cols, height, width, _ = views.shape
    return views.swapaxes(1, 2).reshape(rows * height, cols * width, 3)


def _tile_pixels(length: int, count: int) -> np.ndarray:
    starts = np.rint(np.arange(count) * length / count).astype(int)
    return (starts[:, None] + np.arange(length // count)).ravel()


def _repeats(picture: np.ndarray) -> int:
    """How many tiles lie across the picture."""
    width = picture.shape[1]
    mismatch = _mismatch_by_lag(sample_lines(picture, _LINES))
    scores = {}
    # Pieces that outnumber their own pixels are an ESLF's blocks.
    for count in range(2, min(math.isqrt(width), width // _MIN_TILE) + 1):
        # Only a picture of tiles resembles itself better a long way off than nearer by.
        tile = round(width / count)
        score = mismatch[tile] / mismatch[tile // 4 : 3 * tile // 4 + 1].min()
        if score < _MAX_MISMATCH:
            scores[count] = score
    exact = [count for count in scores if width % count == 0]
    return min(exact or scores, key=scores.__getitem__, default=1)


def _mismatch_by_lag(lines: np.ndarray) -> np.ndarray:
    """The mean squared difference between pixels of a line, for each distance between them."""
    width = lines.shape[1]
    lines = lines.astype(np.float64) - lines.mean()
    power = np.square(abs(np.fft.rfft(lines, 2 * width))).mean(axis=0)
    products = np.fft.irfft(power)[:width]
    energy = np.square(lines).mean(axis=0)
    overlapping = energy.cumsum()[::-1] + energy[::-1].cumsum()[::-1]
    return np.maximum(overlapping - 2 * products, 0) / np.arange(width, 0, -1) + 1e-9
