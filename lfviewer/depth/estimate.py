"""A light field's disparity map: a coarse pass finds what the fine one must search."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from lfviewer.cache import ArrayCache, content_key
from lfviewer.depth.epinet import Epinet
from lfviewer.depth.exposure import gain_map, with_gain
from lfviewer.depth.stacks import SLOTS, Star, Step, choose_star, widest_scale
from lfviewer.depth.sweep import Plan, make_plan, padded_shape, shears_near, sweep_job
from lfviewer.devices import pick_device
from lfviewer.errors import InputError
from lfviewer.geometry.range import disparity_range, steps_from
from lfviewer.geometry.visibility import view_disparity
from lfviewer.geometry.warping import warp_view
from lfviewer.jobs import Job, Progress, finish, portion
from lfviewer.lightfield import LightField
from lfviewer.pixels import LUMA, to_float, to_grey
from lfviewer.weights import load_weights, shipped_weights

_MAPS = ArrayCache("depth", 2**30)
_METHOD_VERSION = "1"  # a change to the method must raise it, or cached maps are reused
_COARSE_SIDE = 128
_FEW_SHEARS = 18  # up to this many, every pixel is tried at all of them
_MEAN_SHEARS = 26  # past this many for the average pixel, closer views are used
_SURE = 0.3


@dataclass(frozen=True)
class DepthMap:
    """Both are float32 (height, width). Confidence, 0..1, is the chance of being within 0.07."""

    disparity: np.ndarray
    confidence: np.ndarray


@dataclass(frozen=True)
class CoarseDepth(Progress):
    """A first, blurry map at full size."""

    depth: DepthMap


def estimate_depth(
    lf: LightField, weights: str | Path | None = None, device: torch.device | str | None = None
) -> np.ndarray:
    """The centre view's disparity: float32 (height, width), pixels per view step, larger nearer."""
    return finish(depth_job(lf, weights, device)).disparity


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
    views = _Views(lf)
    key = content_key(_METHOD_VERSION, path.read_bytes(), lf.valid, *views.fingerprint())
    if cached and (stored := _MAPS.get(key)):
        return DepthMap(**stored)

    far, near = disparity_range(lf)
    coarse = yield from portion(_coarse_job(model, views, far, near, device), 0, 0.05)
    yield CoarseDepth("Estimating depth", 0.05, views.centred(_enlarged(coarse, lf.view_shape)))

    plan = _fine_plan(views, coarse, far, near, device)
    planes = views.planes(plan.star, lf.view_shape, coarse.disparity)
    depth = yield from portion(_map_job(model, planes, views.colour(lf.view_shape), plan), 0.05, 1)
    depth = views.centred(depth)
    if cached:
        _MAPS.put(key, vars(depth))
    return depth


def differentiable_disparity(views: Tensor, far: float, near: float) -> Tensor:
    """The disparity of (9, 9, 3, height, width) views in 0..1, with gradients for a depth loss."""
    star = Star(tuple(SLOTS), 1)
    steps = [(0, 0), *SLOTS]
    rows, cols = (torch.tensor(steps) + 4).T
    grey = torch.einsum("vchw,c->vhw", views[rows, cols], views.new_tensor(LUMA))
    shears = star.shears(far, near)
    plan = make_plan(star, views.shape, len(shears), lambda _: shears, views.device)
    model = load_epinet(shipped_weights("epinet"), views.device)
    return finish(sweep_job(model, dict(zip(steps, grey, strict=True)), views[4, 4], plan))[0]


def load_epinet(path: Path, device: torch.device) -> Epinet:
    return _load_epinet(path, path.is_file() and path.stat().st_mtime_ns, device)


@lru_cache(maxsize=2)
def _load_epinet(path: Path, modified: int, device: torch.device) -> Epinet:
    model = Epinet()
    load_weights(model, path)
    return model.to(device).requires_grad_(False)


