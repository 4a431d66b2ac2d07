"""The depth behind an object: matched where views see past it, and continued where none does."""

from collections.abc import Sequence

import cv2
import numpy as np

from lfviewer.geometry.depth_layers import SAME_SURFACE
from lfviewer.geometry.masks import bounds, grown, inner_distance, nearest_of
from lfviewer.geometry.resampling import interpolate_gaps
from lfviewer.geometry.warping import Offset, displacement
from lfviewer.jobs import Job, in_threads
from lfviewer.kernels import kernel

_DOUBTFUL_RIM = 2  # pixels beside an object, whose estimate it has disturbed
_LABEL_STEP = 0.5  # pixels of parallax in the farthest view
_MOST_LABELS = 96
_LEAST_VIEWS = 3
_UNSEEN_COST, _HIGHEST_COST = 1.0, 2.5  # as the logarithm of a variance over the noise's
_PRIOR_COST = 0.25
_STEP_COST, _JUMP_COST = 0.25, 2.5


def hidden_depth_job(
    greys: Sequence[np.ndarray],
    clear: Sequence[np.ndarray],
    offsets: Sequence[Offset],
    disparity: np.ndarray,
    hole: np.ndarray,
    reach: float,
) -> Job[np.ndarray]:
    """`disparity` without the object in `hole`. Each grey view is `clear` where that is not."""
    region = grown(hole, _DOUBTFUL_RIM)
    region = region if (~region).any() else hole
    front = cv2.dilate(interpolate_gaps(disparity, hole), None, iterations=2 * _DOUBTFUL_RIM)
    region &= hole | ((disparity - front) * reach < SAME_SURFACE)
    region |= _strays(~hole & ((front - disparity) * reach < SAME_SURFACE), hole)
    prior = _continued(disparity, region, front, reach)
    window = bounds(region, 2)
    far = min(np.percentile(disparity[~hole], 0.5), prior[region].min())
    near = max(prior[region].max(), np.percentile(disparity[grown(region, 3) & ~region], 99.5))
    step = max(_LABEL_STEP / reach, (near - far) / _MOST_LABELS)
    labels = np.arange(far - step, near + 2 * step, step, dtype=np.float32)

    variances = np.empty((len(labels), *region[window].shape), np.float32)
    grey, sees, corner = np.array(greys), np.array(clear), (window[0].start, window[1].start)

    def sweep(label: int) -> None:
        shifts = np.add([displacement(float(labels[label]), offset) for offset in offsets], corner)
        _variance(grey, sees, shifts, variances[label])

    yield from in_threads("Looking behind the object", sweep, range(len(labels)))
    costs = _matching_costs(variances, region[window])
    seen = variances >= 0
    apart = np.abs(labels[:, None, None] - prior[window]) * np.float32(reach)
    costs += _PRIOR_COST * np.minimum(apart / SAME_SURFACE, 1)
    costs[(labels[:, None, None] - np.maximum(front, prior)[window]) * reach > 1] = (
        2 * _HIGHEST_COST
    )
    np.copyto(costs, np.minimum(2 * apart, _HIGHEST_COST), where=~region[window])
    best = _semi_global(np.ascontiguousarray(costs.transpose(1, 2, 0)))
    is_seen = np.take_along_axis(seen, np.rint(best).astype(int)[None], 0)[0]

    matched, unseen = prior.copy(), np.zeros_like(region)
    np.copyto(matched[window], cv2.medianBlur(labels[0] + step * best, 5), where=region[window])
    # A thin thing in front is a false match, unless it shows on both sides too.
    opened = np.maximum(cv2.morphologyEx(matched, cv2.MORPH_OPEN, np.ones((5, 5))), prior)
    np.copyto(matched, opened, where=region & ((matched - opened) * reach > SAME_SURFACE))
    unseen[window] = region[window] & grown(~is_seen, 1)
    # What no view sees joins the matches around it, where those are on the same surface.
    known = ~unseen & (np.abs(matched - prior) * reach < SAME_SURFACE)
    return np.where(unseen, prior + interpolate_gaps((matched - prior) * known, known), matched)


