"""Shifting, turning and resizing pictures (height, width, 3) and maps (height, width)."""

from collections.abc import Sequence

import cv2
import numpy as np

_TURNS = {1: cv2.ROTATE_90_CLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_COUNTERCLOCKWISE}
_RELAXATIONS = 8


def shifted_window(picture: np.ndarray, corner: np.ndarray, size: np.ndarray) -> np.ndarray:
    """The `size` pixels from a fractional (y, x) `corner` on. Edges repeat beyond the picture."""
    whole = np.floor(corner + 1e-6)
    if (corner - whole).max() < 1e-6:
        return _padded_window(picture, whole, size)

    from lfviewer.geometry.lanczos import LOBES, shift_within  # numba would slow the start

    return shift_within(_padded_window(picture, whole - LOBES, size + 2 * LOBES), corner - whole)


def turn(picture: np.ndarray, quarters: int) -> np.ndarray:
    return cv2.rotate(picture, _TURNS[quarters]) if quarters else picture


def resize(picture: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """To (height, width): by area where that shrinks it, and otherwise bicubically."""
    if picture.shape[:2] == shape[:2]:
        return picture
    shrinks = shape[0] * shape[1] < picture.shape[0] * picture.shape[1]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
    return cv2.resize(picture, (shape[1], shape[0]), interpolation=method)


def reduced(picture: np.ndarray, factor: int) -> np.ndarray:
    """A float32 picture made 1, 2 or 4 times smaller by antialiased bicubic, as benchmarks do."""
    if factor == 1:
        return picture
    away = np.abs(np.arange(4 * factor) - (4 * factor - 1) / 2) / factor
    taps = np.where(away < 1, (1.5 * away - 2.5) * away**2 + 1, (1 - away) * (2 - away) ** 2 / 2)
    taps, anchor = taps / taps.sum(), (3 * factor // 2,) * 2
    smooth = cv2.sepFilter2D(picture, -1, taps, taps, anchor=anchor, borderType=cv2.BORDER_REFLECT)
    height, width = (side // factor * factor for side in picture.shape[:2])
    return smooth[:height:factor, :width:factor].copy()


def resize_map(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """To (height, width) by the nearest pixel: a blend of two disparities is on no surface."""
    return cv2.resize(values, (shape[1], shape[0]), interpolation=cv2.INTER_NEAREST_EXACT)


def rescale(picture: np.ndarray, scale: float) -> np.ndarray:
    """Both axes take exactly `scale`, whatever the rounding of the size, and so does parallax."""
    if scale == 1:
        return picture
    if picture.ndim == 2:
        rows, cols = (_nearest_indices(length, scale) for length in picture.shape)
        return picture.take(rows, axis=0).take(cols, axis=1)
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return cv2.resize(picture, None, fx=scale, fy=scale, interpolation=interpolation)


def warp_affine(
    picture: np.ndarray, matrix: np.ndarray, shape: Sequence[int], outside: float | None = None
) -> np.ndarray:
    """`matrix` takes each (y, x, 1) of the result to its place in `picture`.

    Beyond the picture its edges repeat, unless a value for the `outside` is given.
    """
    nearest = picture.ndim == 2 or np.allclose(matrix, matrix.round(), 0, 1e-6)
    return cv2.warpAffine(
        picture,
        matrix[[1, 0]][:, [1, 0, 2]].astype(np.float64),
        (shape[1], shape[0]),
        flags=(cv2.INTER_NEAREST if nearest else cv2.INTER_CUBIC) | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT,
        borderValue=outside or 0,
    )


def interpolate_gaps(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """A float32 picture or map, continued smoothly from its `known` pixels into the rest.

    It is Laplace's equation, solved roughly from coarse to fine, so a plane stays one.
    """
    if known.all() or not known.any():
        return values
    shape, weights = tuple((side + 1) // 2 for side in known.shape), known.astype(np.float32)
    where = known.reshape(known.shape + (1,) * (values.ndim - 2))
    shares = resize(weights, shape)
    sums = resize(values * where, shape)
    coarse = sums / np.maximum(shares, 1e-6).reshape(shares.shape + where.shape[2:])
    coarse = interpolate_gaps(coarse, shares > 0)
    filled = cv2.resize(coarse, known.shape[::-1], interpolation=cv2.INTER_LINEAR)
    mask = known.view(np.uint8)
    for _ in range(_RELAXATIONS):
        filled = cv2.blur(cv2.copyTo(values, mask, filled), (3, 3))
    return cv2.copyTo(values, mask, filled)


def _nearest_indices(length: int, scale: float) -> np.ndarray:
    return np.minimum((np.arange(round(length * scale)) + 0.5) / scale, length - 1).astype(int)


def _padded_window(picture: np.ndarray, corner: np.ndarray, size: np.ndarray) -> np.ndarray:
    start, stop = corner.astype(int), (corner + size).astype(int)
    if start.min() >= 0 and (stop <= picture.shape[:2]).all():
        return picture[start[0] : stop[0], start[1] : stop[1]]
    return warp_affine(picture, np.column_stack([np.eye(2), start]), size.astype(int).tolist())
