"""The search for each pixel's surface, coarse to fine: each pass finds what the next must try."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from lfviewer.depth.filling import fill_low_confidence
from lfviewer.depth.matching import Matcher
from lfviewer.depth.network import DepthNetwork
from lfviewer.depth.stacks import ReferenceViews, ViewSelection, halved
from lfviewer.depth.sweep import SweepPlan, make_plan, refine_job, shears_near, sweep_job
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.range import disparity_range
from lfviewer.geometry.resampling import resize_map
from lfviewer.geometry.warping import Step
from lfviewer.gpu_lock import exclusive_job
from lfviewer.jobs import Job, Progress, portion

_COARSE_SIDE, _COARSE_SHEARS = 128, 32
_FEW_SHEARS = 14  # up to this many, every pixel is tried at all of them
_MEAN_SHEARS = 26  # past this many for the average pixel, closer or smaller views are used
_MOST_SWEPT_PIXELS = 1.2e6
_MOST_HALVINGS = 4
_CONFIDENT = 0.3
_POOR_CONFIDENCE = 0.7
_CLEAR_GAIN = 0.12


@dataclass(frozen=True)
class CoarseDepth(Progress):
    """A first, blurry map at full size."""

    depth: DepthMap


class Level(NamedTuple):
    """A selection's grey views and the reference's (3, height, width) colours, at one size."""

    selection: ViewSelection
    planes: Mapping[Step, np.ndarray]
    colour: np.ndarray

    @classmethod
    def of(
        cls,
        views: ReferenceViews,
        selection: ViewSelection,
        shape: tuple[int, int],
        rough: np.ndarray,
    ) -> "Level":
        """A small, `rough` disparity map aligns the views to match their brightness."""
        planes = views.brightness_matched(selection, shape, rough)
        return cls(selection, planes, views.colour(shape))

    def halved(self) -> "Level":
        planes = {step: halved(plane) for step, plane in self.planes.items()}
        return Level(self.selection, planes, np.stack([halved(plane) for plane in self.colour]))

    def filled(self, maps: np.ndarray) -> DepthMap:
        """A prediction's five `maps` as disparity, with its doubtful pixels filled in."""
        _, shears, _, probability, confidence = maps
        colour = self.colour.transpose(1, 2, 0)
        shears = fill_low_confidence(shears, probability, confidence, colour)
        return DepthMap(shears * np.float32(self.selection.shear_step), confidence.clip(0, 1))


def search_job(model: DepthNetwork, views: ReferenceViews) -> Job[DepthMap]:
    """The reference view's map. Yields one `CoarseDepth` early."""
    shape = views.lf.view_shape
    far, near = disparity_range(views.lf)
    coarse = yield from portion(_coarse_job(model, views, far, near), 0, 0.1)
    enlarged = [cv2.resize(values, shape[::-1]) for values in (coarse.disparity, coarse.confidence)]
    yield CoarseDepth("Estimating depth", 0.1, DepthMap(enlarged[0], enlarged[1], final=False))

    halvings, plans = _fine_plans(model, views, coarse, far, near)
    best: tuple[list[Level], np.ndarray] | None = None
    for plan in plans:
        pyramid = [Level.of(views, plan.selection, shape, coarse.disparity)]
        for _ in range(halvings):
            pyramid.append(pyramid[-1].halved())
        maps = yield from portion(_swept_job(model, pyramid[-1], plan), 0.7 if best else 0.1, 0.7)
        if best and maps[-1].mean() < best[1][-1].mean() + _CLEAR_GAIN:
            break
        best = pyramid, maps
        # The outer views of a camera array may be too ill aligned to match. Closer ones do better.
        if maps[-1].mean() > _POOR_CONFIDENCE:
            break
    assert best
    pyramid, maps = best

    levels = (pyramid[-2::-1] or pyramid) if model.refiner else []
    for done, level in enumerate(levels):
        fractions = (0.7 + 0.3 * n / len(levels) for n in (done, done + 1))
        maps = yield from portion(_refined_job(model, level, maps), *fractions)
    return pyramid[0].filled(maps)


def reduced_job(
    model: DepthNetwork,
    views: ReferenceViews,
    shape: tuple[int, int],
    span: tuple[float, float],
    most_shears: int,
) -> Job[DepthMap]:
    """One sweep of the views at `shape`, over a `span` of disparity. The map is in its pixels."""
    far, near = np.multiply(span, shape[1] / views.lf.view_shape[1]).tolist()
    selection = views.selection_for(far, near, most_shears)
    shears = selection.shears(far - selection.shear_step / 4, near + selection.shear_step / 4)
    level = Level.of(views, selection, shape, np.full(shape, np.mean(span), np.float32))
    plan = make_plan(selection, shape, len(shears), lambda _: shears, _device(model))
    return level.filled((yield from _swept_job(model, level, plan)))


