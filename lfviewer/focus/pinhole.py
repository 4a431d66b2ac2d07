"""The scene from any viewpoint: each view's z-buffer, and the sharp picture between views."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from lfviewer.focus.aperture import pinhole_weights
from lfviewer.focus.camera import Camera
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.resampling import resize, resize_map
from lfviewer.geometry.visibility import view_disparity
from lfviewer.geometry.warping import displacement, positions, sample
from lfviewer.kernels import kernel, parallel_rows
from lfviewer.lightfield import LightField, ViewIndex
from lfviewer.pixels import to_float

_LONGEST_SIDE = 384
_LEVELS = 255

_OCCLUDED_WEIGHT = 0.02  # not 0, since a disocclusion may be hidden from every nearby view
_CENTRE_WEIGHT = 1e-4


class Surfaces:
    """A z-buffer for each view, small and of 8 bits so that all of them fit in memory.

    A view's pixel (y, x) shows disparity `far + step·levels[row, col, y/scale, x/scale]`.
    """

    def __init__(self, lf: LightField, depth: DepthMap) -> None:
        self.disparity = depth.disparity
        self.far, self.near = depth.span
        self.step = max(self.near - self.far, 1e-3) / _LEVELS
        self.scale = max(2, -(-max(lf.view_shape) // _LONGEST_SIDE))
        # Each cell takes its nearest surface, so that an outline stays with its object.
        cell = np.ones((self.scale + 2,) * 2, np.uint8)
        nearest = cv2.dilate(self.disparity, cell, anchor=(1, 1))[:: self.scale, :: self.scale]
        self._small = nearest.clip(self.far, self.near) / self.scale
        self._lf = lf
        self._levels = np.zeros((*lf.grid, *self._small.shape), np.uint8)
        self._ready = np.zeros(lf.grid, bool)

    def levels(self, wanted: Iterable[ViewIndex]) -> np.ndarray:
        """All views' maps, of which at least the `wanted` ones are filled in."""
        for row, col in wanted:
            if not self._ready[row, col]:
                seen = view_disparity(self._small, self._lf.offset((row, col))) * self.scale
                self._levels[row, col] = np.rint((seen - self.far) / self.step).clip(0, _LEVELS)
                self._ready[row, col] = True
        return self._levels

    def disparity_at(self, view: ViewIndex, y: np.ndarray, x: np.ndarray) -> np.ndarray:
        """The disparity that `view` shows at each of these float32 places."""
        rows, cols = ((place + 0.5) / self.scale - 0.5 for place in (y, x))
        levels = self.levels([view])[view]
        level = sample(levels, rows, cols, cv2.INTER_NEAREST)
        return np.float32(self.far) + np.float32(self.step) * level


class PinholeView(NamedTuple):
    picture: np.ndarray
    """float32 sRGB."""
    disparity: np.ndarray


def pinhole(
    lf: LightField, camera: Camera, surfaces: Surfaces | None, shape: tuple[int, int]
) -> PinholeView:
    """Blend the views around the viewpoint into a picture of `shape`, each warped by depth.

    It is framed so that points at the focus lie where the centre view has them.
    """
    seen = _seen_disparity(lf, camera, surfaces, shape)
    if not any(camera.viewpoint) and lf.valid[lf.centre]:
        return PinholeView(to_float(resize(lf.views[lf.centre], shape)), seen)
    weights = pinhole_weights(lf, camera.viewpoint)
    # That framing uncovers a margin, which the centre may see.
    weights[lf.reference_view] += _CENTRE_WEIGHT
    picture, total = np.zeros((*shape, 3), np.float32), np.zeros(shape, np.float32)
    covered = np.zeros(shape, bool)
    for row, col in np.argwhere(weights).tolist():
        warped = _warped(lf, (row, col), weights[row, col], camera, seen, surfaces)
        parallel_rows(partial(_blend_rows, picture, total, covered, *warped), shape[0])
    return PinholeView(picture, seen)


def _seen_disparity(
    lf: LightField, camera: Camera, surfaces: Surfaces | None, shape: tuple[int, int]
) -> np.ndarray:
    if surfaces is None:
        return np.full(shape, camera.focus, np.float32)
    disparity = resize_map(surfaces.disparity, shape)
    if not any(camera.viewpoint):
        return disparity
    focus, shrink = np.float32(camera.focus), lf.view_shape[1] / shape[1]
    return view_disparity((disparity - focus) / shrink, camera.viewpoint) * shrink + focus


def _warped(
    lf: LightField,
    view: ViewIndex,
    weight: float,
    camera: Camera,
    seen: np.ndarray,
    surfaces: Surfaces | None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One view warped to the viewpoint, its pixels' weights, and how far outside it each lies."""
    (height, width), offset = lf.view_shape, lf.offset(view)
    apart = offset[0] - camera.viewpoint[0], offset[1] - camera.viewpoint[1]
    shrink_y, shrink_x = height / seen.shape[0], width / seen.shape[1]
    y, x = positions(seen, (apart[0] / shrink_y, apart[1] / shrink_x))
    down, across = displacement(camera.focus, camera.viewpoint)
    y, x = y * shrink_y + (down + (shrink_y - 1) / 2), x * shrink_x + (across + (shrink_x - 1) / 2)
    weights = np.full(seen.shape, weight, np.float32)
    if surfaces:
        occluded = (surfaces.disparity_at(view, y, x) - seen) * float(np.hypot(*apart)) > 1
        weights[occluded] *= _OCCLUDED_WEIGHT
    outside = np.maximum(abs(y - height / 2) - height / 2, abs(x - width / 2) - width / 2)
    return sample(lf.views[view], y, x, border=cv2.BORDER_REFLECT), weights, outside


@kernel
def _blend_rows(
    mean: np.ndarray,
    total: np.ndarray,
    covered: np.ndarray,
    view: np.ndarray,
    weights: np.ndarray,
    outside: np.ndarray,
    top: int,
    bottom: int,
) -> None:
    """Add `view` to a running weighted `mean`, in which pixels within their frame have priority.

    Where no view has `covered` a pixel, mirrored borders fill it, the closest counting most.
    """
    unit = np.float32(1 / np.iinfo(view.dtype).max)
    for i in range(top, bottom):
        for j in range(total.shape[1]):
            if outside[i, j] <= 1:
                weight = weights[i, j]
                if not covered[i, j]:
                    covered[i, j], total[i, j] = True, 0
            elif covered[i, j]:
                continue
            else:
                weight = outside[i, j] ** -3
            total[i, j] += weight
            share = weight / total[i, j]
            for k in range(3):
                mean[i, j, k] += share * (unit * np.float32(view[i, j, k]) - mean[i, j, k])
