import ast
import gc
import weakref
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch

import lfviewer
from lfviewer.cli import main
from lfviewer.depth import estimate
from lfviewer.editing.apply import apply_edits
from lfviewer.editing.edits import Edits, Tone, Zone
from lfviewer.editing.project_file import read_project
from lfviewer.errors import InputError
from lfviewer.export.depthfiles import depth_file_job
from lfviewer.formats.images import read_image
from lfviewer.formats.pfm import read_pfm, write_pfm
from lfviewer.jobs import ON_THE_CPU, finish
from lfviewer.locations import cache_folder
from lfviewer.pipeline import Pipeline
from lfviewer.style.evaluation import evaluate_job
from lfviewer.style.painter import Painter
from tests.synthetic import card_scene

SCENE = card_scene((5, 5), (48, 64))
TRUTH = SCENE.ground_truth
ZONED = Edits(zones=(Zone(0, 2, Tone(exposure=-2)),))


@pytest.fixture(autouse=True)
def workshop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lfviewer.save(SCENE, "scene")


@pytest.fixture
def no_estimate(monkeypatch):
    monkeypatch.setattr(estimate, "depth_job", lambda *_: pytest.fail("depth was estimated"))


def test_one_module_calls_depth_job():
    package = Path(lfviewer.__file__).parent
    users = {
        file.relative_to(package).as_posix()
        for file in package.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if "depth_job" in (getattr(node, "id", None), getattr(node, "attr", None))
    }
    assert {name for name in users if not name.startswith(("bench", "training"))} == {
        "pipeline/stages.py"
    }


def test_a_coarse_map_serves_previews_and_never_a_result(tmp_path, monkeypatch):
    monkeypatch.setenv("LFVIEWER_CACHE", str(tmp_path))
    pipeline = Pipeline.of(SCENE).changed(edits=ZONED)
    job = pipeline.disparity_job()
    next(step for step in job if isinstance(step, estimate.CoarseDepth))
    job.close()
    assert not pipeline.known_depth.final
    assert pipeline.known_light_field is None
    result = finish(pipeline.light_field_job())
    expected = Pipeline.of(SCENE, lfviewer.estimate_depth(SCENE)).changed(edits=ZONED)
    np.testing.assert_array_equal(result.views, finish(expected.light_field_job()).views)


def test_a_stage_is_redone_only_when_a_setting_before_it_changes():
    pipeline = Pipeline.of(SCENE, TRUTH).changed(edits=ZONED)
    result = finish(pipeline.views_job())
    assert pipeline.changed(camera=replace(pipeline.camera, focus=1)).known_light_field is result
    assert pipeline.with_disparity(-TRUTH).known_light_field is None
    toned = pipeline.changed(edits=Edits(tone=Tone(exposure=1)))
    assert finish(toned.views_job()) is toned.with_disparity(-TRUTH).known_light_field


def test_old_results_are_let_go():
    pipeline, results = Pipeline.of(SCENE), []
    for stops in np.linspace(0.1, 1, 10):
        changed = pipeline.changed(edits=Edits(tone=Tone(exposure=stops)))
        finish(changed.picture_job())
        results.append(weakref.ref(changed.known_light_field.views))
    gc.collect()
    assert [result() is not None for result in results] == [False] * 7 + [True] * 3


@pytest.mark.parametrize(
    "job",
    [
        lambda: Pipeline.of(SCENE).changed(edits=ZONED).light_field_job(),
        lambda: depth_file_job(SCENE, "depth.pfm"),
        lambda: evaluate_job(SCENE, SCENE),
    ],
)
def test_every_use_of_depth_falls_back_from_a_full_gpu(monkeypatch, job):
    real = estimate.depth_job

    def on_cpu_only(lf, weights, device):
        if device != "cpu":
            raise torch.OutOfMemoryError("CUDA out of memory")
        return real(lf, weights, device)

    monkeypatch.setattr(estimate, "depth_job", on_cpu_only)
    records = []
    assert finish(job(), records.append)
    assert ON_THE_CPU.stage in [record.stage for record in records]


@pytest.mark.parametrize(
    "line",
    [
        "refocus scene --depth-of-field 1 -o a.png",
        "look-around scene --frames 2 -o a.gif",
        "quilt scene -o a.jpg",
        "video scene --compensate -o a.gif",
        "edit scene --exposure 1 --depth-range 0 2 --rotate 5 --even-out -o a.npz",
        "stylize scene --style nocturne --method network --depth-range 0 2 -o a.npz",
    ],
)
def test_a_users_depth_replaces_the_estimate_in_every_command(no_estimate, line):
    assert main([*line.split(), "--depth", "ground-truth"]) == 0
    assert any(Path().glob("a*"))


