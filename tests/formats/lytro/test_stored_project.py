"""`stored` holds a project made while demosaicing was bilinear, and its picture. Keep them so."""

from pathlib import Path

import lfviewer
from lfviewer.formats.images import read_image
from lfviewer.jobs import finish
from lfviewer.pipeline import open_job
from lfviewer.pixels import to_float
from lfviewer.scores import psnr

STORED = Path(__file__).with_name("stored")


def test_a_project_keeps_its_depth_and_paint_under_a_better_decoder():
    pipeline = finish(open_job(STORED / "painted.lfproj", needs_source=True))
    (layer,) = pipeline.project.paintings
    assert layer.paint.complete
    assert pipeline.project.depth.array.shape == pipeline.source.view_shape
    assert (pipeline.source.valid.sum(), pipeline.source.aperture_radius) == (69, 4)
    picture = lfviewer.render(STORED / "painted.lfproj")
    assert psnr(picture, to_float(read_image(STORED / "painted.png"))) > 40
