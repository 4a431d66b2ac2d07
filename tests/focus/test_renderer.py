import subprocess
import sys
import weakref
from dataclasses import replace

import numpy as np
import pytest
import torch

from lfviewer import refocus
from lfviewer.errors import InputError
from lfviewer.focus.camera import Camera
from lfviewer.focus.network import NetworkRenderer
from lfviewer.focus.peaking import PEAKING_COLOUR, peaking_mask, with_peaking
from lfviewer.focus.renderer import FocusRenderer
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.scores import psnr
from tests.synthetic import card_scene


@pytest.fixture(scope="module")
def scene():
    return card_scene()


def test_the_default_is_refocusnet_on_four_views(scene, device):
    renderer = FocusRenderer(scene, device)
    frame = renderer.render(Camera(0.5))
    assert (frame.engine, frame.reason, frame.device) == ("refocusnet", "", device.type)
    assert np.argwhere(frame.views).tolist() == [[2, 4], [4, 2], [4, 6], [6, 4]]
    assert frame.milliseconds > 0
    assert psnr(frame.image, renderer.render(Camera(0.5, "all-views")).image, 6) > 33
    assert renderer.render(Camera(0.5), preview=True).image.shape == (32, 40, 3)


@pytest.mark.parametrize(
    ("control", "word"),
    [
        ({"aperture": 0.5}, "aperture"),
        ({"aperture": 2}, "wider aperture"),
        ({"blades": 6}, "polygonal"),
        ({"viewpoint": (0, 1)}, "viewpoint"),
        ({"tilt": (1, 0)}, "tilted"),
        ({"depth_of_field": 1}, "depth of field"),
        ({"all_in_focus": True}, "all-in-focus"),
        ({"linear_light": True}, "linear light"),
    ],
)
def test_a_control_beyond_the_network_switches_engines_and_says_so(scene, control, word):
    renderer = FocusRenderer(scene)
    frame = renderer.render(Camera(**control))
    assert frame.engine == "all-views"
    assert word in frame.reason
    assert renderer.render(Camera(engine="all-views", **control)).reason == ""


def test_a_full_gpu_hands_over_to_the_cpu_and_says_so(scene, monkeypatch):
    def on_a_full_gpu(lf, device, weights):
        if device != "cpu":
            raise torch.OutOfMemoryError("CUDA out of memory")
        return NetworkRenderer(lf, device, weights)

    monkeypatch.setattr("lfviewer.focus.network.NetworkRenderer", on_a_full_gpu)
    frame = FocusRenderer(scene, "cuda").render(Camera(0.5))
    assert (frame.engine, frame.device) == ("refocusnet", "cpu")
    assert "out of memory" in frame.reason


def test_a_grid_that_no_network_fits_uses_all_views():
    frame = FocusRenderer(card_scene((5, 1))).render(Camera())
    assert (frame.engine, frame.views.sum()) == ("all-views", 5)
    assert "arrangement" in frame.reason


@pytest.mark.parametrize(
    ("control", "needed"),
    [
        ({"focus": 1}, False),
        ({"focus": 3}, True),
        ({"focus": 3, "engine": "refocusnet"}, False),
        ({"focus": 3, "all_in_focus": True}, False),
        ({"aperture": 0, "viewpoint": (0, 0.5)}, True),
        ({"depth_of_field": 1}, True),
        ({"aperture": 1.5, "engine": "refocusnet"}, True),
        ({"aperture": 1.5, "all_in_focus": True}, False),
    ],
)
def test_depth_is_asked_for_only_where_it_shows(scene, control, needed):
    camera = replace(Camera(engine="all-views"), **control)
    assert FocusRenderer(scene).needs_depth([camera]) is needed


def test_refocus_sees_views_changed_in_place_and_keeps_no_light_field_alive(device):
    lf = card_scene()
    first = refocus(lf, 0.5, device=device)
    kept = first.copy()
    refocus(lf, -0.5, device=device)
    np.testing.assert_array_equal(first, kept)
    lf.views[4, 2, 30:34, 40:44] = 0
    changed = refocus(lf, 0.5, device=device)
    np.testing.assert_array_equal(changed, refocus(replace(lf), 0.5, device=device))
    assert abs(changed - kept).max() > 0.01
    alive = weakref.ref(lf)
    del lf
    assert alive() is None


def test_refocus_estimates_the_depth_that_it_needs(scene):
    widened = refocus(scene, 0, depth_of_field=3)
    assert psnr(widened, scene.views[4, 4]) > psnr(refocus(scene, 0), scene.views[4, 4]) + 10


@pytest.mark.parametrize(
    "control",
    [
        {"focus": float("nan")},
        {"focus": 1e9},
        {"engine": "fast"},
        {"aperture": 4.1},
        {"blades": 2},
        {"tilt": (1,)},
        {"viewpoint": (0, float("inf"))},
        {"depth_of_field": -1},
    ],
    ids=str,
)
def test_a_bad_control_is_named(control):
    with pytest.raises(InputError, match=next(iter(control)).replace("_", " ")):
        Camera(**control)


def test_a_disparity_map_of_another_size_is_refused(scene):
    with pytest.raises(InputError, match="does not fit"):
        FocusRenderer(scene).set_disparity(np.zeros((3, 3), np.float32))


def test_autofocus_picks_one_surface(scene):
    assert DepthMap(scene.ground_truth).subject() == 1
    assert DepthMap(scene.ground_truth).subject((0, 0)) == -1
    assert DepthMap(np.array([[0.0, 2.0]])).subject((0, 0)) in (0, 2)


@pytest.mark.parametrize("focus", [1, -1])
def test_peaking_marks_the_surface_in_focus(scene, focus):
    picture = FocusRenderer(scene).render(Camera(focus, "all-views")).image
    marked, in_focus = peaking_mask(picture), scene.ground_truth == focus
    assert marked[in_focus].mean() > max(0.02, 5 * marked[~in_focus].mean())
    np.testing.assert_allclose(with_peaking(picture)[marked][0], PEAKING_COLOUR)


def test_rendering_all_views_loads_neither_qt_nor_torch():
    script = (
        "import sys, numpy, lfviewer;"
        "lf = lfviewer.LightField(numpy.zeros((3, 3, 16, 16, 3), 'uint8'));"
        "lfviewer.refocus(lf, 0.5, engine='all-views');"
        "sys.exit(bool({'torch', 'PySide6'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
