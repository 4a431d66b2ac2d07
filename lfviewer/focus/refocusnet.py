"""RefocusNet (Dayan, Mendlovic and Giryes 2020): a full aperture's picture from a few views.

Both configurations take (batch, views, 3, height, width) RGB in 0..1, already shifted to the focus.
"""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as fn
from torch import Tensor, nn

from lfviewer.devices import fast_dtype
from lfviewer.focus import cells
from lfviewer.focus.cells import CELL_PIXELS
from lfviewer.geometry.warping import Offset

_WIDTHS = (32, 48, 64, 64)
_FILTER_SIGMAS = (0.6, 1.2, 2.2)
_BANDS = 4
_CONDITIONS = 4
_CONTRAST_GAIN = 60  # brings one grey level to the knee of the logarithm
# Orthonormal, so white noise stays white. The first axis is brightness.
_OPPONENT_COLOURS = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])


class RefocusNet(nn.Module):
    """The compact configuration that ships, or with `published` the paper's."""

    def __init__(self, views: int = 4, published: bool = False) -> None:
        super().__init__()
        self.body = _PublishedBody(views) if published else _CompactBody(views)

    def forward(self, views: Tensor, conditions: Tensor) -> Tensor:
        """(batch, height, width, 3). The compact network needs sides that 4 divides."""
        return self.body(views, conditions)


def describe_shot(
    focus: float, offsets: Sequence[Offset], aperture: np.ndarray, stretch: float, noise: float
) -> list[float]:
    """What the compact network is told beside its views.

    That is how much bilinear shifting has softened them, how much it would soften the `aperture`'s
    (n, 2) offsets, how far they lie past half its radius, and the deviation of their noise.
    """

    def softening(places: np.ndarray) -> float:
        phases = places * focus % 1
        return float((phases * (1 - phases)).mean())

    return [
        8 * softening(np.array(offsets)),
        8 * softening(aperture),
        4 * (stretch - 1),
        20 * noise,
    ]


class _PublishedBody(nn.Module):
    """Six full-size layers, each of which adds its own estimate of the clean views."""

    def __init__(self, views: int) -> None:
        super().__init__()
        widths = [3 * views] + [64] * 6
        self.trunk = nn.ModuleList(nn.Conv2d(a, b, 3, padding=1) for a, b in pairwise(widths))
        self.taps = nn.ModuleList(nn.Conv2d(width, 3 * views, 3, padding=1) for width in widths)
        self.last = nn.Conv2d(3 * views, 3, 3, padding=1)

    def forward(self, views: Tensor, conditions: Tensor) -> Tensor:
        features = views.flatten(1, 2)
        total = self.taps[0](features)
        for depth, layer in enumerate(self.trunk, 1):
            features = layer(features).relu_()
            total = total + self.taps[depth](features)
        return (self.last(total) + total.unflatten(1, (-1, 3)).mean(1)).permute(0, 2, 3, 1)


def load_authors_weights(path: Path) -> RefocusNet:
    """The published configuration with its authors' TensorFlow variables, from an .npz."""
    numbers = {f"trunk.{i}": 2 * i + 1 for i in range(6)} | {
        f"taps.{i}": 2 * i + 2 for i in range(7)
    }
    model, state = RefocusNet(published=True), {}
    with np.load(path) as stored:
        for name, number in (numbers | {"last": 15}).items():
            state[f"{name}.weight"] = torch.from_numpy(stored[f"w{number}"]).permute(3, 2, 0, 1)
            state[f"{name}.bias"] = torch.from_numpy(stored[f"b{number}"])
    model.body.load_state_dict(state)
    return model


