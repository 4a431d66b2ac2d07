"""EPINET's recipe: the sweep and the refiner learn together."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as fn
from torch import Tensor

from lfviewer.depth.epinet import PublishedEpinet, ShearLogits, predict
from lfviewer.depth.matching import Matcher
from lfviewer.depth.network import DepthNetwork, Evidence, gather_evidence
from lfviewer.depth.refiner import hypotheses
from lfviewer.depth.stacks import ShearedStacks, ViewSelection, halved
from lfviewer.devices import to_device
from lfviewer.scores.depth import BAD_DISPARITY
from lfviewer.training.augment import Noise
from lfviewer.training.depth_patches import (
    Patch,
    Source,
    cut_patch,
    grid_selection,
    random_corner,
    random_patch,
)
from lfviewer.training.examples import Example
from lfviewer.training.loop import Recipe

# Patches, their side, and whether they are halved. Small ones alone would teach their borders.
_BATCH_SHAPES = (
    (3, 48, 0),
    (2, 64, 0),
    (2, 64, 0),
    (1, 96, 0),
    (1, 128, 0),
    (2, 128, 1),
    (1, 192, 1),
)
_CROP_SHAPES = ((14, 32), (7, 48), (4, 64), (2, 96))
_REPLAYED = 128
_SECOND_PASS_SHARE = 0.2
_LOSS_FLOOR = 0.05
_GOOD_OFFSET = 0.14  # in shears: the 0.07 px of the HCI benchmark, on a 9×9 grid
_VALIDATIONS: dict[str, tuple[ViewSelection, Source, float]] = {
    "": (grid_selection(), "renderer", BAD_DISPARITY),
    " of lenslets": (grid_selection(), "lenslets", 2 * BAD_DISPARITY),
    " of pairs": (grid_selection(-1, 4), "cameras", 1 / 4),
}


def depth_recipe(
    training: Sequence[Example], validation: Sequence[Example], steps: int, device: torch.device
) -> Recipe:
    torch.manual_seed(0)
    model, noise = to_device(DepthNetwork(), device), Noise()
    recent: deque[tuple[Evidence, Tensor]] = deque(maxlen=_REPLAYED)

    def loss(rng: np.random.Generator) -> Tensor:
        count, side, halve = rng.choice(_BATCH_SHAPES).tolist()
        losses = []
        for index in rng.integers(len(training), size=count):
            patch = random_patch(rng, training[index], noise, side)
            logits, shears, truth = _swept(model, rng, patch, halve)
            losses.append(_loss(logits, shears, truth))
            with torch.no_grad():
                evidence = _evidence(patch, logits, shears)
                if rng.random() < _SECOND_PASS_SHARE:
                    evidence = _evidence(patch, *model.refine(evidence))
            recent.append((evidence, truth.new_tensor(patch.truth[None])))
        evidence, truth = _crops(rng, recent)
        return torch.stack(losses).mean() + _loss(*model.refine(evidence), truth)

    def validate() -> dict[str, float]:
        scores: dict[str, float] = {}
        for name, (selection, source, tolerance) in _VALIDATIONS.items():
            errors = []
            for seed, example in enumerate(validation):
                rng = np.random.default_rng(seed)
                patch = cut_patch(rng, example, noise, 208, selection, source)
                logits, shears, _ = _swept(model, rng, patch, halve=False)
                found = predict(*model.refine(_evidence(patch, logits, shears))).disparity
                errors.append((found - found.new_tensor(patch.truth)).flatten())
            scores |= _scores(torch.cat(errors) * selection.shear_step, name, tolerance)
        return scores

    return Recipe(model, loss, steps, 2.5e-3, validate)


def _swept(
    model: DepthNetwork, rng: np.random.Generator, patch: Patch, halve: bool
) -> tuple[ShearLogits, Tensor, Tensor]:
    """The logits of the patch, the shears tried, and the truth."""
    device = next(model.parameters()).device

    def tensor(array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(device)

    reduced = halved if halve else np.asarray
    truth = _halved_truth(rng, patch.truth) if halve else patch.truth
    shears = _random_shears(rng, truth, np.divide(patch.span, 1 + halve))
    planes = {step: tensor(reduced(plane)) for step, plane in patch.planes.items()}
    stacks = ShearedStacks(planes, patch.selection, max(map(abs, shears)))
    rows, cols = (slice(span.start >> halve, span.stop >> halve) for span in patch.window)
    colour = tensor(np.stack([reduced(plane) for plane in patch.colour[:, *patch.window]]))
    return *model.sweep(stacks, shears, (rows, cols), colour), tensor(truth)[None]


def _evidence(patch: Patch, logits: ShearLogits, shears: Tensor) -> Evidence:
    surfaces = hypotheses(torch.cat(predict(logits, shears)).cpu().numpy(), patch.truth.shape)
    colour = shears.new_tensor(patch.colour[:, *patch.window])
    return gather_evidence(Matcher(patch.planes, patch.selection), surfaces, patch.window, colour)


def _crops(
    rng: np.random.Generator, recent: Sequence[tuple[Evidence, Tensor]]
) -> tuple[Evidence, Tensor]:
    """Small parts of many patches, most of them on outlines: far more to learn from than one."""
    count, side = rng.choice(_CROP_SHAPES).tolist()
    large = [item for item in recent if item[1].shape[-1] >= side] or recent
    side = min(side, *(truth.shape[-1] for _, truth in large))
    crops = []
    for index in rng.integers(len(large), size=count):
        (*maps, view_directions), truth = large[index]
        y, x = random_corner(rng, truth[0].cpu().numpy(), side)
        window = np.s_[..., y : y + side, x : x + side]
        crops.append([*(part[window] for part in maps), view_directions, truth[window]])
    *evidence, truth = map(torch.cat, zip(*crops, strict=True))
    return Evidence(*evidence), truth


def _halved_truth(rng: np.random.Generator, truth: np.ndarray) -> np.ndarray:
    """Across an outline, one of the four pixels at random: both surfaces then stay plausible."""
    mean, cells = halved(truth), np.stack([truth[y::2, x::2] for y, x in np.ndindex(2, 2)])
    one = np.take_along_axis(cells, rng.integers(4, size=(1, *mean.shape)), 0)[0]
    return np.where(np.ptp(cells, axis=0) < 0.6, mean, one) / 2


def _random_shears(rng: np.random.Generator, truth: np.ndarray, span: np.ndarray) -> list[int]:
    """The shears that bracket `truth`, and some where nothing lies, such as the scene's `span`."""
    below = np.floor(truth).astype(int)
    shears = set(np.unique([below, below + 1]).tolist())
    far, near = min(shears) - int(rng.integers(2)), max(shears) + int(rng.integers(2))
    kind = rng.random()
    if kind < 0.3:
        far, near = max(math.floor(span[0]), far - 5), min(math.ceil(span[1]), near + 5)
    elif kind < 0.6:
        first = round((far + near) / 2 + rng.normal(0, 6))
        shears.update(range(first, first + rng.integers(1, 5)))
    return sorted(shears.union(range(far, near + 1) if kind < 0.8 else (far, near)))


