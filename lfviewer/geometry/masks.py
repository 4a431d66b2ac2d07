"""Masks: float32 maps in 0..1 of the centre view, which follow their surfaces into any other."""

import math

import cv2
import numba
import numpy as np

from lfviewer.geometry.tiles import Window
from lfviewer.geometry.visibility import project_disparity
from lfviewer.geometry.warping import Offset, displacement

_OUTLINE_STEP = 0.1  # of a mask, within three pixels
_OUTLINE_WIDTH = 2
_MIXED = 0.33  # from a half: the outline goes on past such a pixel
_LEAST_STEP = 1.0  # pixels of parallax in the farthest view
_DIRECTIONS = np.array([(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1) if y or x])


class SurfaceMask:
    """`reach` is the distance to the farthest view, in steps."""

    def __init__(self, weights: np.ndarray, disparity: np.ndarray, reach: float) -> None:
        # What touches the frame runs on beyond it, and outer views see it there.
        fastest = max(float(np.abs(disparity).max()), 1e-3)
        margin = min(math.ceil(fastest * reach), min(weights.shape) // 4)
        self._frame = tuple(slice(margin, margin + side) for side in weights.shape)
        weights, disparity = (np.pad(one, margin, "edge") for one in (weights, disparity))
        self._step = _LEAST_STEP / reach
        self._weights, steps = weights, steepness(weights)
        self._disparity = _fitted(disparity, weights, steps > _OUTLINE_STEP, self._step)
        pixels = cv2.distanceTransform((steps == 0).view(np.uint8), cv2.DIST_C, 3)
        self._distance = (pixels - 4) / np.float32(fastest)

    def seen_from(self, offset: Offset) -> np.ndarray:
        """What the centre cannot see has the mask of the surface that it continues."""
        if not any(offset):
            return self._weights[self._frame]
        # Most of a mask is uniform for further than any parallax, and costs nothing.
        steps, seen = max(map(abs, offset)), self._weights.copy()
        projected = project_disparity(self._disparity, offset, self._distance <= 2 * steps)
        _carry(
            self._weights,
            self._disparity,
            self._step,
            projected,
            *displacement(1.0, offset),
            self._distance <= steps,
            seen,
        )
        return seen[self._frame]


def _fitted(
    disparity: np.ndarray, weights: np.ndarray, outline: np.ndarray, step: float
) -> np.ndarray:
    """A mask's outline belongs to the nearer of its two surfaces, wherever the map has the edge."""
    # Its outer pixels go along, so that a disocclusion has the background on both sides.
    for _ in range(_OUTLINE_WIDTH):
        near = cv2.dilate(disparity, None)
        is_behind = outline & (near - disparity > step)
        disparity = np.where(is_behind, near, disparity)
        outline = outline & ~is_behind & grown(is_behind & (abs(weights - 0.5) < _MIXED), 1)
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
    centre: np.ndarray,
    step: float,
    projected: np.ndarray,
    down: float,
    right: float,
    wanted: np.ndarray,
    seen: np.ndarray,
) -> None:
    """Look up each `wanted` pixel in the centre, whose map is given. A gap takes the nearest."""
    height, width = weights.shape
    back = 1 / np.hypot(down, right)
    for i in range(height):
        for j in range(width):
            if not wanted[i, j]:
                continue
            disparity = projected[i, j]
            if not np.isnan(disparity):
                y, x = i - disparity * down, j - disparity * right
                seen[i, j] = _bilinear(weights, centre, y, x, disparity, step)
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
                        y, x = row - shift * down, col - shift * right
                        mean += share * _bilinear(weights, centre, y, x, -np.inf, step)
                        total, limit = total + share, distance
            if total:
                seen[i, j] = mean / total


@numba.njit(inline="always")
def _bilinear(
    values: np.ndarray, disparity: np.ndarray, y: float, x: float, surface: float, step: float
) -> float:
    """Without taps that are a `step` in front of `surface`, or of the farthest if all are."""
    height, width = values.shape
    y, x = min(max(y, 0), height - 1), min(max(x, 0), width - 1)
    top, left = int(y), int(x)
    rows, cols = (top, top + (y > top)), (left, left + (x > left))
    farthest = np.inf
    for row in rows:
        farthest = min(farthest, disparity[row, cols[0]], disparity[row, cols[1]])
    total = mean = 0.0
    for row, down in ((rows[0], 1 - (y - top)), (rows[1], y - top)):
        for col, across in ((cols[0], 1 - (x - left)), (cols[1], x - left)):
            if disparity[row, col] <= max(surface, farthest) + step:
                total, mean = total + down * across, mean + down * across * values[row, col]
    return mean / total