class _CompactBody(nn.Module):
    """Steers filters over the views' mean, with all the work done on cells of 4×4 pixels.

    Out of focus, a few views' mean shows ghosts where a full aperture shows blur. A small U-Net
    judges the defocus from how the views differ, and sets the share of each filter at each pixel.
    """

    colours: Tensor

    def __init__(self, views: int) -> None:
        super().__init__()
        width = _WIDTHS[0]
        self.register_buffer("colours", torch.tensor(_OPPONENT_COLOURS).float(), persistent=False)
        self.pyramid = cells.Pyramid(_BANDS)
        self.filters = cells.Filters(_FILTER_SIGMAS)
        self.stem = nn.Conv2d((views + 2) * CELL_PIXELS, width, 1, bias=False)
        self.spread = nn.Conv2d(width, width, 3, padding=1, bias=False)
        self.conditions = nn.Linear(_CONDITIONS, width)
        self.judge = _UNet(2 * width)
        self.filter_gates = nn.Parameter(
            torch.zeros(len(_FILTER_SIGMAS) + 1, 3, width, CELL_PIXELS)
        )
        self.band_gates = nn.Conv2d(width, 3 * _BANDS, 1)
        self.cue_gates = nn.Conv2d(width, 2 * width, 1)
        self.touch_up = nn.Conv2d(2 * width, CELL_PIXELS, 3, padding=1, bias=False)
        for parameter in (*self.band_gates.parameters(), self.touch_up.weight):
            nn.init.zeros_(parameter)
        for module in self.modules():
            if isinstance(module, nn.Conv2d):
                module.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, views: Tensor, conditions: Tensor) -> Tensor:
        batch, count, _, height, width = views.shape
        # One product gives the mean in opponent colours and each view's departure in brightness.
        departures = (torch.eye(count, device=views.device) - 1 / count)[1:]
        mixing = torch.cat(
            [self.colours.repeat(1, count) / count, departures.kron(self.colours[:1])]
        )
        planes = cells.pack(
            (mixing @ views.reshape(batch, 3 * count, -1)).unflatten(2, (height, width))
        )
        mean = planes[:, :3]
        levels = self.pyramid(mean)
        # Colours need float32. What varies about them is small, and half precision holds it.
        dtype = fast_dtype(views.device)
        detail = (mean - self.pyramid.enlarge(levels[:, 1])).to(dtype)
        with torch.autocast(views.device.type, dtype, enabled=dtype != torch.float32):
            inputs = torch.cat([*detail.unbind(1), *planes[:, 3:].to(dtype).unbind(1)], -1)
            change, band_gates = self._steer(inputs.permute(0, 3, 1, 2), detail, conditions)
        bands = levels.diff(dim=1) * band_gates.unflatten(1, (_BANDS, 3))
        picture = self.pyramid.enlarge(bands.sum(1)).add_(mean).add_(change.float())
        return cells.unpack(picture, self.colours)

    def _steer(self, inputs: Tensor, detail: Tensor, conditions: Tensor) -> tuple[Tensor, Tensor]:
        """What to add to the mean's fine detail, and the share of each coarse band to take away."""
        cues = self.stem(inputs)
        cues = torch.cat([cues, self.spread(cues)], 1)
        strengths = cues.abs().mul_(_CONTRAST_GAIN).log1p_()
        features = self.judge(strengths, self.conditions(conditions)[..., None, None])
        flat = features.permute(0, 2, 3, 1).flatten(1, 2)[:, None].repeat(1, 3, 1, 1)
        gates = [(flat @ gate).view(detail.shape) for gate in self.filter_gates]
        change = detail * gates[0]
        for gate, filtered in zip(gates[1:], self.filters(detail), strict=True):
            change.addcmul_(gate, filtered)
        change[:, 0] += self.touch_up(cues * self.cue_gates(features)).permute(0, 2, 3, 1)
        return change, self.band_gates(features)


class _UNet(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        steps = list(pairwise(_WIDTHS))
        self.enter = nn.Conv2d(inputs, _WIDTHS[0], 1)
        self.down = nn.ModuleList(nn.Conv2d(a, b, 3, stride=2, padding=1) for a, b in steps)
        self.encode = nn.ModuleList(nn.Conv2d(b, b, 3, padding=1) for _, b in steps)
        self.up = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in reversed(steps))
        self.decode = nn.ModuleList(nn.Conv2d(a, a, 3, padding=1) for a, _ in reversed(steps))

    def forward(self, inputs: Tensor, bias: Tensor) -> Tensor:
        features, skips = self.enter(inputs).add_(bias).relu_(), []
        for down, encode in zip(self.down, self.encode, strict=True):
            skips.append(features)
            features = down(features).relu_()
            features = encode(features).add_(features).relu_()
        for up, decode in zip(self.up, self.decode, strict=True):
            skip = skips.pop()
            coarse = fn.interpolate(up(features), scale_factor=2)
            features = skip + coarse[..., : skip.shape[2], : skip.shape[3]]
            features = decode(features).add_(features).relu_()
        return features
