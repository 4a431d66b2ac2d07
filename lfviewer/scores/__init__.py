"""Numbers that say how good a picture, a depth map or an edited light field is."""

from lfviewer.scores.consistency import Consistency, consistency, consistency_job
from lfviewer.scores.depth import BAD_DISPARITY, DepthScores, depth_scores
from lfviewer.scores.epis import snake_epi
from lfviewer.scores.hidden import HiddenScores, hidden_scores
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
