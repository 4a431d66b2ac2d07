"""From a project to its depth, its light field and its pictures. Nothing else evaluates one.

source → depth → retouching → layers → frame → camera → output
"""

from lfviewer.pipeline.inputs import (
    BEFORE_NETWORK,
    GROUND_TRUTH,
    SourceError,
    load_depth_job,
    open_job,
    painting_alone,
)
from lfviewer.pipeline.retouching import RemovalError
from lfviewer.pipeline.stages import Device, Pipeline
from lfviewer.pipeline.white_balance import white_balance_job

__all__ = [
    "BEFORE_NETWORK",
    "GROUND_TRUTH",
    "Device",
    "Pipeline",
    "RemovalError",
    "SourceError",
    "load_depth_job",
    "open_job",
    "painting_alone",
    "white_balance_job",
]
