"""Shifting a picture by a fraction of a pixel: sharper than a bicubic warp, and faster."""

import numba
import numpy as np

from lfviewer.geometry.warping import LOBES, lanczos_taps


def shift_within(picture: np.ndarray, fraction: np.ndarray) -> np.ndarray:
    """`picture` read a (y, x) `fraction` further on, less a margin of `LOBES` all round."""
    height, width = (length - 2 * LOBES for length in picture.shape[:2])
    picture = picture[1:, 1:]  # the taps reach one pixel less far back than forward
    shifted = np.empty((height, 3 * width), picture.dtype)
    rows = np.ascontiguousarray(picture).reshape(len(picture), -1)
    down, across = (tuple(lanczos_taps(part).astype(np.float32)) for part in fraction)
    _filter(rows, down, across, np.float32(np.iinfo(picture.dtype).max), shifted)
    return shifted.reshape(height, width, 3)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _filter(
    rows: np.ndarray,
    down: tuple[np.float32, ...],
    across: tuple[np.float32, ...],
    white: np.float32,
    shifted: np.ndarray,
) -> None:
    line = np.empty(rows.shape[1], np.float32)
    for y in range(shifted.shape[0]):
        for x in range(len(line)):
            total = np.float32(0)
            for tap in range(2 * LOBES):
                total += down[tap] * np.float32(rows[y + tap, x])
            line[x] = total
        for x in range(shifted.shape[1]):
            total = np.float32(0.5)
            for tap in range(2 * LOBES):
                total += across[tap] * line[x + 3 * tap]
            shifted[y, x] = np.int32(min(max(total, np.float32(0)), white))
