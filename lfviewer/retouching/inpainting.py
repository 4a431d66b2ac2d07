"""Synthesising what no view sees, from patches of the same picture at the same depth.

It is coarse-to-fine patch voting (Wexler et al. 2007) with PatchMatch's search (Barnes et al.
2009). A channel of local contrast keeps texture from fading (Newson et al. 2014).
"""

import math

import cv2
import numpy as np

from lfviewer.geometry.masks import inner_distance
from lfviewer.geometry.resampling import interpolate_gaps, resize
from lfviewer.kernels import kernel
from lfviewer.pixels import to_grey

_RADIUS = 3
_SQUARE = np.ones((2 * _RADIUS + 1,) * 2, np.uint8)
_SMALLEST_SIDE = 32
_FINEST_ROUNDS, _MOST_ROUNDS, _PEELING_ROUNDS = 3, 8, 6
_THICKEST_PEELED = 10
_RIM_LEAD, _SYNTHETIC_WEIGHT = 0.25, 0.3
_CONTRAST_WEIGHT = 3.0
_PARALLAX_WEIGHT = 0.05  # levels of colour for a pixel of parallax
_HEIGHT_WEIGHT = 2.5
_VOTED = 4  # channels: depth and height are given, even in the hole


def inpainted(picture: np.ndarray, hole: np.ndarray, parallax: np.ndarray) -> np.ndarray:
    """The float32 `picture` with its `hole` filled. `parallax` is known everywhere."""
    grey = to_grey(interpolate_gaps(picture, ~hole))
    contrast = _CONTRAST_WEIGHT * cv2.blur(np.abs(grey - cv2.blur(grey, (3, 3))), (5, 5))
    known = interpolate_gaps(np.dstack([picture, contrast]), ~hole)
    # Horizons, floors and shelves run across a picture, so a patch suits its own height best.
    heights = np.indices(hole.shape, np.float32)[0] * np.float32(_HEIGHT_WEIGHT / len(hole))
    features = np.dstack([known, _PARALLAX_WEIGHT * parallax, heights])
    _fill(features, hole, _FINEST_ROUNDS)
    return np.ascontiguousarray(features[..., :3])


