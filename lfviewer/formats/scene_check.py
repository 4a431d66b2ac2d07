"""Whether pictures show one scene, with parallax that is linear in their places in the grid.

Only evidence refuses: pictures with nothing to track may be a light field, and pass.
"""

from pathlib import Path

import cv2
import numpy as np

from lfviewer.errors import FileError
from lfviewer.formats.grid_layout import GridLayout
from lfviewer.formats.parallax import Parallax
from lfviewer.formats.placement import camera_positions, is_out_of_order
from lfviewer.formats.tracks import Tracker

ALBUM = "show different scenes, like an album"
_BRACKET = "differ in exposure but not in viewpoint, like an exposure bracket"
_FOCAL_STACK = "differ in focus but not in viewpoint, like a focal stack"
_STILL = "show no parallax, like frames from a still camera"
_SHAKY = "do not move in even steps, like shaky or unaligned views, or views out of order"
_UNORDERED = "are in no order that their parallax bears out"
_ASKEW = "do not move along the rows and columns of a grid, like a zoom or unaligned views"

_MAX_UNRELATED = 0.25
_MIN_MOVERS = 0.1  # of the corners
_REGIONS = 4  # across a view
_MIN_SIDE = 24
_MIN_SIDE_FOR_MOTION = 40  # in smaller views most windows hang over the border

# Standard errors of `Parallax.significance`.
_BEYOND_STRIPES = 9.0  # along which corners slide askew
_PLAIN = 6.0
_BEYOND_MOVING_THINGS = 4.5
_BEYOND_NOISE = 3.2
_BY_CHANCE = 2.5

# Mean shares of the corners' motion that disparity explains.
_NEARLY_ALL = 0.85
_MOSTLY = 0.7
_BEYOND_CHANCE = 0.62  # of two views, chance explains half
_IN_PART = 0.4

# Standard deviations of logarithms.
_EXPOSURE_CHANGE = 0.12
_WIDE_BRACKET = 0.24
_SHARPNESS_CHANGE = 0.09
_CLEAR_SHARPNESS_CHANGE = 0.075  # where there is no sign of parallax
_SLIGHT_SHARPNESS_CHANGE = 0.025

# Pixels of the reduced views.
_MAX_MISFIT = 0.5
_MAX_UNEXPLAINED = 0.35
_MAX_ACROSS = 0.48
_IN_PLACE = 1.0
_AT_REST = 0.12
_FIXED = 0.035  # a change of focus moves corners further
_UNSEEN = 0.025  # the tracker's own precision
_PAIR_AT_REST = 0.02  # two views can hardly tell slight parallax from noise

_STEADY = 4  # motion over misfit
_MISFIT_PER_STEP = 0.2  # a gantry's cameras lie up to a tenth of a step out
_ACROSS_PER_ALONG = 0.35


class NotALightFieldError(FileError):
    """The pictures are no light field that opens by itself. `grid` is the likeliest, if any."""

    def __init__(self, path: Path | str, finding: str, grid: tuple[int, int] | None = None) -> None:
        super().__init__(path, f"{finding}. To open it anyway, give --as-grid ROWS COLS or grid=")
        self.finding, self.grid = finding, grid


def refusal(
    source: str, count: int, fault: str, grid: tuple[int, int] | None
) -> NotALightFieldError:
    return NotALightFieldError(source, f"holds no light field: its {count} pictures {fault}", grid)


def shows_several_scenes(tracker: Tracker) -> bool:
    unrelated = 1 - np.mean(list(tracker.related.values()))
    is_large = min(tracker.reference.detail.shape) >= _MIN_SIDE
    return bool(unrelated > _MAX_UNRELATED and is_large and tracker.reference.has_shapes)


def find_fault(
    tracker: Tracker, parallax: Parallax | None, layout: GridLayout, stated: bool
) -> str | None:
    """What the pictures do that views do not, or None.

    Where the source has `stated` a grid, pictures in which nothing moves are a flat scene.
    """
    if shows_several_scenes(tracker):
        return ALBUM
    if parallax is None:
        return None
    # A bracket's bright and dark ends leave little to track.
    if parallax.significance < _BY_CHANCE and _exposure_change(tracker, layout) > _WIDE_BRACKET:
        return _BRACKET
    if _can_be_judged(tracker, parallax) and (
        fault := _motion_fault(tracker, parallax, layout, stated)
    ):
        return fault
    if stated or parallax.explained.mean() > _MOSTLY or parallax.significance < _PLAIN:
        return None
    positions = camera_positions(tracker.tracks)
    return _UNORDERED if positions and is_out_of_order(positions, layout) else None


