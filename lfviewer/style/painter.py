"""The optimisation behind every method but the network."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np
import torch
import torch.nn.functional as fn
from torch import Tensor

from lfviewer.jobs import Job
from lfviewer.style.objective import (
    JITTER,
    BatchWindow,
    Grams,
    Objective,
    PixelTarget,
    build_patches,
    measure_grams,
    tile_groups,
)
from lfviewer.style.preprocessing import colour_transfer, recoloured, scaled_to_area, to_tensor
from lfviewer.style.run import StyleRun
from lfviewer.style.schedule import Level, Work, evaluation_cost
from lfviewer.style.vgg import VggFeatures

_PIXEL_LOSS_WEIGHT = 30.0
_OCTAVES = 3
_OCTAVE_GAIN = 0.7
# Columns: brightness, and two colour axes. Small steps in colour leave no rainbow speckle.
_COLOUR_AXES = ((1.0, 0.45, 0.2), (1.0, 0.0, -0.3), (1.0, -0.45, 0.2))
# Flat at low frequencies and zero at the highest, which no warp could carry to another view.
_BAND_LIMIT = (-1 / 16, 4 / 16, 10 / 16, 4 / 16, -1 / 16)

_BETA_1, _BETA_2 = 0.7, 0.95

_DECAY_SHARE = 0.6
_PLATEAU_STEPS = 15
_PLATEAU_GAIN = 0.004

# By the blocks in use. A shallow content layer holds the photograph's detail more tightly.
_CONTENT_WEIGHTS = {3: 0.04, 4: 0.06, 5: 0.09}


class PyramidAdam:
    """Adam on a pyramid of changes to (batch, 3, height, width) pictures in 0..1.

    Only `free` pixels change. With `owners`, each pixel is tied to that of the picture it names,
    as the layers of a `LayeredScene` are.
    """

    def __init__(
        self,
        objective: Objective,
        start: Tensor,
        steps: int,
        learning_rate: float,
        rng: np.random.Generator,
        target: PixelTarget | None = None,
        free: Tensor | None = None,
        owners: Tensor | None = None,
    ) -> None:
        self.steps_left = steps
        self.evaluations_per_step = len(objective.patches)
        self.free = torch.ones_like(start[:, :1]) if free is None else free
        self._objective, self._rng, self._target = objective, rng, target
        self._owners = None if owners is None else owners.expand_as(start)
        self._decay_steps = int(_DECAY_SHARE * steps)
        self._history: list[float] = []
        self._learning_rate = learning_rate
        batch, _, height, width = start.shape
        sizes = [(batch, 3, -(-height >> n), -(-width >> n)) for n in range(_OCTAVES)]
        self._octaves = [start.new_zeros(size, requires_grad=True) for size in sizes]
        self._moments = [(start.new_zeros(size), start.new_zeros(size)) for size in sizes]
        with torch.enable_grad():
            self._change = _collapse(self._octaves)  # linear, so one graph serves every step
        self.images = self._shared(start.clamp(0, 1))

    def step(self) -> Iterator[float]:
        """Take one step, yielding the whole picture's latest loss after each evaluation."""
        pixel_loss, gradient = self._pixel_loss()
        shift = self._rng.integers(JITTER + 1, size=2).tolist()
        *others, last = self._objective.patches
        losses = []
        for patch in others:
            losses.append(self._objective.add_gradient(patch, self.images, gradient, shift))
            yield self._history[-1] if self._history else fmean(losses) + pixel_loss
        losses.append(self._objective.add_gradient(last, self.images, gradient, shift))
        self._history.append(fmean(losses) + pixel_loss)
        self._update(gradient)
        self._decay_learning_rate()
        yield self._history[-1]

    def _pixel_loss(self) -> tuple[float, Tensor]:
        if self._target is None:
            return 0, torch.zeros_like(self.images)
        images = self.images.detach().requires_grad_()
        with torch.enable_grad():
            loss = _PIXEL_LOSS_WEIGHT * self._target.loss(images)
        return loss.item(), torch.autograd.grad(loss, images)[0]

    def _update(self, gradient: Tensor) -> None:
        if self._owners is not None:
            gradient = torch.zeros_like(gradient).scatter_add_(0, self._owners, gradient)
        gradients = torch.autograd.grad(
            self._change, self._octaves, gradient * self.free, retain_graph=True
        )
        # Written out, since torch.optim takes longer to import than the first strokes to paint.
        count, updates = len(self._history), []
        for part, (mean, square) in zip(gradients, self._moments, strict=True):
            mean.lerp_(part, 1 - _BETA_1)
            square.lerp_(part**2, 1 - _BETA_2)
            scale = (square / (1 - _BETA_2**count)).sqrt() + 1e-12
            updates.append(mean / (1 - _BETA_1**count) / scale)
        moved = self.images - self._learning_rate * self.free * _collapse(updates)
        self.images = self._shared(moved.clamp(0, 1))

    def _decay_learning_rate(self) -> None:
        """It falls to zero over the last steps, which begin early if the loss is flat."""
        self.steps_left -= 1
        recent = self._history[-_PLATEAU_STEPS:]
        earlier = self._history[-2 * _PLATEAU_STEPS : -_PLATEAU_STEPS]
        if len(earlier) == _PLATEAU_STEPS and fmean(recent) >= (1 - _PLATEAU_GAIN) * fmean(earlier):
            self._decay_steps = self.steps_left = min(self.steps_left, len(self._history))
        if self.steps_left <= self._decay_steps:
            self._learning_rate *= self.steps_left / (self.steps_left + 1)

    def _shared(self, images: Tensor) -> Tensor:
        return images if self._owners is None else images.gather(0, self._owners)


