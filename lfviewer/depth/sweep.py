"""Running EPINET over a whole picture, tile by tile, at the shears that each tile needs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as fn
from torch import Tensor

from lfviewer.depth.epinet import SIZE_MULTIPLE, Epinet, Prediction, PublishedEpinet, predict
from lfviewer.depth.stacks import ReferenceViews, ShearedStacks, ViewSelection
from lfviewer.devices import fast_dtype, free_memory
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.tiles import Tile, Window, cover
from lfviewer.geometry.warping import Step
from lfviewer.jobs import Job, Progress

# The cost volume of one pass, in pixels times shears, which bounds memory.
_CUDA_VOLUME = 2**23
_DEFAULT_VOLUME = 2**19
_PUBLISHED_TILE_PIXELS = 550**2

# Peak memory for a pixel of a tile, measured in float32.
_BYTES, _BYTES_PER_SHEAR = 1700, 420
_PUBLISHED_BYTES = 6300
_MEMORY_SHARE = 0.5  # of what is free; the rest is for cuDNN's workspace and for other jobs


@dataclass(frozen=True)
class SweepPlan:
    """The tiles of a picture, each with its shears."""

    selection: ViewSelection
    tiles: list[tuple[Tile, list[int]]]

    @property
    def volume(self) -> int:
        return sum(tile.pixels * len(shears) for tile, shears in self.tiles)


def padded_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    return shape[-2] + -shape[-2] % SIZE_MULTIPLE, shape[-1] + -shape[-1] % SIZE_MULTIPLE


def make_plan(
    selection: ViewSelection,
    shape: tuple[int, ...],
    most_shears: int,
    shears_of: Callable[[Window], list[int]],
    device: torch.device,
) -> SweepPlan:
    pixels = _DEFAULT_VOLUME // most_shears
    if device.type == "cuda":
        pixel_bytes = _BYTES + most_shears * _BYTES_PER_SHEAR
        pixels = max(pixels, _fitting(_CUDA_VOLUME // most_shears, pixel_bytes, device))
    tiles = cover(padded_shape(shape), pixels, SIZE_MULTIPLE)
    return SweepPlan(selection, [(tile, shears_of(tile.window)) for tile in tiles])


def _fitting(pixels: int, pixel_bytes: int, card: torch.device) -> int:
    """`pixels`, halved until they fit, so that small changes in free memory keep the same tiles."""
    budget = _MEMORY_SHARE * free_memory(card)
    while pixels and pixels * pixel_bytes > budget:
        pixels //= 2
    return pixels


def sweep_job(
    model: Epinet, planes: Mapping[Step, Tensor], colour: Tensor, plan: SweepPlan
) -> Job[Prediction]:
    """The reference view's prediction, from grey `planes` and its (3, H, W) colours."""
    height, width = colour.shape[1:]
    shape = padded_shape(colour.shape)
    padding = (0, shape[1] - width, 0, shape[0] - height)
    if any(padding):
        colour = fn.pad(colour, padding, mode="replicate")
        planes = {s: fn.pad(p[None], padding, mode="replicate")[0] for s, p in planes.items()}
    reach = max(abs(shear) for _, shears in plan.tiles for shear in shears)
    stacks = ShearedStacks(planes, plan.selection, reach)
    dtype = fast_dtype(colour.device)
    disparity, certainty, total = (colour.new_zeros(*n, *shape) for n in ((), (2,), ()))
    for done, (tile, shears) in enumerate(plan.tiles, 1):
        volume, guide = stacks.volume(shears, tile.window, dtype), colour[:, *tile.window]
        with torch.autocast(colour.device.type, dtype, enabled=dtype != torch.float32):
            logits = model(volume[None], guide[None], stacks.view_directions[None])
        prediction = predict(logits, colour.new_tensor([shears]))
        weight = torch.from_numpy(tile.weight()).to(colour.device)
        _merge(disparity[tile.window], total[tile.window], prediction.disparity[0], weight)
        certainty[:, *tile.window] += torch.cat(prediction[1:]).detach() * weight
        total[tile.window] += weight
        yield Progress("Estimating depth", done / len(plan.tiles))
    disparity = disparity * plan.selection.shear_step
    return Prediction(disparity[:height, :width], *(certainty / total)[:, :height, :width])


def _merge(merged: Tensor, merged_weight: Tensor, prediction: Tensor, weight: Tensor) -> None:
    """Blend `prediction` in. Where the two lie on different surfaces, the heavier weight wins."""
    share = weight / (merged_weight + weight).clamp(min=1e-9)
    change = prediction - merged
    merged += change * torch.where(change.abs() < 1, share, share.round())


def shears_near(values: np.ndarray, selection: ViewSelection) -> list[int]:
    """The shears that bracket `values`, with one to spare on each side."""
    below = np.unique(np.floor(values / selection.shear_step)).astype(int)
    return np.unique(below[:, None] + np.arange(-1, 3)).tolist()


def published_job(
    model: PublishedEpinet, views: ReferenceViews, device: torch.device
) -> Job[DepthMap]:
    """The reference view's disparity by the paper's network, which gives no confidence."""
    selection, shape = views.selections[0], views.lf.view_shape
    planes = views.grey(selection, shape)
    stack = torch.from_numpy(np.stack([planes[s] for s in (*selection.steps, (0, 0))])).to(device)
    stack = fn.pad(stack, (model.BORDER,) * 4, mode="replicate")[None]
    pixels = _PUBLISHED_TILE_PIXELS
    if device.type == "cuda":
        pixels = _fitting(pixels, _PUBLISHED_BYTES, device)
    disparity, tiles = stack.new_empty(shape), cover(stack.shape[2:], pixels)
    for done, tile in enumerate(tiles):
        yield Progress("Estimating depth", done / len(tiles))
        # Tiles overlap by more than the two borders that the network drops, so none need blending.
        inner = tuple(slice(span.start, span.stop - 2 * model.BORDER) for span in tile.window)
        disparity[inner] = model(stack[:, :-1, *tile.window], stack[:, -1:, *tile.window])[0]
    return DepthMap(disparity.cpu().numpy() / selection.scale)
