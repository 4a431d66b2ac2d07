"""The window, the commands and the API give the same pixels for one project."""

from dataclasses import asdict, replace

import numpy as np
import pytest

import lfviewer
from lfviewer.cli import main
from lfviewer.editing.edits import Edits, Tone, Zone
from lfviewer.editing.layers import Asset
from lfviewer.editing.project import Project
from lfviewer.editing.project_file import save_project
from lfviewer.editing.sharpening import Sharpening, sharpen
from lfviewer.focus.camera import Camera
from lfviewer.formats.images import read_image
from lfviewer.formats.pfm import read_pfm
from lfviewer.lightfield import Orientation
from lfviewer.pixels import to_integer
from tests.synthetic import painted

TONED = Edits(tone=Tone(0.4, 0.1, saturation=0.3), zones=(Zone(0, 2, Tone(exposure=-1)),))
FRAMED = replace(
    TONED, even_out=True, quarter_turns=1, straighten=3, crop=(0.1, 0, 1, 0.8), scale=0.75
)
TILTED = Camera(0.3, aperture=0.7, viewpoint=(0.5, -1), tilt=(0.4, 0), depth_of_field=0.3)
PROJECTS = {
    "toned": lambda new, lf: replace(new, edits=TONED, camera=Camera(0.6)),
    "framed": lambda new, lf: replace(new, edits=FRAMED, camera=TILTED),
    "developed": lambda new, lf: replace(
        new,
        edits=Edits(tone=Tone(0.5, contrast=0.2, highlights=-0.6, shadows=0.5, hue=20)),
        sharpening=Sharpening(0.7),
    ),
    "defocused": lambda new, lf: replace(new, camera=Camera(1.45, "all-views")),
    "turned": lambda new, lf: replace(
        new, orientation=Orientation(False, True, True), camera=TILTED
    ),
    "painted": lambda new, lf: replace(
        painted(new, lf, strength=0.7, depth_range=(0, 2)), edits=FRAMED, camera=TILTED
    ),
    "own depth": lambda new, lf: replace(
        new, edits=TONED, depth=Asset.of(3 * lf.ground_truth), camera=Camera(1, "all-views")
    ),
}


@pytest.mark.parametrize("name", PROJECTS)
def test_one_project_gives_one_picture(newcomer, folder, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    source = lfviewer.load(folder)
    project = PROJECTS[name](Project.of(source), source)
    save_project(project, "a.lfproj")

    newcomer.open(tmp_path / "a.lfproj")
    newcomer.export("Picture", tmp_path / "window.png")
    newcomer.export("Light Field", tmp_path / "window.npz")
    newcomer.export("Disparity as PFM", tmp_path / "window.pfm")
    newcomer.export("Look Around", tmp_path / "window.gif")
    newcomer.settle()
    for line in ("render -o render.png", "refocus -o refocus.png", "render -o render.npz"):
        assert main([*line.split(), "a.lfproj"]) == 0
    for line in ("depth -o depth.pfm", "look-around -o around.gif"):
        assert main([*line.split(), "a.lfproj"]) == 0
    lf, work = lfviewer.load("a.lfproj"), newcomer.state.work

    on_screen = newcomer.state.canvas.picture().pixels
    assert not np.array_equal(on_screen, to_integer(lfviewer.refocus(source, 0)))
    for file in ("window.png", "render.png", "refocus.png"):
        np.testing.assert_array_equal(read_image(file), on_screen, file)
    refocused = sharpen(lfviewer.refocus(lf, **asdict(project.camera)), project.sharpening)
    for picture in (lfviewer.render("a.lfproj"), refocused):
        np.testing.assert_array_equal(to_integer(picture), on_screen)
    for other in (work.shown(), lfviewer.load("window.npz"), lfviewer.load("render.npz")):
        np.testing.assert_array_equal(other.views, lf.views)
    for disparity in (read_pfm("window.pfm"), read_pfm("depth.pfm"), lfviewer.estimate_depth(lf)):
        np.testing.assert_array_equal(disparity, work.depth().disparity)
    assert (tmp_path / "window.gif").read_bytes() == (tmp_path / "around.gif").read_bytes()
    assert not newcomer.window.isWindowModified()
