"""Tracing each pixel's rays into the views, for what a plain shift cannot render.

Rays are summed in three layers: those that end well in front of the focus, near it, and well
behind it. The outer two are undersampled, so they are blurred before alpha compositing.
One row's rays into one view go through several short loops, since most of those vectorise.
"""

from functools import partial
from math import ceil, erfc, hypot
from typing import NamedTuple

import cv2
import numpy as np

from lfviewer.focus.camera import Camera
from lfviewer.focus.pinhole import PinholeView, Surfaces
from lfviewer.focus.shift_sum import MISS_WEIGHT, bracket, light_table, pixel_rows
from lfviewer.geometry.warping import displacement
from lfviewer.kernels import kernel, parallel_rows
from lfviewer.lightfield import LightField

FRONT, SHARP, BEHIND = range(3)
WEIGHT, GAP = 3, 4
"""After a layer's red, green and blue: its rays' weight, and their weighted gap in pixels."""

BANDING_STARTS, BANDING_FULL = 2.25, 3.0
"""Gaps, in pixels, between the copies of a point that neighbouring views give."""

_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)
_OCCLUDED_WEIGHT = np.float32(1e-3)

Spread = tuple[bool, bool]
"""Whether the views lie apart vertically, and horizontally."""

_EDGE_SHARE = 0.4
_LEVEL_RATIO = 1.4
_CLOSE_ENOUGH = 1.02
_TINY = np.float32(1e-20)
_FALLBACK_WEIGHT = np.float32(1e-3)


class _ZBufferScale(NamedTuple):
    """How to read a view's z-buffer from `Surfaces`."""

    far: np.float32
    step: np.float32
    cells_per_pixel: np.float32


class _Rays(NamedTuple):
    """One row's rays: where they meet a view, the disparity they aim at, and what they count."""

    y: np.ndarray
    x: np.ndarray
    aim: np.ndarray
    weight: np.ndarray


def trace_layers(
    lf: LightField,
    camera: Camera,
    weights: np.ndarray,
    pitch: float,
    shape: tuple[int, int],
    surfaces: Surfaces | None,
    sharp: PinholeView | None,
) -> np.ndarray:
    """float32 (3 layers, 5, *shape) sums over views that lie `pitch` apart.

    With `sharp`, the camera's depth of field is widened.
    """
    ys, xs = map(_pixel_centres, lf.view_shape, shape)
    foci = camera.focus_at(ys[:, None], xs, lf.view_shape)
    used = np.argwhere(weights)
    views = [(row, col) for row, col in used.tolist()]
    parallax = np.array([displacement(1.0, lf.offset(view)) for view in views], np.float32)
    bends = parallax - np.array(displacement(1.0, camera.viewpoint), np.float32)
    if surfaces:
        levels = surfaces.levels(views)
        depth = _ZBufferScale(
            *np.array([surfaces.far, surfaces.step, 1 / surfaces.scale], np.float32)
        )
    else:
        levels, depth, pitch = np.zeros((*lf.grid, 1, 1), np.uint8), _ZBufferScale(*[_ZERO] * 3), 0
    layers = np.zeros((3, 5, len(ys), len(xs)), np.float32)
    scene = pixel_rows(lf), light_table(lf.views.dtype, camera.linear_light), levels, depth
    aperture = used, weights[weights > 0].astype(np.float32), parallax, bends, np.float32(pitch)
    sharp_rows = np.dstack(sharp).swapaxes(1, 2).copy() if sharp else None
    lens = ys, xs, foci.astype(np.float32), sharp_rows, np.float32(camera.depth_of_field / 2)
    parallel_rows(partial(_trace, scene, aperture, *lens, layers), len(ys))
    return layers


def _pixel_centres(size: int, count: int) -> np.ndarray:
    return (np.arange(count, dtype=np.float32) + 0.5) * (size / count) - 0.5


@kernel
def _trace(
    scene: tuple[np.ndarray, np.ndarray, np.ndarray, _ZBufferScale],
    aperture: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.float32],
    ys: np.ndarray,
    xs: np.ndarray,
    foci: np.ndarray,
    sharp: np.ndarray | None,
    reach: np.float32,
    layers: np.ndarray,
    top: int,
    bottom: int,
) -> None:
    (views, table, levels, depth), (used, weights, parallax, bends, pitch) = scene, aperture
    rays = _Rays(xs.copy(), xs.copy(), xs.copy(), xs.copy())
    colours = np.empty((3, len(xs)), np.float32)
    for i in range(top, bottom):
        sums = np.zeros((3, 5, len(xs)), np.float32)
        for n in range(len(used)):
            view, surface = views[used[n, 0], used[n, 1]], levels[used[n, 0], used[n, 1]]
            _aim(rays, ys[i], xs, foci[i], parallax[n, 0], parallax[n, 1], weights[n])
            if sharp is not None:
                _widen(rays, surface, depth, bends[n], reach, sharp[i], sums[SHARP])
            _sample(view, table, rays, colours)
            _add_to_layers(sums, colours, rays.weight, _defocus(rays, surface, depth), pitch)
        for layer, part in np.ndindex(3, 5):
            for j in range(len(xs)):
                layers[layer, part, i, j] = sums[layer, part, j]


