"""A light field's disparity map, coarse to fine: each pass finds what the next must try."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from lfviewer.cache import ArrayCache, content_key
from lfviewer.depth.epinet import PublishedEpinet
from lfviewer.depth.filling import fill_low_confidence
from lfviewer.depth.matching import Matcher
from lfviewer.depth.network import DepthNetwork, load_network
from lfviewer.depth.stacks import SLOTS, ReferenceViews, ViewSelection, halved
from lfviewer.depth.sweep import (
    SweepPlan,
    make_plan,
    published_job,
    refine_job,
    shears_near,
    sweep_job,
)
from lfviewer.devices import pick_device
from lfviewer.errors import InputError
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.range import disparity_range
from lfviewer.geometry.resampling import resize_map
from lfviewer.geometry.warping import Step, warp_view
from lfviewer.gpu_lock import exclusive_job
from lfviewer.jobs import Job, Progress, finish, portion
from lfviewer.lightfield import LightField
from lfviewer.pixels import LUMA
from lfviewer.weights import shipped_weights

_MAPS = ArrayCache("depth", 2**30)
_METHOD_VERSION = "2"  # a change to the method must raise it, or cached maps are reused
_COARSE_SIDE = 128
_FEW_SHEARS = 14  # up to this many, every pixel is tried at all of them
_MEAN_SHEARS = 26  # past this many for the average pixel, closer or smaller views are used
_MOST_HALVINGS = 4
_REFINEMENTS = 1
_CONFIDENT = 0.3
_POOR_CONFIDENCE = 0.6
_CLEAR_GAIN = 0.2

Planes = Mapping[Step, np.ndarray]


@dataclass(frozen=True)
class CoarseDepth(Progress):
    """A first, blurry map at full size."""

    depth: DepthMap


def depth_job(
    lf: LightField,
    weights: str | Path | None = None,
    device: torch.device | str | None = None,
    cached: bool = True,
) -> Job[DepthMap]:
    """Disparity and confidence. Yields one `CoarseDepth` early, unless the map is in the cache."""
    if lf.valid.sum() < 2:
        raise InputError("depth needs at least two valid views")
    yield Progress("Estimating depth", 0)
    device = pick_device(device)
    path = Path(weights) if weights else shipped_weights("epinet")
    model = load_network(path, device)
    views = ReferenceViews(lf)
    key = content_key(_METHOD_VERSION, path.read_bytes(), lf.valid, *views.fingerprint())
    if cached and (stored := _MAPS.get(key)):
        return DepthMap(stored["disparity"], stored["confidence"])

    if isinstance(model, PublishedEpinet):
        job = exclusive_job(published_job(model, views, device), device)
    else:
        job = _coarse_to_fine_job(model, views, device)
    depth = _centred(views, (yield from job))
    if cached:
        _MAPS.put(key, {"disparity": depth.disparity, "confidence": depth.confidence})
    return depth


def _coarse_to_fine_job(
    model: DepthNetwork, views: ReferenceViews, device: torch.device
) -> Job[DepthMap]:
    shape = views.lf.view_shape
    far, near = disparity_range(views.lf)
    coarse = yield from portion(_coarse_job(model, views, far, near, device), 0, 0.1)
    yield CoarseDepth("Estimating depth", 0.1, _centred(views, _enlarged(coarse, shape)))

    confident = coarse.disparity[coarse.confidence > _CONFIDENT]
    if confident.size:
        low, high = np.percentile(confident, [0.05, 99.95]).tolist()
        far, near = min(far, low), max(near, high)
    # Without a refiner, nothing would restore what halving the views loses.
    for halvings in range(_MOST_HALVINGS + 1 if model.refiner else 1):
        plans, within_budget = _fine_plans(views, coarse, (far, near), halvings, device)
        if within_budget:
            break

    best: tuple[ViewSelection, list[tuple[Planes, np.ndarray]], np.ndarray] | None = None
    for plan in within_budget or plans[-1:]:
        planes = views.brightness_matched(plan.selection, shape, coarse.disparity)
        pyramid = _pyramid(planes, views.colour(shape), halvings)
        job = swept_job(model, *pyramid[-1], plan)
        maps = yield from portion(job, 0.3 if best else 0.1, 0.3)
        if best and maps[-1].mean() < best[2][-1].mean() + _CLEAR_GAIN:
            break
        best = plan.selection, pyramid, maps
        # The outer views of a camera array may be too ill aligned to match. Closer ones do better.
        if maps[-1].mean() > _POOR_CONFIDENCE:
            break
    assert best
    selection, pyramid, maps = best

    levels = [*pyramid[-2:0:-1], *pyramid[:1] * _REFINEMENTS] if model.refiner else []
    for done, (planes, colour) in enumerate(levels):
        job = _refined_job(model, Matcher(planes, selection), colour, maps)
        maps = yield from portion(job, *(0.3 + 0.7 * n / len(levels) for n in (done, done + 1)))
    return filled(maps, selection, pyramid[0][1])


def _pyramid(planes: Planes, colour: np.ndarray, halvings: int) -> list[tuple[Planes, np.ndarray]]:
    levels = [(planes, colour)]
    for _ in range(halvings):
        planes = {step: halved(plane) for step, plane in planes.items()}
        colour = np.stack([halved(channel) for channel in colour])
        levels.append((planes, colour))
    return levels


def swept_job(
    model: DepthNetwork, planes: Planes, colour: np.ndarray, plan: SweepPlan
) -> Job[np.ndarray]:
    """The five maps of a `Prediction`, in shears."""

    def sweep(guide: Tensor) -> Job[Tensor]:
        tensors = {step: torch.from_numpy(plane).to(guide.device) for step, plane in planes.items()}
        return sweep_job(model, tensors, guide, plan)

    return _on_device_job(model, colour, sweep)


def _refined_job(
    model: DepthNetwork, matcher: Matcher, colour: np.ndarray, maps: np.ndarray
) -> Job[np.ndarray]:
    return _on_device_job(model, colour, partial(refine_job, model, matcher, maps=maps))


def _on_device_job(
    model: DepthNetwork, colour: np.ndarray, make_job: Callable[[Tensor], Job[Tensor]]
) -> Job[np.ndarray]:
    device = next(model.parameters()).device

    def job() -> Job[np.ndarray]:
        return (yield from make_job(torch.from_numpy(colour).to(device))).cpu().numpy()

    return exclusive_job(job(), device)


def filled(maps: np.ndarray, selection: ViewSelection, colour: np.ndarray) -> DepthMap:
    """A prediction's `maps` as disparity, with its doubtful pixels filled in."""
    _, shears, _, _, confidence = maps
    shears = fill_low_confidence(shears, confidence, colour.transpose(1, 2, 0))
    return DepthMap(shears * np.float32(selection.shear_step), confidence.clip(0, 1))


