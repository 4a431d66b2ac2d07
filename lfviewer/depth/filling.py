"""Depth where the views hold little evidence: blank walls, flat inks, highlights and specks."""

import cv2
import numpy as np

from lfviewer.kernels import kernel

_COLOUR_EDGE = 0.04
_DEPTH_EDGE, _DEEPEST_EDGE = 0.4, 8  # in shears from one pixel to the next
_RIDGE = 1.0  # in px²: it levels a plane whose support lies along one line
_EVEN_ODDS, _BLEND_POWER = 3.5, 5
_USUAL_ERROR = 0.15  # in shears, of a doubtful pixel that is on the right surface
_SPECK_PIXELS = 3
_WIDEST_PIT, _PIT_CONTEXT = 11, 121
_PIT_DEPTH, _PIT_TRUST = 0.7, 0.8
_MOMENTS = 9


def fill_low_confidence(
    shears: np.ndarray, probability: np.ndarray, confidence: np.ndarray, colour: np.ndarray
) -> np.ndarray:
    """The map `shears`, with its doubtful areas on planes through the trusted pixels around them.

    A plane reaches as far as neither the picture's `colour` nor the trusted depth shows an edge.
    """
    shears = np.where(_specks(shears), cv2.medianBlur(shears, 5), shears)
    # Outlines are doubtful too, but they are thin, and the network places them best.
    trust, area = _area_median(confidence), _area_median(probability)
    shears = _without_pits(shears, confidence, trust)
    smooth, sureness = cv2.GaussianBlur(colour, (3, 3), 0), cv2.erode(area, None) ** 3
    links = (_links(smooth, shears, sureness, axis) for axis in (0, 1))
    weight = np.minimum(probability, area).clip(0.1) ** 10
    weight *= np.sqrt(_odds(np.minimum(confidence, trust)))
    planes = _fitted_planes(shears, weight, *links)
    # A plane may run on for far, but it must not add to the scene's depth.
    change = planes.clip(shears.min(), shears.max()) - shears
    # Only a pixel that may be on the wrong surface moves far.
    likelihood = np.exp(-np.abs(change) / _USUAL_ERROR) + (1 - area) ** 2 / 2 + 1e-6
    kept = (_odds(trust) / _EVEN_ODDS) ** _BLEND_POWER * (1 + 1 / likelihood) / 2
    return shears + change / (1 + kept)


def _without_pits(shears: np.ndarray, confidence: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """A real gap shows a background that is also seen nearby. A dark line may pass for one."""
    closed = cv2.morphologyEx(shears, cv2.MORPH_CLOSE, np.ones((_WIDEST_PIT,) * 2))
    is_trusted = (np.minimum(confidence, trust) > _PIT_TRUST) & (closed - shears < _PIT_DEPTH)
    farthest = cv2.erode(np.where(is_trusted, shears, closed.max()), np.ones((_PIT_CONTEXT,) * 2))
    floor = np.minimum(closed, farthest)
    return np.where((floor - shears > _PIT_DEPTH) & (confidence < _PIT_TRUST), floor, shears)


def _area_median(chance: np.ndarray) -> np.ndarray:
    return cv2.medianBlur(cv2.medianBlur(chance, 5), 5)


def _odds(chance: np.ndarray) -> np.ndarray:
    chance = chance.clip(0.02, 0.97)
    return chance / (1 - chance)


def _links(colour: np.ndarray, shears: np.ndarray, sureness: np.ndarray, axis: int) -> np.ndarray:
    """The share of a weight that passes from each pixel to the next along `axis`."""
    steps, jumps = (np.diff(a, axis=axis, append=a.take([-1], axis)) for a in (colour, shears))
    edges = np.sqrt(np.einsum("yxc,yxc->yx", steps, steps)) / _COLOUR_EDGE
    edges += np.minimum(np.abs(jumps), _DEEPEST_EDGE) * sureness / _DEPTH_EDGE
    return np.exp(-1e-3 - edges)


@kernel
def _specks(shears: np.ndarray) -> np.ndarray:
    """Mask of the pixels with too few others on their surface nearby to be a wire or a gap."""
    height, width = shears.shape
    specks = np.empty((height, width), np.bool_)
    for y in range(height):
        for x in range(width):
            alike = 0
            for i in range(max(y - 2, 0), min(y + 3, height)):
                for j in range(max(x - 2, 0), min(x + 3, width)):
                    alike += abs(shears[i, j] - shears[y, x]) < 1
                if alike > _SPECK_PIXELS:
                    break
            specks[y, x] = alike <= _SPECK_PIXELS
    return specks


@kernel
def _fitted_planes(
    values: np.ndarray, weight: np.ndarray, down: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """Least squares around every pixel, under a domain transform (Gastal and Oliveira 2011)."""
    height, width = values.shape
    sums = np.empty((height, width, _MOMENTS))
    for y in range(height):
        for x in range(width):
            w, v = np.float64(weight[y, x]), np.float64(values[y, x])
            wy, wx = w * y, w * x
            sums[y, x] = w, wy, wx, wy * y, wy * x, wx * x, w * v, wy * v, wx * v
    for _ in range(2):
        _smooth_rows(sums, right)
        _smooth_rows(sums.transpose(1, 0, 2), down.T)
        down, right = down * down, right * right
    planes = np.empty_like(values)
    for y in range(height):
        for x in range(width):
            m = sums[y, x]
            cy, cx, mean = m[1] / m[0], m[2] / m[0], m[6] / m[0]
            yy, xx = m[3] / m[0] - cy * cy + _RIDGE, m[5] / m[0] - cx * cx + _RIDGE
            yx, vy, vx = m[4] / m[0] - cy * cx, m[7] / m[0] - mean * cy, m[8] / m[0] - mean * cx
            rise = (vy * xx - vx * yx) * (y - cy) + (vx * yy - vy * yx) * (x - cx)
            planes[y, x] = mean + rise / (yy * xx - yx * yx)
    return planes


@kernel
def _smooth_rows(sums: np.ndarray, links: np.ndarray) -> None:
    for y in range(sums.shape[0]):
        for x in range(1, sums.shape[1]):
            for k in range(_MOMENTS):
                sums[y, x, k] += links[y, x - 1] * (sums[y, x - 1, k] - sums[y, x, k])
        for x in range(sums.shape[1] - 2, -1, -1):
            for k in range(_MOMENTS):
                sums[y, x, k] += links[y, x] * (sums[y, x + 1, k] - sums[y, x, k])
