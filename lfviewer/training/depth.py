"""EPINET's recipe."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
import torch
import torch.nn.functional as fn
from torch import Tensor

from lfviewer.depth.epinet import Epinet, PublishedEpinet, ShearLogits, predict
from lfviewer.depth.stacks import SLOTS, ShearedStacks, ViewSelection, choose_selection
from lfviewer.devices import fast_dtype, to_device
from lfviewer.geometry.tiles import Window
from lfviewer.pixels import LUMA, to_float
from lfviewer.scenes.generator import log_uniform
from lfviewer.scores.depth import BAD_DISPARITY
from lfviewer.training import augment
from lfviewer.training.augment import Noise
from lfviewer.training.examples import STAR, Example
from lfviewer.training.loop import Recipe

# Patches, their side and their shears. On small ones alone it would overfit their borders.
_BATCH_SHAPES = ((4, 64, 6), (2, 64, 13), (1, 120, 9))
_MARGIN = 20
_GOOD_OFFSET = 0.14  # in shears: the 0.07 px of the HCI benchmark, on a 9×9 grid

# Other grids, cut from EPINET's 33 views: the steps along each axis, the spacings, and their share.
_GRIDS = (
    (range(-4, 5), range(-4, 5), (1,), 0.75),
    (range(-3, 4), range(-3, 4), (1,), 0.03),
    (range(-2, 3), range(-2, 3), (1, 2), 0.05),
    (range(-2, 2), range(-2, 2), (1, 2), 0.02),
    (range(-1, 2), range(-1, 2), (1, 2, 4), 0.06),
    (range(-1, 1), range(-1, 1), (1, 2, 4), 0.035),
    ((0,), range(-4, 5), (1,), 0.015),
    (range(-4, 5), (0,), (1,), 0.01),
    ((0,), range(-1, 2), (1, 2, 4), 0.01),
    ((0,), range(-1, 1), (1, 2, 4), 0.02),
)


def depth_recipe(
    training: Sequence[Example], validation: Sequence[Example], steps: int, device: torch.device
) -> Recipe:
    torch.manual_seed(0)
    model, noise, dtype = to_device(Epinet(), device), Noise(), fast_dtype(device)

    def forward(patches: Sequence[tuple[Tensor, ...]]) -> tuple[ShearLogits, Tensor, Tensor]:
        *inputs, shears, truth = _batch(patches, device)
        with torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
            return model(*inputs), shears, truth

    def loss(rng: np.random.Generator) -> Tensor:
        count, side, shears = rng.choice(_BATCH_SHAPES).tolist()
        chosen = [training[index] for index in rng.integers(len(training), size=count)]
        return _loss(*forward([_patch(rng, e, noise, dtype, side, shears) for e in chosen]))

    def validate() -> dict[str, float]:
        errors = []
        for seed, example in enumerate(validation):
            whole = _whole(np.random.default_rng(seed), example, noise, dtype)
            logits, shears, truth = forward([whole])
            errors.append((predict(logits, shears)[0] - truth).flatten())
        return _scores(torch.cat(errors) * _selection().shear_step)

    return Recipe(model, loss, steps, 4e-3, validate)


def published_recipe(
    training: Sequence[Example], validation: Sequence[Example], steps: int, device: torch.device
) -> Recipe:
    """The paper's network and its L1 loss, on this project's scenes."""
    torch.manual_seed(0)
    model, noise = to_device(PublishedEpinet(), device), Noise()

    def errors(rng: np.random.Generator, examples: Sequence[Example]) -> Tensor:
        patches = [_patch(rng, e, noise, torch.float32, side=64, shear_count=0) for e in examples]
        differences, colour, _, _, truth = _batch(patches, device)
        reference = torch.einsum("bchw,c->bhw", colour, colour.new_tensor(LUMA))[:, None]
        inner = slice(model.BORDER, -model.BORDER)
        truth = truth[:, inner, inner] * _selection().shear_step
        return model(differences[:, 0] + reference, reference) - truth

    def loss(rng: np.random.Generator) -> Tensor:
        model.train()
        chosen = rng.integers(len(training), size=4)
        return errors(rng, [training[index] for index in chosen]).abs().mean()

    def validate() -> dict[str, float]:
        model.eval()
        return _scores(errors(np.random.default_rng(0), validation))

    return Recipe(model, loss, steps, 1e-3, validate)


def _batch(patches: Sequence[tuple[Tensor, ...]], device: torch.device) -> list[Tensor]:
    return [torch.stack(part).to(device) for part in zip(*patches, strict=True)]


def _scores(error: Tensor) -> dict[str, float]:
    bad = (error.abs() > BAD_DISPARITY).float().mean()
    return {"MSE×100": 100 * error.square().mean().item(), "% bad": 100 * bad.item()}


def _loss(logits: ShearLogits, shears: Tensor, truth: Tensor) -> Tensor:
    wanted = truth[:, None] - shears[..., None, None]
    close = wanted.abs() < 0.75
    covered = (wanted.abs() <= 0.5).any(1)
    log_probability = logits.presence.log_softmax(1)
    presence_loss = -log_probability.masked_fill(~close, -100).logsumexp(1)
    # The most probable shears give the prediction, so their offsets matter most.
    weight = close * (1 - wanted.abs() + log_probability.detach().exp()) / 2
    error = (logits.offset - wanted).abs()
    good = (error < _GOOD_OFFSET).float()
    confidence_loss = fn.binary_cross_entropy_with_logits(logits.precision, good, reduction="none")
    offset_loss = (weight * (torch.log1p(error / 0.1) + 0.1 * confidence_loss)).sum(1)
    return ((presence_loss + 0.7 * offset_loss) * covered).mean()


@cache
def _selection(grid: int = 0, spacing: int = 1) -> ViewSelection:
    rows, cols, *_ = _GRIDS[grid]
    steps = {(row * spacing, col * spacing) for row in rows for col in cols}
    return choose_selection(steps & set(SLOTS), 1)


def _random_selection(rng: np.random.Generator) -> ViewSelection:
    grid = int(rng.choice(len(_GRIDS), p=[share for *_, share in _GRIDS]))
    return _selection(grid, int(rng.choice(_GRIDS[grid][2])))


def _patch(
    rng: np.random.Generator,
    example: Example,
    noise: Noise,
    dtype: torch.dtype,
    side: int,
    shear_count: int,
) -> tuple[Tensor, ...]:
    """A random part of `example`, augmented. A `shear_count` of 0 is unsheared."""
    shape = example["disparity"].shape
    corner = [int(np.clip(rng.integers(-8, n - side + 9), 0, n - side)) for n in shape]
    rows, cols = (slice(max(0, at - _MARGIN), at + side + _MARGIN) for at in corner)
    inside = np.zeros(shape, bool)
    inside[corner[0] : corner[0] + side, corner[1] : corner[1] + side] = True

    symmetry = int(rng.integers(8))
    arrays = example["star"], example["centre"].transpose(2, 0, 1), example["disparity"], inside
    star, colour, truth, inside = (augment.turned(a[..., rows, cols], symmetry) for a in arrays)
    top, left = np.unravel_index(inside.argmax(), inside.shape)
    window = (slice(top, top + side), slice(left, left + side))
    planes, colour = _augmented(rng, to_float(star), to_float(colour), noise)
    by_step = {augment.turned_step(s, symmetry): p for s, p in zip(STAR, planes, strict=True)}
    selection = _random_selection(rng) if shear_count else _selection()
    truth = truth[window] / selection.shear_step
    shears = _random_shears(rng, truth, shear_count) if shear_count else [0]
    return _inputs(by_step, colour, selection, shears, window, truth, dtype)


def _whole(
    rng: np.random.Generator, example: Example, noise: Noise, dtype: torch.dtype
) -> tuple[Tensor, ...]:
    colour = to_float(example["centre"].transpose(2, 0, 1))
    planes, colour = _augmented(rng, to_float(example["star"]), colour, noise)
    window = slice(0, colour.shape[1] // 8 * 8), slice(0, colour.shape[2] // 8 * 8)
    truth, selection = example["disparity"][window], _selection()
    shears = selection.shears(truth.min(), truth.max())
    by_step = dict(zip(STAR, planes, strict=True))
    return _inputs(by_step, colour, selection, shears, window, truth / selection.shear_step, dtype)


def _inputs(
    planes: dict[tuple[int, int], np.ndarray],
    colour: np.ndarray,
    selection: ViewSelection,
    shears: list[int],
    window: Window,
    truth: np.ndarray,
    dtype: torch.dtype,
) -> tuple[Tensor, ...]:
    tensors = {step: torch.from_numpy(plane) for step, plane in planes.items()}
    stacks = ShearedStacks(tensors, selection, max(map(abs, shears)))
    picture = torch.from_numpy(colour[:, *window])
    volume = stacks.volume(shears, window, dtype)
    return volume, picture, stacks.view_directions, torch.tensor(shears), torch.from_numpy(truth)


def _random_shears(rng: np.random.Generator, truth: np.ndarray, count: int) -> list[int]:
    """The shears that bracket random pixels, and now and then one where nothing lies."""
    chosen = set()
    if rng.random() < 0.4:
        chosen.add(round(rng.choice(truth.ravel()) + rng.normal(0, 5)))
    for value in rng.choice(truth.ravel(), 40).tolist():
        pair = {int(np.floor(value)), int(np.floor(value)) + 1}
        if len(chosen | pair) <= count:
            chosen |= pair
    while len(chosen) < count:
        chosen.add(int(rng.choice(sorted(chosen)) + rng.choice([-1, 1])))
    return sorted(chosen)


def _augmented(
    rng: np.random.Generator, planes: np.ndarray, colour: np.ndarray, noise: Noise
) -> tuple[np.ndarray, np.ndarray]:
    """The grey views and the reference's colours, as some camera or renderer would give them."""
    reference, shape = STAR.index((0, 0)), planes.shape[1:]
    chroma = colour - planes[reference]
    exposure = log_uniform(rng, 0.3, 1.2) if rng.random() < 0.93 else rng.uniform(1.2, 2.5)
    planes = np.ascontiguousarray(planes) * np.float32(exposure)
    is_camera = rng.random() < 0.3
    if is_camera:
        softness = rng.uniform(0.3, 0.9)
        planes = np.stack([cv2.GaussianBlur(plane, (5, 5), softness) for plane in planes])
        planes *= augment.uneven_gain(rng, len(planes), shape)
        if rng.random() < 0.4:
            planes = augment.misaligned(rng, planes, reference)
    if rng.random() < 0.55:
        planes = np.maximum(planes + augment.reflections(rng, STAR, shape), 0)
    deviation = log_uniform(rng, 0.002, 0.03) if is_camera else log_uniform(rng, 0.0008, 0.01)
    grain = int(rng.integers(4 if is_camera else 2))
    samples = noise.planes(rng, len(planes), shape, grain)
    if rng.random() < 0.2:  # a pattern fixed to the sensor, or a renderer's repeated seed
        samples += noise.planes(rng, 1, shape, grain) * np.float32(rng.uniform(0, 0.8))
    if rng.random() < 0.5:
        samples *= np.sqrt(np.abs(planes) / (planes.mean() + 1e-4))
    planes += samples * np.float32(deviation)
    chroma *= exposure * rng.uniform(0, 1.3)
    chroma += noise.planes(rng, 3, shape, grain) * np.float32(deviation * rng.uniform(0, 1))
    planes.clip(0, 1, out=planes)
    colour = (planes[reference] + chroma).clip(0, 1)
    if rng.random() < 0.2:
        quality = int(rng.integers(78, 98))
        planes = np.stack([augment.compressed(plane, quality) for plane in planes])
        colour = augment.compressed(cv2.merge(list(colour)), quality).transpose(2, 0, 1)
    return planes, colour
