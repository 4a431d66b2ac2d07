"""EPINET (Shin et al. 2018): four directional streams and a merging network.

The shipped network reads a cost volume: the views sheared to line up at each of many disparities.
The same weights run on every shear and predict, for each pixel, how likely its surface is to lie
there and how far off it is. A small network can do that, and the range of disparity has no limit.
"""

from itertools import pairwise
from typing import NamedTuple

import torch
import torch.nn.functional as fn
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from lfviewer.depth.stacks import DIRECTIONS, SLOTS, VIEW_STEPS
from lfviewer.pixels import LUMA

WIDTHS = (16, 32, 48, 64)
"""Channels at full, half, quarter and eighth size."""
SIZE_MULTIPLE = 2 ** (len(WIDTHS) - 1)

_CONTRAST_FLOOR = 0.003  # about one grey level of 255
_CUES = 4  # matching costs for each view
_STREAM_WIDTH = 16
_PLAUSIBLE = 0.04


class ShearLogits(NamedTuple):
    """A network's output, each (batch, shears, height, width)."""

    presence: Tensor
    """Logit, for a softmax over the shears, that the surface lies near this one."""
    offset: Tensor
    """From this shear to the surface, in shears."""
    precision: Tensor
    """Logit that the offset is within the benchmark's tolerance."""


class Prediction(NamedTuple):
    """Per pixel: its disparity, and the farthest and nearest that are still plausible."""

    far: Tensor
    disparity: Tensor
    near: Tensor
    probability: Tensor
    """That `disparity` lies on the right surface."""
    confidence: Tensor
    """That it is accurate too."""


class Streams(nn.Module):
    """The four streams at one size, merged with what the reference picture shows."""

    def __init__(self, width: int) -> None:
        super().__init__()
        shape = len(DIRECTIONS), _CUES, len(VIEW_STEPS), _STREAM_WIDTH
        self.weight = nn.Parameter(torch.randn(shape) / (_CUES * len(VIEW_STEPS)) ** 0.5)
        self.bias = nn.Linear(len(SLOTS), len(DIRECTIONS) * _STREAM_WIDTH)
        self.merge = nn.Conv2d(len(DIRECTIONS) * _STREAM_WIDTH, width, 1, bias=False)
        self.guide = nn.Sequential(
            nn.Conv2d(8, 16, 3, padding=1), nn.ReLU(), nn.Conv2d(16, width, 3, padding=1)
        )

    def forward(
        self, differences: Tensor, smooth: Tensor, colour: Tensor, view_directions: Tensor
    ) -> Tensor:
        """`smooth` is a smaller copy of `differences`."""
        with torch.autocast(colour.device.type, enabled=False):
            guide, contrast, _ = reference_features(colour)
            slope = 1.5 * torch.einsum("bvk,bkhw->bvhw", view_directions[..., :2], guide[:, 3:5])
        contrast, slope = contrast.to(differences.dtype), slope.to(differences.dtype)
        guide = self.guide(guide.contiguous(memory_format=torch.channels_last))
        batch, _, _, height, width = differences.shape
        streams, dtype = batch * len(DIRECTIONS), differences.dtype
        guide = guide.permute(0, 2, 3, 1).flatten(1, 2)
        weight = self.weight.flatten(1, 2).mT.to(dtype).repeat(batch, 1, 1)
        bias = self.bias(view_directions[..., 2] / 4).view(streams, -1, 1)
        merge = self.merge.weight.flatten(1).T.to(dtype).expand(batch, -1, -1)
        merged = []
        for shear in range(differences.shape[1]):  # one at a time stays in the cache
            difference, cues = differences[:, shear], []
            # Reflections and vignetting differ between views, but not in their fine detail.
            for part in (difference, _high_pass(difference, smooth[:, shear])):
                mismatch = part / part.abs().add_(contrast)
                # Along the picture's slope it tells on which side of the shear a surface lies.
                cues += [mismatch.abs(), mismatch * slope]
            inputs = torch.cat([cue.reshape(streams, -1, height * width) for cue in cues], 1)
            features = torch.bmm(weight, inputs).add_(bias).relu_().view(batch, -1, height * width)
            merged.append(torch.bmm(features.mT, merge).add_(guide))
        return torch.stack(merged, 1).view(-1, height, width, guide.shape[-1]).permute(0, 3, 1, 2)


