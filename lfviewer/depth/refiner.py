"""EPINET's second pass, which weighs each view by its visibility from an earlier map.

Each pixel is tried on three surfaces: its own, and the farthest and the nearest around it. Four
streams read how the views match there, and a merging network picks one and corrects it.
"""

from itertools import pairwise

import cv2
import numpy as np
import torch
import torch.nn.functional as fn
from torch import Tensor, nn

from lfviewer.depth.epinet import ShearLogits, box_mean, reference_features
from lfviewer.depth.stacks import DIRECTIONS, LINES, SLOTS
from lfviewer.geometry.resampling import resize_map

HYPOTHESES = 3
WIDTHS = (32, 48, 64)

_LEAST_GAP = 0.35  # shears between hypotheses, which then show on which side the surface lies
_NEIGHBOURHOOD = np.ones((5, 5), np.uint8)
_CUES, _STREAM_WIDTH, _HYPOTHESIS_WIDTH = 6, 16, 16


def hypotheses(maps: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """(4, height, width): the three surfaces to try, in shears, and the confidence so far.

    `maps` are the five of a `Prediction`, of `shape` or else of halved views.
    """
    far, own, near, _, confidence = maps
    if own.shape != shape:
        doubled = 2 * own.shape[0], 2 * own.shape[1]
        smooth, confidence = (cv2.resize(values, doubled[::-1]) for values in (2 * own, confidence))
        far, own, near = (resize_map(2 * values, doubled) for values in maps[:HYPOTHESES])
        # A blend across an outline would lie on neither surface.
        own = np.where(np.abs(smooth - own) < 0.3, smooth, own)
    far = np.minimum(cv2.erode(far, _NEIGHBOURHOOD), own - _LEAST_GAP)
    near = np.maximum(cv2.dilate(near, _NEIGHBOURHOOD), own + _LEAST_GAP)
    return np.stack([far, own, near, confidence])[:, : shape[0], : shape[1]]


class Residual(nn.Module):
    def __init__(self, width: int, dilation: int = 1) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=dilation, dilation=dilation)
        self.second = nn.Conv2d(width, width, 3, padding=1)

    def forward(self, features: Tensor) -> Tensor:
        return features.add(self.second(self.first(features).relu_()), alpha=0.5)


class Refiner(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        steps, streams = list(pairwise(WIDTHS)), len(DIRECTIONS) * _STREAM_WIDTH
        shape = len(DIRECTIONS), _CUES, 2, _STREAM_WIDTH
        self.weight = nn.Parameter(torch.randn(shape) / (2 * _CUES) ** 0.5)
        self.bias = nn.Linear(len(SLOTS), streams)
        self.merge = nn.Linear(streams, _HYPOTHESIS_WIDTH)
        self.guide = nn.Conv2d(24, WIDTHS[0], 3, padding=1)
        self.stem = nn.Conv2d(HYPOTHESES * _HYPOTHESIS_WIDTH, WIDTHS[0], 1)
        self.encode = nn.ModuleList(Residual(width) for width in WIDTHS)
        self.down = nn.ModuleList(nn.Conv2d(a, b, 3, stride=2, padding=1) for a, b in steps)
        self.bottom = Residual(WIDTHS[-1], 2)
        self.up = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in reversed(steps))
        self.decode = nn.ModuleList(Residual(width) for width in reversed(WIDTHS[:-1]))
        self.head = nn.Conv2d(WIDTHS[0], 16, 1)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, cues: Tensor, guide: Tensor, view_directions: Tensor) -> ShearLogits:
        """Score a batch of what `refiner_inputs` gives. The rest is as for `Epinet`."""
        batch, _, height, width = guide.shape
        weight = torch.cat([torch.block_diag(*cue) for cue in self.weight.unbind(1)])
        weight, bias = weight.expand(batch, -1, -1), self.bias(view_directions[:, None, :, 2] / 4)
        streams = [torch.baddbmm(bias, cue.flatten(2).mT, weight) for cue in cues.unbind(1)]
        features = torch.cat([self.merge(stream.relu_()) for stream in streams], 2)
        features = features.view(batch, height, width, -1).permute(0, 3, 1, 2)
        guide = guide.contiguous(memory_format=torch.channels_last)
        features = self.stem(features.relu_()).add_(self.guide(guide))
        skips = [self.encode[0](features)]
        for down, encode in zip(self.down, self.encode[1:], strict=True):
            skips.append(encode(down(skips[-1].relu())))
        features = self.bottom(skips.pop())
        for up, decode in zip(self.up, self.decode, strict=True):
            features = decode(fn.interpolate(up(features), scale_factor=2).add_(skips.pop()))
        logits = self.head(features.relu_())[:, : 3 * HYPOTHESES].float().contiguous()
        presence, offset, precision = logits.split(HYPOTHESES, 1)
        return ShearLogits(4 * presence, offset, precision)


def refiner_inputs(
    costs: Tensor, surfaces: Tensor, colour: Tensor, directions: Tensor
) -> tuple[Tensor, Tensor]:
    """What the streams read of each of the `hypotheses`, and what guides the merging network.

    `costs` are a `Matcher`'s, in the precision wanted.
    """
    tried, confidence = surfaces[:HYPOTHESES], surfaces[HYPOTHESES]
    lines = directions[:, :2].view(LINES, -1, 2).mean(1).to(costs.dtype)
    guide, contrast, grey = reference_features(colour[None])
    every, seen, signed, visible = costs.unbind(1)
    # The mean of the aligned views has far less noise, and shows what is behind an outline.
    change = (signed * visible).sum(1, keepdim=True) / (visible.sum(1, keepdim=True) + 0.25)
    mean = fn.pad(grey + change, (1, 1, 1, 1), mode="replicate")
    gradient = fn.softsign(_gradient(mean) / contrast).to(costs.dtype)
    contrast = contrast.to(costs.dtype)
    slope = (2 * lines @ gradient.flatten(2)).view_as(visible).mul_(visible)
    # Reflections and vignetting differ between views, but not in their fine detail.
    fine = signed - box_mean(box_mean(fn.pad(signed, (2, 2, 2, 2), mode="replicate")))
    signed, fine = (part / part.abs().add_(contrast) for part in (signed, fine))
    floor = contrast / 16
    every, seen = ((part + floor).div_(contrast).log_().add_(1).mul_(0.7) for part in (every, seen))
    cues = [every, seen * visible, signed * visible, signed * slope, fine * slope, 1 - visible]

    own = tried[None, 1:2]
    padded = fn.pad(own, (2, 2, 2, 2), mode="replicate")
    bump = own - box_mean(box_mean(padded))
    shape = torch.cat([tried[None, ::2] - own, _gradient(padded[..., 1:-1, 1:-1]), bump], 1)
    pictures = torch.cat([change, mean[..., 1:-1, 1:-1] - box_mean(mean)], 1) / contrast
    parts = [guide, fn.softsign(shape * 2), fn.softsign(shape[:, :4] / 8)]
    parts += [fn.softsign(2 * pictures).flatten(0, 1)[None], 2 * confidence[None, None] - 1]
    return torch.cat(cues, 1)[None], torch.cat(parts, 1).to(costs.dtype)


def _gradient(padded: Tensor) -> Tensor:
    down = padded[..., 2:, 1:-1] - padded[..., :-2, 1:-1]
    return torch.cat([down, padded[..., 1:-1, 2:] - padded[..., 1:-1, :-2]], 1)
