"""Moving pictures between views.

An offset is the (Δrow, Δcol) from a reference view, usually the centre, to another view.
"""

from collections.abc import Sequence
from typing import TypeVar

import cv2
import numpy as np

Offset = tuple[float, float]
Step = tuple[int, int]
"""An offset in whole views."""
Disparity = TypeVar("Disparity", float, np.ndarray)

LOBES = 3


def displacement(disparity: Disparity, offset: Offset) -> tuple[Disparity, Disparity]:
    """(dy, dx) from a point's place in the reference view to its place in the view at `offset`."""
    return -disparity * offset[0], -disparity * offset[1]


def positions(
    disparity: np.ndarray, offset: Offset, places: Sequence[np.ndarray] = ()
) -> tuple[np.ndarray, np.ndarray]:
    """float32 maps (y, x) of where each pixel of `disparity` lies in the view at `offset`.

    `places` are their (y, x) in the reference view, if the map is not on its pixel grid.
    """
    y, x = places or np.indices(disparity.shape, np.float32, sparse=True)
    dy, dx = displacement(disparity.astype(np.float32, copy=False), offset)
    dy += y
    dx += x
    return dy, dx


def shift_view(
    view: np.ndarray, offset: Offset, disparity: float, interpolation: int = cv2.INTER_LINEAR
) -> np.ndarray:
    """Shift the view at `offset` so that points at `disparity` line up with the reference view."""
    dy, dx = displacement(disparity, offset)
    return cv2.warpAffine(
        view,
        np.array([[1, 0, dx], [0, 1, dy]], np.float64),
        (view.shape[1], view.shape[0]),
        flags=interpolation | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )


def warp_view(
    view: np.ndarray, offset: Offset, disparity: np.ndarray, interpolation: int = cv2.INTER_LINEAR
) -> np.ndarray:
    """Resample the view at `offset` onto the reference view, whose `disparity` map is given."""
    return sample(view, *positions(disparity, offset), interpolation)


def sample(
    picture: np.ndarray,
    y: np.ndarray,
    x: np.ndarray,
    interpolation: int = cv2.INTER_CUBIC,
    border: int = cv2.BORDER_REPLICATE,
) -> np.ndarray:
    """`picture` read at the places in two float32 maps."""
    return cv2.remap(picture, x, y, interpolation, borderMode=border)


def lanczos_taps(fraction: float, lobes: int = LOBES) -> np.ndarray:
    """Weights of the pixels from 1 − lobes to lobes that read a picture `fraction` further on."""
    distances = np.arange(1 - lobes, lobes + 1) - fraction
    taps = np.sinc(distances) * np.sinc(distances / lobes)
    return taps / taps.sum()
