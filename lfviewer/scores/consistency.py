"""How well the views of a light field agree with one another, given its geometry."""

from dataclasses import dataclass

import cv2
import numpy as np

from lfviewer.errors import InputError
from lfviewer.geometry.visibility import view_disparity, visibility
from lfviewer.geometry.warping import Offset, warp_view
from lfviewer.jobs import Job, Progress, finish
from lfviewer.lightfield import LightField, ViewIndex
from lfviewer.pixels import to_float
from lfviewer.scores.images import decibels, detail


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


class _Spread:
    """The mean and variance, over views, of the pixels of one view's frame."""

    def __init__(self, disparity: np.ndarray, typical: np.ndarray) -> None:
        self._disparity = disparity
        # Sums of differences from a `typical` picture stay exact enough in float32.
        self._typical = to_float(typical)
        self._count = np.zeros(disparity.shape, np.float32)
        self._sums, self._squares = np.zeros((2, *typical.shape), np.float32)

    def add(self, view: np.ndarray, offset: Offset) -> None:
        aligned, seen = align(view, offset, self._disparity)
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


def align(view: np.ndarray, offset: Offset, disparity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`view` in the frame whose `disparity` is given, and the mask of what it really sees there."""
    return warp_view(to_float(view), offset, disparity, cv2.INTER_CUBIC), visibility(
        disparity, offset
    )


def check_disparity(lf: LightField, disparity: np.ndarray) -> None:
    if disparity.shape != lf.view_shape or not np.isfinite(disparity).all():
        raise InputError(f"disparity must be finite and have one view's shape {lf.view_shape}")


def consistency(lf: LightField, disparity: np.ndarray) -> Consistency:
    """Score `lf` by the centre view's `disparity`, which must come from the unedited field."""
    return finish(consistency_job(lf, disparity))


def consistency_job(lf: LightField, disparity: np.ndarray) -> Job[Consistency]:
    check_disparity(lf, disparity)
    views = lf.valid_views()
    centre = lf.reference_view
    spread = _Spread(disparity, lf.views[centre])
    for done, view in enumerate(views):
        spread.add(lf.views[view], lf.offset(view))
        yield Progress("Measuring flicker", 0.1 * done / len(views))

    flicker, sharpness = np.full((2, *lf.grid), np.nan)
    mean, local_variances = spread.mean(), []
    for done, view in enumerate(views):
        aligned, seen = align(lf.views[view], lf.offset(view), disparity)
        squared = np.einsum("...c->...", (aligned - mean) ** 2) / 3
        flicker[view] = 255 * np.sqrt(squared[seen].sum() / max(seen.sum(), 1))
        sharpness[view] = detail(lf.views[view])
        if _is_inner(lf, view):
            local_variances.append(_local_variance(lf, view, disparity))
        yield Progress("Measuring flicker", 0.1 + 0.9 * (done + 1) / len(views))

    variances = spread.variances()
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


def _local_variance(lf: LightField, view: ViewIndex, disparity: np.ndarray) -> float:
    spread = _Spread(view_disparity(disparity, lf.offset(view)), lf.views[view])
    for d_row in (-1, 0, 1):
        for d_col in (-1, 0, 1):
            spread.add(lf.views[view[0] + d_row, view[1] + d_col], (d_row, d_col))
    return float(spread.variances().mean())