def polished_job(model: DepthNetwork, views: ReferenceViews, depth: DepthMap) -> Job[DepthMap]:
    """`depth`, which is nearly the reference view's, refined."""
    shape = views.lf.view_shape
    selection = views.selection_for(*depth.span, _FEW_SHEARS)
    level = Level.of(views, selection, shape, resize_map(depth.disparity, _coarse_shape(shape)))
    shears = depth.disparity / np.float32(selection.shear_step)
    maps = np.stack([shears, shears, shears, depth.confidence, depth.confidence])
    return level.filled((yield from _refined_job(model, level, maps)))


def _coarse_shape(shape: tuple[int, int], least_shrink: int = 1) -> tuple[int, int]:
    shrink = max(min(math.ceil(max(shape) / _COARSE_SIDE), 8), least_shrink)
    return max(1, round(shape[0] / shrink)), max(1, round(shape[1] / shrink))


def _coarse_job(
    model: DepthNetwork, views: ReferenceViews, far: float, near: float
) -> Job[DepthMap]:
    """A small map, in the full picture's pixels, searched well past the classical range."""
    shape = _coarse_shape(views.lf.view_shape, round((near - far) / 10))
    spare = 0.4 * (near - far) + 0.5
    small = yield from reduced_job(model, views, shape, (far - spare, near + spare), _COARSE_SHEARS)
    scale = np.float32(views.lf.view_shape[1] / shape[1])
    return DepthMap(small.disparity * scale, small.confidence)


def _fine_plans(
    model: DepthNetwork, views: ReferenceViews, coarse: DepthMap, far: float, near: float
) -> tuple[int, list[SweepPlan]]:
    """How often to halve the views, and the plans then within the budget, most precise first."""
    confident = coarse.disparity[coarse.confidence > _CONFIDENT]
    if confident.size:
        low, high = np.percentile(confident, [0.05, 99.95]).tolist()
        far, near = min(far, low), max(near, high)
    # Without a refiner, nothing would restore what halving the views loses.
    most = _MOST_HALVINGS if model.refiner else 0
    for halvings in range(most + 1):
        shrink = 2**halvings
        shape = tuple(-(-side // shrink) for side in views.lf.view_shape)
        if math.prod(shape) > _MOST_SWEPT_PIXELS and halvings < most:
            continue
        small, span = coarse.disparity / shrink, (far / shrink, near / shrink)
        plans = [_plan(s, shape, small, span, _device(model)) for s in views.selections]
        if affordable := [p for p in plans if p.volume <= _MEAN_SHEARS * math.prod(shape)]:
            return halvings, affordable
    return most, plans[-1:]


def _plan(
    selection: ViewSelection,
    shape: tuple[int, ...],
    coarse: np.ndarray,
    span: tuple[float, float],
    device: torch.device,
) -> SweepPlan:
    """Every shear of a narrow `span`; of a wide one, those that `coarse` finds in each tile."""
    step = selection.shear_step
    shears = selection.shears(span[0] - step / 4, span[1] + step / 4)
    if len(shears) <= _FEW_SHEARS:
        plan = make_plan(selection, shape, len(shears), lambda _: shears, device)
    else:
        rough = resize_map(cv2.medianBlur(coarse, 3), shape)
        # A GPU's larger tiles would each span more depths, and so exceed the budget of shears.
        most, cpu = min(len(shears), _MEAN_SHEARS), torch.device("cpu")
        plan = make_plan(selection, shape, most, lambda w: shears_near(rough[w], selection), cpu)
    ends = [resize_map(end(coarse / step, None), shape) for end in (cv2.erode, cv2.dilate)]
    return replace(plan, expected=np.stack(ends))


def _swept_job(model: DepthNetwork, level: Level, plan: SweepPlan) -> Job[np.ndarray]:
    def sweep(colour: Tensor) -> Job[Tensor]:
        planes = {s: torch.from_numpy(plane).to(colour.device) for s, plane in level.planes.items()}
        return sweep_job(model, planes, colour, plan)

    return _on_device_job(model, level, sweep)


def _refined_job(model: DepthNetwork, level: Level, maps: np.ndarray) -> Job[np.ndarray]:
    matcher = Matcher(level.planes, level.selection)
    return _on_device_job(model, level, partial(refine_job, model, matcher, maps=maps))


def _on_device_job(
    model: DepthNetwork, level: Level, make_job: Callable[[Tensor], Job[Tensor]]
) -> Job[np.ndarray]:
    def job() -> Job[np.ndarray]:
        colour = torch.from_numpy(level.colour).to(_device(model))
        return (yield from make_job(colour)).cpu().numpy()

    return exclusive_job(job(), _device(model))


def _device(model: DepthNetwork) -> torch.device:
    return next(model.parameters()).device
