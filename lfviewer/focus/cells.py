"""Pictures packed into cells of 4×4 pixels, where filters become convolutions that CPUs run fast.

A packed picture is (batch, planes, rows, cols, 16).
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as fn
from torch import Tensor, nn

CELL = 4
CELL_PIXELS = CELL * CELL


def pack(planes: Tensor) -> Tensor:
    """Cells from (batch, planes, height, width)."""
    batch, count, height, width = planes.shape
    # A cell's row moves as one 16-byte number, which is much faster than as four.
    if planes.device.type == "cpu" and not planes.requires_grad:
        rows = planes.view(torch.complex128).view(batch, count, height // CELL, CELL, width // CELL)
        return rows.transpose(3, 4).contiguous().view(planes.dtype)
    split = planes.view(batch, count, height // CELL, CELL, width // CELL, CELL)
    return split.transpose(3, 4).flatten(4)


def unpack(cells: Tensor, colours: Tensor) -> Tensor:
    """(batch, height, width, 3) from three planes, each of which adds its row of `colours`."""
    batch, _, rows, cols, _ = cells.shape
    # One wide product mixes and interleaves the colours faster than a 3×3 one and a copy.
    pixels = torch.eye(CELL_PIXELS, device=cells.device)
    mixing = torch.einsum("pc,ij->pijc", colours, pixels).reshape(3 * CELL_PIXELS, -1)
    mixed = (torch.cat(cells.unbind(1), -1) @ mixing).view(batch, rows, cols, CELL, CELL * 3)
    return mixed.transpose(2, 3).reshape(batch, rows * CELL, cols * CELL, 3)


class Filters(nn.Module):
    """Learnt 9×9 filters that start as Gaussian blurs. Each gives the change that it would make."""

    taps: Tensor

    def __init__(self, sigmas: Sequence[float]) -> None:
        super().__init__()
        side = 2 * CELL + 1
        profile = torch.exp(
            -0.5 * (torch.arange(-CELL, CELL + 1) / torch.tensor(sigmas)[:, None]) ** 2
        )
        kernels = (profile[:, :, None] * profile[:, None]).flatten(1)
        kernels /= kernels.sum(1, keepdim=True)
        kernels[:, side * side // 2] -= 1
        self.kernels = nn.Parameter(4 * kernels)  # scaled up, so that they learn gently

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


class Pyramid(nn.Module):
    """One value a cell, at blurs that double."""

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
            rows = (wide[..., : -2 * gap, :] + wide[..., 2 * gap :, :]).add_(
                wide[..., gap:-gap, :], alpha=2
            )
            both = (rows[..., : -2 * gap] + rows[..., 2 * gap :]).add_(rows[..., gap:-gap], alpha=2)
            levels.append(both.mul_(1 / 16))
        return torch.stack(levels, 1)

    def enlarge(self, level: Tensor) -> Tensor:
        """Packed cells, interpolated from (batch, planes, rows, cols)."""
        rows, cols = level.shape[2:]
        wide = fn.pad(level, (1, 1, 1, 1), mode="replicate")
        around = [wide[..., y : y + rows, x : x + cols] for y in range(3) for x in range(3)]
        return (torch.stack(around).flatten(1).T @ self.bilinear).view(*level.shape, CELL_PIXELS)
