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
from lfviewer.geometry.warping import Offset

_WIDTHS = (32, 48, 64, 64)
_FILTER_SIGMAS = (0.6, 1.2, 2.2)
_BANDS = 4
_CONDITIONS = 4
_CONTRAST_GAIN = 60  # brings one grey level to the knee of the logarithm
# Orthonormal, so white noise stays white. The first axis is brightness.
_OPPONENT_COLOURS = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])

CELL = 4
"""Pictures are packed into cells of this side, so filters become convolutions that run fast."""
CELL_PIXELS = CELL * CELL


class RefocusNet(nn.Module):
    """The compact configuration that ships, or with `published` the paper's."""

    def __init__(self, views: int = 4, published: bool = False) -> None:
        super().__init__()
        self.body = _PublishedBody(views) if published else _CompactBody(views)

    def forward(self, views: Tensor, conditions: Tensor) -> Tensor:
        """(batch, height, width, 3). The compact network needs sides that 4 divides."""
        return self.body(views, conditions)


def make_conditions(
    focus: float, offsets: Sequence[Offset], aperture: np.ndarray, stretch: float, noise: float
) -> list[float]:
    """The compact network's conditioning inputs.

    That is how much bilinear shifting has softened them, how much it would soften the `aperture`'s
    (n, 2) offsets, how far they lie past half its radius, and the deviation of their noise.
    """

    def softening(places: np.ndarray) -> float:
        phases = places * focus % 1
        return 8 * float((phases * (1 - phases)).mean())

    return [softening(np.array(offsets)), softening(aperture), 4 * (stretch - 1), 20 * noise]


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
    numbers = {f"trunk.{i}": 2 * i + 1 for i in range(6)}
    numbers |= {f"taps.{i}": 2 * i + 2 for i in range(7)} | {"last": 15}
    model, state = RefocusNet(published=True), {}
    with np.load(path) as stored:
        for name, number in numbers.items():
            state[f"{name}.weight"] = torch.from_numpy(stored[f"w{number}"]).permute(3, 2, 0, 1)
            state[f"{name}.bias"] = torch.from_numpy(stored[f"b{number}"])
    model.body.load_state_dict(state)
    return model


class _CompactBody(nn.Module):
    """Gates filters over the views' mean, with all the work done on cells of 4×4 pixels.

    Out of focus, a few views' mean shows aliasing where a full aperture shows blur. A small U-Net
    estimates the defocus from how the views differ, and sets each filter's share at each pixel.
    """

    colours: Tensor

    def __init__(self, views: int) -> None:
        super().__init__()
        width = _WIDTHS[0]
        self.register_buffer("colours", torch.tensor(_OPPONENT_COLOURS).float(), persistent=False)
        self.pyramid = _Pyramid(_BANDS)
        self.filters = _Filters(_FILTER_SIGMAS)
        self.stem = nn.Conv2d((views + 2) * CELL_PIXELS, width, 1, bias=False)
        self.spread = nn.Conv2d(width, width, 3, padding=1, bias=False)
        self.conditions = nn.Linear(_CONDITIONS, width)
        self.judge = _UNet(2 * width)  # estimates the defocus; saved weights fix its name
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
        planes = _pack((mixing @ views.reshape(batch, 3 * count, -1)).unflatten(2, (height, width)))
        mean = planes[:, :3]
        levels = self.pyramid(mean)
        # Colours need float32. What varies about them is small, and half precision holds it.
        dtype = fast_dtype(views.device)
        detail = (mean - self.pyramid.enlarge(levels[:, 1])).to(dtype)
        with torch.autocast(views.device.type, dtype, enabled=dtype != torch.float32):
            inputs = torch.cat([*detail.unbind(1), *planes[:, 3:].to(dtype).unbind(1)], -1)
            change, band_gates = self._gated_change(inputs.permute(0, 3, 1, 2), detail, conditions)
        bands = levels.diff(dim=1) * band_gates.unflatten(1, (_BANDS, 3))
        picture = self.pyramid.enlarge(bands.sum(1)).add_(mean).add_(change.float())
        return _unpack(picture, self.colours)

    def _gated_change(
        self, inputs: Tensor, detail: Tensor, conditions: Tensor
    ) -> tuple[Tensor, Tensor]:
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