class _Views:
    """A light field as seen from its reference: the centre, or the valid view nearest to it."""

    def __init__(self, lf: LightField) -> None:
        self.lf = lf
        self._reference = lf.nearest_valid(*lf.centre)
        steps = steps_from(lf, self._reference)
        closest = min(max(map(abs, step)) for step in steps)
        scales = [widest_scale(steps)]
        while scales[-1] * 4 >= 2 * closest:
            scales.append(scales[-1] / 2)
        self.stars = [choose_star(steps, scale) for scale in scales]
        """From the widest, which is the most precise, to the closest, which reaches furthest."""
        self._resized = cache(self._resize)

    def _view(self, step: Step) -> np.ndarray:
        return self.lf.views[self._reference[0] + step[0], self._reference[1] + step[1]]

    def _resize(self, step: Step, shape: tuple[int, ...]) -> np.ndarray:
        return cv2.resize(self._view(step), shape[::-1], interpolation=cv2.INTER_AREA)

    def _at(self, step: Step, shape: tuple[int, ...]) -> np.ndarray:
        return self._view(step) if shape == self.lf.view_shape else self._resized(step, shape)

    def fingerprint(self) -> list[np.ndarray]:
        """Every view that a star may read."""
        steps = {(0, 0)}.union(*(star.steps for star in self.stars))
        return [self._view(step) for step in sorted(steps)]

    def colour(self, shape: tuple[int, int]) -> np.ndarray:
        return to_float(self._at((0, 0), shape)).transpose(2, 0, 1).copy()

    def planes(
        self, star: Star, shape: tuple[int, int], rough: np.ndarray
    ) -> dict[Step, np.ndarray]:
        """The star's grey views at `shape`, evened out with the help of a small, rough map."""
        small = to_grey(self._at((0, 0), rough.shape))
        disparity = rough * (rough.shape[1] / self.lf.view_shape[1])
        planes = {(0, 0): to_grey(self._at((0, 0), shape))}
        for step in set(star.steps):
            gain = gain_map(to_grey(self._at(step, rough.shape)), step, small, disparity)
            planes[step] = with_gain(to_grey(self._at(step, shape)), gain)
        return planes

    def centred(self, depth: DepthMap) -> DepthMap:
        """`depth` as the centre would see it, on a grid that lacks its centre."""
        if self._reference == self.lf.centre:
            return depth
        down, right = self.lf.offset(self._reference)
        disparity = view_disparity(depth.disparity, (-down, -right))
        return DepthMap(disparity, warp_view(depth.confidence, (down, right), disparity))


def _map_job(
    model: Epinet, planes: Mapping[Step, np.ndarray], colour: np.ndarray, plan: Plan
) -> Job[DepthMap]:
    device = next(model.parameters()).device
    tensors = {step: torch.from_numpy(plane).to(device) for step, plane in planes.items()}
    maps = yield from sweep_job(model, tensors, torch.from_numpy(colour).to(device), plan)
    return DepthMap(*(part.cpu().contiguous().numpy() for part in maps))


def _coarse_job(
    model: Epinet, views: _Views, far: float, near: float, device: torch.device
) -> Job[DepthMap]:
    """A small map, in the full picture's pixels, searched well past the classical range."""
    height, width = views.lf.view_shape
    shrink = max(1, min(max(height, width) // _COARSE_SIDE, 8), round((near - far) / 10))
    shape = max(1, round(height / shrink)), max(1, round(width / shrink))
    spare = 0.15 * (near - far) + 0.5
    span = (far - spare) / shrink, (near + spare) / shrink
    star = next((s for s in views.stars if len(s.shears(*span)) <= 32), views.stars[-1])
    shears = star.shears(*span)
    planes = views.planes(star, shape, np.full(shape, (far + near) / 2, np.float32))
    plan = make_plan(star, shape, len(shears), lambda _: shears, device)
    small = yield from _map_job(model, planes, views.colour(shape), plan)
    return DepthMap(small.disparity * np.float32(width / shape[1]), small.confidence)


def _enlarged(depth: DepthMap, shape: tuple[int, int]) -> DepthMap:
    return DepthMap(*(cv2.resize(part, shape[::-1]) for part in vars(depth).values()))


def _fine_plan(
    views: _Views, coarse: DepthMap, far: float, near: float, device: torch.device
) -> Plan:
    """Every shear of a narrow range; of a wide one, those that the coarse map finds in each tile."""
    shape = views.lf.view_shape
    sure = coarse.disparity[coarse.confidence > _SURE]
    if sure.size:
        low, high = np.percentile(sure, [0.05, 99.95]).tolist()
        far, near = min(far, low), max(near, high)
    rough = cv2.resize(
        cv2.medianBlur(coarse.disparity, 3),
        padded_shape(shape)[::-1],
        interpolation=cv2.INTER_NEAREST,
    )

    def plan_for(star: Star) -> Plan:
        shears = star.shears(far - star.shear_step / 4, near + star.shear_step / 4)
        if len(shears) <= _FEW_SHEARS:
            return make_plan(star, shape, len(shears), lambda _: shears, device)
        most = min(len(shears), 48)
        return make_plan(star, shape, most, lambda window: shears_near(rough[window], star), device)

    plans = [plan_for(star) for star in views.stars]
    return next((plan for plan in plans if plan.volume <= _MEAN_SHEARS * rough.size), plans[-1])
