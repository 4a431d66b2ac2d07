"""Numbers that say how good a picture, a depth map or an edited light field is."""

from lfviewer.scores.consistency import (
    Consistency,
    HiddenScores,
    consistency,
    consistency_job,
    hidden_scores,
    snake_epi,
)
from lfviewer.scores.depth import BAD_DISPARITY, DepthScores, depth_scores
from lfviewer.scores.images import detail, psnr, ssim

__all__ = [
    "BAD_DISPARITY",
    "Consistency",
    "DepthScores",
    "HiddenScores",
    "consistency",
    "consistency_job",
    "depth_scores",
    "detail",
    "hidden_scores",
    "psnr",
    "snake_epi",
    "ssim",
]