def _high_pass(planes: Tensor, smaller: Tensor) -> Tensor:
    factor = planes.shape[-1] // smaller.shape[-1]
    wide = smaller.repeat_interleave(factor, -1)
    return (planes.unflatten(-2, (-1, factor)) - wide[..., None, :]).flatten(-3, -2)


def reference_features(colour: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The reference picture as a guide, its local contrast, and its grey values.

    The guide's channels 3 and 4 are the slopes down and to the right.
    """
    padded = fn.pad(colour, (2, 2, 2, 2), mode="replicate")
    grey = sum(share * padded[:, k : k + 1] for k, share in enumerate(LUMA.tolist()))
    assert isinstance(grey, Tensor)
    down = grey[..., 2:, 1:-1] - grey[..., :-2, 1:-1]
    right = grey[..., 1:-1, 2:] - grey[..., 1:-1, :-2]
    contrast = box_mean(down.abs() + right.abs()) / 2 + _CONTRAST_FLOOR
    gradient = fn.softsign(torch.cat([down, right], 1)[..., 1:-1, 1:-1] / contrast)
    detail = fn.softsign((colour - box_mean(padded[..., 1:-1, 1:-1])) / contrast * 2)
    tone = colour.mean(1, keepdim=True)
    guide = torch.cat([detail, gradient, contrast.log() / 2 + 2, tone, colour[:, :1] - tone], 1)
    return guide, contrast, grey[..., 2:-2, 2:-2]


def box_mean(planes: Tensor) -> Tensor:
    rows = planes[..., 2:, :] + planes[..., 1:-1, :] + planes[..., :-2, :]
    return (rows[..., 2:] + rows[..., 1:-1] + rows[..., :-2]) / 9


def _halved(planes: Tensor) -> Tensor:
    rows = planes[..., ::2, :] + planes[..., 1::2, :]
    return (rows[..., ::2] + rows[..., 1::2]).mul_(0.25)


class Block(nn.Module):
    """Compares each shear with its neighbours and with the best of all, then convolves in space."""

    def __init__(self, width: int, dilation: int = 1) -> None:
        super().__init__()
        self.neighbours = nn.Conv2d(width, width, (3, 1), padding=(1, 0), bias=False)
        self.best = nn.Conv2d(width, width, 1)
        self.around = nn.Conv2d(width, width, 3, padding=dilation, dilation=dilation)

    def forward(self, features: Tensor, batch: int) -> Tensor:
        count, channels, height, width = features.shape
        pixels = features.permute(0, 2, 3, 1).reshape(batch, -1, height * width, channels)
        best = self.best(pixels.amax(1, keepdim=True).permute(0, 3, 1, 2))
        mixed = self.neighbours(pixels.permute(0, 3, 1, 2)).add_(best).relu_()
        mixed = mixed.permute(0, 2, 3, 1).reshape(count, height, width, channels)
        return self.around(mixed.permute(0, 3, 1, 2)).add_(features).relu_()


class Epinet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        steps = list(pairwise(WIDTHS))
        # Smaller copies of the stacks show faint shading that noise hides at full size.
        self.streams = nn.ModuleList(Streams(width) for width in (32, *WIDTHS[1:3]))
        self.stem = nn.Conv2d(32, WIDTHS[0], 3, padding=1)
        self.down = nn.ModuleList(nn.Conv2d(a, b, 3, stride=2, padding=1) for a, b in steps)
        self.encode = nn.ModuleList(Block(width) for width in WIDTHS[1:])
        self.bottom = nn.ModuleList(Block(WIDTHS[-1], dilation) for dilation in (2, 1))
        self.up = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in reversed(steps))
        self.decode = nn.ModuleList(Block(width) for width in reversed(WIDTHS[:-1]))
        self.finish = Block(WIDTHS[0])
        self.head = nn.Conv2d(WIDTHS[0], len(ShearLogits._fields), 1)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, differences: Tensor, colour: Tensor, view_directions: Tensor) -> ShearLogits:
        """Score (batch, shears, 32, height, width) differences from the reference view.

        `colour` is that view, (batch, 3, height, width), and `view_directions` is (batch, 32, 3).
        Height and width are multiples of `SIZE_MULTIPLE`.
        """
        batch = len(colour)
        sizes = [differences]
        for _ in self.down:
            sizes.append(_halved(sizes[-1]))
        features = self.streams[0](differences, sizes[2], colour, view_directions)
        features = self.stem(features.relu_()).relu_()
        skips = []
        for level, (down, encode) in enumerate(zip(self.down, self.encode, strict=True), 1):
            skips.append(features)
            features = down(features)
            if level < len(self.streams):
                colour = _halved(colour)
                features += self.streams[level](sizes[level], sizes[-1], colour, view_directions)
            features = encode(features.relu_(), batch)
        for block in self.bottom:
            features = block(features, batch)
        for up, decode in zip(self.up, self.decode, strict=True):
            features = decode(fn.interpolate(up(features), scale_factor=2) + skips.pop(), batch)
        logits = self.head(self.finish(features, batch)).unflatten(0, (batch, -1))
        presence, offset, precision = (part.float() for part in logits.unbind(2))
        return ShearLogits(4 * presence, offset, precision)


def predict(logits: ShearLogits, shears: Tensor) -> Prediction:
    """The most probable surface, in shears. `shears` are sorted, and broadcast with the logits."""
    candidates = logits.offset + shears
    probability = logits.presence.softmax(1)
    # Neighbouring shears that predict the same surface pool their probability.
    agree = candidates.diff(dim=1).abs() < 0.5
    support = probability.detach().clone()
    support[:, 1:] += probability.detach()[:, :-1] * agree
    support[:, :-1] += probability.detach()[:, 1:] * agree
    mode = candidates.gather(1, support.max(1, keepdim=True).indices)
    weights = probability * ((candidates - mode).abs() < 0.5)
    share = weights.sum(1)
    confidence = (weights * logits.precision.sigmoid()).sum(1)
    plausible = torch.where(probability > _PLAUSIBLE, candidates, mode)
    disparity = (weights * candidates).sum(1) / share
    return Prediction(plausible.amin(1), disparity, plausible.amax(1), share, confidence)


class PublishedEpinet(nn.Module):
    """The paper's network: 5,118,681 parameters that regress disparity from unsheared stacks."""

    BORDER = 11
    """Pixels that its unpadded convolutions take off each side."""

    def __init__(self) -> None:
        super().__init__()
        filters = 70
        merged = filters * len(DIRECTIONS)
        self.streams = nn.ModuleList(
            nn.Sequential(*(_published_block(inputs, filters) for inputs in (9, filters, filters)))
            for _ in DIRECTIONS
        )
        self.merged = nn.Sequential(
            *(_published_block(merged, merged) for _ in range(7)),
            nn.Conv2d(merged, merged, 2),
            nn.ReLU(inplace=True),
            nn.Conv2d(merged, 1, 2),
        )
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def fold_batch_norm(self) -> None:
        """Make it faster. It can then no longer be trained."""
        for block in list(self.eval().modules()):
            if isinstance(block, nn.Sequential) and len(block) == 5:
                block[2] = fuse_conv_bn_eval(block[2], block[3])  # type: ignore[type-var, arg-type]
                block[3] = nn.Identity()

    def forward(self, views: Tensor, reference: Tensor) -> Tensor:
        """Disparity from (batch, 32, H, W) grey slots and the (batch, 1, H, W) reference view."""
        halves = views.split(len(VIEW_STEPS) // 2, 1)
        features = [
            stream(torch.cat([before, reference, after], 1))
            for stream, before, after in zip(self.streams, halves[::2], halves[1::2], strict=True)
        ]
        return self.merged(torch.cat(features, 1))[:, 0]


def _published_block(inputs: int, filters: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, filters, 2),
        nn.ReLU(inplace=True),
        nn.Conv2d(filters, filters, 2),
        nn.BatchNorm2d(filters),
        nn.ReLU(inplace=True),
    )
