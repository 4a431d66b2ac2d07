"""A quick classical estimate of how near and how far a scene reaches."""

from collections.abc import Mapping

import cv2
import numpy as np

from lfviewer.geometry.resampling import resize
from lfviewer.geometry.warping import Step, shift_view
from lfviewer.lightfield import LightField, ViewIndex
from lfviewer.pixels import to_grey

_USUAL_SHARE = 0.06  # of the picture's longer side, between neighbouring views
_WIDEST_SHARE = 0.27
_OUTLIER_PERCENT = 0.4
_RIM = 5


def steps_from(lf: LightField, reference: ViewIndex) -> list[Step]:
    """(Δrow, Δcol) from `reference` to each other valid view."""
    others = (view for view in lf.valid_views() if view != reference)
    return [(row - reference[0], col - reference[1]) for row, col in others]


def disparity_range(lf: LightField) -> tuple[float, float]:
    """(far, near): the disparities between which nearly all of the scene lies.

    A plane sweep of neighbouring views' thumbnails, over a quarter of the picture either way, is
    refined with larger thumbnails and farther views.
    """
    reference = lf.reference_view
    steps = steps_from(lf, reference)
    if not steps:
        return 0.0, 0.0
    longest = max(lf.view_shape)

    def sweep(ring: float, side: int, far: float, near: float) -> tuple[float, float, float]:
        shrink = max(1, round(longest / side))
        chosen = sorted(steps, key=lambda s: abs(max(abs(s[0]), abs(s[1])) - ring))
        radius = max(map(abs, chosen[0]))
        chosen = [step for step in chosen if max(map(abs, step)) == radius]
        chosen = sorted(chosen, key=lambda s: (min(map(abs, s)) % radius, np.hypot(*s)))[:8]
        details = {
            step: _detail(lf.views[reference[0] + step[0], reference[1] + step[1]], shrink)
            for step in [(0, 0), *chosen]
        }
        spacing = 0.6 * shrink / radius
        labels = np.arange(np.floor(far / spacing) - 2, np.ceil(near / spacing) + 3) * spacing
        found = _matches(details, labels / shrink) * shrink
        if not found.size:
            return 0.0, 0.0, spacing
        low, high = np.percentile(found, [_OUTLIER_PERCENT, 100 - _OUTLIER_PERCENT]).tolist()
        return low, high, spacing

    closest = min(max(map(abs, step)) for step in steps)
    usual, widest = (share * longest / closest for share in (_USUAL_SHARE, _WIDEST_SHARE))
    far, near, spacing = sweep(closest, 56, -widest, widest)
    spare = spacing + (near - far) / 2
    far, near, spacing = sweep(closest, 110, min(far - spare, -usual), max(near + spare, usual))
    far, near = far - spacing / 2, near + spacing / 2
    # As far out as keeps the parallax, and with it occlusion and the sweep's length, modest.
    ring = min(4 * closest, longest / 24 / (near - far))
    return sweep(ring, 220, far, near)[:2]


def _detail(view: np.ndarray, shrink: int) -> np.ndarray:
    """A small grey copy that vignetting and exposure leave unchanged."""
    grey = to_grey(resize(view, (max(1, view.shape[0] // shrink), max(1, view.shape[1] // shrink))))
    grey = np.log(cv2.GaussianBlur(grey, (0, 0), 0.7) + 0.05)
    return grey - cv2.blur(grey, (9, 9))


def _matches(details: Mapping[Step, np.ndarray], labels: np.ndarray) -> np.ndarray:
    """The disparities of the pixels that match one of the evenly spaced `labels` unambiguously."""
    reference = details[0, 0]
    costs = np.zeros((len(labels), *reference.shape), np.float32)
    for cost, label in zip(costs, labels.tolist(), strict=True):
        for step, detail in details.items():
            if step != (0, 0):
                cost += cv2.absdiff(shift_view(detail, step, label), reference)
        cv2.blur(cost, (5, 5), cost)
    best = costs.argmin(0)[None].clip(1, len(labels) - 2)
    before, least, after = (np.take_along_axis(costs, best + k, 0)[0] for k in (-1, 0, 1))
    for k in range(-2, 3):
        np.put_along_axis(costs, (best + k).clip(0, len(labels) - 1), np.inf, 0)
    # Sub-pixel refinement: the tip of a V through the lowest cost and its neighbours.
    tip = (before - after) / (2 * (np.maximum(before, after) - least) + 1e-9)
    index = best[0] + tip.clip(-1, 1)
    sure = (least < 0.6 * costs.min(0)) & (least < np.minimum(before, after))
    # A true match has neighbours that agree with it.
    sure &= np.abs(index - cv2.medianBlur(index.astype(np.float32), 5)) < 0.5
    sure &= cv2.blur(sure.astype(np.float32), (5, 5)) > 0.55
    # The picture's rim, with any dark line along it, stands still in all views.
    rim = min(_RIM, min(sure.shape) // 4)
    sure &= np.pad(np.ones(np.subtract(sure.shape, 2 * rim), bool), rim)
    return labels[0] + index[sure] * (labels[1] - labels[0])
