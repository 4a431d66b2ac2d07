"""How much each view counts in a picture, and where a viewpoint may go."""

from dataclasses import replace
from itertools import product
from math import ceil, cos, floor, sin, tau

import cv2
import numpy as np

from lfviewer.focus.camera import Camera
from lfviewer.geometry.warping import Offset
from lfviewer.lightfield import LightField
from lfviewer.pixels import to_grey

# A pinhole blends the views that lie within this many pitches beyond the nearest one.
_PINHOLE_REACH = 0.6
_NEGLIGIBLE = 1e-3

# A disc of views has the area of a circle this much wider than its radius in whole steps.
_DISC_RATIO = 1.1
# Standing in for more of a lens than this, the rim's few views would bring their noise.
_WIDEST_STOOD_FOR = 2.0
_LENS_SAMPLES = 48

_EQUALLY_BRIGHT = 0.05
_THUMBNAIL_SIDE = 128
_ORBIT_SIZES = 25
_ORBIT_SAMPLES = 512


def full_aperture(lf: LightField) -> np.ndarray:
    """(rows, cols) mask of the largest disc of valid views, or of all where there is no disc."""
    return lf.disc(lf.aperture_radius) if lf.aperture_radius else lf.valid


def view_offsets(lf: LightField, mask: np.ndarray) -> np.ndarray:
    """(n, 2) offsets from the centre of the views in `mask`, row by row."""
    return np.argwhere(mask) - np.array(lf.centre)


def viewpoint_limits(lf: LightField) -> tuple[Offset, Offset]:
    """The smallest and the largest (Δrow, Δcol) that the valid views surround."""
    offsets = np.vstack([view_offsets(lf, lf.valid), (0, 0)])
    (top, left), (bottom, right) = offsets.min(0).tolist(), offsets.max(0).tolist()
    return (top, left), (bottom, right)


def within_grid(lf: LightField, camera: Camera) -> Camera:
    row, col = np.clip(camera.viewpoint, *viewpoint_limits(lf)).tolist()
    return replace(camera, viewpoint=(row, col))


