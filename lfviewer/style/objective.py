"""The style, content and angular losses, over patches that are each quick to evaluate."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as fn
from torch import Tensor
from torch.linalg import vector_norm

from lfviewer.geometry.tiles import cover
from lfviewer.jobs import Job, Progress
from lfviewer.style.vgg import VggFeatures, VggLayer

Grams = dict[VggLayer, Tensor]
BatchWindow = tuple[int, slice, slice, slice]
"""Indexes one picture of a batch, all its channels, and some rows and columns."""

JITTER = 3
"""Each evaluation shifts the picture by up to this many pixels, so that the strokes do not fit
VGG's pooling grid alone, which warping would leave."""

_LARGEST_TILE_AREA = 600**2
_FEATHER = 12

# Deep layers pull far harder on the pixels. At equal weights they speckle and lose the palette.
_BLOCK_WEIGHT_RATIO = 0.5
_TINY = 1e-12


def style_layers(blocks: int = 5) -> list[VggLayer]:
    """conv1_1 to conv5_1 as in Egan (2020), or the first few of them."""
    return [(block, 1) for block in range(1, blocks + 1)]


def content_layer(blocks: int = 5) -> VggLayer:
    """conv4_2 as in Egan (2020), or the deepest layer in use."""
    return min((4, 2), (blocks, 1))


def gram(features: Tensor) -> Tensor:
    """(channels, channels) correlations, averaged over the batch and the pixels."""
    samples = features.permute(0, 2, 3, 1).flatten(0, 2)
    return (samples.T @ samples).float() / len(samples)


def style_loss(responses: dict[VggLayer, Tensor], target: Grams) -> Tensor:
    """The weighted mean of the Gram matrices' relative distances from their targets."""
    weights = [_BLOCK_WEIGHT_RATIO**block for block, _ in target]
    distances = [
        vector_norm(gram(responses[layer]) - wanted) / (vector_norm(wanted) + _TINY)
        for layer, wanted in target.items()
    ]
    return torch.stack(distances) @ distances[0].new_tensor(weights) / sum(weights)


def content_loss(features: Tensor, target: Tensor) -> Tensor:
    wanted = target.float()
    return (features.float() - wanted).square().mean() / (wanted.square().mean() + _TINY)


@dataclass(frozen=True)
class PixelTarget:
    """Colours to stay close to, and their weights. Other views' paint makes it the angular loss."""

    colours: Tensor
    mask: Tensor

    def loss(self, images: Tensor) -> Tensor:
        return (self.mask * (images - self.colours).square()).mean()


@dataclass(frozen=True)
class Patch:
    """Windows of one size that go through VGG together, with their targets."""

    windows: Sequence[BatchWindow]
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
        layer = content_layer(len(patch.grams))
        with torch.enable_grad():
            responses = self.vgg(_shifted(crops, shift), [*patch.grams, layer])
            content = content_loss(responses[layer], patch.content)
            loss = style_loss(responses, patch.grams) + self.content_weight * content
        (gradients,) = torch.autograd.grad(loss, crops)
        if len(self.patches) > 1 or len(patch.windows) > 1:
            gradients *= _feather(gradients) / len(self.patches)
        for window, part in zip(patch.windows, gradients, strict=True):
            gradient[window] += part
        return loss.item()


def tile_groups(image: Tensor) -> list[list[BatchWindow]]:
    """Overlapping windows that cover one picture, each as a group of its own."""
    return [[(0, slice(None), *tile.window)] for tile in cover(image.shape[2:], _LARGEST_TILE_AREA)]


def measure_grams(vgg: VggFeatures, image: Tensor, blocks: int) -> Job[Grams]:
    """The Gram matrices of a picture of any size."""
    groups, parts = tile_groups(image), []
    for windows in groups:
        parts.append(_grams(vgg, _crops(image, windows), blocks))
        yield Progress("Measuring style", len(parts) / len(groups))
    return {layer: torch.stack([part[layer] for part in parts]).mean(0) for layer in parts[0]}


def build_patches(
    vgg: VggFeatures,
    groups: Sequence[Sequence[BatchWindow]],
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
    layer = content_layer(blocks)
    patches = []
    for windows in groups:
        part = whole if is_whole else _grams(vgg, _shifted(_crops(start, windows)), blocks)
        wanted = {key: part[key] + style[key] - whole[key] for key in style}
        features = vgg(_shifted(_crops(content, windows)), [layer])[layer]
        patches.append(Patch(windows, wanted, features))
        yield Progress("Setting targets", len(patches) / len(groups))
    return patches


def _grams(vgg: VggFeatures, images: Tensor, blocks: int) -> Grams:
    responses = vgg(images, style_layers(blocks))
    return {layer: gram(features) for layer, features in responses.items()}


def _crops(images: Tensor, windows: Sequence[BatchWindow]) -> Tensor:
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