def _loss(logits: ShearLogits, shears: Tensor, truth: Tensor) -> Tensor:
    wanted = truth[:, None] - shears
    distance = wanted.abs()
    close = (distance < 0.75) | (distance == distance.amin(1, keepdim=True))
    log_probability = logits.presence.log_softmax(1)
    presence_loss = -log_probability.masked_fill(~close, -100).logsumexp(1)
    # The wrong side of an outline costs more the deeper the step.
    step = fn.max_pool2d(truth, 3, 1, 1) + fn.max_pool2d(-truth, 3, 1, 1)
    presence_loss = presence_loss * (1 + step.clamp(max=8) / 4)
    # The most probable shears give the prediction, so their offsets matter most.
    weight = close * ((1 - distance).clamp(min=0.25) + log_probability.detach().exp()) / 2
    error = (logits.offset - wanted).abs()
    good = (error < _GOOD_OFFSET).float()
    confidence_loss = fn.binary_cross_entropy_with_logits(logits.precision, good, reduction="none")
    offset_loss = (weight * (torch.log1p(error / 0.1) + 0.1 * confidence_loss)).sum(1)
    # The logarithm keeps hopeless patches from drowning what the clear ones teach.
    return ((presence_loss + 0.7 * offset_loss).mean((1, 2)) + _LOSS_FLOOR).log().mean()


def published_recipe(
    training: Sequence[Example], validation: Sequence[Example], steps: int, device: torch.device
) -> Recipe:
    """The paper's network and its L1 loss, on this project's scenes."""
    torch.manual_seed(0)
    model, noise, selection = to_device(PublishedEpinet(), device), Noise(), grid_selection()

    def errors(rng: np.random.Generator, examples: Sequence[Example]) -> Tensor:
        patches = [cut_patch(rng, e, noise, 64, selection, "renderer") for e in examples]
        stacks = [[p.planes[s][p.window] for s in (*selection.steps, (0, 0))] for p in patches]
        views = torch.from_numpy(np.array(stacks)).to(device)
        inner = slice(model.BORDER, -model.BORDER)
        truth = np.stack([patch.truth[inner, inner] for patch in patches]) * selection.shear_step
        return model(views[:, :-1], views[:, -1:]) - torch.from_numpy(truth).to(device)

    def loss(rng: np.random.Generator) -> Tensor:
        model.train()
        chosen = rng.integers(len(training), size=4)
        return errors(rng, [training[index] for index in chosen]).abs().mean()

    def validate() -> dict[str, float]:
        model.eval()
        return _scores(errors(np.random.default_rng(0), validation))

    return Recipe(model, loss, steps, 1e-3, validate)


def _scores(error: Tensor, name: str = "", tolerance: float = BAD_DISPARITY) -> dict[str, float]:
    bad = (error.abs() > tolerance).float().mean()
    return {f"MSE×100{name}": 100 * error.square().mean().item(), f"% bad{name}": 100 * bad.item()}
