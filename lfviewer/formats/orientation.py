"""Turning the grid so that rows run down, columns run right and larger disparity is nearer."""

import math
from collections import Counter
from dataclasses import dataclass, replace

import cv2
import numpy as np

from lfviewer.formats.grid_layout import rearrange
from lfviewer.formats.occlusion import occlusion_votes
from lfviewer.formats.thumbnails import normalised_thumbnail, reduction
from lfviewer.lightfield import LightField, Orientation, ViewIndex

CHOSEN = "as you chose"
"""The reason given for an orientation that the user set."""

_FINE_PIXELS = 400_000
_MIN_CORNERS = 8
_MIN_SHARE = 0.15
_DOMINANCE = 2.5

# Of (dx, dy) per column and (dx, dy) per row, those that are the motion per step rightwards and
# downwards: without a swap, and with one.
_ALONG = {False: [0, 3], True: [2, 1]}

# Standard deviations from chance. Turning over a grid that shows no other fault takes
# strong evidence; choosing which of two disagreeing axes to reverse takes little.
_SURE = 3.0
_LIKELY = 1.0

_WORKING_PIXELS = 100_000
_MIN_SIDE = 16
_CORNERS = 200
_WANTED_MOTION = 4.0  # pixels: far above the tracker's error, and well within its reach
_MIN_MOTION = 0.15
_MAX_ROUND_TRIP = 0.4


@dataclass(frozen=True)
class Parallax:
    """Each corner's (dx, dy) per column step and per row step, in views reduced by `factor`.

    Along an axis with a single view the motion is zero. Less than `floor` may be noise.
    """

    per_column: np.ndarray
    per_row: np.ndarray
    floor: float
    factor: int


def turn_grid(grid: np.ndarray, orientation: Orientation) -> np.ndarray:
    """A view of an array whose first two axes are the grid's, with `orientation` applied."""
    if orientation.swap_axes:
        grid = grid.swapaxes(0, 1)
    return grid[
        :: -1 if orientation.reverse_rows else 1, :: -1 if orientation.reverse_columns else 1
    ]


def turn_in_place(lf: LightField, orientation: Orientation) -> LightField:
    """Apply `orientation` within the memory of `lf`, which must not be used afterwards."""
    sources = turn_grid(np.arange(lf.valid.size).reshape(lf.grid), orientation)
    stack = lf.views.reshape(-1, *lf.views.shape[2:])
    rearrange(stack, np.argsort(sources, axis=None))
    views = stack.reshape(*sources.shape, *stack.shape[1:])
    return replace(lf, views=views, valid=turn_grid(lf.valid, orientation).copy())


def reoriented(lf: LightField, orientation: Orientation | None) -> LightField:
    """What `load` would give with `orientation`, in the memory of a field that it has loaded."""
    if lf.origin is None or orientation is None or orientation == lf.origin.orientation:
        return lf
    current = lf.origin.orientation
    undo = _swapped(replace(current, swap_axes=False)) if current.swap_axes else current
    views, valid = (turn_grid(turn_grid(a, undo), orientation) for a in (lf.views, lf.valid))
    origin = replace(lf.origin, orientation=orientation, orientation_reason=CHOSEN)
    return replace(lf, views=views, valid=valid, origin=origin)


def describe_orientation(orientation: Orientation) -> str:
    """For example "axes swapped, columns reversed"."""
    done = {
        "axes swapped": orientation.swap_axes,
        "rows reversed": orientation.reverse_rows,
        "columns reversed": orientation.reverse_columns,
    }
    return ", ".join(words for words, applies in done.items() if applies) or "as stored"


def find_orientation(stored: LightField, convention: Orientation) -> tuple[Orientation, str]:
    """The orientation that the pixels show, and why. Where they show none, `convention` holds."""
    parallax = _measure_parallax(_turned(stored, convention))
    found = parallax and _agreeing_axes(parallax)
    if not parallax or not found:
        return convention, "the views show too little parallax, so the format's convention holds"
    swap, mirror, disparities = found
    orientation = _swapped(convention) if swap else convention
    orientation = replace(orientation, reverse_columns=orientation.reverse_columns != mirror)
    turned = _turned(stored, orientation)
    # Slight parallax hides little, so where a thumbnail is undecided a larger picture is tried.
    for factor in sorted({parallax.factor, reduction(stored.view_shape, _FINE_PIXELS)})[::-1]:
        lead = _lead(*occlusion_votes(turned, disparities * parallax.factor, factor))
        if abs(lead) >= _SURE:
            break
    if abs(lead) < (_LIKELY if mirror else _SURE):
        return orientation, "parallax gives the axes; no occlusion tells near from far"
    if lead < 0:
        orientation = _inside_out(orientation, turned.grid)
    return orientation, "parallax gives the axes, and occlusions tell near from far"


def _lead(in_front: int, behind: int) -> float:
    """The majority in standard deviations. A narrow one is never sure, however many vote."""
    lead = (in_front - behind) / math.sqrt(in_front + behind + 1)
    if max(in_front, behind) >= _DOMINANCE * min(in_front, behind):
        return lead
    return min(max(lead, -_LIKELY), _LIKELY)


