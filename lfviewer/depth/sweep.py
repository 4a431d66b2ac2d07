"""Running EPINET over a whole picture, tile by tile, at the shears that each tile needs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as fn
from torch import Tensor

from lfviewer.depth.epinet import SIZE_MULTIPLE, Answer, Epinet, read_verdict
from lfviewer.depth.stacks import ShearedStacks, Star
from lfviewer.devices import fast_dtype
from lfviewer.geometry.tiles import Tile, Window, cover
from lfviewer.geometry.warping import Step
from lfviewer.jobs import Job, Progress

# Pixels times shears in one pass, which bounds memory.
_VOLUME = {"cuda": 2**23}
_DEFAULT_VOLUME = 2**19


@dataclass(frozen=True)
class Plan:
    """The tiles of a picture, each with its shears."""

    star: Star
    tiles: list[tuple[Tile, list[int]]]

    @property
    def volume(self) -> int:
        return sum(tile.pixels * len(shears) for tile, shears in self.tiles)


def padded_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    return shape[-2] + -shape[-2] % SIZE_MULTIPLE, shape[-1] + -shape[-1] % SIZE_MULTIPLE


def make_plan(
    star: Star,
    shape: tuple[int, ...],
    most_shears: int,
    shears_of: Callable[[Window], list[int]],
    device: torch.device,
) -> Plan:
    pixels = _VOLUME.get(device.type, _DEFAULT_VOLUME) // most_shears
    tiles = cover(padded_shape(shape), pixels, SIZE_MULTIPLE)
    return Plan(star, [(tile, shears_of(tile.window)) for tile in tiles])


def sweep_job(
    model: Epinet, planes: Mapping[Step, Tensor], colour: Tensor, plan: Plan
) -> Job[Answer]:
    """The reference view's answer, from grey `planes` and its (3, H, W) colours."""
    height, width = colour.shape[1:]
    shape = padded_shape(colour.shape)
    padding = (0, shape[1] - width, 0, shape[0] - height)
    if any(padding):
        colour = fn.pad(colour, padding, mode="replicate")
        planes = {s: fn.pad(p[None], padding, mode="replicate")[0] for s, p in planes.items()}
    reach = max(abs(shear) for _, shears in plan.tiles for shear in shears)
    stacks = ShearedStacks(planes, plan.star, reach)
    dtype = fast_dtype(colour.device)
    disparity, chances, total = (colour.new_zeros(*n, *shape) for n in ((), (2,), ()))
    for done, (tile, shears) in enumerate(plan.tiles, 1):
        volume = stacks.volume(shears, tile.window, dtype)
        with torch.autocast(colour.device.type, dtype, enabled=dtype != torch.float32):
            verdict = model(volume[None], colour[None, :, *tile.window], stacks.bearings[None])
        answer = read_verdict(verdict, colour.new_tensor([shears]))
        weight = torch.from_numpy(tile.weight()).to(colour.device)
        _merge(disparity[tile.window], total[tile.window], answer.disparity[0], weight)
        chances[:, *tile.window] += torch.cat([answer.belief, answer.confidence]).detach() * weight
        total[tile.window] += weight
        yield Progress("Estimating depth", done / len(plan.tiles))
    disparity = disparity * plan.star.shear_step
    return Answer(disparity[:height, :width], *(chances / total)[:, :height, :width])


def _merge(merged: Tensor, merged_weight: Tensor, answer: Tensor, weight: Tensor) -> None:
    """Blend `answer` in. Where the two lie on different surfaces, the weightier one stands."""
    share = weight / (merged_weight + weight).clamp(min=1e-9)
    change = answer - merged
    merged += change * torch.where(change.abs() < 1, share, share.round())


def shears_near(values: np.ndarray, star: Star) -> list[int]:
    """The shears that bracket `values`, with one to spare on each side."""
    below = np.unique(np.floor(values / star.shear_step)).astype(int)
    return np.unique(below[:, None] + np.arange(-1, 3)).tolist()
