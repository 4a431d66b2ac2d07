import subprocess
import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch

import lfviewer
from lfviewer.cli import main
from lfviewer.focus.network import NetworkRenderer
from lfviewer.focus.reference import reference_refocus
from lfviewer.geometry.resampling import reduced
from lfviewer.geometry.warping import warp_view
from lfviewer.jobs import finish
from lfviewer.pixels import to_float
from lfviewer.scores import psnr
from lfviewer.training import detail, examples
from lfviewer.training.augment import Noise
from lfviewer.training.depth import depth_recipe, published_recipe
from lfviewer.training.depth_patches import random_patch
from lfviewer.training.loop import Recipe, training_job
from lfviewer.training.networks import Network, TrainingRun, train_job
from lfviewer.training.refocus import refocus_recipe
from lfviewer.weights import load_weights, read_tensors, shipped_weights
from tests.synthetic import card_scene

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def capture():
    return card_scene(shape=(160, 160))


def toy_recipe():
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Conv2d(16, 16, 3), torch.nn.Conv2d(16, 1, 1))
    model.to(memory_format=torch.channels_last)

    def loss(rng):
        inputs = torch.from_numpy(rng.standard_normal((32, 16, 3, 3), np.float32))
        return (model(inputs).flatten() - inputs[:, 0, 1, 1]).square().mean()

    return Recipe(model, loss, 80, 2e-2)


def test_a_stopped_run_resumes_to_the_same_weights(tmp_path):
    whole, resumed = toy_recipe(), toy_recipe()
    finish(training_job(whole, tmp_path / "whole"))
    assert whole.loss(np.random.default_rng(0)) < 0.02
    list(islice(training_job(toy_recipe(), tmp_path / "stopped"), 33))
    steps = [progress.step for progress in training_job(resumed, tmp_path / "stopped")]
    assert steps == list(range(31, 81))
    torch.testing.assert_close(resumed.model.state_dict(), whole.model.state_dict())


def test_refocusnet_learns_from_a_capture(capture, tmp_path):
    data = examples.captured_refocus_examples(capture)
    wanted = reference_refocus(capture, float(data[0]["focuses"][0]))
    assert np.abs(to_float(data[0]["pictures"][0]) - wanted).max() < 1e-3
    recipe = refocus_recipe(data, data, 24, CPU, "rhombus", 0)
    *_, last = training_job(recipe, tmp_path / "checkpoint")
    assert last.scores["PSNR"] > last.scores["PSNR of the views' mean"] + 1


def test_epinet_learns_from_a_capture(capture, tmp_path):
    recipe = depth_recipe(examples.captured_depth_examples(capture), [], 1, CPU)

    def loss():
        return recipe.loss(np.random.default_rng(0)).item()

    before = loss()
    finish(
        training_job(
            Recipe(recipe.model, recipe.loss, 12, recipe.learning_rate), tmp_path / "state"
        )
    )
    assert loss() < 0.95 * before


def test_training_starts_from_version_1_weights():
    start = Path(__file__).parents[1] / "stored" / "version_1" / "epinet.safetensors"
    model = depth_recipe([], [], 1, CPU).model
    load_weights(model, start)
    expected = read_tensors(shipped_weights("epinet")) | read_tensors(start)
    assert all(torch.equal(t, expected[name].float()) for name, t in model.state_dict().items())


@pytest.mark.parametrize("seed", range(12))
def test_a_patchs_truth_lines_up_its_views(capture, seed):
    example = examples.captured_depth_examples(capture)[0]
    patch = random_patch(np.random.default_rng(seed), example, Noise(), 96)
    reference, step = patch.planes[0, 0], patch.selection.steps[-1]

    def mismatch(error):
        disparity = np.zeros_like(reference)
        disparity[patch.window] = patch.truth * patch.selection.shear_step + error / np.hypot(*step)
        difference = (warp_view(patch.planes[step], step, disparity) - reference)[patch.window]
        return np.abs(difference - np.median(difference)).mean()

    assert mismatch(0) < min(mismatch(-2), mismatch(2))


@pytest.mark.parametrize("seed", [0, 2, 4])
def test_a_generated_examples_views_are_its_largest_picture_reduced(seed, monkeypatch):
    monkeypatch.setattr(detail, "_SIDE", 44)
    photo = card_scene((1, 1), (200, 200)).views[0, 0]
    example = detail.detail_example(np.random.default_rng(seed), [photo])
    centre = example["views"][(len(example["views"]) // 2,) * 2]
    assert psnr(reduced(to_float(example["4×"]), 4), example["1×"]) > 55
    assert psnr(centre, example["1×"]) > 19


def test_detailnet_learns_from_a_capture(tmp_path):
    captured = detail.captured_detail_examples(card_scene((3, 3), (176, 180)))
    recipe = detail.detail_recipe(captured, captured, 30, CPU)
    before = recipe.validate()
    finish(training_job(replace(recipe, validate=dict), tmp_path / "state"))
    assert recipe.validate()["PSNR at 2×"] > before["PSNR at 2×"] + 0.3


def test_published_epinet_trains_and_its_weights_load(tmp_path):
    network = Network(examples.depth_example, examples.captured_depth_examples, published_recipe)
    run = TrainingRun(tmp_path / "weights", steps=1, scenes=1, validation_scenes=1)
    finish(train_job(network, run, lfviewer.load))
    assert [path.name for path in tmp_path.iterdir()] == ["weights"]
    disparity = lfviewer.estimate_depth(card_scene(shape=(20, 30)), weights=tmp_path / "weights")
    assert disparity.shape == (20, 30)
    assert np.isfinite(disparity).all()


def test_the_command_fine_tunes_under_torchrun(capture, tmp_path):
    lfviewer.save(capture, tmp_path / "capture.npz")
    start, output = shipped_weights("refocusnet-rhombus"), tmp_path / "tuned.safetensors"
    launcher = ["torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    options = ["--steps=2", "--scenes=0", "--validation-scenes=1", "--device=cpu", "-o", output]
    command = ["-m", "lfviewer", "train", "refocusnet", "--data", tmp_path / "capture.npz"]
    done = subprocess.run(
        [sys.executable, "-m", *launcher, *command, "--weights", start, *options],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("step 2:") == 1
    name = "body.stem.weight"
    assert 0 < (read_tensors(output)[name] - read_tensors(start)[name]).abs().max() < 0.05
    picture = NetworkRenderer(capture, weights=output).render(0.4)
    assert np.abs(picture - reference_refocus(capture, 0.4)).mean() < 0.01


def test_captures_that_cannot_be_trained_on_are_named(tmp_path, capsys):
    lfviewer.save(card_scene((3, 3)), tmp_path / "small.npz")
    for network, cause in (("refocusnet", "5×5"), ("epinet", "train")):
        options = ["--data", str(tmp_path / "small.npz"), "-o", str(tmp_path / "out")]
        assert main(["train", network, *options]) == 1
        message = capsys.readouterr().err
        assert "small.npz" in message
        assert cause in message


def test_the_command_trains_on_whatever_the_api_opens(capture, tmp_path, monkeypatch):
    project, output = tmp_path / "scene.lfproj", tmp_path / "out"
    monkeypatch.setitem(vars(lfviewer), "load", {project: capture}.pop)
    options = ["--steps=1", "--scenes=0", "--validation-scenes=1", "-o", str(output)]
    assert main(["train", "epinet", "--data", str(project), *options]) == 0
    assert read_tensors(output).keys() == read_tensors(shipped_weights("epinet")).keys()