@kernel
def _aim(
    rays: _Rays,
    y: np.float32,
    xs: np.ndarray,
    foci: np.ndarray,
    parallax_y: np.float32,
    parallax_x: np.float32,
    weight: np.float32,
) -> None:
    for j in range(len(xs)):
        rays.y[j] = y + foci[j] * parallax_y
        rays.x[j] = xs[j] + foci[j] * parallax_x
    for j in range(len(xs)):
        rays.aim[j], rays.weight[j] = foci[j], weight


@kernel
def _widen(
    rays: _Rays,
    surface: np.ndarray,
    depth: _ZBufferScale,
    bend: np.ndarray,
    reach: np.float32,
    sharp: np.ndarray,
    sharp_sums: np.ndarray,
) -> None:
    """Widen the focus by `reach` each way: through that range a ray runs as the pinhole's does.

    `sharp` holds the pinhole's red, green and blue along the row, and then its disparity.
    """
    aim, weight, seen = rays.aim, rays.weight, sharp[3] - rays.aim
    _advance(rays, np.full_like(aim, reach), bend)
    ahead = _defocus(rays, surface, depth)
    ends_sharp, onward = np.empty_like(aim), np.empty_like(aim)
    for j in range(len(aim)):
        ends_sharp[j] = weight[j] if (ahead[j] <= 0) & (abs(seen[j]) <= reach) else _ZERO
        weight[j] -= ends_sharp[j]
        # Behind the pinhole's foreground, only the view itself can tell what lies there.
        to_surface = seen[j] - reach if seen[j] < 0 else ahead[j]
        onward[j] = _ZERO if ahead[j] > 0 else max(to_surface, -(reach + reach))
    _add(sharp_sums, sharp, ends_sharp)
    _advance(rays, onward, bend)
    # An in-focus occluder of this view must not be smeared over what it hides.
    occluder, apart = _defocus(rays, surface, depth), abs(bend[0]) + abs(bend[1])
    for j in range(len(aim)):
        weight[j] *= _OCCLUDED_WEIGHT if (ahead[j] <= 0) & (occluder[j] * apart > 1) else _ONE


@kernel
def _advance(rays: _Rays, nearer: np.ndarray, bend: np.ndarray) -> None:
    for values, rate in ((rays.y, bend[0]), (rays.x, bend[1]), (rays.aim, _ONE)):
        for j in range(len(values)):
            values[j] += rate * nearer[j]


@kernel
def _defocus(rays: _Rays, surface: np.ndarray, depth: _ZBufferScale) -> np.ndarray:
    """How much nearer than its aim the surface is that each ray meets."""
    y, x, aim = rays.y, rays.x, rays.aim
    (height, width), defocus = surface.shape, np.empty_like(aim)
    cells, levels = np.empty(len(x), np.uint32), surface.ravel()
    for j in range(len(x)):
        row = min(max((y[j] + _HALF) * depth.cells_per_pixel, _ZERO), np.float32(height - 1))
        col = min(max((x[j] + _HALF) * depth.cells_per_pixel, _ZERO), np.float32(width - 1))
        cells[j] = np.floor(row) * np.float32(width) + np.floor(col)
    for j in range(len(x)):
        defocus[j] = depth.far + depth.step * np.float32(levels[cells[j]]) - aim[j]
    return defocus


