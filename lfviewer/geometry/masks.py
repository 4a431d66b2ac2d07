"""Masks: float32 maps in 0..1 of the centre view, which follow their surfaces into any other."""

import math

import cv2
import numba
import numpy as np

from lfviewer.geometry.depth_layers import SAME_SURFACE
from lfviewer.geometry.tiles import Window
from lfviewer.geometry.visibility import project_disparity
from lfviewer.geometry.warping import Offset, displacement

_OUTLINE_STEP = 0.1  # of a mask, within three pixels
_OUTLINE_WIDTH = 2
_DIRECTIONS = np.array([(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1) if y or x])


class SurfaceMask:
    """`reach` is the distance to the farthest view, in steps."""

    def __init__(self, weights: np.ndarray, disparity: np.ndarray, reach: float) -> None:
        # What touches the frame runs on beyond it, and outer views see it there.
        fastest = max(float(np.abs(disparity).max()), 1e-3)
        margin = min(math.ceil(fastest * reach), min(weights.shape) // 4)
        self._frame = tuple(slice(margin, margin + side) for side in weights.shape)
        weights, disparity = (np.pad(one, margin, "edge") for one in (weights, disparity))
        self._weights, steps = weights, steepness(weights)
        self._disparity = _fitted(disparity, weights > 0.5, steps > _OUTLINE_STEP, reach)
        pixels = cv2.distanceTransform((steps == 0).view(np.uint8), cv2.DIST_C, 3)
        self._distance = (pixels - 4) / np.float32(fastest)

    def seen_from(self, offset: Offset) -> np.ndarray:
        """What the centre cannot see has the mask of the surface that it continues."""
        if not any(offset):
            return self._weights[self._frame]
        # Most of a mask is uniform for further than any parallax, and costs nothing.
        steps, seen = max(map(abs, offset)), self._weights.copy()
        projected = project_disparity(self._disparity, offset, self._distance <= 2 * steps)
        _carry(self._weights, projected, *displacement(1.0, offset), self._distance <= steps, seen)
        return seen[self._frame]


def _fitted(
    disparity: np.ndarray, inside: np.ndarray, outline: np.ndarray, reach: float
) -> np.ndarray:
    """A mask's outline belongs to the nearer of its two surfaces, wherever the map has the edge."""
    step = SAME_SURFACE / reach
    sides = inside, ~inside
    own = np.where(inside, *(nearest_of(disparity, side, 1) for side in sides))
    other = np.where(inside, *(nearest_of(disparity, side, _OUTLINE_WIDTH) for side in sides[::-1]))
    # Here the map has the edge short of the outline, and a strip of the occluder on the background.
    disparity = np.where((own - disparity > step) & (abs(other - disparity) < step), own, disparity)
    # The outline's outer pixels go along, so that a disocclusion has the background on both sides.
    for _ in range(_OUTLINE_WIDTH):
        near = cv2.dilate(disparity, None)
        is_behind = outline & (near - disparity > step)
        disparity, outline = np.where(is_behind, near, disparity), outline & ~is_behind
    return disparity


def steepness(values: np.ndarray) -> np.ndarray:
    """The range of a map within each 3×3 square."""
    return cv2.morphologyEx(values, cv2.MORPH_GRADIENT, None)


def grown(mask: np.ndarray, radius: int) -> np.ndarray:
    """A boolean mask dilated by a disc, or eroded if `radius` is negative."""
    y, x = np.ogrid[-abs(radius) : abs(radius) + 1, -abs(radius) : abs(radius) + 1]
    disc = (y * y + x * x <= abs(radius) * (abs(radius) + 1)).view(np.uint8)
    return (cv2.dilate if radius > 0 else cv2.erode)(mask.view(np.uint8), disc).view(bool)


def nearest_of(disparity: np.ndarray, mask: np.ndarray, radius: int) -> np.ndarray:
    """The largest disparity of `mask` within `radius`, or one far beyond any scene."""
    return cv2.dilate(np.where(mask, disparity, np.float32(-1e6)), None, iterations=radius)


def inner_distance(mask: np.ndarray) -> np.ndarray:
    """How far each pixel of a boolean mask lies from the nearest one outside it."""
    distance = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3)
    return np.minimum(distance, max(mask.shape))


def bounds(mask: np.ndarray, margin: int = 0) -> Window:
    """The window around a boolean mask."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    rows = slice(max(top - margin, 0), min(top + height + margin, mask.shape[0]))
    return rows, slice(max(left - margin, 0), min(left + width + margin, mask.shape[1]))


@numba.njit(cache=True, nogil=True)
def _carry(
    weights: np.ndarray,
    projected: np.ndarray,
    down: float,
    right: float,
    wanted: np.ndarray,
    seen: np.ndarray,
) -> None:
    """Look up each `wanted` pixel in the centre. A gap takes the nearest pixels around it."""
    height, width = weights.shape
    back = 1 / np.hypot(down, right)
    for i in range(height):
        for j in range(width):
            if not wanted[i, j]:
                continue
            disparity = projected[i, j]
            if not np.isnan(disparity):
                seen[i, j] = _bilinear(weights, i - disparity * down, j - disparity * right)
                continue
            total, mean, distance, limit = 0.0, 0.0, 0, max(height, width)
            while distance < limit:
                distance += 1
                for way in range(len(_DIRECTIONS)):
                    dy, dx = distance * _DIRECTIONS[way, 0], distance * _DIRECTIONS[way, 1]
                    row, col = i + dy, j + dx
                    if 0 <= row < height and 0 <= col < width and not np.isnan(projected[row, col]):
                        # From either side of the gap, a pixel against the parallax is background.
                        shift, share = projected[row, col] + back, 1 / (dy * dy + dx * dx) ** 4
                        mean += share * _bilinear(weights, row - shift * down, col - shift * right)
                        total, limit = total + share, distance
            if total:
                seen[i, j] = mean / total


@numba.njit(inline="always")
def _bilinear(values: np.ndarray, y: float, x: float) -> float:
    height, width = values.shape
    y, x = min(max(y, 0), height - 1), min(max(x, 0), width - 1)
    top, left = int(y), int(x)
    bottom, last = min(top + 1, height - 1), min(left + 1, width - 1)
    upper = values[top, left] + (x - left) * (values[top, last] - values[top, left])
    lower = values[bottom, left] + (x - left) * (values[bottom, last] - values[bottom, left])
    return upper + (y - top) * (lower - upper)
