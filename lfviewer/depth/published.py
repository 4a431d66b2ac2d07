"""EPINET as published: 5,118,681 parameters that regress disparity from unsheared stacks."""

from collections.abc import Mapping

import torch
import torch.nn.functional as fn
from torch import Tensor, nn

from lfviewer.depth.stacks import DIRECTIONS, RUNGS, Star
from lfviewer.geometry.tiles import cover
from lfviewer.geometry.warping import Step
from lfviewer.jobs import Job, Progress

BORDER = 11
"""Pixels that its unpadded convolutions take off each side."""

_FILTERS = 70
_TILE_PIXELS = 550**2


class PublishedEpinet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        merged = _FILTERS * len(DIRECTIONS)
        self.streams = nn.ModuleList(
            nn.Sequential(*(_block(inputs, _FILTERS) for inputs in (9, _FILTERS, _FILTERS)))
            for _ in DIRECTIONS
        )
        self.merged = nn.Sequential(
            *(_block(merged, merged) for _ in range(7)),
            nn.Conv2d(merged, merged, 2),
            nn.ReLU(inplace=True),
            nn.Conv2d(merged, 1, 2),
        )

    def forward(self, views: Tensor, reference: Tensor) -> Tensor:
        """Disparity from (batch, 32, H, W) grey slots and the (batch, 1, H, W) reference view."""
        halves = views.split(len(RUNGS) // 2, 1)
        features = [
            stream(torch.cat([before, reference, after], 1))
            for stream, before, after in zip(self.streams, halves[::2], halves[1::2], strict=True)
        ]
        return self.merged(torch.cat(features, 1))[:, 0]


def _block(inputs: int, filters: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, filters, 2),
        nn.ReLU(inplace=True),
        nn.Conv2d(filters, filters, 2),
        nn.BatchNorm2d(filters),
        nn.ReLU(inplace=True),
    )


def published_job(model: PublishedEpinet, planes: Mapping[Step, Tensor], star: Star) -> Job[Tensor]:
    """The reference view's full-size disparity, tile by tile."""
    stack = torch.stack([planes[step] for step in (*star.steps, (0, 0))])
    disparity = torch.empty_like(stack[0])
    stack = fn.pad(stack, (BORDER,) * 4, mode="replicate")[None]
    tiles = cover(stack.shape[2:], _TILE_PIXELS)
    for done, tile in enumerate(tiles):
        yield Progress("Estimating depth", done / len(tiles))
        # Tiles overlap by more than the two borders that the network drops, so none need blending.
        inner = tuple(slice(span.start, span.stop - 2 * BORDER) for span in tile.window)
        disparity[inner] = model(stack[:, :-1, *tile.window], stack[:, -1:, *tile.window])[0]
    return disparity / star.scale
