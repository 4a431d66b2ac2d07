"""A light field's disparity maps."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from lfviewer.cache import ArrayCache, content_key
from lfviewer.depth.epinet import PublishedEpinet
from lfviewer.depth.network import DepthNetwork, load_network
from lfviewer.depth.search import CoarseDepth, polished_job, search_job
from lfviewer.depth.stacks import SLOTS, ReferenceViews, ViewSelection, still_rim
from lfviewer.depth.sweep import make_plan, published_job, sweep_job
from lfviewer.devices import pick_device
from lfviewer.errors import InputError
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.warping import warp_view
from lfviewer.gpu_lock import exclusive_job
from lfviewer.jobs import Job, Progress, finish, relay
from lfviewer.lightfield import LightField, ViewIndex
from lfviewer.pixels import LUMA
from lfviewer.weights import shipped_weights

_MAPS = ArrayCache("depth", 2**30)
_METHOD_VERSION = "3"  # a change to the method must raise it, or cached maps are reused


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
    rim, (height, width) = still_rim(lf), lf.view_shape
    inner = lf.views[..., rim : height - rim, rim : width - rim, :]
    views = ReferenceViews(LightField(inner, lf.valid))
    key = content_key(_METHOD_VERSION, path.read_bytes(), str(rim), lf.valid, *views.fingerprint())
    if cached and (stored := _MAPS.get(key)):
        return DepthMap(stored["disparity"], stored["confidence"])

    if isinstance(model, PublishedEpinet):
        job = exclusive_job(published_job(model, views, device), device)
    else:
        job = search_job(model, views)

    def whole(progress: Progress) -> list[Progress]:
        if isinstance(progress, CoarseDepth):
            return [replace(progress, depth=_for_centre(progress.depth, views, rim))]
        return [progress]

    depth = _for_centre((yield from relay(job, whole)), views, rim)
    if cached:
        _MAPS.put(key, {"disparity": depth.disparity, "confidence": depth.confidence})
    return depth


def view_depth_job(
    lf: LightField,
    view: ViewIndex,
    depth: DepthMap,
    weights: str | Path | None = None,
    device: torch.device | str | None = None,
) -> Job[DepthMap]:
    """What `view` sees: the centre's `depth` moved there, and refined by the views around it."""
    offset = lf.offset(view)
    disparity = depth.seen_from(offset)
    moved = DepthMap(disparity, warp_view(depth.confidence, offset, -disparity))
    model = load_network(Path(weights or shipped_weights("epinet")), pick_device(device))
    if isinstance(model, PublishedEpinet) or not model.refiner:
        return moved
    return (yield from polished_job(model, ReferenceViews(lf, view), moved))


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


def _for_centre(depth: DepthMap, views: ReferenceViews, rim: int) -> DepthMap:
    """`depth` with its `rim` again, and as the centre would see it on a grid that lacks one."""
    disparity, confidence = (np.pad(m, rim, "edge") for m in (depth.disparity, depth.confidence))
    depth = DepthMap(disparity, confidence, depth.final)
    down, right = views.lf.offset(views.reference)
    if not (down or right):
        return depth
    disparity = depth.seen_from((-down, -right))
    return DepthMap(disparity, warp_view(depth.confidence, (down, right), disparity), depth.final)
