"""Splitting a disparity map into layers, by continuing the background behind each occluder."""

from dataclasses import dataclass

import cv2
import numpy as np

SAME_SURFACE = 1.5
"""Points whose parallax over the grid differs by fewer pixels than this lie on one surface."""

FRINGE = 2
"""Width of the background beside a strong edge that holds some of the occluder's colour."""

_STRONG_EDGE = 4.0
_MOST_LAYERS = 3
_NEIGHBOURS = np.array([(down, right, 0, 0) for down in (-1, 0, 1) for right in (-1, 0, 1)])
_SPARE_PIXELS = 4  # for the taps of the resampling


@dataclass(frozen=True)
class DepthLayers:
    """The scene in the centre view's frame, as (layers, height, width) maps from front to back.

    Where a layer has no surface of its own it repeats the one before, so that each is a whole
    picture, in which a hidden surface runs on from its visible part.
    """

    disparity: np.ndarray
    owners: np.ndarray
    """The layer that each pixel belongs to."""
    missing: np.ndarray
    """Mask of the pixels that the centre view does not provide: occluded ones, and the fringe."""
    mirrors: np.ndarray
    """(layers, height, width, 2): (y, x) of each missing pixel's visible mirror image."""
    reach: float
    """What turns disparity into the parallax by which surfaces were told apart."""


def split_layers(disparity: np.ndarray, reach: float, widening: float = 1.0) -> DepthLayers:
    """Split a scene that was captured from up to `reach` view steps away.

    Hidden surfaces run on far enough to be seen from `widening` times as far. Smaller steps then
    count as edges too, but not in proportion, since the depth is no more precise.
    """
    finer = widening**0.5
    parallax = sharpened(disparity, reach) * np.float32(reach * finer)
    depths, sources, counts = _grow(parallax, widening / finer)
    index = np.arange(counts.max())[:, None, None]
    owners = np.minimum(index, counts - 1)
    depths = np.take_along_axis(depths, owners, 0)
    missing = (index == owners) & (index > 0)
    kernel = np.ones((2 * FRINGE + 1,) * 2, np.uint8)
    missing[0] = cv2.dilate(parallax, kernel) - parallax > _STRONG_EDGE * finer
    mirrors = _mirrors(depths, sources, missing)
    return DepthLayers(depths / np.float32(reach * finer), owners, missing, mirrors, reach * finer)


def sharpened(disparity: np.ndarray, reach: float) -> np.ndarray:
    """Estimated depth has flying pixels between two surfaces. Each joins the closer one."""
    disparity = cv2.medianBlur(disparity, 3)  # a stray pixel would open a hole in its surface
    for _ in range(2):
        near, far = cv2.dilate(disparity, None), cv2.erode(disparity, None)
        closer = np.where(near - disparity <= disparity - far, near, far)
        disparity = np.where((near - far) * reach > 2 * SAME_SURFACE, closer, disparity)
    return disparity