def view_pitch(mask: np.ndarray) -> float:
    """The usual distance from one of the views in `mask` to the next, in view steps."""
    places = np.argwhere(mask)
    if len(places) < 2:
        return 1.0
    distances = np.linalg.norm(places[:: 1 + len(places) // 16, None] - places, axis=-1)
    return float(np.median(np.sort(distances)[:, 1]))


def pinhole_weights(lf: LightField, viewpoint: Offset) -> np.ndarray:
    """(rows, cols) shares of the valid views around `viewpoint`. On a view, it alone counts."""
    distance = np.linalg.norm(view_offsets(lf, lf.valid) - viewpoint, axis=1)
    cutoff = distance.min() + _PINHOLE_REACH * view_pitch(lf.valid)
    weights = np.zeros(lf.grid)
    weights[lf.valid] = np.maximum(cutoff - distance, 0) / (distance + 1e-6)
    weights[weights < _NEGLIGIBLE * weights.max()] = 0
    return weights / weights.sum()


def orbit(lf: LightField, steps: int) -> list[Offset]:
    """Viewpoints around the widest ellipse whose views are valid and as bright as the centre.

    It reaches at least one view step where the grid does. If no such ellipse is evenly bright, it
    is the widest that is nearly as even as any.
    """
    low, high = np.array(viewpoint_limits(lf))
    middle, widest = (high + low) / 2, (high - low) / 2
    (row, col), (tall, wide) = middle.tolist(), _even_semi_axes(lf, middle, widest).tolist()
    angles = (tau * step / steps for step in range(steps))
    return [(row + tall * sin(angle), col + wide * cos(angle)) for angle in angles]


def _even_semi_axes(lf: LightField, middle: np.ndarray, widest: np.ndarray) -> np.ndarray:
    pitch = view_pitch(lf.valid)
    # A pinhole interpolates across gaps, but beyond the rim of a dense grid it would extrapolate.
    counted = lf.valid | _beyond_rim(lf.valid) if pitch == 1 else lf.valid
    offsets, deviations = view_offsets(lf, counted) - middle, _brightness_deviations(lf)[counted]
    if deviations.max() <= _EQUALLY_BRIGHT:
        return widest
    angles = np.linspace(0, tau, _ORBIT_SAMPLES, endpoint=False)[:, None]

    def unevenness(axes: np.ndarray) -> float:
        tall, wide = axes
        distances = np.hypot(
            tall * np.sin(angles) - offsets[:, 0], wide * np.cos(angles) - offsets[:, 1]
        )
        # The spacing of the samples is added to cover the viewpoints between them.
        reach = _PINHOLE_REACH * pitch + tau * axes.max() / _ORBIT_SAMPLES
        blended = distances < distances.min(axis=1, keepdims=True) + reach
        return float(deviations[blended.any(axis=0)].max())

    sizes = np.linspace(widest, np.minimum(widest, 1), _ORBIT_SIZES)
    scores = np.array([unevenness(size) for size in sizes])
    limit = _EQUALLY_BRIGHT + (scores.min() if scores.min() > _EQUALLY_BRIGHT else 0)
    axes = sizes[np.argmax(scores <= limit)]
    # What narrows one axis may leave room along the other.
    for axis in ([False, True], [True, False]):
        axes = next(size for size in np.where(axis, sizes, axes) if unevenness(size) <= limit)
    return axes


def _beyond_rim(valid: np.ndarray) -> np.ndarray:
    """(rows, cols) mask of the places outside the convex hull of the valid views."""
    hull = cv2.convexHull(np.argwhere(valid).astype(np.int32))
    outside = [cv2.pointPolygonTest(hull, place, False) < 0 for place in np.ndindex(valid.shape)]
    return np.reshape(outside, valid.shape)


def evenly_bright(lf: LightField) -> np.ndarray:
    """(rows, cols) mask of the valid views that are as bright as the centre."""
    return _brightness_deviations(lf) <= _EQUALLY_BRIGHT


def _brightness_deviations(lf: LightField) -> np.ndarray:
    """(rows, cols) relative differences from the centre's mean level; 1 for an invalid view."""
    step = ceil(max(lf.view_shape) / _THUMBNAIL_SIDE)
    centre = to_grey(lf.views[lf.reference_view][::step, ::step]) + 1e-6
    deviations = np.ones(lf.grid)
    for view in lf.valid_views():
        grey = to_grey(lf.views[view][::step, ::step]) + 1e-6
        deviations[view] = abs(grey.mean() / centre.mean() - 1)
        if deviations[view] > _EQUALLY_BRIGHT and min(grey.shape) > 1:
            # A wide baseline brings other things into the frame, which is no change of exposure.
            deviations[view] = min(deviations[view], abs(_overlap_gain(centre, grey) - 1))
    return deviations


def _overlap_gain(centre: np.ndarray, view: np.ndarray) -> float:
    """The median ratio between two grey views, once their common shift is undone."""
    window = cv2.createHanningWindow(centre.shape[::-1], cv2.CV_32F)
    (x, y), _ = cv2.phaseCorrelate(centre * window, view * window)
    shift = np.array([[1, 0, -round(x)], [0, 1, -round(y)]], float)
    aligned = cv2.warpAffine(view, shift, centre.shape[::-1])
    # Black and clipped pixels stay as they are at any exposure.
    usable = (np.minimum(aligned, centre) > 0.02) & (np.maximum(aligned, centre) < 0.98)
    return float(np.median(aligned[usable] / centre[usable])) if usable.any() else np.inf


def aperture_reach(lf: LightField) -> float:
    """Distance from the centre to the farthest view of the full aperture."""
    return float(np.linalg.norm(view_offsets(lf, full_aperture(lf)), axis=1).max())


def lens_radius(lf: LightField, camera: Camera) -> float:
    """In view steps. Times a point's disparity from the focus, it is its blur's radius in px."""
    if camera.all_in_focus:
        return 0.0
    return camera.aperture * max(aperture_reach(lf), _DISC_RATIO * lf.aperture_radius)


def stand_in_weights(lf: LightField, camera: Camera, usable: np.ndarray) -> np.ndarray:
    """(rows, cols) shares of a lens wider than the grid: each part goes to the nearest view."""
    radius = lens_radius(lf, camera) * min(1, _WIDEST_STOOD_FOR / camera.aperture)
    parts = np.moveaxis(np.indices((_LENS_SAMPLES,) * 2), 0, -1) * 2 / (_LENS_SAMPLES - 1) - 1
    parts = radius * parts[circumradius(parts, camera.blades) <= 1] + camera.viewpoint
    offsets = view_offsets(lf, usable)
    nearest = ((offsets**2).sum(1) - 2 * parts @ offsets.T).argmin(1)
    weights = np.zeros(lf.grid)
    weights[usable] = np.bincount(nearest, minlength=len(offsets)) / len(parts)
    return weights


def aperture_weights(lf: LightField, radius: float, blades: int, viewpoint: Offset) -> np.ndarray:
    """(rows, cols) shares of the views behind an opening of `radius` view steps.

    They change smoothly with the radius and the viewpoint. Round, centred and at full reach,
    they are equal over the full aperture and zero outside it.
    """
    reach = aperture_reach(lf)
    offsets = np.moveaxis(np.indices(lf.grid), 0, -1) - np.array(lf.centre)
    # A polygon is drawn in by half a view, so that the round limit leaves it its corners.
    outermost = radius + (0.5 if blades else 1)
    weights = np.zeros(lf.grid)
    # Between views, the opening is a blend of those around the four nearest grid points.
    for point in product(*({floor(along), ceil(along)} for along in viewpoint)):
        share = np.prod(1 - abs(np.subtract(point, viewpoint)))
        within_reach = np.linalg.norm(offsets - point, axis=-1) <= reach + 1e-9
        rim = np.clip(outermost - circumradius(offsets - point, blades), 0, 1)
        weights += share * within_reach * rim
    weights *= lf.valid
    if weights.sum() < 1:
        weights += (1 - weights.sum()) * pinhole_weights(lf, viewpoint)
    return weights / weights.sum()


def circumradius(offsets: np.ndarray, blades: int) -> np.ndarray:
    """Radius of the smallest circle, or polygon with a level side, that holds each offset."""
    if not blades:
        return np.linalg.norm(offsets, axis=-1)
    angles = 2 * np.pi * np.arange(blades) / blades
    return (offsets @ np.array([np.cos(angles), np.sin(angles)])).max(-1) / np.cos(np.pi / blades)
