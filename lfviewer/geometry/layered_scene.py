"""A layered depth image: each surface is stored once, and any view is rendered from the layers."""

import math
from collections.abc import Sequence
from itertools import product

import cv2
import numba
import numpy as np

from lfviewer.geometry.depth_layers import FRINGE, SAME_SURFACE, split_layers
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.visibility import project_disparity, view_disparity
from lfviewer.geometry.warping import Offset, lanczos_taps, positions, sample, warp_view
from lfviewer.jobs import Job, Progress
from lfviewer.lightfield import LightField, ViewIndex
from lfviewer.pixels import to_float

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_OUTLINE_BLUR = 0.55  # antialiases the depth map's edges
_ALPHA_GAIN = 3  # an occluder's outline is already mixed with the background in its own layer

_LOBES, _PHASES = 4, 32  # those of OpenCV's Lanczos, which resamples the rest of a view
_TAPS = np.array([lanczos_taps(phase / _PHASES, _LOBES) for phase in range(_PHASES + 1)])
_POINTS_IN_A_ROW = 1024


class LayeredScene:
    """The layers' geometry, in the centre view's `frame` plus what outer views see past it.

    Their colours are the caller's: float32 (layers, *shape, 3). Hidden surfaces run on far enough
    for a lens `widening` times as wide as the grid.
    """

    def __init__(self, lf: LightField, depth: DepthMap, widening: float = 1.0) -> None:
        self._view_shape, disparity = lf.view_shape, depth.disparity
        offsets = np.array([lf.offset(view) for view in lf.valid_views()])
        widest = float(np.percentile(np.abs(disparity), 99.9)) * np.abs(offsets).max()
        self.margin = min(math.ceil(widest) + 2, max(lf.view_shape) // 2)
        padded = np.pad(disparity, self.margin, mode="edge")
        self.layers = split_layers(padded, grid_reach(lf), widening)
        self._reach = self.layers.reach
        self.shape: tuple[int, int] = self.layers.disparity.shape[1:]
        self.frame = tuple(slice(self.margin, self.margin + side) for side in lf.view_shape)
        steps = cv2.morphologyEx(self.layers.disparity[0], cv2.MORPH_GRADIENT, None)
        edges = (steps * self._reach > SAME_SURFACE).view(np.uint8)
        # Where the first layer has no edge under the taps, it can be resampled as a plain picture.
        clear = cv2.dilate(edges, None, iterations=_LOBES) == 0
        self._plain = np.where(clear, self.layers.disparity[0], np.inf)
        self.sampled = np.zeros(self.layers.missing.shape, bool)
        """The pixels of the layers that the views rendered so far depend on."""

    def padded(self, picture: np.ndarray) -> np.ndarray:
        """A picture of the centre view, mirrored into the margin."""
        return cv2.copyMakeBorder(picture, *(self.margin,) * 4, cv2.BORDER_REFLECT)

    def mirrored(self, picture: np.ndarray) -> np.ndarray:
        """All layers from a picture of the first. Missing pixels mirror visible ones nearby."""
        colours = np.repeat(picture[None], len(self.layers.missing), axis=0)
        y, x = self.layers.mirrors[self.layers.missing].T
        colours[self.layers.missing] = _sample_points(picture, y, x, cv2.INTER_CUBIC)
        return self.shared(colours)

    def shared(self, colours: np.ndarray) -> np.ndarray:
        """`colours` with each layer repeating the one before where it has no surface of its own."""
        return np.take_along_axis(colours, self.layers.owners[..., None], 0)

    def gather(self, lf: LightField) -> Job[np.ndarray]:
        """The colours of every layer, from the valid views of any light field of this scene."""
        centre = centre_picture(lf, self.layers.disparity[0][self.frame])
        colours = self.mirrored(self.padded(centre))
        colours[0] = self.padded(centre)
        unknown = self.layers.missing.copy()
        unknown[0] = np.pad(np.zeros(lf.view_shape, bool), self.margin, constant_values=True)
        outer_views = _outer_views(lf)
        for done, view in enumerate(outer_views, 1):
            picture, places = to_float(lf.views[view]), np.nonzero(unknown)
            seen, y, x = self._project(lf.offset(view), *places)
            places = tuple(place[seen] for place in places)
            # A lenslet's vignetting darkens and tints the outer views.
            gain = np.add(cv2.mean(centre), 1e-3) / np.add(cv2.mean(picture), 1e-3)
            colours[places] = gain[:3] * _sample_points(
                picture, y[seen], x[seen], cv2.INTER_LANCZOS4
            )
            unknown[places] = False
            yield Progress("Finding hidden surfaces", done / len(outer_views))
        return self.shared(colours)

    def render(self, colours: np.ndarray, offset: Offset) -> np.ndarray:
        """The view at `offset`. Colours are resampled only once."""
        surfaces = self._z_buffer(offset)
        front, near = surfaces[self.frame], cv2.dilate(surfaces, None)[self.frame]
        y, x = self._seen_at(front, offset)
        picture = sample(colours[0], y, x, cv2.INTER_LANCZOS4)
        self.sampled[0] = True
        plain = sample(self._plain, y, x, cv2.INTER_NEAREST)
        layered = np.abs(plain - front) * self._reach > SAME_SURFACE
        picture[layered] = self._resample(colours, front[layered], y[layered], x[layered])

        # An occluder's outline moves by fractions of a pixel, so it is alpha composited.
        edge = (near - front) * self._reach > SAME_SURFACE
        y, x = (place[edge] for place in self._seen_at(near, offset))
        alpha = np.minimum(_ALPHA_GAIN * self._coverage(near[edge], y, x), 1)[:, None]
        picture[edge] += alpha * (self._resample(colours, near[edge], y, x) - picture[edge])
        outline = cv2.dilate(edge.view(np.uint8), _CROSS) > 0
        picture[outline] = cv2.GaussianBlur(picture, (3, 3), _OUTLINE_BLUR)[outline]
        return picture

    def seen_from(self, offset: Offset) -> np.ndarray:
        """The disparity map of the view at `offset`."""
        return self._z_buffer(offset)[self.frame]

    def render_points(
        self, colours: np.ndarray, offset: Offset, disparity: np.ndarray, *places: np.ndarray
    ) -> np.ndarray:
        """(points, 3): the pixels at (y, x) of the view at `offset`, which see `disparity`."""
        return self._resample(colours, disparity, *self._seen_at(disparity, offset, places))

    def _z_buffer(self, offset: Offset) -> np.ndarray:
        *upper, deepest = self.layers.disparity
        front = view_disparity(deepest, offset)
        for layer in upper:
            np.fmax(front, project_disparity(layer, offset), out=front)
        return front

    def _seen_at(
        self, disparity: np.ndarray, offset: Offset, places: Sequence[np.ndarray] = ()
    ) -> tuple[np.ndarray, np.ndarray]:
        """Where in the layers the pixels of the view at `offset` lie."""
        y, x = positions(disparity, (-offset[0], -offset[1]), places)
        height, width = self.shape
        return _reflected(y + self.margin, height), _reflected(x + self.margin, width)

    def _resample(
        self, colours: np.ndarray, disparity: np.ndarray, y: np.ndarray, x: np.ndarray
    ) -> np.ndarray:
        """Lanczos resampling in which each tap reads the layer closest to its point's `disparity`.

        So no occluder rings into the surface behind it.
        """
        found = np.zeros((len(y), 3), np.float32)
        _add_taps(colours, self.layers.disparity, disparity, y, x, _TAPS, self.sampled, found)
        return found

    def _coverage(self, disparity: np.ndarray, y: np.ndarray, x: np.ndarray) -> np.ndarray:
        """How much of a pixel at each point lies on the surface at `disparity`."""
        coverage = np.zeros_like(disparity)
        for row, col in product((np.floor(y), np.floor(y) + 1), (np.floor(x), np.floor(x) + 1)):
            place = np.minimum([row, col], np.subtract(self.shape, 1)[:, None]).astype(np.intp)
            apart = np.abs(self.layers.disparity[:, *place] - disparity).min(axis=0) * self._reach
            coverage += (apart <= SAME_SURFACE) * (1 - np.abs(y - row)) * (1 - np.abs(x - col))
        return coverage

    def _project(
        self, offset: Offset, layer: np.ndarray, y: np.ndarray, x: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Which points the view at `offset` sees well clear of any occluder, and at what (y, x)."""
        disparity = self.layers.disparity[layer, y, x]
        y, x = positions(disparity, offset, (y - self.margin, x - self.margin))
        height, width = self._view_shape
        in_frame = (y >= 0) & (y <= height - 1) & (x >= 0) & (x <= width - 1)
        front = cv2.dilate(self._z_buffer(offset), None, iterations=FRINGE)[self.frame]
        ahead = _sample_points(front, y, x, cv2.INTER_NEAREST)[:, 0] - disparity
        return in_frame & (ahead * self._reach <= SAME_SURFACE), y, x


def centre_picture(lf: LightField, disparity: np.ndarray) -> np.ndarray:
    """The centre view in float32. Where the grid lacks it, the nearest one is warped there."""
    nearest = lf.reference_view
    picture = to_float(lf.views[nearest])
    if nearest == lf.centre:
        return picture
    return warp_view(picture, lf.offset(nearest), disparity, cv2.INTER_LANCZOS4)


def grid_reach(lf: LightField) -> float:
    """The distance from the centre to the farthest valid view, and at least one step."""
    return max(1.0, *(math.dist(view, lf.centre) for view in lf.valid_views()))


def _outer_views(lf: LightField) -> list[ViewIndex]:
    """The views that look furthest along the axes, and then along the diagonals."""
    rows, cols = lf.grid
    places = product((0, rows // 2, rows - 1), (0, cols // 2, cols - 1))
    views = {lf.nearest_valid(*place) for place in places}
    return sorted(views, key=lambda view: (math.dist(view, lf.centre), view))


def _reflected(places: np.ndarray, length: int) -> np.ndarray:
    """Places beyond either end, mirrored back inside."""
    last = length - 1
    return np.maximum(last - np.abs(last - np.abs(places)), 0)


def _sample_points(
    picture: np.ndarray, y: np.ndarray, x: np.ndarray, interpolation: int
) -> np.ndarray:
    """(points, channels). OpenCV takes only maps of limited width, so the list becomes one."""
    grid = (len(y) // _POINTS_IN_A_ROW + 1, _POINTS_IN_A_ROW)
    y_map, x_map = np.zeros((2, *grid), np.float32)
    y_map.ravel()[: len(y)], x_map.ravel()[: len(x)] = y, x
    found = sample(picture, y_map, x_map, interpolation, cv2.BORDER_REFLECT)
    return found.reshape(math.prod(grid), -1)[: len(y)]


@numba.njit(cache=True, nogil=True)
def _add_taps(
    colours: np.ndarray,
    layers: np.ndarray,
    disparity: np.ndarray,
    y: np.ndarray,
    x: np.ndarray,
    weights: np.ndarray,
    sampled: np.ndarray,
    found: np.ndarray,
) -> None:
    count, height, width = layers.shape
    for point in range(len(y)):
        top, left = int(y[point]), int(x[point])
        down, right = int((y[point] - top) * _PHASES + 0.5), int((x[point] - left) * _PHASES + 0.5)
        red = green = blue = 0.0
        for row in range(2 * _LOBES):
            i = min(max(top + row + 1 - _LOBES, 0), height - 1)
            for col in range(2 * _LOBES):
                j = min(max(left + col + 1 - _LOBES, 0), width - 1)
                layer, closest = 0, np.inf
                for candidate in range(count):
                    apart = abs(layers[candidate, i, j] - disparity[point])
                    if apart < closest:
                        layer, closest = candidate, apart
                weight = weights[down, row] * weights[right, col]
                red += weight * colours[layer, i, j, 0]
                green += weight * colours[layer, i, j, 1]
                blue += weight * colours[layer, i, j, 2]
                sampled[layer, i, j] = True
        found[point, 0], found[point, 1], found[point, 2] = red, green, blue
