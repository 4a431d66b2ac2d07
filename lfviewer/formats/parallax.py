"""Tracks fitted by motion that is linear in the views' places in the grid."""

from dataclasses import dataclass

import numpy as np

from lfviewer.formats.tracks import MIN_POINTS, Tracks

_MIN_SEEN = 0.6  # of the views, for a corner to be fitted
_MIN_VARIANCE = 1e-5  # squared pixels

# From a step (Δcol, Δrow) to the motion (dx, dy) that it causes, up to the disparity: upright,
# mirrored, swapped, and both. Each is at right angles to the one opposite it in the list.
_MOTIONS = np.array([[[1, 0], [0, 1]], [[1, 0], [0, -1]], [[0, 1], [1, 0]], [[0, 1], [-1, 0]]])


@dataclass(frozen=True, eq=False)
class Parallax:
    """How the corners move, in pixels of views reduced by `factor`."""

    slopes: np.ndarray
    """(corners, 2, 2): (dx, dy) per column and per row. Zero along an axis with one view."""
    deviations: np.ndarray
    """The standard deviation of the tracked views' columns, and of their rows."""
    misfit: float
    """How far the typical corner lies from its linear fit: the root mean square over views."""
    amplitudes: np.ndarray
    """(corners,): the standard deviation of each one's position."""
    explained: np.ndarray
    """(corners,): the share of its variance that a single disparity explains."""
    significance: float
    """By how many standard errors that share exceeds what motion at right angles explains."""
    factor: int


def fit_parallax(tracks: Tracks, places: np.ndarray) -> Parallax | None:
    """Least squares for each corner, given the (row, col) of each tracked view. None if too few."""
    seen = np.isfinite(tracks.motion[..., 0]).T
    kept = seen.sum(axis=1) >= max(2, _MIN_SEEN * len(places))
    if kept.sum() < MIN_POINTS:
        return None
    seen, structure = seen[kept, :, None], tracks.structure[kept]
    counts = seen.sum(axis=1, keepdims=True)

    def centred(values: np.ndarray) -> np.ndarray:
        values = np.where(seen, values, 0)
        return (values - values.sum(axis=1, keepdims=True) / counts) * seen

    # Both are (corners, views, 2).
    motion, steps = centred(tracks.motion.swapaxes(0, 1)[kept]), centred(places[:, ::-1])
    spread = steps.swapaxes(1, 2) @ steps
    covariance = steps.swapaxes(1, 2) @ motion
    slopes = np.linalg.solve(spread + 1e-9 * np.eye(2), covariance)
    residuals = motion - steps @ slopes

    # Motion is measured by the structure tensor, so that sliding along an edge does not count.
    errors = np.where(seen[..., 0], (residuals @ structure * residuals).sum(axis=2), np.inf)
    middle = np.maximum(seen.sum(axis=0).T - 1, 0) // 2
    medians = np.take_along_axis(np.sort(errors, axis=0), middle, 0)
    freedom = max(np.isfinite(medians).sum() - 1 - np.count_nonzero(np.ptp(places, axis=0)), 1)
    energy = (motion @ structure * motion).sum(axis=(1, 2)) + _MIN_VARIANCE * counts.ravel()
    turned = _MOTIONS[:, None] @ structure
    projections = (turned * covariance).sum(axis=(2, 3))
    norms = (spread @ turned * _MOTIONS[:, None]).sum(axis=(2, 3))
    shares = projections**2 / (norms + 1e-9) / energy
    best = shares.mean(axis=1).argmax()
    lead = shares[best] - shares[-1 - best]
    return Parallax(
        slopes,
        places[:, ::-1].std(axis=0),
        float(np.sqrt(medians[np.isfinite(medians)].sum() / freedom)),
        np.sqrt(energy / counts.ravel()),
        shares[best],
        float(lead.mean() / (lead.std() + 1e-3) * len(lead) ** 0.5),
        tracks.factor,
    )
