"""The style, content and angular losses."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from lfviewer.style.vgg import Layer

Grams = dict[Layer, Tensor]

# Deep layers pull far harder on the pixels. At equal weights they speckle and lose the palette.
_BLOCK_WEIGHT_RATIO = 0.5
_TINY = 1e-12


def style_layers(blocks: int = 5) -> list[Layer]:
    """The thesis's conv1_1 to conv5_1, or the first few of them."""
    return [(block, 1) for block in range(1, blocks + 1)]


def content_layer(blocks: int = 5) -> Layer:
    """The thesis's conv4_2, or the deepest layer in use."""
    return min((4, 2), (blocks, 1))


def gram(features: Tensor) -> Tensor:
    """(channels, channels) correlations, averaged over the batch and the pixels."""
    samples = features.permute(0, 2, 3, 1).flatten(0, 2)
    return (samples.T @ samples).float() / len(samples)


def mean_grams(parts: Sequence[Grams]) -> Grams:
    return {layer: torch.stack([part[layer] for part in parts]).mean(0) for layer in parts[0]}


def style_loss(responses: dict[Layer, Tensor], target: Grams) -> Tensor:
    """The weighted mean of the Gram matrices' relative distances from their targets."""
    weights = [_BLOCK_WEIGHT_RATIO**block for block, _ in target]
    distances = [
        (gram(responses[layer]) - wanted).norm() / (wanted.norm() + _TINY)
        for layer, wanted in target.items()
    ]
    return torch.stack(distances) @ distances[0].new_tensor(weights) / sum(weights)


def content_loss(features: Tensor, target: Tensor) -> Tensor:
    wanted = target.float()
    return (features.float() - wanted).square().mean() / (wanted.square().mean() + _TINY)


@dataclass(frozen=True)
class Anchor:
    """Colours to stay close to, such as other views' warped paint, and each pixel's weight."""

    colours: Tensor
    mask: Tensor

    def angular_loss(self, images: Tensor) -> Tensor:
        return (self.mask * (images - self.colours).square()).mean()
