"""Depth where the views hold little evidence: blank walls, flat inks, highlights and specks."""

import cv2
import numpy as np

from lfviewer.kernels import kernel

P = dict(
    power=3.0, colour=0.03, reach=40.0, lo=0.2, hi=0.45, jump=1.0, ridge=4.0, rounds=2, robust=0.4
)
_MOMENTS = 9


def fill_low_confidence(
    shears: np.ndarray, confidence: np.ndarray, colour: np.ndarray
) -> np.ndarray:
    """The map `shears`, with its doubtful areas on planes through the trusted pixels around them.

    A plane reaches as far as the picture's `colour` and the trusted depth show no edge.
    """
    # Outlines are doubtful too, but they are thin, and the network places them best.
    area = cv2.medianBlur(cv2.medianBlur(confidence, 5), 5)
    doubt = np.clip((P["hi"] - area) / (P["hi"] - P["lo"]), 0, 1)
    if not doubt.any():
        return shears
    trust = np.minimum(confidence, area).clip(0.02, 0.97)
    weight = (trust / (1 - trust)) ** P["power"]
    smooth = cv2.GaussianBlur(colour, (3, 3), 0)
    links = [_links(smooth, shears, area, axis) for axis in (0, 1)]
    planes = _fitted_planes(shears, weight, *links, P["ridge"], int(P["rounds"]))
    return shears + doubt * (planes - shears)


def _links(colour: np.ndarray, shears: np.ndarray, trust: np.ndarray, axis: int) -> np.ndarray:
    """The distance from each pixel to the next along `axis`, in units of a plane's reach."""
    steps = np.diff(colour, axis=axis, append=colour.take([-1], axis))
    jumps = np.abs(np.diff(shears, axis=axis, append=shears.take([-1], axis)))
    edges = np.sqrt(np.einsum("yxc,yxc->yx", steps, steps)) / P["colour"]
    return 1 / P["reach"] + edges + np.maximum(jumps - 0.3, 0) * trust * P["jump"]


@kernel
def _fitted_planes(
    values: np.ndarray,
    weight: np.ndarray,
    down: np.ndarray,
    right: np.ndarray,
    ridge: float,
    rounds: int,
) -> np.ndarray:
    """Weighted least squares at every pixel, under a domain transform (Gastal and Oliveira 2011)."""
    height, width = values.shape
    sums = np.empty((height, width, _MOMENTS))
    for y in range(height):
        for x in range(width):
            w, v = np.float64(weight[y, x]), np.float64(values[y, x])
            sums[y, x] = (
                w,
                w * y,
                w * x,
                w * y * y,
                w * y * x,
                w * x * x,
                w * v,
                w * v * y,
                w * v * x,
            )
    down, right = np.exp(-down), np.exp(-right)
    for _ in range(rounds):
        _smooth_rows(sums, right)
        _smooth_rows(sums.transpose(1, 0, 2), down.T)
        down, right = down * down, right * right
    planes = np.empty_like(values)
    for y in range(height):
        for x in range(width):
            m = sums[y, x]
            cy, cx, mean = m[1] / m[0], m[2] / m[0], m[6] / m[0]
            yy, xx = m[3] / m[0] - cy * cy + ridge, m[5] / m[0] - cx * cx + ridge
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
