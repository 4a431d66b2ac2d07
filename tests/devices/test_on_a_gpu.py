"""Every network on the stand-in GPU, which also requires the lock and contiguous weights."""

from functools import cache, partial

import numpy as np
import pytest
import torch
import torch.nn.functional as fn

from lfviewer import devices, gpu_lock, weights
from lfviewer.depth import estimate
from lfviewer.depth.epinet import PublishedEpinet
from lfviewer.focus.network import NetworkRenderer
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.jobs import Progress, finish
from lfviewer.selection import sam
from lfviewer.style import estimate as style_estimate
from lfviewer.style import schedule
from lfviewer.style.methods import paint_job
from lfviewer.style.options import StyleOptions
from lfviewer.style.run import StyleRun
from lfviewer.style.vgg import VggFeatures
from lfviewer.training import depth, examples, refocus, style
from lfviewer.training.networks import Network, TrainingRun, train_job
from lfviewer.weights import read_tensors, shipped_weights, write_tensors
from tests.fake_gpu import GPU, fake_gpu
from tests.synthetic import card_scene


@pytest.fixture(autouse=True)
def gpu_calls(monkeypatch, tmp_path):
    """The stand-in as the default device, beside a CPU that also computes in float32."""
    monkeypatch.setenv("LFVIEWER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    monkeypatch.setattr(torch.mps, "is_available", lambda: True)
    monkeypatch.setattr(devices, "_cpu_has_bfloat16", lambda: False)
    for module, name in [
        (devices, "_fault"),
        (weights, "_frozen"),
        (style_estimate, "_seconds_per_multiply_add"),
    ]:
        monkeypatch.setattr(module, name, cache(getattr(module, name).__wrapped__))
    with fake_gpu() as calls:
        assert devices.device_choices() == {"mps": "Apple GPU", "cpu": "CPU"}
        calls.clear()
        yield calls


@pytest.fixture(scope="module")
def vgg_file(tmp_path_factory):
    """Random weights, which need no download."""
    torch.manual_seed(0)
    tensors = VggFeatures("vgg16", torch.device("cpu"), torch.float32).state_dict()
    path = tmp_path_factory.mktemp("vgg") / "vgg.safetensors"
    write_tensors(path, {name: 2.4 * tensor for name, tensor in tensors.items()}, False)
    return str(path)


def run(job):
    """Finish `job`, which must never yield with the lock held."""
    held = []
    result = finish(job, lambda _: held.append(gpu_lock.is_held()))
    assert set(held) == {False}
    return result


def strided_convolution(ones):
    return fn.conv2d(ones, ones.contiguous(memory_format=torch.channels_last))


@pytest.mark.parametrize("inference", [False, True])
@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda ones: ones + torch.ones(2), "mixes devices"),
        (lambda ones: torch.cat([torch.ones(ones.shape), ones]), "mixes devices"),
        (lambda ones: torch.nn.Conv2d(2, 2, 1)(ones), "mixes devices"),
        (lambda ones: torch.ones(2)[ones.long()], "mixes devices"),
        (lambda ones: ones.numpy(), "cannot become an array"),
        (lambda ones: np.asarray(ones), "cannot become an array"),
        (lambda ones: ones.double(), "no float64"),
        (strided_convolution, "not contiguous"),
    ],
)
def test_the_stand_in_catches_mistakes(mistake, message, inference):
    with gpu_lock.exclusive(GPU), torch.inference_mode(inference):
        ones = torch.ones(2, 2, 2, 2, device="mps")
        assert (ones * torch.tensor(2)).sum().cpu().numpy() == 32
        with pytest.raises((RuntimeError, TypeError), match=message):
            mistake(ones)


def test_the_stand_in_catches_work_without_the_lock():
    with pytest.raises(RuntimeError, match="without the lock"):
        torch.ones(2).to("mps")


def test_the_stand_in_catches_a_network_left_on_the_cpu(monkeypatch):
    monkeypatch.setattr("lfviewer.focus.network.to_device", lambda model, _: model)
    with pytest.raises(RuntimeError, match="mixes devices"):
        NetworkRenderer(card_scene(shape=(16, 16))).render(0.4)


def test_the_probe_rejects_a_gpu_that_cannot_read_its_weights(monkeypatch):
    monkeypatch.setattr(devices, "weight_format", lambda _: torch.channels_last)
    devices._fault.cache_clear()
    assert devices.pick_device() == torch.device("cpu")
    (sentence,) = devices.rejected_devices()
    assert sentence.startswith("Apple GPU is not used")


@pytest.mark.parametrize("half", [False, True])
def test_refocusing(gpu_calls, half):
    lf = card_scene(shape=(30, 38))
    ours, expected = (NetworkRenderer(lf, name).render(0.4, half) for name in (None, "cpu"))
    assert gpu_calls["convolution"]
    np.testing.assert_allclose(ours, expected, atol=1e-5)


