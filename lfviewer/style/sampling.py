"""Reading paint at points between pixels."""

import math

import cv2
import numba
import numpy as np

TAPS = 8

_ROW = 1024  # OpenCV resamples pictures, so a list of points is folded into one
_PHASES = 32
_DISTANCES = np.arange(_PHASES + 1)[:, None] / _PHASES - np.arange(1 - TAPS // 2, 1 + TAPS // 2)
_LANCZOS = np.sinc(_DISTANCES) * np.sinc(_DISTANCES / (TAPS // 2))
_LANCZOS /= _LANCZOS.sum(axis=1, keepdims=True)


def sample(picture: np.ndarray, y: np.ndarray, x: np.ndarray, interpolation: int) -> np.ndarray:
    """(points, channels)"""
    grid = (len(y) // _ROW + 1, _ROW)
    y_map, x_map = np.zeros((2, *grid), np.float32)
    y_map.ravel()[: len(y)], x_map.ravel()[: len(x)] = y, x
    found = cv2.remap(picture, x_map, y_map, interpolation, borderMode=cv2.BORDER_REFLECT)
    return found.reshape(math.prod(grid), -1)[: len(y)]


def sample_surfaces(
    colours: np.ndarray,
    layers: np.ndarray,
    disparity: np.ndarray,
    y: np.ndarray,
    x: np.ndarray,
    read: np.ndarray,
) -> np.ndarray:
    """Lanczos resampling in which each tap reads the layer closest to its point's `disparity`.

    So no occluder rings into the surface behind it. The pixels used are marked in `read`.
    """
    found = np.zeros((len(y), 3), np.float32)
    _add_taps(colours, layers, disparity, y, x, _LANCZOS, read, found)
    return found


@numba.njit(cache=True, nogil=True)
def _add_taps(
    colours: np.ndarray,
    layers: np.ndarray,
    disparity: np.ndarray,
    y: np.ndarray,
    x: np.ndarray,
    weights: np.ndarray,
    read: np.ndarray,
    found: np.ndarray,
) -> None:
    count, height, width = layers.shape
    for point in range(len(y)):
        top, left = int(y[point]), int(x[point])
        down, right = int((y[point] - top) * _PHASES + 0.5), int((x[point] - left) * _PHASES + 0.5)
        red = green = blue = 0.0
        for row in range(TAPS):
            i = min(max(top + row + 1 - TAPS // 2, 0), height - 1)
            for col in range(TAPS):
                j = min(max(left + col + 1 - TAPS // 2, 0), width - 1)
                layer, closest = 0, np.inf
                for candidate in range(count):
                    apart = abs(layers[candidate, i, j] - disparity[point])
                    if apart < closest:
                        layer, closest = candidate, apart
                weight = weights[down, row] * weights[right, col]
                red += weight * colours[layer, i, j, 0]
                green += weight * colours[layer, i, j, 1]
                blue += weight * colours[layer, i, j, 2]
                read[layer, i, j] = True
        found[point, 0], found[point, 1], found[point, 2] = red, green, blue