@kernel
def _sample(view: np.ndarray, table: np.ndarray, rays: _Rays, colours: np.ndarray) -> None:
    """Read each ray's colour, bilinearly, and weigh down the rays that miss the view."""
    y, x, weight = rays.y, rays.x, rays.weight
    corners, shares = np.empty((len(x), 4), np.uint32), np.empty((2, len(x)), np.float32)
    for j in range(len(x)):
        above, below, shares[0, j], presence_y = bracket(y[j], view.shape[0])
        left, right, shares[1, j], presence_x = bracket(x[j], view.shape[1] // 3)
        corners[j, 0], corners[j, 1] = above, below
        corners[j, 2], corners[j, 3] = 3 * left, 3 * right
        weight[j] *= max(presence_y * presence_x, MISS_WEIGHT)
    for j in range(len(x)):
        above, below, left, right = corners[j, 0], corners[j, 1], corners[j, 2], corners[j, 3]
        down, across = shares[0, j], shares[1, j]
        for channel in range(3):
            first, second = left + np.uint32(channel), right + np.uint32(channel)
            upper = _mix(table[view[above, first]], table[view[above, second]], across)
            lower = _mix(table[view[below, first]], table[view[below, second]], across)
            colours[channel, j] = _mix(upper, lower, down)


@kernel
def _mix(first: np.float32, second: np.float32, share: np.float32) -> np.float32:
    return first + share * (second - first)


@kernel
def _add_to_layers(
    sums: np.ndarray,
    colours: np.ndarray,
    weight: np.ndarray,
    defocus: np.ndarray,
    pitch: np.float32,
) -> None:
    start, ramp = np.float32(BANDING_STARTS), np.float32(BANDING_FULL - BANDING_STARTS)
    shares = np.empty((3, len(weight)), np.float32)
    for j in range(len(weight)):
        banded = (abs(defocus[j]) * pitch - start) / ramp
        blurred = weight[j] * min(max(banded, _ZERO), _ONE)
        shares[FRONT, j] = blurred if defocus[j] > 0 else _ZERO
        shares[BEHIND, j] = _ZERO if defocus[j] > 0 else blurred
        shares[SHARP, j] = weight[j] - blurred
    for layer in range(3):
        _add(sums[layer], colours, shares[layer])
        for j in range(len(weight)):
            sums[layer, GAP, j] += shares[layer, j] * abs(defocus[j]) * pitch


@kernel
def _add(sums: np.ndarray, colours: np.ndarray, weight: np.ndarray) -> None:
    for channel in range(3):
        for j in range(len(weight)):
            sums[channel, j] += weight[j] * colours[channel, j]
    for j in range(len(weight)):
        sums[WEIGHT, j] += weight[j]


def compose(layers: np.ndarray, shrink: float, spread: Spread) -> np.ndarray:
    """The float32 (height, width, 3) picture of `layers` traced at 1/`shrink` of full size.

    The views missing between two neighbours would show the same surfaces, moved by a part of the
    gap that their disparity gives. Their sum is therefore the known rays blurred across that gap.
    """
    front, behind = (_smoothed(layers[layer], shrink, spread) for layer in (FRONT, BEHIND))
    return _composited(layers, front, behind)


def _smoothed(layer: np.ndarray, shrink: float, spread: Spread) -> np.ndarray:
    """(height, width, 4) premultiplied colour and alpha, blurred across the local gap."""
    sums, weight, gap = cv2.merge(list(layer[:GAP])), layer[WEIGHT], layer[GAP]
    present = weight > 0
    if not present.any():
        return sums
    size, widest, *_ = cv2.minMaxLoc(gap / (shrink * weight + _TINY), present.view(np.uint8))
    widest = min(widest, max(weight.shape) / 4)
    size = min(max(size, 1), widest)
    window = (2 * int(widest) + 1,) * 2
    wanted = cv2.blur(gap, window) / (shrink * cv2.blur(weight, window) + 1e-9)
    smooth = _blurred(sums, size, spread)
    while size * _CLOSE_ENOUGH < widest:
        share = ((wanted / size - 1) / (_LEVEL_RATIO - 1)).clip(0, 1)
        size *= _LEVEL_RATIO
        cv2.blendLinear(smooth, _blurred(sums, size, spread), 1 - share, share, dst=smooth)
    return smooth


def _blurred(image: np.ndarray, size: float, spread: Spread) -> np.ndarray:
    """A box of `size` closes the gaps exactly.

    Its soft edge hides errors in the depth, and rounds off the steps in a highlight's outline.
    """
    softness = hypot(_EDGE_SHARE * size, 0.4)
    reach = ceil(size / 2 + 2 * softness)
    taps = [erfc((abs(x) - size / 2) / softness) for x in range(-reach, reach + 1)]
    down, across = (np.divide(taps, sum(taps)) if along else np.ones(1) for along in spread)
    return cv2.sepFilter2D(image, -1, across, down)


@kernel
def _composited(layers: np.ndarray, front: np.ndarray, behind: np.ndarray) -> np.ndarray:
    """Alpha-composite the blurred front layer over the others. The back keeps its sharp alpha."""
    picture = np.empty((*front.shape[:2], 3), np.float32)
    for i, j in np.ndindex(*front.shape[:2]):
        behind_weight = layers[BEHIND, WEIGHT, i, j]
        rest_weight = layers[SHARP, WEIGHT, i, j] + behind_weight
        total = rest_weight + layers[FRONT, WEIGHT, i, j]
        alpha = min(front[i, j, WEIGHT] / total, np.float32(1))
        # Where no ray passes the front layer, its own colour shows through it.
        fallback = _FALLBACK_WEIGHT * total * alpha
        for channel in range(3):
            front_colour = front[i, j, channel] / (front[i, j, WEIGHT] + _TINY)
            behind_colour = behind[i, j, channel] / (behind[i, j, WEIGHT] + _TINY)
            rest = layers[SHARP, channel, i, j] + behind_weight * behind_colour
            rest = (rest + fallback * front_colour) / (rest_weight + fallback)
            picture[i, j, channel] = rest + alpha * (front_colour - rest)
    return picture
