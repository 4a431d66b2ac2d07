"""The method `network`: one pass of Johnson et al.'s (2016) network, at half width, per view."""

import math
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
import torch
import torch.nn.functional as fn
from torch import Tensor, nn

from lfviewer.devices import fast_dtype, to_device
from lfviewer.errors import FileError, InputError
from lfviewer.geometry.orders import rings
from lfviewer.geometry.resampling import resize
from lfviewer.jobs import Job
from lfviewer.style.paintings import SUFFIXES, Style, builtin_networks, builtin_styles
from lfviewer.style.preprocessing import (
    colour_transfer,
    recoloured,
    scaled_to_area,
    to_pictures,
    to_tensor,
)
from lfviewer.style.run import StyleRun
from lfviewer.style.schedule import Work, network_cost
from lfviewer.weights import load_weights

PALETTE_SIDE = 48

# (blur in pixels, lines from black to white)
_CONTOURS = ((1.5, 6), (2.0, 15), (2.5, 40), (3.0, 100))
_DENSEST_LINES = 0.22  # to a pixel

_WIDTHS = (16, 32, 64)
_RESIDUAL_BLOCKS = 5
_BRANCH_GAIN = 0.4  # keeps the features' size without normalisation

_STAGE = "Painting the views"
_MARGIN = 16  # mirrored, so that the network's zero padding paints no frame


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
        self.from_colours = _convolution(3, full, size=9)
        self.from_contours = _convolution(2 * len(_CONTOURS), full)
        self.layers = nn.Sequential(
            nn.ReLU(),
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
        lines = _contours(pictures).contiguous(memory_format=torch.channels_last)
        reduced = fast_dtype(pictures.device) == torch.bfloat16
        with torch.autocast(pictures.device.type, torch.bfloat16, enabled=reduced):
            change = self.layers(self.from_colours(logits) + self.from_contours(lines))
        height, width = pictures.shape[2:]
        return (logits + change[..., :height, :width].float()).sigmoid()


def _contours(pictures: Tensor) -> Tensor:
    """Contour lines of the brightness, at several spacings, as the sines and cosines of a phase.

    They give the network lines to paint along that are fixed to the surfaces. Left to invent its
    own, it draws them from noise and from the pixel grid, and they flicker.
    """
    grey, waves = pictures.mean(1, keepdim=True), []
    for blur, count in _CONTOURS:
        turns = count * _blurred(grey, blur)
        down, across = (turns.diff(dim=axis, prepend=turns.narrow(axis, 0, 1)) for axis in (2, 3))
        clear = torch.exp(-(down**2 + across**2) / _DENSEST_LINES**2)
        waves += [clear * torch.sin(2 * torch.pi * turns), clear * torch.cos(2 * torch.pi * turns)]
    return torch.cat(waves, 1)


def _blurred(grey: Tensor, blur: float) -> Tensor:
    reach = round(2.5 * blur)
    weights = (-((torch.arange(-reach, reach + 1) / blur) ** 2) / 2).softmax(0).tolist()
    blurred = fn.pad(grey, (reach,) * 4, mode="replicate")
    for axis in (2, 3):  # shifted sums, since convolutions of one channel are slow
        total = torch.zeros_like(blurred.narrow(axis, 0, grey.shape[axis]))
        for start, weight in enumerate(weights):
            total.add_(blurred.narrow(axis, start, grey.shape[axis]), alpha=weight)
        blurred = total
    return blurred


def load_network(style: Style) -> StyleNetwork:
    """A trained network from its file, or from the name or picture of a built-in style."""
    how = f"Train one with `lfviewer train style`, or use {', '.join(builtin_networks())}"
    if isinstance(style, np.ndarray):
        raise InputError(f"the method 'network' needs a trained network, not pixels. {how}")
    path = Path(style)
    name = path.stem if path in builtin_styles().values() else str(style)
    if name in builtin_networks():
        path = builtin_networks()[name]
    elif name in builtin_styles() or path.suffix.lower() in SUFFIXES:
        raise FileError(path, f"is a painting, and 'network' needs a network trained for it. {how}")
    network = StyleNetwork()
    load_weights(network, path)
    return network.requires_grad_(False)


def paint_with_network(run: StyleRun, network: StyleNetwork, device: torch.device) -> Job[None]:
    lf, options = run.original, run.options
    transfer = colour_transfer(lf.views[lf.reference_view], network.palette.numpy())
    to_device(network, device)
    area = math.prod(lf.view_shape) / options.stroke_size**2
    work = Work(network_cost(lf.view_shape, options))
    for view in chain(*rings(lf)):
        if run.finished[view]:
            run.eta.skip(work.multiply_adds)
            yield from run.report(_STAGE)
            continue
        scaled = scaled_to_area(recoloured(lf.views[view], transfer), area)
        padded = cv2.copyMakeBorder(scaled, *(_MARGIN,) * 4, cv2.BORDER_REFLECT)
        painted = to_pictures(network(to_tensor(padded, device)))[0]
        inner = painted[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
        run.show(view, resize(inner, lf.view_shape), final=True)
        yield from run.report(_STAGE, work=work)
