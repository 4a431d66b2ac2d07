"""What release 0.1.0 stored opens whole. Its pictures were made with the scene's true depth."""

from dataclasses import replace

import numpy as np
import pytest

import lfviewer
from lfviewer.editing.edits import Edits, Tone, Zone
from lfviewer.editing.layers import Asset
from lfviewer.editing.project_file import read_project, save_project
from lfviewer.focus.camera import Camera
from lfviewer.focus.renderer import FocusRenderer
from lfviewer.jobs import finish
from lfviewer.lightfield import Calibration, Orientation
from lfviewer.pipeline import GROUND_TRUTH, load_depth_job, open_job
from lfviewer.pixels import to_integer
from lfviewer.style.options import StyleOptions
from tests.stored import VERSION_1

with np.load(VERSION_1 / "expected.npz") as stored:
    EXPECTED = dict(stored)


def levels_apart(one, other):
    return abs(to_integer(one).astype(int) - other).max()


def test_a_project_keeps_every_setting():
    project = read_project(VERSION_1 / "project.lfproj")
    assert project.source == VERSION_1.resolve() / "scene.npy"
    assert project.orientation == Orientation(reverse_columns=True)
    tone, zone = Tone(0.5, 0.1, -0.2, 0.3, -0.4), Zone(-1.0, 0.5, Tone(exposure=-1.0), 0.2)
    crop = 0.125, 0.0, 1.0, 0.75
    assert project.edits == Edits(True, 1, 2.5, (3, 2), (0, 1), 0.25, crop, 0.5, tone, (zone,))
    camera = Camera(0.75, "all-views", 0.5, 6, (1, -1), (0.1, 0.2), 0.3, False, True)
    assert project.camera == camera
    (layer,) = project.paintings
    assert layer.paint.options == StyleOptions("snake", "draft", 0.8, 1.5, True, (-1, 1), 7, 2)
    assert (layer.visible, layer.paint.finished) == (False, {(0, 0), (1, 1), (2, 2)})
    np.testing.assert_array_equal(layer.paint.views.array, ~finish(open_job(project)).source.views)


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize(
    ("name", "shown"), [("bright", []), ("framed", [False]), ("painted", [False, True, False])]
)
def test_a_project_renders_as_it_did(tmp_path, name, shown, saved_again):
    path = VERSION_1 / f"{name}.lfproj"
    if saved_again:
        save_project(read_project(path), path := tmp_path / "again.lfproj")
    pipeline = finish(load_depth_job(finish(open_job(path)), GROUND_TRUTH))
    assert [layer.visible for layer in pipeline.project.paintings] == shown
    assert levels_apart(finish(pipeline.light_field_job()).views, EXPECTED[f"{name}_views"]) <= 2
    assert levels_apart(finish(pipeline.picture_job()).image, EXPECTED[f"{name}_picture"]) <= 2


def test_an_old_painting_takes_another_strength_and_later_edits():
    pipeline = finish(load_depth_job(finish(open_job(VERSION_1 / "painted.lfproj")), GROUND_TRUTH))
    project, layer = pipeline.project, pipeline.project.paintings[1]

    def views(project):
        return finish(pipeline.with_project(project).light_field_job()).views.astype(float)

    assert layer.opacity == 0.6
    halfway = (views(project.with_paintings_hidden()) + EXPECTED["painted_views"]) / 2
    assert abs(views(project.with_layer(layer, replace(layer, opacity=0.3))) - halfway).max() <= 1
    turned = replace(project, edits=project.edits.turned(2))
    np.testing.assert_array_equal(views(turned), EXPECTED["painted_views"][::-1, ::-1, ::-1, ::-1])


def test_an_unfinished_painting_that_was_mixed_with_the_photograph_resumes(tmp_path):
    project = read_project(VERSION_1 / "painted.lfproj")
    paint = project.paintings[1].paint
    stopped = replace(paint, finished=frozenset({(1, 1)}), complete=False)
    truth = lfviewer.load(project.source).ground_truth
    project = replace(project.with_effect(paint, stopped), depth=Asset.of(truth))
    views = finish(finish(open_job(project)).light_field_job()).views
    np.testing.assert_array_equal(views[1, 1], EXPECTED["painted_views"][1, 1])
    assert np.percentile(abs(views.astype(int) - EXPECTED["painted_views"]), 70) <= 1


@pytest.mark.parametrize("name", ["saved", "saved.npz", "saved.mat", "saved.png", "saved_eslf.png"])
def test_a_saved_light_field_opens_whole(name):
    lf = lfviewer.load(VERSION_1 / name)
    np.testing.assert_array_equal(lf.views, EXPECTED["saved_views"])
    assert lf.valid.tolist() == [[False, True, True], [True, True, True]]
    assert lf.calibration == Calibration(50, 0.01, 2)
    if not name.endswith(".png"):
        np.testing.assert_array_equal(lf.ground_truth, EXPECTED["saved_truth"])


def test_weights_give_what_they_did():
    """The tolerances allow for float32 against bfloat16."""
    lf = lfviewer.load(VERSION_1 / "card.npz")
    disparity = lfviewer.estimate_depth(lf, VERSION_1 / "epinet.safetensors")
    assert np.median(abs(disparity - EXPECTED["epinet"])) < 0.01
    renderer = FocusRenderer(lf, weights=VERSION_1 / "refocusnet-rhombus.safetensors")
    assert levels_apart(renderer.render(Camera(0.4)).image, EXPECTED["refocusnet"]) <= 2
    paint = lfviewer.stylize(lf, VERSION_1 / "style-nocturne.safetensors", "network").views[2, 2]
    assert abs(paint.astype(int) - EXPECTED["style"]).mean() < 2