def _pack(planes: Tensor) -> Tensor:
    """(batch, planes, rows, cols, 16) cells from (batch, planes, height, width)."""
    batch, count, height, width = planes.shape
    # A cell's row moves as one 16-byte number, which is much faster than as four.
    if planes.device.type == "cpu" and not planes.requires_grad:
        rows = planes.view(torch.complex128).view(batch, count, height // CELL, CELL, width // CELL)
        return rows.transpose(3, 4).contiguous().view(planes.dtype)
    split = planes.view(batch, count, height // CELL, CELL, width // CELL, CELL)
    return split.transpose(3, 4).flatten(4)


def _unpack(cells: Tensor, colours: Tensor) -> Tensor:
    """(batch, height, width, 3) from three planes, each of which adds its row of `colours`."""
    batch, _, rows, cols, _ = cells.shape
    # One wide product mixes and interleaves the colours faster than a 3×3 one and a copy.
    pixels = torch.eye(CELL_PIXELS, device=cells.device)
    mixing = torch.einsum("pc,ij->pijc", colours, pixels).reshape(3 * CELL_PIXELS, -1)
    mixed = (torch.cat(cells.unbind(1), -1) @ mixing).view(batch, rows, cols, CELL, CELL * 3)
    return mixed.transpose(2, 3).reshape(batch, rows * CELL, cols * CELL, 3)


class _Filters(nn.Module):
    """Learnt 9×9 filters that start as Gaussian blurs. Each gives the change that it would make."""

    taps: Tensor

    def __init__(self, sigmas: Sequence[float]) -> None:
        super().__init__()
        side = 2 * CELL + 1
        distances = torch.arange(-CELL, CELL + 1) / torch.tensor(sigmas)[:, None]
        profile = torch.exp(-0.5 * distances**2)
        kernels = (profile[:, :, None] * profile[:, None]).flatten(1)
        kernels /= kernels.sum(1, keepdim=True)
        kernels[:, side * side // 2] -= 1
        self.kernels = nn.Parameter(4 * kernels)  # scaled up, which lowers their learning rate

        # Which tap joins each pixel of a cell to each pixel of the 3×3 cells around it.
        out_y, out_x, in_y, in_x, row, col = torch.meshgrid(
            *(torch.arange(n) for n in (CELL, CELL, CELL, CELL, 3, 3)), indexing="ij"
        )
        y, x = row * CELL + in_y - out_y, col * CELL + in_x - out_x
        inside = (torch.minimum(y, x) >= 0) & (torch.maximum(y, x) < side)
        taps = torch.where(inside, y * side + x, side * side).view(CELL_PIXELS, CELL_PIXELS, 3, 3)
        self.register_buffer("taps", taps, persistent=False)

    def forward(self, cells: Tensor) -> list[Tensor]:
        planes = cells.flatten(0, 1).permute(0, 3, 1, 2)
        weights = fn.pad(self.kernels / 4, (0, 1))[:, self.taps]
        return [
            fn.conv2d(planes, w, padding=1).permute(0, 2, 3, 1).view(cells.shape) for w in weights
        ]


class _Pyramid(nn.Module):
    """An undecimated Gaussian pyramid, with one value a cell."""

    bilinear: Tensor

    def __init__(self, bands: int) -> None:
        super().__init__()
        self.bands = bands
        place = (torch.arange(CELL) + 0.5) / CELL - 0.5
        tent = (1 - (place - torch.arange(-1, 2)[:, None]).abs()).clamp(min=0)
        self.register_buffer("bilinear", tent.kron(tent), persistent=False)

    def forward(self, cells: Tensor) -> Tensor:
        """(batch, bands + 1, planes, rows, cols), sharpest first."""
        levels = [cells @ cells.new_full((CELL_PIXELS,), 1 / CELL_PIXELS)]
        for band in range(self.bands):
            gap = 2**band
            wide = fn.pad(levels[-1], (gap,) * 4, mode="replicate")
            rows = wide[..., : -2 * gap, :] + wide[..., 2 * gap :, :]
            rows.add_(wide[..., gap:-gap, :], alpha=2)
            both = (rows[..., : -2 * gap] + rows[..., 2 * gap :]).add_(rows[..., gap:-gap], alpha=2)
            levels.append(both.mul_(1 / 16))
        return torch.stack(levels, 1)

    def enlarge(self, level: Tensor) -> Tensor:
        """Packed cells, interpolated from (batch, planes, rows, cols)."""
        rows, cols = level.shape[2:]
        wide = fn.pad(level, (1, 1, 1, 1), mode="replicate")
        around = [wide[..., y : y + rows, x : x + cols] for y in range(3) for x in range(3)]
        return (torch.stack(around).flatten(1).T @ self.bilinear).view(*level.shape, CELL_PIXELS)
