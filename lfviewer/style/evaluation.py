"""The thesis's three checks of an edited light field, in numbers."""

from dataclasses import dataclass

import numpy as np
import torch

from lfviewer.depth.estimate import depth_job
from lfviewer.errors import InputError
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.jobs import Job, portion
from lfviewer.lightfield import LightField
from lfviewer.scores import (
    BAD_DISPARITY,
    Consistency,
    DepthScores,
    HiddenScores,
    consistency_job,
    depth_scores,
    hidden_scores,
)


@dataclass(frozen=True, eq=False)
class Evaluation:
    original: Consistency
    edited: Consistency
    hidden: HiddenScores | None
    original_depth: np.ndarray
    edited_depth: np.ndarray
    depth_change: DepthScores
    """Of the edited field's estimated depth, against the original's."""
    depth_error: DepthScores | None
    """Of the same against the ground truth. Where that exists, it also aligned the views."""

    def figures(self) -> list[tuple[str, str]]:
        """(label, text) of each score that could be measured."""
        before, after = self.original, self.edited
        rows = [("LFEC", f"{after.lfec:.1f} dB (original {before.lfec:.1f})")]
        if after.lfac is not None:
            rows.append(("LFAC", f"{after.lfac:.1f} dB (original {before.lfac:.1f})"))
        rows.append(("Median flicker", f"{after.median_deviation:.1f} of 255"))
        rows.append(("Least detail", f"{np.nanmin(after.detail):.0%} of the centre's"))
        if self.hidden:
            rows.append(("Hidden detail", f"{self.hidden.detail:.0%} of its surroundings'"))
            rows.append(("Hidden agreement", f"{self.hidden.agreement:.1f} dB"))
        for label, scores in (
            ("Depth change", self.depth_change),
            ("Depth error", self.depth_error),
        ):
            if scores:
                rows.append((label, f"{scores.bad_percent:.1f}% off by over {BAD_DISPARITY}"))
        return [*rows, ("Aligned by", "ground truth" if self.depth_error else "estimated depth")]


def evaluate_job(
    original: LightField,
    edited: LightField,
    disparity: np.ndarray | None = None,
    device: torch.device | str | None = None,
) -> Job[Evaluation]:
    """`disparity` is the original's estimate, if it is at hand. Ground truth goes before it."""
    if original.views.shape != edited.views.shape:
        raise InputError(f"{original} and {edited} differ in size, so they cannot be compared")
    if disparity is None:
        disparity = (yield from portion(depth_job(original, device=device), 0, 0.2)).disparity
    edited_depth = (yield from portion(depth_job(edited, device=device), 0.2, 0.4)).disparity
    truth = original.ground_truth
    geometry = DepthMap(
        disparity if truth is None else np.where(np.isfinite(truth), truth, disparity)
    )
    return Evaluation(
        original=(yield from portion(consistency_job(original, geometry), 0.4, 0.7)),
        edited=(yield from portion(consistency_job(edited, geometry), 0.7, 1)),
        hidden=hidden_scores(edited, geometry),
        original_depth=disparity,
        edited_depth=edited_depth,
        depth_change=depth_scores(edited_depth, disparity),
        depth_error=None if truth is None else depth_scores(edited_depth, truth),
    )
