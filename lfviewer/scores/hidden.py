"""Scores of the surfaces that the centre view does not see, which LFEC leaves out."""

from typing import NamedTuple

import cv2
import numpy as np

from lfviewer.geometry.orders import rings
from lfviewer.geometry.visibility import project_disparity, view_disparity
from lfviewer.lightfield import LightField
from lfviewer.pixels import to_float
from lfviewer.scores.consistency import align
from lfviewer.scores.images import decibels, detail

_SURROUNDINGS = 10
_MOST_VIEWS = 8


class HiddenScores(NamedTuple):
    detail: float
    """Their sharpness, as a share of that of the background beside them."""
    agreement: float
    """PSNR in dB between an outer view and its neighbour, on the part that both see."""


def hidden_scores(lf: LightField, disparity: np.ndarray) -> HiddenScores | None:
    """Judged on the outermost views. None where no hidden strip is wide enough to measure."""
    details, errors = [], []
    for view in rings(lf)[-1][-_MOST_VIEWS:]:
        surfaces = view_disparity(disparity, lf.offset(view))
        # An occluder's outline is sharp whatever the paint, so it counts for neither side.
        steps = cv2.morphologyEx(surfaces, cv2.MORPH_GRADIENT, None, iterations=2)
        smooth = steps * np.hypot(*lf.offset(view)) < 1
        gaps = np.isnan(project_disparity(disparity, lf.offset(view)))
        hidden = (cv2.erode(gaps.view(np.uint8), None) > 0) & smooth
        farthest = cv2.erode(np.where(hidden, surfaces, np.inf), None, iterations=_SURROUNDINGS)
        beside = ~gaps & smooth & (np.abs(surfaces - farthest) * np.hypot(*lf.offset(view)) < 1)
        if not beside.any() or not (surrounding_detail := detail(lf.views[view], beside)):
            continue
        details.append(detail(lf.views[view], hidden) / surrounding_detail)
        others = [other for other in lf.valid_views() if other != view]
        for other in sorted(others, key=lambda other: np.hypot(*np.subtract(other, view)))[:2]:
            aligned, seen = align(
                lf.views[other], (other[0] - view[0], other[1] - view[1]), surfaces
            )
            errors.extend(((aligned - to_float(lf.views[view]))[hidden & seen] ** 2).mean(axis=1))
    return (
        HiddenScores(float(np.mean(details)), decibels(float(np.mean(errors)))) if errors else None
    )
