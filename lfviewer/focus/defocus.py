"""A layered scene through any lens: sliced by depth, each slice blurred, and all composited.

Wide blurs are made on a coarser level of a pyramid, so no slice costs more than a narrow one.
"""

from functools import partial
from math import ceil, sqrt
from typing import NamedTuple

import cv2
import numpy as np

from lfviewer.focus.bokeh import Opening
from lfviewer.focus.camera import Camera
from lfviewer.focus.points import Points
from lfviewer.focus.shift_sum import FUSED, sum_lines
from lfviewer.geometry.warping import displacement
from lfviewer.kernels import kernel, parallel_rows

_ALPHA, _RADIUS = 3, 4
"""After a composite's red, green and blue: its coverage, and its blur's radius times that."""

_FINEST_STEP = 0.6
_SHARP_SLICES = 24
_TABLE_SIZE = 8192
# What splatting onto a coarser level and enlarging it again add, in its px².
_LEVEL_VARIANCE = 0.37
# As a share of the lens's radius. Steeper surfaces would hide parts of themselves.
_MOST_LEAN = 0.25
_NO_TAP = 1e-6
_BAND_ROWS = 64
_BACKDROP_WEIGHT = np.float32(2e-3)
_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)


class Quality(NamedTuple):
    widest: float
    """The largest radius of blur, in pixels, before a level of half the size is used."""
    ratio: float
    """Between the radii of neighbouring slices."""
    in_quadrants: bool
    """Composite each quarter of the lens apart, since each sees past other edges."""


class Defocused(NamedTuple):
    picture: np.ndarray
    radius: np.ndarray
    """The mean radius, in pixels, of the blur of what each pixel shows."""


def defocused(points: Points, camera: Camera, opening: Opening, quality: Quality) -> Defocused:
    """`points` as `camera` shows them, through `opening` in place of its own aperture."""
    slices = _Slices(points, camera, opening.radius, quality)
    parts = opening.quadrants() if quality.in_quadrants else [opening]
    totals: dict[int, np.ndarray] = {}

    def composite(index: int, _: int) -> None:
        totals[index] = _Compositor(slices, parts[index]).picture()

    parallel_rows(composite, len(parts), band=1)
    mean = np.zeros((*slices.shape, 4), np.float32)
    for index, part in enumerate(parts):
        share = np.float32(part.weights.sum() / opening.weights.sum())
        add = partial(_add_normalised, mean, totals.pop(index), points.backdrop, share)
        parallel_rows(add, len(mean))
    return Defocused(cv2.cvtColor(mean, cv2.COLOR_RGBA2RGB), mean[..., 3])


def _enlarged(coarser: np.ndarray | None, shape: tuple[int, ...]) -> np.ndarray:
    if coarser is None:
        return np.zeros((*shape, 5), np.float32)
    return np.ascontiguousarray(cv2.resize(coarser, None, fx=2, fy=2)[: shape[0], : shape[1]])


class _Slices:
    """The points from far to near. Each is shared between the two slices around it."""

    def __init__(self, points: Points, camera: Camera, lens: float, quality: Quality) -> None:
        shape = self.shape = points.backdrop.shape[:2]
        defocus = (points.disparity - camera.focus_at(points.y, points.x, shape)) / points.shrink
        sharp = camera.depth_of_field / 2 / points.shrink
        # A blur far wider than the picture is as even as a wider one.
        limit = sharp + 2 * max(shape) / lens
        low, high = np.clip([defocus.min(), defocus.max()], -limit, limit).tolist()
        depths = _slice_depths(low, high, sharp, lens, quality.ratio)
        self.blurs = depths - depths.clip(-sharp, sharp)
        radii = abs(self.blurs) * lens
        self.levels = np.ceil(np.log2(np.maximum(radii / quality.widest, 1))).astype(int)
        table = np.interp(np.linspace(low, high, _TABLE_SIZE), depths, np.arange(len(depths)))
        scale = np.float32((_TABLE_SIZE - 1) / max(high - low, 1e-6))
        self.order = _sorted(defocus, np.float32(low), scale, table.astype(np.float32), len(depths))
        self.points, self.lens = points, lens
        self._defocus, self._sharp, self._viewpoint = defocus, np.float32(sharp), camera.viewpoint

    def seen_through(self, opening: Opening) -> np.ndarray:
        """(3, points): the y and x about which each is blurred, and how much area it covers."""
        centroid, variances = opening.moments
        rates = [displacement(1.0, self._viewpoint), displacement(1.0, tuple(centroid)), variances]
        lens = np.array(rates, np.float32), np.float32(_MOST_LEAN * self.lens), self._sharp
        return _placed(self.points.y, self.points.x, self._defocus, self.points.slopes, *lens)

    def on_level(self, level: int) -> list[int]:
        """The slices of one level that hold points, from near to far."""
        starts = self.order[-1]
        found = np.flatnonzero(self.levels == level)[::-1].tolist()
        return [index for index in found if starts[max(index - 1, 0)] < starts[index + 1]]