def _turned(lf: LightField, orientation: Orientation) -> LightField:
    return LightField(turn_grid(lf.views, orientation), turn_grid(lf.valid, orientation))


def _swapped(first: Orientation) -> Orientation:
    """`first`, followed by a swap."""
    return Orientation(not first.swap_axes, first.reverse_columns, first.reverse_rows)


def _inside_out(first: Orientation, grid: tuple[int, ...]) -> Orientation:
    """`first`, followed by the reversal of each axis that has several views."""
    return replace(
        first,
        reverse_rows=first.reverse_rows != (grid[0] > 1),
        reverse_columns=first.reverse_columns != (grid[1] > 1),
    )


def _agreeing_axes(parallax: Parallax) -> tuple[bool, bool, np.ndarray] | None:
    """Whether to swap, whether to reverse the columns then, and the corners' disparities after."""
    motion = np.hstack([parallax.per_column, parallax.per_row])
    # Differences between corners come first, since views may be shifted along one axis only.
    # A flat scene has none, and its common motion decides.
    relative = motion - np.roll(motion, 1, axis=0)
    found = _vote(relative, parallax.floor) or _vote(motion, parallax.floor)
    if found is None:
        return None
    right, down = motion[:, _ALONG[found[0]]].T
    return *found, -(down if down.any() else right)


def _vote(motion: np.ndarray, floor: float) -> tuple[bool, bool] | None:
    """The (swap, mirror) under which most corners move along the axes, and alike along both."""
    tallies: Counter[tuple[bool, bool]] = Counter()
    for swap, along in _ALONG.items():
        measured = [axis for axis in along if motion[:, axis].any()]
        if measured:
            first, last = motion[:, measured[0]], motion[:, measured[-1]]
            stray = abs(motion[:, _ALONG[not swap]]).max(axis=1)
            clear = np.minimum(abs(first), abs(last)) > np.maximum(2 * stray, floor)
            tallies.update((swap, bool(product < 0)) for product in (first * last)[clear])
    for winner, count in tallies.most_common(1):
        rivals = tallies.total() - count
        if count >= max(_MIN_CORNERS, _DOMINANCE * rivals, _MIN_SHARE * len(motion)):
            return winner
    return None


def _measure_parallax(lf: LightField) -> Parallax | None:
    """None where there is nothing to follow."""
    if lf.valid.sum() < 2 or min(lf.view_shape) < _MIN_SIDE:
        return None
    reference = lf.reference_view
    factor = reduction(lf.view_shape, _WORKING_PIXELS)
    picture = _grey(lf.views[reference], factor)
    corners = cv2.goodFeaturesToTrack(picture, _CORNERS, 0.003, max(picture.shape) / 40)
    if corners is None:
        return None

    def follow(steps: float) -> Parallax | None:
        offsets = _partners(lf, reference, steps)
        others = (_grey(lf.views[tuple(offset + reference)], factor) for offset in offsets)
        motion = np.stack([_track(picture, other, corners) for other in others])
        motion = motion[:, np.isfinite(motion).all(axis=(0, 2))]
        per_row, per_column = np.tensordot(np.linalg.pinv(offsets), motion, 1)
        floor = _MIN_MOTION / np.abs(offsets).max(axis=1).min()
        return Parallax(per_column, per_row, floor, factor) if motion.size else None

    rough = follow(1)
    if rough is None:
        return None
    speed = np.percentile(np.abs([rough.per_column, rough.per_row]).max(axis=(0, 2)), 90)
    steps = _WANTED_MOTION / max(speed, _WANTED_MOTION / max(lf.grid))
    return rough if steps < 1.5 else follow(steps)


def _partners(lf: LightField, reference: ViewIndex, steps: float) -> np.ndarray:
    """Offsets of up to two views in independent directions, about `steps` along each axis."""
    offsets = np.argwhere(lf.valid) - reference
    offsets = offsets[offsets.any(axis=1)]
    chosen: list[np.ndarray] = []
    for along, across in ((1, 0), (0, 1)):
        if len(offsets):
            miss = abs(abs(offsets[:, along]) - steps) + 2 * steps * abs(offsets[:, across])
            chosen.append(best := offsets[miss.argmin()])
            offsets = offsets[offsets[:, 0] * best[1] != offsets[:, 1] * best[0]]
    return np.array(chosen)


def _grey(view: np.ndarray, factor: int) -> np.ndarray:
    return cv2.cvtColor(normalised_thumbnail(view, factor), cv2.COLOR_RGB2GRAY)


def _track(picture: np.ndarray, other: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """(corners, 2) motion into `other`; NaN where following it back leads elsewhere."""
    there, found, _ = cv2.calcOpticalFlowPyrLK(picture, other, corners, None, winSize=(9, 9))
    back, returned, _ = cv2.calcOpticalFlowPyrLK(other, picture, there, None, winSize=(9, 9))
    closed = np.linalg.norm(back - corners, axis=-1) < _MAX_ROUND_TRIP
    followed = (closed & (found > 0) & (returned > 0)).reshape(-1, 1)
    return np.where(followed, (there - corners).reshape(-1, 2), np.nan)