def holed(values):
    values = values.copy()
    values[20:24, 28:34], values[2, 3] = np.nan, np.inf
    return values


@pytest.mark.parametrize(
    "given",
    [
        TRUTH,
        TRUTH[4:-4, 4:-4],
        TRUTH[::2, ::2] / 2,
        np.kron(TRUTH, np.full((2, 2), 2)),
        holed(TRUTH),
    ],
)
def test_a_map_is_fitted_and_stays_with_the_project(no_estimate, given):
    write_pfm("mine.pfm", given)
    assert main(["edit", "scene", "--depth", "mine.pfm", "-o", "a.lfproj"]) == 0
    Path("mine.pfm").unlink()
    assert np.mean(read_project("a.lfproj").depth.array == TRUTH) > 0.97
    assert np.mean(lfviewer.estimate_depth(lfviewer.load("a.lfproj")) == TRUTH) > 0.97
    picture = lfviewer.refocus(SCENE, 0, depth_of_field=3, disparity=given)
    assert np.median(abs(255 * picture - SCENE.views[2, 2])) < 1


def test_a_png_with_no_scale_takes_the_estimates():
    cv2.imwrite("mine.png", np.where(TRUTH > 0, 9000, 50000).astype(np.uint16))
    assert main(["depth", "scene", "--depth", "mine.png", "-o", "a.pfm"]) == 0
    np.testing.assert_allclose(read_pfm("a.pfm"), TRUTH, atol=0.05)


@pytest.mark.parametrize("frame", ["--crop 0 0.1 1 0.9 --zero-plane 0.5 --scale 2", "--rotate 180"])
def test_a_projects_exported_map_can_be_loaded_back(no_estimate, frame):
    lfviewer.save(lfviewer.LightField(SCENE.views[:, :, 8:], ground_truth=TRUTH[8:]), "off-centre")
    assert main(f"edit off-centre {frame} --depth ground-truth -o a.lfproj".split()) == 0
    assert main(["depth", "a.lfproj", "-o", "a.pfm"]) == 0
    assert main(["depth", "a.lfproj", "--depth", "a.pfm", "-o", "b.pfm"]) == 0
    np.testing.assert_allclose(read_pfm("b.pfm"), read_pfm("a.pfm"), atol=1e-5)


def test_one_nan_does_not_flatten_the_coloured_map():
    finish(depth_file_job(SCENE, "a.png", "colour", disparity=holed(TRUTH)))
    picture = read_image("a.png").astype(int)
    assert picture[22, 30].sum() > picture[2, 3].sum() + 300


def test_a_failed_save_leaves_the_painting_in_the_cache(monkeypatch, tmp_path, untrained_vgg):
    monkeypatch.setenv("LFVIEWER_CACHE", str(tmp_path / "cache"))
    line = ["stylize", "scene", "--style", "woodcut", "--quality", "draft", "-o", "a.npz"]
    line += ["--vgg-file", str(untrained_vgg)]

    def full_disk(*_, **__):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as failing:
        failing.setitem(lfviewer.formats.saving._WRITERS, ".npz", full_disk)
        assert main(line) == 1
    monkeypatch.setattr(Painter, "step", lambda *_: pytest.fail("it was painted again"))
    assert main(line) == 0
    assert abs(lfviewer.load("a.npz").views.astype(int) - SCENE.views).mean() > 5
    assert not list(cache_folder("style").glob("*.npz"))


def test_a_reduced_map_of_the_source_is_not_taken_for_one_of_the_crop():
    cropped = Pipeline.of(SCENE).changed(edits=Edits(crop=(0, 0, 0.5, 0.5)))
    for given in (TRUTH[::2, ::2] / 2, TRUTH[:24, :32]):
        assert (
            np.mean(cropped.with_disparity(given).known_depth.disparity == TRUTH[:24, :32]) > 0.95
        )


def test_a_map_of_the_crop_leaves_the_depth_outside_it():
    assert (
        main(
            [
                "edit",
                "scene",
                "--crop",
                "0",
                "0",
                "0.4",
                "0.5",
                "--depth",
                "ground-truth",
                "-o",
                "a.lfproj",
            ]
        )
        == 0
    )
    np.save("part.npy", TRUTH[:24, :26] + 0.25)
    assert main(["edit", "a.lfproj", "--depth", "part.npy", "-o", "b.lfproj"]) == 0
    expected = TRUTH.copy()
    expected[:24, :26] += 0.25
    np.testing.assert_array_equal(read_project("b.lfproj").depth.array, expected)


def test_a_depth_map_that_does_not_fit_is_refused_even_by_edits_that_need_none():
    with pytest.raises(InputError, match="does not fit"):
        apply_edits(SCENE, Edits(scale=0.5), np.zeros((3, 50), np.float32))
