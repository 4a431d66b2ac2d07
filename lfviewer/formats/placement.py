"""Where parallax puts each picture of a sequence, whatever its name says."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lfviewer.formats.grid_layout import GridLayout
from lfviewer.formats.tracks import Tracks

_ROUNDS = 3
_TRACKING_ERROR = 0.02  # pixels, at best
_ONE_AXIS = 12
_MAX_ERROR = 0.05
_COLLINEAR = 0.97
_MAX_ROTATION = 0.12  # of a grid about the optical axis, in radians
_MIN_ERROR = 1e-5  # as a share of the positions' variance

# Twice the logarithm of a likelihood ratio.
_CLEARLY_BETTER = 8.0
_SLIP_EVIDENCE = 6.0

# View steps.
_BEYOND_DOUBT = 0.15
_SAME_PLACE = 0.25
_MISPLACED = 0.35
_WELL_PLACED = 0.3
_DISTORTION = 0.07  # for each view across the grid
_ROUGHLY_PLACED = 0.5
_OUT_OF_ORDER = 0.8
_IN_A_ROW = 0.012  # for each of its views: any short, uneven row fits better with gaps

_SLIP_COST = 0.6  # squared view steps
_FEW_VIEWS = 40
_MAX_SLIPS = 8
_PICTURES_PER_SLIP = 8


@dataclass(frozen=True, eq=False)
class Positions:
    """The cameras of `views`: (2, views) along x and along y, each scaled to unit variance.

    `errors` has each axis's variance of measurement, which is near 1 where nothing moves.
    """

    views: np.ndarray
    coordinates: np.ndarray
    errors: np.ndarray

    @property
    def in_line(self) -> bool:
        """Whether the cameras move along one axis alone."""
        return bool(self.errors.max() > _ONE_AXIS * self.errors.min())


def camera_positions(tracks: Tracks) -> Positions | None:
    """Motion along an axis is the camera's position times the corner's disparity: of rank one.

    Reweighted alternating least squares factorises it. None for fewer than three views.
    """
    if len(tracks.views) < 3:
        return None
    motion = tracks.motion.transpose(2, 0, 1)
    weights = seen = np.isfinite(motion) * 1.0
    motion, counts = np.nan_to_num(motion), seen.sum(axis=1, keepdims=True)

    def mean(values: np.ndarray) -> np.ndarray:
        total = weights.sum(axis=1, keepdims=True)
        return (weights * values).sum(axis=1, keepdims=True) / total

    # Each corner has one vote in the first estimate, so that a wild track cannot lead it.
    votes = seen * (motion - mean(motion))
    votes /= np.sqrt(mean(votes**2)) + _TRACKING_ERROR
    position = np.linalg.svd(votes, full_matrices=False)[0][..., :1] * len(tracks.views) ** 0.5
    for _ in range(_ROUNDS):
        centred = position - mean(position)
        disparity = mean(centred * motion) / (mean(centred**2) + 1e-6)
        shift = motion - mean(motion - position * disparity)
        squared = (shift - position * disparity) ** 2
        variance = mean(squared) * counts / np.maximum(counts - 2, 0.1) + _TRACKING_ERROR**2
        weights = seen / (1 + squared / (4 * variance))
        precision = weights * disparity / variance * (counts >= min(4, len(tracks.views)))
        information = (precision * disparity).sum(axis=2, keepdims=True) + 1e-6
        position = (precision * shift).sum(axis=2, keepdims=True) / information
        position -= position.mean(axis=1, keepdims=True)
        position /= position.std(axis=1, keepdims=True) + 1e-9
    # Corners that share an object, or a picture's noise, do not err independently.
    errors = np.minimum(4 / np.median(information, axis=(1, 2)), 1) + _MIN_ERROR
    coordinates = position[..., 0]
    # Cameras in one row have one coordinate. Tilt and slanted edges repeat it along the other axis.
    if abs(np.mean(coordinates[0] * coordinates[1])) > _COLLINEAR:
        coordinates[errors.argmax()], errors[errors.argmax()] = 0, 1
    return Positions(tracks.views, coordinates, errors)


def best_layout(positions: Positions, layouts: list[GridLayout], swaps: bool) -> GridLayout:
    """The layout that fits best, or the first unless that is clearly worse.

    With `swaps`, a layout's rows may run across the picture.
    """
    first = _fit(positions, layouts[0], swaps)
    if first.miss < _BEYOND_DOUBT and min(layouts[0].grid) > 1 and not positions.in_line:
        return layouts[0]
    scores = [first.score, *(_fit(positions, layout, swaps).score for layout in layouts[1:])]
    return layouts[np.argmin(scores) if min(scores) < scores[0] - _CLEARLY_BETTER else 0]


def has_misplaced(positions: Positions, layout: GridLayout) -> bool:
    # A grid that comes out even is seldom wrong, and a lenslet camera's outer views are distorted.
    distortion = _DISTORTION * min(layout.grid) * (layout.size == len(layout.slots))
    return bool(_fit(positions, layout).misses.max() > max(_MISPLACED, distortion))


def is_out_of_order(positions: Positions, layout: GridLayout) -> bool:
    """Whether the cameras plainly lie elsewhere than `layout` has them.

    A grid that the pictures do not fill is a mere guess, and gets no benefit of the doubt.
    """
    is_plain = positions.errors.max() < _MAX_ERROR or layout.slots.max() < layout.size - 1
    return bool(is_plain) and _fit(positions, layout).miss > _OUT_OF_ORDER


def with_slips(
    positions: Positions, layout: GridLayout, grid: tuple[int, int] | None = None
) -> GridLayout:
    """A scan of some grid, or of `grid`, in which shots were doubled or skipped.

    `layout` stays unless one fits clearly better, with every view close to its place.
    """
    count = len(layout.slots)
    order = np.argsort(positions.views)
    most = min(max(2, count // _PICTURES_PER_SLIP), _MAX_SLIPS)
    named = _fit(positions, layout)
    unfilled = layout.size - 1 - int(layout.slots.max())
    best, least = layout, named.score + _SLIP_EVIDENCE * unfilled - _CLEARLY_BETTER
    # Where the names are far out, a rougher fit is still the better one.
    well_placed = np.clip(named.miss / 2, _WELL_PLACED, _ROUGHLY_PLACED)
    if grid and layout.grid != grid:
        least = np.inf
    for scan in _scans([grid] if grid else _grids_near(len(order), most)):
        if not _has_the_pace(positions.coordinates[:, order], scan):
            continue
        slots = np.full(count, -1)
        slots[positions.views[order]] = _aligned(positions.coordinates[:, order], scan)
        placed = GridLayout(scan.grid, slots)
        filled = len(np.unique(slots[slots >= 0]))
        # A picture without tracks is no slip of the scan's, though its place stays empty.
        slips = len(order) - filled + max(scan.size - filled - (count - len(order)), 0)
        fit = _fit(positions, placed)
        limit = well_placed if scan.grid[0] > 1 else min(_IN_A_ROW * scan.size, _WELL_PLACED)
        close = fit.miss < limit and fit.misses.max() < 3 * limit
        if scan.grid[0] == 1:  # an uneven row is no reason to drop a view
            steps = abs(np.diff(positions.coordinates[:, order])).max(axis=0)
            repeats = steps[np.diff(slots[positions.views[order]]) == 0]
            close &= bool((repeats < _SAME_PLACE * np.median(steps)).all())
        if close and slips <= most and (score := fit.score + _SLIP_EVIDENCE * slips) < least:
            best, least = _with_untracked(placed, scan).without_repeats(), score
    return best


@dataclass(frozen=True)
class _Fit:
    """`score` is minus twice the log likelihood. `misses` are in view steps."""

    score: float
    misses: np.ndarray

    @property
    def miss(self) -> float:
        return float(np.sqrt(np.mean(self.misses**2)))


def _fit(positions: Positions, layout: GridLayout, swaps: bool = True) -> _Fit:
    """How well x follows the layout's columns and y its rows. In a single row both follow that."""
    slots = layout.slots[positions.views]
    coordinates = positions.coordinates[:, slots >= 0]
    places = layout.places(positions.views[slots >= 0]).T[::-1] * 1.0
    places -= places.mean(axis=1, keepdims=True)
    moving = places.any(axis=1)
    places = places if moving.all() else places[[moving.argmax()] * 2]
    fits = []
    for axes in (places, places[::-1])[: 1 + swaps]:
        steps = (coordinates * axes).sum(axis=1) / ((axes**2).sum(axis=1) + 1e-9)
        residuals = coordinates - steps[:, None] * axes
        residuals -= residuals.mean(axis=1, keepdims=True)
        if min(layout.grid) > 2 and moving.all():
            other = axes[::-1]
            rotation = (residuals * other).sum(axis=1) / (other**2).sum(axis=1)
            most = _MAX_ROTATION * abs(steps)
            residuals -= rotation.clip(-most, most)[:, None] * other
        unexplained = (residuals**2).mean(axis=1) + positions.errors
        misses = abs(residuals) / (abs(steps[:, None]) + 1e-9)
        misses = misses.max(axis=0) if moving.all() else misses[unexplained.argmin()]
        # A row has one axis of parallax. Some tilt moves the other too, which earns it nothing.
        gain = np.log(unexplained).sum() if moving.all() else np.log(unexplained.min())
        # A grid's parallax would be as plain along one axis as along the other.
        doubt = 2 * _CLEARLY_BETTER * (positions.in_line and moving.all())
        fits.append(_Fit((len(misses) - 2) * gain + doubt, misses))
    return min(fits, key=lambda fit: fit.score)


