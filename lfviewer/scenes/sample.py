"""The sample light field, which ships already rendered so that it opens at once."""

from dataclasses import replace

import imageio.v3 as iio
import numpy as np

from lfviewer.formats import load_job
from lfviewer.formats.pfm import write_pfm
from lfviewer.jobs import Job
from lfviewer.lightfield import LightField, Orientation
from lfviewer.locations import resource
from lfviewer.outputs import atomic_output
from lfviewer.pixels import to_integer
from lfviewer.scenes.still_life import still_life

_FOLDER = ("sample", "still-life")
_GRID = (9, 9)
_SHAPE = (480, 640)


def sample_job() -> Job[LightField]:
    lf = yield from load_job(resource(*_FOLDER), Orientation())
    # It has no origin, so no project comes to depend on where lfviewer is installed.
    return replace(lf, origin=None)


def render_sample() -> None:
    """Render the shipped files again."""
    stage = still_life(_SHAPE)
    with atomic_output(resource(*_FOLDER), overwrite=True, folder=True) as folder:
        for row, col in np.ndindex(_GRID):
            view = to_integer(stage.render((row - _GRID[0] // 2, col - _GRID[1] // 2)))
            iio.imwrite(folder / f"view_{row}_{col}.jpg", view, quality=92, subsampling=0)
        write_pfm(folder / "gt_disp_lowres.pfm", stage.disparity)