class _Compositor:
    def __init__(self, slices: _Slices, opening: Opening) -> None:
        self._slices, self._opening = slices, opening
        self._points = slices.seen_through(opening), slices.points.colours, *slices.order
        self._scratch = np.empty(0, np.float32)

    def picture(self) -> np.ndarray:
        """From near to far: down the pyramid to the focus, and what is behind that under it."""
        slices = self._slices
        front: np.ndarray | None = None
        behind: np.ndarray | None = None
        for level in range(slices.levels.max(), -1, -1):
            shape = tuple(-(-side >> level) for side in slices.shape)
            front, farther = _enlarged(front, shape), behind
            behind = np.zeros_like(front) if level else front
            for index in slices.on_level(level):
                self._add_under(front if slices.blurs[index] > 0 else behind, index, level)
            if farther is not None:
                add = partial(_add_picture_under, behind, _enlarged(farther, shape))
                parallel_rows(add, len(behind))
        assert front is not None
        return front

    def _add_under(self, total: np.ndarray, index: int, level: int) -> None:
        """Blur one slice into what `total`, a picture of its level, leaves uncovered."""
        blur = float(self._slices.blurs[index])
        radius = abs(blur) * self._slices.lens
        if level:
            blur *= sqrt(0.25**level - 4 * _LEVEL_VARIANCE / radius**2)
        spread = self._opening.spread_function(blur)
        tall, wide = spread.shape
        height, width = total.shape[0] + tall + 2, total.shape[1] + wide + 1
        if self._scratch.size < 4 * height * width:
            self._scratch = np.empty(5 * height * width, np.float32)
        sums = self._scratch[: 4 * height * width].reshape(height, width, 4)
        extents = _splat(sums, self._points, index, level, tall // 2 + 2, wide // 2 + 1)
        lens = *_taps(spread, width), tall, wide, np.float32(radius)
        parallel_rows(partial(_blur_under, total, sums, extents, *lens), len(total), _BAND_ROWS)


def _slice_depths(low: float, high: float, sharp: float, lens: float, ratio: float) -> np.ndarray:
    """Ascending values of defocus around `low` to `high`. Up to `sharp`, there is no blur."""
    radii = [_FINEST_STEP]
    while sharp + radii[-1] / lens <= max(high, -low):
        radii.append(max(radii[-1] + _FINEST_STEP, radii[-1] * ratio))
    blurred = sharp + np.array(radii) / lens
    # What is sharp is sliced too, since one sharp surface may hide another.
    steps = min(ceil(2 * sharp * lens / _FINEST_STEP), _SHARP_SLICES)
    return np.concatenate([-blurred[::-1], np.linspace(-sharp, sharp, steps + 1), blurred])


@kernel
def _sorted(
    defocus: np.ndarray, low: np.float32, scale: np.float32, table: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each point's fractional slice, the points in order of it, and where each slice starts."""
    places, starts = np.empty_like(defocus), np.zeros(count + 2, np.int64)
    for n in range(len(defocus)):
        entry = min(max((defocus[n] - low) * scale + _HALF, _ZERO), np.float32(len(table) - 1))
        places[n] = table[np.uint32(entry)]
        starts[np.uint32(places[n]) + 2] += 1
    starts, order = np.cumsum(starts), np.empty(len(defocus), np.uint32)
    for n in range(len(defocus)):
        following = np.uint32(places[n]) + 1
        order[starts[following]] = n
        starts[following] += 1
    return places, order, starts


@kernel
def _placed(
    ys: np.ndarray,
    xs: np.ndarray,
    defocus: np.ndarray,
    slopes: np.ndarray,
    lens: np.ndarray,
    most_lean: np.float32,
    sharp: np.float32,
) -> np.ndarray:
    """A slanted surface looks larger from the side of the lens that it faces, so its blur leans.

    Without that, a blurred round object would thin out and show what is behind it.
    """
    (view_y, view_x), (centroid_y, centroid_x), (variance_y, variance_x) = lens
    placed = np.empty((3, len(ys)), np.float32)
    for n in range(len(ys)):
        lean_y, lean_x = variance_y * slopes[0, n], variance_x * slopes[1, n]
        blur = defocus[n] - min(max(defocus[n], -sharp), sharp)
        blur *= most_lean / max(np.sqrt(lean_y * lean_y + lean_x * lean_x), most_lean)
        placed[0, n] = ys[n] + defocus[n] * view_y + blur * lean_y
        placed[1, n] = xs[n] + defocus[n] * view_x + blur * lean_x
    for n in range(len(ys)):
        stretch = (view_y + centroid_y) * slopes[0, n] + (view_x + centroid_x) * slopes[1, n]
        placed[2, n] = _ONE + min(max(stretch, -_ONE), _ONE)
    return placed


@kernel
def _splat(
    sums: np.ndarray,
    points: tuple[np.ndarray, ...],
    index: int,
    level: int,
    top: int,
    left: int,
) -> np.ndarray:
    """Draw one slice with its corner at (top, left), and sum it down the columns.

    Returns the first and last column that was drawn in each row.
    """
    (places, colours, slices, order, starts), (height, width, _) = points, sums.shape
    flat, extents = sums.reshape(-1), np.empty((height, 2), np.int32)
    flat[:], extents[:, 0], extents[:, 1] = 0, width, -1
    scale = np.float32(0.5**level)
    first_y, first_x = np.float32(top + scale / 2 - 0.5), np.float32(left + scale / 2 - 0.5)
    for n in order[starts[max(index - 1, 0)] : starts[index + 1]]:
        y, x = places[0, n] * scale + first_y, places[1, n] * scale + first_x
        if not (0 <= y < height - 1 and 0 <= x < width - 1):
            continue
        weight = (_ONE - abs(slices[n] - np.float32(index))) * scale * scale * places[2, n]
        row, col = np.int32(y), np.int32(x)
        down, across = y - np.float32(row), x - np.float32(col)
        colour = colours[n, 0], colours[n, 1], colours[n, 2], _ONE
        for i in range(row, row + 1 + (down > 0)):
            share = weight * (down if i > row else _ONE - down)
            at = np.uint64(4 * (i * width + col))
            for channel in range(4):
                value = share * colour[channel]
                flat[at + np.uint64(channel)] += value - value * across
                flat[at + np.uint64(channel + 4)] += value * across
            extents[i, 0], extents[i, 1] = min(extents[i, 0], col), max(extents[i, 1], col + 1)
    for i in range(1, height):
        above, line = sums[i - 1].reshape(-1), sums[i].reshape(-1)
        for j in range(len(line)):
            line[j] += above[j]
    return extents


@kernel
def _taps(spread: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Where to read the sums of `_splat`, and by what weights, to convolve with `spread`.

    Sums down the columns need taps only where the lens changes, which is along its rim.
    """
    (tall, wide), count, negligible = spread.shape, 0, _NO_TAP * spread.max()
    most = spread.size + wide + FUSED
    starts, shares = np.zeros(most, np.uint64), np.zeros(most, np.float32)
    for row, col in np.ndindex(tall + 1, wide):
        step = (spread[row, col] if row < tall else 0) - (spread[row - 1, col] if row else 0)
        if abs(step) > negligible:
            starts[count], shares[count] = 4 * ((tall + 1 - row) * width + wide - col), step
            count += 1
    return starts[: count + FUSED], shares[: count + FUSED]


@kernel
def _blur_under(
    total: np.ndarray,
    sums: np.ndarray,
    extents: np.ndarray,
    starts: np.ndarray,
    shares: np.ndarray,
    tall: int,
    wide: int,
    radius: np.float32,
    top: int,
    bottom: int,
) -> None:
    flat, width = sums.reshape(-1), total.shape[1]
    line = np.zeros(4 * width, np.float32)
    for i in range(top, bottom):
        drawn = extents[i + 2 : i + tall + 2]
        left, right = max(drawn[:, 0].min() - wide, 0), min(drawn[:, 1].max(), width)
        if left < right:
            blurred, source = line[: 4 * (right - left)], flat[4 * (i * sums.shape[1] + left) :]
            sum_lines(blurred, source, starts, shares, len(shares) - FUSED, None)
            row = total[i, left:right].reshape(-1)
            for j in range(np.uint64(right - left)):
                alpha = blurred[4 * j + _ALPHA]
                share = _uncovered_share(row[5 * j + _ALPHA], alpha)
                for channel in range(4):
                    row[5 * j + channel] += share * blurred[4 * j + channel]
                row[5 * j + _RADIUS] += share * alpha * radius


@kernel
def _uncovered_share(covered: np.float32, alpha: np.float32) -> np.float32:
    """Coverage adds up until it is full. With "over", a surface would leak between its slices."""
    return min(max(_ONE - covered, _ZERO) / max(alpha, np.float32(1e-9)), _ONE)


@kernel
def _add_picture_under(total: np.ndarray, picture: np.ndarray, top: int, bottom: int) -> None:
    front, behind = total[top:bottom].reshape(-1), picture[top:bottom].reshape(-1)
    for j in range(np.uint64(len(front) // 5)):
        share = _uncovered_share(front[5 * j + _ALPHA], behind[5 * j + _ALPHA])
        for channel in range(5):
            front[5 * j + channel] += share * behind[5 * j + channel]


@kernel
def _add_normalised(
    mean: np.ndarray,
    total: np.ndarray,
    backdrop: np.ndarray,
    share: np.float32,
    top: int,
    bottom: int,
) -> None:
    """Add a `share` of a composite's colour and radius to `mean`, as if its coverage were full."""
    for i in range(top, bottom):
        for j in range(mean.shape[1]):
            alpha = max(total[i, j, _ALPHA], _ZERO)
            missing = _BACKDROP_WEIGHT * max(_ONE - alpha, _ZERO)
            scale = share / (alpha + missing)
            for channel in range(3):
                colour = total[i, j, channel] + missing * backdrop[i, j, channel]
                mean[i, j, channel] += colour * scale
            mean[i, j, 3] += total[i, j, _RADIUS] * scale
