"""Whole views tiled side by side: plain mosaics, and the quilts of Looking Glass displays."""

import re

import cv2
import numpy as np

from lfviewer.pixels import to_grey

FORMAT = "mosaic"
QUILT_NAME = re.compile(r"_qs([1-9]\d{0,2})x([1-9]\d{0,2})", re.IGNORECASE)

_MAX_TILES = 101
_MIN_TILE = 16
_LINES = 256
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
    lines = to_grey(picture[np.random.default_rng(0).permutation(len(picture))[:_LINES], :, :3])

    def mismatch(tiles: float) -> float:
        lag = round(width / tiles)
        return cv2.norm(lines[:, lag:], lines[:, :-lag], cv2.NORM_L1) / (width - lag)

    # A smooth picture resembles itself more at any shorter distance; tiles only at their own.
    scores = {}
    for count in range(2, min(_MAX_TILES, width // _MIN_TILE) + 1):
        repeated = mismatch(count)
        if repeated < _MAX_MISMATCH * min(mismatch(2 * count), mismatch(count / 1.5)):
            scores[count] = repeated
    exact = {count: score for count, score in scores.items() if width % count == 0} or scores
    best = min(exact, key=exact.__getitem__, default=1)
    # Every second tile repeats too, and without parallax just as well.
    return max((count for count in exact if count % best == 0), default=1)