def _motion_fault(
    tracker: Tracker, parallax: Parallax, layout: GridLayout, stated: bool
) -> str | None:
    explained = parallax.explained.mean()
    doubtful = parallax.significance < _PLAIN and explained < _MOSTLY
    if (doubtful or explained < _IN_PART) and _exposure_change(tracker, layout) > _EXPOSURE_CHANGE:
        return _BRACKET
    at_rest = not stated and _is_at_rest(parallax, len(tracker.related))
    if at_rest and _has_movers(parallax) and _background(parallax) < _FIXED:
        return _STILL
    motion = np.median(parallax.amplitudes)
    if doubtful and motion < _IN_PLACE:
        # Moving content changes a region's sharpness too.
        least = _SHARPNESS_CHANGE + motion / min(tracker.reference.detail.shape) * _REGIONS
        least = _CLEAR_SHARPNESS_CHANGE if parallax.significance < _BY_CHANCE else least
        if _sharpness_change(tracker, layout) > (_SLIGHT_SHARPNESS_CHANGE if at_rest else least):
            return _FOCAL_STACK
    if at_rest:
        return _STILL
    uneven_steps = _MISFIT_PER_STEP * _step(parallax) if explained > _NEARLY_ALL else 0
    if parallax.misfit > max(_MAX_MISFIT, uneven_steps):
        return _SHAKY
    if parallax.deviations.all() and parallax.significance > _BEYOND_STRIPES:
        return None
    return _ASKEW if _is_askew(parallax) or (not stated and _drifts(parallax)) else None


def _can_be_judged(tracker: Tracker, parallax: Parallax) -> bool:
    """Fine texture looks like noise, until its corners are found again."""
    refound = len(parallax.slopes) > _MOSTLY * len(tracker.tracks.points)
    is_large = min(tracker.reference.detail.shape) >= _MIN_SIDE_FOR_MOTION
    return is_large and bool(refound or tracker.reference.has_shapes)


def _step(parallax: Parallax) -> float:
    """The typical motion from one view to the next."""
    return float(np.median(abs(parallax.slopes).max(axis=(1, 2))))


def _is_askew(parallax: Parallax) -> bool:
    spans = (parallax.slopes * parallax.deviations[:, None]).reshape(-1, 4)
    upright, swapped = np.hypot(spans[:, 0], spans[:, 3]), np.hypot(spans[:, 1], spans[:, 2])
    across, along = np.sort(np.median([upright, swapped], axis=1))
    # Corners on stripes slide along them. A zoom cannot pass for parallax along two axes.
    is_explained = _unexplained(parallax) < _MAX_UNEXPLAINED or parallax.deviations.all()
    slides = is_explained and parallax.explained.mean() > _MOSTLY
    return bool(across > max(_MAX_ACROSS, _ACROSS_PER_ALONG * along) and not slides)


def _unexplained(parallax: Parallax) -> float:
    """The typical corner's motion that no disparity accounts for."""
    return float(np.median(parallax.amplitudes * np.sqrt(abs(1 - parallax.explained))))


def _drifts(parallax: Parallax) -> bool:
    """Whether corners move steadily, but no more as parallax would move them than otherwise."""
    steady = np.median(parallax.amplitudes) > max(_STEADY * parallax.misfit, 2 * _AT_REST)
    by_chance = parallax.significance < _BEYOND_NOISE and parallax.explained.mean() < _BEYOND_CHANCE
    strays = parallax.significance < _PLAIN and _unexplained(parallax) > 2 * _MAX_UNEXPLAINED
    return bool(steady and (by_chance or strays))


def _is_at_rest(parallax: Parallax, views: int) -> bool:
    """Whether the camera stood still. Things may have moved before it, in ways of their own."""
    if parallax.significance > _BEYOND_MOVING_THINGS or parallax.explained.mean() > _BEYOND_CHANCE:
        return False
    at_rest = _background(parallax) < (_AT_REST if views > 2 else _PAIR_AT_REST)
    is_noise = parallax.significance < _BEYOND_NOISE or np.median(parallax.amplitudes) < _UNSEEN
    return at_rest and bool(is_noise or _has_movers(parallax))


def _background(parallax: Parallax) -> float:
    return float(np.percentile(parallax.amplitudes, 25))


def _has_movers(parallax: Parallax) -> bool:
    moving = parallax.amplitudes > max(_AT_REST, 4 * _background(parallax))
    return bool(np.mean(moving & (parallax.explained < _MOSTLY)) > _MIN_MOVERS)


def _exposure_change(tracker: Tracker, layout: GridLayout) -> float:
    levels = [[picture.brightness + 1] for picture in tracker.reduced.values()]
    return float(_change(np.log(levels), tracker, layout)[0])


def _sharpness_change(tracker: Tracker, layout: GridLayout) -> float:
    """That of the region, among sixteen, a third of the way down from the most changed."""
    sharpness = []
    for picture in tracker.reduced.values():
        edges = abs(cv2.Laplacian(cv2.GaussianBlur(picture.grey, (3, 3), 0), -1))
        regions = cv2.resize(edges, (_REGIONS, _REGIONS), interpolation=cv2.INTER_AREA).ravel()
        sharpness.append(regions / (picture.brightness + 1) + 1e-3)
    return float(np.percentile(_change(np.log(sharpness), tracker, layout), 67))


def _change(values: np.ndarray, tracker: Tracker, layout: GridLayout) -> np.ndarray:
    """The deviation of (views, n) values, less the fall towards a lenslet camera's outer views."""
    offsets = layout.places(np.array(list(tracker.reduced))) - (np.array(layout.grid) - 1) / 2
    design = np.column_stack([np.ones(len(values)), (offsets**2).sum(axis=1)])
    design = design[:, : 1 + (min(layout.grid) > 2)]
    return (values - design @ np.linalg.lstsq(design, values, rcond=None)[0]).std(axis=0)
