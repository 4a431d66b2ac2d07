"""Turning the grid so that rows run down, columns run right and larger disparity is nearer."""

import math
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lfviewer.formats.grid_layout import rearrange
from lfviewer.formats.occlusion import occlusion_votes
from lfviewer.formats.parallax import Parallax
from lfviewer.formats.thumbnails import reduction
from lfviewer.lightfield import LightField, Orientation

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
_SURE = 2.0
_LIKELY = 1.0

_MIN_SIGNIFICANCE = 3.0  # of the parallax, for it to swap or mirror an axis
_WORKING_PIXELS = 100_000
_MIN_MOTION = 0.05  # a corner's standard deviation along an axis, in the tracker's pixels

# Between the near and the far in the outermost view.
_MIN_RELIEF = 0.25  # pixels
_PLAIN_RELIEF = 1.0  # the tracker's pixels
_OVER_ERRORS = 1.5


class Finding(NamedTuple):
    """An orientation and its reason. If `undecided`, near and far are a guess that matters."""

    orientation: Orientation
    reason: str
    undecided: bool = False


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
    origin = replace(lf.origin, orientation=orientation, orientation_reason=CHOSEN, undecided=False)
    return replace(lf, views=views, valid=valid, origin=origin)


def inside_out(lf: LightField) -> Orientation:
    """The orientation, for `load` or `reoriented`, that exchanges near and far in `lf`."""
    return _inside_out(lf.origin.orientation if lf.origin else Orientation(), lf.grid)


def describe_orientation(orientation: Orientation) -> str:
    """For example "axes swapped, columns reversed"."""
    done = {
        "axes swapped": orientation.swap_axes,
        "rows reversed": orientation.reverse_rows,
        "columns reversed": orientation.reverse_columns,
    }
    return ", ".join(words for words, applies in done.items() if applies) or "as stored"


def find_orientation(
    stored: LightField, parallax: Parallax | None, convention: Orientation, may_swap: bool = True
) -> Finding:
    """The orientation that the pixels show. Where they show none, `convention` holds."""
    found = parallax and _agreeing_axes(parallax, convention)
    if not parallax or not found or (found[0] and not may_swap):
        reason = "no parallax shows the axes, so the format's convention holds"
        return Finding(convention, reason, parallax is not None and _has_depth(parallax, stored))
    swap, mirror, disparities = found
    orientation = _swapped(convention) if swap else convention
    orientation = replace(orientation, reverse_columns=orientation.reverse_columns != mirror)
    turned = _turned(stored, orientation)
    # Slight parallax hides little, so where a thumbnail is undecided a larger picture is tried.
    factors = {reduction(stored.view_shape, pixels) for pixels in (_WORKING_PIXELS, _FINE_PIXELS)}
    for factor in sorted(factors, reverse=True):
        lead = _lead(*occlusion_votes(turned, disparities, factor))
        if abs(lead) >= _SURE:
            break
    if abs(lead) >= (_LIKELY if mirror else _SURE) and lead < 0:
        orientation = _inside_out(orientation, turned.grid)
    if abs(lead) >= _SURE:
        return Finding(orientation, "parallax gives the axes, and occlusions tell near from far")
    reason = "parallax gives the axes; no occlusion tells near from far"
    return Finding(orientation, reason, _has_depth(parallax, stored))


def _has_depth(parallax: Parallax, lf: LightField) -> bool:
    """Whether the corners' disparities differ by more than their errors, and enough to be seen."""
    slopes = parallax.slopes[parallax.explained > 0.5]
    if len(slopes) < _MIN_CORNERS:
        return False
    spreads = np.ptp(np.percentile(slopes, (5, 95), axis=0), axis=0)[parallax.deviations > 0]
    # Depth spreads the motion along an axis of the grid. Errors spread it across as well.
    across, along = np.sort(spreads).mean(axis=0) * (max(lf.grid) // 2)
    is_real = along > min(_OVER_ERRORS * across, _PLAIN_RELIEF)
    return bool(is_real and along * parallax.factor > _MIN_RELIEF)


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


def _agreeing_axes(
    parallax: Parallax, convention: Orientation
) -> tuple[bool, bool, np.ndarray] | None:
    """Whether to swap, whether to reverse the columns then, and the corners' disparities after."""
    slopes = parallax.slopes[:, ::-1] if convention.swap_axes else parallax.slopes
    signs = np.where([[convention.reverse_columns], [convention.reverse_rows]], -1, 1)
    motion = (slopes * signs).reshape(-1, 4)
    floor = _MIN_MOTION / parallax.deviations.max()
    # Differences between corners come first, since views may be shifted along one axis only.
    # A flat scene has none, and its common motion decides.
    relative = motion - np.roll(motion, 1, axis=0)
    found = _vote(relative, floor) or _vote(motion, floor)
    if found is None:
        return None
    right, down = motion[:, _ALONG[found[0]]].T
    if any(found) and parallax.significance < _MIN_SIGNIFICANCE:
        return None
    return *found, -parallax.factor * (down if down.any() else right)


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
