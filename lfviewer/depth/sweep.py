"""Running EPINET's passes over a whole picture, tile by tile."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as fn
from torch import Tensor

from lfviewer.depth.epinet import SIZE_MULTIPLE, Prediction, PublishedEpinet, ShearLogits, predict
from lfviewer.depth.matching import Matcher
from lfviewer.depth.network import DepthNetwork, gather_evidence
from lfviewer.depth.refiner import hypotheses
from lfviewer.depth.stacks import ReferenceViews, ShearedStacks, ViewSelection
from lfviewer.devices import free_memory
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.tiles import Tile, Window, cover
from lfviewer.geometry.warping import Step
from lfviewer.jobs import Job, Progress

# The cost volume of one pass, in pixels times shears, which bounds memory.
_CUDA_VOLUME = 2**23
_DEFAULT_VOLUME = 2**19
_PRIOR_WEIGHT = 1.2
_REFINER_SHEARS = 6  # it needs the memory of a sweep of so many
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
    expected: np.ndarray | None = None
    """(2, height, width): the farthest and nearest shear that a coarser map finds at each pixel."""

    @property
    def volume(self) -> int:
        return sum(tile.pixels * len(shears) for tile, shears in self.tiles)


def make_plan(
    selection: ViewSelection,
    shape: tuple[int, ...],
    most_shears: int,
    shears_of: Callable[[Window], list[int]],
    device: torch.device,
) -> SweepPlan:
    tiles = _tiles(shape, most_shears, device)
    return SweepPlan(selection, [(tile, shears_of(tile.window)) for tile in tiles])


def _tiles(shape: tuple[int, ...], shears: int, device: torch.device) -> list[Tile]:
    pixels = _DEFAULT_VOLUME // shears
    if device.type == "cuda":
        pixel_bytes = _BYTES + shears * _BYTES_PER_SHEAR
        pixels = max(pixels, _fitting(_CUDA_VOLUME // shears, pixel_bytes, device))
    return cover(shape[-2:], pixels, SIZE_MULTIPLE)


def _fitting(pixels: int, pixel_bytes: int, card: torch.device) -> int:
    """`pixels`, halved until they fit, so that small changes in free memory keep the same tiles."""
    budget = _MEMORY_SHARE * free_memory(card)
    while pixels and pixels * pixel_bytes > budget:
        pixels //= 2
    return pixels


def sweep_job(
    model: DepthNetwork, planes: Mapping[Step, Tensor], colour: Tensor, plan: SweepPlan
) -> Job[Tensor]:
    """The five maps of a `Prediction`, in shears, from grey `planes` and (3, H, W) colours."""
    reach = max(abs(shear) for _, shears in plan.tiles for shear in shears)
    stacks = ShearedStacks(planes, plan.selection, reach)

    def score(window: Window, shears: list[int]) -> tuple[ShearLogits, Tensor]:
        logits, tried = model.sweep(stacks, shears, window, colour[:, *window])
        if plan.expected is None:
            return logits, tried
        # The coarser map saw further. It settles ties, but never overrules clear evidence.
        far, near = colour.new_tensor(plan.expected[:, *window])
        surprise = (torch.maximum(far - tried, tried - near) - 1).clamp_(0, 2)
        return logits._replace(presence=logits.presence - _PRIOR_WEIGHT * surprise), tried

    scores = (score(tile.window, shears) for tile, shears in plan.tiles)
    return _merged_job([tile for tile, _ in plan.tiles], scores, colour)


def refine_job(
    model: DepthNetwork, matcher: Matcher, colour: Tensor, maps: np.ndarray
) -> Job[Tensor]:
    """Those `maps`, refined. They are of the matcher's views, or of halved ones."""
    surfaces = hypotheses(maps, colour.shape[1:])
    tiles = _tiles(colour.shape, _REFINER_SHEARS, colour.device)
    scores = (
        model.refine(gather_evidence(matcher, surfaces[:, *window], window, colour[:, *window]))
        for window in (tile.window for tile in tiles)
    )
    return _merged_job(tiles, scores, colour)


def _merged_job(
    tiles: list[Tile], scores: Iterator[tuple[ShearLogits, Tensor]], colour: Tensor
) -> Job[Tensor]:
    maps = colour.new_zeros(len(Prediction._fields), *colour.shape[1:])
    total = torch.zeros_like(maps[0])
    for done, (tile, scored) in enumerate(zip(tiles, scores, strict=True), 1):
        prediction, part = torch.cat(predict(*scored)), maps[:, *tile.window]
        weight = torch.from_numpy(tile.weight()).to(colour.device)
        total[tile.window] += weight
        share = weight / total[tile.window].clamp(min=1e-9)
        change = prediction - part
        # Where two tiles find different surfaces, the heavier weight wins.
        part += change * torch.where(change.abs() < 1, share, share.round())
        yield Progress("Estimating depth", done / len(tiles))
    return maps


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
