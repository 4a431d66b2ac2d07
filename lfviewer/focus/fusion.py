"""What many views say about one picture, in a form that does not depend on their number.

Through the depth map, each view has one sample within every pixel of the reference picture. Those
that agree with the reference are averaged, and also sorted by where in the pixel they fall.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import cv2
import numpy as np

from lfviewer.focus.network import finest_detail
from lfviewer.geometry.resampling import resize
from lfviewer.geometry.tiles import Window
from lfviewer.geometry.warping import LOBES, Offset, displacement, lanczos_taps, sample
from lfviewer.kernels import kernel, parallel_rows
from lfviewer.pixels import LUMA, to_float, to_grey

PHASES = 5
"""Places within a pixel, each way."""
FEATURES = 2 * PHASES**2 + 14

_AROUND = np.array([0, 1, PHASES, PHASES + 1], np.uint32)
_POINTS = 4096
_LEAST_MISALIGNMENT, _MOST_MISALIGNMENT = 0.05, 0.7  # in pixels
_GAIN_CELL = 48
_COARSEST_GRAIN = 3  # noise over its finest part's median, once demosaicing has spread it
_AGREEMENT = 0.12, 0.35
_LEAST_TOLERANCE = 0.006
_LEAST_AMPLITUDE = 0.002


class Fused(NamedTuple):
    mean: np.ndarray
    """(height, width, 3): clean, and a little softer than a view."""
    amplitude: np.ndarray
    """(height, width): the local strength of detail and noise, which is the features' unit."""
    features: np.ndarray
    """(`FEATURES`, height, width)."""
    agreement: np.ndarray
    """(height, width): the share of the other views that agree with the reference."""


