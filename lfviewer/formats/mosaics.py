"""The tiles of a mosaic, in which whole views lie side by side."""

import math

import cv2
import numpy as np

from lfviewer.formats.thumbnails import reduction, sample_lines
from lfviewer.formats.tracks import Reduced

_MIN_TILE = 16
_MOSAIC_LINES = 128
_MAX_MISMATCH = 0.6
_TILE_PIXELS = 100 * 100
_ALIKE = 0.6
_SEAM_LINES = 64
_SEAM_CONTRAST = 1.5


def find_tiles(picture: np.ndarray) -> tuple[int, int] | None:
    """The grid, from the distance at which the picture repeats. None if it does not."""
    rows, cols = (
        _repeats(sample_lines(p, _MOSAIC_LINES)) for p in (picture.swapaxes(0, 1), picture)
    )
    return (rows, cols) if rows * cols > 1 else None


def confirmed_tiles(picture: np.ndarray) -> tuple[int, int] | None:
    """`find_tiles`, unless the seams give another grid whose tiles show one scene.

    Noise, or a quilt's wide steps from row to row, may hide that the picture repeats.
    """
    repeats = find_tiles(picture) or (1, 1)
    rows, cols = _seams(picture.swapaxes(0, 1), repeats[0]), _seams(picture, repeats[1])
    if cols > 1 and (rows == 1 or len(picture) % rows):
        # Parallax along the rows leaves their means as they are.
        means = sample_lines(picture.swapaxes(0, 1), _MOSAIC_LINES).mean(axis=0, keepdims=True)
        count = _repeats(means, prefer_exact=False)
        rows = count if count > 1 and len(picture) % count == 0 else rows
    if (rows, cols) != repeats:
        tiles = split_mosaic(picture, (rows, cols))[..., :3]
        factor = reduction(tiles.shape[2:], _TILE_PIXELS)
        first, *others = (Reduced(tile, factor) for row in tiles[:2, :2] for tile in row)
        if first.has_shapes and others and all(_are_alike(first, other) for other in others):
            return rows, cols
    return repeats if repeats != (1, 1) else None


def has_seams(picture: np.ndarray, grid: tuple[int, int]) -> bool:
    """Whether the steps between the tiles of `grid` stand out, as they do not in an ESLF."""
    at_seams = nearby = 0.0
    for across, count in ((picture.swapaxes(0, 1), grid[0]), (picture, grid[1])):
        steps = _steps(across)
        seams = np.rint(np.arange(1, count) * len(steps) / count).astype(int)
        at_seams += steps[seams].sum()
        # A whole block away, an ESLF has the same steps again.
        nearby += steps.take([seams - 2 * count, seams + 2 * count], mode="wrap").sum() / 2
    return at_seams > _SEAM_CONTRAST * nearby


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


def join_mosaic(views: np.ndarray) -> np.ndarray:
    rows, cols, height, width, _ = views.shape
    return views.swapaxes(1, 2).reshape(rows * height, cols * width, 3)


def _tile_pixels(length: int, count: int) -> np.ndarray:
    starts = np.rint(np.arange(count) * length / count).astype(int)
    return (starts[:, None] + np.arange(length // count)).ravel()


def _are_alike(tile: Reduced, other: Reduced) -> bool:
    """Whether the middle of one tile is found in the other, no further off than a view's is."""
    height, width = tile.detail.shape
    middle = tile.detail[height // 6 : -(height // 6), width // 6 : -(width // 6)]
    return bool(cv2.matchTemplate(other.detail, middle, cv2.TM_CCOEFF_NORMED).max() > _ALIKE)


def _steps(picture: np.ndarray) -> np.ndarray:
    """The mean step into each pixel column."""
    lines = sample_lines(picture, _SEAM_LINES)
    return abs(np.diff(lines, prepend=lines[:, :1])).mean(axis=0)


def _seams(picture: np.ndarray, repeats: int) -> int:
    """The most tiles across the picture that have a seam between every two, or else `repeats`."""
    steps, width = _steps(picture), picture.shape[1]
    nearby = np.mean([np.roll(steps, shift) for shift in (-3, -2, 2, 3)], axis=0)
    is_seam = steps > _SEAM_CONTRAST * nearby + 1e-3
    counts = [n for n in _tile_counts(width) if width % n == 0]
    seamed = {n: is_seam[width // n :: width // n].mean() for n in counts}
    # Where the repeats have seams of their own, only a subdivision of them can do better.
    unit = repeats if seamed.get(repeats, 0) > 0.5 else 1
    rivals = (n for n in counts if seamed[n] == 1 and n % unit == 0 and repeats % n)
    return max(rivals, default=repeats)


def _tile_counts(width: int) -> range:
    # Pieces that outnumber their own pixels are an ESLF's blocks.
    return range(2, min(math.isqrt(width), width // _MIN_TILE) + 1)


def _repeats(lines: np.ndarray, prefer_exact: bool = True) -> int:
    """How many tiles lie along grey lines of pixels."""
    width = lines.shape[1]
    mismatch = _mismatch_by_lag(lines)
    scores = {}
    for count in _tile_counts(width):
        # Only a picture of tiles resembles itself better a long way off than nearer by.
        tile = round(width / count)
        score = mismatch[tile] / mismatch[tile // 4 : 3 * tile // 4 + 1].min()
        if score < _MAX_MISMATCH:
            scores[count] = score
    exact = [count for count in scores if prefer_exact and width % count == 0]
    return min(exact or scores, key=scores.__getitem__, default=1)


def _mismatch_by_lag(lines: np.ndarray) -> np.ndarray:
    """The mean squared difference between pixels of a line, for each distance between them."""
    width = lines.shape[1]
    lines = lines.astype(np.float64) - lines.mean()
    length = cv2.getOptimalDFTSize(2 * width)
    spectra = np.fft.rfft(lines, length).view(np.float64)
    power = np.einsum("lk,lk->k", spectra, spectra).reshape(-1, 2).sum(axis=1) / len(lines)
    products = np.fft.irfft(power, length)[:width]
    energy = np.square(lines).mean(axis=0)
    overlapping = energy.cumsum()[::-1] + energy[::-1].cumsum()[::-1]
    return np.maximum(overlapping - 2 * products, 0) / np.arange(width, 0, -1) + 1e-9
