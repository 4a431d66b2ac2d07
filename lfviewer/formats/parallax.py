"""How corners of the picture move from view to view."""

from dataclasses import dataclass

import cv2
import numpy as np

from lfviewer.formats.miniatures import miniature, reduction
from lfviewer.lightfield import LightField, ViewIndex

_WORKING_PIXELS = 100_000
_MIN_SIDE = 16
_CORNERS = 200
_WANTED_MOTION = 4.0  # pixels: far above the tracker's error, and well within its reach
_MIN_MOTION = 0.15
_MAX_ROUND_TRIP = 0.4


@dataclass(frozen=True)
class Parallax:
    """Each corner's (dx, dy) per column step and per row step, in views reduced by `factor`.

    Along an axis with a single view the motion is zero. Less than `floor` may be noise.
    """

    per_column: np.ndarray
    per_row: np.ndarray
    floor: float
    factor: int


def measure_parallax(lf: LightField) -> Parallax | None:
    """None where there is nothing to follow."""
    if lf.valid.sum() < 2 or min(lf.view_shape) < _MIN_SIDE:
        return None
    reference = lf.reference_view
    factor = reduction(lf.view_shape, _WORKING_PIXELS)
    picture = _grey(lf.views[reference], factor)
    corners = cv2.goodFeaturesToTrack(picture, _CORNERS, 0.003, max(picture.shape) / 40)
    if corners is None:
        return None

    def follow(steps: float) -> Parallax | None:
        offsets = _partners(lf, reference, steps)
        others = (_grey(lf.views[tuple(offset + reference)], factor) for offset in offsets)
        motion = np.stack([_track(picture, other, corners) for other in others])
        motion = motion[:, np.isfinite(motion).all(axis=(0, 2))]
        per_row, per_column = np.tensordot(np.linalg.pinv(offsets), motion, 1)
        floor = _MIN_MOTION / np.abs(offsets).max(axis=1).min()
        return Parallax(per_column, per_row, floor, factor) if motion.size else None

    rough = follow(1)
    if rough is None:
        return None
    speed = np.percentile(np.abs([rough.per_column, rough.per_row]).max(axis=(0, 2)), 90)
    steps = _WANTED_MOTION / max(speed, _WANTED_MOTION / max(lf.grid))
    return rough if steps < 1.5 else follow(steps)


def _partners(lf: LightField, reference: ViewIndex, steps: float) -> np.ndarray:
    """Offsets of up to two views in independent directions, about `steps` along each axis."""
    offsets = np.argwhere(lf.valid) - reference
    offsets = offsets[offsets.any(axis=1)]
    chosen: list[np.ndarray] = []
    for along, across in ((1, 0), (0, 1)):
        if len(offsets):
            miss = abs(abs(offsets[:, along]) - steps) + 2 * steps * abs(offsets[:, across])
            chosen.append(best := offsets[miss.argmin()])
            offsets = offsets[offsets[:, 0] * best[1] != offsets[:, 1] * best[0]]
    return np.array(chosen)


def _grey(view: np.ndarray, factor: int) -> np.ndarray:
    return cv2.cvtColor(miniature(view, factor), cv2.COLOR_RGB2GRAY)


def _track(picture: np.ndarray, other: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """(corners, 2) motion into `other`; NaN where following it back leads elsewhere."""
    there, found, _ = cv2.calcOpticalFlowPyrLK(picture, other, corners, None, winSize=(9, 9))
    back, returned, _ = cv2.calcOpticalFlowPyrLK(other, picture, there, None, winSize=(9, 9))
    closed = np.linalg.norm(back - corners, axis=-1) < _MAX_ROUND_TRIP
    followed = (closed & (found > 0) & (returned > 0)).reshape(-1, 1)
    return np.where(followed, (there - corners).reshape(-1, 2), np.nan)