def _collapse(octaves: list[Tensor]) -> Tensor:
    """The change to the pictures that a pyramid stands for."""
    change = octaves[-1]
    for finer in reversed(octaves[:-1]):
        change = finer + _OCTAVE_GAIN * fn.interpolate(change, finer.shape[2:], mode="bilinear")
    return band_limited(torch.einsum("ij,bjhw->bihw", change.new_tensor(_COLOUR_AXES), change))


def band_limited(images: Tensor) -> Tensor:
    taps = images.new_tensor(_BAND_LIMIT)
    kernel = torch.outer(taps, taps).repeat(3, 1, 1, 1)  # contiguous, as Apple's GPU needs
    padded = fn.pad(images, (2, 2, 2, 2), mode="replicate")
    return fn.conv2d(padded.contiguous(memory_format=torch.channels_last), kernel, groups=3)


class Painter:
    """Sets up and steps the optimisation of a run's pictures towards one painting."""

    def __init__(self, run: StyleRun, painting: np.ndarray, vgg: VggFeatures) -> None:
        self.run, self.device, self._vgg = run, vgg.device, vgg
        lf = run.original
        photograph = lf.views[lf.reference_view]
        self.painting = painting
        self.fidelity = 1 / run.options.strength**2
        self._transfer = colour_transfer(photograph, painting)
        self._grams: dict[tuple[int, int], Grams] = {}

    def recoloured(self, picture: np.ndarray) -> np.ndarray:
        """Part of the light field in the painting's palette."""
        return recoloured(picture, self._transfer)

    def tensor(self, picture: np.ndarray) -> Tensor:
        return to_tensor(picture, self.device)

    def mask(self, weights: np.ndarray) -> Tensor:
        return self.tensor(weights[..., None].astype(np.float32))

    def rng(self, *task: int) -> np.random.Generator:
        """Random numbers of a task's own, so that a resumed run draws the same ones."""
        return np.random.default_rng([self.run.options.seed, *task])

    def objective(
        self,
        level: Level,
        start: Tensor,
        content: Tensor,
        stage: str,
        groups: Sequence[Sequence[BatchWindow]] | None = None,
    ) -> Job[Objective]:
        """The objective of `groups` of windows, or of the whole picture."""
        style = yield from self.run.follow(self._style(level), stage)
        groups = groups or tile_groups(start)
        building = build_patches(self._vgg, groups, start, content, style)
        patches = yield from self.run.follow(building, stage)
        weight = _CONTENT_WEIGHTS[level.blocks] * self.fidelity
        return Objective(self._vgg, weight, patches)

    def step(self, optimiser: PyramidAdam, level: Level, stage: str) -> Job[None]:
        """One step of `optimiser`, reported after each evaluation."""
        cost = evaluation_cost(math.prod(level.shape), level.blocks, self.run.options)
        planned = optimiser.steps_left - 1
        for loss in optimiser.step():
            yield from self.run.report(stage, loss, Work(cost / optimiser.evaluations_per_step))
        self.run.eta.skip(cost * (planned - optimiser.steps_left))

    def _style(self, level: Level) -> Job[Grams]:
        area = math.prod(level.shape)
        if (area, level.blocks) not in self._grams:
            scaled = scaled_to_area(self.painting, area * self.run.options.stroke_size**2)
            grams = yield from measure_grams(self._vgg, self.tensor(scaled), level.blocks)
            self._grams[area, level.blocks] = grams
        return self._grams[area, level.blocks]
