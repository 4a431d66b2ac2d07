"""Shifting, turning and resizing pictures (height, width, 3) and maps (height, width)."""

import cv2
import numpy as np

_LOBES = 3
_TURNS = {1: cv2.ROTATE_90_CLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_COUNTERCLOCKWISE}


def shifted_window(picture: np.ndarray, corner: np.ndarray, size: np.ndarray) -> np.ndarray:
    """The `size` pixels from a fractional (y, x) `corner` on. Edges repeat beyond the picture.

    A separable Lanczos filter is sharper than a bicubic warp and takes half its time.
    """
    whole = np.floor(corner + 1e-6)
    fraction = corner - whole
    margin = _LOBES if fraction.max() > 1e-6 else 0
    window = _padded_window(picture, whole - margin, size + 2 * margin)
    if not margin:
        return window
    down, across = map(_lanczos, fraction)
    filtered = cv2.sepFilter2D(window, -1, across, down, anchor=(_LOBES - 1, _LOBES - 1))
    return filtered[margin:-margin, margin:-margin]


def turn(picture: np.ndarray, quarters: int) -> np.ndarray:
    return cv2.rotate(picture, _TURNS[quarters]) if quarters else picture


def resize(picture: np.ndarray, scale: float) -> np.ndarray:
    """Both axes take exactly `scale`, whatever the rounding of the size, and so does parallax."""
    if scale == 1:
        return picture
    if picture.ndim == 2:  # a blend of two disparities would belong to no surface
        rows, cols = (_nearest_indices(length, scale) for length in picture.shape)
        return picture.take(rows, axis=0).take(cols, axis=1)
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return cv2.resize(picture, None, fx=scale, fy=scale, interpolation=interpolation)


def _nearest_indices(length: int, scale: float) -> np.ndarray:
    return np.minimum((np.arange(round(length * scale)) + 0.5) / scale, length - 1).astype(int)


def _padded_window(picture: np.ndarray, corner: np.ndarray, size: np.ndarray) -> np.ndarray:
    start, stop = corner.astype(int), (corner + size).astype(int)
    if start.min() >= 0 and (stop <= picture.shape[:2]).all():
        return picture[start[0] : stop[0], start[1] : stop[1]]
    return cv2.warpAffine(
        picture,
        np.array([[1, 0, start[1]], [0, 1, start[0]]], np.float64),
        (int(size[1]), int(size[0])),
        flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )


def _lanczos(fraction: float) -> np.ndarray:
    distances = np.arange(1 - _LOBES, _LOBES + 1) - fraction
    taps = np.sinc(distances) * np.sinc(distances / _LOBES)
    return (taps / taps.sum()).astype(np.float32)