def differentiable_disparity(views: Tensor, far: float, near: float) -> Tensor:
    """The disparity of (9, 9, 3, height, width) views in 0..1, with gradients for a depth loss."""
    selection = ViewSelection(tuple(SLOTS), 1)
    steps = [(0, 0), *SLOTS]
    rows, cols = (torch.tensor(steps) + 4).T
    grey = torch.einsum("vchw,c->vhw", views[rows, cols], views.new_tensor(LUMA))
    shears = selection.shears(far, near)
    plan = make_plan(selection, views.shape, len(shears), lambda _: shears, views.device)
    model = load_network(shipped_weights("epinet"), views.device)
    assert isinstance(model, DepthNetwork)
    maps = finish(sweep_job(model, dict(zip(steps, grey, strict=True)), views[4, 4], plan))
    return maps[1] * selection.shear_step


def _coarse_job(
    model: DepthNetwork, views: ReferenceViews, far: float, near: float, device: torch.device
) -> Job[DepthMap]:
    """A small map, in the full picture's pixels, searched well past the classical range."""
    height, width = views.lf.view_shape
    shrink = max(1, min(max(height, width) // _COARSE_SIDE, 8), round((near - far) / 10))
    shape = max(1, round(height / shrink)), max(1, round(width / shrink))
    spare = 0.4 * (near - far) + 0.5
    span = (far - spare) / shrink, (near + spare) / shrink
    within_budget = (s for s in views.selections if len(s.shears(*span)) <= 32)
    selection = next(within_budget, views.selections[-1])
    shears = selection.shears(*span)
    flat = np.full(shape, (far + near) / 2, np.float32)
    planes, colour = views.brightness_matched(selection, shape, flat), views.colour(shape)
    plan = make_plan(selection, shape, len(shears), lambda _: shears, device)
    small = filled((yield from swept_job(model, planes, colour, plan)), selection, colour)
    return DepthMap(small.disparity * np.float32(width / shape[1]), small.confidence)


def _centred(views: ReferenceViews, depth: DepthMap) -> DepthMap:
    """`depth` as the centre would see it, on a grid that lacks its centre."""
    down, right = views.lf.offset(views.reference)
    if not (down or right):
        return depth
    disparity = depth.seen_from((-down, -right))
    return DepthMap(disparity, warp_view(depth.confidence, (down, right), disparity), depth.final)


def _enlarged(depth: DepthMap, shape: tuple[int, int]) -> DepthMap:
    disparity = cv2.resize(depth.disparity, shape[::-1])
    return DepthMap(disparity, cv2.resize(depth.confidence, shape[::-1]), final=False)


def _fine_plans(
    views: ReferenceViews,
    coarse: DepthMap,
    span: tuple[float, float],
    halvings: int,
    device: torch.device,
) -> tuple[list[SweepPlan], list[SweepPlan]]:
    """A plan for each selection of halved views, most precise first, and those within the budget.

    Each tries every shear of a narrow range; of a wide one, those the coarse map finds in a tile.
    """
    shrink = 2**halvings
    shape = tuple(-(-side // shrink) for side in views.lf.view_shape)
    far, near = (end / shrink for end in span)
    rough = resize_map(cv2.medianBlur(coarse.disparity, 3), shape) / shrink

    def plan_for(selection: ViewSelection) -> SweepPlan:
        shears = selection.shears(far - selection.shear_step / 4, near + selection.shear_step / 4)
        if len(shears) <= _FEW_SHEARS:
            return make_plan(selection, shape, len(shears), lambda _: shears, device)
        # A GPU's larger tiles would each span more depths, and so exceed the budget of shears.
        most, cpu = min(len(shears), _MEAN_SHEARS), torch.device("cpu")
        return make_plan(selection, shape, most, lambda w: shears_near(rough[w], selection), cpu)

    plans = [plan_for(selection) for selection in views.selections]
    return plans, [plan for plan in plans if plan.volume <= _MEAN_SHEARS * rough.size]
