"""The optimiser behind every method but the network."""

from collections.abc import Iterator
from statistics import fmean

import numpy as np
import torch
import torch.nn.functional as fn
from torch import Tensor

from lfviewer.style.losses import Anchor
from lfviewer.style.objective import JITTER, Objective

_ANGULAR_WEIGHT = 30.0
_OCTAVES = 3
_OCTAVE_GAIN = 0.7
# Columns: brightness, and two colour axes. Small steps in colour leave no rainbow speckle.
_COLOUR_AXES = ((1.0, 0.45, 0.2), (1.0, 0.0, -0.3), (1.0, -0.45, 0.2))
# Flat at low frequencies and zero at the highest, which no warp could carry to another view.
_BAND_LIMIT = (-1 / 16, 4 / 16, 10 / 16, 4 / 16, -1 / 16)

_MOMENTUM = 0.7
_SCALE_MEMORY = 0.95

_COOLING_SHARE = 0.6
_PLATEAU_STEPS = 15
_PLATEAU_GAIN = 0.004


class Descent:
    """Adam on a pyramid of changes to (batch, 3, height, width) pictures in 0..1.

    Only `free` pixels change. With `owners`, each pixel shows that of the picture it names, so
    that pictures share paint.
    """

    def __init__(
        self,
        objective: Objective,
        start: Tensor,
        steps: int,
        rate: float,
        rng: np.random.Generator,
        anchor: Anchor | None = None,
        free: Tensor | None = None,
        owners: Tensor | None = None,
    ) -> None:
        self.steps_left = steps
        self.evaluations_per_step = len(objective.patches)
        self.free = torch.ones_like(start[:, :1]) if free is None else free
        self._objective, self._rng, self._anchor = objective, rng, anchor
        self._owners = None if owners is None else owners.expand_as(start)
        self._cooling_steps = int(_COOLING_SHARE * steps)
        self._history: list[float] = []
        self._rate = rate
        batch, _, height, width = start.shape
        sizes = [(batch, 3, -(-height >> n), -(-width >> n)) for n in range(_OCTAVES)]
        self._octaves = [start.new_zeros(size, requires_grad=True) for size in sizes]
        self._moments = [(start.new_zeros(size), start.new_zeros(size)) for size in sizes]
        with torch.enable_grad():
            self._change = _synthesise(self._octaves)  # linear, so one graph serves every step
        self.images = self._shared(start.clamp(0, 1))

    def step(self) -> Iterator[float]:
        """Take one step, yielding the whole picture's latest loss after each evaluation."""
        angular, gradient = self._angular_loss()
        shift = self._rng.integers(JITTER + 1, size=2).tolist()
        *others, last = self._objective.patches
        losses = []
        for patch in others:
            losses.append(self._objective.add_gradient(patch, self.images, gradient, shift))
            yield self._history[-1] if self._history else fmean(losses) + angular
        losses.append(self._objective.add_gradient(last, self.images, gradient, shift))
        self._history.append(fmean(losses) + angular)
        self._move(gradient)
        self._cool()
        yield self._history[-1]

    def _angular_loss(self) -> tuple[float, Tensor]:
        if self._anchor is None:
            return 0, torch.zeros_like(self.images)
        images = self.images.detach().requires_grad_()
        with torch.enable_grad():
            loss = _ANGULAR_WEIGHT * self._anchor.angular_loss(images)
        return loss.item(), torch.autograd.grad(loss, images)[0]

    def _move(self, gradient: Tensor) -> None:
        if self._owners is not None:
            gradient = torch.zeros_like(gradient).scatter_add_(0, self._owners, gradient)
        slopes = torch.autograd.grad(
            self._change, self._octaves, gradient * self.free, retain_graph=True
        )
        # Written out, since torch.optim takes longer to import than the first strokes to paint.
        count, moves = len(self._history), []
        for slope, (mean, square) in zip(slopes, self._moments, strict=True):
            mean.lerp_(slope, 1 - _MOMENTUM)
            square.lerp_(slope**2, 1 - _SCALE_MEMORY)
            scale = (square / (1 - _SCALE_MEMORY**count)).sqrt() + 1e-12
            moves.append(mean / (1 - _MOMENTUM**count) / scale)
        moved = self.images - self._rate * self.free * _synthesise(moves)
        self.images = self._shared(moved.clamp(0, 1))

    def _cool(self) -> None:
        """Let the rate fall to zero over the last steps, which begin early if the loss is flat."""
        self.steps_left -= 1
        recent = self._history[-_PLATEAU_STEPS:]
        earlier = self._history[-2 * _PLATEAU_STEPS : -_PLATEAU_STEPS]
        if len(earlier) == _PLATEAU_STEPS and fmean(recent) >= (1 - _PLATEAU_GAIN) * fmean(earlier):
            self._cooling_steps = self.steps_left = min(self.steps_left, len(self._history))
        if self.steps_left <= self._cooling_steps:
            self._rate *= self.steps_left / (self.steps_left + 1)

    def _shared(self, images: Tensor) -> Tensor:
        return images if self._owners is None else images.gather(0, self._owners)


def _synthesise(octaves: list[Tensor]) -> Tensor:
    """The change to the pictures that a pyramid stands for."""
    change = octaves[-1]
    for finer in reversed(octaves[:-1]):
        change = finer + _OCTAVE_GAIN * fn.interpolate(change, finer.shape[2:], mode="bilinear")
    return band_limited(torch.einsum("ij,bjhw->bihw", change.new_tensor(_COLOUR_AXES), change))


def band_limited(images: Tensor) -> Tensor:
    taps = images.new_tensor(_BAND_LIMIT)
    kernel = torch.outer(taps, taps).expand(3, 1, -1, -1)
    padded = fn.pad(images, (2, 2, 2, 2), mode="replicate")
    return fn.conv2d(padded.contiguous(memory_format=torch.channels_last), kernel, groups=3)
