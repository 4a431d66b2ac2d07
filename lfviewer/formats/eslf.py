"""Interleaved pictures: each block of pixels holds one pixel of every view."""

import numpy as np

from lfviewer.formats.miniatures import sample_lines

FORMAT = "ESLF picture"

LYTRO_PITCHES = (14, 15)
"""Lytro's tools may end a picture with part of a block."""

JPEG_RHYTHM = 4
"""The blocks of a JPEG echo in every pitch that is a multiple of this."""

_MAX_PITCH = 33
_MIN_BLOCKS = 12
_LINES = 384
_MIN_CONTRAST = 0.4  # logarithm of the ratio between the largest and the smallest squared step
_JPEG_CONTRAST = 1.0  # the blocks of a picture that once was a JPEG give less
_MIN_SIGNIFICANCE = 12


def has_illum_size(shape: tuple[int, int]) -> bool:
    """Whether a picture is as large as Lytro's tools or LFToolbox make an Illum ESLF."""
    height, width = shape
    return (5250 <= height <= 5264 and 7560 <= width <= 7574) or shape == (15 * 434, 15 * 625)


def find_pitch(picture: np.ndarray) -> tuple[int, int] | None:
    """The grid, from the rhythm of the steps between pixels. None for an ordinary picture."""
    rows, cols = _period(picture.swapaxes(0, 1)), _period(picture)
    return (rows, cols) if rows and cols else None


def split_eslf(picture: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    """(rows, cols, height, width, channels) view of the whole blocks of `picture`."""
    (rows, cols), height, width = grid, picture.shape[0] // grid[0], picture.shape[1] // grid[1]
    whole = picture[: height * rows, : width * cols]
    return whole.reshape(height, rows, width, cols, -1).transpose(1, 3, 0, 2, 4)


def join_eslf(views: np.ndarray) -> np.ndarray:
    rows, cols, height, width, _ = views.shape
    return views.transpose(2, 0, 3, 1, 4).reshape(height * rows, width * cols, 3)


def _period(picture: np.ndarray) -> int | None:
    """The shortest period across the picture that explains nearly as much as any."""
    width = picture.shape[1]
    steps = np.log(np.square(np.diff(sample_lines(picture, _LINES))).mean(axis=0) + 1e-7)
    explained = {}
    for pitch in range(2, min(_MAX_PITCH, width // _MIN_BLOCKS) + 1):
        if width % pitch and pitch not in LYTRO_PITCHES:
            continue
        blocks = steps[: len(steps) // pitch * pitch].reshape(-1, pitch)
        blocks = blocks - blocks.mean(axis=1, keepdims=True)
        rhythm = blocks.mean(axis=0)
        by_chance = blocks.var(axis=0).mean() / len(blocks)
        least = _MIN_CONTRAST if pitch % JPEG_RHYTHM else _JPEG_CONTRAST
        if np.ptp(rhythm) > least and rhythm.var() > _MIN_SIGNIFICANCE * by_chance:
            explained[pitch] = rhythm.var() - by_chance
    most = max(explained.values(), default=0)
    return next((pitch for pitch, share in explained.items() if share > 0.75 * most), None)
