from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import lfviewer
from lfviewer.bench import detail as bench
from lfviewer.cli import main
from lfviewer.editing.project import Project
from lfviewer.editing.project_file import read_project, save_project
from lfviewer.errors import InputError
from lfviewer.focus import detail, detailnet
from lfviewer.focus.camera import Camera
from lfviewer.focus.fusion import Fusion
from lfviewer.formats.images import read_image
from lfviewer.geometry.resampling import reduced, resize
from lfviewer.geometry.warping import shift_view
from lfviewer.lightfield import LightField
from lfviewer.pixels import to_float, to_integer
from lfviewer.scores import psnr
from tests.synthetic import card_scene


def halved_scene(grid=(5, 5), near=1.3, far=-0.7):
    """A light field, and its centre view at twice the size."""
    large = card_scene(grid, (96, 128), near, far)
    views = [[to_integer(reduced(to_float(view), 2)) for view in row] for row in large.views]
    return LightField(np.array(views)), to_float(large.views[large.centre])


@pytest.mark.parametrize(
    ("name", "gain"),
    [("hci/cotton", 4.5), ("arrays/lego_knights", 5.6), ("lytro/illum_dinosaur", 3.9)],
)
def test_real_fields_gain_on_bicubic(real, name, gain):
    figure = bench.enlargement_figure(real(name), 2, 2, None)
    assert figure.value - figure.baseline >= gain


def test_noise_is_removed_from_a_real_field(real):
    assert bench.denoising_figure(real("lytro/illum_dinosaur"), None).value >= 37.9


@pytest.mark.parametrize(
    ("grid", "gain"), [((5, 5), 2), ((2, 2), 1), ((1, 5), 1), ((3, 1), 1), ((1, 2), 0), ((1, 1), 0)]
)
def test_every_grid_beats_bicubic(device, grid, gain):
    lf, truth = halved_scene(grid)
    picture = lfviewer.refocus(lf, 0, scale=2, all_in_focus=True, device=device)
    plain = resize(to_float(lf.views[lf.centre]), truth.shape)
    assert (picture.shape, picture.dtype) == (truth.shape, np.float32)
    assert psnr(picture, truth, 4) > psnr(plain, truth, 4) + gain


def test_a_grid_without_its_centre():
    lf, truth = halved_scene((3, 3))
    valid = np.arange(9).reshape(3, 3) != 4
    sparse = LightField(lf.views * valid[..., None, None, None].astype(np.uint8), valid)
    assert psnr(lfviewer.refocus(sparse, 0, scale=2, all_in_focus=True), truth, 6) > 33


@pytest.mark.parametrize("error", [0.4, 3])
def test_wrong_depth_falls_back_to_the_centre_view(error):
    lf = card_scene((5, 5))
    wrong = lf.ground_truth + np.where(np.indices((64, 80))[1] < 40, error, -error)
    picture = lfviewer.refocus(lf, 0, "detail", all_in_focus=True, disparity=wrong)
    assert psnr(picture, lf.views[2, 2]) > 36


@pytest.mark.parametrize(
    "controls",
    [{}, {"aperture": 2.5}, {"viewpoint": (1.5, -1)}, {"tilt": (0.05, 0), "linear_light": True}],
)
def test_the_subject_is_sharp_and_the_rest_is_the_lenss(controls):
    lf, truth = halved_scene(near=1.3, far=-2.7)
    picture = lfviewer.refocus(lf, 0.65, scale=2, **controls)
    lens = resize(lfviewer.refocus(lf, 0.65, "all-views", **controls), truth.shape)
    card, wall = np.s_[34:62, 42:86], np.s_[:, :18]
    assert psnr(picture[card], truth[card]) > psnr(lens[card], truth[card]) + 3
    assert psnr(picture[wall], lens[wall].clip(0, 1)) > 50


def test_a_blurred_foreground_spreads_over_a_sharp_background():
    lf = card_scene(near=2, far=0)
    picture, lens = (lfviewer.refocus(lf, 0, engine) for engine in ("detail", "all-views"))
    beside_the_card = np.s_[24:40, 16:20]
    assert psnr(picture[beside_the_card], lens[beside_the_card]) > 45


