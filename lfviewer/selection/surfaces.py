"""Selecting by the depth map's connected surfaces: from a click, and under a brush."""

from collections.abc import Sequence

import cv2
import numpy as np

from lfviewer.geometry.depth_layers import SAME_SURFACE, sharpened
from lfviewer.geometry.masks import grown
from lfviewer.geometry.planes import dominant_plane

Pixel = tuple[int, int]
"""(x, y)"""

STEP = SAME_SURFACE / 4
"""Neighbours whose parallax over the grid differs by more pixels lie on different surfaces."""

_FLAT = 0.3  # pixels of parallax about a plane
_MOST_PLANES = 4
_MOST_BEYOND = 0.08  # the share of a picture that may lie behind a floor or a wall
_HARDNESS = 0.7


def parallax_map(disparity: np.ndarray, reach: float) -> np.ndarray:
    """Pixels of parallax in the farthest view, with no flying pixels to bridge an edge."""
    return sharpened(disparity * np.float32(2 * reach), 1) / 2


def surface_labels(parallax: np.ndarray, within: np.ndarray) -> np.ndarray:
    """A number for each connected surface `within` a mask. Each pixel outside has its own."""
    from scipy.sparse import coo_array, csgraph  # slow to import, and the brush needs neither

    index, pairs = np.arange(parallax.size).reshape(parallax.shape), []
    for one, other in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        linked = within[one] & within[other] & (np.abs(parallax[one] - parallax[other]) <= STEP)
        pairs.append([index[one][linked], index[other][linked]])
    ends = np.concatenate(pairs, axis=1)
    graph = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), (parallax.size,) * 2)
    return csgraph.connected_components(graph, directed=False)[1].reshape(parallax.shape)


def background_planes(parallax: np.ndarray) -> list[np.ndarray]:
    """The masks of the floors and walls: large planes with hardly anything behind them."""
    left, planes = np.ones(parallax.shape, bool), []
    for _ in range(_MOST_PLANES):
        above = parallax - dominant_plane(parallax, left, _FLAT)
        near_it = np.abs(above) < _FLAT
        if np.mean(above < -3 * _FLAT) < _MOST_BEYOND:
            planes.append(grown(grown(near_it & left, -3), 3))  # without where it cuts objects
        left &= ~near_it
        if left.mean() < _MOST_BEYOND:
            break
    return planes


def surface_at(
    parallax: np.ndarray, planes: Sequence[np.ndarray], pixel: Pixel, within: np.ndarray
) -> np.ndarray:
    """The surface under `pixel`. The background's `planes` touch everything, so they stay apart."""
    for plane in planes:
        if plane[pixel[::-1]]:
            return _flooded(parallax, [pixel], plane & within)
        within = within & ~plane
    return _flooded(parallax, [pixel], within)


class Stroke:
    """A round brush drawn through points. With a `parallax` map it stays on its first surface."""

    def __init__(self, shape: tuple[int, int], radius: float, parallax: np.ndarray | None) -> None:
        self._radius, self._parallax = radius, parallax
        self._weights = np.zeros(shape, np.float32)
        self._last: np.ndarray | None = None
        self._seeds: list[Pixel] = []
        self._span = np.inf, -np.inf

    def extend(self, points: Sequence[Sequence[float]]) -> np.ndarray:
        """The whole stroke's mask, once it has gone on through the points (x, y)."""
        for end in np.array(points, np.float32):
            start, self._last = end if self._last is None else self._last, end
            self._draw(start, end)
            if self._parallax is not None:
                self._follow(self._parallax, start, end)
        if self._parallax is None:
            return self._weights.copy()
        surface = _flooded(self._parallax, self._seeds, self._weights > 0)
        beside = cv2.GaussianBlur((~surface & (self._weights > 0)).astype(np.float32), (3, 3), 0.6)
        return self._weights * (1 - beside) * grown(surface, 1)

    def _draw(self, start: np.ndarray, end: np.ndarray) -> None:
        size, reach = self._weights.shape[::-1], self._radius + 1
        left, top = np.clip(np.minimum(start, end) - reach, 0, size).astype(int)
        right, bottom = np.clip(np.maximum(start, end) + reach + 1, 0, size).astype(int)
        y, x = np.ogrid[top:bottom, left:right]
        (dx, dy), x, y = end - start, x - start[0], y - start[1]
        along = ((x * dx + y * dy) / max(dx * dx + dy * dy, 1e-6)).clip(0, 1)
        distance = np.hypot(x - along * dx, y - along * dy)
        fade = max((1 - _HARDNESS) * self._radius, 1)
        window = self._weights[top:bottom, left:right]
        np.maximum(window, ((self._radius + 0.5 - distance) / fade).clip(0, 1), out=window)

    def _follow(self, parallax: np.ndarray, start: np.ndarray, end: np.ndarray) -> None:
        """A stroke that has crossed something else goes on at the depths that it has met."""
        for x, y in np.rint(np.linspace(start, end, int(np.hypot(*end - start)) + 2)).astype(int):
            if not (0 <= y < parallax.shape[0] and 0 <= x < parallax.shape[1]):
                continue
            here, (far, near) = float(parallax[y, x]), self._span
            if not self._seeds or far - STEP <= here <= near + STEP:
                self._seeds.append((int(x), int(y)))
                self._span = min(far, here), max(near, here)


def _flooded(parallax: np.ndarray, seeds: Sequence[Pixel], within: np.ndarray) -> np.ndarray:
    filled = np.pad(~within, 1).view(np.uint8)
    for x, y in seeds:
        if not filled[y + 1, x + 1]:
            flags = 4 | 2 << 8 | cv2.FLOODFILL_MASK_ONLY
            cv2.floodFill(parallax, filled, (x, y), 0, STEP, STEP, flags)
    return filled[1:-1, 1:-1] == 2