def _with_untracked(placed: GridLayout, scan: GridLayout) -> GridLayout:
    """Pictures without tracks fill the places between their neighbours', where they just fit."""
    known = np.flatnonzero(placed.slots >= 0)
    pictures = [-1, *known, len(placed.slots)]
    turns = [-1, *np.argsort(scan.slots)[placed.slots[known]], scan.size]
    slots = placed.slots.copy()
    for (first, last), (start, stop) in zip(pairwise(pictures), pairwise(turns), strict=True):
        if last - first == stop - start:
            slots[first + 1 : last] = scan.slots[start + 1 : stop]
    return GridLayout(placed.grid, slots)


def _grids_near(count: int, slips: int) -> list[tuple[int, int]]:
    sizes = range(max(count - slips, 3), count + slips + 1)
    return [(r, n // r) for n in sizes for r in range(1, n // 2 + 1) if n % r == 0]


def _scans(grids: list[tuple[int, int]]) -> Iterator[GridLayout]:
    for grid in grids:
        yield (raster := GridLayout.raster(grid))
        if grid[0] > 1:
            yield raster.serpentine()


def _has_the_pace(coordinates: np.ndarray, scan: GridLayout) -> bool:
    """Whether the cameras cross a row in about as many steps as `scan` does: a quick first test."""
    cols = scan.slots % scan.grid[1]
    pace = abs(np.diff(coordinates)).mean(axis=1).max() * cols.std() / abs(np.diff(cols)).mean()
    return scan.grid[0] == 1 or scan.size < _FEW_VIEWS or 2 / 3 < pace < 3 / 2


def _aligned(coordinates: np.ndarray, scan: GridLayout) -> np.ndarray:
    """The slot of each of a sequence of cameras: dynamic time warping against the `scan`."""
    count = coordinates.shape[1]
    places = scan.places(np.arange(scan.size)).T * 1.0
    places = places[[1]] if scan.grid[0] == 1 else places
    path = np.rint(np.linspace(0, scan.size - 1, count)).astype(int)
    # Rows change least often, and a single row's own axis is the one that does so.
    paces = abs(np.diff(coordinates)).mean(axis=1)
    coordinates = coordinates[np.argsort(np.where(paces > 0, paces, np.inf))[: len(places)]]
    signs = np.sign(((places - places.mean(axis=1)[:, None])[:, path] * coordinates).sum(axis=1))
    first_row = np.diff(coordinates[-1, : scan.grid[1]])
    signs[-1] = np.sign(np.median(first_row)) if len(first_row) > 2 else signs[-1]
    coordinates = coordinates * signs[:, None]
    estimates = coordinates * places.std(axis=1)[:, None] + places.mean(axis=1)[:, None]
    if scan.grid[0] == 1:
        # Along a long row, the least error in the scale adds up to whole steps.
        estimates = coordinates / max(float(np.median(np.diff(coordinates))), 1e-6)
        estimates -= estimates[0, 0]
    for _ in range(2):
        path = _cheapest_path(((estimates[:, :, None] - places[:, None]) ** 2).sum(axis=0))
        taken = places[:, path]
        estimates = coordinates * taken.std(axis=1)[:, None] + taken.mean(axis=1)[:, None]
    return scan.slots[path]


def _cheapest_path(costs: np.ndarray) -> np.ndarray:
    """A column for each row, never going back. Each column repeated or passed over is a slip."""
    slips = _SLIP_COST * np.arange(costs.shape[1])
    totals = [costs[0] + slips]
    for row in costs[1:]:
        arrival = totals[-1] + _SLIP_COST
        onward = np.minimum.accumulate(totals[-1] - slips) + slips
        np.minimum(arrival[1:], onward[:-1], out=arrival[1:])
        totals.append(arrival + row)
    path = [costs.shape[1]]
    for total in totals[::-1]:
        columns = np.arange(min(path[-1] + 1, len(total)))
        path.append(int((total[columns] + _SLIP_COST * abs(path[-1] - 1 - columns)).argmin()))
    return np.array(path[:0:-1])
