"""The surfaces behind those that the centre view sees, continued from each occluding edge."""

import heapq
from dataclasses import dataclass

import cv2
import numba
import numpy as np

SAME_SURFACE = 1.5
"""Points that drift apart by less than this, in pixels, over the grid lie on one surface."""

FRINGE = 2
"""Pixels beside a strong edge that are painted again, since the occluder's paint bleeds on them."""

_STRONG_EDGE = 4.0
_MOST_LAYERS = 4
_SPARE_PIXELS = 4  # for the taps of the resampling


@dataclass(frozen=True)
class Layers:
    """The scene in the centre view's frame, as (layers, height, width) maps from front to back.

    Where a layer has no surface of its own it repeats the one before, so that each is a whole
    picture, in which a hidden surface runs on from its visible part.
    """

    disparity: np.ndarray
    owners: np.ndarray
    """The layer that each pixel belongs to."""
    new: np.ndarray
    """Mask of the pixels that the centre's painting does not provide."""
    mirrors: np.ndarray
    """(layers, height, width, 2): for a new pixel, (y, x) of its reflection on the visible part."""


def peel(disparity: np.ndarray, reach: float) -> Layers:
    """Split a scene that is seen from up to `reach` view steps away."""
    drift = _sharpened(disparity, reach) * np.float32(reach)
    depths, sources, counts = _grow(drift)
    index = np.arange(counts.max())[:, None, None]
    owners = np.minimum(index, counts - 1)
    depths = np.take_along_axis(depths, owners, 0)
    new = (index == owners) & (index > 0)
    kernel = np.ones((2 * FRINGE + 1,) * 2, np.uint8)
    new[0] = cv2.dilate(drift, kernel) - drift > _STRONG_EDGE
    mirrors = _mirrors(depths, sources, new)
    return Layers(depths / np.float32(reach), owners, new, mirrors)


def _sharpened(disparity: np.ndarray, reach: float) -> np.ndarray:
    """Estimated depth has pixels that hang between two surfaces. Each joins the closer one."""
    for _ in range(2):
        near, far = cv2.dilate(disparity, None), cv2.erode(disparity, None)
        closer = np.where(near - disparity <= disparity - far, near, far)
        disparity = np.where((near - far) * reach > 2 * SAME_SURFACE, closer, disparity)
    return disparity


@numba.njit(cache=True, nogil=True)
def _grow(drift: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Spread the far side of each edge under the near side, as far as any view looks behind it.

    The closest edge arrives first, and a later one passes only behind what is there already.
    Returns each layer's drift, the edge pixel that it came from, and the layers at each pixel.
    """
    height, width = drift.shape
    depths = np.zeros((_MOST_LAYERS, height, width), np.float32)
    sources = np.zeros((_MOST_LAYERS, height, width, 2), np.int32)
    counts = np.ones((height, width), np.int64)
    depths[0] = drift
    fronts = [(0, 0, 0, 0, 0, 0.0) for _ in range(0)]
    for y in range(height):
        for x in range(width):
            jump = drift[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2].max() - drift[y, x]
            if jump > SAME_SURFACE:
                fronts.append((0, y, x, y, x, np.float64(jump) + _SPARE_PIXELS))
    while fronts:
        squared, y, x, from_y, from_x, limit = heapq.heappop(fronts)
        depth = drift[from_y, from_x]
        if squared:
            layer = counts[y, x]
            if layer == _MOST_LAYERS or depths[layer - 1, y, x] - depth <= SAME_SURFACE:
                continue
            depths[layer, y, x] = depth
            sources[layer, y, x] = from_y, from_x
            counts[y, x] += 1
        for i in range(max(y - 1, 0), min(y + 2, height)):
            for j in range(max(x - 1, 0), min(x + 2, width)):
                squared = (i - from_y) ** 2 + (j - from_x) ** 2
                if squared <= limit**2 and depths[counts[i, j] - 1, i, j] - depth > SAME_SURFACE:
                    heapq.heappush(fronts, (squared, i, j, from_y, from_x, limit))
    return depths, sources, counts


def _mirrors(depths: np.ndarray, sources: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Go from each new pixel across its edge to the visible surface, and then as far again."""
    layer, *place = np.nonzero(new)
    origins, edges = np.array(place), sources[layer, *place].T
    smooth = cv2.GaussianBlur(depths[0], (0, 0), FRINGE)
    slopes = np.array([cv2.Sobel(smooth, -1, 1 - axis, axis)[*place] for axis in (1, 0)])
    rays = np.where(layer > 0, edges - origins, -slopes)
    lengths = np.maximum(np.hypot(*rays), 1e-6)
    rays /= lengths
    limits = np.where(layer > 0, lengths, 0) + 2 * FRINGE + 1
    visible = np.where(new[0], np.nan, depths[0])
    first, run = _first_run(visible, depths[new], origins, rays, 2 * limits)

    # Where the visible part is the narrower, the reflection bounces between its ends.
    bounce = (first - 1) % np.maximum(2 * run, 1)
    reflections = np.rint(origins + rays * (first + np.minimum(bounce, 2 * run - 1 - bounce)))
    mirrors = np.zeros_like(sources)
    mirrors[new] = np.where(run > 0, reflections, np.where(layer > 0, edges, origins)).T
    return mirrors


def _first_run(
    visible: np.ndarray,
    depths: np.ndarray,
    origins: np.ndarray,
    rays: np.ndarray,
    limits: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The step at which each ray first meets a visible pixel at its depth, and how many follow."""
    first, run = np.zeros((2, len(depths)), int)
    going = np.arange(len(depths))
    walled = np.pad(visible, 1, constant_values=np.nan)
    for step in range(1, int(limits.max(initial=0)) + 1):
        y, x = np.rint(origins[:, going] + step * rays[:, going]).astype(int) + 1
        met = walled[y.clip(0, walled.shape[0] - 1), x.clip(0, walled.shape[1] - 1)]
        on_surface = np.abs(met - depths[going]) <= 2 * SAME_SURFACE
        first[going[run[going] == 0]] = step
        run[going] += on_surface
        going = going[(on_surface | (run[going] == 0)) & (step < limits[going])]
    return first, run