def _grow(parallax: np.ndarray, widening: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Extend the far side of each edge under the near side, as far as any view disoccludes it.

    A flood fill: the closest edge arrives first, and a later one passes only behind it.
    Returns each layer's parallax, the (y, x) of the edge that it came from, and the layer counts.
    """
    depths = np.repeat(parallax[None], _MOST_LAYERS, axis=0)
    sources = np.zeros((*depths.shape, 2), int)
    counts = np.ones(parallax.shape, int)
    jumps = cv2.dilate(parallax, None) - parallax
    # A front is a row of (y, x, the edge's y, the edge's x).
    arrived = np.tile(np.argwhere(jumps > SAME_SURFACE), 2)
    waiting, radius = arrived[:0], 0.5
    while len(arrived) or len(waiting):
        radius += 1
        fronts = np.concatenate([waiting, (arrived[:, None] + _NEIGHBOURS).reshape(-1, 4)])
        fronts = fronts[((fronts[:, :2] >= 0) & (fronts[:, :2] < parallax.shape)).all(axis=1)]
        y, x, edge_y, edge_x = fronts.T
        distances = np.hypot(y - edge_y, x - edge_x)
        behind = depths[counts[y, x] - 1, y, x] - parallax[edge_y, edge_x] > SAME_SURFACE
        alive = (
            behind
            & (counts[y, x] < _MOST_LAYERS)
            & (distances <= widening * jumps[edge_y, edge_x] + _SPARE_PIXELS)
        )
        waiting = fronts[alive & (distances > radius)]
        due = np.flatnonzero(alive & (distances <= radius))
        due = due[np.argsort(distances[due], kind="stable")]
        arrived = fronts[due[np.unique((y * parallax.shape[1] + x)[due], return_index=True)[1]]]
        y, x, edge_y, edge_x = arrived.T
        depths[counts[y, x], y, x] = parallax[edge_y, edge_x]
        sources[counts[y, x], y, x] = arrived[:, 2:]
        counts[y, x] += 1
    return depths, sources[: counts.max()], counts


def _mirrors(depths: np.ndarray, sources: np.ndarray, missing: np.ndarray) -> np.ndarray:
    """Go from each missing pixel across its edge to the visible surface, and then as far again."""
    layer, *place = np.nonzero(missing)
    origins, edges = np.array(place), sources[layer, *place].T
    smooth = cv2.GaussianBlur(depths[0], (0, 0), FRINGE)
    slopes = np.array([cv2.Sobel(smooth, -1, 1 - axis, axis)[*place] for axis in (1, 0)])
    lengths = np.where(layer > 0, np.hypot(*(edges - origins)), 0)
    # So close to an edge, the way to its nearest pixel follows aliasing and not the normal.
    rays = np.where(lengths > FRINGE, edges - origins, -slopes)
    rays /= np.maximum(np.hypot(*rays), 1e-6)
    limits = lengths + 2 * FRINGE + 1
    visible = np.where(missing[0], np.nan, depths[0])
    first, run = _first_run(visible, depths[missing], origins, rays, 2 * limits)

    # Where the visible part is the narrower, it is reflected at both ends in turn.
    phase = (first - 1) % np.maximum(2 * run, 1)
    reflections = np.rint(origins + rays * (first + np.minimum(phase, 2 * run - 1 - phase)))
    mirrors = np.zeros(sources.shape, np.float32)
    mirrors[missing] = np.where(run > 0, reflections, np.where(layer > 0, edges, origins)).T
    return _smoothed(mirrors, missing, visible, depths)


def _smoothed(
    mirrors: np.ndarray, missing: np.ndarray, visible: np.ndarray, depths: np.ndarray
) -> np.ndarray:
    """An edge's aliasing scatters neighbouring mirror images, which would break up texture."""
    places = np.indices(visible.shape, np.float32).transpose(1, 2, 0)
    for mirror, mask, depth in zip(mirrors, missing, depths, strict=True):
        weights = mask[..., None].astype(np.float32)
        blurred = cv2.GaussianBlur(np.dstack([(mirror - places) * weights, weights]), (0, 0), 2)
        smooth = places + blurred[..., :2] / np.maximum(blurred[..., 2:], 1e-6)
        met = cv2.remap(
            visible, smooth[..., 1], smooth[..., 0], cv2.INTER_NEAREST, borderValue=np.nan
        )
        valid = np.abs(met - depth) <= 2 * SAME_SURFACE
        mirror[valid] = smooth[valid]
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
    padded = np.pad(visible, 1, constant_values=np.nan)
    for step in range(1, int(limits.max(initial=0)) + 1):
        y, x = np.rint(origins[:, going] + step * rays[:, going]).astype(int) + 1
        met = padded[y.clip(0, padded.shape[0] - 1), x.clip(0, padded.shape[1] - 1)]
        on_surface = np.abs(met - depths[going]) <= 2 * SAME_SURFACE
        first[going[run[going] == 0]] = step
        run[going] += on_surface
        going = going[(on_surface | (run[going] == 0)) & (step < limits[going])]
    return first, run