def test_tiles_leave_no_seams(monkeypatch):
    lf = card_scene((3, 3), (130, 150))
    whole = lfviewer.refocus(replace(lf), 0, scale=2, all_in_focus=True)
    monkeypatch.setattr(detailnet, "_TILE_PIXELS", 96**2)
    tiled = lfviewer.refocus(replace(lf), 0, scale=2, all_in_focus=True)
    assert 0 < np.abs(tiled - whole).max() < 3 / 255


@pytest.mark.parametrize("shape", [(1, 1), (2, 37), (30, 30)])
def test_blank_and_tiny_fields(shape):
    picture = lfviewer.refocus(LightField(np.full((3, 3, *shape, 3), 32768, np.uint16)), 0, scale=4)
    assert picture.shape == (4 * shape[0], 4 * shape[1], 3)
    assert np.abs(picture - 0.5).max() < 0.004


def test_views_are_fused_once_until_their_pixels_change(monkeypatch):
    lf, runs, restore_job = card_scene((3, 3), seed=3), [], detailnet.restore_job
    monkeypatch.setattr(detailnet, "restore_job", lambda *a: runs.append(a) or restore_job(*a))
    lfviewer.refocus(lf, 0, scale=2)
    before = lfviewer.refocus(lf, 1, scale=2)
    assert len(runs) == 1
    lf.views[:] = ~lf.views
    assert psnr(1 - lfviewer.refocus(lf, 1, scale=2), before) > 35


def test_sizes_that_cannot_be_made_are_refused(monkeypatch):
    with pytest.raises(InputError, match="1, 2 or 4"):
        Camera(scale=3)
    monkeypatch.setattr(detail, "MOST_PIXELS", 50_000)
    with pytest.raises(InputError, match="320×256 is beyond the limit"):
        lfviewer.refocus(card_scene((3, 3)), 0, scale=4)


def test_the_command_enlarges_and_a_project_keeps_its_engine(tmp_path, capsys):
    lfviewer.save(card_scene((3, 3)), source := tmp_path / "card.npz")
    lf, project = lfviewer.load(source), tmp_path / "card.lfproj"
    command = [
        "refocus",
        str(source),
        "--focus",
        "1",
        "--scale",
        "2",
        "-o",
        str(tmp_path / "a.png"),
    ]
    assert main([*command, "--engine", "all-views"]) == 1
    assert "only the detail engine enlarges" in capsys.readouterr().err
    assert main(command) == 0
    save_project(replace(Project.of(lf), camera=Camera(1, scale=2)), project)
    assert read_project(project).camera == Camera(1, "detail", scale=2)
    assert main(["render", str(project), "-o", str(tmp_path / "b.png")]) == 0
    for name in ("a.png", "b.png"):
        assert psnr(read_image(tmp_path / name), lfviewer.refocus(lf, 1, scale=2)) > 55


@given(st.floats(-0.4, 0.4), st.floats(-0.4, 0.4))
def test_a_misplaced_view_is_found(down, right):
    reference = to_float(card_scene((1, 1)).views[0, 0])
    view = to_integer(shift_view(reference, (down, right), 1, cv2.INTER_LANCZOS4) * 0.9)
    placed = Fusion(reference, np.zeros((64, 80), np.float32)).placed(view, (0, 0))
    assert placed.motion[:, 1] == pytest.approx((down, right), abs=0.07)


@pytest.mark.parametrize("factor", [2, 4])
def test_reducing_agrees_with_pillow(factor):
    picture = np.random.default_rng(0).random((32, 48), np.float32)
    theirs = Image.fromarray(picture).resize((48 // factor, 32 // factor), Image.Resampling.BICUBIC)
    assert np.abs(reduced(picture, factor) - np.asarray(theirs))[2:-2, 2:-2].max() < 1e-5


def test_the_benchmark_reports_times_and_gains(monkeypatch):
    monkeypatch.setattr(bench, "seconds", lambda work, _: work() and 1.0)
    figures = list(bench.measure(card_scene(shape=(52, 56)), "cpu"))
    assert [figure.unit for figure in figures] == ["s"] * 4 + ["dB"] * 4
    assert all(figure.value > figure.baseline for figure in figures[4:])
