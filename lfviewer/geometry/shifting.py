"""Sub-pixel shifts of torch pictures, on any device and with gradients."""

import math
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as fn

from lfviewer.geometry.tiles import Window
from lfviewer.geometry.warping import LOBES, Offset, displacement, lanczos_taps


class ShiftablePlane:
    """The (height, width) picture of the view at `offset`, to be lined up at many disparities.

    Each sub-pixel phase is resampled once, with Lanczos; a shift is then a slice of one phase.
    Disparities reach up to ± `reach`, and the picture's edges continue outwards.
    """

    def __init__(self, plane: torch.Tensor, offset: Offset, reach: float) -> None:
        self._offset = offset
        self._margins = [math.ceil(abs(shift)) + 1 for shift in displacement(reach, offset)]
        rows, cols = (margin + LOBES for margin in self._margins)
        self._padded = fn.pad(plane[None], (cols, cols, rows, rows), mode="replicate")[0]
        self._phases: dict[tuple[float, ...], torch.Tensor] = {}

    def aligned(self, disparity: float, window: Window) -> torch.Tensor:
        """`window` of this view, with points at `disparity` where the reference view has them."""
        shifts = displacement(disparity, self._offset)
        phase = tuple(shift % 1 for shift in shifts)
        if phase not in self._phases:
            self._phases[phase] = _resampled(_resampled(self._padded, 0, phase[0]), 1, phase[1])
        top, left = (m + math.floor(s) for m, s in zip(self._margins, shifts, strict=True))
        return self._phases[phase][top:, left:][window]


def _resampled(plane: torch.Tensor, axis: int, phase: float) -> torch.Tensor:
    """`plane` read `phase` further along `axis`, less the filter's radius at both ends."""
    length = plane.shape[axis] - 2 * LOBES
    if not phase:
        return plane.narrow(axis, LOBES, length)
    first, *others = lanczos_taps(phase).tolist()
    total = plane.narrow(axis, 1, length) * first
    for start, tap in enumerate(others, 2):
        total.add_(plane.narrow(axis, start, length), alpha=tap)
    return total


class BilinearStack:
    """(views, 3, height, width) pictures at `offsets`, which shift together to any focus.

    The result has `shape`, which may be a little larger. The pictures' edges continue outwards.
    """

    def __init__(
        self, views: torch.Tensor, offsets: Sequence[Offset], shape: tuple[int, int]
    ) -> None:
        self._offsets, self._shape = offsets, shape
        self._views = views
        self._margin = 0
        self._padded: list[torch.Tensor] = []

    def aligned(self, focus: float, out: torch.Tensor) -> torch.Tensor:
        """Fill `out` with the views, lined up at the disparity `focus`."""
        height, width = self._shape
        # Past a whole picture's width, only its edge is left to see.
        shifts = np.clip(
            [displacement(focus, o) for o in self._offsets], -max(self._shape), max(self._shape)
        )
        self._pad_for(np.abs(shifts).max())
        for view, target, (dy, dx), offset in zip(
            self._padded, out, shifts.tolist(), self._offsets, strict=True
        ):
            top, left = (
                self._margin * bool(o) + math.floor(s)
                for o, s in zip(offset, (dy, dx), strict=True)
            )
            view = view[:, top : top + height + 1, left : left + width + 1]
            if dy % 1 and dx % 1:
                view = view[:, :-1].lerp(view[:, 1:], dy % 1)
            neighbour = view[:, :height, 1:] if dx % 1 else view[:, 1:, :width]
            torch.lerp(view[:, :height, :width], neighbour, dx % 1 or dy % 1, out=target)
        return out

    def _pad_for(self, shift: float) -> None:
        if shift < self._margin:
            return
        self._margin = 16 + 2 * math.ceil(shift)
        spare = np.subtract(self._shape, self._views.shape[2:]) + 1
        self._padded = []
        for view, offset in zip(self._views, self._offsets, strict=True):
            rows, cols = (self._margin * bool(part) for part in offset)
            padding = (cols, cols + spare[1], rows, rows + spare[0])
            self._padded.append(fn.pad(view, padding, mode="replicate"))
