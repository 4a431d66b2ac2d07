"""Views with black holes, such as Lytro's software leaves at the rim of the aperture."""

import cv2
import numpy as np

from lfviewer.lightfield import LightField

_SAMPLED_PIXELS = 96 * 96
_MIN_SHARE = 5e-4
_MIN_PIXELS = 4
_CELLS = 24  # across a view; scene content may move by one cell between neighbouring views
_DARK = 1 / 6  # of the mean brightness
_ASYMMETRY = 4
_SOLID = 0.75
_NEARBY = np.ones((3, 3), np.uint8)


def holed_views(lf: LightField) -> np.ndarray:
    """(rows, cols) mask of the valid views with black pixels that the scene does not explain.

    From the centre outwards, each view is compared with the nearest one already found clean.
    """
    height, width = lf.view_shape
    lines = _sampled_lines(height, max(_CELLS, _SAMPLED_PIXELS // width))
    counts = np.zeros(lf.grid, int)
    for view in lf.valid_views():
        counts[view] = cv2.countNonZero(_black(lf.views[view][lines]))
    places = np.argwhere(lf.valid)
    places = places[np.argsort(np.square(places - lf.reference_view).sum(axis=1), kind="stable")]
    holed = np.zeros(lf.grid, bool)
    least = max(_MIN_SHARE, _MIN_PIXELS / (height * width))
    suspect = counts >= counts[lf.reference_view] + least / 2 * len(lines) * width
    for index in np.flatnonzero(suspect[tuple(places.T)]):
        inner, view = places[:index], tuple(places[index])
        clean = inner[~holed[tuple(inner.T)]]
        nearest = tuple(clean[np.square(clean - view).sum(axis=1).argmin()])
        one, other = lf.views[view], lf.views[nearest]
        # The sampled lines clear most views at a fraction of the cost.
        holed[view] = (
            counts[view] > counts[nearest]
            and _hole_share(one[lines], other[lines]) >= least / 2
            and _hole_share(one, other) >= least
        )
    return holed


def _sampled_lines(height: int, count: int) -> np.ndarray:
    """One pixel row from each of `count` bands. Even intervals could miss a regular mesh."""
    edges = np.linspace(0, height, min(count, height) + 1).astype(int)
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])


def _hole_share(view: np.ndarray, neighbour: np.ndarray) -> float:
    level = _DARK * float(np.mean(neighbour[::8, ::8]))
    black, dark = _cell_shares(view, level)
    other_black, other_dark = _cell_shares(neighbour, level)
    # A clipped shadow lies among pixels that are nearly black, but a hole has hard edges.
    holes = _unexplained(black * (2 * black > dark) * ~_margin(black), other_dark).mean()
    # Black that has only moved a long way is unexplained in both views.
    moved = _unexplained(other_black, dark).mean()
    return float(holes - _ASYMMETRY * moved)


def _cell_shares(view: np.ndarray, dark_level: float) -> list[np.ndarray]:
    """The shares of black pixels and of dark ones in each cell of a coarse grid."""
    masks = _black(view), cv2.inRange(view, np.zeros(3), np.full(3, dark_level))
    ys, xs = (np.linspace(0, n, min(_CELLS, n) + 1).astype(int) for n in view.shape[:2])
    sums = (cv2.integral(mask & 1)[np.ix_(ys, xs)] for mask in masks)
    areas = np.outer(np.diff(ys), np.diff(xs))
    return [np.diff(np.diff(corners, axis=0)) / areas for corners in sums]


def _unexplained(black: np.ndarray, other_dark: np.ndarray) -> np.ndarray:
    """The black shares of the cells near which the other view has nothing dark."""
    return black * (cv2.dilate(other_dark, _NEARBY) == 0)


def _margin(black: np.ndarray) -> np.ndarray:
    """The cells at the border or joined to it by solid black: entering objects, rectification."""
    solid = np.pad(black > _SOLID, 1, constant_values=True).view(np.uint8)
    labels = cv2.connectedComponents(solid)[1]
    return cv2.dilate((labels == labels[0, 0]).view(np.uint8), _NEARBY)[1:-1, 1:-1] > 0


def _black(pixels: np.ndarray) -> np.ndarray:
    return cv2.inRange(pixels, np.zeros(3), np.zeros(3))