def _strays(as_near: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """Scraps that are `as_near` as the object and lie wholly beside it: the estimate's errors."""
    labels = cv2.connectedComponents(as_near.view(np.uint8))[1]
    return as_near & ~np.isin(labels, labels[~grown(hole, 3 * _DOUBTFUL_RIM)])


def _continued(
    disparity: np.ndarray, region: np.ndarray, front: np.ndarray, reach: float
) -> np.ndarray:
    """The background run on through `region`. Things that stand beside it end where they do."""
    known = ~region & ((disparity - front) * reach < SAME_SURFACE)
    known = known if known.any() else ~region
    filled = interpolate_gaps(disparity, known)
    thickness = round(float(inner_distance(region).max()))
    # An opening by a line leaves any plane as it is, and takes away what is narrower than the line.
    padded, side = np.pad(filled, 2 * thickness, "reflect", reflect_type="odd"), 4 * thickness + 1
    lines = np.ones((1, side), np.uint8), np.ones((side, 1), np.uint8)
    ground = np.minimum(*(cv2.morphologyEx(padded, cv2.MORPH_OPEN, line) for line in lines))
    ground = ground[2 * thickness : -2 * thickness, 2 * thickness : -2 * thickness]
    background = known & ((disparity - ground) * reach < SAME_SURFACE)
    filled = interpolate_gaps(disparity, background) if background.any() else filled
    # A closing joins what shows on both sides.
    bridged = cv2.erode(nearest_of(disparity, known, thickness + 1), None, iterations=thickness + 1)
    filled = np.where((bridged - filled) * reach > SAME_SURFACE, bridged, filled)
    return np.where(region, filled, disparity)


def _matching_costs(variances: np.ndarray, region: np.ndarray) -> np.ndarray:
    """A label that no view can check costs less than a bad match, and more than a good one."""
    least = np.where(variances >= 0, variances, np.inf).min(axis=0)[region]
    noise = np.float32(np.median(least[np.isfinite(least)]) if np.isfinite(least).any() else 0)
    costs = np.empty_like(variances)
    for cost, variance in zip(costs, variances, strict=True):
        matched = np.minimum(np.log1p(np.maximum(variance, 0) / (2 * noise + 1e-6)), _HIGHEST_COST)
        cv2.blur(np.where(variance >= 0, matched, np.float32(_UNSEEN_COST)), (3, 3), cost)
    return costs


@kernel
def _variance(greys: np.ndarray, clear: np.ndarray, shifts: np.ndarray, out: np.ndarray) -> None:
    """Among the views that are clear at each pixel, once shifted. It is −1 where too few are."""
    count, height, width = greys.shape
    least = min(_LEAST_VIEWS, count)
    sums = np.empty((3, out.shape[1]), np.float32)
    for y in range(out.shape[0]):
        sums[:] = 0
        for view in range(count):
            top, left = int(np.floor(shifts[view, 0])), int(np.floor(shifts[view, 1]))
            down, right = np.float32(shifts[view, 0] - top), np.float32(shifts[view, 1] - left)
            start, stop = max(-left, 0), min(out.shape[1], width - 1 - left)
            if not 0 <= y + top < height - 1 or start >= stop:
                continue
            upper, lower = (
                greys[view, y + top, start + left :],
                greys[view, y + top + 1, start + left :],
            )
            sees = clear[view, y + top + (down > 0.5), start + left + (right > 0.5) :]
            number, total, square = sums[0, start:], sums[1, start:], sums[2, start:]
            for x in range(stop - start):
                one = upper[x] + right * (upper[x + 1] - upper[x])
                value = one + down * (lower[x] + right * (lower[x + 1] - lower[x]) - one)
                weight = np.float32(sees[x])
                number[x] += weight
                total[x] += weight * value
                square[x] += weight * value * value
        for x in range(out.shape[1]):
            n = sums[0, x]
            spread = max(sums[2, x] - sums[1, x] ** 2 / max(n, 1), 0) / max(n - 1, 1)
            out[y, x] = spread if n >= max(least, 2) else -1


@kernel
def _semi_global(costs: np.ndarray) -> np.ndarray:
    """The best label, to a fraction, by semi-global matching along rows and columns."""
    height, width, count = costs.shape
    total = np.zeros_like(costs)
    path, before = np.empty(count, np.float32), np.full(count + 2, np.float32(1e9))
    for direction in range(4):
        lines, length = (height, width) if direction < 2 else (width, height)
        for line in range(lines):
            path[:] = 0
            for step in range(length):
                along = length - 1 - step if direction % 2 else step
                y, x = (line, along) if direction < 2 else (along, line)
                lowest = np.float32(1e9)
                for n in range(count):
                    before[n + 1], lowest = path[n], min(lowest, path[n])
                for n in range(count):
                    beside = min(before[n], before[n + 2]) + np.float32(_STEP_COST)
                    cheapest = min(before[n + 1], beside, lowest + np.float32(_JUMP_COST))
                    path[n] = costs[y, x, n] + cheapest - lowest
                    total[y, x, n] += path[n]
    best = np.empty((height, width), np.float32)
    for y, x in np.ndindex(height, width):
        n = min(max(total[y, x].argmin(), 1), count - 2)
        low, middle, high = total[y, x, n - 1], total[y, x, n], total[y, x, n + 1]
        best[y, x] = n + min(
            max((low - high) / (2 * max(low + high - 2 * middle, 1e-6)), -0.5), 0.5
        )
    return best