class PlacedView(NamedTuple):
    pixels: np.ndarray
    motion: np.ndarray
    """2×2: a point at disparity d lies `motion @ (d, 1)` from its place in the reference."""

    def places(self, y: np.ndarray, x: np.ndarray, d: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        (down, lower), (right, aside) = self.motion.tolist()
        return d * down + (y.astype("f4") + lower), d * right + (x.astype("f4") + aside)


class Fusion:
    """A float32 `reference` picture and its `disparity`, onto which views are fused."""

    def __init__(self, reference: np.ndarray, disparity: np.ndarray) -> None:
        self._reference, self._disparity = reference, disparity
        self._grey = to_grey(reference)
        self._slopes = np.stack([cv2.Scharr(self._grey, -1, x, 1 - x) / 32 for x in (0, 1)])
        strength = cv2.magnitude(*(cv2.GaussianBlur(slope, (5, 5), 1) for slope in self._slopes))
        step = 1 + round((strength.size / _POINTS / 4) ** 0.5)
        points = np.mgrid[: strength.shape[0] : step, : strength.shape[1] : step].reshape(2, -1)
        points, quarter = points[:, np.argsort(strength[*points])], -(-points.shape[1] // 4)
        self._flat, self._steep = points[:, : 3 * quarter : 3], points[:, -quarter:]
        # Where depth is wrong the views differ too, but that must not pass for noise.
        grain = np.median(np.abs(finest_detail(self._grey)[*self._flat]))
        self._most_noise = _COARSEST_GRAIN * float(grain) + _LEAST_AMPLITUDE

    def placed(self, view: np.ndarray, offset: Offset) -> PlacedView:
        """Real views lie a little off their `offset`. Gauss-Newton steps find where."""
        placed = PlacedView(view, np.column_stack([displacement(1.0, offset), (0, 0)]))
        terms, steepness, to_motion = self._jacobian
        total, brightness = np.zeros(4), np.zeros_like(steepness)
        for tolerance in (1.0, 0.5, 0.3):
            error = self._residuals(placed, self._steep) / steepness
            weighted = terms / (1 + ((error - brightness) / tolerance) ** 2) ** 2
            fit = np.linalg.solve(weighted @ terms.T + 8 * np.eye(6), weighted @ error)
            change, brightness = -0.8 * fit[:4], fit[4:] @ terms[4:]
            if np.abs(total + change).max() > _MOST_MISALIGNMENT:
                break
            total += change
            placed.motion[:] += change.reshape(2, 2).T @ to_motion
        # Aliasing alone gives small corrections, which would do harm.
        doubted = total * np.clip(2 - np.abs(total) / _LEAST_MISALIGNMENT, 0, 1)
        placed.motion[:] -= doubted.reshape(2, 2).T @ to_motion
        return placed

    @cached_property
    def _jacobian(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """How a stretch of parallax, a shift and a change of brightness show at steep points."""
        slopes, d, tone = (
            a[..., *self._steep] for a in (self._slopes, self._disparity, self._grey)
        )
        middle, spread, steepness = d.mean(), d.std() + 0.1, np.hypot(*slopes) + 0.01
        terms = [*(slopes * (d - middle) / spread), *slopes, tone / 4, np.full_like(d, 0.1)]
        return terms / steepness, steepness, np.array([[1, -middle], [0, spread]]) / spread

    def _residuals(self, view: PlacedView, points: np.ndarray) -> np.ndarray:
        y, x = view.places(points[0], points[1], self._disparity[*points])
        return to_grey(sample(view.pixels, y[None], x[None])[0]) - self._grey[*points]

    def _noise(self, views: Sequence[PlacedView]) -> float:
        """By the last views, which are the farthest: a lenslet's neighbours share their noise."""
        residuals = [self._residuals(view, self._flat) for view in views[-3:]] or [np.zeros(1)]
        unshared = 1.2 * float(np.median([np.median(abs(r - np.median(r))) for r in residuals]))
        return min(unshared, self._most_noise)

    def fused(self, views: Sequence[PlacedView], window: Window) -> Fused:
        noise = self._noise(views)
        reference, grey = self._reference[window], self._grey[window]
        height, width = grey.shape
        enlarged = _at_phases(grey)
        totals = np.zeros((height, width, 5), np.float32)  # RGB, weight, squared difference
        bins = np.zeros((height, width, PHASES**2, 2), np.float32)
        for parts in self._aligned(views, window, noise):
            parallel_rows(partial(_accumulate, *parts, enlarged, totals, bins), height)

        # Where most views disagree the depth is wrong, and the rest agree only by chance.
        agreement = cv2.blur(totals[..., 3] / max(len(views), 1), (5, 5))
        trust = np.interp(agreement, _AGREEMENT, (0, 1)).astype(np.float32)[..., None]
        totals *= trust
        bins.reshape(height, width, -1)[:] *= trust
        count = totals[..., 3] + 1
        mean = (totals[..., :3] + reference) / count[..., None]
        detail = mean - cv2.blur(mean, (5, 5))
        scatter = np.sqrt(totals[..., 4] / count)
        amplitude = cv2.blur(np.abs(to_grey(detail)) + scatter / 2, (7, 7)) + _LEAST_AMPLITUDE
        features = np.empty((FEATURES, height, width), np.float32)
        own = _at_phases(grey - to_grey(mean))
        parallel_rows(partial(_binned, bins, own, amplitude, features), height)
        levels = [*cv2.split(reference - mean), *cv2.split(detail), scatter, np.float32(noise)]
        steps = (cv2.Sobel(self._disparity[window], -1, axis, 1 - axis) / 2 for axis in (0, 1))
        others = [level / amplitude for level in levels] + [s / (1 + np.abs(s)) for s in steps]
        others += [np.log(amplitude) / 2 + 2, np.log(count) / 2 - 1, np.log1p(len(views)) / 2 - 1]
        for feature, values in zip(
            features[2 * PHASES**2 :], [*others, to_grey(mean)], strict=True
        ):
            feature[:] = values
        return Fused(mean, amplitude, features, agreement)

    def _aligned(
        self, views: Sequence[PlacedView], window: Window, noise: float
    ) -> Iterator[tuple[np.ndarray, ...]]:
        """What `_accumulate` takes of each view."""
        reference, grey, disparity = (
            whole[window] for whole in (self._reference, self._grey, self._disparity)
        )
        y, x = np.ogrid[window]
        contrast = cv2.blur(cv2.magnitude(*self._slopes[:, *window]), (3, 3))
        strictness = 1 / (_LEAST_TOLERANCE**2 + (1.6 * noise) ** 2 + (0.2 * contrast) ** 2)
        cells = tuple(1 + side // _GAIN_CELL for side in grey.shape)

        def levels(picture: np.ndarray) -> np.ndarray:
            return cv2.blur(resize(to_float(picture[::3, ::3]), cells), (3, 3)) + 0.03

        wanted = levels(reference)
        for view in views:
            places = view.places(y, x, disparity)
            warped = sample(view.pixels, *places, cv2.INTER_LINEAR)
            # Vignetting darkens and tints the outer views.
            gain = wanted / levels(warped) / np.iinfo(warped.dtype).max
            gain = cv2.resize(gain, grey.shape[::-1])
            matched = cv2.multiply(warped, gain, dtype=cv2.CV_32F)
            difference = matched - reference
            # Aliasing, which is what adds detail, cancels over a few pixels. A mismatch does not.
            local = cv2.blur(difference, (3, 3))
            mismatch = cv2.blur(cv2.transform(local * local, LUMA[None]), (3, 3)) * strictness
            difference, local = (cv2.transform(part, LUMA[None]) for part in (difference, local))
            smooth = cv2.blur(local, (3, 3))
            yield view.pixels, *places, gain, matched, difference, smooth, mismatch


@kernel
def _accumulate(
    view: np.ndarray,
    ys: np.ndarray,
    xs: np.ndarray,
    gain: np.ndarray,
    matched: np.ndarray,
    difference: np.ndarray,
    smooth: np.ndarray,
    mismatch: np.ndarray,
    enlarged: np.ndarray,
    totals: np.ndarray,
    bins: np.ndarray,
    top: int,
    bottom: int,
) -> None:
    half, one, gaps = np.float32(0.5), np.float32(1), np.float32(PHASES - 1)
    for i in range(top, bottom):
        for j in range(ys.shape[1]):
            y, x = ys[i, j] + half, xs[i, j] + half
            if not (0 <= y < view.shape[0] and 0 <= x < view.shape[1]):
                continue
            weight = one / (one + mismatch[i, j] * mismatch[i, j])
            row, col = np.uint32(y), np.uint32(x)
            value = -smooth[i, j]
            for k in range(3):
                totals[i, j, k] += weight * matched[i, j, k]
                value += LUMA[k] * gain[i, j, k] * np.float32(view[row, col, k])
            totals[i, j, 3] += weight
            totals[i, j, 4] += weight * difference[i, j] * difference[i, j]
            # The sample is shared among the four phases around it.
            down, right = (np.float32(row) + one - y) * gaps, (np.float32(col) + one - x) * gaps
            above, left = min(int(down), PHASES - 2), min(int(right), PHASES - 2)
            down, right = down - np.float32(above), right - np.float32(left)
            both, first = down * right, np.uint32(above * PHASES + left)
            shares = one - down - right + both, right - both, down - both, both
            for n in range(4):
                value -= shares[n] * enlarged[i, j, first + _AROUND[n]]
            for n in range(4):
                bins[i, j, first + _AROUND[n], 0] += weight * shares[n] * value
                bins[i, j, first + _AROUND[n], 1] += weight * shares[n]


def _at_phases(grey: np.ndarray) -> np.ndarray:
    """(height, width, phases): `grey` read at each phase, from one edge of a pixel to the other."""
    taps = [np.zeros(2 * LOBES + 1) for _ in range(PHASES)]
    for row, phase in zip(taps, np.linspace(-0.5, 0.5, PHASES), strict=True):
        row[int(phase >= 0) :][: 2 * LOBES] = lanczos_taps(phase % 1)
    planes = [cv2.sepFilter2D(grey, -1, x, y) for y in taps for x in taps]
    return cv2.merge(planes)


@kernel
def _binned(
    bins: np.ndarray,
    noise: np.ndarray,
    amplitude: np.ndarray,
    features: np.ndarray,
    top: int,
    bottom: int,
) -> None:
    """How far each phase's samples lie from the mean, and how many there are.

    `bins` hold how far they lie from the reference, whose `noise` is what parts it from the mean.
    """
    for i in range(top, bottom):
        for place in range(PHASES**2):
            for j in range(bins.shape[1]):
                total, weight = bins[i, j, place, 0], bins[i, j, place, 1]
                unit = (weight + np.float32(1.5)) * amplitude[i, j]
                features[place, i, j] = np.float32(4) * (total + weight * noise[i, j, place]) / unit
                features[PHASES**2 + place, i, j] = weight / (weight + np.float32(1))
