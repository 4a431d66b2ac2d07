"""The three checks of an edited light field that Egan (2020) makes, in numbers."""

from dataclasses import dataclass

import numpy as np

from lfviewer.errors import InputError
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.jobs import Job, portion
from lfviewer.lightfield import LightField
from lfviewer.pipeline import Device, Pipeline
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
    original: LightField | Pipeline,
    edited: LightField | Pipeline,
    disparity: np.ndarray | None = None,
    device: Device = None,
) -> Job[Evaluation]:
    """`disparity` stands in for the original's estimate. Ground truth goes before either."""
    pipeline = Pipeline.of(original, disparity, device)
    before = yield from portion(pipeline.light_field_job(), 0, 0)
    after = yield from portion(Pipeline.of(edited, device=device).light_field_job(), 0, 0)
    if before.views.shape != after.views.shape:
        raise InputError(f"{before} and {after} differ in size, so they cannot be compared")
    depth = yield from portion(pipeline.disparity_job(), 0, 0.2)
    # A new pipeline, since the point is what the edited pixels themselves show.
    fresh = yield from portion(Pipeline(after, device=device).disparity_job(), 0.2, 0.4)
    truth = before.ground_truth
    geometry = depth
    if truth is not None:
        geometry = DepthMap(np.where(np.isfinite(truth), truth, depth.disparity))
    return Evaluation(
        original=(yield from portion(consistency_job(before, geometry), 0.4, 0.7)),
        edited=(yield from portion(consistency_job(after, geometry), 0.7, 1)),
        hidden=hidden_scores(after, geometry),
        original_depth=depth.disparity,
        edited_depth=fresh.disparity,
        depth_change=depth_scores(fresh.disparity, depth.disparity),
        depth_error=None if truth is None else depth_scores(fresh.disparity, truth),
    )
