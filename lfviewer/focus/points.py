"""Every surface of a scene, hidden ones too, as the points that a wide lens blurs."""

from math import ceil, prod, sqrt
from typing import NamedTuple

import cv2
import numpy as np

from lfviewer.focus.camera import MAX_APERTURE
from lfviewer.geometry.depth_layers import SAME_SURFACE, sharpened
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.layered_scene import LayeredScene, grid_reach
from lfviewer.geometry.resampling import resize, resize_map
from lfviewer.jobs import finish
from lfviewer.lightfield import LightField
from lfviewer.pixels import srgb_to_linear, to_float

# Hidden surfaces are found at this size at most. They only ever show through a blur.
_LAYERED_PIXELS = 4e5
_FUSED_VIEWS = 9
_UNSEEN_WEIGHT = 1e-4
# Disparity that changes by more than this from pixel to pixel has an edge, and no slope.
_STEEPEST = 0.15
_SLOPE_WINDOW = (5, 5)


class Points(NamedTuple):
    """float32 lists of points that are a pixel in size."""

    y: np.ndarray
    x: np.ndarray
    disparity: np.ndarray
    slopes: np.ndarray
    """(2, points): the gradient of disparity along each surface, by the views' pixels."""
    colours: np.ndarray
    backdrop: np.ndarray
    """The (height, width, 3) picture that shows where no point does."""
    shrink: float
    """How many of the views' pixels go to one of these, along a side."""


class PointScene:
    """The layered scene, in which the visible layer is a mean of a few of the `usable` views."""

    def __init__(self, lf: LightField, depth: DepthMap, usable: np.ndarray) -> None:
        small = _reduced(lf)
        self._shrink = lf.view_shape[1] / small.view_shape[1]
        small_depth = DepthMap(resize_map(depth.disparity, small.view_shape) / self._shrink)
        scene = LayeredScene(small, small_depth, MAX_APERTURE)
        self._margin, self._step = scene.margin, SAME_SURFACE / scene.layers.reach * self._shrink
        self._disparities = scene.layers.disparity * np.float32(self._shrink)
        self._colours = finish(scene.gather(small))
        centre = resize(self._colours[0][scene.frame], lf.view_shape)
        self._visible_colours = _fused(lf, depth, usable, centre)
        self._visible_disparity = sharpened(depth.disparity, grid_reach(lf))

    def points(self, shape: tuple[int, int], linear: bool) -> Points:
        """For a picture of `shape`, in linear light if `linear`."""
        shrink = self._visible_disparity.shape[1] / shape[1]
        margin = int(self._margin * self._shrink / shrink)
        spare = self._margin - round(margin * shrink / self._shrink)
        kept = tuple(slice(spare, side - spare) for side in self._disparities.shape[1:])
        frame = tuple(slice(margin, margin + side) for side in shape)
        padded = shape[0] + 2 * margin, shape[1] + 2 * margin
        farthest = np.full(padded, np.inf, np.float32)
        layers: list[tuple[np.ndarray, ...]] = []
        for layer_disparity, layer_colours in zip(self._disparities, self._colours, strict=True):
            disparity = resize_map(layer_disparity[kept], padded)
            colours = resize(layer_colours[kept], padded).copy()
            if not layers:
                disparity[frame] = resize_map(self._visible_disparity, shape)
                colours[frame] = resize(self._visible_colours, shape)
            own = disparity < farthest - self._step
            np.minimum(farthest, disparity, out=farthest)
            y, x = (place.astype(np.float32) - margin for place in np.nonzero(own))
            layers.append((y, x, disparity[own], _slopes(disparity, shrink)[own], colours[own]))
        y, x, disparity, slopes, listed = map(np.concatenate, zip(*layers, strict=True))
        listed, backdrop = listed.clip(0, 1), colours[frame].clip(0, 1)
        if linear:
            listed, backdrop = srgb_to_linear(listed), srgb_to_linear(backdrop)
        return Points(y, x, disparity, slopes.T.copy(), listed, backdrop, shrink)


def _reduced(lf: LightField) -> LightField:
    shrink = ceil(sqrt(prod(lf.view_shape) / _LAYERED_PIXELS))
    if shrink == 1:
        return lf
    shape = tuple(max(1, side // shrink) for side in lf.view_shape)
    return LightField(
        np.array([[resize(view, shape) for view in row] for row in lf.views]), lf.valid
    )


def _fused(lf: LightField, depth: DepthMap, usable: np.ndarray, unseen: np.ndarray) -> np.ndarray:
    """The mean of a few of the `usable` views, each where it sees the centre's pixel."""
    views = [(row, col) for row, col in np.argwhere(usable).tolist()]
    mean, counts = unseen, np.full(lf.view_shape, _UNSEEN_WEIGHT, np.float32)
    for view in sorted({lf.reference_view, *views[:: ceil(len(views) / _FUSED_VIEWS)]}):
        aligned, seen = depth.align(to_float(lf.views[view]), lf.offset(view))
        shares = seen.astype(np.float32)
        counts += shares
        shares /= counts
        mean = cv2.blendLinear(mean, aligned, 1 - shares, shares)
    return mean


def _slopes(disparity: np.ndarray, shrink: float) -> np.ndarray:
    """(height, width, 2): the gradient down and across, smoothed on each side of the edges."""
    slopes = cv2.merge(
        [cv2.Sobel(disparity, -1, axis, 1 - axis, ksize=1, scale=0.5 / shrink) for axis in (0, 1)]
    )
    smooth = (abs(slopes) < _STEEPEST).astype(np.float32)
    return cv2.blur(slopes * smooth, _SLOPE_WINDOW) / (cv2.blur(smooth, _SLOPE_WINDOW) + 1e-3)
