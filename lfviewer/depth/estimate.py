"""A light field's disparity map: a coarse pass finds what the fine one must search."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from lfviewer.cache import ArrayCache, content_key
from lfviewer.depth.epinet import Epinet, PublishedEpinet
from lfviewer.depth.filling import fill_low_confidence
from lfviewer.depth.stacks import SLOTS, ReferenceViews, ViewSelection
from lfviewer.depth.sweep import (
    SweepPlan,
    make_plan,
    padded_shape,
    published_job,
    shears_near,
    sweep_job,
)
from lfviewer.devices import pick_device, to_device
from lfviewer.errors import InputError
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.range import disparity_range
from lfviewer.geometry.warping import Step, warp_view
from lfviewer.gpu_lock import exclusive, exclusive_job
from lfviewer.jobs import Job, Progress, finish, portion
from lfviewer.lightfield import LightField
from lfviewer.pixels import LUMA
from lfviewer.weights import load_weights, read_tensors, shipped_weights

_MAPS = ArrayCache("depth", 2**30)
_METHOD_VERSION = "1"  # a change to the method must raise it, or cached maps are reused
_COARSE_SIDE = 128
_FEW_SHEARS = 18  # up to this many, every pixel is tried at all of them
_MEAN_SHEARS = 26  # past this many for the average pixel, closer views are used
_CONFIDENT = 0.3
_POOR_CONFIDENCE = 0.6
_CLEAR_GAIN = 0.2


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
    model = load_epinet(path, device)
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
    model: Epinet, views: ReferenceViews, device: torch.device
) -> Job[DepthMap]:
    shape = views.lf.view_shape
    far, near = disparity_range(views.lf)
    coarse = yield from portion(_coarse_job(model, views, far, near, device), 0, 0.05)
    yield CoarseDepth("Estimating depth", 0.05, _centred(views, _enlarged(coarse, shape)))

    def fine_job(plan: SweepPlan) -> Job[DepthMap]:
        planes = views.brightness_matched(plan.selection, shape, coarse.disparity)
        return map_job(model, planes, views.colour(shape), plan, (far, near))

    first, *closer = _fine_plans(views, coarse, far, near, device)
    depth = yield from portion(fine_job(first), 0.05, 0.95)
    # The outer views of a camera array may be too ill aligned to match. Closer ones then do better.
    for plan in closer:
        if depth.confidence.mean() > _POOR_CONFIDENCE:
            break
        retry = yield from portion(fine_job(plan), 0.95, 0.95)
        if retry.confidence.mean() < depth.confidence.mean() + _CLEAR_GAIN:
            break
        depth = retry
    return depth


def differentiable_disparity(views: Tensor, far: float, near: float) -> Tensor:
    """The disparity of (9, 9, 3, height, width) views in 0..1, with gradients for a depth loss."""
    selection = ViewSelection(tuple(SLOTS), 1)
    steps = [(0, 0), *SLOTS]
    rows, cols = (torch.tensor(steps) + 4).T
    grey = torch.einsum("vchw,c->vhw", views[rows, cols], views.new_tensor(LUMA))
    shears = selection.shears(far, near)
    plan = make_plan(selection, views.shape, len(shears), lambda _: shears, views.device)
    model = load_epinet(shipped_weights("epinet"), views.device)
    assert isinstance(model, Epinet)
    return finish(sweep_job(model, dict(zip(steps, grey, strict=True)), views[4, 4], plan))[0]


def load_epinet(path: Path, device: torch.device) -> Epinet | PublishedEpinet:
    return _load_epinet(path, path.is_file() and path.stat().st_mtime_ns, device)


@lru_cache(maxsize=2)
def _load_epinet(path: Path, modified: int, device: torch.device) -> Epinet | PublishedEpinet:
    model = PublishedEpinet() if "merged.9.weight" in read_tensors(path) else Epinet()
    load_weights(model, path)
    with exclusive(device):
        return to_device(model, device).eval().requires_grad_(False)


def map_job(
    model: Epinet,
    planes: Mapping[Step, np.ndarray],
    colour: np.ndarray,
    plan: SweepPlan,
    span: tuple[float, float],
) -> Job[DepthMap]:
    """One sweep of the network, with its doubtful pixels filled in."""
    device = next(model.parameters()).device

    def on_device() -> Job[list[np.ndarray]]:
        tensors = {step: torch.from_numpy(plane).to(device) for step, plane in planes.items()}
        prediction = yield from sweep_job(model, tensors, torch.from_numpy(colour).to(device), plan)
        return [part.cpu().contiguous().numpy() for part in prediction]

    disparity, probability, confidence = yield from exclusive_job(on_device(), device)
    # On blank surfaces the network drifts past `span`, where the classical sweep saw nothing.
    far, near = span
    limit = 0.6 * (near - far) + plan.selection.shear_step / 4
    probability = np.where(np.abs(disparity - (far + near) / 2) > limit, confidence**2, probability)
    filled = fill_low_confidence(disparity, probability, colour.transpose(1, 2, 0))
    return DepthMap(filled, confidence)


def _coarse_job(
    model: Epinet, views: ReferenceViews, far: float, near: float, device: torch.device
) -> Job[DepthMap]:
    """A small map, in the full picture's pixels, searched well past the classical range."""
    height, width = views.lf.view_shape
    shrink = max(1, min(max(height, width) // _COARSE_SIDE, 8), round((near - far) / 10))
    shape = max(1, round(height / shrink)), max(1, round(width / shrink))
    spare = 0.15 * (near - far) + 0.5
    span = (far - spare) / shrink, (near + spare) / shrink
    within_budget = (s for s in views.selections if len(s.shears(*span)) <= 32)
    selection = next(within_budget, views.selections[-1])
    shears = selection.shears(*span)
    flat = np.full(shape, (far + near) / 2, np.float32)
    planes, colour = views.brightness_matched(selection, shape, flat), views.colour(shape)
    plan = make_plan(selection, shape, len(shears), lambda _: shears, device)
    small = yield from map_job(model, planes, colour, plan, (far / shrink, near / shrink))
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
    views: ReferenceViews, coarse: DepthMap, far: float, near: float, device: torch.device
) -> list[SweepPlan]:
    """The plans within the budget of shears, most precise first.

    Each tries every shear of a narrow range; of a wide one, those the coarse map finds in a tile.
    """
    shape = views.lf.view_shape
    confident = coarse.disparity[coarse.confidence > _CONFIDENT]
    if confident.size:
        low, high = np.percentile(confident, [0.05, 99.95]).tolist()
        far, near = min(far, low), max(near, high)
    rough = cv2.medianBlur(coarse.disparity, 3)
    rough = cv2.resize(rough, padded_shape(shape)[::-1], interpolation=cv2.INTER_NEAREST)

    def plan_for(selection: ViewSelection) -> SweepPlan:
        shears = selection.shears(far - selection.shear_step / 4, near + selection.shear_step / 4)
        if len(shears) <= _FEW_SHEARS:
            return make_plan(selection, shape, len(shears), lambda _: shears, device)
        # A GPU's larger tiles would each span more depths, and so exceed the budget of shears.
        most, cpu = min(len(shears), _MEAN_SHEARS), torch.device("cpu")
        return make_plan(selection, shape, most, lambda w: shears_near(rough[w], selection), cpu)

    plans = [plan_for(selection) for selection in views.selections]
    return [plan for plan in plans if plan.volume <= _MEAN_SHEARS * rough.size] or plans[-1:]
