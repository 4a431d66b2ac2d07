"""The image transformation network of Johnson et al. (2016), at half its width."""

import torch
from torch import Tensor, nn

from lfviewer.devices import fast_dtype

PALETTE_SIDE = 48

_WIDTHS = (16, 32, 64)
_RESIDUAL_BLOCKS = 5
_BRANCH_GAIN = 0.4  # keeps the features' size without normalisation


def _convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Conv2d:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2)
    nn.init.kaiming_normal_(convolution.weight)
    return convolution


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(
            _convolution(width, width), nn.ReLU(), _convolution(width, width)
        )

    def forward(self, features: Tensor) -> Tensor:
        return features.add(self.branch(features), alpha=_BRANCH_GAIN)


class StyleNetwork(nn.Module):
    """Paints (batch, 3, height, width) pictures in 0..1 that already have its `palette`'s colours.

    It has no normalisation layers, so a surface gets the same paint whatever else a view shows.
    """

    palette: Tensor

    def __init__(self) -> None:
        super().__init__()
        full, half, quarter = _WIDTHS
        self.register_buffer("palette", torch.zeros(PALETTE_SIDE, PALETTE_SIDE, 3))
        self.layers = nn.Sequential(
            *(_convolution(3, full, size=9), nn.ReLU()),
            *(_convolution(full, half, stride=2), nn.ReLU()),
            *(_convolution(half, quarter, stride=2), nn.ReLU()),
            *(_Residual(quarter) for _ in range(_RESIDUAL_BLOCKS)),
            # Fractional strides would leave a chequerboard that stands still as the views move.
            *(nn.Upsample(scale_factor=2, mode="bilinear"), _convolution(quarter, half), nn.ReLU()),
            *(nn.Upsample(scale_factor=2, mode="bilinear"), _convolution(half, full), nn.ReLU()),
            nn.Conv2d(full, 3, 3, padding=1),
        )
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, pictures: Tensor) -> Tensor:
        logits = (4 * pictures - 2).contiguous(memory_format=torch.channels_last)
        reduced = fast_dtype(pictures.device) == torch.bfloat16
        with torch.autocast(pictures.device.type, torch.bfloat16, enabled=reduced):
            change = self.layers(logits)
        height, width = pictures.shape[2:]
        return (logits + change[..., :height, :width].float()).sigmoid()