@pytest.mark.parametrize("published", [False, True])
def test_depth(gpu_calls, published, tmp_path):
    lf, weights = card_scene((3, 3), (20, 28), near=0.6, far=-0.4), None
    if published:
        write_tensors(weights := tmp_path / "weights", PublishedEpinet().state_dict(), False)
    ours, expected = (run(estimate.depth_job(lf, weights, name, False)) for name in ("mps", "cpu"))
    assert gpu_calls["convolution"]
    np.testing.assert_allclose(ours.disparity, expected.disparity, atol=1e-3)


@pytest.mark.parametrize("method", ["centre-out", "snake", "network"])
def test_painting(gpu_calls, method, vgg_file, monkeypatch):
    monkeypatch.setitem(schedule._BUDGETS, "draft", schedule._Budget(1, 3, 2, 2))
    monkeypatch.setattr(schedule, "_MOST_STEPS", 2)
    monkeypatch.setattr(schedule, "_SKETCH_STEPS", 1)
    lf = card_scene((1, 3), (32, 64), near=2, far=-2)  # hidden surfaces in two windows

    def find_depth():
        assert not gpu_lock.is_held()  # so it may wait for depth from another thread
        yield Progress("Waiting", 0)
        return DepthMap(lf.ground_truth)

    def painted(name):
        options = StyleOptions(method, "draft", vgg_file=vgg_file)
        painting = StyleRun(lf, options, find_depth, namespace=name)
        run(paint_job(painting, "nocturne", name))
        return painting.field.views.astype(int)

    assert np.abs(painted("mps") - painted("cpu")).mean() < 0.5
    assert gpu_calls["convolution"]
    assert bool(gpu_calls["scatter_add_"]) == (method == "centre-out")  # hidden surfaces


def test_the_time_estimate(gpu_calls, monkeypatch):
    monkeypatch.setattr(style_estimate, "_GPU_TRIAL_SIDE", 16)
    assert style_estimate.estimate_seconds(card_scene((1, 2), (16, 16)), StyleOptions()) > 0
    assert gpu_calls["convolution_backward"]


@pytest.mark.parametrize(
    ("recipe", "from_capture", "start"),
    [
        (depth.depth_recipe, examples.captured_depth_examples, "epinet"),
        (depth.published_recipe, examples.captured_depth_examples, None),
        (
            partial(refocus.refocus_recipe, pattern="rhombus", noisy_share=0.5),
            examples.captured_refocus_examples,
            "refocusnet-rhombus",
        ),
    ],
    ids=["epinet", "published", "refocusnet"],
)
def test_training(gpu_calls, recipe, from_capture, start, tmp_path, monkeypatch):
    monkeypatch.setattr(depth, "_BATCH_SHAPES", ((1, 32, 1),))
    monkeypatch.setattr(refocus, "_PATCH", 16)
    capture = card_scene(shape=(160, 160), near=0.3, far=0)

    def small_example(rng, photos):
        return from_capture(capture)[0]

    network, output = Network(small_example, from_capture, recipe), tmp_path / "weights"
    weights = shipped_weights(start) if start else None
    run(train_job(network, TrainingRun(output, 1, 1, 1, start=weights), pytest.fail))
    assert gpu_calls["convolution_backward"]
    assert all(tensor.isfinite().all() for tensor in read_tensors(output).values())


def test_training_a_style(gpu_calls, vgg_file, tmp_path, monkeypatch):
    sizes = {"_PAINTING_AREA": 32**2, "_PATCH": 16, "_STAR_PATCH": 16, "_STAR_BORDER": 4}
    for name, value in (sizes | {"_SCENE_SHAPE": (32, 32), "_DEPTH_SHARE": 1}).items():
        monkeypatch.setattr(style, name, value)
    output = run(
        style.train_style_job("nocturne", tmp_path / "a.safetensors", 1, vgg_file=vgg_file)
    )
    assert gpu_calls["convolution_backward"]
    assert gpu_calls["index_put_"]  # the depth loss
    assert all(tensor.isfinite().all() for tensor in read_tensors(output).values())


def test_the_selection_model_runs_there(gpu_calls, tmp_path):
    from transformers import Sam2Config, Sam2Model

    write_tensors(tmp_path / "model.safetensors", Sam2Model(Sam2Config()).state_dict(), False)
    encoded = run(sam.encode_job(np.zeros((24, 32, 3), np.float32), tmp_path, None))
    for prompt in (((3, 4), None), (None, (1, 2, 20, 21))):
        assert encoded.propose(*prompt)[0].shape == (3, 24, 32)
    assert gpu_calls
