"""What the optimiser aims at, cut into patches that are each quick to evaluate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
import torch.nn.functional as fn
from torch import Tensor

from lfviewer.jobs import Job, Progress
from lfviewer.style import losses
from lfviewer.style.losses import Grams
from lfviewer.style.schedule import Shape
from lfviewer.style.vgg import VggFeatures

Window = tuple[int, slice, slice, slice]
"""Indexes one picture of a batch, all its channels, and some rows and columns."""

JITTER = 3
"""Each evaluation shifts the picture by up to this many pixels, so that the strokes do not fit
VGG's pooling grid alone, which warping would leave."""

_LARGEST_TILE_AREA = 600**2
_TILE_OVERLAP = 32
_FEATHER = 12


@dataclass(frozen=True)
class Patch:
    """Windows of one size that go through VGG together, with their targets."""

    windows: Sequence[Window]
    grams: Grams
    content: Tensor


@dataclass(frozen=True)
class Objective:
    vgg: VggFeatures
    content_weight: float
    patches: Sequence[Patch]

    def add_gradient(
        self, patch: Patch, images: Tensor, gradient: Tensor, shift: Sequence[int]
    ) -> float:
        """Evaluate one patch of `images`, and return its loss."""
        crops = _crops(images, patch.windows).requires_grad_()
        content_layer = losses.content_layer(len(patch.grams))
        with torch.enable_grad():
            responses = self.vgg(_shifted(crops, shift), [*patch.grams, content_layer])
            content = losses.content_loss(responses[content_layer], patch.content)
            loss = losses.style_loss(responses, patch.grams) + self.content_weight * content
        (slopes,) = torch.autograd.grad(loss, crops)
        if len(self.patches) > 1 or len(patch.windows) > 1:
            slopes *= _feather(slopes) / len(self.patches)
        for window, slope in zip(patch.windows, slopes, strict=True):
            gradient[window] += slope
        return loss.item()


def tiles(shape: Shape) -> list[list[Window]]:
    """Overlapping windows that cover one picture, each as a group of its own."""
    side = max(math.isqrt(_LARGEST_TILE_AREA), _LARGEST_TILE_AREA // min(shape))

    def spans(length: int) -> list[slice]:
        count = max(math.ceil((length - _TILE_OVERLAP) / (side - _TILE_OVERLAP)), 1)
        size = math.ceil((length + (count - 1) * _TILE_OVERLAP) / count)
        starts = np.linspace(0, length - size, count).round().astype(int).tolist()
        return [slice(start, start + size) for start in starts]

    return [[(0, slice(None), rows, cols)] for rows, cols in product(*map(spans, shape))]


def measure_grams(vgg: VggFeatures, image: Tensor, blocks: int) -> Job[Grams]:
    """The Gram matrices of a picture of any size."""
    groups, parts = tiles((image.shape[2], image.shape[3])), []
    for windows in groups:
        parts.append(_grams(vgg, _crops(image, windows), blocks))
        yield Progress("Measuring style", len(parts) / len(groups))
    return losses.mean_grams(parts)


def build_patches(
    vgg: VggFeatures,
    groups: Sequence[Sequence[Window]],
    start: Tensor,
    content: Tensor,
    style: Grams,
) -> Job[list[Patch]]:
    """Targets for each group of windows.

    A part of a picture is asked only to make up what the whole of the first picture lacks of
    `style`, as in an evaluation of the whole. Asked for `style` itself, every part would hold
    all of the painting's colours.
    """
    blocks = len(style)
    is_whole = len(groups) == 1 and _crops(start, groups[0]).shape == start.shape
    whole = style if is_whole else (yield from measure_grams(vgg, start[:1], blocks))
    layer = losses.content_layer(blocks)
    patches = []
    for windows in groups:
        part = whole if is_whole else _grams(vgg, _shifted(_crops(start, windows)), blocks)
        wanted = {key: part[key] + style[key] - whole[key] for key in style}
        features = vgg(_shifted(_crops(content, windows)), [layer])[layer]
        patches.append(Patch(windows, wanted, features))
        yield Progress("Setting targets", len(patches) / len(groups))
    return patches


def _grams(vgg: VggFeatures, images: Tensor, blocks: int) -> Grams:
    responses = vgg(images, losses.style_layers(blocks))
    return {layer: losses.gram(features) for layer, features in responses.items()}


def _crops(images: Tensor, windows: Sequence[Window]) -> Tensor:
    return torch.stack([images[window] for window in windows])


def _shifted(images: Tensor, shift: Sequence[int] = (1, 1)) -> Tensor:
    down, right = shift
    return fn.pad(images, (right, JITTER - right, down, JITTER - down), mode="replicate")


def _feather(crops: Tensor) -> Tensor:
    """Weights that fall towards a window's edges, where VGG sees padding instead of paint."""

    def ramp(length: int) -> Tensor:
        inwards = torch.arange(1, length + 1, device=crops.device)
        return (torch.minimum(inwards, inwards.flip(0)) / _FEATHER).clamp(max=1) ** 2

    return ramp(crops.shape[2])[:, None] * ramp(crops.shape[3])