def _fill(features: np.ndarray, hole: np.ndarray, rounds: int) -> np.ndarray | None:
    """In place. Returns the (y, x) of each patch's match, unless no patch is whole."""
    blocked = cv2.dilate(hole.view(np.uint8), _SQUARE, borderValue=1).view(bool)
    sources = np.argwhere(~blocked)
    if not len(sources):
        return None
    targets, inwards = np.argwhere(cv2.dilate(hole.view(np.uint8), _SQUARE)), inner_distance(hole)
    matches = sources[np.random.default_rng(0).integers(len(sources), size=hole.shape)]
    known, coarse = np.ones_like(features), None

    def improve(patches: np.ndarray, pixels: np.ndarray, seed: int, radius: int = _RADIUS) -> None:
        costs = _search(features, known, blocked, patches, matches, seed)
        # Patches at the rim hold real pixels, so they lead.
        doubt = costs / (np.median(costs) + 1e-6) + _RIM_LEAD * inwards[*patches.T]
        _vote(features, pixels, patches, matches, np.exp(-np.minimum(doubt, 50)), radius)

    if inwards.max() > _THICKEST_PEELED and min(hole.shape) >= 2 * _SMALLEST_SIDE:
        shape = tuple((side + 1) // 2 for side in hole.shape)
        reduced = np.dstack([resize(plane, shape) for plane in cv2.split(features)])
        smaller = resize(hole.astype(np.float32), shape) > 0
        coarse = _fill(reduced, smaller, min(2 * rounds, _MOST_ROUNDS))
    if coarse is None:  # from the rim inwards, each ring matched only on what is known so far
        known[hole, :_VOTED] = 0
        for ring in range(math.ceil(inwards.max())):
            pixels = (inwards > ring) & (inwards <= ring + 1)
            for seed in range(_PEELING_ROUNDS * pixels.any()):
                improve(np.argwhere(pixels), pixels, seed, 1)
            known[pixels] = 1
    else:
        y, x = targets.T
        enlarged = np.minimum(2 * coarse[y // 2, x // 2] + targets % 2, np.subtract(hole.shape, 1))
        usable = ~blocked[*enlarged.T]
        matches[y[usable], x[usable]] = enlarged[usable]
        _vote(features, hole, targets, matches, usable + np.float32(1e-6), _RADIUS)
    known[hole, :_VOTED] = _SYNTHETIC_WEIGHT
    for number in range(rounds):
        is_last = number == rounds - 1 and rounds == _FINEST_ROUNDS
        improve(targets, hole, number, 1 if is_last else _RADIUS)  # fewer votes blur less
    return matches


@kernel
def _distance(
    features: np.ndarray, known: np.ndarray, y: int, x: int, row: int, col: int, best: np.float32
) -> np.float32:
    height, width, channels = features.shape
    left, right = max(-_RADIUS, -x), min(_RADIUS + 1, width - x)
    flat, weights, total = features.reshape(-1), known.reshape(-1), np.float32(0)
    for down in range(max(-_RADIUS, -y), min(_RADIUS + 1, height - y)):
        one = np.uint64(((y + down) * width + x + left) * channels)
        other = np.uint64(((row + down) * width + col + left) * channels)
        for n in range(np.uint64((right - left) * channels)):
            total += weights[one + n] * (flat[one + n] - flat[other + n]) ** 2
        if total >= best:
            break
    return total


@kernel
def _search(
    features: np.ndarray,
    known: np.ndarray,
    blocked: np.ndarray,
    targets: np.ndarray,
    matches: np.ndarray,
    seed: int,
) -> np.ndarray:
    """One pass each way, trying the neighbours' matches and then random ones ever closer."""
    np.random.seed(seed)
    height, width = blocked.shape
    costs = np.empty(len(targets), np.float32)
    for step in (1, -1):
        for number in range(len(targets)):
            at = number if step == 1 else len(targets) - 1 - number
            y, x = targets[at]
            best = _distance(
                features, known, y, x, matches[y, x, 0], matches[y, x, 1], np.float32(1e30)
            )
            trial, reach = 0, max(height, width)
            while reach:
                if trial < 2:
                    down, right = step * trial, step * (1 - trial)
                    i, j = min(max(y - down, 0), height - 1), min(max(x - right, 0), width - 1)
                    row, col = matches[i, j, 0] + down, matches[i, j, 1] + right
                else:
                    row = matches[y, x, 0] + np.random.randint(-reach, reach + 1)
                    col = matches[y, x, 1] + np.random.randint(-reach, reach + 1)
                    reach //= 2
                trial += 1
                if 0 <= row < height and 0 <= col < width and not blocked[row, col]:
                    cost = _distance(features, known, y, x, row, col, best)
                    if cost < best:
                        best, matches[y, x, 0], matches[y, x, 1] = cost, row, col
            costs[at] = best
    return costs


@kernel
def _vote(
    features: np.ndarray,
    hole: np.ndarray,
    targets: np.ndarray,
    matches: np.ndarray,
    weights: np.ndarray,
    radius: int,
) -> None:
    height, width = hole.shape
    sums = np.zeros((height, width, _VOTED + 1))
    for at in range(len(targets)):
        y, x = targets[at]
        down, right = matches[y, x, 0] - y, matches[y, x, 1] - x
        for i in range(max(y - radius, 0), min(y + radius + 1, height)):
            for j in range(max(x - radius, 0), min(x + radius + 1, width)):
                for channel in range(_VOTED):
                    sums[i, j, channel] += weights[at] * features[i + down, j + right, channel]
                sums[i, j, _VOTED] += weights[at]
    for y, x in np.argwhere(hole):
        for channel in range(_VOTED):
            features[y, x, channel] = sums[y, x, channel] / sums[y, x, _VOTED]
