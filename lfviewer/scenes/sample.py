"""The sample scene of the welcome screen."""

from lfviewer.jobs import Job, Progress
from lfviewer.lightfield import LightField
from lfviewer.scenes.generator import random_light_field


def sample_job() -> Job[LightField]:
    yield Progress("Rendering the sample", 0)
    return random_light_field(3, shape=(256, 320), span=(-1.5, 1.5))
