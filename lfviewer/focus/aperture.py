"""How much each view counts in a picture."""

from itertools import product
from math import ceil, floor

import numpy as np

from lfviewer.geometry.warping import Offset
from lfviewer.lightfield import LightField

# A pinhole blends the views that lie within this many pitches beyond the nearest one.
_PINHOLE_REACH = 0.6
_NEGLIGIBLE = 1e-3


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


def aperture_reach(lf: LightField) -> float:
    """Distance from the centre to the farthest view of the full aperture."""
    return float(np.linalg.norm(view_offsets(lf, full_aperture(lf)), axis=1).max())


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
        rim = np.clip(outermost - _circumradius(offsets - point, blades), 0, 1)
        weights += share * within_reach * rim
    weights *= lf.valid
    if weights.sum() < 1:
        weights += (1 - weights.sum()) * pinhole_weights(lf, viewpoint)
    return weights / weights.sum()


def _circumradius(offsets: np.ndarray, blades: int) -> np.ndarray:
    """Radius of the smallest circle, or polygon with a level side, that holds each offset."""
    if not blades:
        return np.linalg.norm(offsets, axis=-1)
    angles = 2 * np.pi * np.arange(blades) / blades
    return (offsets @ np.array([np.cos(angles), np.sin(angles)])).max(-1) / np.cos(np.pi / blades)
