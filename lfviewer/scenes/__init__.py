"""Light fields that the project renders itself, with exact disparity: for training and tests."""

from lfviewer.scenes.generator import random_light_field
from lfviewer.scenes.sample import sample_job

__all__ = ["random_light_field", "sample_job"]
