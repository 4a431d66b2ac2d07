"""How well the views of a light field agree with one another, given its geometry."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from lfviewer.errors import InputError
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.orders import rings, snake
from lfviewer.geometry.visibility import project_disparity
from lfviewer.geometry.warping import Offset
from lfviewer.jobs import Job, Progress, finish
from lfviewer.lightfield import LightField, ViewIndex
from lfviewer.pixels import to_float
from lfviewer.scores.images import decibels, detail

_SURROUNDINGS = 10
_MOST_VIEWS = 8


@dataclass(frozen=True, eq=False)
class Consistency:
    """`lfec` and `lfac` are in dB, and `lfac` is None where no view has eight neighbours.

    `median_deviation` is the median pixel's deviation across views, in levels of 255.
    `flicker` holds each view's RMS difference from the mean of all, in the same levels, and
    `detail` its sharpness as a share of the centre's. Both are (rows, cols), NaN if not valid.
    """

    lfec: float
    lfac: float | None
    median_deviation: float
    flicker: np.ndarray
    detail: np.ndarray


class _Moments:
    """The mean and variance, over views, of the pixels of one view's frame."""

    def __init__(self, depth: DepthMap, typical: np.ndarray) -> None:
        self._depth = depth
        # Sums of differences from a `typical` picture stay exact enough in float32.
        self._typical = to_float(typical)
        self._count = np.zeros(typical.shape[:2], np.float32)
        self._sums, self._squares = np.zeros((2, *typical.shape), np.float32)

    def add(self, view: np.ndarray, offset: Offset) -> None:
        aligned, seen = self._depth.align(to_float(view), offset)
        aligned -= self._typical
        self._count += seen
        cv2.accumulate(aligned, self._sums, seen.view(np.uint8))
        cv2.accumulateSquare(aligned, self._squares, seen.view(np.uint8))

    def mean(self) -> np.ndarray:
        return self._typical + self._sums / np.maximum(self._count, 1)[..., None]

    def variances(self) -> np.ndarray:
        """One value for each pixel that some view sees."""
        count = np.maximum(self._count, 1)
        squared_sums = np.einsum("yxc,yxc->yx", self._sums, self._sums)
        variances = (np.einsum("yxc->yx", self._squares) - squared_sums / count) / (3 * count)
        return variances[self._count > 0].clip(0)


def consistency(lf: LightField, disparity: np.ndarray) -> Consistency:
    """Score `lf` by the centre view's `disparity`, which must come from the unedited field."""
    return finish(consistency_job(lf, DepthMap(disparity)))


def consistency_job(lf: LightField, depth: DepthMap) -> Job[Consistency]:
    if depth.disparity.shape != lf.view_shape:
        raise InputError(f"disparity must have one view's shape {lf.view_shape}")
    views = lf.valid_views()
    centre = lf.reference_view
    moments = _Moments(depth, lf.views[centre])
    for done, view in enumerate(views):
        moments.add(lf.views[view], lf.offset(view))
        yield Progress("Measuring flicker", 0.1 * done / len(views))

    flicker, sharpness = np.full((2, *lf.grid), np.nan)
    mean, local_variances = moments.mean(), []
    for done, view in enumerate(views):
        aligned, seen = depth.align(to_float(lf.views[view]), lf.offset(view))
        squared = np.einsum("...c->...", (aligned - mean) ** 2) / 3
        flicker[view] = 255 * np.sqrt(squared[seen].sum() / max(seen.sum(), 1))
        sharpness[view] = detail(lf.views[view])
        if _is_inner(lf, view):
            local_variances.append(_local_variance(lf, view, depth))
        yield Progress("Measuring flicker", 0.1 + 0.9 * (done + 1) / len(views))

    variances = moments.variances()
    centre_sharpness = sharpness[centre]
    return Consistency(
        lfec=decibels(float(variances.mean())),
        lfac=decibels(float(np.mean(local_variances))) if local_variances else None,
        median_deviation=255 * float(np.sqrt(np.median(variances))),
        flicker=flicker,
        detail=sharpness / centre_sharpness if centre_sharpness else np.where(lf.valid, 1, np.nan),
    )


def _is_inner(lf: LightField, view: ViewIndex) -> bool:
    row, col = view
    return min(view) > 0 and lf.valid[row - 1 : row + 2, col - 1 : col + 2].sum() == 9


def _local_variance(lf: LightField, view: ViewIndex, depth: DepthMap) -> float:
    moments = _Moments(DepthMap(depth.seen_from(lf.offset(view))), lf.views[view])
    for d_row in (-1, 0, 1):
        for d_col in (-1, 0, 1):
            moments.add(lf.views[view[0] + d_row, view[1] + d_col], (d_row, d_col))
    return float(moments.variances().mean())


class HiddenScores(NamedTuple):
    """Of the disoccluded surfaces, which the centre view does not see and LFEC leaves out."""

    detail: float
    """Their sharpness, as a share of that of the background beside them."""
    agreement: float
    """PSNR in dB between an outer view and its neighbour, on the part that both see."""


def hidden_scores(lf: LightField, depth: DepthMap) -> HiddenScores | None:
    """Judged on the outermost views. None where no hidden strip is wide enough to measure."""
    details, errors = [], []
    for view in rings(lf)[-1][-_MOST_VIEWS:]:
        offset = lf.offset(view)
        surfaces, baseline = depth.seen_from(offset), np.hypot(*offset)
        # An occluder's outline is sharp whatever the paint, so it counts for neither side.
        smooth = cv2.morphologyEx(surfaces, cv2.MORPH_GRADIENT, None, iterations=2) * baseline < 1
        gaps = np.isnan(project_disparity(depth.disparity, offset))
        hidden = (cv2.erode(gaps.view(np.uint8), None) > 0) & smooth
        farthest = cv2.erode(np.where(hidden, surfaces, np.inf), None, iterations=_SURROUNDINGS)
        beside = ~gaps & smooth & (np.abs(surfaces - farthest) * baseline < 1)
        if not beside.any() or not (surrounding_detail := detail(lf.views[view], beside)):
            continue
        details.append(detail(lf.views[view], hidden) / surrounding_detail)
        others = [other for other in lf.valid_views() if other != view]
        for other in sorted(others, key=lambda other: np.hypot(*np.subtract(other, view)))[:2]:
            step = other[0] - view[0], other[1] - view[1]
            aligned, seen = DepthMap(surfaces).align(to_float(lf.views[other]), step)
            errors.extend(((aligned - to_float(lf.views[view]))[hidden & seen] ** 2).mean(axis=1))
    if not errors:
        return None
    return HiddenScores(float(np.mean(details)), decibels(float(np.mean(errors))))


def snake_epi(lf: LightField, *, y: int | None = None, x: int | None = None) -> np.ndarray:
    """An epipolar-plane image of all valid views in snake order, where flicker shows as noise.

    Of pixel row `y` it is (views, width, 3). Of pixel column `x` it is (height, views, 3), and the
    snake runs down the grid's columns.
    """
    if y is not None and x is None:
        return np.stack([lf.views[view][y] for view in snake(lf)])
    if x is not None and y is None:
        return np.stack([lf.views[view][:, x] for view in reversed(snake(lf, back=True))], axis=1)
    raise InputError("an EPI needs either a pixel row y or a pixel column x")
