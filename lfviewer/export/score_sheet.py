"""The checks of an edited light field, as one picture."""

import numpy as np

from lfviewer.export.colourmap import colourise
from lfviewer.geometry.depth_map import disparity_span
from lfviewer.geometry.resampling import resize_map
from lfviewer.lightfield import LightField
from lfviewer.pixels import to_integer
from lfviewer.scores import snake_epi
from lfviewer.style.evaluation import Evaluation

_GAP = 6
_FLICKER_SPAN = (0.0, 20.0)


def score_sheet(original: LightField, edited: LightField, evaluation: Evaluation) -> np.ndarray:
    """Original above, edit below: centre view, snake EPIs of its middle, depth, flicker by view."""
    height, width = original.view_shape
    span = disparity_span(evaluation.original_depth)
    rows = []
    for lf, depth, scores in (
        (original, evaluation.original_depth, evaluation.original),
        (edited, evaluation.edited_depth, evaluation.edited),
    ):
        heat = colourise(np.nan_to_num(scores.flicker), _FLICKER_SPAN)
        panels = [
            lf.views[lf.reference_view],
            snake_epi(lf, x=width // 2),
            resize_map(snake_epi(lf, y=height // 2), (height, width)),
            colourise(depth, span),
            resize_map(heat, (height, height)),
        ]
        gaps = ((_GAP, _GAP), (_GAP, _GAP), (0, 0))
        rows.append(np.hstack([np.pad(to_integer(panel), gaps) for panel in panels]))
    return np.vstack(rows)
